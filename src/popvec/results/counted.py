"""What lies behind a number of a result, so that a reader can be shown just that."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array


class Counted(NamedTuple):
    """The uses of a `word`, or else documents: in some `groups` of the study or in all `others`, and of one `row`.

    A `row` is the number of a sense or a theme. `where` is a further condition on a field.
    """

    word: str | None = None
    groups: Sequence[str] = ()
    others: bool = False
    row: int | None = None
    where: str | None = None


class Divided(NamedTuple):
    """How a study divided its `documents`, which are places in the input. One in no group has a negative code."""

    documents: Array
    codes: Array
    names: list[str]

    def documents_in(self, groups: Sequence[str], others: bool) -> Array:
        """Those of the named groups; or of the `others`, which without any names is all that were compared."""
        is_named = np.isin(self.codes, [code for code, name in enumerate(self.names) if name in groups])
        return self.documents[(self.codes >= 0) & (is_named != others)]


class Members(NamedTuple):
    """The documents of a theme or a ranking, or with `positions` the uses of a sense, in the order to read them in.

    `marks` gives the words that tell why a document is among them.
    """

    name: str
    documents: Array
    positions: Array | None = None
    marks: Callable[[int], Sequence[str]] = lambda _: ()
