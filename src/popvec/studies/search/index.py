"""The searchable corpus."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, Unpack

import numpy as np

from popvec.corpus.reading import read_for_model
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.workspaces import open_workspace
from popvec.options.errors import InputError, ModelError
from popvec.options.keywords import takes_options
from popvec.options.notices import warn
from popvec.options.option import NAME, Purpose, choice, real
from popvec.options.option_types import CorpusOptions
from popvec.options.paths import PathLike, Source
from popvec.options.settings import OPTIONS
from popvec.options.wording import counted, option, some_of
from popvec.results.findings import Findings, Presentation
from popvec.runtime.inputs import Input, tracking_inputs
from popvec.store.manifest import settings_to_store
from popvec.studies.declaration import (
    FILE,
    TEXT,
    HowMany,
    IdField,
    Parameter,
    Vectors,
    study,
)
from popvec.studies.methods import methods_of_model
from popvec.studies.search import trec
from popvec.studies.search.postings import Postings, postings_of, read_index, write_index
from popvec.studies.search.rankers import K1, RANKINGS, B, Rankers
from popvec.studies.search.rows import Evaluated, Hit, against_bm25, by_query, plot_hits, usable_judgements
from popvec.text.blocks import tokens_of_texts
from popvec.text.tokens.names import with_known_names

RUN_DEPTH = 1000
_K1, _B = real(0, 100), real(0, 1)

Query = Annotated[str, Parameter(NAME._replace(box="text"), "Words to search for", "The words to search for.")]
Ranking = Annotated[
    str, Parameter(choice(" ".join(RANKINGS)), "Ranking", "mixed is by BM25 and vectors together.", minor=True)
]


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
        model = as_model(model, options.get("encoding_errors"))
        with tracking_inputs() as inputs, open_workspace(options) as workspace:
            collection = read_for_model(corpus, options, model.embeddings.corpus_settings, workspace, id_field=id_field)
            is_line = collection.records.positions.is_plain_text.astype(np.bool_)  # which may well be blank
            empty = int(np.sum((collection.lengths == 0) & ~is_line))
            if empty:
                workspace.progress.notice(f"{counted(empty, 'record')} had no tokens, and cannot be found.")
            self._open(model, postings_of(collection, workspace), k1, b, inputs)

    def _open(self, model: Model, postings: Postings, k1: float, b: float, inputs: Iterable[Input]) -> Rankers:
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

    @study(None)
    def search(self, query: Query, n: HowMany = 10, *, ranking: Ranking = RANKINGS[0]) -> Findings[Hit]:
        """The `n` best documents."""
        (tokens,) = self._tokens([query])
        if not tokens:
            raise InputError("The query has no words to search for. Give other words than stop words and punctuation.")
        unknown = [token for token in dict.fromkeys(tokens) if self._rankers.terms.exact_row(token) is None]
        if unknown:
            warn(f"No document holds {some_of(unknown)}.")
        ids, excerpts = self._postings.ids, self._postings.excerpts
        best = self._best(tokens, n, ranking)
        hits = [Hit(rank, ids[document], score, excerpts[document]) for rank, (document, score) in enumerate(best, 1)]
        headline = f'These are the best {len(hits):,} of {counted(len(self), "document")} for "{query}".'
        if not hits:
            headline = f'No document answers "{query}".'
        presentation = Presentation(
            Hit, plot_hits, headings={"score": "How well it answers the query, beside the others."}
        )
        found = Findings(
            hits, presentation, methods=self._methods(ranking), query=query, ranking=ranking, headline=headline
        )
        found.read_from = self._read_from
        return found

    @study(None)
    def evaluate(
        self,
        queries: Annotated[PathLike | Mapping[str, str], Parameter(FILE, "Queries", "Each query's text, by its id.")],
        judgements: Annotated[
            PathLike | Mapping[str, Mapping[str, int]] | None,
            Parameter(FILE, "Judgements", "For each query, the grades of documents."),
        ] = None,
        n: HowMany = RUN_DEPTH,
        *,
        ranking: Ranking = RANKINGS[0],
    ) -> Evaluated:
        """Run many queries and, with judgements, score the ranking against BM25. Files are BEIR's or TREC's."""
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
        found = Evaluated([], run, methods=self._methods(ranking), ranking=ranking)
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
        scores = getattr(self._rankers, ranking)(tokens)
        least = np.finfo(np.float32).tiny
        if n < len(scores):
            least = max(least, np.partition(scores, -n)[-n])
        found = np.flatnonzero(scores >= least)
        found = found[np.argsort(-scores[found], kind="stable")[:n]]
        return list(zip(found.tolist(), scores[found].tolist()))

    def _methods(self, ranking: str) -> dict[str, Any]:
        procedure = (
            f'{counted(len(self), "document")} were ranked by the ranking "{ranking}", '
            f"with BM25's k1 = {self._rankers.k1:g} and b = {self._rankers.b:g}."
        )
        return methods_of_model(self._model, procedure)


@study(Purpose.USE)
def search(
    model: Vectors,
    query: Query,
    corpus: Annotated[Source, Parameter(TEXT, "Text", "The documents.")],
    n: HowMany = 10,
    *,
    ranking: Ranking = RANKINGS[0],
    id_field: IdField = None,
    k1: Annotated[float, Parameter(_K1, "k1", "BM25: how slowly repeats of a word stop counting.", minor=True)] = K1,
    b: Annotated[float, Parameter(_B, "b", "BM25: how much a long document is marked down.", minor=True)] = B,
    **options: Unpack[CorpusOptions],
) -> Findings[Hit]:
    """Search documents by their words and their meaning.

    For several queries in Python, make a `SearchIndex`.
    """
    index = SearchIndex(model, corpus, id_field=id_field, k1=k1, b=b, **options)
    return index.search(query, n, ranking=ranking)


def _check_bm25(k1: float, b: float) -> None:
    _K1.check("k1", k1)
    _B.check("b", b)


def _differing_settings(stored: Mapping[str, Any], model: Model) -> list[str]:
    """A setting that the index does not list has its default."""
    return [
        option(name)
        for name, value in model.embeddings.corpus_settings.of_stages("tokenise").items()
        if OPTIONS[name].checked(name, stored.get(name, OPTIONS[name].default)) != value
    ]
