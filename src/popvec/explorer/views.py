"""What each view shows, from the library's public calls. A view is a dict whose lists of rows are its tables."""

import bisect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

import popvec
from popvec.text.word_lists import has_separators, split_entries

Query = Mapping[str, str]
View = dict[str, Any]

LONGEST_WORD = 200
MOST_WORDS = 100
_NEIGHBOURS = 20
_ON_THE_MAP = 40
_COMPLETIONS = 10
_PASSAGES = 50


def _word(query: Query, name: str) -> str:
    word = query.get(name, "").strip()
    if not 0 < len(word) <= LONGEST_WORD:
        raise popvec.SettingsError(f"Type a word, of {LONGEST_WORD} letters at most.")
    return word


def _words(query: Query, name: str) -> list[str]:
    text = query.get(name, "")
    words = text.split()
    if has_separators(text):
        words = split_entries(text)
    if len(words) > MOST_WORDS or max(map(len, words), default=0) > LONGEST_WORD:
        raise popvec.SettingsError(f"A list has {MOST_WORDS} words at most, of {LONGEST_WORD} letters at most.")
    return words


def _rows(found: Any) -> list[dict[str, Any]]:
    return [row._asdict() for row in found]


class Views:
    """The views of one model and, if it is given, its text. Each takes the parameters of a request."""

    def __init__(self, model: popvec.Model, name: str, concordance: popvec.Concordance | None) -> None:
        self.model = model
        self.name = name
        self.concordance = concordance
        folded = [word.casefold() for word in model.words]
        self._ranks = np.array(sorted(range(len(folded)), key=folded.__getitem__))
        self._sorted = [folded[rank] for rank in self._ranks.tolist()]
        self.by_name: dict[str, Callable[[Query], View]] = {
            view.__name__: view
            for view in (
                self.about,
                self.complete,
                self.word,
                self.pair,
                self.analogy,
                self.axis,
                self.passages,
                self.timeline,
            )
        }

    def warm_up(self) -> None:
        """Ask one question now, since the first question about a model reads all of it."""
        with suppress(popvec.UnknownWordError, popvec.SettingsError):
            self.word({"word": self.model.words[len(self.model) // 2]})

    def about(self, _: Query) -> View:
        """The model's name and size, which views it can serve, and some words to try."""
        info = self.model.info()
        words = self.model.words
        common_words = words[min(200, len(words) // 3) :][:400]  # the very commonest are function words
        examples = [word for word in common_words if len(word) > 4 or not word.isascii()]
        return {
            "name": self.name,
            **{key: info[key] for key in ("words", "dim", "tokens")},
            "has_corpus": self.concordance is not None,
            "has_dates": self.concordance is not None and self.concordance.has_dates,
            "examples": (examples or words)[:12],
        }

    def complete(self, query: Query) -> View:
        """The commonest words that begin with the typed letters."""
        start = _word(query, "word").casefold()
        first, stop = (bisect.bisect_left(self._sorted, text) for text in (start, start + "\U0010ffff"))
        return {"words": [self.model.words[rank] for rank in np.sort(self._ranks[first:stop])[:_COMPLETIONS]]}

    def word(self, query: Query) -> View:
        """A word's neighbours, as a list and on a map, its horizon, and its contexts."""
        model = self.model
        word = _word(query, "word")
        near = model.similar(word, _ON_THE_MAP)
        is_known = word in model
        horizon = []
        notes = []
        if is_known:
            horizon = _rows(popvec.horizon(model, word, _ON_THE_MAP))
        else:
            notes = ["This word is not in the model, so its vector is a guess from its spelling."]
        view: View = {
            "neighbours": _rows(near[:_NEIGHBOURS]),
            "horizon": horizon,
            "map": _mapped([word, *(row.word for row in near)], model),
            "notes": notes,
        }
        return view | self._contexts(lambda: model.contexts(word, 2 * _NEIGHBOURS), is_known)

    def pair(self, query: Query) -> View:
        """The similarity of two words, and the contexts that they share."""
        model = self.model
        a = _word(query, "a")
        b = _word(query, "b")
        score = model.similarity(a, b)
        view = {"similarity": [{"a": a, "b": b, "score": float(score)}], "notes": _guessed(score.from_spelling)}
        return view | self._contexts(lambda: model.explain(a, b, 3 * _NEIGHBOURS), not score.from_spelling)

    def _contexts(self, ask: Callable[[], Any], are_known: bool) -> View:
        if not are_known:
            return {"contexts": []}
        try:
            rows = _rows(ask())
        except popvec.ModelError as error:
            return {"contexts": [], "no_contexts": str(error)}
        # Function words score high by their number alone. They seldom come twice as often as by chance.
        telling = [row for row in rows if all(row[key] >= 1 for key in row if key.startswith("ppmi"))]
        return {"contexts": (telling or rows)[:_NEIGHBOURS]}

    def analogy(self, query: Query) -> View:
        """The words nearest to b - a + c."""
        found = self.model.analogy(_word(query, "a"), _word(query, "b"), _word(query, "c"))
        return {"answers": _rows(found), "notes": _guessed(found.from_spelling)}

    def axis(self, query: Query) -> View:
        """Words' places on the axis between two lists of words."""
        left, right, words = (_words(query, name) for name in ("left", "right", "words"))
        if not left or not right:
            raise popvec.SettingsError("Type some words for each end of the axis.")
        found = popvec.bias(self.model, words or None, a=right, b=left)
        notes = {"Not in the model": found.summary["missing"], "Rare, and so unreliable": found.summary["rare"]}
        return {
            "words": [{"word": row.word, "score": row.score} for row in found],
            "notes": [f"{why}: {', '.join(listed)}." for why, listed in notes.items() if listed],
        }

    def passages(self, query: Query) -> View:
        """Passages of the text that hold a word, and its frequency there."""
        corpus = self._corpus()
        word = _word(query, "word")
        return {"passages": _rows(corpus.passages(word, _PASSAGES)), "frequency": corpus.frequency(word)}

    def timeline(self, query: Query) -> View:
        """How often a word occurs in each period of the text."""
        return {"periods": _rows(self._corpus().timeline(_word(query, "word")))}

    def _corpus(self) -> popvec.Concordance:
        if self.concordance is None:
            raise popvec.SettingsError("This needs the text. Start the explorer with --corpus INPUT.")
        return self.concordance


def _guessed(words: tuple[str, ...]) -> list[str]:
    if not words:
        return []
    return [f"Not in the model, and so guessed from spelling: {', '.join(words)}."]


def _mapped(words: list[str], model: popvec.Model) -> list[dict[str, Any]]:
    """The first two principal components of the words' normalised vectors."""
    vectors = np.array([model[word] for word in words], np.float64)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    vectors -= vectors.mean(axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(vectors @ vectors.T)
    components = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)))[:, ::-1]  # the largest first
    places = np.pad(components, ((0, 0), (0, 1)))[:, :2]  # a single word has only one component
    return [{"word": word, "x": x, "y": y} for word, (x, y) in zip(words, places.tolist())]
