"""MAP and nDCG by trec_eval, through ir_measures, and a paired test against BM25."""

from collections.abc import Mapping

import numpy as np

from popvec.analysis.search.rows import Effectiveness
from popvec.analysis.search.trec import Judgements, Run
from popvec.base.arrays import Array
from popvec.base.errors import InputError, require
from popvec.base.notices import warn
from popvec.base.progress import some_of
from popvec.base.wording import option
from popvec.stats.corrections import bonferroni
from popvec.stats.two_samples import paired_test

_MEASURES = {"MAP": "AP", "nDCG@10": "nDCG@10"}
_LEAST_QUERIES = 7  # with fewer, no paired test reaches 2.5%


def usable_judgements(judgements: Judgements, queries: Mapping[str, str], ids: list[str]) -> Judgements:
    """Those of these queries, with a note of whatever does not match the queries or the documents' ids."""
    require("ir_measures", "search")
    judged = {query: dict(judgements[query]) for query in queries if judgements.get(query)}
    if not judged:
        raise InputError(
            f"No query has a judgement. The queries are {some_of(list(queries), 3)}; "
            f"the judgements are for {some_of(list(judgements), 3)}. Check their ids."
        )
    named = {document for grades in judged.values() for document in grades}
    absent = named.difference(ids)
    if absent == named:
        raise InputError(
            f"The corpus has none of the judged documents, such as {min(named)!r}: its ids are like {ids[0]!r}. Name "
            f"the right field with {option('id_field')}."
        )
    for count, what in (
        (len(queries) - len(judged), "of the queries have no judgements, and are not scored"),
        (len(judgements.keys() - queries.keys()), "of the judged queries are not among the queries"),
        (len(absent), "of the judged documents are not in the index"),
    ):
        if count:
            warn(f"{count:,} {what}.")
    if len(judged) < _LEAST_QUERIES:
        warn(f"These queries are too few to reach significance: it takes {_LEAST_QUERIES}.")
    return judged


def by_query(run: Run, judgements: Judgements) -> dict[str, Array]:
    """Each measure for each judged query. One that finds nothing scores 0."""
    library = require("ir_measures", "search")
    measures = {name: library.parse_measure(spelled) for name, spelled in _MEASURES.items()}
    scored = {query: dict(hits) for query, hits in run.items() if hits and query in judgements}
    results = library.iter_calc(measures.values(), judgements, scored)
    values = {(result.measure, result.query_id): result.value for result in results}
    return {
        name: np.array([values.get((measure, query), 0.0) for query in judgements])
        for name, measure in measures.items()
    }


def against_bm25(ranking: str, scores: Mapping[str, Array], bm25: Mapping[str, Array]) -> list[Effectiveness]:
    """A row for each measure, from both rankings' results of `by_query`."""
    rows = []
    for measure in scores:
        gains = scores[measure] - bm25[measure]
        p = None
        if ranking != "bm25" and len(gains) > 1:
            p = paired_test(gains).p
        means = float(scores[measure].mean()), float(bm25[measure].mean()), float(gains.mean())
        rows.append(Effectiveness(measure, ranking, *means, p, bonferroni(p, len(scores)), len(gains)))
    return rows
