"""Turning new vectors onto an earlier model's axes, so that vectors which were stored before can be compared with them.

An SVD's axes swing far when the text changes a little, although the words' similarities hardly move. One rotation
(orthogonal Procrustes) undoes that, and changes no cosine.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popvec.derive.vectors import Vectors
from popvec.runtime.arrays import Array, normalised, spans
from popvec.runtime.blas import one_blas_thread
from popvec.runtime.workspace import Workspace

_MOST_ANCHORS = 10_000  # the commonest words, which make up most of any document
_NO_TURN = 1e-4  # a rotation that is so near to none would only add rounding
_ROWS = 2048  # a block of dense work; fixed, so that sums add in one order


def on_axes_of(
    old: Vectors, new: Vectors, may_turn: bool, workspace: Workspace, settled: Callable[[Array, int], None]
) -> tuple[Vectors, float]:
    """The new vectors, turned in place; and the mean cosine between the commonest words' old and new vectors.

    Both must be dense and of one length. `settled` hears how many first rows of an array are final.
    """
    old_rows, new_rows = old.rows, new.rows
    assert isinstance(old_rows, np.ndarray) and isinstance(new_rows, np.ndarray)
    places = {word: row for row, word in enumerate(old.words[: 2 * _MOST_ANCHORS])}
    pairs = np.array([(places[word], row) for row, word in enumerate(new.words[:_MOST_ANCHORS]) if word in places])
    if not len(pairs):
        return new, 0.0

    def products(span: slice) -> Array:
        return normalised(new_rows[pairs[span, 1]]).T @ normalised(old_rows[pairs[span, 0]])

    def turn(rows: Array, span: slice) -> int:
        rows[span] = rows[span] @ rotation
        workspace.release(rows)
        return span.stop

    with one_blas_thread(), workspace.progress.stage("Aligning"):
        together = np.sum(list(workspace.local(products, zip(spans(len(pairs), _ROWS)))), axis=0, dtype=np.float64)
        workspace.release(old_rows, new_rows)
        # The slight pull towards no turn decides the directions in which no shared word lies.
        left, _, right = np.linalg.svd(together + _NO_TURN * np.eye(new.dim))
        rotation = (left @ right).astype(np.float32)
        if not may_turn or np.abs(rotation - np.eye(new.dim)).max() < _NO_TURN:
            return new, float(np.trace(together) / len(pairs))
        for rows in (new.subwords.plain if new.subwords else None, new_rows, new.documents):
            if rows is not None:
                for done in workspace.local(turn, ((rows, span) for span in spans(len(rows), _ROWS))):
                    settled(rows, done)
    subwords = new.subwords and new.subwords._replace(centre=new.subwords.centre @ rotation)
    return replace(new, subwords=subwords), float(np.sum(together * rotation) / len(pairs))
