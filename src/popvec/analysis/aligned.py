"""Ready-made models compared after orthogonal Procrustes (Hamilton, Leskovec and Jurafsky 2016)."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import orthogonal_procrustes

from popvec.analysis import shift
from popvec.analysis.shift import Label, Shift
from popvec.base.arrays import Array
from popvec.base.errors import InputError, ModelError
from popvec.base.progress import log
from popvec.derive.spelling import unit
from popvec.model import Model

_MOST_WORDS = 30_000


def aligned_shifts(
    models: Mapping[Label, Model], asked: Sequence[str], min_count: int, n: int
) -> tuple[list[Shift], dict[str, int]]:
    """`models` are in the order of their periods."""
    labels, parts = list(models), list(models.values())
    for label, model in models.items():
        if model._vectors.is_sparse:
            raise ModelError(f"{label} has no dense vectors to align. Make them with popvec refit --dim 300.")
        if lacking := [word for word in asked if word not in model]:
            raise InputError(f"{label}: {model._unknown(lacking[0])}")
    asked = list(dict.fromkeys(parts[-1]._normalised(word) for word in asked))
    shared = set.intersection(*(set(_common_words(model, min_count)) for model in parts))
    anchors = [word for word in parts[-1].words if word in shared][:_MOST_WORDS]
    if len(anchors) < 3:
        raise InputError("These models share too few common words to be aligned. Check them, or lower --min-count.")
    words = list(dict.fromkeys(anchors + asked))
    rows = [np.array([model._row(word) for word in words]) for model in parts]
    vectors = aligned([model.plain_vectors[own] for model, own in zip(parts, rows)], len(anchors))
    log.warning("Without the text there is no p and there are no passages. Rare words look changed from noise alone.")
    splits, distances = _best_splits(vectors)
    chosen = np.array([words.index(word) for word in asked]) if asked else np.arange(len(words))

    def described(at: int) -> Shift:
        halves = slice(0, splits[at]), slice(splits[at], None)
        counts = [None if model._is_foreign else int(model.frequencies[own[at]]) for model, own in zip(parts, rows)]
        near = np.einsum("pwd,pd->pw", vectors, vectors[:, at])
        near[:, at] = -np.inf
        before, after = (near[half].mean(axis=0) for half in halves)
        sides = np.array([vectors[half, at].mean(axis=0) for half in halves])
        moments = shift.timeline(labels, vectors[:, at], sides, counts, [shift.best_words(own, words) for own in near])
        return Shift(
            words[at], float(distances[at]), None, False, None, float(distances[at]), labels[splits[at]],
            [None if None in counts else sum(filter(None, counts[half])) for half in halves],
            [shift.peculiar(before, after, words), shift.peculiar(after, before, words)],
            [[], []], moments if asked else [],
        )  # fmt: skip

    best = chosen[np.argsort(-distances[chosen], kind="stable")][: None if asked else n]
    return [described(at) for at in best.tolist()], {"tested": len(chosen)}


def _common_words(model: Model, min_count: int) -> list[str]:
    return model.words if model._is_foreign else model.words[: int(np.sum(model.frequencies >= min_count))]


def aligned(spaces: Sequence[Array], anchors: int) -> Array:
    """Unit rows, each space rotated to fit the next on its first `anchors` rows."""
    result = np.zeros((len(spaces), len(spaces[0]), max(space.shape[1] for space in spaces)), np.float32)
    for number, space in enumerate(spaces):
        result[number, :, : space.shape[1]] = unit(space)
    for number in reversed(range(len(spaces) - 1)):
        result[number] @= orthogonal_procrustes(result[number, :anchors], result[number + 1, :anchors])[0]
    return result


def _best_splits(vectors: Array) -> tuple[Array, Array]:
    """For each word, the split with the largest shift in mean, and the cosine distance across it."""
    count, shifts, distances = len(vectors), [], []
    for split in range(1, count):
        before, after = vectors[:split].mean(axis=0), vectors[split:].mean(axis=0)
        shifts.append(((before - after) ** 2).sum(axis=1) * split * (count - split))
        distances.append(np.maximum(0, 1 - (unit(before) * unit(after)).sum(axis=1)))
    best = np.argmax(shifts, axis=0)
    return best + 1, np.array(distances)[best, np.arange(len(best))]
