"""Copying the windows around tokens, and summing their words' vectors."""

from popvec.base.arrays import Array, Out
from popvec.base.intrinsics import prefetch, unsigned
from popvec.base.jit import kernel


@kernel
def take_slots(words: Array, starts: Array, cursors: Out, slots: Out) -> None:
    """Give each occurrence its word's next slot, or the spare one at the very end if that word's are full."""
    for number in range(len(words)):
        word = words[number]
        if cursors[word] < starts[word + 1]:
            slots[number] = cursors[word]
            cursors[word] += 1
        else:
            slots[number] = starts[len(starts) - 1]


@kernel
def copy_windows(tokens: Array, places: Array, lengths: Array, rows: Array, slots: Array, windows: Out) -> None:
    """windows[slots[n]] gets the rows of the tokens on each side of occurrence n, in the order of the text.

    `windows` starts as the row that stands for no word, and stays so beyond the ends of a document.
    """
    reach = windows.shape[1] // 2
    for number in range(len(places)):
        window = windows[slots[number]]
        for distance in range(1, reach + 1):
            token = tokens[unsigned(places[number] - distance)]
            if token < 0:
                break
            window[reach - distance] = rows[unsigned(token)]
        last = places[number] + lengths[number] - 1
        for distance in range(1, reach + 1):
            token = tokens[unsigned(last + distance)]
            if token < 0:
                break
            window[reach - 1 + distance] = rows[unsigned(token)]


@kernel
def sum_windows(windows: Array, weights: Array, table: Array, sums: Out) -> None:
    """sums[n] += Σ weights[k] · table[windows[n, k]]. The table's last row stands for no word."""
    width, nothing = table.shape[1], len(table) - 1
    for number in range(len(windows)):
        total, coming = sums[number], windows[min(number + 1, len(windows) - 1)]
        for position in range(len(weights)):
            for line in range(0, width, 16):
                prefetch(table, coming[position] * width + line)
            row = windows[number, position]
            if row != nothing:
                vector, weight = table[unsigned(row)], weights[position]
                for column in range(width):
                    total[column] += weight * vector[column]


@kernel
def sum_by_group(tokens: Array, groups: Array, rows: Array, table: Array, sums: Out) -> None:
    """sums[groups[n]] += table[rows[tokens[n]]], for each token that is a word and is in a group."""
    for place in range(len(tokens)):
        if tokens[place] >= 0 and groups[place] >= 0:
            total, vector = sums[groups[place]], table[rows[tokens[place]]]
            for column in range(len(vector)):
                total[column] += vector[column]
