"""What `compare` and `change` find about a word."""

from typing import NamedTuple

from popvec.corpus.divisions import Label
from popvec.corpus.passages import Passage


class Moment(NamedTuple):
    """A word in one period, whose range of years is `label`. `rate` is its uses in a million tokens.

    `position` is 0 at its use before the change and 1 at its use after, with a 95% interval from `low` to `high`.
    It is None in a period with too few uses. `distance` is from the first period that has a position.
    """

    period: Label
    frequency: int | None
    position: float | None
    distance: float | None
    neighbours: list[str]
    label: str
    rate: float | None
    low: float | None = None
    high: float | None = None


class SenseShift(NamedTuple):
    """A sense that "came", "went", "grew" or "shrank", its telling neighbours, and its share of the word's uses."""

    trend: str
    neighbours: list[str]
    share_before: float
    share_after: float


class Verdict(NamedTuple):
    """The numbers that a row of either kind has."""

    score: float
    distance: float
    percentile: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    significant: bool = False


class Side(NamedTuple):
    """A word in one of the two parts of the text that are compared."""

    frequency: int | None
    rate: float | None
    neighbours: list[str]
    passages: list[Passage]


class Shift(NamedTuple):
    """All that was found of a word. `contrast` numbers the division into sides at which it differs most."""

    word: str
    verdict: Verdict
    contrast: int
    sides: tuple[Side, Side]
    timeline: list[Moment]
    senses: list[SenseShift]
    within_periods: str | None = None


class Difference(NamedTuple):
    """How differently two groups use a word.

    `distance` is the cosine distance between the groups' mean uses, without the drift of the whole text. `score` is
    that less what is usual among words of like frequency, and `percentile` is its rank among
    those words. `p` tests whether the score is above zero, and `p_adjusted` allows for all the words tested. That
    decides whether the word `stands_out`, for which `significant` is another name. The interval from `low` to `high`
    lies above zero just then. Rates are uses in a million tokens. Where the groups lie in different times,
    `within_periods` says whether a word that stands out still differs when only text of the same period is compared.
    """

    word: str
    score: float
    p: float | None
    significant: bool
    p_adjusted: float | None
    distance: float
    group_a: Label
    group_b: Label
    frequency_a: int | None
    frequency_b: int | None
    neighbours_a: list[str]
    neighbours_b: list[str]
    passages_a: list[Passage]
    passages_b: list[Passage]
    stands_out: bool
    low: float | None
    high: float | None
    percentile: float
    rate_a: float | None
    rate_b: float | None
    within_periods: str | None


class Change(NamedTuple):
    """Like `Difference`. `period` is the first year, or the label, of the first period with the new use.

    Only the words that were asked about have a `timeline` and `senses`.
    """

    word: str
    score: float
    p: float | None
    significant: bool
    p_adjusted: float | None
    distance: float
    period: Label
    frequency_before: int | None
    frequency_after: int | None
    neighbours_before: list[str]
    neighbours_after: list[str]
    passages_before: list[Passage]
    passages_after: list[Passage]
    timeline: list[Moment]
    stands_out: bool
    low: float | None
    high: float | None
    percentile: float
    rate_before: float | None
    rate_after: float | None
    senses: list[SenseShift]


def as_difference(shift: Shift, group_a: Label, group_b: Label) -> Difference:
    """The row of `compare`."""
    verdict, (a, b) = shift.verdict, shift.sides
    return Difference(
        shift.word, verdict.score, verdict.p, verdict.significant, verdict.p_adjusted, verdict.distance,
        group_a, group_b, a.frequency, b.frequency, a.neighbours, b.neighbours, a.passages, b.passages,
        verdict.significant, verdict.low, verdict.high, verdict.percentile, a.rate, b.rate, shift.within_periods,
    )  # fmt: skip


def as_change(shift: Shift, period: Label) -> Change:
    """The row of `change`."""
    verdict, (before, after) = shift.verdict, shift.sides
    return Change(
        shift.word, verdict.score, verdict.p, verdict.significant, verdict.p_adjusted, verdict.distance, period,
        before.frequency, after.frequency, before.neighbours, after.neighbours, before.passages, after.passages,
        shift.timeline, verdict.significant, verdict.low, verdict.high, verdict.percentile, before.rate, after.rate,
        shift.senses,
    )  # fmt: skip
