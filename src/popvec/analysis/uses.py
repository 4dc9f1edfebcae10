"""Words' uses in a text that is divided into periods, or into two groups.

A use is the weighted sum of the vectors of the words around it, at length 1. Those vectors come from one
model of all the text, so no side's need aligning, and they know nothing of the labels, so shuffling is fair.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.analysis import shift, shuffles, use_kernels
from popvec.analysis.collection import ABSENT, Collection
from popvec.analysis.findings import SIGNIFICANCE
from popvec.analysis.passages import Passage, passage_at
from popvec.analysis.shift import Label, Moment, Shift
from popvec.analysis.use_kernels import DIM, GROUP, LANES
from popvec.base.arrays import Array, aligned_zeros, spans_by_size
from popvec.base.errors import InputError
from popvec.base.progress import counted, some_of
from popvec.base.workspace import Workspace
from popvec.counts.window import window_weights
from popvec.derive.spelling import unit
from popvec.model import Model
from popvec.space.documents import word_weights
from popvec.space.measures import dense

# Of a commoner word an even sample is taken, since a few words have most of any text's tokens.
_MOST_USES, _MOST_USES_AMONG_MANY, _MANY = 50_000, 4000, 1000
_TASK_USES = 1 << 16
_PASSAGES = 2
_LEAST_ON_A_SIDE = 3  # uses, for a word to be a neighbour there


class _Gaps(NamedTuple):
    means: Array
    ratios: Array
    splits: Array
    distances: Array


def _context_vectors(collection: Collection, model: Model) -> tuple[Array, Array, Array]:
    """Each word's row; the rows, centred and with common words played down; and the weight at each distance."""
    vectors = unit(dense(model.plain_vectors[:, :DIM]))
    weights = word_weights("sif", None if model._is_foreign else model.frequencies, len(model))
    shares = weights * (1 if model._is_foreign else model.frequencies)
    contexts = aligned_zeros((len(model) + 1, LANES), np.float32)  # the last row is for the words that it lacks
    contexts[:-1, : vectors.shape[1]] = unit(vectors - shares @ vectors / shares.sum()) * weights[:, None]
    rows = model._rows_of_tokens(collection.strings) % len(contexts)
    return rows.astype(np.int32), contexts, window_weights(model.settings).astype(np.float32)


class Uses:
    """`periods` numbers each record's period, or is ABSENT. Words are numbered as in the collection."""

    def __init__(
        self,
        collection: Collection,
        model: Model,
        periods: Array,
        labels: Sequence[Label],
        min_count: int,
        workspace: Workspace,
    ) -> None:
        self.collection, self.periods, self.labels = collection, periods, labels
        self._last_dealt: tuple[object, Array, Array] | None = None
        self.dated = (periods != ABSENT) & (collection.lengths > 0)
        self._around = _context_vectors(collection, model)
        self.common, self._counts = self._common_words(min_count)
        self._names = [collection.strings[word] for word in self.common]
        self._means = unit(self._gaps(self.common, None, GROUP, workspace).means)

    def _common_words(self, min_count: int) -> tuple[Array, Array]:
        """By falling frequency, with their counts in each period."""
        collection, undated = self.collection, len(self.labels)
        places, starts = collection.occurrences
        period_at = collection.by_token(np.where(self.dated, self.periods, undated).astype(np.uint8))[places]
        common = np.flatnonzero(collection.frequencies >= min_count).tolist()
        common.sort(key=lambda word: (-collection.frequencies[word], collection.strings[word]))
        counts = np.zeros((len(common), undated), np.int32)
        for own, word in zip(counts, common):
            own[:] = np.bincount(period_at[starts[word] : starts[word + 1]], minlength=undated + 1)[:undated]
        enough = counts.sum(axis=1) >= min_count
        if not enough.any():
            raise InputError(f"No word occurs {counted(min_count, 'time')}. Lower --min-count, or give more text.")
        return np.array(common)[enough], counts[enough]

    def tested(
        self, asked: Sequence[int], unit_field: str | None, labellings: int, n: int, workspace: Workspace
    ) -> tuple[list[Shift], dict[str, int]]:
        """The words asked about, or else the `n` common words of highest score; and what was tested."""
        words, progress = np.array(asked, np.int64) if asked else self.common, workspace.progress
        units = int(self.collection.units(unit_field, self.dated).max()) + 1
        with progress.stage("Shuffling"):
            gaps = self._gaps(words, unit_field, labellings, workspace)
            verdict = ranked_by = shuffles.judge(gaps.ratios)
            if verdict.least_p > SIGNIFICANCE and gaps.splits.any():
                progress.notice(
                    f"With {counted(units, 'unit')} there are too few to reach significance: no p can be under "
                    f"{verdict.least_p:.2f}. The ranking is a lead, not a finding."
                )
                if unit_field:  # so few units cannot rank words either
                    gaps = self._gaps(words, None, labellings, workspace)
                    ranked_by = shuffles.judge(gaps.ratios)
        # Words that fall short go by how near they came, or else the commonest would always lead them.
        scores = (1 - ranked_by.by_chance) * np.where(ranked_by.by_chance < 1, gaps.distances, 1 / ranked_by.by_chance)
        on_both_sides = gaps.splits > 0
        if asked and not on_both_sides.all():
            alone = [self.collection.strings[word] for word in words[~on_both_sides]]
            progress.notice(f"Used in one group or period only, and so not compared: {some_of(alone, 30)}.")
        if not on_both_sides.any():
            raise InputError("No word to compare occurs in more than one group or period. Check the words and --by.")
        order = np.argsort(-scores, kind="stable")
        found = [
            self._described(int(words[at]), int(gaps.splits[at]), bool(asked))._replace(
                score=float(scores[at]),
                p=float(verdict.p[at]),
                p_adjusted=float(verdict.p_adjusted[at]),
                significant=bool(verdict.p_adjusted[at] <= SIGNIFICANCE),
                distance=float(gaps.distances[at]),
            )
            for at in order[on_both_sides[order]][: None if asked else n]
        ]
        significant = int(np.sum(verdict.p_adjusted <= SIGNIFICANCE))
        return found, {"tested": len(words), "significant": significant, "units": units, "shuffles": labellings - 1}

    def timeline(self, word: int, workspace: Workspace) -> list[Moment]:
        """Empty for a word that occurs in one period only."""
        split = int(self._gaps(np.array([word]), None, GROUP, workspace).splits[0])
        return self._described(word, split, True).timeline if split else []

    def _gaps(self, words: Array, unit_field: str | None, labellings: int, workspace: Workspace) -> _Gaps:
        collection, periods = self.collection, len(self.labels)
        cell_at, labels = self._dealt(unit_field, labellings)
        places, starts = collection.occurrences
        steps = -(-collection.frequencies[words] // (_MOST_USES if len(words) < _MANY else _MOST_USES_AMONG_MANY))
        taken = -(-collection.frequencies[words] // steps)
        out = _Gaps(
            aligned_zeros((len(words), LANES), np.float32),
            np.zeros((len(words), labellings), np.float32),
            np.zeros(len(words), np.int64),
            np.zeros(len(words)),
        )

        def run(span: slice) -> None:
            most, own = int(taken[span].max()), words[span]
            room = (aligned_zeros((rows, LANES), np.float32) for rows in (most, GROUP * periods, 1))
            use_kernels.shuffled_gaps(
                collection.stream, places, starts[own], starts[own + 1], steps[span], *self._around,
                cell_at, labels, periods, np.full(labels.shape[1], -1, np.int32), np.empty(most, np.int32), *room,
                *(array[span] for array in out),
            )  # fmt: skip

        workspace.each(run, spans_by_size(taken + 4 * periods, _TASK_USES))
        return out

    def _dealt(self, unit_field: str | None, labellings: int) -> tuple[Array, Array]:
        """The cell at each place in the stream, and the cells' labels."""
        if self._last_dealt is None or self._last_dealt[0] != (unit_field, labellings):
            units, cells = self.collection.units(unit_field, self.dated), np.full(len(self.dated), ABSENT, np.int32)
            cells[self.dated], labels = shuffles.deal(units, self.periods[self.dated], labellings)
            self._last_dealt = (unit_field, labellings), self.collection.by_token(cells), labels
        return self._last_dealt[1:]

    def _described(self, word: int, split: int, with_timeline: bool) -> Shift:
        collection, count = self.collection, len(self.labels)
        places = collection.places_of(word)
        records = collection.records_at(places)
        frequencies = np.bincount(self.periods[records[self.dated[records]]], minlength=count)
        taken = np.flatnonzero(self.dated[records])
        if len(taken) > _MOST_USES:
            taken = np.sort(np.random.default_rng(0).choice(taken, _MOST_USES, replace=False))
        places, records = places[taken], records[taken]
        vectors, periods = aligned_zeros((len(places), LANES), np.float32), self.periods[records]
        use_kernels.uses(collection.stream, places, *self._around, np.zeros((1, LANES), np.float32), vectors)
        _, inverse, repeats = np.unique(records, return_inverse=True, return_counts=True)
        weights = (repeats[inverse] ** -0.5).astype(np.float32)

        def mean(chosen: Array) -> Array:
            return (weights * chosen) @ vectors / max(float(weights @ chosen), 1e-9)

        def nearness(vector: Array, within: slice) -> Array:
            is_used = (self._counts[:, within].sum(axis=1) >= _LEAST_ON_A_SIDE) & (self.common != word)
            return np.where(is_used, self._means @ unit(vector), -np.inf)

        is_later, halves = periods >= split, (slice(0, split), slice(split, count))
        sides = np.array([mean(~is_later), mean(is_later)])
        neighbours = [
            shift.peculiar(nearness(sides[own], halves[own]), self._means @ unit(sides[1 - own]), self._names)
            for own in (0, 1)
        ]
        leaning = vectors @ (sides[1] - sides[0])
        passages = [self._passages(places[own], sign * leaning[own]) for own, sign in ((~is_later, -1), (is_later, 1))]
        moments = []
        if with_timeline:
            means = np.array([mean(periods == period) for period in range(count)])
            near = [shift.best_words(nearness(means[p], slice(p, p + 1)), self._names) for p in range(count)]
            moments = shift.timeline(self.labels, means, sides, frequencies.tolist(), near)
        on_each_side = [int(frequencies[half].sum()) for half in halves]
        name, period = collection.strings[word], self.labels[split]
        return Shift(name, 0.0, None, False, None, 0.0, period, on_each_side, neighbours, passages, moments)

    def _passages(self, places: Array, typical: Array) -> list[Passage]:
        """Uses that are typical of their side, from different records."""
        best = places[np.argsort(-typical, kind="stable")]
        firsts = np.sort(np.unique(self.collection.records_at(best), return_index=True)[1])
        return [passage_at(self.collection, int(place)) for place in best[firsts[:_PASSAGES]]]
