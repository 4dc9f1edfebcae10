"""The views of studies. Their forms, tables, plots and links all come from the studies' own declarations."""

import functools
from collections.abc import Callable
from typing import Any

from popvec.explorer.asking import STUDIES, WHOLE_TEXTS, Asked, ask, parameters_of, ranking
from popvec.explorer.forms import View
from popvec.explorer.panels import Chart, Links, Panel, PassagePanel, Shown, TablePanel
from popvec.explorer.query import Query, address
from popvec.explorer.selection import Selection
from popvec.results.counted import Counted
from popvec.results.findings import Findings, Section, filled_columns
from popvec.studies.change.shown import plot_every_word, word_scores

_FOLLOW = "Choose a number to read the passages that it counts."
_TYPICAL = 3  # passages at a time

# What a view shows beyond that, given the panel of the study's own table.
Adding = Callable[[Asked, Query, TablePanel], list[Panel]]


def _answer(view: str, panel: str, adding: Adding | None, query: Query, _: object) -> Shown:
    asked = ask(view, query)
    found = asked.found.as_asked()
    is_only_ranked = view == "scale" and not found.summary["by"]  # and its rankings are tables of their own
    table = _table(panel, found[:0] if is_only_ranked else found, asked, query)
    panels = adding(asked, query, table) if adding else [table]
    sections = found.sections()
    panels += [it for number, section in enumerate(sections) for it in _panels_of(section, number, asked, query)]
    closing = [*(section.sentence for section in sections if section.sentence), *found.closing()]
    limits, notes = query.part.in_words(), list(asked.found.notes)
    return Shown(
        found.heading, panels, found.opening(), asked.command, closing, limits, found.methods(), notes, found=found
    )


def _table(name: str, found: Findings[Any], asked: Asked, query: Query) -> TablePanel:
    """Every row that was tested, under the study's own plot."""
    rows, presentation, chart = found.every_row, found.presentation, None
    if presentation.plot and (len(found) > 1 or (found and "has_test" in found.summary)):
        bars = {id: Selection.behind(it, asked, query).address() for id, it in (presentation.bars(found) or {}).items()}
        chart = Chart(presentation.plot, found, bars=bars)
    links = _links(lambda number, column: presentation.counted(found, rows[number], column), asked, query)
    cells = found.with_rows(rows).cells()
    has_counts = any(presentation.counted(found, row, column) for row in rows[:1] for column in cells[0])
    return TablePanel(
        name=name,
        title=name.capitalize(),
        hint=_FOLLOW * has_counts,
        rows=cells,
        links=links,
        chart=chart,
        saved=found.whole_table,
        meanings=presentation.headings,
    )


def _links(counted_by: Callable[[int, str], Counted | None], asked: Asked, query: Query) -> Links:
    def link(number: int, column: str, value: Any) -> str | None:
        if column.startswith("neighbours"):
            return address("word", word=value)
        counted = counted_by(number, column) or (Counted(value) if column == "word" else None)
        return counted and Selection.behind(counted, asked, query).address()

    return link


def _panels_of(section: Section, number: int, asked: Asked, query: Query) -> list[Panel]:
    if rows := filled_columns(section.in_full or section.table):
        title = section.heading if not section.in_full else f"Shares by {asked.found.summary['by']}"
        links, meanings = _links(section.counted, asked, query), asked.found.presentation.headings
        name = "shares" if section.in_full else f"table{number}"
        return [TablePanel(name=name, title=title, hint=_FOLLOW, rows=rows, links=links, meanings=meanings)]
    if section.all_passages is None:
        return []
    selection = Selection.behind(section.all_passages, asked, query)
    name, hint = f"passages{selection.row}", "The most typical come first."
    return [PassagePanel(name=name, title=section.heading, hint=hint, selection=selection, query=query, page=_TYPICAL)]


# What some of them add


def _to_passages(query: Query) -> str:
    """Of a word or a category in a chart, whose name is added to this."""
    return address("passages", query.part.boxes(), dictionary=query.all("dictionary"))


def _with_linked_words(asked: Asked, query: Query, table: TablePanel) -> list[Panel]:
    found = asked.found
    labelled = [*(row.word for row in found), *(row.word for row in found.every_row if row.significant)]
    table.chart = table.chart and table.chart._replace(words=labelled, link=_to_passages(query))
    return [table]


def _with_every_word(asked: Asked, query: Query, table: TablePanel) -> list[Panel]:
    """A word that changed leads to its time line."""
    found, onward = asked.found, _to_passages(query)
    if "periods" in found.summary:
        dating = {"by": found.summary["by"], "period": query.text("period"), "dictionary": query.all("dictionary")}
        onward, others = address("timeline", query.part.boxes(), dating), table.links
        table.links = lambda number, column, value: (
            address("timeline", query.part.boxes(), dating, word=value)
            if column == "word"
            else others(number, column, value)
        )
    if found.summary["were_asked"]:
        return [table]
    table.chart = table.chart and table.chart._replace(is_shown=False)
    scores = [score._asdict() for score in word_scores(found)]
    chart = Chart(plot_every_word, found, [row.word for row in found.every_row], onward)
    hint = "Each point is a word. Choose one to read on."
    return [
        table,
        TablePanel(name="every_word", title="All words", hint=hint, rows=scores, chart=chart, has_table=False),
    ]


def _with_rankings(asked: Asked, query: Query, table: TablePanel) -> list[Panel]:
    """A scale's documents, and the files that they are paragraphs of, each open in the reader."""
    found: Any = asked.found
    subject, hint = query.subject, "The highest come first. Sort by score for the lowest."

    def ranked_table(name: str, title: str, row: int, **more: Any) -> TablePanel:
        selection = Selection.behind(Counted(row=row), asked, query)

        def link(number: int, column: str, _: object) -> str | None:
            return selection.address("document", item=number) if column in ("id", "text") else None

        rows, meanings = ranking(found, row, subject), found.presentation.headings
        return TablePanel(
            name=name, title=title, hint=hint, rows=rows, links=link, meanings=meanings, is_stepped_through=True, **more
        )

    ranked = found.ranked()
    chart = Chart(found.presentation.plot, ranked, is_shown=False)
    panels: list[Panel] = [table] if found.summary["by"] else []
    if len(subject.reader) < len(subject.text.records):
        panels.append(ranked_table("texts", "Whole texts, by the mean of their documents", WHOLE_TEXTS))
    return [*panels, ranked_table("documents", "Documents", 0, saved=ranked.whole_table, chart=chart)]


def _with_ticks(asked: Asked, _: Query, table: TablePanel) -> list[Panel]:
    seeds = [row.word for row in asked.found if row.is_seed]
    table.ticks, table.chart = {"category": asked.found[0].category, "ticked": seeds}, None
    table.hint = f"Tick the words that belong, and keep them as a category. {_FOLLOW}"
    return [table]


def _view(view: str, title: str, panel: str, needs: str, adding: Adding | None = None, **more: Any) -> tuple[str, View]:
    """The study can do without a field that is `chosen` here, but its view cannot."""
    study, chosen = STUDIES[view], more.get("chosen", ())
    defaults = {name: it for name, it in study.study.defaults.items() if name not in chosen or name == "groups"}
    if view == "change":
        defaults["by"] = None
    answer = functools.partial(_answer, view, panel, adding)
    return view, View(title, study.__doc__.partition("\n")[0], answer, parameters_of(view), defaults, needs, **more)


VIEWS = dict(
    [
        _view("themes", "Themes", "themes", "corpus", is_long=True),
        _view("describe", "Describe", "rows", "corpus"),
        _view("dictionary", "Dictionary", "entries", "corpus", _with_ticks),
        _view("keywords", "Keywords", "keywords", "field", _with_linked_words, chosen=("by", "groups"), is_long=True),
        _view("groups", "Groups", "ranking", "groups field", _with_every_word, chosen=("by", "groups"), is_long=True),
        _view("change", "Change", "ranking", "dates field", _with_every_word, chosen=("by",), is_long=True),
        _view("regress", "Regress", "differences", "fields", chosen=("on",)),
        _view("senses", "Senses", "senses", "corpus"),
        _view("scale", "Scale", "means", "corpus", _with_rankings),
        _view("report", "Report", "findings", "corpus", is_long=True),
    ]
)
