"""Choosing the unit: what a test takes as one independent piece of evidence.

Documents by one writer are alike, so a test that took them singly would mistake a writer's habits for a group's.

The rule: a field may be the unit if it has enough values, and if its documents are alike, or each value keeps to one
group, or its heading names sources. Of such fields, the unit is the one that would most mislead the comparison if it
were ignored, and a finding must also hold for any other that would mislead it. A field with few values that lies within
the groups limits the result to those values, unless they are sources: then they are the units, however few. Failing all
that, the unit is a run of documents that lie together and are alike, or else the document.
"""

from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column, names_codes
from popvec.corpus.periods import holds_times
from popvec.design.evidence import Evidence
from popvec.design.likeness import Effects, Likeness
from popvec.design.sources import names_files, names_sources, possible_sources, with_spellings_joined
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array
from popvec.text.fields.numbers import is_number
from popvec.text.fields.values import value_key

DOCUMENT, RUN = "document", "run of documents"
_ENOUGH_VALUES = 10  # in effect, allowing for their sizes: fewer leave a test no power
_PROLIFIC_VALUES = 2  # the largest are left out of that figure, since a test plays them down
_ALIKE = 1.1  # a smaller design effect changes no verdict
_FAINTLY_ALIKE, _CLOSELY_ALIKE = 0.002, 0.02  # the correlation between two documents of one value
_SAMPLED_VALUES = 50
_GOES_WITH = 1.25  # a field goes with the comparison if it could multiply the variance by so much
_LIES_WITHIN = 0.98  # the share of the documents that are in their value's own group
_SOURCES_LIE_WITHIN = 0.75  # writers may stray further
_SAME_THING = 1.25  # two fields name the same thing if together they have under so many times the values of one
_NEARLY_ALL = 0.75
_LEAST_RUNS = 24
_MOST_FURTHER_UNITS = 2


class Units(NamedTuple):
    """`of_record` numbers the units from 0, and is ABSENT for a record that takes no part.

    Records that lack the field may be by anyone, the other units too. They share a unit, and are no evidence.
    """

    name: str  # a field, DOCUMENT or RUN
    of_record: Array
    is_blank: Array
    respelled: str = ""  # two spellings that were taken as one value

    @property
    def size(self) -> int:
        """How many there are."""
        return int(self.of_record.max()) + 1

    @property
    def plural(self) -> str:
        """With their number, as a sentence names them."""
        if self.name in (DOCUMENT, RUN, "file", "folder"):
            noun, _, rest = self.name.partition(" ")
            return f"{counted(self.size, noun)} {rest}".strip()
        return f'{counted(self.size, "value")} of "{self.name}"'

    def among(self, chosen: Array) -> "Units":
        """The units of some of the records, numbered afresh."""
        chosen = chosen & (self.of_record != ABSENT)
        of_record = np.full(len(chosen), ABSENT)
        of_record[chosen] = _numbered(self.of_record[chosen])
        return self._replace(of_record=of_record, is_blank=self.is_blank & chosen)

    def crossed_with(self, other: "Units") -> "Units":
        """Records are together only if they are so in both."""
        pairs = np.where(self.of_record == ABSENT, ABSENT, self.of_record * np.int64(other.size) + other.of_record)
        return self._replace(of_record=pairs, is_blank=self.is_blank | other.is_blank).among(pairs != ABSENT)


class Choice(NamedTuple):
    """The `units`; `further` ones, for which a finding must hold too; and the few values that it `speaks_for`."""

    units: Units
    reason: str
    further: tuple[Units, ...] = ()
    speaks_for: Units | None = None


class Comparison(NamedTuple):
    """The `records` that take part; each one's label; and its `scores`, which say the same in centred numbers.

    Without a comparison, all have one label and there are no scores.
    """

    records: Array
    labels: Array
    scores: Array
    strata: Array


def asked_units(text: Collection, asked: str, records: Array) -> Choice:
    """A field, or DOCUMENT."""
    column, groups = text.column(asked), np.arange(len(records))
    if column.values or value_key(asked) != DOCUMENT:
        groups = column.required("unit").codes[records]
    if np.any(groups == ABSENT):
        raise InputError(
            f"{option('unit', asked)}: there is no value in {counted(int(np.sum(groups == ABSENT)), 'record')}, such "
            f"as {text.records.ids[records[groups.argmin()]]}. Fill them in, or leave them out with {option('where')}.",
            option="unit",
        )
    return Choice(_units(column.name if column.values else DOCUMENT, text, records, groups), "that was asked for")


def choose_units(text: Collection, evidence: Evidence, compared: Comparison) -> Choice:
    """By the rule above."""
    likeness = Likeness(evidence, compared.records, compared.labels, compared.scores)
    fields = [field for column in possible_sources(text) if (field := _Field.of(column, text, compared, likeness))]
    possible = [field for field in fields if field.has_enough_values and not field.is_a_stratum(compared)]
    possible.sort(key=_Field.importance, reverse=True)
    few = [field for field in fields if not field.has_enough_values and field.lies_within_groups(compared)]

    if writers := [field for field in few if field.names_sources and not (names_files(field.name) and possible)]:
        fewest = min(writers, key=lambda field: field.size)
        if not fewest.is_a_lone_file(compared):
            return Choice(fewest.units(text, compared), "its heading names sources")
    limit = max(few, key=lambda field: field.effects.on_the_comparison, default=None)
    speaks_for = limit and limit.units(text, compared)

    best = _by_its_exactest_name(possible) if possible else None
    # Files and dates do not say who wrote them, and one writer's documents mostly lie side by side.
    may_hide_writers = best is None or (
        compared.scores.size and not (best.goes_with_comparison and best.may_be_writers)
    )
    if may_hide_writers and not any(
        field.is_sorted and not field.goes_with_comparison for field in fields if field.has_enough_values
    ):
        items = best.groups if best and best.goes_with_comparison else np.arange(len(compared.records))
        if (runs := _runs(items, compared, likeness)) is not None:
            units = _units(RUN, text, compared.records, runs)
            return Choice(
                units, "no field names the writers, and documents that lie together are alike", (), speaks_for
            )
    if best is None:
        units = _units(DOCUMENT, text, compared.records, np.arange(len(compared.records)))
        return Choice(units, "neither a field nor their order joins them into families", (), speaks_for)

    further = [field for field in possible if field.misleads_beyond(best, likeness)][:_MOST_FURTHER_UNITS]
    reason = "its documents are alike" if best.effects.on_a_mean > 1 else "its documents have one source"
    return Choice(
        best.units(text, compared), reason, tuple(field.units(text, compared) for field in further), speaks_for
    )


class _Field(NamedTuple):
    """A field whose documents belong together. `groups` numbers its values in the records that take part."""

    name: str
    groups: Array
    is_blank: Array
    respelled: str
    effects: Effects
    names_sources: bool
    is_time: bool
    is_nested: bool  # each value keeps to one group
    has_enough_values: bool

    @classmethod
    def of(cls, column: Column, text: Collection, compared: Comparison, likeness: Likeness) -> "_Field | None":
        """None if the field joins nothing, is what is compared, or has no bearing on the wording."""
        column, respelled = with_spellings_joined(column)
        codes, labels = column.codes[compared.records], compared.labels
        is_blank = codes == ABSENT
        sizes = np.sort(np.bincount(codes[~is_blank], minlength=1)).astype(np.float64)
        pairs = len(np.unique(codes[~is_blank] * np.int64(labels.max() + 1) + labels[~is_blank]))
        if sizes[-1] < 2 or pairs < _SAME_THING * len(np.unique(labels[~is_blank])):
            return None

        groups = _numbered(np.where(is_blank, -2 - _files_or_records(codes, text, compared.records), codes))
        is_source = names_sources(column.name) or names_files(column.name)
        is_nested = _lies_within(groups, labels, _SOURCES_LIE_WITHIN if is_source else _LIES_WITHIN)
        others = sizes[:-_PROLIFIC_VALUES]
        has_enough = bool(others.any() and others.sum() ** 2 / np.sum(others**2) >= _ENOUGH_VALUES)
        if not (has_enough or is_nested or is_source):
            return None
        effects = likeness.effects(groups)
        is_time, holds_numbers = holds_times(column), _may_be_a_measure(column)
        is_a_family = is_source or (is_nested and has_enough and not is_time and not holds_numbers)
        # Chapters or episodes may be numbered afresh in each group, and are then alike only within it.
        within_labels = _numbered(groups * np.int64(labels.max() + 1) + labels)
        if not is_a_family and not _are_alike(within_labels, effects, holds_numbers):
            return None
        if holds_numbers and not (is_a_family or is_time) and _pairs(within_labels) < _pairs(groups) / 2:
            apart = likeness.effects(within_labels)
            if apart.on_a_mean - 1 >= _NEARLY_ALL * (effects.on_a_mean - 1):
                groups, effects, is_nested, has_enough = within_labels, apart, True, True
        # Where a whole group is anonymous, leaving the blanks out would leave nothing of it.
        is_blank &= (np.bincount(labels, is_blank) <= np.bincount(labels) / 2)[labels]
        field = cls(column.name, groups, is_blank, respelled, effects, is_source, is_time, is_nested, has_enough)
        return field._replace(has_enough_values=False) if field.is_a_lone_file(compared) else field

    @property
    def size(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def goes_with_comparison(self) -> bool:
        return max(self.effects.at_worst, self.effects.on_the_comparison) >= _GOES_WITH

    @property
    def may_be_writers(self) -> bool:
        return not self.is_time and self.name != "file"

    @property
    def is_sorted(self) -> bool:
        """Whether each value's documents lie together."""
        return bool(np.count_nonzero(np.diff(self.groups)) < _SAME_THING * self.size)

    def is_a_stratum(self, compared: Comparison) -> bool:
        """Whether its values are spread evenly over the groups, with several documents in each, as topics may be.

        Such a field cannot mislead the comparison, and a difference within one of its values is a real one.
        """
        if self.goes_with_comparison or self.names_sources or not compared.scores.size:
            return False
        return 2 * len(np.unique(self.groups * np.int64(compared.labels.max() + 1) + compared.labels)) <= len(
            self.groups
        )

    def importance(self) -> tuple[bool, float, float]:
        """Any date goes with time, so dates come last."""
        misleads = self.goes_with_comparison and self.effects.on_the_comparison >= _GOES_WITH
        return not self.is_time, self.effects.on_the_comparison * misleads, self.effects.on_a_mean

    def lies_within_groups(self, compared: Comparison) -> bool:
        """Where nothing is compared, only sources matter."""
        if self.is_time or not compared.scores.size:
            return self.names_sources and not self.is_time and not names_files(self.name)
        return self.is_nested

    def is_a_lone_file(self, compared: Comparison) -> bool:
        """Whether one of two sides is a single file or folder, which is then the very thing that was asked about."""
        if not names_files(self.name) or compared.labels.max() != 1:
            return False
        return any(len(np.unique(self.groups[compared.labels == side])) == 1 for side in (0, 1))

    def misleads_beyond(self, unit: "_Field", likeness: Likeness) -> bool:
        """Whether the documents that this field joins, and the unit does not, add to the comparison's variance."""
        if not self.goes_with_comparison or self is unit:
            return False
        shared = likeness.effects(self.groups * np.int64(unit.size) + unit.groups)
        at_worst = 1 + (self.effects.at_worst - shared.at_worst) / max(unit.effects.at_worst, 1)
        # The effects are averages over words, and a field that adds little to the unit's may still decide some words.
        is_alike = 1 + self.effects.on_the_comparison - shared.on_the_comparison >= _ALIKE
        return at_worst >= _GOES_WITH and (is_alike or (self.names_sources and not names_files(self.name)))

    def units(self, text: Collection, compared: Comparison) -> Units:
        units = _units(self.name, text, compared.records, np.where(self.is_blank, self.size, self.groups))
        units.is_blank[compared.records] = self.is_blank
        return units._replace(respelled=self.respelled)


def _by_its_exactest_name(fields: list[_Field]) -> _Field:
    """The first of these; but of a surname and an id, which has a few more values, the id is the truer."""
    first = fields[0]

    def is_the_same_thing(field: _Field) -> bool:
        pairs = len(np.unique(field.groups * np.int64(first.size) + first.groups))
        return pairs < _SAME_THING * min(first.size, field.size)

    return max(
        filter(is_the_same_thing, fields),
        key=lambda field: (not field.is_time, field.names_sources and not names_files(field.name), field.size),
    )


def _may_be_a_measure(column: Column) -> bool:
    return not names_codes(column.name) and all(map(is_number, column.values[:_SAMPLED_VALUES]))


def _are_alike(groups: Array, effects: Effects, may_be_a_measure: bool) -> bool:
    """People of one age are a little alike, and are no family. Numbers that are ids join documents more closely."""
    others_in_a_group = _pairs(groups) / len(groups)
    if not others_in_a_group:
        return False
    correlation = (effects.on_a_mean - 1) / others_in_a_group
    if may_be_a_measure and correlation < _FAINTLY_ALIKE:
        return False
    return bool(effects.on_a_mean >= _ALIKE or correlation >= _CLOSELY_ALIKE)


def _pairs(groups: Array) -> float:
    """Of documents that have the same value."""
    return float(np.sum(np.bincount(groups) ** 2.0) - len(groups))


def _lies_within(groups: Array, labels: Array, share: float) -> bool:
    """Whether the values with several documents keep to one label each, to this share of what chance would leave."""
    has_company = np.bincount(groups)[groups] > 1
    groups, labels = groups[has_company], labels[has_company]
    by_chance = _strays(groups * 0, labels)
    return bool(by_chance) and _strays(groups, labels) <= by_chance * (1 - share)


def _strays(groups: Array, labels: Array) -> int:
    """How many records lack the commonest label of their group."""
    pairs, sizes = np.unique(groups * np.int64(labels.max() + 1) + labels, return_counts=True)
    largest = np.zeros(groups.max() + 1, np.int64)
    np.maximum.at(largest, pairs // (labels.max() + 1), sizes)
    return len(groups) - int(largest.sum())


def _files_or_records(codes: Array, text: Collection, records: Array) -> Array:
    """What holds together the records that lack a field: their file, if the field describes whole files."""
    if np.any(codes == ABSENT):
        files = text.column("file").codes[records]
        is_same_file = files[1:] == files[:-1]
        if files.min() != ABSENT and np.array_equal(codes[1:][is_same_file], codes[:-1][is_same_file]):
            return files
    return np.arange(len(codes))


def _runs(items: Array, compared: Comparison, likeness: Likeness) -> Array | None:
    """Consecutive items of one label, in the shortest runs that hold nearly all the likeness between neighbours."""
    _, firsts = np.unique(items, return_index=True)
    if compared.scores.size:
        in_order = compared.scores[np.sort(firsts)]
        in_order = in_order - in_order.mean(axis=0)
        if np.sum(in_order[1:] * in_order[:-1]) <= (_GOES_WITH - 1) * np.sum(in_order**2):
            return None  # neighbours share a label no more than others do
    sorts = _numbered(compared.strata[firsts] * np.int64(compared.labels.max() + 1) + compared.labels[firsts])
    sizes = np.bincount(sorts)
    places = np.empty(len(sorts), np.int64)  # each item's place among those of its label and stratum
    places[np.lexsort((firsts, sorts))] = np.arange(len(sorts)) - np.repeat(np.cumsum(sizes) - sizes, sizes)

    def runs_of(length: int) -> Array:
        counts = np.maximum(1, np.rint(sizes / length).astype(np.int64))
        return ((np.cumsum(counts) - counts)[sorts] + places * counts[sorts] // sizes[sorts])[items]

    lengths = [2**power for power in range((len(sorts) // _LEAST_RUNS).bit_length())]
    if len(lengths) < 2:
        return None
    measured = [likeness.effects(runs_of(length)) for length in lengths]
    effects = np.array([it.on_the_comparison if compared.scores.size else it.on_a_mean for it in measured])
    if effects.max() < _GOES_WITH * effects[0]:
        return None
    return runs_of(lengths[int(np.argmax(effects >= 0.95 * effects.max()))])


def _units(name: str, text: Collection, records: Array, groups: Array) -> Units:
    of_record = np.full(len(text.lengths), ABSENT)
    of_record[records] = _numbered(groups)
    return Units(name, of_record, np.zeros(len(of_record), np.bool_))


def _numbered(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]
