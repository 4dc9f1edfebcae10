"""The searchable corpus."""

import numbers
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np

from popvec.analysis.search import trec
from popvec.analysis.search.effectiveness import against_bm25, by_query, usable_judgements
from popvec.analysis.search.plot import plot_hits
from popvec.analysis.search.postings import Postings, postings_of, read_index, write_index
from popvec.analysis.search.rankers import K1, RANKINGS, B, Rankers
from popvec.analysis.search.rows import Evaluated, Hit
from popvec.base import checks
from popvec.base.errors import InputError, ModelError, SettingsError
from popvec.base.inputs import FileId, tracking_inputs
from popvec.base.keywords import takes_options
from popvec.base.notices import warn
from popvec.base.paths import PathLike, Source
from popvec.base.progress import counted, some_of
from popvec.base.settings import OPTIONS
from popvec.base.wording import option, worded
from popvec.collection.reading import read_collection, settings_of_model
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.option_sets import CorpusOptions
from popvec.model.workspaces import open_workspace
from popvec.results.findings import Findings, analysis
from popvec.results.methods import Methods
from popvec.store.manifest import settings_to_store
from popvec.text.blocks import tokens_of_texts
from popvec.text.tokens.names import with_known_names

RUN_DEPTH = 1000


class SearchIndex:
    """A corpus, cut into tokens as the model's text was. `k1` and `b` are BM25's."""

    @takes_options
    def __init__(
        self,
        model: Model | PathLike,
        corpus: Source,
        *,
        id_field: str | None = None,
        k1: float = K1,
        b: float = B,
        **options: Unpack[CorpusOptions],
    ) -> None:
        """Read and index the corpus."""
        _check_bm25(k1, b)
        model = as_model(model)
        settings = settings_of_model(corpus, options, model.embeddings.corpus_settings)
        with tracking_inputs() as inputs, open_workspace(options) as workspace:
            collection = read_collection(
                [corpus], settings, workspace, id_field=id_field, split_is_inherited=options.get("split") is None
            )
            empty = int(np.sum(collection.lengths == 0))
            if empty:
                workspace.progress.notice(f"{counted(empty, 'record')} had no tokens, and cannot be found.")
            self._open(model, postings_of(collection, workspace), k1, b, inputs)

    def _open(self, model: Model, postings: Postings, k1: float, b: float, inputs: Iterable[FileId]) -> Rankers:
        self._model = model
        self._postings = postings
        self._rankers = Rankers(postings, model.embeddings, k1, b)
        self._read_from = model.read_from.union(inputs)
        return self._rankers

    def __len__(self) -> int:
        return len(self._postings.ids)

    def save(self, path: PathLike) -> None:
        """Write the index as one file, which replaces no file but another index."""
        tokenising = settings_to_store(self._model.embeddings.corpus_settings.of_stages("tokenise"))
        facts = {"tokenising": tokenising, "vectors": self._model.embeddings.fingerprint}
        write_index(Path(path), self._postings, self._rankers.norms, facts)

    @classmethod
    def load(cls, model: Model, path: PathLike, *, k1: float = K1, b: float = B) -> Self:
        """Open a saved index. It serves any model that cuts text into the same tokens."""
        _check_bm25(k1, b)
        with tracking_inputs() as inputs:
            postings, norms, facts = read_index(Path(path))
        differing = _differing_settings(facts["tokenising"], model)
        if differing:
            raise ModelError(
                f"{path} was made with another {', '.join(differing)} than this model's. Index the {option('corpus')} "
                "again.",
                path=path,
            )
        index = cls.__new__(cls)
        rankers = cls._open(index, model, postings, k1, b, inputs)
        if facts["vectors"] == model.embeddings.fingerprint:
            rankers.norms = norms
        return index

    def search(self, query: str, n: int = 10, *, ranking: str = RANKINGS[0]) -> Findings[Hit]:
        """The `n` best documents. `ranking` is "mixed", "bm25", "generalised" or "extended"."""
        ranking = _checked_ranking(ranking)
        (tokens,) = self._tokens([checks.text("query", query)])
        if not tokens:
            raise InputError("The query has no words to search for. Give other words than stop words and punctuation.")
        unknown = [token for token in dict.fromkeys(tokens) if self._rankers.terms.exact_row(token) is None]
        if unknown:
            warn(f"No document holds {some_of(unknown)}.")
        ids, excerpts = self._postings.ids, self._postings.excerpts
        best = self._best(tokens, n, ranking)
        hits = [Hit(rank, ids[document], score, excerpts[document]) for rank, (document, score) in enumerate(best, 1)]
        found = Findings(hits, Hit, plot_hits, self._methods(ranking), query=query, ranking=ranking)
        found.read_from = self._read_from
        return found

    @analysis
    def evaluate(
        self,
        queries: PathLike | Mapping[str, str],
        judgements: PathLike | Mapping[str, Mapping[str, int]] | None = None,
        n: int = RUN_DEPTH,
        *,
        ranking: str = RANKINGS[0],
    ) -> Evaluated:
        """Run many queries and, with judgements, score the ranking against BM25. Files are BEIR's or TREC's."""
        ranking = _checked_ranking(ranking)
        if isinstance(queries, str | os.PathLike):
            queries = trec.read_queries(Path(queries))
        if isinstance(judgements, str | os.PathLike):
            judgements = trec.read_judgements(Path(judgements))
        if judgements is not None:
            judgements = usable_judgements(judgements, queries, self._postings.ids)

        tokens = dict(zip(queries, self._tokens(queries.values())))
        run = self._run(tokens, n, ranking)
        without_hits = [query for query, hits in run.items() if not hits]
        if without_hits:
            warn(f"Nothing was found for the queries {some_of(without_hits)}.")
        found = Evaluated([], run, self._methods(ranking), ranking=ranking)
        found.read_from = self._read_from
        if judgements is not None:
            scores = bm25 = by_query(run, judgements)
            if ranking != "bm25":
                bm25 = by_query(self._run(tokens, n, "bm25"), judgements)
            found += against_bm25(ranking, scores, bm25)
            precisions = zip(scores["MAP"].tolist(), bm25["MAP"].tolist())
            found.summary["average_precisions"] = dict(zip(judgements, precisions))
        return found

    def _run(self, queries: Mapping[str, list[str]], n: int, ranking: str) -> trec.Run:
        ids = self._postings.ids
        return {
            query: [(ids[document], score) for document, score in self._best(tokens, n, ranking)]
            for query, tokens in queries.items()
        }

    def _tokens(self, queries: Iterable[str]) -> list[list[str]]:
        settings, terms = self._model.embeddings.corpus_settings, self._rankers.terms
        cut = tokens_of_texts(queries, settings)
        return [with_known_names(tokens, terms.__contains__) for tokens in cut] if settings.adapts else cut

    def _best(self, tokens: list[str], n: int, ranking: str) -> list[tuple[int, float]]:
        """Documents that score above zero. Ties go to the earlier."""
        n = checks.whole_number("n", n)
        scores = getattr(self._rankers, ranking)(tokens)
        least = np.finfo(np.float32).tiny
        if n < len(scores):
            least = max(least, np.partition(scores, -n)[-n])
        found = np.flatnonzero(scores >= least)
        found = found[np.argsort(-scores[found], kind="stable")[:n]]
        return list(zip(found.tolist(), scores[found].tolist()))

    def _methods(self, ranking: str) -> Methods:
        procedure = (
            f'{counted(len(self), "document")} were ranked by the ranking "{ranking}", '
            f"with BM25's k1 = {self._rankers.k1:g} and b = {self._rankers.b:g}."
        )
        return Methods.of_model(self._model, procedure, [])


@takes_options
def search(
    model: Model,
    query: str,
    corpus: Source,
    n: int = 10,
    *,
    ranking: str = RANKINGS[0],
    id_field: str | None = None,
    k1: float = K1,
    b: float = B,
    **options: Unpack[CorpusOptions],
) -> Findings[Hit]:
    """The corpus's `n` best documents for one query. For several queries, make a `SearchIndex`."""
    index = SearchIndex(model, corpus, id_field=id_field, k1=k1, b=b, **options)
    return index.search(query, n, ranking=ranking)


def _checked_ranking(name: str) -> str:
    return checks.one_of("ranking", str(name).lower().replace("generalized", "generalised"), RANKINGS)


def _check_bm25(k1: float, b: float) -> None:
    checks.number("k1", k1, 0, 100)
    if not isinstance(b, numbers.Real) or not 0 <= float(b) <= 1:  # the flag of another `b` is --group-b
        raise SettingsError(f"BM25's {worded(library='`b`', command='--b')} must be from 0 to 1, not {b}.", option="b")


def _differing_settings(stored: Mapping[str, Any], model: Model) -> list[str]:
    """A setting that the index does not list has its default."""
    return [
        option(name)
        for name, value in model.embeddings.corpus_settings.of_stages("tokenise").items()
        if OPTIONS[name].checked(name, stored.get(name, OPTIONS[name].default)) != value
    ]
