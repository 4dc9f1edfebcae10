"""From one segment of counts to vectors."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from popvec.base.progress import counted, some_of
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.counts import Counts, stored_width
from popvec.derive.dense import dense_vectors
from popvec.derive.matrix import Matrix, Weigher
from popvec.derive.sparse import sparse_vectors
from popvec.derive.survey import survey
from popvec.derive.vectors import Allocate, Vectors


def derive(counts: Counts, settings: Settings, workspace: Workspace, allocate: Allocate) -> Vectors:
    workspace.next_stage()
    # BLAS's own threads would split sums in ways that depend on their number.
    with threadpool_limits(1, "blas"):
        matrix = weighted_matrix(counts, stored_width(settings), settings, workspace)
        words = matrix.vocabulary.words
        untagged = [word.rpartition("-")[0] for word in words] if settings.layer == "lemma-pos" else []
        if settings.targets and (missing := sorted(set(settings.targets).difference(words, untagged))):
            workspace.progress.notice(
                f"No vector for {counted(len(missing), 'target')} under the minimum count: {some_of(missing, 10)}."
            )
        if settings.method == "rri":
            from popvec.derive.reflect import reflected

            matrix = weighted_matrix(reflected(matrix, counts, settings), settings.width, settings, workspace)
        if settings.dim:
            return dense_vectors(matrix, settings, counts.document_keys, allocate)
        return sparse_vectors(matrix, counts.document_keys, allocate)


def weighted_matrix(counts: Counts, width: int | None, settings: Settings, workspace: Workspace) -> Matrix:
    with workspace.progress.stage("Vocabulary"):
        vocabulary, columns = survey(counts, width, settings, workspace)
    without_lists = replace(settings, targets=None, stop_contexts=None, only_contexts=None)  # each task carries these
    return Matrix(vocabulary, columns, Weigher(workspace.share(columns), without_lists, counts.floats), workspace)
