"""Extending a model or a file of vectors with a corpus: new words are added, and shared ones move."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.reading import read_collection, text_settings
from popvec.counts.counts import Counts
from popvec.derive.vectors import Subwords, Vectors
from popvec.model.api import as_model
from popvec.model.jobs import Job, run_job
from popvec.model.model import Model
from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.keywords import takes_options
from popvec.options.option_types import TextOptions
from popvec.options.paths import PathLike, Source
from popvec.options.settings import Settings
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array, normalised
from popvec.runtime.blas import one_blas_thread
from popvec.runtime.workspace import Workspace
from popvec.space.a_la_carte import REACH, ALaCarte, known_or_zipf
from popvec.space.vocabulary import NO_ROW
from popvec.store.contents import Contents
from popvec.text.tokens.normalise import tool_versions
from popvec.uses.encoder import Encoder, names_an_encoder
from popvec.uses.vectors import WINDOW, ContextVectors, distance_weights, shared_words
from popvec.uses.windows import WindowReader

# These are tuned on search in the Cranfield and CISI collections.
_MOST_MOVE = 0.9
_HALF_EVIDENCE = 3  # uses
_OWN_WINDOW = 40
_OWN_MIN_COUNT = 5
_MOST_USES = 500
_FEW_WORDS = 500
_TRUSTED_TOKENS = 100_000  # in a corpus of this size, its own model has half the say in a new word's vector
_COPIES = 7  # of the vectors of the corpus's words, held at once


class _Corpus(NamedTuple):
    """The words of the corpus that matter, commonest first."""

    collection: Collection
    numbers: Array  # the collection's
    base_rows: Array  # NO_ROW for a word that the starting vectors lack
    own: Array | None  # its vector in a model of the corpus alone, at length 1, or zeros

    @property
    def frequencies(self) -> Array:
        return self.collection.frequencies[self.numbers]


@takes_options
def extend(
    model: Model | PathLike,
    source: Source,
    *,
    output: PathLike | None = None,
    force: bool = False,
    freeze: bool = False,
    min_count: int = 2,
    **options: Unpack[TextOptions],
) -> Model:
    """A model with every word of `model`, and the words that are new in `source` and have `min_count` uses there.

    A word that both have moves towards its use in the corpus, the further the more uses it has. `freeze` moves none.
    The result has no counts, so it cannot be updated; it can be extended again.

    `model` may also be a sentence encoder: its folder, or its name at Hugging Face, such as
    "sentence-transformers/all-MiniLM-L6-v2". The result is then an ordinary model, which has learned from it.
    """
    min_count = checks.whole_number("min_count", min_count)
    if isinstance(model, str | os.PathLike) and names_an_encoder(model):
        if freeze:
            raise checks.refusal("freeze", "is for word vectors, and an encoder has none to keep. Leave it out.")
        return _taught(model, source, output, force, min_count, options)
    base = as_model(model, options.get("encoding_errors"))
    base.embeddings.plain_dense_rows()
    settings = text_settings(source, options, base)

    def work(job: Job) -> Contents:
        with one_blas_thread():
            collection = read_collection([source], settings, job.workspace)
            with job.progress.stage("Extending"):
                vectors = _extended(base, _corpus(collection, base, min_count, freeze, job.workspace), freeze, job)
        info, tokens = base.info(), int(collection.lengths.sum())
        totals = Counts([], tokens + (info["tokens"] or 0), len(collection.records) + (info["documents"] or 0))
        tools = info["tools"] | {"extended": base.embeddings.fingerprint}
        return Contents(
            _settings(base.embeddings.settings, base.dim, collection),
            tools,
            totals.without_segments(),
            vectors,
            totals.digest,
        )

    if not base.embeddings.is_foreign:
        base.contents.verify_vectors()
    return Model(*run_job(work, options, output, force))


def _taught(
    name: PathLike, source: Source, output: PathLike | None, force: bool, min_count: int, options: Mapping[str, Any]
) -> Model:
    from popvec.uses.teach import taught_vectors

    settings = text_settings(source, options, None)

    def work(job: Job) -> Contents:
        with job.progress.stage("Loading"):
            encoder = Encoder(name)
        collection = read_collection([source], settings, job.workspace)
        vectors = taught_vectors(encoder, collection, min_count, job.workspace)
        totals = Counts([], int(collection.lengths.sum()), int(np.count_nonzero(collection.lengths)))
        made = Settings(min_count=min_count, subwords=False, document_weights="length")
        tools = tool_versions(settings) | {"encoder": encoder.public_name}
        return Contents(
            _settings(made, vectors.dim, collection), tools, totals.without_segments(), vectors, totals.digest
        )

    return Model(*run_job(work, options, output, force))


def _settings(base: Settings, dim: int, collection: Collection) -> Settings:
    reading = collection.settings.of_stages("read", "tokenise") | {
        "metadata": None,
        "name_fields": None,
        "skip_bad_files": False,
    }
    return base.changed(reading | {"dim": dim, "counts": False})


def _corpus(collection: Collection, base: Model, min_count: int, freeze: bool, workspace: Workspace) -> _Corpus:
    shared, rows = shared_words(collection, base, workspace)
    base_rows = np.full(collection.words.size, NO_ROW)
    base_rows[shared] = rows
    numbers = np.flatnonzero((base_rows != NO_ROW) | (collection.frequencies >= min_count))
    numbers = numbers[np.argsort(-collection.frequencies[numbers], kind="stable")]
    size = 4 * base.dim * (_COPIES * len(numbers) + 2 * len(base))
    remedy = f"raise {option('min_count')}"
    workspace.budget.check_whole(size, f"Extending {len(base):,} words with {len(numbers):,}", remedy)
    corpus = _Corpus(collection, numbers, base_rows[numbers], None)
    # With fewer words than dimensions, the corpus's own vectors could be turned to fit anything.
    if freeze or np.sum(collection.frequencies[shared] >= _OWN_MIN_COUNT) <= base.dim:
        return corpus
    settings = replace(
        collection.settings, window=_OWN_WINDOW, window_weights="flat", min_count=_OWN_MIN_COUNT, dim=base.dim
    )
    try:
        own = collection.model_of(collection.lengths > 0, replace(settings, spelling="ridge"), workspace)
    except InputError:  # its documents are too short to give contexts
        return corpus
    rows = own.vocabulary.rows_of_tokens(collection.words.take(numbers).strings())
    vectors = np.pad(normalised(own.vectors), ((0, 1), (0, base.dim - own.dim)))  # NO_ROW finds the last row
    return corpus._replace(own=vectors[rows])


def _extended(base: Model, corpus: _Corpus, freeze: bool, job: Job) -> Vectors:
    embeddings, old = base.embeddings, base.embeddings.vectors
    spellings = corpus.collection.words.take(corpus.numbers).strings()
    old_frequencies = known_or_zipf(old.frequencies, len(old.words))
    blended = _in_corpus(embeddings.blended.rows, old_frequencies, corpus, freeze, job.workspace)

    # A word that the start has only with a capital gets a row of its own too, so that text finds it.
    is_held = np.array([row != NO_ROW and old.words[row] == word for row, word in zip(corpus.base_rows, spellings)])
    has_vector = blended.any(axis=1)
    added = np.flatnonzero(~is_held & has_vector)
    without_contexts = [spellings[at] for at in np.flatnonzero(~is_held & ~has_vector)]
    if without_contexts:
        job.progress.notice(
            f"No vector for {counted(len(without_contexts), 'new word')} with no known word nearby: "
            f"{some_of(without_contexts)}."
        )
    frequencies = np.append(old_frequencies, corpus.frequencies[added])
    frequencies[corpus.base_rows[is_held]] += corpus.frequencies[is_held]
    order = np.argsort(-frequencies, kind="stable")
    places = np.argsort(order)

    def table(rows: Array, in_corpus: Array) -> Array:
        result = job.workspace.array((len(order), old.dim), np.float32)
        result[places[: len(rows)]] = rows
        result[places[corpus.base_rows[is_held]]] = in_corpus[is_held]
        result[places[len(rows) :]] = in_corpus[added]
        return result

    subwords = None
    if old.subwords:
        plain = embeddings.plain.rows
        subwords = Subwords(
            table(plain, _in_corpus(plain, old_frequencies, corpus, freeze, job.workspace)), old.subwords.centre
        )
    words = [*old.words, *(spellings[at] for at in added)]
    rows = table(embeddings.blended.rows, blended)
    return Vectors([words[at] for at in order], frequencies[order], old.dim, rows, subwords, ngrams=old.ngrams)


def _in_corpus(base: Array, frequencies_in_base: Array, corpus: _Corpus, freeze: bool, workspace: Workspace) -> Array:
    """The new vector of each of the corpus's words, in the space of `base`."""
    is_shared, frequencies = corpus.base_rows != NO_ROW, corpus.frequencies
    starts, of_base = np.array(base[corpus.base_rows[is_shared]]), ALaCarte(base, frequencies_in_base)
    vectors = np.zeros((len(is_shared), base.shape[1]), np.float32)
    vectors[is_shared] = starts
    for at, vector in zip(np.flatnonzero(~is_shared), _new_vectors(corpus, of_base, workspace)):
        vectors[at] = vector
    if freeze:
        return vectors

    a_la_carte, context_rows = ALaCarte(starts, frequencies[is_shared]), np.arange(len(starts))
    if len(starts) < min(_FEW_WORDS, len(base) / 2):  # too few to show what the corpus's average word is like
        a_la_carte, context_rows = of_base, corpus.base_rows[is_shared]
    in_use = a_la_carte.directions(_context_sums(corpus, a_la_carte.contexts(context_rows), workspace))
    centred = normalised(normalised(starts) - a_la_carte.centre)
    if corpus.own is not None:
        # The rotation that brings the corpus's own vectors nearest to the starting ones (orthogonal Procrustes).
        weighted = corpus.own[is_shared] * np.log(frequencies[is_shared, None], dtype=np.float32)
        left, _, right = np.linalg.svd(weighted.T @ centred)
        own, has_own = corpus.own @ (left @ right), np.asarray(corpus.own.any(axis=1))
        in_use[has_own[is_shared]] = own[has_own & is_shared]
        # In a large corpus many of a new word's contexts are new too, and only its own model knows those.
        trust, is_new = 1 / (1 + (_TRUSTED_TOKENS / frequencies.sum()) ** 2), has_own & ~is_shared
        vectors[is_new] = of_base.length * normalised((1 - trust) * normalised(vectors[is_new]) + trust * own[is_new])

    # All of a corpus's words lean towards its subject, and that lean says nothing of how they differ.
    evidence = ((frequencies / (frequencies + _HALF_EVIDENCE))[is_shared] * in_use.any(axis=1))[:, None].astype(
        np.float32
    )
    without_lean = normalised(normalised(starts) - evidence * a_la_carte.centre)
    moved = (1 - _MOST_MOVE * evidence) * without_lean + _MOST_MOVE * evidence * in_use
    vectors[is_shared] = normalised(moved) * np.linalg.norm(starts, axis=1, keepdims=True)
    return vectors


def _new_vectors(corpus: _Corpus, a_la_carte: ALaCarte, workspace: Workspace) -> Iterator[Array]:
    """For each new word, what `Model.vector_from` gives."""
    collection, is_shared = corpus.collection, corpus.base_rows != NO_ROW
    contexts = ContextVectors.of_rows(collection, corpus.numbers[is_shared], np.empty((is_shared.sum(), 0)))
    base_rows, reader = np.append(corpus.base_rows[is_shared], NO_ROW), WindowReader(collection, contexts, REACH)
    for batch in reader.of_words(corpus.numbers[~is_shared], collection.lengths > 0, _MOST_USES, workspace):
        yield from (a_la_carte.of_uses(base_rows[sample.windows]) for sample in batch)


def _context_sums(corpus: _Corpus, of_shared_words: Array, workspace: Workspace) -> Array:
    collection, shared = corpus.collection, corpus.numbers[corpus.base_rows != NO_ROW]
    contexts = ContextVectors.of_rows(collection, shared, of_shared_words)
    weights, sums = distance_weights(WINDOW), []
    reader = WindowReader(collection, contexts, WINDOW)
    for batch in reader.of_words(shared, collection.lengths > 0, _MOST_USES, workspace):
        for target, windows, _ in batch:
            others = np.where(windows == contexts.rows[target.own_words[0]], np.int32(contexts.nothing), windows)
            sums.append(contexts.sums(others, weights).sum(axis=0))
    return np.array(sums)
