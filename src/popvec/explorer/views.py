"""All the views by name, and the work behind them."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import popvec
from popvec.explorer.query import Query, Shown
from popvec.explorer.study_views import StudyViews
from popvec.explorer.subject import Subject
from popvec.explorer.text_views import TextViews
from popvec.explorer.word_views import WordViews
from popvec.explorer.work import Work, Works
from popvec.options.notices import gathering_notes
from popvec.runtime.progress import Listener

# These choose a part or a form of an answer, and so need no new work.
_OF_THE_ANSWER = ("csv", "svg", "save", "wait", "cancel", "guess", "sense", "offset", "context")
_MOST_LISTED_VALUES = 300
_PATIENCE = 0.3  # seconds before a page that will ask again is told of the progress


class Views:
    """The views of one subject, which may still be being built or read."""

    def __init__(self, prepare: Callable[[Listener], Subject]) -> None:
        self._prepare = prepare
        self._studies = Works[Shown]()
        self._quick: dict[str, Callable[[Query], Shown]] = {}
        self._slow: dict[str, Callable[[Query, Listener], Shown]] = {}
        self.preparing = Work(self._prepared)

    def answer(self, name: str, query: Query) -> Shown | None:
        """None if there is no such view. With `wait=no`, unfinished work gives its progress, under "pending"."""
        patience = _PATIENCE if query.get("wait") == "no" else None
        if self.preparing.is_cancelled and "cancel" not in query and self.preparing.wait(0):
            self.preparing = Work(self._prepared)
        if not self.preparing.wait(0) and "cancel" in query:
            self.preparing.is_cancelled = True
        elif not self.preparing.wait(patience):
            return Shown({"pending": self.preparing.progress})
        subject = self.preparing.result()
        if name == "about":
            return Shown(_about(subject))
        if name in self._quick:
            return self._quick[name](query)
        if name not in self._slow:
            return None

        key = name, *sorted(item for item in query.items() if item[0] not in _OF_THE_ANSWER)
        if "cancel" in query:
            self._studies.cancel(key)
            return Shown({"cancelled": True})
        work = self._studies.find_or_begin(key, lambda progress: _noted(self._slow[name], query, progress))
        if not work.wait(patience):
            return Shown({"pending": work.progress})
        shown = work.result()
        if shown.paging:
            return replace(shown, data=shown.data | shown.paging(query))
        return shown

    def _prepared(self, progress: Listener) -> Subject:
        with gathering_notes() as notes:
            subject = self._prepare(progress)
        subject.notes = notes
        self._quick = _views_of(WordViews(subject)) | _views_of(TextViews(subject))
        self._slow = _views_of(StudyViews(subject))
        with suppress(popvec.PopvecError):  # the first question about a model reads all of it
            self._quick["word"](Query(word=subject.model.words[len(subject.model) // 2]))
        return subject


def _views_of(group: object) -> dict[str, Any]:
    return {name: method for name, method in inspect.getmembers(group, inspect.ismethod) if not name.startswith("_")}


def _noted(view: Callable[[Query, Listener], Shown], query: Query, progress: Listener) -> Shown:
    with gathering_notes() as notes:
        shown = view(query, progress)
    shown.data["notes"] = notes
    return shown


def _about(subject: Subject) -> dict[str, Any]:
    """The model's name and size, which views it can serve, the corpus's fields, and some words to try."""
    info, words, text = subject.model.info(), subject.model.words, subject.concordance
    common_words = words[min(200, len(words) // 3) :][:400]  # the very commonest are function words
    examples = [word for word in common_words if len(word) > 4 or not word.isascii()]
    columns = [column for column in (text.collection.other_columns if text else ()) if len(column.values) > 1]
    text_fields = text.collection.settings.field if text else ()
    return {
        "name": subject.name,
        **{key: info[key] for key in ("words", "dim", "tokens")},
        "has_corpus": text is not None,
        "has_dates": text is not None and text.has_dates,
        "date_field": text.dates.name if text and text.has_dates else None,
        "fields": [
            {"name": column.name, "count": len(column.values), "values": sorted(column.values[:_MOST_LISTED_VALUES])}
            for column in columns
            if column.name not in text_fields
        ],
        "saving": subject.saving,
        "notes": subject.notes,
        "examples": (examples or words)[:12],
    }
