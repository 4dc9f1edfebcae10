"""Testing a comparison's findings again, on text of the same period alone."""

import numpy as np

from popvec.analysis.change.design import make_design
from popvec.analysis.change.measure import Measurer
from popvec.base.arrays import Array
from popvec.base.workspace import Workspace
from popvec.collection.columns import ABSENT
from popvec.collection.divisions import in_mixed_strata
from popvec.collection.times import Periods, verdict_within_periods
from popvec.collection.windows import Sample
from popvec.stats.corrections import SIGNIFICANCE, max_t


class WithinPeriods:
    """The design of `measurer`, with the periods as its strata."""

    def __init__(self, measurer: Measurer, periods: Periods, units: Array, workspace: Workspace) -> None:
        design = measurer.design
        labels = np.where(design.chosen, design.division.codes, ABSENT)
        is_kept = in_mixed_strata(labels, periods.strata)
        self._measurer = None
        if is_kept.any():
            division = design.division._replace(codes=np.where(is_kept, labels, ABSENT))
            within = make_design(division, False, periods.strata, units, design.labellings.shape[1] - 1)
            self._measurer = Measurer(measurer.reader, within, workspace)

    def verdict(self, sample: Sample) -> str:
        """By the word's own p, since the whole comparison has already allowed for the other words."""
        return verdict_within_periods(self._p(sample))

    def _p(self, sample: Sample) -> float | None:
        measurer = self._measurer
        if measurer is None:
            return None
        is_kept = measurer.design.chosen[measurer.reader.collection.records_at(sample.target.places)]
        if not is_kept.any():
            return None
        sums = measurer.block_sums([Sample(sample.target.take(is_kept), sample.windows[is_kept])])
        test = max_t(measurer.permutation_statistics(sums))
        return float(test.p[0]) if test.least_p <= SIGNIFICANCE else None
