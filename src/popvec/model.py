"""The model: counts, and the vectors derived from them.

What reads text or writes files is imported on first use, so that a query starts quickly.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import ModelError, SettingsError
from popvec.base.paths import PathLike, Source
from popvec.base.progress import Report, log
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.space.answers import Context, SharedContext
from popvec.space.lexicon import Lexicon, check_how_many
from popvec.space.space import Space
from popvec.store.manifest import Contents, Origin

if TYPE_CHECKING:
    from popvec.derive.contexts import FirstOrder

_CONTEXT_ORDERS = ("score", "count", "ppmi")


class Model(Lexicon):
    """Made by `popvec.build`, `popvec.load` or `popvec.merge`.

    `report` holds the notices and stage times of the job that made it; it is None for a loaded model.
    """

    def __init__(self, contents: Contents, origin: Origin | None = None, report: Report | None = None) -> None:
        super().__init__(contents.vectors, contents.settings)
        self._contents, self._origin, self.report = contents, origin, report

    def __repr__(self) -> str:
        return f"<popvec.Model: {self.settings.method}, {len(self):,} words, {self.dim:,} dimensions>"

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def frequencies(self) -> Array:
        """How often each of `words` occurs."""
        return self._vectors.arrays["frequencies"]

    @property
    def singular_values(self) -> Array:
        return self._array("singular_values", "A model of --dim 0 has no SVD.")

    @property
    def document_vectors(self) -> Array:
        """V Σ: a row for each document that has tokens, in the order read."""
        return self._array("documents", "Document vectors come from --method lsa, with --dim above 0.")

    @property
    def counts_digest(self) -> str:
        """Equal for equal counts, whatever route, threads or machine made them."""
        return self._contents.counts.digest

    @property
    def vectors_behind(self) -> bool:
        """Whether the counts have changed since the vectors were derived."""
        return self._contents.vectors_digest != self.counts_digest

    def info(self) -> dict[str, Any]:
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
        if sort not in _CONTEXT_ORDERS:
            raise SettingsError(f"--sort must be one of {', '.join(_CONTEXT_ORDERS)}; not {sort!r}.")
        found = self._first_order([word])
        (count,), (ppmi,) = found.counts, found.ppmi
        score = count * ppmi
        best = _best(found, dict(zip(_CONTEXT_ORDERS, (score, count, ppmi)))[sort], count > 0, n)
        return [Context(text, int(count[c]), float(ppmi[c]), float(score[c]), self._estimates) for text, c in best]

    def explain(self, a: str, b: str, n: int = 10) -> list[SharedContext]:
        """The contexts that are typical of both words, and so make them alike. A projection's are estimates."""
        found = self._first_order([a, b])
        score = np.sqrt((found.counts * found.ppmi).prod(axis=0))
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

        reading = pipeline.update_settings(self.settings, options, remove)
        with pipeline.job(options, output, origin=self._origin) as job:
            contents, origin = job.finish(job.update(self._contents, source, reading, remove, refit))
        self.__dict__ = Model(contents, origin or self._origin, job.report).__dict__
        return self

    def refit(self, *, output: PathLike | None = None, force: bool = False, **options: Any) -> "Model":
        """A new model with vectors derived afresh from these counts, under any changed settings."""
        from popvec import pipeline

        settings = pipeline.refit_settings(self.settings, options)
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

        return export(Path(path), format, self.words, self._space(plain).rows, spaces_as)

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
        return self.settings.method != "count"

    def _first_order(self, words: list[str]) -> "FirstOrder":
        from popvec.derive.contexts import first_order

        for word in words:
            if word not in self:
                raise self._unknown(word)
        with Workspace() as workspace:
            found = first_order(
                self._contents.counts, self.settings, [self._normalised(word) for word in words], workspace
            )
        if self._estimates:
            log.info("These counts are estimates from the projection, never too low. --method count gives exact ones.")
        return found


def _best(found: "FirstOrder", values: Array, eligible: Array, n: int) -> list[tuple[str, int]]:
    """The top contexts and their columns. Ties go by count, then by text."""
    check_how_many(n)
    columns = np.flatnonzero(eligible)
    if len(columns) > n:
        columns = columns[values[columns] >= np.partition(values[columns], -n)[-n]]
    totals = found.counts.sum(axis=0)
    named = zip(found.contexts.take(columns).strings(), columns.tolist())
    return sorted(named, key=lambda item: (-values[item[1]], -totals[item[1]], item[0]))[:n]
