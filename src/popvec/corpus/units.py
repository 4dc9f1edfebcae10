"""Choosing the unit: what a test takes as one independent piece of evidence.

Documents by one writer are alike, so a test that took them singly would mistake a writer's habits for a group's.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.periods import holds_times
from popvec.corpus.sides import Sides, explained_share
from popvec.corpus.targets import is_sampled
from popvec.corpus.uses import sif_weights
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array
from popvec.runtime.hashing import GOLDEN, mix
from popvec.stats.regression import sum_by_unit
from popvec.text.fields.numbers import is_number
from popvec.text.fields.values import means_missing, value_key

DOCUMENT, RUN = "document", "run of documents"
_LEAST_VALUES = 6  # in effect, allowing for their sizes; a test between two groups needs seven units
_LEAST_RUNS = 24
_PREDICTS = 0.1  # the share of the sides' variance that a field explains, if it goes with them
_LIES_WITHIN = 0.9  # the same, if each of its values keeps to one side
_ALIKE = 1.2  # a design effect above this is no accident of the sketch
_NEARLY_AS_ALIKE = 0.7
_MOST_FOLDER_LEVELS = 4
_PEOPLE = re.compile(
    r"aut[oe]u?r|author|writer|speaker|sprecher|orat[oe]u?r|user|screen.?name|person|poet|member|senator|president"
    r"|respondent|participant|informant|interviewee",
    re.IGNORECASE,
)
_COLUMNS = 128
_MOST_SKETCHED = 30_000  # records


class Units(NamedTuple):
    """`of_record` numbers the units from 0, and is ABSENT for a record that takes no part."""

    name: str  # a field, DOCUMENT or RUN
    of_record: Array
    reason: str

    @property
    def size(self) -> int:
        """How many there are."""
        return int(self.of_record.max()) + 1

    @property
    def speaks_for(self) -> str:
        """How far a result with this unit may be generalised."""
        if self.name in (DOCUMENT, RUN):
            return "more text from the same sources, not for other writers"
        return f"what holds from one {self.name} to another"

    def among(self, chosen: Array) -> "Units":
        """The units of some of the records, numbered afresh."""
        chosen = chosen & (self.of_record != ABSENT)
        of_record = np.full(len(chosen), ABSENT)
        of_record[chosen] = _numbered(self.of_record[chosen])
        return self._replace(of_record=of_record)

    def too_few(self, wanted: str) -> str:
        """The warning that there cannot be what is `wanted`, such as "a test"."""
        if self.name == DOCUMENT:
            return f"With {counted(self.size, 'unit')}, one for each document, there are too few for {wanted}."
        return (
            f"With {counted(self.size, 'unit')}, one for each {self.name}, there are too few for {wanted}. It takes "
            f"text from more sources. {option('unit', DOCUMENT)} takes the documents as independent, and then speaks "
            "for these sources alone."
        )

    def account(self) -> str:
        """Which unit was taken and why, and what follows."""
        name = self.name if self.name in (DOCUMENT, RUN) else f'value of "{self.name}"'
        return (
            f"Each {name} is one unit, {self.size:,} in all, since {self.reason}. "
            f"So the result speaks for {self.speaks_for}."
        )


class _Candidate(NamedTuple):
    """A field that could be the unit. `groups` numbers its values in the records that take part."""

    name: str
    groups: Array
    prediction: float
    design_effect: float
    is_time: bool
    has_enough_values: bool

    @property
    def names_people(self) -> bool:
        return bool(_PEOPLE.search(self.name))


def choose_units(collection: Collection, sides: Sides | None, asked: str | None) -> Units:
    """The unit that was `asked` for, or else the one that the text and its fields call for.

    `sides` is None for a study that compares nothing.
    """
    takes_part = collection.lengths > 0
    if sides:
        takes_part &= sides.labels != ABSENT
    records = np.flatnonzero(takes_part)
    if asked is None:
        name, groups, reason = _Choice(collection, records, sides).best()
    else:
        name, groups = _asked_groups(collection, asked, records)
        reason = "that was asked for"
    of_record = np.full(len(takes_part), ABSENT)
    of_record[records] = groups
    return Units(name, of_record, reason)


def _asked_groups(collection: Collection, asked: str, records: Array) -> tuple[str, Array]:
    column = collection.column(asked)
    if not column.values and value_key(asked) == DOCUMENT:
        return DOCUMENT, np.arange(len(records))
    lacking = records[column.required("unit").codes[records] == ABSENT]
    if len(lacking):
        raise InputError(
            f"{option('unit', asked)}: there is no value in {counted(len(lacking), 'record')}, such as "
            f"{collection.records.ids[lacking[0]]}. Fill them in, or leave them out with {option('where')}.",
            option="unit",
        )
    return column.name, _numbered(column.codes[records])


class _Choice:
    """The search for a unit among the fields, and failing that in the order of the documents."""

    def __init__(self, collection: Collection, records: Array, sides: Sides | None) -> None:
        self._collection, self._records, self._sides = collection, records, sides
        self._scores = sides.centred_scores(records) if sides else np.ones((len(records), 1))
        self._is_sorted_by_a_balanced_field = False

    @functools.cached_property
    def _likeness(self) -> "Likeness":
        return Likeness(self._collection, self._records, self._scores)

    def best(self) -> tuple[str, Array, str]:
        """The unit's name, each record's unit, and the reason."""
        columns = [*self._collection.other_columns, *_folders(self._collection)]
        field = self._best_field([candidate for column in columns if (candidate := self._candidate(column))])
        if field is None:
            name, groups = DOCUMENT, np.arange(len(self._records))
            reason = "neither a field nor their order joins the documents into families"
        else:
            name, groups = field.name, field.groups
            reason = "its documents belong together"
            if self._sides:
                reason = f"its documents belong together and it goes with {self._sides.name}"
        # Files and dates do not say who wrote them, and one writer's mostly lie side by side.
        may_share_writers = field is None or (self._sides and (field.name == "file" or field.is_time))
        runs = self._runs(groups) if may_share_writers else None
        if runs is not None:
            return RUN, runs, "no field names the writers, and documents that lie together are alike"
        return name, groups, reason

    def _candidate(self, column: Column) -> _Candidate | None:
        codes = column.without(list(map(means_missing, column.values))).codes[self._records]
        groups = self._groups_of(codes)
        shares = np.bincount(groups) / len(groups)
        if not 2 <= len(shares) <= 0.9 * len(groups) or self._names_the_sides(groups):
            return None
        has_enough_values = len(shares) > _LEAST_VALUES and float(np.exp(-shares @ np.log(shares))) >= _LEAST_VALUES
        prediction = explained_share(self._scores, groups) if self._sides else 1.0
        names_people, is_time = bool(_PEOPLE.search(column.name)), holds_times(column)
        if not has_enough_values:
            is_a_measure = is_time or (all(map(is_number, column.values)) and not names_people)
            if is_a_measure or prediction < _LIES_WITHIN or not (self._sides or names_people):
                return None
        elif prediction < _PREDICTS and not names_people:
            self._is_sorted_by_a_balanced_field |= bool(np.count_nonzero(np.diff(groups)) < 1.5 * len(shares))
            return None

        design_effect = self._likeness.design_effect(groups)
        # A writer or a file is a family on its face. Anything else that is doubtful must show it in the text.
        is_a_family = prediction >= _PREDICTS and (
            names_people or (has_enough_values and not is_time and bool(self._sides or column.name == "file"))
        )
        if not is_a_family and design_effect < _ALIKE:
            return None
        return _Candidate(column.name, groups, prediction, design_effect, is_time, has_enough_values)

    def _groups_of(self, codes: Array) -> Array:
        """A record without a value is a unit by itself. If the field describes whole files, its file is."""
        is_lacking = codes == ABSENT
        others = np.arange(len(codes))
        if is_lacking.any():
            files = self._collection.column("file").codes[self._records]
            is_same_file = files[1:] == files[:-1]
            if files.min() != ABSENT and np.array_equal(codes[1:][is_same_file], codes[:-1][is_same_file]):
                others = files
        return _numbered(np.where(is_lacking, -2 - others, codes))

    def _names_the_sides(self, groups: Array) -> bool:
        """Whether a field is one that is compared, or much the same under another name."""
        for codes in self._sides.categories if self._sides else ():
            values = codes[self._records]
            pairs = np.unique(groups * np.int64(values.max() + 1) + values)
            if len(pairs) < 1.25 * len(np.unique(values)):
                return True
        return False

    def _best_field(self, candidates: list[_Candidate]) -> _Candidate | None:
        def is_usual(field: _Candidate) -> bool:
            return field.has_enough_values and not field.is_time and field.name != "file"

        if self._sides is None or self._sides.is_time:  # any date goes with time, so dates are a last resort
            candidates = [field for field in candidates if not field.is_time] or candidates
        if any(map(is_usual, candidates)):  # a few kinds of text, such as genres, are then no reason to have no test
            candidates = [field for field in candidates if field.has_enough_values or field.names_people]
        few_people = [field for field in candidates if field.names_people and not field.has_enough_values]
        if self._sides is None:
            people = [field for field in candidates if field.names_people and field.has_enough_values]
            candidates = people or candidates
        elif few_people and not any(field.names_people and field.has_enough_values for field in candidates):
            candidates = few_people
        if not candidates:
            return None

        most = max(field.design_effect for field in candidates)
        if most >= _ALIKE:
            candidates = [field for field in candidates if field.design_effect - 1 >= _NEARLY_AS_ALIKE * (most - 1)]
            best_prediction = max(field.prediction for field in candidates)
            candidates = [field for field in candidates if field.prediction >= best_prediction - 0.03]
        else:
            candidates = [field for field in candidates if field.names_people] or candidates
        # The coarsest is the safest. But of a surname and an id, which has a few more values, the id is the truer.
        fewest = min(field.groups.max() for field in candidates)
        coarsest = [field for field in candidates if field.groups.max() <= 1.25 * fewest]
        return max(coarsest, key=lambda field: (field.names_people, not field.is_time, field.groups.max()))

    def _runs(self, items: Array) -> Array | None:
        """Consecutive items of one side, in the shortest runs that hold nearly all the likeness between neighbours."""
        _, firsts = np.unique(items, return_index=True)
        kinds = np.zeros(len(firsts), np.int64)
        if self._sides:
            in_order = self._scores[np.sort(firsts)]
            in_order = in_order - in_order.mean(axis=0)
            neighbours_share_a_side = np.sum(in_order[1:] * in_order[:-1]) > 0.3 * np.sum(in_order**2)
            if self._is_sorted_by_a_balanced_field or not neighbours_share_a_side:
                return None
            labels, strata = self._sides.labels[self._records[firsts]], self._sides.strata[self._records[firsts]]
            kinds = _numbered(strata * np.int64(labels.max() + 1) + labels)
        sizes = np.bincount(kinds)
        places = np.empty(len(kinds), np.int64)  # each item's place among those of its kind
        places[np.lexsort((firsts, kinds))] = np.arange(len(kinds)) - np.repeat(np.cumsum(sizes) - sizes, sizes)

        def runs_of(length: int) -> Array:
            counts = np.maximum(1, np.rint(sizes / length).astype(np.int64))
            return ((np.cumsum(counts) - counts)[kinds] + places * counts[kinds] // sizes[kinds])[items]

        lengths = [2**power for power in range((len(kinds) // _LEAST_RUNS).bit_length())]
        if len(lengths) < 2:
            return None
        effects = np.array([self._likeness.design_effect(runs_of(length)) for length in lengths])
        if effects.max() < _ALIKE * effects[0]:
            return None
        return runs_of(lengths[int(np.argmax(effects >= 0.95 * effects.max()))])


def _folders(collection: Collection) -> Iterator[Column]:
    """A column for each folder above a file's own, which is a field."""
    for files in (column for column in collection.other_columns if column.name == "file"):
        paths = [re.split(r"[/\\]", value) for value in files.values]
        for level in range(2, min(max(map(len, paths)), _MOST_FOLDER_LEVELS + 1)):
            names, codes = np.unique(["/".join(path[:-level]) or "." for path in paths], return_inverse=True)
            yield Column(f"folder {level} levels up", np.append(codes, ABSENT)[files.codes], names.tolist(), [], "")


def _numbered(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


class Likeness:
    """How alike the documents of a group are, as a design effect (Kish 1965) on a sketch of their words.

    It is for some records, and their centred scores on what is compared, or a column of ones if nothing is.
    """

    def __init__(self, collection: Collection, records: Array, scores: Array) -> None:
        self._sampled = np.flatnonzero(is_sampled(records, _MOST_SKETCHED / len(records)))
        self._share = len(self._sampled) / len(records)
        self._scores = scores[self._sampled].astype(np.float32)
        sampled_records = records[self._sampled]
        sketches = _sketches(collection, sampled_records)

        # What all the text shares, and the difference that the study looks for, are no likeness within a group.
        roots = np.sqrt(collection.lengths[sampled_records])[:, None].astype(np.float32)
        design = np.hstack([roots, roots * self._scores])
        sketches /= roots
        fitted = np.linalg.pinv((design.T @ design).astype(np.float64), 1e-6) @ (design.T @ sketches)
        self._residuals = sketches - design @ fitted.astype(np.float32)
        self._if_independent = float(np.sum(self._scores**2, axis=1) @ np.sum(self._residuals**2, axis=1))

    def design_effect(self, groups: Array) -> float:
        """How many times too small a test's variance would be, if it took the documents of these groups singly."""
        members = np.unique(groups[self._sampled], return_inverse=True)[1]
        by_group = sum(np.sum(sum_by_unit(self._residuals, members, weights=column) ** 2) for column in self._scores.T)
        # A sample keeps a smaller share of the pairs of records than of the records.
        return float(1 + (by_group / (self._if_independent or np.inf) - 1) / self._share)


def _sketches(collection: Collection, records: Array) -> Array:
    """Each word adds its weight to one column, with a sign, both of which come from a hash (a count sketch)."""
    from popvec.corpus import use_kernels

    hashes = mix(np.arange(collection.words.size, dtype=np.uint64) + GOLDEN)
    columns = (hashes % np.uint64(_COLUMNS)).astype(np.int32)
    frequencies = collection.frequencies
    weights = (sif_weights(frequencies, frequencies.sum()) * np.where(hashes >> np.uint64(63), 1, -1)).astype(
        np.float32
    )
    slots = np.full(len(collection.records), -1, np.int32)
    slots[records] = np.arange(len(records))
    sketches = np.zeros((len(records), _COLUMNS), np.float32)
    for stretch in collection.stretches():
        tokens = collection.tokens(stretch.start, stretch.stop)
        use_kernels.sketch_records(tokens, collection.by_token(slots, stretch), columns, weights, sketches)
    return sketches
