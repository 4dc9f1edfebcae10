"""JSON Lines, with an object on each line; and JSON that is one array of records."""

import io
import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from popvec.options.wording import option
from popvec.runtime.arrays import starts_of
from popvec.text.fields.values import find_field
from popvec.text.formats.bulk import Batch, Lines, joined, room_for_spans, with_batches
from popvec.text.formats.records import LONGEST_RECORD, Record, no_text, text_of
from popvec.text.sources.columns import Columns
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.tokens.tokenise import END_OF_DOCUMENT

DEEPEST_NESTING = 200
_TOO_DEEP = f"the record is nested more than {DEEPEST_NESTING} levels deep. Flatten it"
_DECODER = json.JSONDecoder(strict=False)  # a raw tab inside a text is no ambiguity


def read_jsonl(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each line that is not blank; or, if the file is one array, for each of its items."""
    return _records(Lines(part, reading), part, reading)


def jsonl_in_bulk(part: Part, reading: Reading) -> Iterator[Record | Batch]:
    """The same records, with those that are like the one before them in batches."""
    numbered = Lines(part, reading)
    return with_batches(_records(numbered, part, reading), lambda record: _batch_like(record, numbered, reading))


def _batch_like(record: Record, numbered: Lines, reading: Reading) -> Batch | None:
    """The next lines, for as long as they have the fields of this record, or at least those that are needed."""
    from popvec.text.formats import table_kernels

    data = numbered.ahead()
    if not len(data):
        return None
    wanted = reading.settings.field
    text_fields = [find_field(name, record.fields) for name in wanted]
    takes_others = not reading.on_records and text_fields == list(wanted)
    names = list(dict.fromkeys(text_fields if takes_others else record.fields))
    keys = [json.dumps(name, ensure_ascii=False).encode(errors="surrogatepass") for name in names]
    key_text, key_starts = np.frombuffer(b"".join(keys), np.uint8), starts_of(np.array(list(map(len, keys))))
    is_text, spans = np.array([name in text_fields for name in names]), room_for_spans(len(names))
    count, size = table_kernels.find_json_values(data, key_text, key_starts, is_text, takes_others, spans)
    if not count:
        return None

    def column(number: int) -> list[Any]:
        values = joined(data, spans[number : number + 1, :count], table_kernels.AS_THEY_STAND)[:-1].tobytes()
        return _DECODER.decode(f"[{values.replace(END_OF_DOCUMENT, b',').decode()}]")

    lines = range(numbered.number + 1, numbered.number + count + 1)
    numbered.skip(size, count)
    text = joined(data, spans[list(map(names.index, text_fields)), :count], table_kernels.FROM_JSON)
    return Batch(text, Columns(count, {name: partial(column, number) for number, name in enumerate(names)}), lines)


def _records(numbered: Lines, part: Part, reading: Reading) -> Iterator[Record]:
    is_first = True
    for number, line in numbered:
        line = line.lstrip("\ufeff").strip()
        if is_first and line.startswith("["):
            yield from _array_records(chain([line], (line for _, line in numbered)), number, part, reading)
        elif line:
            is_first = False
            try:
                fields = _parse(line)
                yield Record(text_of(fields, reading.settings.field), fields, line=number)
            except ValueError as error:
                raise part.place(number).error(f"{error}.") from error
            except LookupError as error:
                raise no_text(part.place(number), error) from error


def _array_records(its_lines: Iterable[str], first_line: int, part: Part, reading: Reading) -> Iterator[Record]:
    text = io.StringIO()
    for line in its_lines:
        if text.write(line + "\n") and text.tell() > LONGEST_RECORD:
            raise Place(part.name).error(
                f"this JSON array has over {LONGEST_RECORD:,} characters, which is the limit. Write an object on each "
                "line, as with: jq -c '.[]' in.json"
            )
    try:
        items = _DECODER.decode(text.getvalue())
    except RecursionError:
        raise part.place(first_line).error(f"{_TOO_DEEP}.") from None
    except json.JSONDecodeError as error:
        raise part.place(first_line + error.lineno - 1).error(
            f"this is not JSON ({error.msg.removesuffix(' at')}, column {error.colno}). It must be one array of "
            'records, or have an object on each line, like {"text": "..."}.'
        ) from None
    for number, item in enumerate(items, 1):
        place = Place(part.name, number, "record")
        if isinstance(item, str):
            yield Record(item, {})
        elif not isinstance(item, dict):
            raise place.error('this is not a JSON object. Write each record like {"text": "..."}.')
        else:
            try:
                yield Record(text_of(item, reading.settings.field), item)
            except LookupError as error:
                raise no_text(place, error) from error


def _parse(line: str) -> dict[str, Any]:
    try:
        value = _DECODER.decode(line)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(
            f"this is not JSON ({error.msg.removesuffix(' at')}, column {error.colno}). Each line must be one whole "
            f"object. For plain text, pass {option('input_format', 'text')}"
        ) from None
    if not isinstance(value, dict):
        raise ValueError('this is not a JSON object. Write one on each line, like {"text": "..."}')
    if line.count("{") + line.count("[") <= DEEPEST_NESTING:
        return value
    level: list[Any] = [value]
    for _ in range(DEEPEST_NESTING):
        inside = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        level = [item for item in inside if isinstance(item, dict | list)]
        if not level:
            return value
    raise ValueError(_TOO_DEEP)
