"""Counting a collection's tokens."""

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import unsigned
from popvec.runtime.jit import kernel


@kernel
def count_by_group(tokens: Array, numbers: Array, ends: Array, groups: Array, counts: Out) -> None:
    """Count each token from ends[r] to ends[r + 1] in counts[numbers[token + 1], groups[r]]."""
    for record in range(len(groups)):
        for place in range(ends[record], ends[record + 1]):
            counts[unsigned(numbers[unsigned(tokens[unsigned(place)] + 1)]), groups[record]] += 1


@kernel
def add_squared_counts(tokens: Array, ends: Array, in_record: Out, squares: Out) -> None:
    """Add to squares[word + 1] the square of its count from ends[r] to ends[r + 1], for each r."""
    for record in range(len(ends) - 1):
        for place in range(ends[record], ends[record + 1]):
            word = unsigned(tokens[unsigned(place)] + 1)
            squares[word] += 2 * in_record[word] + 1
            in_record[word] += 1
        for place in range(ends[record], ends[record + 1]):
            in_record[unsigned(tokens[unsigned(place)] + 1)] = 0
