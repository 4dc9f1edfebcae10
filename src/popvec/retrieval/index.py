"""The searchable corpus."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from popvec import pipeline
from popvec.analysis.collection import read_collection
from popvec.analysis.findings import SEPARATORS, Findings, delimited, write_text
from popvec.base.errors import InputError, ModelError, SettingsError, require
from popvec.base.paths import PathLike, Source
from popvec.base.progress import counted, log, some_of
from popvec.base.settings import flag
from popvec.model import Model
from popvec.options import reading_settings
from popvec.retrieval import trec
from popvec.retrieval.effectiveness import Effectiveness, Run, against_bm25, by_query
from popvec.retrieval.postings import Postings, postings_of, read_index, write_index
from popvec.retrieval.rankers import K1, RANKINGS, B, Rankers
from popvec.space.lexicon import check_how_many
from popvec.text.blocks import Tally, documents, with_phrases
from popvec.text.tokenise import END_OF_DOCUMENT, Chunk, tokenise

RUN_DEPTH = 1000
_RUN_COLUMNS = "query", "rank", "id", "score"
_LEAST_QUERIES = 7  # with fewer, no paired test reaches 2.5%


class Hit(NamedTuple):
    rank: int
    id: str
    score: float
    text: str  # the document's beginning


class Evaluated(Findings[Effectiveness]):
    """A row for each measure, or none without judgements. `run` holds each query's documents and scores."""

    def __init__(self, rows: Iterable[Effectiveness], run: Run, **summary: Any) -> None:
        super().__init__(rows, Effectiveness, "effectiveness", **summary)
        self.run = run

    def hits(self) -> list[dict[str, Any]]:
        """The run as rows."""
        rows = ((query, rank, *hit) for query, hits in self.run.items() for rank, hit in enumerate(hits, 1))
        return [dict(zip(_RUN_COLUMNS, row)) for row in rows]

    def save(self, path: PathLike) -> None:
        """Write the run: in TREC's format, or as a table if the name ends with .csv or .tsv."""
        if separator := SEPARATORS.get(Path(path).suffix.lower()):
            write_text(Path(path), delimited(self.hits(), _RUN_COLUMNS, separator))
        else:
            write_text(Path(path), trec.as_run(self.run, f"popvec-{self.summary['ranking']}"))


class SearchIndex:
    """A corpus, cut into tokens as the model's text was. `options` say how to read it."""

    def __init__(
        self, model: Model, corpus: Source, *, id_field: str | None = None, k1: float = K1, b: float = B, **options: Any
    ) -> None:
        _check_bm25(k1, b)
        settings = reading_settings(model._corpus_settings, options)
        with pipeline.job(options, None) as job:
            collection = read_collection([corpus], settings, job.workspace, id_field=id_field)
            if empty := int(np.sum(collection.lengths == 0)):
                job.progress.notice(f"{counted(empty, 'record')} had no tokens, and cannot be found.")
            self._open(model, postings_of(collection), k1, b)

    def _open(self, model: Model, postings: Postings, k1: float, b: float) -> None:
        self._model, self._postings, self._rankers = model, postings, Rankers(postings, model, k1, b)

    def __len__(self) -> int:
        return len(self._postings.ids)

    def save(self, path: PathLike) -> None:
        facts = {"tokenising": _tokenising(self._model), "vectors": self._model._fingerprint}
        write_index(Path(path), self._postings, self._rankers.norms, facts)

    @classmethod
    def load(cls, model: Model, path: PathLike, *, k1: float = K1, b: float = B) -> Self:
        """Open a saved index. It serves any model that cuts text into the same tokens."""
        _check_bm25(k1, b)
        (postings, norms, facts), index = read_index(Path(path)), cls.__new__(cls)
        if other := [
            flag(name) for name, value in _tokenising(model).items() if facts["tokenising"].get(name) != value
        ]:
            raise ModelError(f"{path} was made with another {', '.join(other)} than this model's. Give --corpus again.")
        index._open(model, postings, k1, b)
        if facts["vectors"] == model._fingerprint:
            index._rankers.norms = norms
        return index

    def search(self, query: str, n: int = 10, *, ranking: str = RANKINGS[0]) -> Findings[Hit]:
        """The `n` best documents. `ranking` is "mixed", "bm25", "generalised" or "extended"."""
        (tokens,) = self._tokens([query])
        if not tokens:
            raise InputError("The query has no words to search for. Give other words than stop words and punctuation.")
        if unknown := [token for token in tokens if token not in self._rankers.numbers]:
            log.warning("No document holds %s.", some_of(list(dict.fromkeys(unknown))))
        best, (*_, ids, excerpts) = self._best(tokens, n, _ranking(ranking)), self._postings
        hits = [Hit(rank, ids[at], score, excerpts[at]) for rank, (at, score) in enumerate(best, 1)]
        return Findings(hits, Hit, "hits", query=query, ranking=_ranking(ranking))

    def evaluate(
        self,
        queries: PathLike | Mapping[str, str],
        judgements: PathLike | Mapping[str, Mapping[str, int]] | None = None,
        n: int = RUN_DEPTH,
        *,
        ranking: str = RANKINGS[0],
    ) -> Evaluated:
        """Run many queries and, with judgements, score the ranking against BM25. Files are BEIR's or TREC's."""
        ranking = _ranking(ranking)
        asked = trec.read_queries(Path(queries)) if isinstance(queries, str | os.PathLike) else queries
        if isinstance(judgements, str | os.PathLike):
            judgements = trec.read_judgements(Path(judgements))
        judged = None if judgements is None else self._usable(judgements, asked)
        tokens, ids = dict(zip(asked, self._tokens(asked.values()))), self._postings.ids

        def run_of(name: str) -> Run:
            return {
                query: [(ids[at], score) for at, score in self._best(own, n, name)] for query, own in tokens.items()
            }

        run = run_of(ranking)
        if empty := [query for query, hits in run.items() if not hits]:
            log.warning("Nothing was found for the queries %s.", some_of(empty))
        if judged is None:
            return Evaluated([], run, ranking=ranking)
        own = by_query(run, judged)
        bm25 = own if ranking == "bm25" else by_query(run_of("bm25"), judged)
        precisions = dict(zip(judged, zip(own["MAP"].tolist(), bm25["MAP"].tolist())))
        return Evaluated(against_bm25(ranking, own, bm25), run, ranking=ranking, average_precisions=precisions)

    def _usable(self, judgements: Mapping[str, Mapping[str, int]], asked: Mapping[str, str]) -> dict[str, Any]:
        require("ir_measures", "search")
        judged = {query: dict(judgements[query]) for query in asked if judgements.get(query)}
        if not judged:
            raise InputError(
                f"No query has a judgement. The queries are {some_of(list(asked), 3)}; "
                f"the judgements are for {some_of(list(judgements), 3)}. Check their ids."
            )
        named = {document for own in judged.values() for document in own}
        if (absent := named.difference(self._postings.ids)) == named:
            raise InputError(
                f"The corpus has none of the judged documents, such as {min(named)!r}: its ids are like "
                f"{self._postings.ids[0]!r}. Name the right field with --id-field."
            )
        for count, what in (
            (len(asked) - len(judged), "of the queries have no judgements, and are not scored"),
            (len(judgements.keys() - asked.keys()), "of the judged queries are not among the queries"),
            (len(absent), "of the judged documents are not in the index"),
        ):
            if count:
                log.warning("%s %s.", f"{count:,}", what)
        if len(judged) < _LEAST_QUERIES:
            log.warning("These queries are too few to reach significance: it takes %d.", _LEAST_QUERIES)
        return judged

    def _tokens(self, queries: Iterable[str]) -> list[list[str]]:
        settings = self._model._corpus_settings
        block, _ = tokenise(
            Chunk(b"".join(text.encode(errors="replace") + END_OF_DOCUMENT for text in queries)), settings
        )
        return [tokens for tokens, _ in documents(with_phrases([block], settings, Tally()))]

    def _best(self, tokens: list[str], n: int, ranking: str) -> list[tuple[int, float]]:
        """Documents that score above zero. Ties go to the earlier."""
        check_how_many(n)
        scores = getattr(self._rankers, ranking)(tokens)
        least = np.partition(scores, -n)[-n] if n < len(scores) else 0
        found = np.flatnonzero(scores >= least if least > 0 else scores > 0)
        found = found[np.argsort(-scores[found], kind="stable")[:n]]
        return list(zip(found.tolist(), scores[found].tolist()))


def search(
    model: Model, query: str, corpus: Source, n: int = 10, *, ranking: str = RANKINGS[0], **options: Any
) -> Findings[Hit]:
    """The corpus's `n` best documents for one query. For several queries, make a `SearchIndex`."""
    return SearchIndex(model, corpus, **options).search(query, n, ranking=ranking)


def _ranking(name: str) -> str:
    if (spelled := name.lower().replace("generalized", "generalised")) not in RANKINGS:
        raise SettingsError(f"--ranking must be one of {', '.join(RANKINGS)}; not {name!r}.")
    return spelled


def _check_bm25(k1: float, b: float) -> None:
    if not (0 <= k1 <= 100 and 0 <= b <= 1):
        raise SettingsError(f"--k1 must be from 0 to 100, and --b from 0 to 1; not {k1} and {b}.")


def _tokenising(model: Model) -> dict[str, Any]:
    settings = model._corpus_settings.of_stages("tokenise")
    return {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}
