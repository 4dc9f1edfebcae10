"""The views of the text as it was read: passages, whole texts, time lines, search, and the user's own categories."""

from typing import Any

import numpy as np

import popvec
from popvec.corpus import periods
from popvec.corpus.targets import find_targets
from popvec.explorer.asking import ask, parameters_of, ranking
from popvec.explorer.forms import DICTIONARY_BOX, View
from popvec.explorer.order import Order
from popvec.explorer.panels import Chart, PassagePanel, Shown, TablePanel
from popvec.explorer.query import Query, address
from popvec.explorer.selection import Listing, Selection
from popvec.options import checks
from popvec.options.notices import warn
from popvec.options.wording import counted, some_of
from popvec.results.counted import Counted
from popvec.results.findings import Cells
from popvec.studies.change.shown import plot_timeline
from popvec.studies.concordance import headline_of
from popvec.studies.declaration import DATES_FIELD, PERIOD, WORD, Parameter
from popvec.studies.scale import Scale
from popvec.text.blocks import tokens_of_texts
from popvec.text.dictionaries import Category, category_named
from popvec.text.kept.fields import fields_of


def _passages(query: Query, _: object) -> Shown:
    selection = Selection.of(query)
    if not (selection.word or selection.study) and len(query.dictionary or ()) > 1:
        raise checks.refusal(
            "word", f"must name one of the ticked categories: {some_of(list(query.dictionary or ()))}."
        )
    if selection == Selection():
        raise checks.refusal("word", "is empty. Fill it in.")
    panel = PassagePanel(name="passages", title="Passages", selection=selection, query=query, empty="There are none.")
    listing = panel.listing
    shown = Shown(selection.word or "Documents", [panel], command=listing.command(), limits=listing.limits())
    if listing.asked and shown.command == listing.asked.command:
        shown.before_command = "These come from the study:"
    if listing.uses is None:
        shown.opening = [f"There {'is' if len(listing) == 1 else 'are'} {counted(len(listing), 'document')}."]
        return shown
    shown.opening = [headline_of([listing.uses])]
    if len(listing) < listing.everywhere:
        everywhere = Selection(selection.word, dictionary=selection.dictionary).address()
        shown.links = [(f"The whole corpus has {counted(listing.everywhere, 'use')}", everywhere)]
    return shown


def _document(query: Query, _: object) -> Shown:
    """An `item` of a selection, or else a `record`, in its whole text."""
    text, reader, selection = query.subject.text, query.subject.reader, Selection.of(query)
    listing, item, record = Listing(selection, query), query.number("item"), query.number("record")
    if item is None and record is not None and listing.uses and record in listing.records:
        item = int(np.argmax(listing.records == record))
    if item is not None and 0 <= item < len(listing):
        record = int(listing.records[item])
    elif item is not None or record is None or not 0 <= record < len(text.records):
        raise popvec.InputError("The corpus has no such document.")
    place, length = (None, 0) if item is None else listing.place(item)
    place, whole = place if length else None, reader.whole_text(record)
    paragraphs, part, parts = reader.part(record, place, listing.marked_around(item), query.number("part"))

    order = Order.of(query)
    opening, steps = ([], {}) if item is None else _place_in_list(item, listing, order, query)
    opening += [f"Part {part + 1} of {parts} of this text."] * (parts > 1)
    here = {"item": item, **order.boxes()} if item is not None else {"record": record}
    pages = {
        "Beginning": (0, "beginning"),
        "Earlier": (part - 1, "end"),
        "Later": (part + 1, "beginning"),
        "End": (parts - 1, "end"),
    }
    (fields,), name = fields_of(text.text.fields, np.array([record])), reader.name_of(record)
    if len(whole) == 1 and text.records.ids[record] != name:
        fields = {"id": text.records.ids[record]} | fields
    document = {
        "fields": {name: value for name, value in fields.items() if value and name not in ("file", "folder")},
        "paragraphs": [it._asdict() | {"is_marked": it.record == record and len(whole) > 1} for it in paragraphs],
        "at": place,
        "matches": steps,
        "parts": {
            name: f"{selection.address('document', **here, part=at) if at != part else ''}#{anchor}"
            for name, (at, anchor) in pages.items()
            if at in range(parts)
        },
    }
    return Shown(name, opening=opening, more={"document": document})


def _place_in_list(item: int, listing: Listing, order: Order, query: Query) -> tuple[list[str], dict[str, str]]:
    """In words; and the addresses of the items before and after it."""
    selection, items = listing.selection, list(range(len(listing)))
    if order.boxes() and listing.asked and isinstance(listing.asked.found, Scale):
        shown = order.numbers(ranking(listing.asked.found, selection.row, query.subject))
        items = shown if item in shown else items
    at, noun = items.index(item), "Match" if listing.uses else "Document"
    among = "; ".join(filter(None, [selection.word, listing.limits()]))
    steps = {
        f"{name} {noun.lower()}": selection.address("document", item=items[other], **order.boxes())
        for name, other in (("Previous", at - 1), ("Next", at + 1))
        if 0 <= other < len(items)
    }
    return [f"{noun} {at + 1:,} of {len(items):,}{f' ({among})' * bool(among)}."], steps


def _timeline(query: Query, boxes: dict[str, Any]) -> Shown:
    """Its counts are those of `describe`, and its neighbours those of `change`."""
    subject, word = query.subject, boxes["word"]
    query.check_used_in_part(word)
    by, period = boxes.get("by") or subject.fields.dates or "date", boxes.get("period") or subject.dating.get("period")
    corpus, where = query.part.corpus(subject), query.part.where(subject)
    length = period or periods.periods_of(corpus.collection.column(by).required("by"), None).length
    dating = {"by": by, "period": length, "start": 0 if period is None and isinstance(length, int) else None}
    category = category_named(query.dictionary, word)
    items = [(name, str(it)) for name, it in dating.items() if it is not None] + [("words", f'"{word}"')]
    items += [item for item in query.items if item[0] in query.part.boxes() or (category and item[0] == "dictionary")]
    counted_by = ask("describe", Query(subject, items, query.resources["progress"]))
    found = counted_by.found
    uses, dated = len(Listing(Selection.of(query), query)), sum(row.uses for row in found)
    if uses != dated:
        warn(f"{uses - dated:,} of its {counted(uses, 'use')} have no {by}, and are not shown.")

    def survey() -> popvec.Concordance:
        return popvec.Concordance(subject.model, corpus, by=by, period=period, **query.resources)

    forms = "|".join(category.entries) if category else word
    moments = subject.kept.get(("time lines", by, period, *where), survey).timeline(forms)
    rows: Cells = [{"period": row.group, "uses": row.uses, "rate": row.rate} for row in found]
    addresses = [Selection.behind(Counted(word, [row.group]), counted_by, query).address() for row in found]
    closing = "Only its counts are shown, since its uses do not span periods enough to follow its meaning."
    chart = Chart(found.presentation.plot, found) if found.presentation.plot else None
    if moments:
        rows = [row | {"neighbours": moment.neighbours} for row, moment in zip(rows, moments)]
        neighbours = [word for moment in moments for word in moment.neighbours]
        chart = Chart(plot_timeline, moments, neighbours, bars={f"period-{at}": it for at, it in enumerate(addresses)})
        closing = (
            "The line places each period between the word's earliest use and its latest. It rises for any word, so it "
            "shows when the use moved, and not whether it changed."
        )

    def link(number: int, column: str, value: Any) -> str:
        return address("word", word=value) if column == "neighbours" else addresses[number]

    hint = "Choose a period or a bar to read its passages."
    panel = TablePanel(name="periods", title="Time line", hint=hint, rows=rows, links=link, chart=chart)
    ticked = query.all("dictionary") if category else None
    test = address("change", query.part.boxes(), by=by, period=period, words=f'"{word}"', dictionary=ticked)
    shown = Shown(word, [panel], found.opening(), counted_by.command, [closing], query.part.in_words())
    shown.notes, shown.links = list(found.notes), [("Test whether its meaning changed", test)] * bool(moments)
    return shown


def _search(query: Query, boxes: dict[str, Any]) -> Shown:
    asked, text = ask("search", query), query.subject.text
    selection, hint = (
        Selection.behind(Counted(row=0), asked, query),
        "By their own words, and by words of like meaning.",
    )
    panel = PassagePanel(name="hits", title="Documents", hint=hint, selection=selection, query=query)
    found = asked.found
    shown = Shown(
        boxes["query"], [panel], found.opening(), asked.command, limits=query.part.in_words(), notes=list(found.notes)
    )
    for token in [it for it in tokens_of_texts([boxes["query"]], text.settings)[0] if it not in text.vocabulary][:1]:
        shown.more = {"word": token, "suggestions": text.vocabulary.slips(token)[:5]}
    return shown


def _categories(query: Query, boxes: dict[str, Any]) -> Shown:
    """The user's dictionary, as a table that the commands take."""
    categories = [Category(*pair) for pair in boxes["dictionary"].items()]
    pairs = [(category.name, entry) for category in categories for entry in category.entries]
    targets = find_targets(query.subject.text, [entry for _, entry in pairs])
    rows = [{"category": name, "word": entry, "uses": len(it.places)} for (name, entry), it in zip(pairs, targets)]

    def link(number: int, column: str, _: object) -> str | None:
        return Selection(pairs[number][1]).address() if column == "uses" and len(targets[number].places) else None

    hint = "The commands take its CSV file as a dictionary."
    panel = TablePanel(name="dictionary", title="Entries", hint=hint, rows=rows, links=link)
    names, ticked, dates = (
        [it.name for it in categories],
        {"dictionary": query.all("dictionary")},
        query.subject.fields.dates,
    )
    opening = [f"This browser keeps {some_of(names)}. Tick a category in any view to use it there."]
    links = [
        ("Count it", address("describe", ticked, by=dates or "")),
        ("Read its passages", address("passages", ticked, word=names[0])),
    ]
    return Shown(f"Categories: {some_of(names)}", [panel], opening, links=links)


_ASKED = {"word": Parameter(WORD, "Word", "A word, a phrase, a pattern like immigr*, or forms with commas between.")}
_ASKED["dictionary"] = DICTIONARY_BOX
_USES = _ASKED | {"near": Parameter(WORD, "Near the word", "Only the uses that have this word in their window.")}
_DATING = {"by": Parameter(DATES_FIELD, "Field of dates", "The field of years or dates.", minor=True), "period": PERIOD}

VIEWS = {
    "passages": View("Passages", "Where is a word used?", _passages, _USES, dict.fromkeys(_USES), "corpus"),
    "timeline": View(
        "Time line",
        "How common was a word in each period, and what company did it keep?",
        _timeline,
        _ASKED | _DATING,
        dict.fromkeys([*_DATING, "dictionary"]),
        "dates field",
        chosen=("by",),
    ),
    "search": View("Search", "Which documents answer a query?", _search, parameters_of("search"), needs="corpus"),
    "document": View("", "", _document, _USES, dict.fromkeys(_USES), "corpus"),
    "categories": View("", "", _categories, {"dictionary": DICTIONARY_BOX}, needs="corpus"),
}
