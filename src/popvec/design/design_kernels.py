"""Loops over a collection's tokens for finding repeated wording, and for measuring how alike its documents are."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import mix, prefetch, unsigned
from popvec.runtime.jit import kernel

_LOOKAHEAD = 16


@kernel
def sketch_records(tokens: Array, ends: Array, slots: Array, columns: Array, weights: Array, sketches: Out) -> None:
    """Add the weight of each token from ends[r] to ends[r + 1] to its word's column, in the row slots[r] if any."""
    for record in range(len(slots)):
        for place in range(ends[record], ends[record + 1] if slots[record] >= 0 else 0):
            if tokens[place] >= 0:
                sketches[slots[record], columns[tokens[place]]] += weights[tokens[place]]


@kernel
def square_sums(rows: Array, scores: Array, order: Array, starts: Array, sums: Out, squares: Out) -> None:
    """For each column of `scores`: add up, over groups, the squared length of the group's sum of rows times scores.

    Group g has the rows order[starts[g] : starts[g + 1]].
    """
    for group in range(len(starts) - 1):
        for score in range(scores.shape[1]):
            sums[:] = 0
            for member in order[starts[group] : starts[group + 1]]:
                factor, row = scores[member, score], rows[member]
                for column in range(len(sums)):
                    sums[column] += factor * row[column]
            total = np.float32(0)
            for column in range(len(sums)):
                total += sums[column] * sums[column]
            squares[score] += total


@kernel
def hash_wordings(tokens: Array, length: int, hashes: Out) -> None:
    """The hash of the `length` tokens from each place on, which is odd; or 0 if they are not all of one record."""
    total, oldest, run = np.uint64(0), np.uint64(1), 0
    for _ in range(length):
        oldest *= GOLDEN
    for place in range(len(hashes) + length - 1):
        total = total * GOLDEN + mix(np.uint64(tokens[place] + 1))
        run = run + 1 if tokens[place] >= 0 else 0
        if place >= length:
            total -= oldest * mix(np.uint64(tokens[unsigned(place - length)] + 1))
        if place >= length - 1:
            hashes[unsigned(place - length + 1)] = mix(total) | np.uint64(1) if run >= length else np.uint64(0)


@kernel
def keep_seen(hashes: Out, share: int, shares: int, seen: Out) -> int:
    """Move to the front the hashes that the table `seen` holds, give their number, and add the others to it.

    Only the hashes of one of several `shares` are looked at. The table keeps 32 bits of each, and 0 in a free slot.
    """
    size, count = np.uint64(len(seen)), 0
    for offset in range(len(hashes)):
        ahead = hashes[min(offset + _LOOKAHEAD, len(hashes) - 1)]
        prefetch(seen, np.int64((ahead >> np.uint64(32)) * size >> np.uint64(32)))
        key = np.uint32(hashes[offset])
        if key == 0 or (shares > 1 and np.int64(key >> np.uint32(1)) % shares != share):
            continue
        slot = np.int64((hashes[offset] >> np.uint64(32)) * size >> np.uint64(32))
        while seen[slot] != 0 and seen[slot] != key:
            slot = slot + 1 if slot + 1 < len(seen) else 0
        if seen[slot] == key:
            hashes[count] = hashes[offset]
            count += 1
        seen[slot] = key
    return count


@kernel
def find_wanted(hashes: Array, wanted: Array, bucket_starts: Array, shift: int, offsets: Out, numbers: Out) -> int:
    """List the offsets of the hashes that are among the sorted `wanted`, and which they are. Gives their number.

    The wanted hashes whose top bits are b lie from bucket_starts[b] to bucket_starts[b + 1].
    """
    count = 0
    for offset in range(len(hashes)):
        prefetch(bucket_starts, np.int64(hashes[min(offset + _LOOKAHEAD, len(hashes) - 1)] >> np.uint64(shift)))
        bucket = np.int64(hashes[offset] >> np.uint64(shift))
        for number in range(bucket_starts[bucket], bucket_starts[bucket + 1]):
            if wanted[number] == hashes[offset]:
                offsets[count], numbers[count] = offset, number
                count += 1
    return count
