"""Aozora Bunko's plain files, without the readings above their characters and the typists' notes."""

import re

from popvec.text.formats.documents.document import Document, Request, decoded
from popvec.text.formats.documents.turns import plain_lines

_READING = r"《[ぁ-ヿ／″＼ ]+》"
_SIGNS = re.compile(rf"(?<=[\u3400-\u9fff々]){_READING}|［＃")
_MARKUP = re.compile(rf"{_READING}|※?［＃[^［］]*］|｜(?=[^｜《\n]*《)")
_KEY = re.compile(r"-{20,}\s+【テキスト中に現れる記号について】.*?-{20,}|^底本：.*", re.DOTALL | re.MULTILINE)


def looks_like_aozora(start: str) -> bool:
    """Chinese has the same brackets, but around titles and not around kana."""
    return ("《" in start or "＃" in start) and _SIGNS.search(start) is not None


def read_aozora(data: bytes, request: Request) -> Document:
    """The key to the markup and the colophon are left out too."""
    text = decoded(data, request.encoding, request.encoding_errors, is_declared=False)
    lines = plain_lines(_MARKUP.sub("", _KEY.sub(lambda key: "\n" * key[0].count("\n"), text)))
    filled = [at for at, line in enumerate(lines.paragraphs) if str(line).strip()]
    return Document([lines.paragraphs[at] for at in filled], [at + 1 for at in filled])
