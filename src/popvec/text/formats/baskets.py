"""Sequences of ids in tables: a basket on each row, or a long table with a row for each item."""

import itertools
import re
from collections.abc import Iterable, Iterator

from popvec.options.wording import option
from popvec.text.fields.values import cell_text, find_field
from popvec.text.formats.delimited import split_line
from popvec.text.formats.records import LONGEST_RECORD, Record
from popvec.text.formats.table import TOP_ROWS, header_test
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import lines

_SEPARATORS = ",\t;|"
_TITLE = re.compile(r"(?i)export|report|basket|transaction|\bdata|\b(19|20)\d\d\b|:$")
_END_OF_EDGE = re.compile(r"(?i)(source|target|src|dst|from|to)([ _]?node)?([ _]?id)?")
_COLUMN_NAME = re.compile(
    r"(?i)(.*[ _])?(id|no|number|name|date|time|quantity)|(order|basket|transaction|invoice|session|user|customer"
    r"|member|playlist|item|product|sku|song|track|movie|article)s?(id|no|name|description)?"
)


def read_baskets(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each row of a CSV file that has no header. Each cell is a token."""
    numbered = lines(part, reading, LONGEST_RECORD)
    top = list(itertools.islice(numbered, TOP_ROWS))
    if top and top[0][1].lower().startswith("sep="):  # Excel's own hint
        separator = top.pop(0)[1][4:5] or ","
    else:
        separator = max(_SEPARATORS, key=lambda mark: sum(len(split_line(line, mark)) > 1 for _, line in top))
    rows = [list(filter(None, split_line(line, separator))) for _, line in top]
    titles = title_lines(rows, part, reading) if reading.settings.adapts else 0
    filled = [(item, row) for item, row in zip(top[titles:], rows[titles:]) if row]
    if filled and _has_header([row for _, row in filled], part.place(filled[0][0][0]), reading):
        del filled[0]
    for number, line in itertools.chain((item for item, _ in filled), numbered):
        tokens = list(filter(None, split_line(line, separator)))
        if tokens:
            yield Record(tokens, {}, line=number)


def title_lines(rows: list[list[str]], part: Part, reading: Reading) -> int:
    """How many of a file's first lines, given as their ids, are comments or a title."""
    count = next((at for at, row in enumerate(rows) if row and not re.match(r"#+(\s|$)", row[0])), len(rows))
    first, *below = rows[count:] or [[]]
    widths = {len(row) for row in below if row}
    is_prose = len(" ".join(first).split()) > 1 and not {cell for row in below for cell in row} & set(first)
    if is_prose and widths:
        is_one_cell = len(first) == 1
        is_set_apart = not below[0] and all(below[1:-1])
        is_unlike_the_rest = len(widths) == 1 and len(first) not in widths and len(below) > 2
        are_numbers_below = all(cell.isdecimal() for row in below for cell in row) and any(map(str.isalpha, first))
        if is_set_apart or is_unlike_the_rest or are_numbers_below or (is_one_cell and _TITLE.search(first[0])):
            count += 1
    if any(rows[:count]):
        reading.note_file("A title or comment above the ids was left out of", part.name)
    return count


def _has_header(rows: list[list[str]], place: Place, reading: Reading) -> bool:
    """Whether the first row heads the ends of edges, or the places in a basket. Any other header is an error."""
    first = rows[0]
    if header_test(reading.settings.field)(first):
        raise place.error(f"this looks like a header. To read that column, pass {option('baskets', False)}.")
    if not reading.settings.adapts or len(first) < 2 or {cell for row in rows[1:] for cell in row} & set(first):
        return False
    is_numbered = [re.sub(r"\d+$", "", cell) + str(at) for at, cell in enumerate(first, 1)] == first
    has_numbered_ids = any(cell.startswith(first[0][:-1]) for row in rows[1:] for cell in row)
    if (len(first) == 2 and all(map(_END_OF_EDGE.fullmatch, first))) or (is_numbered and not has_numbered_ids):
        return True
    if len({len(row) for row in rows}) == 1 and sum(bool(_COLUMN_NAME.fullmatch(cell)) for cell in first) > 1:
        raise place.error(
            "this looks like the header of a table with a row for each item. Name its columns, as with "
            f"{option('group_by', first[0])} and {option('field', first[1])}."
        )
    return False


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
