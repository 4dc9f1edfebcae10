"""What `regress` finds."""

from typing import NamedTuple


class Coefficient(NamedTuple):
    """How a word's use moves with one field, the other fields being held constant.

    For a field of categories, it is the move from the `baseline` to this `level`. For one of numbers or dates, it is
    the move for a rise of one (a year), and the neighbours are those at the low `baseline` and at the high `level`.
    `estimate` is the move's squared length, and `debiased` that less what noise adds to it, with a 95% interval from
    `low` to `high`. `p` is from permuting the units, and is None if they are too few. `significant` allows for the
    other rows. Where the groups lie in different times, `within_periods` says whether such a move holds within periods.
    """

    field: str
    level: str
    baseline: str
    estimate: float
    debiased: float
    low: float | None
    high: float | None
    p: float | None
    neighbours_baseline: list[str]
    neighbours_level: list[str]
    p_adjusted: float | None
    significant: bool
    within_periods: str | None = None
