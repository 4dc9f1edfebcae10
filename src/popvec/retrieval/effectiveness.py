"""MAP and nDCG by trec_eval, through ir_measures, and a paired test against BM25."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from popvec.analysis.findings import SIGNIFICANCE
from popvec.base.arrays import Array
from popvec.base.errors import require

Run = Mapping[str, Sequence[tuple[str, float]]]
_MEASURES = {"MAP": "AP", "nDCG@10": "nDCG@10"}


class Effectiveness(NamedTuple):
    """`p` is from a two-sided paired randomisation test over the queries. `significant` allows for both measures."""

    measure: str
    ranking: str
    score: float
    bm25: float
    difference: float
    p: float | None
    significant: bool
    queries: int


def by_query(run: Run, judgements: Mapping[str, Mapping[str, int]]) -> dict[str, Array]:
    """Each measure for each judged query. One that finds nothing scores 0."""
    library = require("ir_measures", "search")
    measures = {name: library.parse_measure(own) for name, own in _MEASURES.items()}
    scored = {query: dict(hits) for query, hits in run.items() if hits and query in judgements}
    values = {(m.measure, m.query_id): m.value for m in library.iter_calc(measures.values(), judgements, scored)}
    return {name: np.array([values.get((own, query), 0.0) for query in judgements]) for name, own in measures.items()}


def against_bm25(ranking: str, own: Mapping[str, Array], bm25: Mapping[str, Array]) -> list[Effectiveness]:
    rows = []
    for measure, scores in own.items():
        gains, p = scores - bm25[measure], None
        if ranking != "bm25" and len(gains) > 1:
            test = stats.permutation_test((gains,), np.mean, permutation_type="samples", batch=500, random_state=0)
            p = float(test.pvalue)
        means = float(scores.mean()), float(bm25[measure].mean()), float(gains.mean())
        significant = p is not None and p * len(own) <= SIGNIFICANCE
        rows.append(Effectiveness(measure, ranking, *means, p, significant, len(gains)))
    return rows
