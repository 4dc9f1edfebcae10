"""A word's uses in clusters. A use is known by the topic of its window, and by the words right beside it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.targets import Target
from popvec.corpus.uses import uses_of
from popvec.corpus.windows import WindowReader
from popvec.runtime.arrays import Array, normalised, spans
from popvec.space.neighbours import peculiar_words
from popvec.stats.clustering import Clusters, k_means, nearest_centres, silhouette

MOST_SENSES = 50
_MOST_AUTOMATIC_SENSES = 8
_USES_FOR_A_SENSE = 10
_FITTED_USES = 5000
_USES_AT_A_TIME = 20_000
_AXES = 10
_ADJACENT_WEIGHT = 0.55  # against the topic's 1; tuned on the Senseval words


class SenseClusters(NamedTuple):
    """The sense of each use that has a context, numbered from the commonest sense down."""

    taken: Array  # which of the sample's occurrences those uses are
    senses: Array
    typicality: Array  # how much nearer each use is to its own sense's topic than to any other's
    topics: Array  # each sense's mean use, at length 1

    def neighbours(self, vectors: Array, words: Sequence[str], barred: Array) -> list[list[str]]:
        """For each sense, the words whose normalised vectors are near it and not near the other senses."""
        nearness = self.topics @ vectors.T
        found = []
        for sense, here in enumerate(nearness):
            elsewhere = np.delete(nearness, sense, axis=0).max(axis=0, initial=-1)
            found.append(peculiar_words(np.where(barred, -np.inf, here), elsewhere, words))
        return found


class _Features(NamedTuple):
    """For the uses that have a context: their numbers among the occurrences, their topics, and what is clustered."""

    taken: Array
    topics: Array
    joined: Array


def cluster_uses(
    reader: WindowReader,
    target: Target,
    k: int | None = None,
    drift_at: Callable[[Array], Array] | None = None,
    fitted_on: Target | None = None,
) -> SenseClusters:
    """Clusters are fitted on a sample of the uses, or of those `fitted_on`, and every use then goes to the nearest.

    Without `k`, the number of senses is chosen by the silhouette. `drift_at` gives, for places in the text, the
    drift that is to be taken out of the uses there.
    """
    fitted = _features(reader, (fitted_on or target).sample(_FITTED_USES), drift_at)
    if not len(fitted.taken):
        return SenseClusters(fitted.taken, fitted.taken, np.empty(0), fitted.topics)
    centre = fitted.joined.mean(axis=0)
    centred = (fitted.joined - centre).astype(np.float64)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -_AXES:]
    clusters = _clusters(normalised(centred @ axes), k)
    members = clusters.labels == np.arange(len(clusters.centres))[:, None]
    topics = normalised(members @ fitted.topics)

    taken, senses, typicality = [], [], []
    for span in spans(len(target.places), _USES_AT_A_TIME):
        features = _features(reader, target.take(np.arange(span.start, span.stop)), drift_at)
        taken.append(span.start + features.taken)
        senses.append(nearest_centres(normalised((features.joined - centre) @ axes), clusters.centres))
        nearness = features.topics @ topics.T
        is_own = senses[-1][:, None] == np.arange(len(topics))
        typicality.append(nearness[is_own] - np.where(is_own, 0, nearness).max(axis=1))
    order = np.argsort(-np.bincount(np.concatenate(senses), minlength=len(topics)), kind="stable")
    renumbered = np.argsort(order)[np.concatenate(senses)]
    return SenseClusters(np.concatenate(taken), renumbered, np.concatenate(typicality), topics[order])


def _features(reader: WindowReader, target: Target, drift_at: Callable[[Array], Array] | None) -> _Features:
    windows = reader.of_target(target).windows
    with_weight, taken = uses_of(windows, target.own_words, reader.contexts)
    topics = with_weight[:, :-1]
    if drift_at is not None:
        topics = normalised(topics - with_weight[:, -1:] * drift_at(target.places[taken])).astype(np.float32)
    beside = windows[taken, reader.window - 1], windows[taken, reader.window]
    before, after = (_ADJACENT_WEIGHT * normalised(reader.contexts.table[rows, :-1]) for rows in beside)
    return _Features(taken, topics, np.hstack([topics, before, after]))


def _clusters(points: Array, k: int | None) -> Clusters:
    if k is not None:
        return k_means(points, k)
    most = min(_MOST_AUTOMATIC_SENSES, len(points) // _USES_FOR_A_SENSE)
    candidates = [k_means(points, count) for count in range(2, most + 1)] or [k_means(points, 1)]
    return max(candidates, key=lambda clusters: silhouette(points, clusters.labels))
