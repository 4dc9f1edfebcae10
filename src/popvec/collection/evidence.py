"""What a test may count: each wording once, in units that are independent."""

from typing import Any, NamedTuple

from popvec.base.workspace import Workspace
from popvec.collection.collection import Collection
from popvec.collection.columns import ABSENT
from popvec.collection.repeats import REPEAT_LENGTH, without_repeats
from popvec.collection.sides import Sides
from popvec.collection.units import Units, choose_units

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
    if keep_repeats:
        return Evidence(collection, choose_units(collection, sides, unit), None)
    labels = sides.labels if sides else collection.lengths * 0
    text = without_repeats(collection, labels, workspace)
    takes_part = labels != ABSENT
    repeated = float(1 - text.lengths[takes_part].sum() / collection.lengths[takes_part].sum())
    if repeated >= _MUCH_REPEATED:
        workspace.progress.notice(
            f"{repeated:.0%} of the text repeats earlier documents, or runs of {REPEAT_LENGTH} words or more. "
            "Frequencies count every use, but as evidence each wording counts once."
        )
    return Evidence(text, choose_units(text, sides, unit), repeated)
