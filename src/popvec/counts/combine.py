"""Adding and subtracting counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from popvec.base.arrays import Array, spans_by_size, starts_of
from popvec.base.errors import InputError, ModelError
from popvec.base.held import Held
from popvec.base.methods import METHODS
from popvec.base.progress import advancing
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.counts import Counts, Segment, shard_bits, stored_width
from popvec.counts.rows import PIECE, Rows, multiply, unchanged_columns
from popvec.counts.shard import NO_KEYS, Shard, Summary, pack
from popvec.text.words import WordTable

# A segment waits to be merged while it is this many times the size of all the later ones together.
# That bounds both the number of segments and the space that their repeated entries waste.
_TIER = 6


def total(parts: Sequence[Counts]) -> Counts:
    """The sum, with the segments left side by side."""
    return Counts(
        [segment for part in parts for segment in part.segments],
        sum(part.tokens for part in parts),
        sum(part.documents for part in parts),
        parts[0].floats,
        np.concatenate([part.document_keys for part in parts]),
        np.concatenate([part.sources for part in parts]),
    )


def as_one_segment(counts: Counts, settings: Settings, workspace: Workspace) -> Counts:
    if len(counts.segments) == 1:
        return counts
    return replace(counts, segments=[_add_segments(counts.segments, [], settings, workspace)])


def compacted(counts: Counts, settings: Settings, workspace: Workspace) -> Counts:
    """Merge the latest segments once they rival the one before them."""
    loads = [int(segment.loads.sum()) for segment in counts.segments]
    first = next((n for n in range(len(loads) - 1) if loads[n] < _TIER * sum(loads[n + 1 :])), None)
    if first is None:
        return counts
    return replace(
        counts, segments=[*counts.segments[:first], _add_segments(counts.segments[first:], [], settings, workspace)]
    )


def difference(counts: Counts, removed: Counts, settings: Settings, workspace: Workspace) -> Counts:
    segment = _add_segments(counts.segments, removed.segments, settings, workspace)
    document_keys = _without(counts.document_keys, removed.document_keys)
    documents = counts.documents - removed.documents
    if documents < 0 or len(document_keys) not in (0, documents):
        raise _not_held("it has documents that the model lacks")
    sources = _without(counts.sources, removed.sources)
    return Counts([segment], counts.tokens - removed.tokens, documents, False, document_keys, sources)


def _without(keys: Array, removed: Array) -> Array:
    """Drop one occurrence, the latest, for each removed key."""
    left, kept = Counter(removed.tolist()), np.ones(len(keys), np.bool_)
    for at in np.flatnonzero(np.isin(keys, removed))[::-1].tolist():
        kept[at] = left[int(keys[at])] <= 0
        left[int(keys[at])] -= 1
    return keys[kept]


def _not_held(evidence: str) -> InputError:
    return InputError(
        f"The model does not hold all of this text: {evidence}. Nothing was removed. "
        "Give exactly the text that was added, cut into the same documents."
    )


def _add_segments(added: list[Segment], removed: list[Segment], settings: Settings, workspace: Workspace) -> Segment:
    segments, signs = added + removed, [1] * len(added) + [-1] * len(removed)
    bits = shard_bits(sum(segment.loads.sum() for segment in segments))
    bits = max(bits, *(segment.bits for segment in segments))
    width, positive = stored_width(settings), not METHODS[settings.method].signed or settings.method == "rri"
    tasks = (
        (
            [segment.shards[number >> (bits - segment.bits)] for segment in segments],
            signs,
            number,
            bits,
            width,
            positive,
        )
        for number in range(1 << bits)
    )
    workspace.next_stage()
    with workspace.progress.stage("Merging", 1 << bits) as advance:
        return Segment.of(advancing(workspace.keep(_add_shards, tasks), advance))


def _add_shards(
    covering: list[Held[Shard]], signs: list[int], number: int, bits: int, width: int | None, positive: bool
) -> tuple[list[Shard], Summary]:
    """Shard `number` of 2^bits in the sum, from the shards that cover it."""
    shards = [shard.get().part(number, bits) for shard in covering]
    table = WordTable()
    ids = [table.add(shard.words) for shard in shards]
    order = np.argsort(table.words.hashes)
    words, rank = table.words.take(order), np.argsort(order)
    # Each shard's rows in the sum's order. They are in it already, unless two words share a hash.
    chosen = [np.argsort(rank[own], kind="stable") for own in ids]
    ranks = [rank[own[rows]] for own, rows in zip(ids, chosen)]
    frequencies, sizes = np.zeros(words.size, np.int64), np.zeros(words.size, np.int64)
    for shard, sign, rows, own in zip(shards, signs, chosen, ranks):
        frequencies[own] += sign * shard.frequencies[rows]
        sizes[own] += shard.sizes[rows]

    def refuse_any(bad: Array, first: int, evidence: str) -> None:
        if bad.any():
            raise _not_held(evidence.format(repr(words.take(np.array([first + bad.argmax()])).strings()[0])))

    refuse_any(frequencies < 0, 0, "{} occurs more often in it than in the model")
    keys = NO_KEYS if width else np.unique(np.concatenate([shard.keys for shard in shards]))
    renumbered = [
        unchanged_columns(width) if width else np.searchsorted(keys, s.keys).astype(np.uint32) for s in shards
    ]

    def summed() -> Iterator[Rows]:
        for span in spans_by_size(sizes, PIECE):
            within = [slice(*np.searchsorted(own, [span.start, span.stop])) for own in ranks]
            stacked = _stack(shards, [rows[cut] for rows, cut in zip(chosen, within)], renumbered)
            targets = np.concatenate([own[cut] - span.start for own, cut in zip(ranks, within)])
            sources, factors = (
                np.argsort(targets, kind="stable"),
                np.repeat(signs, [cut.stop - cut.start for cut in within]),
            )
            starts = starts_of(np.bincount(targets, minlength=span.stop - span.start))
            rows = multiply(
                Rows(starts, sources.astype(np.uint32), factors[sources]),
                stacked,
                width or len(keys),
                len(stacked.values),
            )
            remains = frequencies[span] > 0
            if -1 in signs:
                negative = rows.sum_by_row(rows.values < 0) & positive
                refuse_any(
                    negative | (~remains & (rows.sizes > 0)),
                    span.start,
                    "{} has other contexts in it than in the model",
                )
            yield Rows(starts_of(rows.sizes[remains]), rows.columns, rows.values)

    remaining = np.flatnonzero(frequencies)
    shard, summary = pack(words.take(remaining), frequencies[remaining], summed(), keys)
    return [shard], summary


def _stack(shards: list[Shard], chosen: list[Array], renumbered: list[Array]) -> Rows:
    starts = starts_of(np.concatenate([shard.sizes[rows] for shard, rows in zip(shards, chosen)]))
    stacked, at = Rows.buffers("stacked", 0, starts[-1]), 0
    for shard, rows, columns in zip(shards, chosen, renumbered):
        at += shard.rows(rows, columns, Rows(starts, stacked.columns[at:], stacked.values[at:])).starts[-1]
    values = stacked.values[:at]
    if at and max(int(values.max()), -int(values.min())) * len(shards) >= 2**63:
        raise ModelError("The sum would have counts too large for 64 bits. Merge fewer copies of the same model.")
    return Rows(starts, stacked.columns[:at], values)
