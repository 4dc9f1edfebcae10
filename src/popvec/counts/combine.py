"""Adding and subtracting counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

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
from popvec.text.tokens.words import Words, WordTable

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
    positive = not METHODS[settings.method].signed or METHODS[settings.method].stores_exact_counts
    plan = _Plan(signs, bits, stored_width(settings), positive)
    tasks = (([s.shards[number >> (bits - s.bits)] for s in segments], number, plan) for number in range(1 << bits))
    workspace.next_stage()
    with workspace.progress.stage("Merging", 1 << bits) as advance:
        return Segment.of(advancing(workspace.keep(_add_shards, tasks), advance))


class _Plan(NamedTuple):
    signs: list[int]  # for each segment
    bits: int  # the sum has 2^bits shards
    width: int | None
    positive: bool  # no count may fall below zero


class _Term(NamedTuple):
    """A shard's part in a sum: its `rows` go to the sum's `places`, which rise."""

    shard: Shard
    sign: int
    rows: Array
    places: Array
    renumbered: Array

    def within(self, span: slice) -> "_Term":
        first, stop = np.searchsorted(self.places, [span.start, span.stop])
        return self._replace(rows=self.rows[first:stop], places=self.places[first:stop] - span.start)


def _add_shards(covering: list[Held[Shard]], number: int, plan: _Plan) -> tuple[list[Shard], Summary]:
    """One shard of the sum, from the shards that cover its range of hashes."""
    words, keys, terms = _lined_up([shard.get().part(number, plan.bits) for shard in covering], plan)
    frequencies, sizes = np.zeros(words.size, np.int64), np.zeros(words.size, np.int64)
    for term in terms:
        frequencies[term.places] += term.sign * term.shard.frequencies[term.rows]
        sizes[term.places] += term.shard.sizes[term.rows]

    def refuse_any(bad: Array, first: int, evidence: str) -> None:
        if bad.any():
            (word,) = words.take(np.array([first + bad.argmax()])).strings()
            raise _not_held(f"{word!r} {evidence} in it than in the model")

    def summed() -> Iterator[Rows]:
        for span in spans_by_size(sizes, PIECE):
            rows = _sum_of([term.within(span) for term in terms], span.stop - span.start, plan.width or len(keys))
            remains = frequencies[span] > 0
            if -1 in plan.signs:
                negative = rows.sum_by_row(rows.values < 0) & plan.positive
                refuse_any(negative | (~remains & (rows.sizes > 0)), span.start, "has other contexts")
            yield Rows(starts_of(rows.sizes[remains]), rows.columns, rows.values)

    refuse_any(frequencies < 0, 0, "occurs more often")
    remaining = np.flatnonzero(frequencies)
    shard, summary = pack(words.take(remaining), frequencies[remaining], summed(), keys)
    return [shard], summary


def _lined_up(shards: list[Shard], plan: _Plan) -> tuple[Words, Array, list[_Term]]:
    """The sum's words and column keys, and where each shard's rows and columns go among them."""
    table = WordTable()
    ids = [table.add(shard.words) for shard in shards]
    order = np.argsort(table.words.hashes)
    place_of, terms = np.argsort(order), []
    keys = NO_KEYS if plan.width else np.unique(np.concatenate([shard.keys for shard in shards]))
    for shard, sign, own in zip(shards, plan.signs, ids):
        rows = np.argsort(place_of[own], kind="stable")  # in order already, unless two words share a hash
        columns = unchanged_columns(plan.width) if plan.width else np.searchsorted(keys, shard.keys).astype(np.uint32)
        terms.append(_Term(shard, sign, rows, place_of[own[rows]], columns))
    return table.words.take(order), keys, terms


def _sum_of(terms: list[_Term], rows: int, width: int) -> Rows:
    """A matrix of signs, times the terms' rows stacked on one another."""
    places = np.concatenate([term.places for term in terms])
    signs = np.repeat([term.sign for term in terms], [len(term.rows) for term in terms])
    sources, stacked = np.argsort(places, kind="stable"), _stack(terms)
    selection = Rows(starts_of(np.bincount(places, minlength=rows)), sources.astype(np.uint32), signs[sources])
    return multiply(selection, stacked, width, len(stacked.values))


def _stack(terms: list[_Term]) -> Rows:
    starts = starts_of(np.concatenate([term.shard.sizes[term.rows] for term in terms]))
    stacked, at = Rows.buffers("stacked", 0, starts[-1]), 0
    for shard, _, rows, _, renumbered in terms:
        at += shard.rows(rows, renumbered, Rows(starts, stacked.columns[at:], stacked.values[at:])).starts[-1]
    values = stacked.values[:at]
    if at and max(int(values.max()), -int(values.min())) * len(terms) >= 2**63:
        raise ModelError("The sum would have counts too large for 64 bits. Merge fewer copies of the same model.")
    return Rows(starts, stacked.columns[:at], values)
