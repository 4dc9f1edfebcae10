"""Which words occur near one another: counted, estimated from a projection, or predicted by word2vec."""

import functools

import numpy as np

from popvec.base import checks
from popvec.base.arrays import Array
from popvec.base.methods import METHODS
from popvec.base.progress import log
from popvec.base.wording import option
from popvec.derive.contexts import CoOccurrences, FirstOrder, Merit
from popvec.space.answers import Context, SharedContext
from popvec.space.vocabulary import Vocabulary
from popvec.store.contents import Contents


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
        merit = _MERITS[checks.one_of("sort", str(sort).replace("-", "_"), _MERITS)]
        found = self._candidates([word], merit, n)
        _, (counts,), (ppmi,), (dice,) = found
        return [
            Context(
                text,
                int(counts[at]),
                float(ppmi[at]),
                float(counts[at] * ppmi[at]),
                self._are_estimates,
                log_dice=float(dice[at]),
            )
            for text, at in _best(found, merit(*found[1:]), counts > 0, n)
        ]

    def shared_contexts(self, a: str, b: str, n: int) -> list[SharedContext]:
        """The `n` contexts that are most typical of both words."""
        found = self._candidates([a, b], _score, n)
        scores = _score(*found[1:])
        shared = []
        for text, at in _best(found, scores, scores > 0, n):
            count_a, count_b = found.counts[:, at].tolist()
            ppmi_a, ppmi_b = found.ppmi[:, at].tolist()
            shared.append(SharedContext(text, count_a, count_b, ppmi_a, ppmi_b, float(scores[at]), self._are_estimates))
        return shared

    def _candidates(self, words: list[str], merit: Merit, n: int) -> FirstOrder:
        n = checks.whole_number("n", n)
        rows = [self._vocabulary.required_row(word) for word in words]
        vectors = self._contents.vectors
        if vectors.contexts is not None:
            from popvec.predict.pairs import predicted_pairs

            log.info(
                f"These counts are what the trained vectors predict. {option('method', 'count')} gives exact ones."
            )
            return predicted_pairs(vectors, self._contents.settings, np.array(rows))
        found = self.co_occurrences.best([vectors.words[row] for row in rows], merit, n)
        if self._are_estimates:
            log.info(
                f"These counts are estimates from the projection, never too low. {option('method', 'count')} gives "
                "exact ones."
            )
        return found


def _best(found: FirstOrder, values: Array, is_eligible: Array, n: int) -> list[tuple[str, int]]:
    """The top contexts and their columns. Ties go by count, then by text."""
    columns = np.flatnonzero(is_eligible)
    if len(columns) > n:
        columns = columns[values[columns] >= np.partition(values[columns], -n)[-n]]
    totals = found.counts.sum(axis=0)
    named = zip(found.contexts.take(columns).strings(), columns.tolist())
    return sorted(named, key=lambda item: (-values[item[1]], -totals[item[1]], item[0]))[:n]
