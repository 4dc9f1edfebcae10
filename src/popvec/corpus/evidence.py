"""What a test may count: each wording once, in units that are independent."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.collection import Collection, Repeats
from popvec.corpus.columns import ABSENT
from popvec.corpus.repeats import REPEAT_LENGTH, without_repeats
from popvec.corpus.sides import Sides
from popvec.corpus.units import Units, choose_units
from popvec.runtime.workspace import Workspace

_MUCH_REPEATED = 0.25


class Evidence(NamedTuple):
    """`text` hides its repeated wording, which is the share `repeated` of the tokens; or None, if that was kept."""

    text: Collection
    units: Units
    repeated: float | None

    def summary(self) -> dict[str, Any]:
        """The facts, for a result."""
        units = self.units
        return {
            "unit": units.name,
            "units": units.size,
            "unit_reason": units.reason,
            "speaks_for": units.speaks_for,
            "repeated": self.repeated,
            "evidence": self.account(),
        }

    def account(self) -> str:
        """The same in sentences, for a reader and for a methods section."""
        if not self.repeated:
            return self.units.account()
        share = f"{self.repeated:.1%}" if self.repeated >= 0.001 else "under 0.1%"
        return f"{self.units.account()} Repeated wording, {share} of the tokens, counts once."


def weigh_evidence(
    collection: Collection, sides: Sides | None, unit: str | None, keep_repeats: bool, workspace: Workspace
) -> Evidence:
    """`sides` is None for a study that compares nothing."""
    collection = collection.unpacked(workspace)
    labels = sides.labels if sides else collection.lengths * 0

    def weigh() -> dict[str, Any]:
        text = collection if keep_repeats else without_repeats(collection, labels, workspace)
        bits = text.repeats.bits if text.repeats else np.empty(0, np.uint8)
        hidden = {"bits": bits, "lengths": text.lengths, "frequencies": text.frequencies}
        return hidden | choose_units(text, sides, unit)._asdict()

    of_sides = (sides.name, sides.is_time, sides.scores, sides.strata, *sides.categories) if sides else ()
    kept = collection.cache.arrays("evidence", weigh, unit, keep_repeats, labels, *of_sides)
    units = Units(str(kept["name"]), kept["of_record"], str(kept["reason"]))
    if keep_repeats:
        return Evidence(collection, units, None)
    text = replace(collection, repeats=Repeats(kept["bits"], kept["lengths"], kept["frequencies"], collection))
    takes_part = labels != ABSENT
    repeated = float(1 - text.lengths[takes_part].sum() / collection.lengths[takes_part].sum())
    if repeated >= _MUCH_REPEATED:
        workspace.progress.notice(
            f"{repeated:.0%} of the text repeats earlier documents, or runs of {REPEAT_LENGTH} words or more. "
            "Frequencies count every use, but as evidence each wording counts once."
        )
    return Evidence(text, units, repeated)
