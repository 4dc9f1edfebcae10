"""From counts, and for word2vec the text, to trained vectors."""

from collections.abc import Callable

import numpy as np

from popvec.counts.counts import stored_width
from popvec.derive.subwords import with_subwords
from popvec.derive.survey import Columns, RankedWords, survey
from popvec.derive.vectors import Material, Start, Vectors
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, release_pages, spans
from popvec.runtime.blas import one_blas_thread
from popvec.train.glove import fit_glove
from popvec.train.weights import ROWS, diverged
from popvec.train.word2vec import train_word2vec


def glove_vectors(material: Material) -> Vectors:
    """A word's vector is the sum of its row as a word and its row as a context."""
    settings = material.settings
    vocabulary, columns, start = _prepare(material)
    with one_blas_thread():
        table = fit_glove(vocabulary, columns, start, settings, material.workspace)
        size = len(vocabulary.words)
        by_rank = np.argsort(vocabulary.ranks)
        rows = material.word_rows(size, settings.dim)
        _copy(lambda span: table[by_rank[span]] + table[size + by_rank[span]], rows, settings)
        table = np.empty(0)  # this makes room for the subwords' index
        return with_subwords(Vectors(vocabulary.words, vocabulary.frequencies, settings.dim, rows), material)


def word2vec_vectors(material: Material, is_cbow: bool) -> Vectors:
    """Skip-gram's or CBOW's vectors, for words and for contexts."""
    settings = material.settings
    vocabulary, _, start = _prepare(material)
    with one_blas_thread():
        table = train_word2vec(material.blocks, vocabulary, start, settings, material.workspace, is_cbow)
        size = len(vocabulary.words)
        rows = material.word_rows(size, settings.dim)
        _copy(lambda span: table[:size][span], rows, settings)
        contexts = material.allocate("contexts", rows.shape, np.float32)
        _copy(lambda span: table[size:][span], contexts, settings)
        table = np.empty(0)  # this makes room for the subwords' index
        vectors = Vectors(vocabulary.words, vocabulary.frequencies, settings.dim, rows, contexts=contexts)
        return with_subwords(vectors, material)


def _prepare(material: Material) -> tuple[RankedWords, Columns, Start | None]:
    settings = material.settings
    workspace = material.workspace
    workspace.next_stage()
    with workspace.progress.stage("Vocabulary"):
        vocabulary, columns = survey(material.counts, stored_width(settings), settings, workspace)
    if material.start_for is None:
        return vocabulary, columns, None
    return vocabulary, columns, material.start_for(vocabulary.words)


def _copy(trained_rows: Callable[[slice], Array], out: Array, settings: Settings) -> None:
    """Fill `out` from the table of weights, whose rows are padded."""
    for span in spans(len(out), ROWS):
        out[span] = trained_rows(span)[:, : settings.dim]
        if not np.isfinite(out[span]).all():
            raise diverged(settings)
        release_pages(out)
