"""Scripts that put no spaces between words."""

import re

from popvec.text.tokens.normalise import composed

# Thai, Lao, Myanmar, Khmer, the iteration mark, kana, and Han with its extensions.
_RUN = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]+"
)
_END_OF_TOKEN = "\udcfe"  # as surrogateescape decodes that byte
_WORD_JOINER = "\u2060".encode()


def segmented(data: bytes) -> bytes:
    """Put the marker END_OF_TOKEN where ICU's dictionaries end words in these scripts. Other text stays.

    This is how a model of the first rules segments.
    """
    from icu4py.breakers import WordBreaker

    text = composed(data.decode(errors="surrogateescape"))

    def with_markers(run: re.Match[str]) -> str:
        return _END_OF_TOKEN + _END_OF_TOKEN.join(WordBreaker(run[0], "und")) + _END_OF_TOKEN

    return _RUN.sub(with_markers, text).encode(errors="surrogateescape")


def segmented_runs(runs: list[bytes]) -> list[bytes]:
    """Each run with END_OF_TOKEN around each of its words. One call for them all is four times as quick."""
    if not runs:
        return []
    from icu4py.breakers import WordBreaker

    joined = b"\n".join(runs)
    marked = _END_OF_TOKEN.join(["", *WordBreaker(composed(joined.decode()), "und"), ""])
    pieces = marked.encode(errors="surrogateescape").split(b"\n")
    if _WORD_JOINER in joined:  # each stands for a line's end, by which passages are cited
        return [piece + _WORD_JOINER * run.count(_WORD_JOINER) for piece, run in zip(pieces, runs)]
    return pieces
