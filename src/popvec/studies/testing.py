"""What the studies that test share: how a design is made from their arguments, and how their answers are worded."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.periods import Length, holds_times
from popvec.design.design import Design, choose_design
from popvec.design.strata import held_constant
from popvec.options.wording import listed
from popvec.runtime.arrays import Array
from popvec.runtime.progress import NoProgress
from popvec.runtime.workspace import Workspace
from popvec.stats.corrections import is_significant
from popvec.stats.distributions import normal_tail
from popvec.stats.resampling import LEAST_UNITS
from popvec.stats.verdicts import Verdicts

HOLDS, NOT_SHOWN, UNTESTABLE = "holds", "not shown", "cannot tell"
CORRECTION = (
    "The false discovery rate was held to 5% by Benjamini and Hochberg's method. Intervals come from the same test, at "
    "the level that covers 95% of the findings, so each excludes zero just when its row is a finding."
)
REFERENCES = [
    "Benjamini and Hochberg (1995), Controlling the False Discovery Rate, Journal of the Royal Statistical Society B "
    "57",
    "Benjamini and Yekutieli (2005), False Discovery Rate-Adjusted Multiple Confidence Intervals, JASA",
]
_MOST_SINGLE_YEARS = 12  # so many are compared one by one, however few units each has


def design_by(
    text: Collection,
    by: str,
    workspace: Workspace,
    *,
    unit: str | None,
    keep_repeats: bool,
    period: Length | None,
    start: int | None,
    groups: Sequence[str] | None = None,
    controls: Sequence[str] = (),
) -> Design:
    """For a test between the groups or periods of a field. Years that would each hold too few units go in periods."""
    own_period = (period, start) if holds_times(text.column(by)) or not controls else (None, None)
    division = divisions.divide(text, by, workspace.progress, *own_period, groups)

    def design_of(division: divisions.Division) -> Design:
        division, strata = held_constant(text, division, controls, period, start, workspace.progress)
        return choose_design(text, division, unit, keep_repeats, workspace, strata)

    if period is None and division.period == 1 and len(division.names) > _MOST_SINGLE_YEARS:
        by_periods = design_of(divisions.by_period(divisions.filled_column(text, by, "by", NoProgress()), None, start))
        units = by_periods.units.of_record
        cells = np.unique((units * len(division.names) + division.codes)[units >= 0])
        if len(cells) < LEAST_UNITS * len(division.names):
            return by_periods
    return design_of(division)


def within_periods(
    design: Design, deviates_under: Callable[[Design], Array | None], count: int, workspace: Workspace, sides: int = 1
) -> list[str | None]:
    """Where the groups lie in different times: whether each of `count` findings holds among text of one period.

    `deviates_under` tests them again, and gives None or NaN where it cannot. Each is judged by its own p, since the
    whole comparison has already allowed for the others.
    """
    if not count or not design.periods:
        return [None] * count
    workspace.progress.notice(
        f"The values of {design.division.field} lie in different times, going by {design.periods.controls[0]}. So "
        "a further column says whether each finding holds within periods, when only text of one period is compared."
    )
    narrower = design.within_periods()
    deviates = deviates_under(narrower) if narrower else None
    if deviates is None:
        return [UNTESTABLE] * count
    holds = is_significant(sides * normal_tail(deviates))
    return np.where(np.isnan(deviates), UNTESTABLE, np.where(holds, HOLDS, NOT_SHOWN)).tolist()


def summary_of(design: Design, verdicts: Verdicts, headline: str, workspace: Workspace) -> dict[str, Any]:
    """The facts that every test gives, with a warning if the units were too few for one."""
    if not verdicts.has_test:
        workspace.progress.notice(design.too_few("a test"))
    if design.division.field == "theme" and "theme_words" in design.text.text.fields:
        workspace.progress.notice(
            "The themes were made from these very words, so they are bound to differ. Read this as a description of "
            "them, and not as a test."
        )
    overall = verdicts.overall()
    facts = {"headline": headline, "has_test": verdicts.has_test, "overall": overall and overall | {"text": headline}}
    return design.summary() | facts


def sides_of(design: Design) -> str:
    """What is compared, to follow "between"."""
    division = design.division
    if division.field == "the corpus":
        return listed(division.names)
    if len(division.names) == 2:
        return f"{division.field} {listed(division.names)}"
    return f"the {len(division.names):,} {'periods' if division.times else 'groups'} of {division.field}"


def quoted(words: Sequence[str], most: int = 3) -> str:
    """The first few, as a sentence names them."""
    return listed([f'"{word}"' for word in list(dict.fromkeys(words))[:most]])


def no_test(design: Design, ranked: str = "") -> str:
    """The answer where the units are too few."""
    return (
        f"There is no test, since {design.units.plural} are too few."
        + f" The ranking of {ranked} is only a lead." * bool(ranked)
    )
