"""What `senses` finds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from popvec.analysis.senses.plot import plot_senses
from popvec.base.paths import PathLike
from popvec.collection.passages import Passage
from popvec.results.findings import Findings
from popvec.results.methods import Methods
from popvec.results.tables import Table


class Sense(NamedTuple):
    """One cluster of a word's uses. Senses are numbered from 1, the commonest first.

    `neighbours` are the words used like this sense and unlike the others. `shares` has, for each group or period,
    the share of the word's uses there that have this sense; it is None where the word is not used. Shares count
    repeated wording once, and have 95% intervals over units. `uses` counts every use.
    """

    sense: int
    share: float
    uses: int
    neighbours: list[str]
    shares: dict[str, float | None]
    passages: list[Passage]
    low: float | None
    high: float | None
    shares_low: dict[str, float | None]
    shares_high: dict[str, float | None]


class Use(NamedTuple):
    """An occurrence: its document's place in the input and its token's place in that document, both from 0.

    `sense` is None if none of the words around it has a vector.
    """

    document: int
    position: int
    sense: int | None


class Senses(Findings[Sense]):
    """A row for each sense. `uses` lists every occurrence of the word, with its sense."""

    def __init__(self, rows: Iterable[Sense], every_use: list[Use], methods: Methods, **summary: Any) -> None:
        super().__init__(rows, Sense, plot_senses, methods, **summary)
        self.uses = every_use

    def save_uses(self, path: PathLike) -> None:
        """Write `uses` as a table, in any format that `save` writes."""
        self._save_table(Path(path), Table(list(Use._fields), list(map(list, self.uses))))
