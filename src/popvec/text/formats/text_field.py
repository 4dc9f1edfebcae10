"""Which field of a table holds its text, where the user has not said and none is called "text"."""

import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from popvec.options.wording import listed, option
from popvec.text.fields.nested import flattened
from popvec.text.fields.values import first_field
from popvec.text.formats.records import as_shown
from popvec.text.sources.parts import Fields, Place, Reading
from popvec.text.tokens.scripts import UNSPACED_RUN

SAMPLED_RECORDS = 30
_WORD = re.compile(r"(?<![\w/@])[^\W\d_]{2,}")
_LEAST_WORDS = 4  # in a cell of prose, on average
_MOST_IN_A_TITLE = 12
_MUCH_LONGER = 4  # times; such a column is the text, and one of titles beside it is not
_USUAL_NAMES = ("text", "full_text")
_LIKELY_NAMES = ("body", "comment", "content", "message", "review")  # such a field is a candidate, however short


def choose_text_field(sample: Iterable[Fields], place: Place, reading: Reading) -> None:
    """Set `reading.text_fields` to the one field of prose, if the first records have just one and lack the usual."""
    records = list(map(flattened, sample))
    if not reading.may_choose_field or any(first_field(reading.text_fields, tuple(record)) for record in records):
        return
    prose = _fields_of_prose(records)
    if len(prose) > 1:
        names = [repr(name) for name in dict.fromkeys(name for record in records for name in record) if name]
        raise place.error(
            f"there is no field 'text', and {listed(list(map(repr, prose)))} all hold prose. Name the one to read with "
            f"{option('field')}, or repeat that to join them. The fields are: {listed(names, 30)}."
        )
    if prose:
        reading.text_fields = (prose[0],)
        reading.note_file(f"The text is taken from the field {prose[0]!r}, which holds the prose, in", place.name)


def _fields_of_prose(records: list[Fields]) -> list[str]:
    texts = defaultdict[str, list[str]](list)
    for record in records:
        for name, value in record.items():
            if isinstance(value, str) and value.strip() and isinstance(name, str):
                texts[name].append(as_shown(value[:5000]))
    lengths = {name: fmean(map(_words, own)) for name, own in texts.items() if 3 * len(set(own)) > len(own)}
    prose = [name for name, length in lengths.items() if length >= _LEAST_WORDS]
    usual = [name for name in prose or texts if name.rpartition(".")[2].lower() in _USUAL_NAMES]
    if usual:
        return [min(usual, key=lambda name: name.count("."))]
    longest = max(lengths.values(), default=0)
    likely = [name for name, length in lengths.items() if length > 1 and name.lower() in _LIKELY_NAMES]
    rivals = [name for name in lengths if name in prose or name in likely]
    return [name for name in rivals if lengths[name] > min(_MOST_IN_A_TITLE, longest / _MUCH_LONGER)]


def _words(text: str) -> float:
    return len(_WORD.findall(text)) + sum(map(len, UNSPACED_RUN.findall(text))) / 3
