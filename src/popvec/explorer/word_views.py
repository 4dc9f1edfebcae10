"""The views that need only the model."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

import popvec
from popvec.explorer.forms import View
from popvec.explorer.panels import Chart, Links, Panel, Shown, TablePanel
from popvec.explorer.query import Query, address
from popvec.explorer.selection import Selection
from popvec.options.wording import some_of
from popvec.results.findings import Cells, plain
from popvec.results.plots import BLUE, ORANGE, label, label_points, listing, name_the_ends
from popvec.runtime.arrays import normalised
from popvec.studies.bias import HEADINGS, headline_of, rare_words
from popvec.studies.declaration import WORD, WORD_LIST, Parameter
from popvec.studies.horizon import plot_horizon

_NEIGHBOURS = 20
_ON_THE_MAP = 40
_ANSWERS = 10
_CANDIDATES = 200


def completions(model: popvec.Model, start: str) -> list[str]:
    """The commonest words that begin with these letters."""
    start = start.casefold()
    return list(itertools.islice((word for word in model.words if word.casefold().startswith(start)), _ANSWERS))


def _word(query: Query, boxes: dict[str, Any]) -> Shown:
    model, typed = query.subject.model, boxes["word"]
    words = query.words_of(typed)
    rare_words(model.vocabulary, words)
    is_known = len(words) == 1 and not query.guessed
    near = model.similar(words, _ON_THE_MAP)
    rows = [{"word": row.word, "similarity": row.score} for row in near[:_NEIGHBOURS]]
    hint = "Words that are used like it. Spelling counts a little too."
    panels: list[Panel] = [
        _scored("neighbours", f"Words used like {typed}", hint, rows, _to_pairs({"similarity": typed}, rows))
    ]
    if is_known:
        ask = lambda: model.contexts(words[0], 2 * _NEIGHBOURS)  # noqa: E731
        panels.append(_contexts(query, "Typical contexts", "Words that occur near it.", ask, "log_dice", [typed]))
        horizon = popvec.horizon(model, words[0], _ON_THE_MAP)
        hint = "Each branch is one direction of its meaning. Spelling does not count here, so the similarities differ."
        panels.append(_drawn("horizon", "Horizon, by use alone", hint, horizon.records(), plot_horizon, horizon))
    vectors = np.vstack([normalised(model[words]).mean(axis=0), model[[row.word for row in near]]])
    places = _mapped([typed, *(row.word for row in near)], vectors)
    hint = "Its neighbourhood, flattened. Words that look close here may be apart in other directions."
    panels.append(_drawn("map", "Map", hint, places, plot_map, places))
    command = ["similar", query.subject.path, *words, "-n", _NEIGHBOURS]
    return Shown(query.text("word") or typed, panels, command=command, closing=_of_phrases(words))


def _pair(query: Query, boxes: dict[str, Any]) -> Shown:
    model, a, b = query.subject.model, boxes["a"], boxes["b"]
    words = {a: query.words_of(a), b: query.words_of(b)}
    rare_words(model.vocabulary, [*words[a], *words[b]])
    score = float(model.similarity(words[a], words[b]))
    panels: list[Panel] = []
    for name, own, other in (("only_a", a, b), ("only_b", b, a)):
        others = set(map(model.vocabulary.spelling, words[other]))
        near = [row for row in model.similar(words[own], _CANDIDATES) if row.word not in others]
        elsewhere = model.similarities(words[other], [row.word for row in near]).tolist() if near else []
        here, there = f"like {own}", f"like {other}"
        rows: Cells = [
            {"word": row.word, "difference": row.score - score_there, here: row.score, there: score_there}
            for row, score_there in zip(near, elsewhere)
            if row.score > score_there + 1e-6
        ]
        rows = sorted(rows, key=lambda row: -row["difference"] - row[here])[:_ANSWERS]
        hint, links = "How they differ: each word's similarity to both.", _to_pairs({here: own, there: other}, rows)
        meanings = {"difference": f"Its similarity to {own}, less that to {other}."}
        meanings |= dict.fromkeys([here, there], "Its similarity to that word: 1 is the same use, and 0 is unrelated.")
        panels.append(_scored(name, f"Like {own}, and unlike {other}", hint, rows, links, meanings))
    opening = [f"Their similarity is {score:.3f}, where 1 is the same use and 0 is unrelated."]
    shown = Shown(f"{a} and {b}: {score:.3f}", panels, opening, closing=_of_phrases(*words.values()))
    if len(words[a]) == len(words[b]) == 1:
        shown.command = ["similarity", query.subject.path, *words[a], *words[b], "--explain"]
        if not query.guessed:
            hint = "What makes them alike: the words that occur near both."
            ask = lambda: model.explain(words[a][0], words[b][0], 3 * _NEIGHBOURS)  # noqa: E731
            panels.append(_contexts(query, "Shared contexts", hint, ask, "score", [a, b]))
    return shown


def _analogy(query: Query, boxes: dict[str, Any]) -> Shown:
    model, (a, b, c) = query.subject.model, (boxes[name] for name in "abc")
    phrases = [query.words_of(typed) for typed in (a, b, c)]
    asked = {model.vocabulary.spelling(word) for words in phrases for word in words}
    terms: list[Any] = [words[0] if len(words) == 1 else normalised(model[words]).mean(axis=0) for words in phrases]
    found = [row for row in model.analogy(terms[0], terms[1], terms[2], _ANSWERS + len(asked)) if row.word not in asked]
    rows, heading = plain(found[:_ANSWERS]), f"{a} is to {b} as {c} is to…"
    rare_words(model.vocabulary, [word for words in phrases for word in words])
    meanings = {"score": "How well it answers, beside the other words. It is no similarity."}
    panel = _scored("answers", heading, "The words of the question are left out.", rows, _to_pairs({}, rows), meanings)
    command = [] if _of_phrases(*phrases) else ["analogy", query.subject.path, *terms]
    return Shown(heading, [panel], command=command, closing=_of_phrases(*phrases))


def _axis(query: Query, boxes: dict[str, Any]) -> Shown:
    """As `bias`, but that a phrase or a guessed word is placed too."""
    model = query.subject.model
    ends = [query.known_phrases(boxes[end]) for end in ("left", "right")]
    left, right = (list(end.values()) for end in ends)
    placed = query.known_phrases(boxes.get("words") or [row.word for row in _extremes(model, left, right)])
    rare_words(model.vocabulary, _joined([*placed.values(), *right, *left]))
    lower, upper = (some_of(list(end), 3) for end in ends)
    rows: Cells = []
    for typed, words in placed.items():
        low, high = (
            float(np.mean([model.similarity(words, it, plain=not query.guessed) for it in end]))
            for end in (left, right)
        )
        rows.append({"word": typed, "score": high - low, f"like {lower}": low, f"like {upper}": high})
    rows.sort(key=lambda row: -row["score"])
    chart = Chart(plot_axis, ([list(end) for end in ends], rows), list(placed))
    meanings = HEADINGS | {f"like {name}": "Its mean similarity to the words at that end." for name in (lower, upper)}
    panel = TablePanel(
        name="words", title="Words", rows=rows, links=_to_pairs({}, rows), chart=chart, meanings=meanings
    )
    spelling = "Spelling would bias this, so it does not count here. That is why Two words gives other similarities."
    means = _of_phrases(*left, *right, *placed.values())
    groups = ["--group-a", ",".join(_joined(right)) + ",", "--group-b", ",".join(_joined(left)) + ","]
    command = [] if means or query.guessed else ["bias", query.subject.path, *boxes.get("words", ()), *groups]
    closing = ["Spelling counts here, since a word had to be guessed from it." if query.guessed else spelling, *means]
    return Shown(f"From {lower} to {upper}", [panel], [headline_of(_joined(right), _joined(left))], command, closing)


def _extremes(model: popvec.Model, left: list[list[str]], right: list[list[str]]) -> Any:
    known = [[word for word in _joined(end) if word in model] for end in (left, right)]
    if not all(known):
        raise popvec.InputError("To find the extremes, each end needs a word that the model has. Name words to place.")
    return popvec.bias(model, a=known[1], b=known[0])


def _joined(phrases: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(word for words in phrases for word in words))


def _of_phrases(*phrases: list[str]) -> list[str]:
    several = dict.fromkeys(" and ".join(words) for words in phrases if len(words) > 1)
    return [f"The model has no one vector for them, so this takes the mean of {words}." for words in several]


def _to_pairs(partners: dict[str, str], rows: Cells) -> Links:
    """A word leads to its own page, and a similarity to that of the two words."""

    def link(number: int, column: str, value: Any) -> str | None:
        if column in partners:
            return address("pair", a=partners[column], b=rows[number]["word"])
        return address("word", word=value) if column == "word" else None

    return link


def _scored(
    name: str, title: str, hint: str, rows: Cells, links: Links, meanings: dict[str, str] | None = None
) -> TablePanel:
    """Its chart, which is for saving, has a bar for each word, of the length in the second column."""
    panel = TablePanel(
        name=name, title=title, hint=hint, rows=rows, links=links, is_wide=False, meanings=meanings or {}
    )
    if rows:
        scale, words = list(rows[0])[1], [row["word"] for row in rows]
        bars = title, scale, [(row["word"], row[scale]) for row in rows]
        panel.chart = Chart(plot_scores, bars, words, is_shown=False)
    return panel


def _drawn(name: str, title: str, hint: str, rows: Cells, plot: Any, drawn: Any) -> TablePanel:
    chart = Chart(plot, drawn, [row["word"] for row in rows])
    return TablePanel(name=name, title=title, hint=hint, rows=rows, chart=chart, has_table=False, is_wide=False)


def _contexts(query: Query, title: str, hint: str, ask: Callable[[], Any], scale: str, asked: list[str]) -> TablePanel:
    """The model's own counts are weighted by distance, and are no numbers of passages. So they are not shown."""
    try:
        found = plain(ask())
    except popvec.ModelError as error:
        return TablePanel(name="contexts", title=title, rows=[], empty=str(error), is_wide=False)
    # Function words seldom come twice as often as by chance.
    telling = [row for row in found if all(row[key] >= 1 for key in row if key.startswith("ppmi"))]
    near = {f"near {word}": word for word in asked if query.subject.corpus}
    rows = [{"word": row["word"], scale: row[scale]} | dict.fromkeys(near, "passages") for row in telling or found]

    def link(number: int, column: str, value: Any) -> str | None:
        if column in near:
            return Selection(near[column], near=rows[number]["word"]).address()
        return address("word", word=value) if column == "word" else None

    meanings = dict.fromkeys(near, "The passages in which the two stand near each other.")
    meanings["score"] = "How much it adds to their likeness."
    return _scored("contexts", title, hint, rows[:_NEIGHBOURS], link, meanings)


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


def plot_axis(figure: Any, placed: tuple[list[list[str]], Cells]) -> None:
    """A bar for each word, towards the end that it is nearer to."""
    (left, right), rows = placed
    axes = listing(figure, [row["word"] for row in rows], "", "score")
    scores = [row["score"] for row in rows]
    axes.barh(range(len(rows)), scores, color=[ORANGE if score > 0 else BLUE for score in scores])
    reach = 1.05 * max(map(abs, scores)) or 1
    axes.set_xlim(-reach, reach)
    name_the_ends(axes, ", ".join(left), ", ".join(right))


def plot_map(figure: Any, places: list[dict[str, Any]]) -> None:
    """The first place is the word that was asked about."""
    figure.set_size_inches(6.5, 6)
    axes = figure.subplots()
    colours = [ORANGE, *[BLUE] * (len(places) - 1)]
    axes.scatter([place["x"] for place in places], [place["y"] for place in places], 14, colours)
    axes.set_title(f"The neighbourhood of {label(places[0]['word'])}", loc="left")
    axes.set_axis_off()
    label_points(axes, [(place["word"], place["x"], place["y"]) for place in places], size=9)


def _box(label: str) -> Parameter:
    return Parameter(WORD, label, "A word or a phrase.")


def _list(label: str) -> Parameter:
    return Parameter(WORD_LIST, label, "Words or phrases, with commas between.")


VIEWS = {
    "word": View("Word", "Which words are used like this one, and which occur near it?", _word, {"word": _box("Word")}),
    "pair": View(
        "Two words",
        "What do two words share, and how do they differ?",
        _pair,
        {"a": _box("One word"), "b": _box("Another")},
    ),
    "analogy": View(
        "Analogy",
        "A is to B as C is to what?",
        _analogy,
        {"a": _box("This word"), "b": _box("is to this"), "c": _box("as this is to…")},
    ),
    "axis": View(
        "Axis",
        "Where do words lie between two lists?",
        _axis,
        {
            "left": _list("Words at one end"),
            "right": _list("Words at the other"),
            "words": _list("Words to place (or none, for the extremes)"),
        },
        {"words": None},
    ),
}
