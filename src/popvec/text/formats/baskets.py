"""Sequences of ids in tables: a basket on each row, or a long table with a row for each item."""

import itertools
from collections.abc import Iterable, Iterator

from popvec.base.wording import option
from popvec.text.fields.values import cell_text, find_field
from popvec.text.formats.delimited import split_line
from popvec.text.formats.records import LONGEST_RECORD, Record
from popvec.text.formats.table import TOP_ROWS, header_test
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import lines

_SEPARATORS = ",\t;|"


def read_baskets(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each row of a CSV file that has no header. Each cell is a token."""
    numbered = ((number, line) for number, line in lines(part, reading, LONGEST_RECORD) if line.strip())
    top = list(itertools.islice(numbered, TOP_ROWS))
    if top and top[0][1].lower().startswith("sep="):  # Excel's own hint
        separator = top.pop(0)[1][4:5] or ","
    else:
        separator = max(_SEPARATORS, key=lambda mark: sum(len(split_line(line, mark)) > 1 for _, line in top))
    rows = [split_line(line, separator) for _, line in top]
    if rows and header_test(reading.settings.field)(rows[0]):
        raise part.place(top[0][0]).error(
            f"this looks like a header. To read that column, pass {option('baskets', False)}."
        )
    if len(rows) > 2 and len({sum(map(bool, row)) for row in rows}) == 1:
        reading.progress.notice(
            f"Each row of {part.name} is read as a basket, the first too. For a table with a header and a row for each "
            f"item, name its columns with {option('group_by')} and {option('field')}."
        )
    for number, line in itertools.chain(top, numbered):
        tokens = list(filter(None, split_line(line, separator)))
        if tokens:
            yield Record(tokens, {}, line=number)


def grouped(records: Iterable[Record], field: str, name: str, reading: Reading) -> Iterator[Record]:
    """A record for each value of the field, with a token for each of its rows, and the fields of the first."""
    groups: dict[str, tuple[Record, list[str]]] = {}
    spellings: dict[str, str] = {}  # so that the rows share their strings
    without_value = 0
    for record in records:
        try:
            key = cell_text(record.fields[field if field in record.fields else find_field(field, record.fields)])
        except LookupError as error:
            raise Place(name, record.line or None).error(f"{error}. Check {option('group_by')}.") from error
        if not key.strip():
            without_value += 1
            continue
        _, tokens = groups.setdefault(key.strip(), (record, []))
        items = record.text.split("\n") if isinstance(record.text, str) else record.text
        tokens += (spellings.setdefault(item, item.strip()) for item in items)
    if without_value:
        reading.progress.notice(f"{without_value:,} of the rows of {name} have no {field}, and were left out.")
    return (first._replace(text=tokens, continues=False) for first, tokens in groups.values())
