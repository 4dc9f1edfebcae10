"""Ready-made models compared after orthogonal Procrustes (Hamilton, Leskovec and Jurafsky 2016)."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import orthogonal_procrustes

from popvec.corpus.divisions import Division, Label
from popvec.model.model import Model
from popvec.options.errors import InputError
from popvec.options.notices import warn
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, normalised
from popvec.space.neighbours import best_words, peculiar_words
from popvec.stats.correlation import Peers
from popvec.studies.change.in_text import Answer, Question
from popvec.studies.change.rows import Moment, Shift, Side, Verdict
from popvec.studies.methods import methods_of
from popvec.text.word_lists import listed_entries

_MOST_ANCHORS = 30_000
_PEERS = 200
_REFERENCES = ["Hamilton, Leskovec and Jurafsky (2016), Diachronic Word Embeddings Reveal Statistical Laws, ACL"]


def compare_models(models: Mapping[Label, Model], question: Question) -> Answer:
    """`models` are in the order of their periods."""
    latest = list(models.values())[-1]
    asked = _asked_words(models, question)
    shared = set.intersection(*(set(_common_words(model, question.min_count)) for model in models.values()))
    anchors = [word for word in latest.words if word in shared][:_MOST_ANCHORS]
    if len(anchors) < 3:
        raise InputError(
            f"These models share too few common words to be aligned. Check them, or lower {option('min_count')}."
        )
    aligned = _Aligned(models, list(dict.fromkeys(anchors + asked)), len(anchors))
    warn("Without the text there is no p and there are no passages. Rare words look changed from noise alone.")

    splits, distances = _best_splits(aligned.vectors)
    ranks = np.array([latest.vocabulary.required_row(word) for word in aligned.words])
    percentiles = Peers(ranks, _PEERS).percentiles(distances, ranks, distances)
    ranking = np.argsort(-distances, kind="stable").tolist()
    shown = [at for at in ranking if aligned.words[at] in asked] or ranking
    described = len(asked) or question.n
    shifts = []
    for rank, at in enumerate(shown):
        verdict = Verdict(float(distances[at]), float(distances[at]), float(percentiles[at]))
        if rank < described:
            shift = aligned.shift(at, splits[at], verdict)
            shifts.append(shift if asked else shift._replace(timeline=[]))
        else:
            undescribed = Side(None, None, [], [])
            shifts.append(Shift(aligned.words[at], verdict, int(splits[at]) - 1, (undescribed, undescribed), [], []))

    procedure = (
        f"The models were aligned by orthogonal Procrustes on their {len(anchors):,} commonest shared words. "
        "A word's score is the cosine distance between its vectors."
    )
    methods = methods_of([procedure], _REFERENCES, dimensions=aligned.vectors.shape[2])
    division = Division(np.empty(0, np.int64), list(models), list(map(str, models)))
    headline = f"There is no test without the text. The ranking of {counted(len(shown), 'word')} is only a lead."
    summary = {
        "tested": len(shown),
        "has_test": False,
        "headline": headline,
        "methods": methods,
        "were_asked": bool(asked),
    }
    return Answer(shifts[:described], shifts[described:], division, summary)


def _asked_words(models: Mapping[Label, Model], question: Question) -> list[str]:
    """As the latest model spells them."""
    if question.words is None:
        return []
    latest = list(models.values())[-1].vocabulary
    typed = listed_entries(question.words, latest.__contains__)
    for label, model in models.items():
        for word in typed:
            if word not in model:
                raise InputError(
                    model.vocabulary.unknown(word).describe(f"the vocabulary of the model {label}"), option="words"
                )
    return list(dict.fromkeys(latest.words[latest.required_row(word)] for word in typed))


def _common_words(model: Model, min_count: int) -> list[str]:
    frequencies = model.vocabulary.frequencies
    if frequencies is None:
        return model.words
    return model.words[: int(np.sum(frequencies >= min_count))]


class _Aligned:
    """`vectors` has these words' normalised rows in each model, rotated to fit the next on the first `anchors`."""

    def __init__(self, models: Mapping[Label, Model], words: list[str], anchors: int) -> None:
        self.labels, self.models, self.words = list(models), list(models.values()), words
        self.rows = [np.array([model.vocabulary.required_row(word) for word in words]) for model in self.models]
        spaces = [model.embeddings.plain_dense_rows(str(label)) for label, model in models.items()]
        self.vectors = np.zeros((len(spaces), len(words), max(space.shape[1] for space in spaces)), np.float32)
        for number, (space, rows) in enumerate(zip(spaces, self.rows)):
            self.vectors[number, :, : space.shape[1]] = normalised(space[rows])
        for number in reversed(range(len(spaces) - 1)):
            rotation, _ = orthogonal_procrustes(self.vectors[number, :anchors], self.vectors[number + 1, :anchors])
            self.vectors[number] @= rotation

    def shift(self, word: int, split: int, verdict: Verdict) -> Shift:
        """`split` is the first model with the later use."""
        nearness = np.einsum("pwd,pd->pw", self.vectors, self.vectors[:, word])
        nearness[:, word] = -np.inf
        earlier, later = range(split), range(split, len(self.models))
        before, after = nearness[earlier].mean(axis=0), nearness[later].mean(axis=0)
        sides = (
            Side(*self._frequency_and_rate(word, earlier), peculiar_words(before, after, self.words), []),
            Side(*self._frequency_and_rate(word, later), peculiar_words(after, before, self.words), []),
        )
        vectors = self.vectors[:, word]
        origin = vectors[earlier].mean(axis=0)
        axis = vectors[later].mean(axis=0) - origin
        timeline = []
        for number, label in enumerate(self.labels):
            frequency, rate = self._frequency_and_rate(word, [number])
            position = round(float((vectors[number] - origin) @ axis / (axis @ axis or 1)), 6)
            distance = round(max(0.0, 1 - float(vectors[number] @ vectors[0])), 6)
            neighbours = best_words(nearness[number], self.words)
            timeline.append(Moment(label, frequency, position, distance, neighbours, label=str(label), rate=rate))
        return Shift(self.words[word], verdict, int(split) - 1, sides, timeline, [])

    def _frequency_and_rate(self, word: int, models: Sequence[int]) -> tuple[int | None, float | None]:
        if any(model.vocabulary.frequencies is None for model in self.models):
            return None, None
        frequency = sum(int(self.models[number].frequencies[self.rows[number][word]]) for number in models)
        return frequency, 1e6 * frequency / sum(self.models[number].contents.counts.tokens for number in models)


def _best_splits(vectors: Array) -> tuple[Array, Array]:
    """For each word, the split with the largest shift in mean, and the cosine distance across it."""
    count, shifts, distances = len(vectors), [], []
    for split in range(1, count):
        before, after = vectors[:split].mean(axis=0), vectors[split:].mean(axis=0)
        shifts.append(((before - after) ** 2).sum(axis=1) * split * (count - split))
        distances.append(np.maximum(0, 1 - (normalised(before) * normalised(after)).sum(axis=1)))
    best = np.argmax(shifts, axis=0)
    return best + 1, np.array(distances)[best, np.arange(len(best))]
