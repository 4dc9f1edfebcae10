"""The views of the text as it was read: passages, whole texts, time lines and search."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import popvec
from popvec.corpus import periods
from popvec.corpus.targets import Target, find_targets
from popvec.explorer.forms import View
from popvec.explorer.panels import Chart, PassagePanel, Shown, TablePanel, address
from popvec.explorer.query import PART, Query
from popvec.explorer.subject import Subject, flags
from popvec.options.notices import warn
from popvec.options.wording import counted
from popvec.results.findings import Cells
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Listener
from popvec.studies.change.shown import plot_timeline
from popvec.studies.declaration import DATES_FIELD, PERIOD, WORD, Parameter
from popvec.studies.search.rows import plot_hits
from popvec.text.blocks import tokens_of_texts
from popvec.text.fields.values import means_missing
from popvec.text.kept.fields import fields_of

_HITS = 200
_COMMON_SHARE = 0.002  # of the tokens; such words of a query are not worth marking


def within_period(subject: Subject, field: str, first: object, last: object) -> dict[str, Any]:
    """The boxes that choose the periods from one to another, by their names."""
    boxes = {"from": periods.ends_of(str(first))[0], "to": periods.ends_of(str(last))[1]}
    return boxes | {"dates": None if field == subject.fields.dates else field}


def reading(subject: Subject, record: int, words: Iterable[str]) -> str:
    """The address of a record in its whole text, with these words marked."""
    return address("document", record=record, word=", ".join(words) or None)


def _matches(query: Query, boxes: dict[str, Any]) -> tuple[Target, int]:
    """A word's uses that pass the filters, and how many it has in all."""
    text, uses = query.subject.text, query.uses_of(boxes["word"])
    records = text.records_at(uses.places)
    passes = query.are_in_part(records)
    if "near" in boxes:
        passes = passes & _are_near(query.subject, uses, query.uses_of(boxes["near"]).places, records)
    return uses.take(passes), len(records)


def _are_near(subject: Subject, uses: Target, others: Array, records: Array) -> Array:
    window, ends = subject.model.settings.window or 10, subject.text.stream.ends
    starts = np.searchsorted(others, np.maximum(uses.places - window, ends[records]))
    stops = np.searchsorted(others, np.minimum(uses.places + uses.lengths - 1 + window, ends[records + 1]), "right")
    own = np.searchsorted(others, uses.places + uses.lengths) - np.searchsorted(others, uses.places)
    return stops - starts > own


def _passages(query: Query, boxes: dict[str, Any], _: object) -> Shown:
    subject, word = query.subject, boxes["word"]
    uses, frequency = _matches(query, boxes)
    panel = PassagePanel(name="passages", title="Passages", subject=subject, uses=uses)
    panel.empty = "None of its uses passes these filters."
    if "near" in boxes:  # which no command can ask for
        return Shown(
            word, [panel], [f"{len(uses.places):,} of its {counted(frequency, 'use')} are near {boxes['near']}."]
        )
    command = ["concordance", *subject.inputs, *subject.reading_flags, *subject.token_flags, "--word", word]
    opening = f"{len(uses.places):,} of its {counted(frequency, 'use')}."
    return Shown(word, [panel], [opening], [*command, *flags({"where": query.where()})])


def _document(query: Query, boxes: dict[str, Any], _: object) -> Shown:
    subject, place, record = query.subject, query.number("at"), query.number("record")
    text, reader = subject.text, subject.reader
    uses = _matches(query, boxes)[0] if "word" in boxes else Target("", *np.empty((3, 0), np.int64))
    if place is not None:
        record = int(text.records_at(np.array(place)))
    elif record is None:
        record = reader.record_of(query.text("id") or "")
    if not 0 <= record < len(text.records):
        raise popvec.InputError("The corpus has no such document.")
    whole, start = reader.whole_text(record), text.stream.ends[record] if place is None else place
    number = int(np.searchsorted(uses.places, start))
    has_match = number < len(uses.places) and text.records_at(uses.places[number]) == record
    place = int(uses.places[number]) if has_match else None
    paragraphs, part, parts = reader.part(record, place, uses, query.number("part"))

    kept = query.only(["word", "near", *PART])
    steps = {"Previous match": number - 1, "Next match": number + int(has_match)}
    links = {
        name: address("document", kept, at=uses.places[at]) for name, at in steps.items() if 0 <= at < len(uses.places)
    }
    pages = {"Beginning": 0, "Earlier": part - 1, "Later": part + 1, "End": parts - 1}
    here = kept | query.only(["at", "record", "id"])
    (fields,) = fields_of(text.text.fields, np.array([record]))
    opening = [f"Match {number + 1:,} of {len(uses.places):,}."] if has_match else []
    more = {
        "fields": {name: value for name, value in fields.items() if value and name not in ("file", "folder")},
        "paragraphs": [{"pieces": it.pieces, "is_marked": it.record == record and len(whole) > 1} for it in paragraphs],
        "at": place,
        "matches": links,
        "parts": {name: address("document", here, part=at) for name, at in pages.items() if part != at in range(parts)},
    }
    heading = fields.get("file") if len(whole) > 1 else None
    opening += [f"Part {part + 1} of {parts} of this text."] * (parts > 1)
    return Shown(heading or text.records.ids[record], opening=opening, more={"document": more})


def _timeline(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    subject, word, where = query.subject, boxes["word"], query.where()
    by, period = boxes.get("by") or subject.fields.dates, boxes.get("period") or subject.dating.get("period")
    corpus, (uses, _) = query.part(), _matches(query, boxes)
    dates = subject.text.column(by or "date").required("by")
    is_undated = np.array([*map(means_missing, dates.values), True])[dates.codes[subject.text.records_at(uses.places)]]
    if is_undated.any():
        warn(f"{is_undated.sum():,} of its {counted(len(is_undated), 'use')} have no {dates.name}, and are not shown.")

    def survey() -> popvec.Concordance:
        return popvec.Concordance(subject.model, corpus, by=by, period=period, progress=progress, **subject.resources)

    moments = subject.kept.get(("time lines", by, period, *where), survey).timeline(word) if len(uses.places) else []
    asked = flags({"by": by, "period": period, "word": word, "where": where})
    rows: Cells
    if moments:
        rows = [
            {"period": it.label, "uses": it.frequency, "rate": it.rate, "neighbours": it.neighbours} for it in moments
        ]
        chart = Chart(plot_timeline, moments, [word for moment in moments for word in moment.neighbours])
        opening = "Its use in each period, between its earlier and later use. Any word shifts here: Change tests it."
        command = ["change", *subject.inputs, *subject.reading_flags, "--model", subject.path, *asked]
    else:
        length = period or periods.periods_of(corpus.collection.column(dates.name), None).length
        start = 0 if period is None and isinstance(length, int) else None
        found: Any = popvec.describe(corpus, by=by, period=length, start=start, words=[word], **subject.resources)
        rows = [{"period": row.group, "uses": row.uses, "rate": row.rate} for row in found]
        chart = Chart(found.presentation.plot, found)
        opening = "Only its counts are shown, since its uses do not span periods enough to follow its meaning."
        command = ["describe", *subject.inputs, *subject.reading_flags, *subject.token_flags, *asked]

    def link(number: int, column: str, value: Any) -> str:
        if column == "neighbours":
            return address("word", word=value)
        name = rows[number]["period"]
        return address("passages", query.only(PART), within_period(subject, dates.name, name, name), word=word)

    hint = "The rate is its uses in a million tokens."
    panel = TablePanel(name="periods", title="Time line", hint=hint, rows=rows, links=link, chart=chart)
    return Shown(word, [panel], [opening], command)


def _search(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    subject, corpus, where, typed = query.subject, query.part(), query.where(), boxes["query"]
    index = subject.kept.get(
        ("index", *where), lambda: popvec.SearchIndex(subject.model, corpus, progress=progress, **subject.resources)
    )
    found, text = index.search(typed, _HITS), subject.text
    tokens = list(dict.fromkeys(tokens_of_texts([typed], text.settings)[0]))
    sizes = {token: len(target.places) for token, target in zip(tokens, find_targets(text, tokens))}
    known = [token for token in tokens if sizes[token]]
    marked = [token for token in known if sizes[token] < _COMMON_SHARE * text.size] or known

    def link(number: int, column: str, _: object) -> str | None:
        return reading(subject, subject.reader.record_of(found[number].id), marked) if column == "id" else None

    chart = Chart(plot_hits, found, is_shown=False) if found else None
    panel = TablePanel(name="hits", title="Documents", rows=found.records(), links=link, chart=chart)
    opening = f"The best {counted(len(found), 'document')}, by their own words and by words of like meaning."
    source = [*flags({"corpus": subject.inputs}), *subject.reading_flags, *flags({"where": where})]
    shown = Shown(typed, [panel], [opening], ["search", subject.path, typed, *source, "-n", _HITS])
    for token in [token for token in tokens if not sizes[token]][:1]:
        shown.more = {"word": token, "suggestions": text.vocabulary.slips(token)[:5]}
    return shown


_ASKED = {"word": Parameter(WORD, "Word", "A word, a phrase, a pattern like immigr*, or forms with commas between.")}
_USES = _ASKED | {"near": Parameter(WORD, "Near the word", "Only the uses that have this word in their window.")}
_DATING = {"by": Parameter(DATES_FIELD, "Field of dates", "The field of years or dates.", minor=True), "period": PERIOD}
_QUERY = {"query": vars(popvec.SearchIndex.search)["study"].parameters["query"]}

VIEWS = {
    "passages": View("Passages", "Where is a word used?", _passages, _USES, {"near": None}, "corpus"),
    "timeline": View(
        "Time line",
        "How common was a word in each period, and what company did it keep?",
        _timeline,
        _ASKED | _DATING,
        dict.fromkeys(_DATING),
        "dates field",
        chosen=("by",),
    ),
    "search": View("Search", "Which documents answer a query?", _search, _QUERY, needs="corpus"),
    "document": View("", "", _document, _USES, dict.fromkeys(_USES), "corpus"),
}
