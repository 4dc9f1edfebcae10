"""All the views by name, and the work behind them."""

import threading
from contextlib import suppress
from typing import Any

import numpy as np

import popvec
from popvec.explorer import study_views, text_views, word_views
from popvec.explorer.forms import View
from popvec.explorer.panels import Shown
from popvec.explorer.query import Query, address
from popvec.explorer.subject import Subject
from popvec.explorer.work import Latest, Work
from popvec.options.advice import followable
from popvec.options.notices import gathering_notes
from popvec.options.wording import counted, naming_labels, naming_parameters, some_of
from popvec.results.plots import as_svg

VIEWS = word_views.VIEWS | text_views.VIEWS | study_views.VIEWS

# These choose a part or a form of an answer, and so need no new work. Nor do the panels' own, which hold a full stop.
_OF_THE_ANSWER = ("csv", "svg", "html", "save", "panel", "page", "cancel", "token")
_LONG_AT_ONCE = 2
_KEPT = 24  # finished pieces of work of each kind, so that Back and the links to save need none again
_LABELS = {"where": "Part of the corpus", "field": "Field"}


class Views:
    """The views of one subject."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._long, self._short, self._turns = Latest(_KEPT), Latest(_KEPT), threading.Semaphore(_LONG_AT_ONCE)
        with gathering_notes() as notes:
            self.about = _about(subject)
        subject.notes[:] = map(followable, [*subject.notes, *notes])

    def answer(self, name: str, query: Query) -> Shown | dict[str, Any]:
        """A `page` that names itself will ask again, and is given the progress of unfinished work, or may `cancel`."""
        view, page = VIEWS[name], query.text("page") or f"thread {threading.get_ident()}"
        asked = [item for item in query.items if item[0] not in _OF_THE_ANSWER and "." not in item[0]]

        def begin() -> Work[Shown]:
            turns = self._turns if view.is_long else None
            return Work(lambda progress: _answer(view, Query(self.subject, asked, progress)), page, turns)

        key, works = (name, *sorted(asked, key=lambda item: item[0])), self._long if view.is_long else self._short
        while True:
            work = works.get(key, begin, lambda work: not work.is_cancelled)
            if "cancel" in query:
                work.leave(page)
                return {"cancelled": True}
            if work.wait(page):
                return work.result()
            if "page" in query:
                return {"pending": work.progress}

    def warm_up(self) -> None:
        """Load and make what first questions need, while the user reads the first page."""
        word = self.about["examples"][0]
        questions = {"word": {"word": word}, "passages": {"word": word}, "search": {"query": word}}
        questions |= {"timeline": {"word": word}, "senses": {"word": word}}
        if fields := self.about.get("suited", {}).get("fields"):
            questions["regress"] = {"word": word, "on": fields[0]}
        as_svg(word_views.plot_map, [{"word": word, "x": 0, "y": 0}])
        for name in (name for name in questions if name in self.about["views"]):
            with suppress(popvec.PopvecError):  # whoever asks will be told
                self.answer(name, Query(self.subject, questions[name].items()))


def _answer(view: View, query: Query) -> Shown:
    with naming_labels(_LABELS), naming_parameters(view.parameters), gathering_notes() as notes:
        shown = view.answer(query, query.arguments(view.parameters, view.defaults))
    shown.notes = list(dict.fromkeys(map(followable, [*shown.notes, *notes])))
    return shown


# The first page


def _about(subject: Subject) -> dict[str, Any]:
    """What there is, which views it can serve, what their boxes offer, and some questions to begin with."""
    model, words = subject.model, subject.model.words
    common_words = words[min(200, len(words) // 3) :][:400]  # the very commonest are function words
    examples = ([word for word in common_words if len(word) > 4 or not word.isascii()] or words)[:12]
    about: dict[str, Any] = {"name": subject.corpus_name or subject.name, "examples": examples}
    facts = [f"The model has vectors for {counted(len(model), 'word')}, in {model.dim} dimensions."]
    if subject.corpus and np.count_nonzero(subject.text.frequencies) > len(model):
        facts.append("The corpus's other words, such as the rarest, have passages but no vectors.")
    served = {"model"}
    if subject.corpus:
        about |= subject.fields.for_forms() | {"period": subject.dating.get("period")}
        served |= {"corpus", *(box for box, fields in about["suited"].items() if fields)}
        facts = [*_facts_of_corpus(subject, about), *facts]
    about["views"] = {name: view.form() for name, view in VIEWS.items() if view.needs in served}
    return about | {"facts": facts, "questions": _questions(about), "saving": subject.saving, "notes": subject.notes}


def _facts_of_corpus(subject: Subject, about: dict[str, Any]) -> list[str]:
    text, texts, moments = subject.text, len(subject.reader), about["moments"]
    documents, tokens = int(np.count_nonzero(text.lengths)), int(text.lengths.sum())
    facts = [f"{counted(texts, 'text')}, with {counted(tokens, 'token')}."]
    if documents > texts:
        facts.append(f"They were read as {counted(documents, 'document')}: paragraphs, or lines that stand alone.")
    case = "Letter case is kept" if text.settings.keep_case else "Letter case is ignored"
    stop_words = f"{counted(len(text.settings.stop_words), 'stop word')} left out" if text.settings.stop_words else ""
    stems = "words cut to their stems" if text.settings.stem else ""
    facts.append(", ".join(filter(None, [case, stop_words, stems])) + ".")
    if subject.fields.dates:
        span = " to ".join(dict.fromkeys([moments[0], moments[-1]]))
        facts.append(f"The dates are in the field {subject.fields.dates}: {span}.")
    groups = [name for name in about["suited"]["part field"] if name != "file"]
    if groups:
        facts.append(f"Fields by which to compare or choose: {some_of(groups, 12)}.")
    lacking = " or ".join(name for name, has in (("dates", moments), ("groups", groups)) if not has)
    if lacking:
        facts.append(f"There are no {lacking}. They can come from a table, with --metadata, or from --name-fields.")
    return facts


def _questions(about: dict[str, Any]) -> list[tuple[str, str]]:
    word, views = about["examples"][0], about["views"]
    questions: dict[str, tuple[str, dict[str, Any]]] = {
        "themes": ("What is this corpus about?", {"k": ""}),
        "word": (f"Which words are used like “{word}”?", {"word": word}),
        "passages": (f"Where is “{word}” used?", {"word": word}),
        "senses": (f"Which senses does “{word}” have?", {"word": word}),
        "timeline": (f"How did the use of “{word}” move?", {"word": word}),
    }
    if "change" in views:
        questions["change"] = "Which words changed their meaning?", {"by": about["suited"]["dates field"][0]}
    if "groups" in views:
        field = about["suited"]["groups field"][0]
        pair = [value for value, _ in about["values"][field][:2]]
        boxes: dict[str, Any] = {"by": field, "groups": pair}
        questions["describe"] = f"How much text has each {field}?", {"by": field}
        questions["keywords"] = f"Which words set {' and '.join(pair)} apart?", boxes
        questions["groups"] = f"Which words do {' and '.join(pair)} use differently?", boxes
    questions["report"] = "Make a report to hand over", {"by": next(iter(about.get("suited", {}).get("field", ())), "")}
    return [(text, address(name, boxes)) for name, (text, boxes) in questions.items() if name in views]
