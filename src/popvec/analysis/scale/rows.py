"""What `scale` finds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from popvec.analysis.scale.plot import plot_documents, plot_groups
from popvec.results.findings import Findings
from popvec.results.methods import Methods


class Scaled(NamedTuple):
    """A document's score, in standard deviations from the corpus's mean. It is None if no word of it has a vector.

    `document` is its place in the input, from 0. The two lists hold the words that pushed it most towards each end.
    """

    document: int
    id: str
    score: float | None
    tokens: int
    towards_high: list[str]
    towards_low: list[str]
    fields: dict[str, str]


class GroupMean(NamedTuple):
    """The mean score of a group or period, with its 95% interval. Each unit counts once."""

    group: str
    score: float
    low: float | None
    high: float | None
    units: int
    documents: int


class Scale(Findings[Scaled]):
    """A row for each document, in the order read. With `by`, `groups` has their means, and the plot shows those."""

    def __init__(self, rows: Iterable[Scaled], groups: list[GroupMean], methods: Methods, **summary: Any) -> None:
        super().__init__(rows, Scaled, plot_documents, methods, **summary)
        self.groups = Findings(groups, GroupMean, plot_groups, methods, **summary)

    def plot(self, path: Any = None) -> Any:
        """Draw the groups' means if there are any, or else the documents at both ends."""
        self.groups.read_from = self.read_from
        if self.groups:
            return self.groups.plot(path)
        return super().plot(path)
