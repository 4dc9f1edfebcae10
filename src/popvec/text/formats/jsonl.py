"""JSON Lines: an object on each line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from popvec.base.wording import option
from popvec.text.formats.records import LONGEST_RECORD, Record, no_text, text_of
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import lines

DEEPEST_NESTING = 200
_TOO_DEEP = f"the record is nested more than {DEEPEST_NESTING} levels deep. Flatten it"
_DECODER = json.JSONDecoder(strict=False)  # a raw tab inside a text is no ambiguity


def read_jsonl(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each line that is not blank."""
    for number, line in lines(part, reading, LONGEST_RECORD):
        line = line.lstrip("\ufeff").strip()
        if line:
            try:
                fields = _parse(line)
                yield Record(text_of(fields, reading.settings.field), fields, line=number)
            except ValueError as error:
                raise part.place(number).error(f"{error}.") from error
            except LookupError as error:
                raise no_text(part.place(number), error) from error


def _parse(line: str) -> dict[str, Any]:
    if line[0] == "[" and re.match(r"\[\s*(\{|$)", line):
        raise ValueError("this is a JSON array, not an object on each line. Convert it, as with: jq -c '.[]' in.json")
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
