"""The model: counts, and the vectors derived from them.

What reads text or writes files is imported on first use, so that a query starts quickly.
"""

import functools
from collections.abc import Sized
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import ModelError, SettingsError, require
from popvec.base.methods import METHODS
from popvec.base.paths import PathLike, Source
from popvec.base.progress import Report, log
from popvec.base.settings import Settings
from popvec.derive.vectors import Vectors
from popvec.space.answers import Context, SharedContext
from popvec.space.lexicon import Lexicon, check_how_many
from popvec.space.measures import dense
from popvec.space.space import Space
from popvec.store.manifest import Contents, Origin

if TYPE_CHECKING:
    from popvec.derive.contexts import FirstOrder, Merit, Pairs

_CONTEXT_MERITS: dict[str, "Merit"] = {
    "score": lambda counts, ppmi: (counts * ppmi).prod(axis=0) ** (1 / len(counts)),
    "count": lambda counts, _: counts[0].astype(np.float64),
    "ppmi": lambda _, ppmi: ppmi[0],
}


class Model(Lexicon):
    """Made by `popvec.build`, `popvec.load` or `popvec.merge`.

    One that was loaded from another tool's file has vectors but no counts.
    `report` holds the notices and stage times of the job that made it; it is None for a loaded model.
    """

    def __init__(
        self, contents: Contents | Vectors, origin: Origin | None = None, report: Report | None = None
    ) -> None:
        if isinstance(contents, Vectors):
            super().__init__(contents, Settings(keep_case=True, subwords=False))
        else:
            super().__init__(contents.vectors, contents.settings)
        self._whole, self._origin, self.report = contents, origin, report

    def __repr__(self) -> str:
        kind = "from a file" if self._is_foreign else self.settings.method
        return f"<popvec.Model: {kind}, {len(self):,} words, {self.dim:,} dimensions>"

    def __deepcopy__(self, _: object) -> "Model":
        """What a model holds never changes, so copies share it. scikit-learn's clone needs this."""
        return Model(self._whole, self._origin, self.report)

    @property
    def _contents(self) -> Contents:
        if isinstance(self._whole, Vectors):
            raise ModelError(
                "This needs a model's counts, and a file of vectors has none. Give a folder made by popvec build."
            )
        return self._whole

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def frequencies(self) -> Array:
        """How often each of `words` occurs."""
        return self._array("frequencies", "A file of vectors has no frequencies.")

    @property
    def singular_values(self) -> Array:
        return self._array("singular_values", "This model has no SVD: it is trained, or of --dim 0.")

    @property
    def document_vectors(self) -> Array:
        """V Σ: a row for each document that has tokens, in the order read."""
        return self._array("documents", "Document vectors come from --method lsa, with --dim above 0.")

    @property
    def context_vectors(self) -> Array:
        """What word2vec learned for each of `words` as a context."""
        return self._array("contexts", "Context vectors come from --method skipgram and cbow.")

    @property
    def counts_digest(self) -> str:
        """Equal for equal counts, whatever route, threads or machine made them."""
        return self._contents.counts.digest

    @property
    def vectors_behind(self) -> bool:
        """Whether the counts have changed since the vectors were derived."""
        return not self._is_foreign and self._contents.vectors_digest != self.counts_digest

    def info(self) -> dict[str, Any]:
        if self._is_foreign:
            unknown = dict.fromkeys(("tokens", "documents", "counts_digest"))
            return {"words": len(self), "dim": self.dim, **unknown, "tools": {}, "settings": {}}
        counts = self._contents.counts
        return {
            "tokens": counts.tokens,
            "documents": counts.documents,
            "words": len(self),
            "dim": self.dim,
            "counts_digest": self.counts_digest,
            "vectors_behind": self.vectors_behind,
            "segments": len(counts.segments),
            "tools": dict(self._contents.tools),
            "settings": dict(vars(self.settings)),
        }

    def contexts(self, word: str, n: int = 10, *, sort: str = "score") -> list[Context]:
        """The words that occur near this one, by "score", "count" or "ppmi". A projection's are estimates."""
        if sort not in _CONTEXT_MERITS:
            raise SettingsError(f"--sort must be one of {', '.join(_CONTEXT_MERITS)}; not {sort!r}.")
        merit = _CONTEXT_MERITS[sort]
        found = self._first_order([word], merit, n)
        (count,), (ppmi,) = found.counts, found.ppmi
        return [
            Context(text, int(count[c]), float(ppmi[c]), float(count[c] * ppmi[c]), self._estimates)
            for text, c in _best(found, merit(found.counts, found.ppmi), count > 0, n)
        ]

    def explain(self, a: str, b: str, n: int = 10) -> list[SharedContext]:
        """The contexts that are typical of both words, and so make them alike. A projection's are estimates."""
        found = self._first_order([a, b], merit := _CONTEXT_MERITS["score"], n)
        score = merit(found.counts, found.ppmi)
        return [
            SharedContext(
                text, *found.counts[:, c].tolist(), *found.ppmi[:, c].tolist(), float(score[c]), self._estimates
            )  # type: ignore[call-arg]
            for text, c in _best(found, score, score > 0, n)
        ]

    def update(
        self,
        source: Source,
        *,
        remove: bool = False,
        refit: bool = True,
        output: PathLike | None = None,
        **options: Any,
    ) -> Self:
        """Add text to this model, or take it out. The result is what a fresh build would give.

        `refit=False` leaves the vectors for a later `refit`. `output` saves the result in the same step,
        to a new folder or the model's own. `options` say how to read the files, and what resources to use.
        """
        from popvec import pipeline
        from popvec.options import update_settings

        reading = update_settings(self._contents.settings, options, remove)
        with pipeline.job(options, output, origin=self._origin) as job:
            contents, origin = job.finish(job.update(self._contents, source, reading, remove, refit))
        self.__dict__ = Model(contents, origin or self._origin, job.report).__dict__
        return self

    def refit(self, *, output: PathLike | None = None, force: bool = False, **options: Any) -> "Model":
        """A new model with vectors derived afresh from these counts, under any changed settings."""
        from popvec import pipeline
        from popvec.options import refit_settings

        settings = refit_settings(self._contents.settings, options)
        with pipeline.job(options, output, force, self._origin) as job:
            contents, origin = job.finish(job.refit(self._contents, settings))
        return Model(contents, origin or self._origin, job.report)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model's folder. It takes `force` to replace a model other than the one this came from."""
        from popvec import pipeline

        with pipeline.job({}, path, force, self._origin) as job:
            contents, origin = job.finish(self._contents)
        self.__dict__ = Model(contents, origin, self.report).__dict__

    def export(
        self, path: PathLike, format: str | None = None, *, plain: bool = False, spaces_as: str | None = None
    ) -> str:
        """Write the vectors for other tools, and give the format used. By default the extension chooses it."""
        from popvec.store.export import export

        if not self._is_foreign and Path(path).is_file():
            from popvec.text.corpus import fingerprint
            from popvec.text.parts import Part

            if (
                fingerprint(Part(Path(path), "text", Path(path).stat().st_size), self.settings)
                in self._contents.counts.sources.tolist()
            ):
                raise ModelError(
                    f"{path} is text that this model was built from, and would be lost. Choose another -o."
                )
        return export(Path(path), format, self.words, self._space(plain).rows, spaces_as)

    def to_gensim(self, *, plain: bool = False) -> Any:
        """A copy of the vectors as gensim's `KeyedVectors`, with their words' counts."""
        from popvec.store.export import check_dense_fits

        check_dense_fits(len(self), self.dim)
        keyed = require("gensim.models", "gensim").KeyedVectors(self.dim)
        keyed.add_vectors(self.words, dense(self._space(plain).rows))
        if not self._is_foreign:
            keyed.expandos["count"] = np.array(self.frequencies)
        return keyed

    def embed(self, source: Source, *, weights: str = "sif", plain: bool = False, **options: Any) -> Array:
        """A row for each document: the weighted mean of its words' unit vectors, or zeros if it has no known word.

        `source` is as for `build`, so one text goes in a list. `weights` is "sif", which plays down common words,
        or "mean". `options` say how to read files.
        """
        from popvec.embedding import embedded_batches
        from popvec.store.export import check_dense_fits

        if isinstance(source, list | tuple) and not source:
            return np.empty((0, self.dim), np.float32)
        if isinstance(source, Sized) and not isinstance(source, str):
            check_dense_fits(len(source), self.dim, "documents")
        return np.concatenate(
            [vectors for _, vectors in embedded_batches(self, source, weights, plain, None, False, options)]
        )

    def _space(self, plain: bool = False) -> Space:
        if not self._spaces and self.vectors_behind:
            log.warning(
                "The vectors are behind the counts, after an update with --no-refit. Run popvec refit to catch up."
            )
        return super()._space(plain)

    def _array(self, name: str, if_absent: str) -> Array:
        if name not in self._vectors.arrays:
            raise ModelError(if_absent)
        return self._vectors.arrays[name]

    @property
    def _estimates(self) -> bool:
        return not METHODS[self.settings.method].stores_exact_counts

    @functools.cached_property
    def _pairs(self) -> "Pairs":
        from popvec.derive.contexts import Pairs

        return Pairs(self._contents.counts, self.settings)

    def _first_order(self, words: list[str], merit: "Merit", n: int) -> "FirstOrder":
        check_how_many(n)
        for word in words:
            if word not in self:
                raise self._unknown(word)
        if "contexts" in self._vectors.arrays:
            from popvec.predict.pairs import predicted_pairs

            log.info("These counts are what the trained vectors predict. --method count gives exact ones.")
            return predicted_pairs(self._vectors, self.settings, np.array([self._row(word) for word in words]))
        found = self._pairs.best([self._normalised(word) for word in words], merit, n)
        if self._estimates:
            log.info("These counts are estimates from the projection, never too low. --method count gives exact ones.")
        return found


def _best(found: "FirstOrder", values: Array, eligible: Array, n: int) -> list[tuple[str, int]]:
    """The top contexts and their columns. Ties go by count, then by text."""
    columns = np.flatnonzero(eligible)
    if len(columns) > n:
        columns = columns[values[columns] >= np.partition(values[columns], -n)[-n]]
    totals = found.counts.sum(axis=0)
    named = zip(found.contexts.take(columns).strings(), columns.tolist())
    return sorted(named, key=lambda item: (-values[item[1]], -totals[item[1]], item[0]))[:n]
