"""Summing words' vectors by document."""

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import prefetch, unsigned
from popvec.runtime.jit import kernel


@kernel
def sum_documents(
    ids: Array, rows: Array, factors: Array, weights: Array, vectors: Array, sums: Out, totals: Out, known: Out
) -> None:
    """Add to a document for each token, and move on at each -1. `rows` is -1 for a word without a vector."""
    document = 0
    dim = sums.shape[1]
    for at in range(len(ids)):
        coming = rows[ids[min(at + 4, len(ids) - 1)]] * dim
        for line in range(0, min(dim, 64), 16):
            prefetch(vectors, coming + line)
        word = ids[at]
        if word < 0:
            document += 1
        elif rows[word] >= 0:
            start = rows[word] * dim
            factor = factors[word]
            total = sums[document]
            for column in range(dim):
                total[column] += factor * vectors[unsigned(start + column)]
            totals[document] += weights[word]
            known[document] += 1
