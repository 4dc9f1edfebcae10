"""What `evaluate` finds."""

from typing import NamedTuple


class Evaluation(NamedTuple):
    """Spearman's rho on rated pairs, or accuracy on analogies, with a 95% interval. None where it is undefined.

    When models are compared, `difference` is from the first, and `p` is its two-sided paired test.
    """

    name: str
    score: float | None
    covered: int
    total: int
    low: float | None
    high: float | None
    kind: str
    missing: list[str]  # words that this model lacks
    model: str | None = None
    difference: float | None = None
    p: float | None = None
