"""The views of the text as it was read: passages, single documents and time lines."""

import numpy as np

import popvec
from popvec.corpus import periods
from popvec.corpus.passages import MOST_REACH, REACH
from popvec.corpus.targets import Target, find_targets
from popvec.explorer.query import Query, Shown, flags, rows
from popvec.explorer.subject import Subject
from popvec.options import checks
from popvec.runtime.arrays import Array
from popvec.studies.change.shown import plot_timeline
from popvec.text.fields.values import value_key

PAGE = 50
_WIDER = "The command below lists more uses, since it cannot filter by a nearby word or by one document."
_LONGEST_DOCUMENT = 200_000  # bytes shown


class TextViews:
    """Each public method is a view."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def passages(self, query: Query) -> Shown:
        """A page of a word's uses: in some years, in a value of a field, in one document, or near another word."""
        text, word = self._subject.text, query.word("word")
        (target,) = find_targets(text.collection, [word])
        chosen = target.take(self._passing(target, query))
        data = page_of(chosen, query, text) | {"frequency": len(target.places)}
        if not len(target.places):
            data |= {"word": word, "suggestions": text.collection.vocabulary.unknown(word).suggestions}
        bounds = {">=": query.number("from"), "<=": query.number("to")}
        where = [f"{text.dates.name}{sign}{year}" for sign, year in bounds.items() if year is not None]
        if query.text("field") and query.text("value"):
            where.append(f"{query['field']}{'!=' if query.text('except') else '='}{query['value']}")
        command = ["concordance", *self._subject.text_flags(with_tokens=True), "--word", word, *flags({"where": where})]
        if query.text("near") or query.text("id"):
            return Shown(data | {"command_is_wider": True}, command, caption=[_WIDER])
        return Shown(data, command)

    def document(self, query: Query) -> Shown:
        """One document's text, by its id."""
        records = self._subject.text.collection.records
        try:
            record = records.ids.index(query.get("id", ""))
        except ValueError:
            raise popvec.InputError("The corpus has no document of that id.") from None
        return Shown({"document": [{"id": query["id"], "text": records.beginning(record, _LONGEST_DOCUMENT)}]})

    def timeline(self, query: Query) -> Shown:
        """How often a word occurs in each period, and how its use moves."""
        text, word = self._subject.text, query.word("word")
        if not text.frequency(word):
            suggestions = text.collection.vocabulary.unknown(word).suggestions
            return Shown({"periods": [], "frequency": 0, "word": word, "suggestions": suggestions})
        timeline = text.timeline(word)
        data = {
            "periods": [moment | years_of(moment["label"]) for moment in rows(timeline)],
            "frequency": text.frequency(word),
        }
        if not timeline:
            return Shown(data)
        first = years_of(timeline[0].label)
        dating = {"by": text.dates.name, "period": first["to"] - first["from"] + 1, "start": first["from"]}
        command = [
            "change",
            *self._subject.text_flags(),
            "--model",
            self._subject.path,
            *flags(dating),
            "--word",
            word,
        ]
        return Shown(data, command, {"periods": (plot_timeline, timeline)}, [f"The use of {word} over time."])

    def _passing(self, target: Target, query: Query) -> Array:
        text = self._subject.text
        collection = text.collection
        records = collection.records_at(target.places)
        passes = np.ones(len(records), np.bool_)
        first, last = query.number("from"), query.number("to")
        if first is not None or last is not None:
            years = np.append(periods.years(text.dates.required("by")), np.nan)[text.dates.codes[records]]
            passes &= (years >= (-np.inf if first is None else first)) & (years <= (np.inf if last is None else last))
        if query.text("field") and query.text("value"):
            columns = [column for column in collection.other_columns if column.name == query["field"]]
            if not columns:
                raise popvec.InputError(f"The corpus has no field {query['field'][:60]!r} of few values.")
            is_value = np.array([value_key(value) == value_key(query["value"]) for value in columns[0].values])
            passes &= np.append(is_value ^ bool(query.text("except")), False)[columns[0].codes[records]]
        if query.text("id"):
            passes &= np.array([collection.records.ids[record] == query["id"] for record in records], np.bool_)
        if query.text("near"):
            (other,) = find_targets(collection, [query.word("near")])
            window, ends = self._subject.model.settings.window or 10, collection.stream.ends
            starts = np.searchsorted(other.places, np.maximum(target.places - window, ends[records]))
            stops = np.searchsorted(other.places, np.minimum(target.places + window, ends[records + 1]), "right")
            passes &= stops > starts
        return np.flatnonzero(passes)


def page_of(uses: Target, query: Query, text: popvec.Concordance) -> dict[str, object]:
    """The page of these uses that the query asks for, as wide as it asks."""
    offset = checks.whole_number("offset", query.number("offset") or 0, least=0)
    reach = checks.whole_number("context", query.number("context") or REACH, most=MOST_REACH)
    shown = uses.take(np.arange(len(uses.places))[offset : offset + PAGE])
    ids = [text.collection.records.ids[record] for record in text.collection.records_at(shown.places)]
    passages = [passage | {"id": id} for passage, id in zip(rows(text.passages_of(shown, reach)), ids)]
    return {"passages": passages, "matching": len(uses.places), "offset": offset, "page": PAGE, "context": reach}


def years_of(label: str) -> dict[str, int]:
    """The first and last year of a period, from its name."""
    first, _, last = label.partition(" to " if label.startswith("-") else "-")
    return {"from": int(first), "to": int(last or first)}
