"""From counts, and for word2vec the text, to trained vectors."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from popvec.base.arrays import Array, release_pages, spans
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.counts import Counts, stored_width
from popvec.derive.subwords import with_subwords
from popvec.derive.survey import survey
from popvec.derive.vectors import Allocate, Vectors
from popvec.predict.glove import fit_glove
from popvec.predict.weights import ROWS, Start, diverged
from popvec.predict.word2vec import train_word2vec
from popvec.text.tokenise import Blocks


def train(
    counts: Counts,
    blocks: Blocks,
    start_for: Callable[[list[str]], tuple[Array, Array, Array | None]] | None,
    settings: Settings,
    workspace: Workspace,
    allocate: Allocate,
) -> Vectors:
    workspace.next_stage()
    with workspace.progress.stage("Vocabulary"):
        vocabulary, columns = survey(counts, stored_width(settings), settings, workspace)
    words, dim = vocabulary.words, settings.dim
    start, name = Start(*start_for(words)) if start_for else None, "plain" if settings.subwords else "vectors"

    def stored(name: str, rows_of: Callable[[slice], Array]) -> Array:
        array = allocate(name, (len(words), dim), np.float32)
        for span in spans(len(words), ROWS):
            array[span] = rows_of(span)[:, :dim]
            if not np.isfinite(array[span]).all():
                raise diverged(settings)
            release_pages(array)
        return array

    with threadpool_limits(1, "blas"):
        if settings.method == "glove":
            own, contexts = np.split(fit_glove(vocabulary, columns, start, settings, workspace), 2)
            order = np.argsort(vocabulary.ranks)
            arrays = {name: stored(name, lambda span: own[order[span]] + contexts[order[span]])}
        else:
            own, contexts = np.split(train_word2vec(blocks, vocabulary, start, settings, workspace), 2)
            arrays = {name: stored(name, own.__getitem__), "contexts": stored("contexts", contexts.__getitem__)}
        own = contexts = np.empty(0)  # the table makes room for the subwords' index
        arrays["frequencies"] = vocabulary.frequencies
        return Vectors(words, dim, with_subwords(words, arrays, allocate, workspace) if settings.subwords else arrays)
