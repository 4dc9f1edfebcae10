"""Queries, judgements and runs, in BEIR's and TREC's layouts."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from popvec.base.errors import InputError
from popvec.text.metadata import table_rows
from popvec.text.numbers import number_in
from popvec.text.records import cell_text, first_field
from popvec.text.word_lists import typed_lines

_ID_FIELDS = ("_id", "id", "qid", "query-id", "query_id")
_TEXT_FIELDS = ("text", "query", "title")
_TOPIC = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+).*?<title>\s*(?:Topic:)?([^<]*)", re.IGNORECASE | re.DOTALL)
_JUDGEMENT_COLUMNS = [
    re.compile(names, re.IGNORECASE)
    for names in (
        "(q|query|topic)[-_ ]?id|query|topic",
        "(corpus|doc|document)[-_ ]?(id|no)?",
        "score|grade|rel(evance)?",
    )
]
_MOST_PREAMBLE = 8


def read_queries(path: Path) -> dict[str, str]:
    """JSONL or a table with ids and texts; TREC's topics, of which the titles are used; or an id, a tab and a text."""
    lines = [] if path.suffix.lower() in (".xlsx", ".parquet") else list(typed_lines(path))
    whole = "\n".join(line for _, line in lines)
    if topics := re.split(r"(?i)<top>", whole)[1:]:
        pairs = [_topic(path, topic) for topic in topics]
    elif whole.lstrip().startswith("{"):
        pairs = [_query(f"{path}, line {number}", _json(path, number, line)) for number, line in lines]
    elif lines and not any(
        re.search(r"(?i)(^|[\t,;|\"])(text|query|title)\"?\s*($|[\t,;|])", line) for _, line in lines[:_MOST_PREAMBLE]
    ):
        pairs = [_tabbed(path, number, line) for number, line in lines]
    else:
        pairs = [_query(str(path), row) for row in table_rows(path, "utf-8")]
    queries: dict[str, str] = {}
    for name, text in pairs:
        if queries.setdefault(name, text) != text:
            raise InputError(f"{path} has two different queries with the id {name!r}. Give each its own.")
    if not queries:
        raise InputError(f"{path} holds no queries. Write an id, a tab and a query on each line.")
    return queries


def _topic(path: Path, topic: str) -> tuple[str, str]:
    if not (match := _TOPIC.search(topic)):
        raise InputError(f"{path}: the topic {topic.strip()[:60]!r} lacks its <num> or <title>. Mend it.")
    return match[1], " ".join(match[2].split())


def _json(path: Path, number: int, line: str) -> Mapping[str, object]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}, line {number}: this is not a JSON object. Write one on each line.") from error


def _query(place: str, fields: Mapping[str, object]) -> tuple[str, str]:
    name, text = (first_field(wanted, tuple(fields)) for wanted in (_ID_FIELDS, _TEXT_FIELDS))
    if name is None or text is None:
        raise InputError(f"{place}: a query needs the fields _id and text, but has {', '.join(fields)}.")
    return cell_text(fields[name]).strip(), cell_text(fields[text])


def _tabbed(path: Path, number: int, line: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r'\s*"?([^\s",;]+)"?\s*[\t,;](.*)', line) or re.fullmatch(r"\s*(\S*\d) +(.*)", line)):
        raise InputError(f"{path}, line {number}: expected an id, a tab and a query; found {line[:60]!r}. Mend it.")
    return match[1], match[2]


def read_judgements(path: Path) -> dict[str, dict[str, int]]:
    """Query, document and grade, as in BEIR or as a header names them; or with TREC's iteration second."""
    judged: dict[str, dict[str, int]] = {}
    named: list[int] = []
    for order, (number, line) in enumerate(typed_lines(path)):
        separator = next((mark for mark in "\t;,|" if line.count(mark) >= 2), None)
        cells = [cell.strip().strip('"') for cell in line.split(separator)]
        filled = [cells[at] for at in named if at < len(cells) and cells[at]] if named else list(filter(None, cells))
        grade = number_in(filled[-1]) if len(filled) in (3, 4) else None
        looks_like_data = 2 <= len(filled) <= 4 and all(re.search(r"\d", cell) for cell in filled[:2])
        if grade is not None and grade.is_integer() and abs(grade) < 2**31:
            judged.setdefault(filled[0], {})[filled[-2]] = int(grade)
        elif judged or named or order >= _MOST_PREAMBLE or looks_like_data:
            raise InputError(
                f"{path}, line {number}: expected a query's id, a document's id and a whole number; "
                f"found {line[:60]!r}. Mend or remove it."
            )
        else:
            columns = [[at for at, cell in enumerate(cells) if name.fullmatch(cell)] for name in _JUDGEMENT_COLUMNS]
            named = [own[0] for own in columns] if all(columns) else []
    if not judged:
        raise InputError(f"{path} holds no judgements. Write a query's id, a document's id and a grade on each line.")
    return judged


def as_run(run: Mapping[str, Iterable[tuple[str, float]]], name: str) -> str:
    lines = []
    for query, hits in run.items():
        for rank, (document, score) in enumerate(hits, 1):
            if len(f"{query} {document}".split()) != 2:
                raise InputError(
                    f"A TREC run's ids cannot be empty or hold spaces, as {query!r} or {document!r} does. "
                    "Name another --id-field, or write .csv."
                )
            lines.append(f"{query} Q0 {document} {rank} {score:.9g} {name}\n")
    return "".join(lines)
