"""What each record is called in results."""

from collections.abc import Sequence
from typing import NamedTuple

from popvec.base.wording import option
from popvec.text.fields.values import cell_text, find_field, first_field
from popvec.text.sources.parts import Fields, Place, RecordRun

_USUAL_ID_FIELDS = ("id", "_id", "sent_id")


class RunIds(NamedTuple):
    """The ids of a run of records, whether a field gave them, and the place of the first record."""

    ids: list[str]
    are_from_field: bool
    first_place: Place


class RecordIds:
    """A record's id field; or else its file, and its first line there if that is plain text, or its number if not."""

    def __init__(self, field: str | None) -> None:
        self._field = field
        self._file: str | None = None
        self._number = 0  # of the latest record in its file

    def name(self, run: RecordRun) -> RunIds:
        """The ids of the next records."""
        file = run.fields[0].get("file")
        if file != self._file:
            self._file = file
            self._number = 0
        numbers: Sequence[int] = range(self._number + 1, self._number + len(run.lines) + 1)
        self._number += len(run.lines)
        first_place = Place(str(file or "The input"), numbers[0], "record")

        id_field = self._id_field(run.fields[0], first_place)
        if id_field is not None:
            return RunIds([cell_text(fields[id_field]) for fields in run.fields], True, first_place)
        if run.is_plain_text:
            numbers = run.lines
        prefix = f"{file}:" if file else ""
        return RunIds([f"{prefix}{number}" for number in numbers], False, first_place)

    def _id_field(self, fields: Fields, place: Place) -> str | None:
        if not self._field:
            return first_field(_USUAL_ID_FIELDS, tuple(fields))
        try:
            return find_field(self._field, fields)
        except LookupError as error:
            raise place.error(f"{error}. Check {option('id_field')}.") from error
