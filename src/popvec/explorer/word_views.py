"""The views that need only the model."""

import bisect
from collections.abc import Callable
from typing import Any

import numpy as np

import popvec
from popvec.explorer.query import Query, Shown, rows
from popvec.explorer.subject import Subject
from popvec.results.plots import BLUE, ORANGE, label, label_points, listing
from popvec.runtime.arrays import normalised
from popvec.studies.bias import plot_bias
from popvec.studies.horizon import plot_horizon

_NEIGHBOURS = 20
_ON_THE_MAP = 40
_COMPLETIONS = 10
_CANDIDATES = 200
_AXIS_BOXES = {"left": "Words at one end", "right": "Words at the other", "words": "Words to place"}


class WordViews:
    """Each public method is a view."""

    def __init__(self, subject: Subject) -> None:
        self._model = subject.model
        self._path = subject.path
        folded = [word.casefold() for word in self._model.words]
        self._ranks = np.array(sorted(range(len(folded)), key=folded.__getitem__))
        self._sorted = [folded[rank] for rank in self._ranks.tolist()]

    def complete(self, query: Query) -> Shown:
        """The commonest words that begin with the typed letters."""
        start = query.word("word").casefold()
        first, stop = (bisect.bisect_left(self._sorted, text) for text in (start, start + "\U0010ffff"))
        return Shown({"words": [self._model.words[rank] for rank in np.sort(self._ranks[first:stop])[:_COMPLETIONS]]})

    def word(self, query: Query) -> Shown:
        """A word's neighbours, as a list and on a map, its horizon, and its contexts."""
        model, word = self._model, query.word("word")
        is_known, asked = word in model, [word]
        pieces = word.replace("-", " ").split()
        if not is_known and len(pieces) > 1 and all(piece in model for piece in pieces):
            asked = pieces
        near = model.similar(asked, _ON_THE_MAP)
        vectors = np.vstack([model[asked].mean(axis=0), model[[row.word for row in near]]])
        places = _mapped([word, *(row.word for row in near)], vectors)
        data = {"neighbours": rows(near[:_NEIGHBOURS]), "horizon": [], "map": places} | self._guesses(
            near.from_spelling
        )
        shown = Shown(data, ["similar", self._path, *asked, "-n", _NEIGHBOURS], {"map": (plot_map, places)})
        shown.charts["neighbours"] = plot_scores, (f"Words used like {word}", "similarity", near[:_NEIGHBOURS])
        if len(asked) > 1:
            data["notes"] = [
                f"The model has no vector for this phrase, so these are near the mean of {', '.join(asked)}."
            ]
        if is_known:
            horizon = popvec.horizon(model, word, _ON_THE_MAP)
            data["horizon"], shown.charts["horizon"] = rows(horizon), (plot_horizon, horizon)
        self._add_contexts(
            shown, f"Words near {word}", "log_dice", lambda: model.contexts(word, 2 * _NEIGHBOURS), is_known
        )
        return shown

    def pair(self, query: Query) -> Shown:
        """The similarity of two words, the contexts that they share, and the neighbours that only one has."""
        model, a, b = self._model, query.word("a"), query.word("b")
        score = model.similarity(a, b)
        data: dict[str, Any] = {"similarity": [{"a": a, "b": b, "score": float(score)}]} | self._guesses(
            score.from_spelling
        )
        shown = Shown(data, ["similarity", self._path, a, b, "--explain"])
        for name, own, other in (("only_a", a, b), ("only_b", b, a)):
            near = [row for row in model.similar(own, _CANDIDATES) if row.word != model.vocabulary.spelling(other)]
            elsewhere = model.similarities(other, [row.word for row in near]).tolist()
            apart: list[dict[str, Any]] = [
                {"word": word, "score": here, "other": there} for (word, here), there in zip(near, elsewhere)
            ]
            apart = [row for row in apart if row["score"] > row["other"]]
            apart = sorted(apart, key=lambda row: row["other"] - 2 * row["score"])[: _NEIGHBOURS // 2]
            data[name] = apart
            leads = [(row["word"], row["score"] - row["other"]) for row in apart]
            shown.charts[name] = plot_scores, (f"Like {own}, and unlike {other}", "difference in similarity", leads)
        title = f"Contexts that {a} and {b} share"
        self._add_contexts(shown, title, "score", lambda: model.explain(a, b, 3 * _NEIGHBOURS), not score.from_spelling)
        return shown

    def analogy(self, query: Query) -> Shown:
        """The words nearest to b - a + c."""
        a, b, c = map(query.word, "abc")
        found = self._model.analogy(a, b, c)
        chart = plot_scores, (f"{a} is to {b} as {c} is to", "score", found)
        data = {"answers": rows(found)} | self._guesses(found.from_spelling)
        return Shown(data, ["analogy", self._path, a, b, c], {"answers": chart})

    def axis(self, query: Query) -> Shown:
        """Words' places on the axis between two lists of words."""
        left, right, words = lists = [query.words(name) for name in _AXIS_BOXES]
        if not left or not right:
            raise popvec.SettingsError("Type a word, or several, for each end of the axis.")
        slips = check_boxes(self._model, dict(zip(_AXIS_BOXES.values(), lists)))
        found = popvec.bias(self._model, words or None, a=right, b=left)
        notes = {"Not in the model": found.summary["missing"], "Rare, and so unreliable": found.summary["rare"]}
        data = {
            "words": [{"word": row.word, "score": row.score} for row in found],
            "notes": [f"{why}: {', '.join(listed)}." for why, listed in notes.items() if listed],
        }
        command = ["bias", self._path, *words, "--group-a", ",".join(right), "--group-b", ",".join(left)]
        caption = [f"Left: {', '.join(left)}.", f"Right: {', '.join(right)}."]
        return Shown(data | slips, command, {"words": (plot_bias, found)}, caption)

    def _guesses(self, words: tuple[str, ...]) -> dict[str, Any]:
        """The page offers a near spelling in place of a guess, until it is asked for the guess."""
        if not words:
            return {"notes": []}
        data: dict[str, Any] = {"notes": [f"Not in the model, and so guessed from spelling: {', '.join(words)}."]}
        for word in reversed(words):
            slips = self._model.vocabulary.slips(word)[:5]
            if slips:
                data |= {"word": word, "suggestions": slips, "is_guess": True}
        return data

    def _add_contexts(self, shown: Shown, title: str, measure: str, ask: Callable[[], Any], are_known: bool) -> None:
        try:
            found = rows(ask()) if are_known else []
        except popvec.ModelError as error:
            shown.data |= {"contexts": [], "no_contexts": str(error)}
            return
        # Function words seldom come twice as often as by chance.
        telling = [row for row in found if all(row[key] >= 1 for key in row if key.startswith("ppmi"))]
        shown.data["contexts"] = (telling or found)[:_NEIGHBOURS]
        scores = [(row["word"], row[measure]) for row in shown.data["contexts"]]
        shown.charts["contexts"] = plot_scores, (title, measure.replace("_d", "D"), scores)


def check_boxes(model: popvec.Model, boxes: dict[str, list[str]]) -> dict[str, Any]:
    """Refuse a box that has only unknown words. For any other unknown word, give near spellings."""
    slips: dict[str, Any] = {}
    for box, words in boxes.items():
        unknown = [model.vocabulary.unknown(word) for word in [word for word in words if word not in model][:1]]
        if unknown and not any(word in model for word in words):
            raise popvec.UnknownWordError(unknown[0].word, unknown[0].suggestions, f"check the box “{box}”")
        if unknown and not slips:
            slips = {"word": unknown[0].word, "suggestions": unknown[0].suggestions}
    return slips


def _mapped(words: list[str], vectors: Any) -> list[dict[str, Any]]:
    """The first two principal components of the words' normalised vectors."""
    vectors = normalised(vectors.astype(np.float64))
    vectors -= vectors.mean(axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(vectors @ vectors.T)
    components = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)))[:, ::-1]  # the largest first
    places = np.pad(components, ((0, 0), (0, 1)))[:, :2]  # a single word has only one component
    return [{"word": word, "x": x, "y": y} for word, (x, y) in zip(words, places.tolist())]


def plot_scores(figure: Any, scored: tuple[str, str, list[tuple[str, float]]]) -> None:
    """A bar for each word, under a title and along a named scale."""
    title, scale, words = scored
    axes = listing(figure, [word for word, _ in words], label(title, 80), scale)
    axes.barh(range(len(words)), [score for _, score in words], color=BLUE)


def plot_map(figure: Any, places: list[dict[str, Any]]) -> None:
    """The first place is the word that was asked about."""
    figure.set_size_inches(6.5, 6)
    axes = figure.subplots()
    colours = [ORANGE, *[BLUE] * (len(places) - 1)]
    axes.scatter([place["x"] for place in places], [place["y"] for place in places], 14, colours)
    axes.set_title(f"The neighbourhood of {label(places[0]['word'])}", loc="left")
    axes.set_axis_off()
    label_points(axes, [(place["word"], place["x"], place["y"]) for place in places], size=9)
