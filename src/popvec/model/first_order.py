"""Which words occur near one another: counted, estimated from a projection, or predicted by word2vec."""

import functools

import numpy as np

from popvec.derive.contexts import CoOccurrences, FirstOrder, Merit
from popvec.options import checks
from popvec.options.methods import METHODS
from popvec.options.notices import log
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.space.queries import Context, SharedContext
from popvec.space.vocabulary import Vocabulary
from popvec.store.contents import Contents

_SPARE_CONTEXTS = 20  # to take the places of those that are not certain


def _score(counts: Array, ppmi: Array, _: Array) -> Array:
    """Count times PPMI; for several words, the geometric mean of those."""
    return (counts * ppmi).prod(axis=0) ** (1 / len(counts))


_MERITS: dict[str, Merit] = {
    "log_dice": lambda counts, ppmi, dice: dice[0],
    "score": _score,
    "count": lambda counts, ppmi, dice: counts[0].astype(np.float64),
    "ppmi": lambda counts, ppmi, dice: ppmi[0],
}


class FirstOrderQueries:
    """The questions that need a model's counts."""

    def __init__(self, contents: Contents, vocabulary: Vocabulary) -> None:
        self._contents = contents
        self._vocabulary = vocabulary
        self._are_estimates = not METHODS[contents.settings.method].stores_exact_counts

    @functools.cached_property
    def co_occurrences(self) -> CoOccurrences:
        """Made in one pass over the counts, when first needed."""
        return CoOccurrences(self._contents.usable_counts(), self._contents.settings)

    def contexts(self, word: str, n: int, sort: str) -> list[Context]:
        """The `n` best contexts of a word."""
        merit = _MERITS[checks.one_of("sort", sort, _MERITS)]
        found, is_certain = self._candidates([word], merit, n)
        _, (counts,), (ppmi,), (dice,) = found
        return [
            Context(
                text,
                int(counts[at]),
                float(ppmi[at]),
                float(counts[at] * ppmi[at]),
                self._are_estimates,
                float(dice[at]),
                bool(is_certain[at]),
            )
            for text, at in _best(found, merit(*found[1:]), counts > 0, is_certain, n)
        ]

    def shared_contexts(self, a: str, b: str, n: int) -> list[SharedContext]:
        """The `n` contexts that are most typical of both words."""
        found, is_certain = self._candidates([a, b], _score, n)
        scores = _score(*found[1:])
        return [
            SharedContext(
                text,
                count_a=int(found.counts[0, at]),
                count_b=int(found.counts[1, at]),
                ppmi_a=float(found.ppmi[0, at]),
                ppmi_b=float(found.ppmi[1, at]),
                score=float(scores[at]),
                estimated=self._are_estimates,
                certain=bool(is_certain[at]),
            )
            for text, at in _best(found, scores, scores > 0, is_certain, n)
        ]

    def _candidates(self, words: list[str], merit: Merit, n: int) -> tuple[FirstOrder, Array]:
        """Enough contexts to choose the best `n` from, and which of them are sure to meet all these words."""
        n = checks.whole_number("n", n)
        rows = [self._vocabulary.required_row(word) for word in words]
        vectors = self._contents.vectors
        if vectors.contexts is not None:
            from popvec.train.pairs import predicted_pairs

            log.info(
                f"These counts are what the trained vectors predict. {option('method', 'count')} gives exact ones."
            )
            found = predicted_pairs(vectors, self._contents.settings, np.array(rows))
            return found, np.zeros(found.contexts.size, np.bool_)
        spellings = [vectors.words[row] for row in rows]
        found = self.co_occurrences.best(spellings, merit, n + _SPARE_CONTEXTS)
        if self._are_estimates:
            log.info(
                f"These counts are estimates from the projection, never too low. {option('method', 'count')} gives "
                "exact ones."
            )
        return found, np.all([self.co_occurrences.surely_meet(word, found.contexts) for word in spellings], axis=0)


def _best(found: FirstOrder, values: Array, is_eligible: Array, is_certain: Array, n: int) -> list[tuple[str, int]]:
    """The top contexts and their columns. Ties go by count, then by text.

    A context that may be a mere collision is listed only where there are too few that are certain.
    """
    columns = np.flatnonzero(is_eligible)
    if np.count_nonzero(is_certain[columns]) >= n:
        columns = columns[is_certain[columns]]
    if len(columns) > n:
        columns = columns[values[columns] >= np.partition(values[columns], -n)[-n]]
    totals = found.counts.sum(axis=0)
    named = zip(found.contexts.take(columns).strings(), columns.tolist())
    return sorted(named, key=lambda item: (-values[item[1]], -totals[item[1]], item[0]))[:n]
