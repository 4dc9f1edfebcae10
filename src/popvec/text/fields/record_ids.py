"""What each record is called in results."""

from collections.abc import Sequence
from typing import NamedTuple

from popvec.base.wording import option
from popvec.text.fields.values import cell_text, find_field, first_field
from popvec.text.sources.parts import Place, RecordRun

_USUAL_ID_FIELDS = ("id", "_id", "sent_id")


class RunIds(NamedTuple):
    """The ids of a run of records, and whether a field gave them."""

    ids: list[str]
    are_from_field: bool


class RecordIds:
    """Names each record by its id field, or else by its file and its number there.

    In plain text that number is the line on which the record begins.
    """

    def __init__(self, field: str | None) -> None:
        self._field = field
        self._file: str | None = None
        self._number = 0  # of the latest record in its file

    @property
    def place(self) -> Place:
        """Where the latest record stands, for a message."""
        return Place(self._file or "The input", self._number, "record")

    def name(self, run: RecordRun) -> RunIds:
        """The ids of the next records."""
        file = run.fields.get("file")
        if file != self._file:
            self._file = file
            self._number = 0
        numbers: Sequence[int] = range(self._number + 1, self._number + len(run.lines) + 1)
        self._number += len(run.lines)

        id_field = self._id_field(run)
        if id_field is not None:
            return RunIds([cell_text(run.fields[id_field])] * len(numbers), are_from_field=True)
        if run.is_plain_text:
            numbers = run.lines
        if file:
            return RunIds([f"{file}:{number}" for number in numbers], are_from_field=False)
        return RunIds([str(number) for number in numbers], are_from_field=False)

    def _id_field(self, run: RecordRun) -> str | None:
        if not self._field:
            return first_field(_USUAL_ID_FIELDS, tuple(run.fields))
        try:
            return find_field(self._field, run.fields)
        except LookupError as error:
            raise self.place.error(f"{error}. Check {option('id_field')}.") from error
