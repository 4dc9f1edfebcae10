"""Scripts that put no spaces between words."""

import re

from popvec.base.errors import require
from popvec.text.tokens.normalise import composed

# Thai, Lao, Myanmar, Khmer, the iteration mark, kana, and Han with its extensions.
_RUN = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]+"
)
_END_OF_TOKEN = "\udcfe"  # as surrogateescape decodes that byte
_LONGEST_LIKELY_WORD = 5  # characters; runs no longer than this may have been segmented already


def segmented(data: bytes) -> bytes:
    """Put the marker END_OF_TOKEN where ICU's dictionaries end words in these scripts. Other text stays."""
    breaker = require("icu4py.breakers", "languages").WordBreaker
    text = composed(data.decode(errors="surrogateescape"))

    def with_markers(run: re.Match[str]) -> str:
        return _END_OF_TOKEN + _END_OF_TOKEN.join(breaker(run[0], "und")) + _END_OF_TOKEN

    return _RUN.sub(with_markers, text).encode(errors="surrogateescape")


def is_mostly_unspaced(data: bytes) -> bool:
    """Whether most letters are of these scripts, and in runs too long to be single words."""
    if data.isascii():
        return False
    text = data.decode(errors="ignore")
    runs = [len(run) for run in _RUN.findall(text)]
    letters = sum(map(str.isalpha, text))
    in_long_runs = sum(length for length in runs if length > _LONGEST_LIKELY_WORD)
    return 2 * sum(runs) > letters and 3 * in_long_runs > sum(runs)
