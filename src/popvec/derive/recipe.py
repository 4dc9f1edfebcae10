"""From one segment of counts to vectors."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from popvec.counts.counts import Counts, stored_width
from popvec.derive.dense import dense_vectors
from popvec.derive.matrix import Matrix, Weigher
from popvec.derive.sparse import sparse_vectors
from popvec.derive.survey import survey
from popvec.derive.vectors import Material, Vectors
from popvec.options.settings import Settings
from popvec.options.wording import counted, some_of
from popvec.runtime.blas import one_blas_thread
from popvec.runtime.workspace import Workspace


def derive_by_svd(material: Material) -> Vectors:
    """Weight the counts and, unless `dim` is 0, reduce them by an SVD of the commonest words."""
    with _deriving(material) as matrix:
        return _vectors_of(matrix, material, whole_svd=False)


def derive_lsa(material: Material) -> Vectors:
    """LSA is defined as the SVD of the whole matrix, so it is fitted on every row, to convergence."""
    with _deriving(material) as matrix:
        return _vectors_of(matrix, material, whole_svd=True)


def derive_by_reflection(material: Material) -> Vectors:
    """Reflective random indexing: reflect the word-by-document counts, and reduce the rows that result."""
    from popvec.derive.reflect import reflected

    settings = material.settings
    with _deriving(material) as by_document:
        rows = reflected(by_document, material.counts, settings)
        matrix = weighted_matrix(rows, settings.width, settings, material.workspace)
        return _vectors_of(matrix, material, whole_svd=False)


@contextmanager
def _deriving(material: Material) -> Iterator[Matrix]:
    settings = material.settings
    workspace = material.workspace
    workspace.next_stage()
    with one_blas_thread():
        matrix = weighted_matrix(material.counts, stored_width(settings), settings, workspace)
        _notice_missing_targets(matrix.vocabulary.words, settings, workspace)
        yield matrix


def _vectors_of(matrix: Matrix, material: Material, whole_svd: bool) -> Vectors:
    if material.settings.dim:
        return dense_vectors(matrix, material, whole_svd)
    return sparse_vectors(matrix, material.counts.document_keys, material.allocate)


def _notice_missing_targets(words: list[str], settings: Settings, workspace: Workspace) -> None:
    if not settings.targets:
        return
    missing = set(settings.targets).difference(words)
    if settings.layer == "lemma-pos":  # a target without a tag stands for all its parts of speech
        missing = missing.difference(word.rpartition("-")[0] for word in words)
    if missing:
        workspace.progress.notice(
            f"No vector for {counted(len(missing), 'target')} under the minimum count: {some_of(sorted(missing), 10)}."
        )


def weighted_matrix(counts: Counts, width: int | None, settings: Settings, workspace: Workspace) -> Matrix:
    """Choose the vocabulary and sum the columns, so that any row can be weighted when it is needed."""
    with workspace.progress.stage("Vocabulary"):
        vocabulary, columns = survey(counts, width, settings, workspace)
    # Every task carries the settings, so leave out the long lists that weighting does not use.
    without_lists = replace(settings, targets=None, stop_contexts=None, only_contexts=None)
    return Matrix(vocabulary, columns, Weigher(workspace.share(columns), without_lists, counts.floats), workspace)
