"""JSON Lines, with an object on each line; and JSON that runs over many lines."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from popvec.options.errors import InputError
from popvec.options.wording import option
from popvec.runtime.arrays import starts_of
from popvec.text.fields.values import first_field
from popvec.text.formats.bulk import Batch, Lines, joined, room_for_spans, with_batches
from popvec.text.formats.json_records import HOLD_WHOLE_TEXTS, JsonRecords
from popvec.text.formats.records import LONGEST_RECORD, Record
from popvec.text.formats.text_field import SAMPLED_RECORDS
from popvec.text.sources.columns import Columns
from popvec.text.sources.parts import Fields, Part, Place, Reading
from popvec.text.tokens.tokenise import END_OF_DOCUMENT

DEEPEST_NESTING = 200
_TOO_DEEP = f"the record is nested more than {DEEPEST_NESTING} levels deep. Flatten it"
_NOT_A_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)  # a raw tab inside a text is no ambiguity


def read_jsonl(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each line that is not blank; or for each item, if the file is an array or holds one."""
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
    text_fields = [first_field((name,), tuple(record.fields)) or "" for name in reading.text_fields]
    if not (record.line and all(text_fields)):  # the record lay in an array, or its text lies deeper
        return None
    takes_others = not reading.on_records and text_fields == list(reading.text_fields)
    names = list(dict.fromkeys(text_fields if takes_others else record.fields))
    barred = sorted(HOLD_WHOLE_TEXTS.difference(text_fields)) if reading.may_choose_field else []
    if any(name in record.fields for name in barred):
        return None
    roles = [table_kernels.TEXT if name in text_fields else table_kernels.NEEDED for name in names]
    roles += [table_kernels.BARRED] * len(barred)
    keys = [json.dumps(name, ensure_ascii=False).encode(errors="surrogatepass") for name in names + barred]
    key_text, key_starts = np.frombuffer(b"".join(keys), np.uint8), starts_of(np.array(list(map(len, keys))))
    spans = room_for_spans(len(keys))
    count, size = table_kernels.find_json_values(data, key_text, key_starts, np.array(roles), takes_others, spans)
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
    records = None
    for number, line in numbered:
        line = line.lstrip("\ufeff").strip()
        if not records and (line.startswith("[") or (line.startswith("{") and not line.endswith("}"))):
            yield from _of_whole_file(chain([line], (line for _, line in numbered)), number, part, reading)
        elif line:
            place = Place(part.name, number)
            try:
                fields = _parse(line)
                records = records or JsonRecords([fields, *_coming(numbered)], place, reading)
                yield from records.of(fields, place, number)
            except ValueError as error:
                raise part.place(number).error(f"{error}.") from error
            except InputError as error:  # a range of a file learns its lines' true numbers only when it must
                raise part.place(number).error(str(error).removeprefix(f"{place}: ")) from error


def _coming(numbered: Lines) -> Iterator[Fields]:
    """The next few objects, which are not taken yet. Any fault in them is reported in its turn."""
    for line in numbered.at_hand().split(b"\n", SAMPLED_RECORDS)[:-1]:
        with suppress(ValueError):
            yield _parse(line.decode())


def _of_whole_file(its_lines: Iterable[str], first_line: int, part: Part, reading: Reading) -> Iterator[Record]:
    text = io.StringIO()
    for line in its_lines:
        if text.write(line + "\n") and text.tell() > LONGEST_RECORD:
            raise Place(part.name).error(
                f"this JSON array has over {LONGEST_RECORD:,} characters, which is the limit. Write an object on each "
                "line, as with: jq -c '.[]' in.json"
            )
    items = _values(text.getvalue(), first_line, part)
    sample: list[Fields] = [item for item in items[:SAMPLED_RECORDS] if isinstance(item, dict)]
    records = JsonRecords(sample, Place(part.name), reading)
    for number, item in enumerate(items, 1):
        place = Place(part.name, number, "record")
        if isinstance(item, str):
            yield Record(item, {})
        elif not isinstance(item, dict):
            raise place.error('this is not a JSON object. Write each record like {"text": "..."}.')
        else:
            yield from records.of(item, place)


def _values(text: str, first_line: int, part: Part) -> list[Any]:
    """The items of an array; or an object; or several of these in a row, as jq writes them."""
    items, at = [], 0
    try:
        while following := _NOT_A_SPACE.search(text, at):
            value, at = _DECODER.raw_decode(text, following.start())
            items += value if isinstance(value, list) else [value]
        _check_depth(items)
    except json.JSONDecodeError as error:
        raise part.place(first_line + error.lineno - 1).error(
            f"this is not JSON ({error.msg.removesuffix(' at')}, column {error.colno}). It must be one array of "
            'records, or have an object on each line, like {"text": "..."}.'
        ) from None
    except (RecursionError, ValueError):
        raise part.place(first_line).error(f"{_TOO_DEEP}.") from None
    return items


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
    if line.count("{") + line.count("[") > DEEPEST_NESTING:
        _check_depth([value])
    return value


def _check_depth(level: list[Any]) -> None:
    for _ in range(DEEPEST_NESTING):
        holders = (outer for outer in level if isinstance(outer, dict | list))
        level = [item for outer in holders for item in (outer.values() if isinstance(outer, dict) else outer)]
        if not any(isinstance(item, dict | list) for item in level):
            return
    raise ValueError(_TOO_DEEP)
