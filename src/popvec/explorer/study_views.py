"""The views of studies. Their forms, tables and plots are the studies' own; here their cells become links."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import popvec
from popvec.corpus.divisions import numbers_of
from popvec.explorer.forms import view_of_study
from popvec.explorer.panels import Chart, Links, PassagePanel, Shown, TablePanel, address
from popvec.explorer.query import PART, Query
from popvec.explorer.subject import flags
from popvec.explorer.text_views import reading, within_period
from popvec.options.wording import counted, some_of
from popvec.results.findings import Findings
from popvec.runtime.progress import Listener
from popvec.studies.change.shown import plot_every_word, word_scores
from popvec.studies.declaration import WORD_LIST

_MOST_NAMED_GROUPS = 30  # in a link
_STANDS_OUT = "A word stands out if chance does not explain its score, and that is high for its frequency. "
_RATES = "Rates are uses in a million tokens. Choose one to read the passages."


def _run(study: Any, query: Query, boxes: dict[str, Any], progress: Listener) -> tuple[Any, Shown]:
    """A study's findings in the part that was chosen, and a page for them that lacks only its heading and panels."""
    subject, parameters = query.subject, study.study.parameters
    for typed in [boxes["word"]] if "word" in boxes else boxes.get("words", ()):
        query.uses_of(typed)  # for an error that offers near spellings
    command = [study.__name__, *subject.inputs, *subject.reading_flags]
    arguments = boxes | subject.resources | {"source": query.part(), "progress": progress}
    if "model" in parameters and "model" not in study.study.defaults:
        arguments["model"] = subject.model
        command.insert(1, subject.path)
    elif "model" in parameters and not subject.is_own_model:
        arguments["model"] = subject.model
        command += ["--model", subject.path]
    else:
        command += subject.token_flags
    found = study(**arguments)
    lists = {name: ",".join(boxes[name]) + "," for name in boxes if parameters[name].kind is WORD_LIST}
    command += flags(boxes | lists | {"where": query.where()})
    headline = {"headline": found.summary.get("headline")}
    return found, Shown(
        "", opening=[*found.opening(), *found.closing()], command=command, methods=found.methods(), more=headline
    )


def _table(name: str, title: str, found: Findings[Any], links: Links, hint: str = "", **more: Any) -> TablePanel:
    """Every row that was tested, under the study's own plot."""
    if found.presentation.plot and found:
        more.setdefault("chart", Chart(found.presentation.plot, found))
    rows = found.with_rows(found.every_row).cells()
    return TablePanel(name=name, title=title, hint=hint, rows=rows, links=links, saved=found.whole_table, **more)


def _in_groups(query: Query, found: Findings[Any], names: Sequence[object], besides: object = None) -> dict[str, Any]:
    """The boxes that choose these of a study's groups or periods, within the part that it was limited to."""
    field, boxes = found.summary["by"], query.only(PART)
    if field is None:
        return boxes
    if found.summary.get("period") or found.summary.get("times"):
        return boxes if besides else boxes | within_period(query.subject, field, names[0], names[-1])
    if "value" in boxes and query.text("field") != field:  # the form has boxes for one field
        boxes["also"] = query.conditions_on_fields()
    if len(names) > _MOST_NAMED_GROUPS:
        return boxes | {"field": field, "value": besides, "except": 1}
    return boxes | {"field": field, "value": list(names), "except": None}


def _others(query: Query, found: Findings[Any], group: object) -> dict[str, Any]:
    return _in_groups(query, found, [other for other in found.summary["groups"] if other != group], besides=group)


def _describe(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    found, shown = _run(popvec.describe, query, boxes, progress)

    def link(number: int, column: str, _: object) -> str | None:
        row = found[number]
        if column in ("uses", "rate"):
            return address("passages", _in_groups(query, found, [row.group]), word=row.word)
        return None

    shown.heading = some_of(boxes.get("words", [])) or "The corpus"
    shown.heading += f" by {found.summary['by']}" if found.summary["by"] else ""
    panel = _table("rows", "Counts", found, link, _RATES if "words" in boxes else "")
    if len(found) == 1:
        panel.chart = None
    shown.panels = [panel]
    return shown


def _keywords(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    found, shown = _run(popvec.keywords, query, boxes, progress)
    rows, is_by_period = found.every_row, bool(found.summary["period"])

    def link(number: int, column: str, _: object) -> str | None:
        row = rows[number]
        if column in ("word", "rate"):
            return address("passages", _in_groups(query, found, [row.group]), word=row.word)
        if column == "rate_others" and not is_by_period:
            return address("passages", _others(query, found, row.group), word=row.word)
        return None

    labelled = [row.word for row in rows if row.significant or row in found]
    chart = Chart(found.presentation.plot, found, labelled, address("passages", query.only(PART)))
    shown.heading = f"Keywords of {some_of(found.summary['groups'])}"
    shown.panels = [
        _table("keywords", "Keywords", found, link, f"A log ratio of 1 is twice as often. {_RATES}", chart=chart)
    ]
    return shown


def _groups(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    found, shown = _run(popvec.compare, query, boxes, progress)
    shown.heading = f"Differences between {some_of(found.summary['groups'])}"
    shown.panels = _ranking(
        query,
        found,
        "passages",
        lambda row: (_in_groups(query, found, [row.group_a]), _others(query, found, row.group_a)),
    )
    return shown


def _change(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    found, shown = _run(popvec.change, query, boxes, progress)
    labels, names = found.summary["periods"], found.summary["period_names"]

    def sides(row: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        first_after = labels.index(row.period)
        return _in_groups(query, found, names[:first_after]), _in_groups(query, found, names[first_after:])

    shown.heading = f"Change of meaning by {found.summary['by']}"
    shown.panels = _ranking(query, found, "timeline", sides)
    return shown


def _ranking(query: Query, found: Any, view: str, sides: Any) -> list[TablePanel]:
    """A word leads to that `view`. `sides` gives, for a row, the boxes that choose each of the two sides."""
    rows, onward = found.every_row, query.only([*PART, *(["by", "period"] if view == "timeline" else [])])

    def link(number: int, column: str, value: Any) -> str | None:
        if column.startswith("rate"):
            return address("passages", sides(rows[number])[rates.index(column)], word=rows[number].word)
        if column.startswith("neighbours"):
            return address("word", word=value)
        return address(view, onward, word=value) if column == "word" else None

    chart = Chart(found.presentation.plot, found, is_shown=found.summary["were_asked"])
    table = _table("ranking", "Ranking", found, link, _STANDS_OUT + _RATES, chart=chart)
    rates = [column for column in table.rows[0] if column.startswith("rate")]
    if found.summary["were_asked"]:
        return [table]
    scores = [score._asdict() for score in word_scores(found)]
    chart = Chart(plot_every_word, found, [row.word for row in rows], address(view, onward))
    hint = "Each point is a word. Choose one to read on."
    return [
        table,
        TablePanel(name="every_word", title="All words", hint=hint, rows=scores, chart=chart, has_table=False),
    ]


def _regress(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    found, shown = _run(popvec.regress, query, boxes, progress)

    def link(number: int, column: str, value: Any) -> str | None:
        field = found[number].field
        if column in ("level", "baseline") and numbers_of(query.subject.text.column(field)) is None:
            return address("passages", query.only(["from", "to"]), word=boxes["word"], field=field, value=value)
        return address("word", word=value) if column.startswith("neighbours") else None

    hint = "How far its use moves from the baseline to each level, with the other fields held constant."
    shown.heading = f"The use of {boxes['word']}, by {' and '.join(boxes['on'])}"
    shown.panels = [_table("moves", "Moves", found, link, hint)]
    return shown


def _senses(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    found, shown = _run(popvec.senses, query, boxes, progress)
    subject, uses = query.subject, query.uses_of(boxes["word"])
    uses = uses.take(query.are_in_part(subject.text.records_at(uses.places)))  # as the study found them

    def link(number: int, column: str, value: Any) -> str:
        return address("word", word=value) if column == "neighbours" else f"#sense{found[number].sense}"

    hint = "Clusters of its uses. Choose one to read its passages."
    panels: list[Any] = [_table("senses", "Senses", found, link, hint)]
    for row, typical in zip(found, found.typical_uses):
        title, hint = f"Sense {row.sense}: {some_of(row.neighbours[:3])}", "The most typical come first."
        name = f"sense{row.sense}"
        panels.append(
            PassagePanel(name=name, title=title, hint=hint, subject=subject, uses=uses.take(typical), page=10)
        )
    shown.heading, shown.panels = f"Senses of {boxes['word']}", panels
    return shown


def _scale(query: Query, boxes: dict[str, Any], progress: Listener) -> Shown:
    for typed in (*boxes["low"], *boxes["high"]):
        if "*" not in typed:
            query.words_of(typed)  # which offers the words that a slip may stand for
    found, shown = _run(popvec.scale, query, boxes, progress)
    subject, means = query.subject, found.groups
    scores = np.array([row.score for row in found], float)
    ranked = found.with_rows(found[at] for at in np.argsort(-scores, kind="stable").tolist() if found[at].tokens)

    def to_document(number: int, column: str, value: Any) -> str:
        row = ranked[number]
        drivers = [value] if column == "words" else row.towards_high if (row.score or 0) > 0 else row.towards_low
        return reading(subject, int(subject.reader.records_numbered(row.document)), drivers)

    def to_passages(number: int, column: str, _: object) -> str | None:
        seeds = ", ".join(boxes["high" if means[number].score > 0 else "low"])
        return (
            address("passages", _in_groups(query, found, [means[number].group]), word=seeds)
            if column == "score"
            else None
        )

    hint = "The highest come first, each with the words that drove it. Sort by score for the lowest."
    panels = [_table("documents", "Documents", ranked, to_document, hint, chart=None)]
    if means:
        panels.insert(0, _table("means", "Means", means, to_passages, "In standard deviations from the mean of all."))
    shown.heading, shown.panels = f"From {some_of(boxes['low'], 3)} to {some_of(boxes['high'], 3)}", panels
    shown.opening.insert(0, f"The scores of {counted(len(ranked), 'document')}.")
    return shown


VIEWS = {
    "describe": view_of_study(popvec.describe, "Describe", _describe, "corpus"),
    "keywords": view_of_study(
        popvec.keywords, "Keywords", _keywords, "field", "by", chosen=("by", "groups"), is_long=True
    ),
    "groups": view_of_study(
        popvec.compare, "Groups", _groups, "groups field", "by", chosen=("by", "groups"), is_long=True
    ),
    "change": view_of_study(popvec.change, "Change", _change, "dates field", chosen=("by",), is_long=True),
    "regress": view_of_study(popvec.regress, "Regress", _regress, "fields", chosen=("on",)),
    "senses": view_of_study(popvec.senses, "Senses", _senses, "corpus"),
    "scale": view_of_study(popvec.scale, "Scale", _scale, "corpus"),
}
