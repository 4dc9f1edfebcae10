"""A study's design: what is compared, what is held constant, and what counts as evidence. It is chosen once, here."""

import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT
from popvec.corpus.divisions import Division
from popvec.design.evidence import Evidence
from popvec.design.repeats import REPEAT_LENGTH
from popvec.design.strata import Strata, confounding_periods, in_mixed_strata
from popvec.design.units import DOCUMENT, RUN, Choice, Comparison, Units, asked_units, choose_units
from popvec.options.wording import counted, option
from popvec.results.counted import Divided
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.stats.permutation import Cells
from popvec.stats.regression import sum_by_unit
from popvec.stats.verdicts import allowing_for_crossed_units

_MUCH_REPEATED = 0.25
_MOST_SCORED_GROUPS = 6  # the largest ones


class Blocks(NamedTuple):
    """The evidence as a test takes it. A cell is one unit's text with one label in one stratum.

    A block is one cell or, where there are very many, several that move together. `cell_of_record` and `of_record`
    are ABSENT for a record that gives no evidence.
    """

    cell_of_record: Array
    of_record: Array
    cells: Cells  # of blocks

    @property
    def chosen(self) -> Array:
        """Which records give evidence."""
        return self.of_record != ABSENT

    def sums(self, by_record: Array) -> Array:
        """For each block."""
        return np.bincount(self.of_record + 1, by_record)[1:]


@dataclass(frozen=True)
class Design:
    """`division` is ABSENT where a record has nothing to be compared with. `scores` say the same in numbers."""

    text: Collection
    evidence: Evidence
    division: Division
    strata: Strata
    scores: Array
    choice: Choice

    @property
    def units(self) -> Units:
        """The independent pieces of evidence."""
        return self.choice.units

    def among(self, chosen: Array) -> "Design":
        """For a study to which only these records matter, such as those that use a word."""
        units, reason, further, speaks_for = self.choice
        further = tuple(other.among(chosen) for other in further)
        return replace(
            self, choice=Choice(units.among(chosen), reason, further, speaks_for and speaks_for.among(chosen))
        )

    def gives_evidence(self, units: Units) -> Array:
        """Which records a test over these units counts."""
        has_label = self.division.codes != ABSENT
        return has_label & (units.of_record != ABSENT) & ~units.is_blank & (self.evidence.lengths > 0)

    @property
    def unit_sets(self) -> list[Units]:
        """The units; and then each kind of further ones, followed by what it shares with the first."""
        pairs = ((units, units.crossed_with(self.units)) for units in self.choice.further)
        return [self.units, *(units for pair in pairs if self.gives_evidence(pair[1]).any() for units in pair)]

    def blocks(self, about: int, every_label_matters: bool = True) -> list[Blocks]:
        """For each of the `unit_sets`, in `about` so many blocks if its units are more."""
        first, *others = (self._blocks_of(units, about, every_label_matters) for units in self.unit_sets)
        # All weigh the text by the same cells, so that they test the same difference.
        return [first, *(blocks._replace(cell_of_record=first.cell_of_record) for blocks in others)]

    def deviates(self, test: Callable[[Blocks], Array], about: int) -> tuple[Array, bool]:
        """From a `test` of sums, allowing for every kind of unit at once. And whether the units are enough for one."""
        every = self.blocks(about)
        deviates = [test(blocks) for blocks in every]
        allowed = np.sqrt(allowing_for_crossed_units([np.maximum(own, 0) ** 2 for own in deviates]))
        return np.minimum(deviates[0], allowed), every[0].cells.has_test

    def _blocks_of(self, units: Units, about: int, every_label_matters: bool = True) -> Blocks:
        chosen, few = self.gives_evidence(units) & self.gives_evidence(self.units), self.choice.speaks_for
        of_units, strata = (
            np.unique(it[chosen], return_inverse=True)[1] for it in (units.of_record, self.strata.codes)
        )
        cells = Cells.of(of_units, strata, self.division.codes[chosen], few.of_record[chosen] if few else None)
        pooled = cells.in_blocks(about, every_label_matters)
        of_record = np.full((2, len(chosen)), ABSENT, np.int32)
        of_record[:, chosen] = cells.of_item, pooled.of_item[cells.of_item]
        return Blocks(of_record[0], of_record[1], pooled)

    @functools.cached_property
    def periods(self) -> Strata | None:
        """A few round periods within the strata, if the groups lie in different times."""
        if self.division.times is not None:
            return None
        return confounding_periods(
            self.text, _comparison(self.text, self.division, self.strata, self.scores), self.strata
        )

    def within_periods(self) -> "Design | None":
        """The same groups, compared only within `periods`. None if no period has evidence for two of them."""
        assert self.periods
        is_kept = in_mixed_strata(
            np.where(self.gives_evidence(self.units), self.division.codes, ABSENT), self.periods.codes
        )
        if not is_kept.any():
            return None
        division = self.division._replace(codes=np.where(is_kept, self.division.codes, ABSENT))
        return replace(self, division=division, strata=self.periods)

    # For the reader

    @property
    def repeated(self) -> float | None:
        """The share of the tokens that are further copies; or None, if those count too."""
        if not self.evidence.hides_repeats:
            return None
        takes_part = self.division.codes != ABSENT
        return float(1 - self.evidence.lengths[takes_part].sum() / self.text.lengths[takes_part].sum())

    @property
    def speaks_for(self) -> str:
        """How far a result may be generalised."""
        if self.choice.speaks_for:
            return f"these {self.choice.speaks_for.plural} only"
        if self.units.name in (DOCUMENT, RUN):
            return "more text from the same sources, not for other writers"
        return f"what holds from one {self.units.name} to another"

    def account(self) -> str:
        """What was taken as evidence, and what follows, in sentences for a reader and for a methods section."""
        units = self.units
        sentences = [f"The {units.plural} were treated as independent"]
        if units.name == RUN:
            sentences[0] += "; documents that lie together were not, since they are alike"
        elif units.name != DOCUMENT:
            within = f"in one {units.name}" if units.name in ("file", "folder") else "with the same value"
            sentences[0] += f"; documents {within} were not"
        if units.respelled:
            sentences.append(f"Spellings such as {units.respelled} were taken as one")
        if units.is_blank.any():
            blanks = counted(int(units.is_blank.sum()), "document")
            sentences.append(f"No test rests on the {blanks} without a value there, which could belong to any")
        sentences += [f"A finding also had to hold across the {other.plural}" for other in self.choice.further]
        if self.choice.speaks_for:
            sentences.append(f"The result speaks for {self.speaks_for}, and no finding rests on one of them")
        elif units.name in (DOCUMENT, RUN):
            sentences.append(f"The result speaks for {self.speaks_for}")
        if self.repeated:
            share = f"{self.repeated:.1%}" if self.repeated >= 0.001 else "under 0.1%"
            sentences.append(f"Repeated wording ({share} of the tokens) was weighed once as evidence")
        return ". ".join(sentences) + "."

    def summary(self) -> dict[str, Any]:
        """The same facts, and the groups, as arguments for `Findings`."""
        return {
            "unit": self.units.name,
            "units": self.units.size,
            "unit_reason": self.choice.reason,
            "speaks_for": self.speaks_for,
            "repeated": self.repeated,
            "evidence": self.account(),
            "divided": Divided(self.text.records.positions.input_numbers, self.division.codes, self.division.names),
        }

    def too_few(self, wanted: str) -> str:
        """The warning that there cannot be what is `wanted`, such as "a test"."""
        warning = f"With {self.units.plural} as its units, the text has too few for {wanted}."
        if self.units.name == DOCUMENT:
            return warning
        return (
            f"{warning} That needs text from more sources. With {option('unit', DOCUMENT)}, each document counts as "
            "independent, and the result then holds only for these few sources."
        )


def choose_design(
    text: Collection,
    division: Division,
    unit: str | None,
    keep_repeats: bool,
    workspace: Workspace,
    strata: Strata | None = None,
    covariates: Sequence[Array] = (),
) -> Design:
    """`covariates` are further numbers that are compared, each with an item for each record."""
    text, strata = text.unpacked(workspace), strata or Strata.none(len(text.lengths))
    evidence, scores = Evidence(text, keep_repeats, workspace), _scores(division, covariates)
    compared = _comparison(text, division, strata, scores)
    if unit is None:
        asked_about = division.codes, strata.codes, scores, keep_repeats
        choice = _unpacked(
            text.cache.arrays("units", lambda: _packed(choose_units(text, evidence, compared)), *asked_about)
        )
    else:
        choice = asked_units(text, unit, compared.records)
    design = Design(text, evidence, division, strata, scores, choice)
    if (design.repeated or 0) >= _MUCH_REPEATED:
        workspace.progress.notice(
            f"{design.repeated:.0%} of the text repeats runs of {REPEAT_LENGTH} words or more. Frequencies count every "
            "use, but as evidence each wording counts once."
        )
    return design


def _scores(division: Division, covariates: Sequence[Array]) -> Array:
    """A mark for each of the largest groups, and the place of each period or number in its order."""
    codes, sizes = division.codes, np.bincount(division.codes[division.codes != ABSENT])
    columns = list(covariates)
    if division.times is not None or division.numbers is not None:
        columns.append(codes)
    columns = [column / (2 * column[codes != ABSENT].std() or 1) for column in columns]  # as wide as a mark's spread
    if np.count_nonzero(sizes) > 1:
        columns += [
            codes == code for code in np.argsort(-sizes, kind="stable")[: min(_MOST_SCORED_GROUPS, len(sizes) - 1)]
        ]
    return np.column_stack([np.empty((len(codes), 0)), *columns]).astype(np.float32)


def _comparison(text: Collection, division: Division, strata: Strata, scores: Array) -> Comparison:
    records = np.flatnonzero((division.codes != ABSENT) & (text.lengths > 0))
    labels, own_strata = (np.unique(codes[records], return_inverse=True)[1] for codes in (division.codes, strata.codes))
    means = sum_by_unit(scores[records].astype(np.float64), own_strata) / np.bincount(own_strata)[:, None]
    return Comparison(records, labels, scores[records] - means[own_strata], own_strata)


def _packed(choice: Choice) -> dict[str, Any]:
    """As arrays, for a cache."""
    every = [choice.units, *choice.further, *filter(None, [choice.speaks_for])]
    facts = choice.reason, len(choice.further), [(units.name, units.respelled) for units in every]
    return {
        "facts": np.array(json.dumps(facts)),
        "of_record": np.array([units.of_record for units in every]),
        "is_blank": np.array([units.is_blank for units in every]),
    }


def _unpacked(kept: dict[str, Array]) -> Choice:
    reason, further, named = json.loads(str(kept["facts"]))
    units, *others = (
        Units(name, of_record, is_blank, respelled)
        for (name, respelled), of_record, is_blank in zip(named, kept["of_record"], kept["is_blank"])
    )
    return Choice(units, reason, tuple(others[:further]), others[further] if len(others) > further else None)
