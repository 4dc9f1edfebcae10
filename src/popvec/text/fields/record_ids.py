"""What each record is called in results."""

from typing import NamedTuple

from popvec.options.wording import option
from popvec.text.fields.values import cell_text, find_field, first_field
from popvec.text.sources.columns import values_of
from popvec.text.sources.parts import Fields, Place, RecordRun

_USUAL_ID_FIELDS = ("id", "_id", "sent_id")


class RunIds(NamedTuple):
    """The ids of a run of records, whether a field gave them, and each one's number in its file."""

    ids: list[str]
    are_from_field: bool
    numbers: list[int]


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
        passed_over = (before - run.passed_over_before_file for before in run.passed_over)
        numbers = [number + before for number, before in enumerate(passed_over, self._number + 1)]
        self._number += len(run.lines)

        id_field = self._id_field(run.fields[0], Place(str(file or "The input"), numbers[0], "record"))
        if id_field is not None:
            return RunIds(list(map(cell_text, values_of(run.fields, id_field))), True, numbers)
        prefix = f"{file}:" if file else ""
        ids = run.ids or [f"{prefix}{number}" for number in (run.lines if run.is_plain_text else numbers)]
        return RunIds(ids, False, numbers)

    def _id_field(self, fields: Fields, place: Place) -> str | None:
        if not self._field:
            return first_field(_USUAL_ID_FIELDS, tuple(fields))
        try:
            return find_field(self._field, fields)
        except LookupError as error:
            raise place.error(f"{error}. Check {option('id_field')}.") from error
