"""What each record is called in results."""

import itertools
from collections import deque

from popvec.base.errors import InputError
from popvec.text.parts import Fields
from popvec.text.records import cell_text, find_field, first_field

_USUAL_ID_FIELDS = ("id", "_id", "sent_id")


class RecordIds:
    """A record's id field; or else its file and its number there, which for lines of text is the line's."""

    def __init__(self, field: str | None) -> None:
        self.field, self.waiting = field, deque[str]()
        self._file, self._number = None, 0

    @property
    def place(self) -> str:
        """Of the latest record, for a message."""
        return f"{self._file or 'The input'}, record {self._number}"

    def add(self, fields: Fields, records: int) -> None:
        if (file := fields.get("file")) != self._file:
            self._file, self._number = file, 0
        numbers = range(self._number + 1, self._number + records + 1)
        self._number += records
        try:
            name = find_field(self.field, fields) if self.field else first_field(_USUAL_ID_FIELDS, tuple(fields))
        except LookupError as error:
            raise InputError(f"{file or 'The input'}, record {numbers.start}: {error}. Check --id-field.") from error
        if name is None:
            self.waiting.extend(f"{file}:{number}" if file else str(number) for number in numbers)
        else:
            self.waiting.extend(itertools.repeat(cell_text(fields[name]), records))
