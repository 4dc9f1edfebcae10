"""The views that run an analysis. They take time, so each reports its progress."""

import functools
import threading
from typing import Any

import numpy as np

import popvec
from popvec.corpus.targets import Target, find_targets
from popvec.explorer.query import Query, Shown, flags, rows
from popvec.explorer.subject import Subject
from popvec.explorer.text_views import page_of, years_of
from popvec.explorer.word_views import check_boxes
from popvec.runtime.progress import Listener
from popvec.studies.change.shown import plot_changes, plot_differences, plot_every_word, word_scores
from popvec.studies.scale import plot_documents, plot_groups
from popvec.studies.search.rows import plot_hits
from popvec.studies.senses import plot_senses

_RANKED = 30
_AT_EACH_END = 15


class StudyViews:
    """Each public method is a view."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._index: popvec.SearchIndex | None = None
        self._indexing = threading.Lock()

    def change(self, query: Query, progress: Listener) -> Shown:
        """The words whose use changed most, and every word's score."""
        if query.number("period") is None:
            raise popvec.SettingsError("Type the number of years in a period.")
        return self._ranking("change", query, progress)

    def groups(self, query: Query, progress: Listener) -> Shown:
        """The words that groups use most differently, and every word's score."""
        return self._ranking("compare", query, progress)

    def senses(self, query: Query, progress: Listener) -> Shown:
        """A word's senses, with their shares in each group or period."""
        subject, word = self._subject, query.word("word")
        if not subject.text.frequency(word):
            raise subject.text.collection.vocabulary.unknown(word)
        asked = {"k": query.number("k"), "by": query.text("by"), "period": query.number("period")}
        found = popvec.senses(subject.source, word, model=subject.model, progress=progress, **asked, **subject.reading)  # type: ignore[arg-type]
        command = ["senses", *subject.text_flags(), "--model", subject.path, "--word", word, *flags(asked)]
        senses = [
            {name: row[name] for name in ("sense", "share", "uses", "neighbours", "shares")} for row in found.records()
        ]
        shown = Shown({"senses": senses, "methods": found.methods()}, command, {"senses": (plot_senses, found)})
        shown.paging = functools.partial(self._passages_of_sense, word, found)
        return shown

    def scale(self, query: Query, progress: Listener) -> Shown:
        """The documents at both ends of a scale, and the means of groups or periods."""
        subject, low, high = self._subject, query.words("low"), query.words("high")
        if not low or not high:
            raise popvec.SettingsError("Type a word, or several, for each end of the scale.")
        slips = check_boxes(subject.model, {"Words at the low end": low, "Words at the high end": high})
        asked: dict[str, Any] = {"by": query.text("by"), "period": query.number("period"), "unit": query.text("unit")}
        found = popvec.scale(subject.model, subject.source, low, high, progress=progress, **asked, **subject.reading)
        ranked = sorted((row for row in found.records() if row["score"] is not None), key=lambda row: -row["score"])
        del ranked[_AT_EACH_END:-_AT_EACH_END]
        groups = found.groups.records()
        if found.summary["times"]:
            groups = [group | years_of(group["group"]) for group in groups]
        ends = {"low": ",".join(low), "high": ",".join(high)}
        return Shown(
            {"documents": ranked, "groups": groups, "methods": found.methods()} | slips,
            ["scale", subject.path, *subject.text_flags(), *flags(ends | asked)],
            {"documents": (plot_documents, found), "groups": (plot_groups, found.groups)},
            [f"Low: {', '.join(low)}.", f"High: {', '.join(high)}."],
        )

    def search(self, query: Query, progress: Listener) -> Shown:
        """The documents that best answer a query."""
        subject, text = self._subject, query.word("query")
        with self._indexing:
            if self._index is None:
                self._index = popvec.SearchIndex(subject.model, subject.source, progress=progress, **subject.reading)
        found = self._index.search(text, 20)
        data: dict[str, Any] = {"hits": found.records()}
        for word in [word for word in text.split() if word.isalpha() and not subject.text.frequency(word)][:1]:
            data |= {"word": word, "suggestions": subject.text.collection.vocabulary.slips(word)[:5]}
        corpus = flags({"corpus": subject.corpus}) + subject.text_flags()[len(subject.corpus) :]
        return Shown(data, ["search", subject.path, text, *corpus, "-n", 20], {"hits": (plot_hits, found)})

    def _ranking(self, name: str, query: Query, progress: Listener) -> Shown:
        subject = self._subject
        asked: dict[str, Any] = {
            "by": query.word("by"),
            "period": query.number("period"),
            "unit": query.text("unit"),
            "control": [field for field in (query.text("control"), query.text("control2")) if field] or None,
            "n": _RANKED,
        }
        found = getattr(popvec, name)(
            subject.source, model=subject.model, progress=progress, **asked, **subject.reading
        )
        ranking = [
            {
                key: value
                for key, value in row.items()
                if not key.startswith("passages") and key not in ("timeline", "senses")
            }
            for row in found.records()
        ]
        summary = found.summary
        data = {"ranking": ranking, "every_word": rows(word_scores(found)), "methods": found.methods()}
        charts: dict[str, Any] = {
            "ranking": (plot_changes if name == "change" else plot_differences, found),
            "every_word": (plot_every_word, found),
        }
        sides = ", ".join(map(str, summary.get("groups") or summary["periods"]))
        command = [name, *subject.text_flags(), "--model", subject.path, *flags(asked)]
        return Shown(data | {"sides": len(summary.get("groups", ()))}, command, charts, [f"By {asked['by']}: {sides}."])

    def _passages_of_sense(self, word: str, found: Any, query: Query) -> dict[str, object]:
        """The analysis read the same text in the same way, so its uses are the target's, in order."""
        sense = query.number("sense") or 1
        target: Target = find_targets(self._subject.text.collection, [word])[0]
        chosen = np.flatnonzero([use.sense == sense for use in found.uses])
        return page_of(target.take(chosen), query, self._subject.text) | {"sense": sense}
