"""JSON Lines, with an object on each line; and JSON that is one array of records."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from popvec.options.wording import option
from popvec.text.formats.records import LONGEST_RECORD, Record, no_text, text_of
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import lines

DEEPEST_NESTING = 200
_TOO_DEEP = f"the record is nested more than {DEEPEST_NESTING} levels deep. Flatten it"
_DECODER = json.JSONDecoder(strict=False)  # a raw tab inside a text is no ambiguity


def read_jsonl(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each line that is not blank; or, if the file is one array, for each of its items."""
    numbered, is_first = lines(part, reading, LONGEST_RECORD), True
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
