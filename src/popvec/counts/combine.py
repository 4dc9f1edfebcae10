"""Adding and subtracting counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from popvec.counts.counts import Counts, Segment, shard_bits, stored_width
from popvec.counts.rows import PIECE, Rows, multiply, unchanged_columns
from popvec.counts.shard import NO_KEYS, Shard, Summary, pack
from popvec.options.errors import InputError, ModelError
from popvec.options.methods import METHODS
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, spans_by_size, starts_of
from popvec.runtime.held import Held
from popvec.runtime.progress import advancing
from popvec.runtime.workspace import Workspace
from popvec.text.text_keys import are_beyond
from popvec.text.tokens.words import Words, WordTable

# A segment waits to be merged while it is this many times the size of all the later ones together.
# That bounds both the number of segments and the space that their repeated entries waste.
_TIER = 6


def total(parts: Sequence[Counts]) -> Counts:
    """The sum of these counts. Their segments are listed side by side, not merged."""
    return Counts(
        [segment for part in parts for segment in part.segments],
        sum(part.tokens for part in parts),
        sum(part.documents for part in parts),
        parts[0].floats,
        np.concatenate([part.document_keys for part in parts]),
        np.concatenate([part.sources for part in parts]),
        np.concatenate([part.text_keys for part in parts]),
    )


def as_one_segment(counts: Counts, settings: Settings, workspace: Workspace) -> Counts:
    """The same counts, with all their segments merged."""
    if len(counts.segments) == 1:
        return counts
    return replace(counts, segments=[_add_segments(counts.segments, [], settings, workspace)])


def compacted(counts: Counts, settings: Settings, workspace: Workspace) -> Counts:
    """Merge the latest segments once they rival the one before them."""
    loads = [int(segment.loads.sum()) for segment in counts.segments]
    for first in range(len(loads) - 1):
        if loads[first] < _TIER * sum(loads[first + 1 :]):
            merged = _add_segments(counts.segments[first:], [], settings, workspace)
            return replace(counts, segments=[*counts.segments[:first], merged])
    return counts


def difference(counts: Counts, removed: Counts, settings: Settings, workspace: Workspace) -> Counts:
    """The counts less those of some text. It is an error if they do not hold all of that text."""
    segment = _add_segments(counts.segments, removed.segments, settings, workspace)
    document_keys = _without(counts.document_keys, removed.document_keys)
    documents = counts.documents - removed.documents
    if documents < 0 or len(document_keys) not in (0, documents):
        raise _not_held("it has documents that the model lacks")
    sources = _without(counts.sources, removed.sources)
    tokens = counts.tokens - removed.tokens
    text_keys = _without(counts.text_keys, removed.text_keys)
    return Counts([segment], tokens, documents, document_keys=document_keys, sources=sources, text_keys=text_keys)


def _without(keys: Array, removed: Array) -> Array:
    """Drop one occurrence, the latest, for each removed key."""
    return keys[are_beyond(keys, removed)]


def _not_held(evidence: str) -> InputError:
    return InputError(
        f"The model does not hold all of this text: {evidence}. Nothing was removed. "
        "Give exactly the text that was added, cut into the same documents."
    )


def _add_segments(added: list[Segment], removed: list[Segment], settings: Settings, workspace: Workspace) -> Segment:
    segments = added + removed
    signs = [1] * len(added) + [-1] * len(removed)
    bits = shard_bits(sum(segment.loads.sum() for segment in segments))
    bits = max(bits, *(segment.bits for segment in segments))
    method = METHODS[settings.method]
    plan = _Plan(signs, bits, stored_width(settings), positive=not method.signed or method.stores_exact_counts)

    def covering(number: int) -> list[Held[Shard]]:
        """From each segment, the shard whose range of hashes includes that of the sum's shard."""
        return [segment.shards[number >> (bits - segment.bits)] for segment in segments]

    tasks = ((covering(number), number, plan) for number in range(1 << bits))
    workspace.next_stage()
    with workspace.progress.stage("Merging", 1 << bits) as advance:
        return Segment.of(advancing(workspace.keep(_add_shards, tasks), advance))


class _Plan(NamedTuple):
    signs: list[int]  # for each segment
    bits: int  # the sum has 2^bits shards
    width: int | None
    positive: bool  # no count may fall below zero


class _Term(NamedTuple):
    """One shard's part in a sum. Its `rows` are added to the sum's rows at `places`, which are in rising order."""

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
    frequencies = np.zeros(words.size, np.int64)
    sizes = np.zeros(words.size, np.int64)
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
                left_over = ~remains & (rows.sizes > 0)  # the word is gone, but some of its counts are not
                refuse_any(negative | left_over, span.start, "has other contexts")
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
    place_of = np.argsort(order)
    keys = NO_KEYS
    if not plan.width:
        keys = np.unique(np.concatenate([shard.keys for shard in shards]))
    terms = []
    for shard, sign, word_ids in zip(shards, plan.signs, ids):
        rows = np.argsort(place_of[word_ids], kind="stable")  # in order already, unless two words share a hash
        if plan.width:
            columns = unchanged_columns(plan.width)
        else:
            columns = np.searchsorted(keys, shard.keys).astype(np.uint32)
        terms.append(_Term(shard, sign, rows, place_of[word_ids[rows]], columns))
    return table.words.take(order), keys, terms


def _sum_of(terms: list[_Term], rows: int, width: int) -> Rows:
    """Add up the terms, as the product of a matrix of signs and the terms' rows stacked on one another."""
    places = np.concatenate([term.places for term in terms])
    signs = np.repeat([term.sign for term in terms], [len(term.rows) for term in terms])
    sources = np.argsort(places, kind="stable")
    stacked = _stack(terms)
    selection = Rows(starts_of(np.bincount(places, minlength=rows)), sources.astype(np.uint32), signs[sources])
    return multiply(selection, stacked, width, len(stacked.values))


def _stack(terms: list[_Term]) -> Rows:
    starts = starts_of(np.concatenate([term.shard.sizes[term.rows] for term in terms]))
    stacked = Rows.buffers("stacked", 0, starts[-1])
    at = 0
    for term in terms:
        free_space = Rows(starts, stacked.columns[at:], stacked.values[at:])
        unpacked = term.shard.rows(term.rows, term.renumbered, into=free_space)
        at += unpacked.starts[-1]
    values = stacked.values[:at]
    if at and max(int(values.max()), -int(values.min())) * len(terms) >= 2**63:
        raise ModelError("The sum would have counts too large for 64 bits. Merge fewer copies of the same model.")
    return Rows(starts, stacked.columns[:at], values)
