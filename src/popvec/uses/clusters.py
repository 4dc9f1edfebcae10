"""A word's uses in clusters.

A use is known by the topic of its window, and by the words just before and after it. One use says little, so each is
drawn towards the uses that are most like it before they are clustered. The constants are tuned on the Senseval words,
and were checked on those of DWUG and SemCor.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.targets import Target
from popvec.runtime.arrays import Array, normalised, spans
from popvec.runtime.workspace import Workspace
from popvec.space.neighbours import peculiar_words
from popvec.stats.clustering import Clusters, k_means, nearest_centres, silhouette
from popvec.uses.vectors import ContextVectors, distance_weights, uses_of, without_own_words
from popvec.uses.windows import WindowReader

MOST_SENSES = 50
_MOST_AUTOMATIC_SENSES = 8
_USES_FOR_A_SENSE = 10
_NEARLY_AS_GOOD = 0.05  # a silhouette that is lower by so much has 1/e of the weight
_FITTED_USES = 2000
_USES_AT_A_TIME = 20_000
_ROWS = 256

_CONTEXT_AXES = 144
_NEAR = 3  # words on each side
_NEAR_WEIGHT, _ADJACENT_WEIGHT = 0.7, 0.5  # against the topic's 1
_NEAR_SIF_POWER = 0.27  # a function word tells much when it stands close, so it is played down less there

_ALIKE_USES = 20
_USES_FOR_AN_ALIKE_ONE = 12  # among few uses, twenty would reach into other senses
_SMOOTHINGS = 4
_OWN_SHARE = 0.1
_CLUSTERED_AXES = 24


class SenseClusters(NamedTuple):
    """The sense of each use that has a context, numbered from the commonest sense down."""

    taken: Array  # which of the sample's occurrences those uses are
    senses: Array
    typicality: Array  # how much nearer each use is to its own sense's mean than to any other's
    topics: Array  # each sense's mean use, at length 1

    def neighbours(self, vectors: Array, words: Sequence[str], barred: Array) -> list[list[str]]:
        """For each sense, the words whose normalised vectors are near it and not near the other senses."""
        nearness = self.topics @ vectors.T
        found = []
        for sense, here in enumerate(nearness):
            elsewhere = np.delete(nearness, sense, axis=0).max(axis=0, initial=-1)
            found.append(peculiar_words(np.where(barred, -np.inf, here), elsewhere, words))
        return found


class Features(NamedTuple):
    """For the uses that have a context: their numbers among the occurrences, their topics, and what is clustered."""

    taken: Array
    topics: Array
    joined: Array


def features_of(reader: WindowReader, target: Target, drift_at: Callable[[Array], Array] | None = None) -> Features:
    """`drift_at` gives, for places in the text, the drift that is to be taken out of the uses there."""
    windows, reach = reader.of_target(target).windows, min(_NEAR, reader.window)
    with_weight, taken = uses_of(windows, target.own_words, reader.contexts)
    topics = with_weight[:, :-1]
    if drift_at is not None:
        topics = normalised(topics - with_weight[:, -1:] * drift_at(target.places[taken])).astype(np.float32)

    near = windows[taken, reader.window - reach : reader.window + reach]
    rows, near = np.unique(without_own_words(near, target.own_words, reader.contexts), return_inverse=True)
    table = reader.contexts.table[rows]
    vectors = normalised(table[:, :-1][:, :_CONTEXT_AXES]) * table[:, -1:] ** _NEAR_SIF_POWER
    parts, by_distance = [normalised(topics[:, :_CONTEXT_AXES])], distance_weights(reach)
    for side, adjacent in ((slice(reach), reach - 1), (slice(reach, None), reach)):
        parts.append(_NEAR_WEIGHT * normalised(np.einsum("p,npd->nd", by_distance[side], vectors[near[:, side]])))
        parts.append(_ADJACENT_WEIGHT * vectors[near[:, adjacent]])
    return Features(taken, topics, np.hstack(parts))


def cluster_uses(
    describe: Callable[[Target], Features],
    target: Target,
    workspace: Workspace,
    k: int | None = None,
    may_be_fitted: Array | None = None,
) -> SenseClusters:
    """Clusters are fitted on a sample of the uses, and any other use goes with those of them that it is most like.

    Without `k`, the number of senses is the mean of those tried, weighted by their silhouettes.
    """
    candidates = np.arange(len(target.places)) if may_be_fitted is None else np.flatnonzero(may_be_fitted)
    sampled = candidates[target.take(candidates).are_in_sample(_FITTED_USES)]
    fitted = describe(target.take(sampled))
    if not len(fitted.taken):
        return SenseClusters(fitted.taken, fitted.taken, np.empty(0), fitted.topics)
    centre = fitted.joined.mean(axis=0)
    anchors = normalised(fitted.joined - centre)
    smoothed = _leading_coordinates(_smoothed(anchors, _most_alike(anchors, anchors, workspace), workspace))
    clusters = _clusters(smoothed, k, workspace)
    members = (clusters.labels == np.arange(len(clusters.centres))[:, None]).astype(np.float32)
    topics, means = normalised(members @ fitted.topics), normalised(members @ anchors)

    taken, senses, nearness = [sampled[fitted.taken]], [clusters.labels], [anchors @ means.T]
    others = np.delete(np.arange(len(target.places)), sampled)
    for span in spans(len(others), _USES_AT_A_TIME):
        features = describe(target.take(others[span]))
        points = normalised(features.joined - centre)
        taken.append(others[span][features.taken])
        senses.append(nearest_centres(smoothed[_most_alike(points, anchors, workspace)].mean(axis=1), clusters.centres))
        nearness.append(points @ means.T)

    in_order = np.argsort(np.concatenate(taken))
    sense, near = np.concatenate(senses)[in_order], np.concatenate(nearness)[in_order]
    is_own = sense[:, None] == np.arange(len(topics))
    typicality = near[is_own] - np.where(is_own, 0, near).max(axis=1)
    by_size = np.argsort(-np.bincount(sense, minlength=len(topics)), kind="stable")
    return SenseClusters(np.concatenate(taken)[in_order], np.argsort(by_size)[sense], typicality, topics[by_size])


def _most_alike(points: Array, anchors: Array, workspace: Workspace) -> Array:
    """For each point, the numbers of its nearest anchors. An anchor's include itself."""
    count = min(_ALIKE_USES, len(anchors) // _USES_FOR_AN_ALIKE_ONE) + 1

    def nearest(span: slice) -> Array:
        return np.sort(np.argpartition(points[span] @ anchors.T, -count, axis=1)[:, -count:]).astype(np.int32)

    blocks = workspace.local(nearest, ((span,) for span in spans(len(points), _ROWS)))
    return np.concatenate([np.empty((0, count), np.int32), *blocks])


def _smoothed(points: Array, alike: Array, workspace: Workspace) -> Array:
    table, weights = ContextVectors.of_table(points), np.full(alike.shape[1], 1 / alike.shape[1])

    def step(span: slice) -> Array:
        return normalised(table.sums(alike[span], weights) + _OWN_SHARE * points[span])

    for _ in range(_SMOOTHINGS):
        table.table[:-1] = np.concatenate(list(workspace.local(step, ((span,) for span in spans(len(points), _ROWS)))))
    return table.table[:-1]


def _leading_coordinates(points: Array) -> Array:
    """Within the subspace that holds most of them, as one round of subspace iteration finds it."""
    start = np.random.default_rng(0).standard_normal((len(points), _CLUSTERED_AXES), np.float32)
    return points @ np.linalg.qr(points.T @ (points @ np.linalg.qr(points.T @ start).Q)).Q


def _clusters(points: Array, k: int | None, workspace: Workspace) -> Clusters:
    if k is not None:
        return k_means(points, k)

    def judged(count: int) -> tuple[float, Clusters]:
        clusters = k_means(points, count)
        return silhouette(points, clusters.labels), clusters

    counts = range(2, min(_MOST_AUTOMATIC_SENSES, len(points) // _USES_FOR_A_SENSE) + 1) or [1]
    silhouettes, clusterings = zip(*workspace.local(judged, ((count,) for count in counts)))
    # Far-apart numbers often score nearly alike, and the very best would then change with a few more uses.
    weights = np.exp(np.array(silhouettes) / _NEARLY_AS_GOOD)
    return clusterings[round(float(np.average(np.arange(len(counts)), weights=weights)))]
