"""The model: counts, and the vectors derived from them.

What reads text or writes files is imported on first use, so that a query starts quickly.
"""

from collections.abc import Iterable, Iterator, Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

import numpy as np

from popvec.derive.vectors import Vectors
from popvec.options import checks
from popvec.options.errors import InputError, ModelError, require
from popvec.options.keywords import GENSIM_ATTRIBUTES, explaining_gensims_arguments, takes_options
from popvec.options.notices import as_html_table, warn
from popvec.options.option_types import CorpusOptions, RefitOptions
from popvec.options.paths import PathLike, Source
from popvec.options.settings import Settings, partly_known
from popvec.options.wording import option
from popvec.results.findings import Cells, Findings, Presentation
from popvec.runtime.arrays import Array
from popvec.runtime.inputs import Input, tracking_inputs
from popvec.runtime.progress import Report
from popvec.space.embeddings import Embeddings
from popvec.space.measures import Matrix, dense
from popvec.space.queries import Among, Context, Neighbours, Queries, Score, SharedContext, Terms, joined_terms
from popvec.space.vocabulary import Vocabulary
from popvec.store.contents import Contents
from popvec.store.manifest import Origin

if TYPE_CHECKING:
    from popvec.model.first_order import FirstOrderQueries

T = TypeVar("T")


class Model:
    """Words and their vectors, as made by `popvec.build`, `popvec.load` or `popvec.merge`.

    One that was loaded from another tool's file has vectors but no counts. A word that is asked about is spelled
    as the model's text was, so "Tea" finds "tea". `report` holds the notices and stage times of the job that made
    the model; it is None for a loaded one.
    """

    def __init__(
        self,
        contents: Contents | Vectors,
        origin: Origin | None = None,
        report: Report | None = None,
        read_from: frozenset[Input] = frozenset(),
    ) -> None:
        self.report = report
        self.read_from = read_from  # the file of vectors that this is, which nothing made from it may replace
        self._hold(contents, origin)

    def _hold(self, contents: Contents | Vectors, origin: Origin | None) -> None:
        self._contents = contents
        self._origin = origin
        self._first_order: FirstOrderQueries | None = None
        if isinstance(contents, Vectors):
            self._embeddings = Embeddings.of_another_tool(contents)
        else:
            self._embeddings = Embeddings.of(contents.vectors, contents.settings)
        self._has_yet_to_warn = self.vectors_behind

    def _check_has_counts(self) -> None:
        if isinstance(self._contents, Vectors):
            raise ModelError(
                "This needs a model's counts, and a file of vectors has none. Give a model that popvec has built."
            )

    def __repr__(self) -> str:
        kind = self.settings.method or "from a file"
        return f"<popvec.Model: {kind}, {len(self):,} words, {self.dim:,} dimensions>"

    def _repr_html_(self) -> str:
        info = self.info()
        sizes = [
            [name, f"{info[name]:,}"] for name in ("words", "dim", "tokens", "documents") if info[name] is not None
        ]
        method = self.settings.method or "from a file"
        return as_html_table(
            "popvec.Model", [], [["method", method], *sizes, ["commonest", ", ".join(self.words[:10])]]
        )

    def __deepcopy__(self, _: object) -> "Model":
        """What a model holds never changes, so copies share it. scikit-learn's clone needs this."""
        return Model(self._contents, self._origin, self.report, self.read_from)

    def __reduce__(self) -> tuple[Any, ...]:
        """The vectors go by value. Counts that are in a file go by its name, and are not opened until needed."""
        return Model, (self._contents, self._origin, self.report)

    # The parts on which popvec's own studies are built. Their types may change between releases.

    @property
    def vocabulary(self) -> Vocabulary:
        """Internal: the words, and the look-up of their rows."""
        return self._embeddings.vocabulary

    @property
    def embeddings(self) -> Embeddings:
        """Internal: the vocabulary with its vectors."""
        if self._has_yet_to_warn:
            self._has_yet_to_warn = False
            warn(
                f"The vectors are behind the counts, after an update with {option('refit', False)}. Run refit to "
                "catch up."
            )
        return self._embeddings

    @property
    def contents(self) -> Contents:
        """Internal: the settings, counts and vectors, as they are stored."""
        self._check_has_counts()
        assert isinstance(self._contents, Contents)
        return self._contents

    @property
    def first_order(self) -> "FirstOrderQueries":
        """Internal: which words occur near one another."""
        from popvec.model.first_order import FirstOrderQueries

        if self._first_order is None:
            self._first_order = FirstOrderQueries(self.contents, self.vocabulary)
        return self._first_order

    # What it is

    @property
    def path(self) -> Path | None:
        """The folder that the model was last read from or saved to, if any."""
        if self._origin is None:
            return None
        return self._origin.folder

    @property
    def settings(self) -> Settings:
        """How the model was made. For another tool's vectors, whatever is not known is None."""
        if isinstance(self._contents, Vectors):
            return partly_known(dim=self.dim, measure="cosine", subwords=False)
        return self._contents.settings

    @property
    def words(self) -> list[str]:
        """The vocabulary, by falling frequency and then by text."""
        return self.vocabulary.words

    @property
    def dim(self) -> int:
        """How many numbers each vector has."""
        return self._embeddings.vectors.dim

    @property
    def vectors(self) -> Matrix:
        """A row for each of `words`: a read-only NumPy array or, with `dim=0`, a SciPy CSR array."""
        return self.embeddings.blended.rows

    @property
    def plain_vectors(self) -> Matrix:
        """`vectors` without the share that spelling has in them."""
        return self.embeddings.plain.rows

    @property
    def frequencies(self) -> Array:
        """How often each of `words` occurs."""
        return _present(self.vocabulary.frequencies, "A file of vectors has no frequencies.")

    @property
    def singular_values(self) -> Array:
        """Those of the SVD that gave the vectors, largest first."""
        return _present(
            self._embeddings.vectors.singular_values, f"This model has no SVD: it is trained, or of {option('dim', 0)}."
        )

    @property
    def document_vectors(self) -> Array:
        """V Σ: a row for each document that has tokens, in the order read."""
        return _present(
            self._embeddings.vectors.documents,
            f"Document vectors come from {option('method', 'lsa')}, with {option('dim')} above 0.",
        )

    @property
    def context_vectors(self) -> Array:
        """What word2vec learned for each of `words` as a context."""
        return _present(
            self._embeddings.vectors.contexts, f"Context vectors come from {option('method', 'skipgram')} and cbow."
        )

    @property
    def counts_digest(self) -> str:
        """Equal for equal counts, whatever route, threads or machine made them."""
        return self.contents.counts.digest

    @property
    def vectors_behind(self) -> bool:
        """Whether the counts have changed since the vectors were derived."""
        return isinstance(self._contents, Contents) and self._contents.vectors_behind

    def info(self) -> dict[str, Any]:
        """The model's size, the digest of its counts, and its settings, as plain values."""
        if isinstance(self._contents, Vectors):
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

    # Queries

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary)

    def __contains__(self, word: object) -> bool:
        """Whether the word is in the vocabulary. Others may still get a vector from their spelling."""
        return word in self.vocabulary

    def __getitem__(self, word: str | int | Iterable[str]) -> Array:
        """The word's vector or, for a list of words, a row for each."""
        if isinstance(word, str) or not isinstance(word, Iterable):
            return self.embeddings.look_up([word], plain=False).vectors[0]  # type: ignore[list-item]
        return Queries(self.embeddings, None, plain=False).resolve(word).vectors

    if not TYPE_CHECKING:  # or every misspelt attribute would pass a type checker

        def __getattr__(self, name: str) -> Any:
            if name in GENSIM_ATTRIBUTES:
                raise AttributeError(f"{name!r} is gensim's name. In popvec, use {GENSIM_ATTRIBUTES[name]}.")
            raise AttributeError(f"'Model' object has no attribute {name!r}", name=name, obj=self)

    @explaining_gensims_arguments
    def similar(
        self,
        word: Terms | None = None,
        n: int = 10,
        *,
        positive: Terms | None = None,
        negative: Terms | None = None,
        among: Among = None,
        combine: str = "add",
        measure: str | None = None,
        plain: bool = False,
    ) -> Neighbours:
        """The `n` words nearest to a word, a vector, or the mean of several, with `negative` ones subtracted.

        `among` limits the answers to so many commonest words, or to a list. `combine="multiply"` is 3CosMul.
        `plain` leaves spelling out.
        """
        return Queries(self.embeddings, measure, plain).similar(
            joined_terms(word, positive), negative, n, among, combine
        )

    def similar_to_each(
        self, words: Terms, n: int = 10, *, among: Among = None, measure: str | None = None, plain: bool = False
    ) -> list[Neighbours]:
        """The neighbours of each word, or of each row of a matrix: many times as quick as a loop."""
        return Queries(self.embeddings, measure, plain).similar_to_each(words, n, among)

    def similarity(self, a: Terms, b: Terms, *, measure: str | None = None, plain: bool = False) -> Score:
        """How alike two words are, or two lists of words: by default the cosine of their vectors, from -1 to 1."""
        return Queries(self.embeddings, measure, plain).similarity(a, b)

    def similarities(
        self, word: Terms, others: Terms | None = None, *, measure: str | None = None, plain: bool = False
    ) -> Array:
        """A word's similarity to each of the others, or to each of `words`."""
        return Queries(self.embeddings, measure, plain).scores(word, others)

    def text_similarity(self, a: str, b: str, *, weights: str | None = None, plain: bool = False) -> Score:
        """How alike two texts are: the cosine of the vectors that `embed` gives them."""
        vectors = self.embed(
            [{"text": checks.text("a", a)}, {"text": checks.text("b", b)}], field="text", weights=weights, plain=plain
        )
        for text, vector in zip((a, b), vectors):
            if not vector.any():
                raise InputError(f"The model has no word of the text {text[:60]!r}. Give another.")
        return self.similarity(*vectors, measure="cosine", plain=plain)

    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        n: int = 10,
        *,
        combine: str | None = None,
        measure: str | None = None,
        plain: bool = False,
    ) -> Neighbours:
        """`a` is to `b` as `c` is to these.

        By default this is 3CosMul, with little regard to spelling unless `a` and `b` share a stem, and with very rare
        words marked down. `combine="add"` is plain 3CosAdd, and `combine="multiply"` plain 3CosMul.
        """
        if combine is None:
            return Queries(self.embeddings, measure, plain).analogy(a, b, c, n)
        return self.similar([b, c], n, negative=[a], combine=combine, measure=measure, plain=plain)

    def rank(self, word: str, other: str, *, measure: str | None = None, plain: bool = False) -> int:
        """The place of `other` among the word's neighbours, from 1."""
        return Queries(self.embeddings, measure, plain).rank(word, other)

    def by_centrality(self, words: Sequence[str], *, measure: str | None = None, plain: bool = False) -> Neighbours:
        """The words with their similarity to the mean of them all, the most central first."""
        return Queries(self.embeddings, measure, plain).by_centrality(words)

    def odd_one_out(self, words: Sequence[str], *, measure: str | None = None, plain: bool = False) -> str:
        """The word that is least like the others."""
        return self.by_centrality(words, measure=measure, plain=plain)[-1].word

    def vector_from(self, texts: str | Iterable[str], word: str) -> Array:
        """A vector for a word from a few texts that use it, even a single sentence. The word may be unseen."""
        from popvec.model.documents import vector_from_uses

        return vector_from_uses(self.embeddings, [texts] if isinstance(texts, str) else list(texts), word)

    def contexts(self, word: str, n: int = 10, *, sort: str = "log_dice") -> Findings[Context]:
        """The words that occur near this one, by "log_dice", "score", "count" or "ppmi".

        A count is a sum of window weights, and in a projection an estimate. `popvec.collocates` gives true counts.
        """
        found = Findings(
            self.first_order.contexts(word, n, sort), Presentation(Context, table=_context_cells), word=word
        )
        found.read_from = self.read_from
        return found

    def explain(self, a: str, b: str, n: int = 10) -> list[SharedContext]:
        """The contexts that are typical of both words, and so make them alike. A projection's are estimates."""
        return self.first_order.shared_contexts(a, b, n)

    @takes_options
    def embed(
        self,
        source: Source,
        *,
        weights: str | None = None,
        plain: bool = False,
        unseen: bool = False,
        **options: Unpack[CorpusOptions],
    ) -> Array:
        """A row for each document, from its words' vectors; or zeros if it has no known word.

        `source` is as for `build`, so one text goes in a list. `weights` is by default the model's own: "log" and "sif"
        play down common words, "mean" weighs all alike, and "length" goes by the lengths of the vectors. With `unseen`,
        a word that is not in the model counts too, by its spelling.
        """
        from popvec.model.documents import embedded_batches
        from popvec.store.export import check_dense_fits

        if isinstance(source, list | tuple) and not source:
            return np.empty((0, self.dim), np.float32)
        if isinstance(source, Sized) and not isinstance(source, str):
            check_dense_fits(len(source), self.dim, "documents")
        batches = embedded_batches(self.embeddings, source, weights, plain, options, unseen=unseen)
        return np.concatenate([vectors for _, vectors in batches])

    # Changing and saving it

    @takes_options
    def update(
        self,
        source: Source,
        *,
        remove: bool = False,
        refit: bool = True,
        output: PathLike | None = None,
        **options: Unpack[CorpusOptions],
    ) -> Self:
        """Add text to this model, or take it out. The result is what a fresh build would give.

        Files that it already holds are passed over. After adding text, `refit=False` leaves the vectors for a later
        `refit`. `output` saves the result in the same step, to a new folder or the model's own.
        """
        from popvec.model.jobs import run_job

        self._check_has_counts()
        contents, origin, self.report = run_job(
            lambda job: job.update(self.contents, source, options, remove, refit), options, output, origin=self._origin
        )
        self._hold(contents, origin)
        _tidy(output, remove)
        return self

    @takes_options
    def refit(self, *, output: PathLike | None = None, force: bool = False, **options: Unpack[RefitOptions]) -> "Model":
        """A new model with vectors derived afresh from these counts, under any changed settings."""
        from popvec.model.jobs import run_job
        from popvec.model.options import refit_settings

        settings = refit_settings(self.contents.settings, options)
        return Model(*run_job(lambda job: job.refit(self.contents, settings), options, output, force, self._origin))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model's folder. It takes `force` to replace a model other than the one this came from."""
        from popvec.model.jobs import run_job

        self._check_has_counts()
        contents, origin, _ = run_job(lambda _: self.contents, {}, path, force, self._origin)
        self._hold(contents, origin)
        _tidy(path)

    def export(
        self, path: PathLike, format: str | None = None, *, plain: bool = False, spaces_as: str | None = None
    ) -> str:
        """Write the vectors for other tools, and give the format used. By default the extension chooses it.

        The format "model" is a model's folder that holds nothing outside the vocabulary, for passing on.
        "model2vec" is a folder with which model2vec and sentence-transformers embed texts as `embed` does.
        """
        from popvec.store.export import export
        from popvec.store.model2vec import write_model2vec

        whole_model = str(format).lower() if str(format).lower() in ("model", "model2vec") else None
        if whole_model and (spaces_as is not None or (plain and whole_model == "model")):
            name = "spaces_as" if spaces_as is not None else "plain"
            raise checks.refusal(name, f"is not for the format {whole_model}. Leave it out.")
        if whole_model == "model":
            Model(self.contents.for_passing_on()).save(path)
            return whole_model
        if isinstance(self._contents, Contents):
            _check_is_not_its_text(Path(path), self._contents)
            self._contents.verify_vectors()
        with tracking_inputs(self.read_from):
            if whole_model:
                write_model2vec(Path(path), self.embeddings, plain)
                return whole_model
            return export(Path(path), format, self.words, self.embeddings.space(plain).rows, spaces_as)

    def to_gensim(self, *, plain: bool = False, also: Iterable[str] = ()) -> Any:
        """A copy of the vectors as gensim's `KeyedVectors`, with their words' counts.

        It has no vectors for unseen words: `FastTextKeyedVectors` makes every word the mean of its n-grams' rows in a
        hashed table, and popvec's words are no such means. Name any that you will need as `also`.
        """
        from popvec.store.export import check_dense_fits

        check_dense_fits(len(self), self.dim)
        keyed = require("gensim.models", "gensim").KeyedVectors(self.dim)
        keyed.add_vectors(self._embeddings.vectors.words, dense(self.embeddings.space(plain).rows))
        if isinstance(self._contents, Contents):
            self._contents.verify_vectors()
            keyed.expandos["count"] = np.array(self.frequencies)
        unseen = [word for word in dict.fromkeys(also) if word not in keyed]
        if unseen:
            keyed.add_vectors(unseen, Queries(self.embeddings, None, plain).resolve(unseen).vectors)
            if isinstance(self._contents, Contents):
                keyed.expandos["count"] = np.pad(self.frequencies, (0, len(unseen)))
        return keyed


def _context_cells(found: Findings[Context]) -> Cells:
    return [
        {"word": row.word, "weighted_count": row.count, "ppmi": row.ppmi, "log_dice": row.log_dice} for row in found
    ]


def _present(value: T | None, if_absent: str) -> T:
    if value is None:
        raise ModelError(if_absent)
    return value


def _tidy(folder: PathLike | None, has_removed_text: bool = False) -> None:
    """The model has let go of its old files, so now Windows too will remove them."""
    from popvec.store.folder import remove_old_files

    if folder is not None:
        remove_old_files(Path(folder), has_removed_text)


def _check_is_not_its_text(path: Path, contents: Contents) -> None:
    from popvec.text.fingerprints import keys_of
    from popvec.text.sources.parts import Part

    if not path.is_file():
        return
    if keys_of(Part(path, "text", path.stat().st_size), contents.settings).whole in contents.counts.sources.tolist():
        raise ModelError(
            f"{path} is text that this model was built from, and would be lost. Write elsewhere.", path=path
        )
