"""Queries, judgements and runs, in BEIR's and TREC's layouts."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from popvec.options.errors import InputError
from popvec.options.wording import option
from popvec.text.fields.numbers import column_numbers, is_number
from popvec.text.fields.values import cell_text, first_field
from popvec.text.formats.small_tables import table_records, table_rows, typed_lines
from popvec.text.formats.table import Row
from popvec.text.sources.parts import Place

Run = Mapping[str, Sequence[tuple[str, float]]]  # for each query, documents' ids and scores
Judgements = Mapping[str, Mapping[str, int]]  # for each query, documents' ids and grades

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
_TEXT_HEADING = re.compile(r'(^|[\t,;|"])(text|query|title)"?\s*($|[\t,;|])', re.IGNORECASE)
_MOST_PREAMBLE = 8


def read_queries(path: Path) -> dict[str, str]:
    """JSONL or a table with ids and texts; TREC's topics, of which the titles are used; or an id, a tab and a text."""
    queries: dict[str, str] = {}
    for name, text in _ids_and_queries(path):
        if queries.setdefault(name, text) != text:
            raise InputError(f"{path} has two different queries with the id {name!r}. Give each its own.", path=path)
    if not queries:
        raise InputError(f"{path} holds no queries. Write an id, a tab and a query on each line.", path=path)
    return queries


def _ids_and_queries(path: Path) -> list[tuple[str, str]]:
    if path.suffix.lower() not in (".xlsx", ".parquet"):
        lines = [(Place(str(path), number), line) for number, line in typed_lines(path)]
        whole = "\n".join(line for _, line in lines)
        _, *topics = re.split(r"(?i)<top>", whole)
        if topics:
            return [_topic(path, topic) for topic in topics]
        if whole.lstrip().startswith("{"):
            return [_query(place, _json(place, line)) for place, line in lines]
        if not any(_TEXT_HEADING.search(line) for _, line in lines[:_MOST_PREAMBLE]):
            return [_id_and_rest(place, line) for place, line in lines]
    return [_query(place, fields) for place, fields in table_records(path)]


def _topic(path: Path, topic: str) -> tuple[str, str]:
    match = _TOPIC.search(topic)
    if not match:
        raise Place(str(path)).error(f"the topic {topic.strip()[:60]!r} lacks its <num> or <title>. Mend it.")
    return match[1], " ".join(match[2].split())


def _json(place: Place, line: str) -> Mapping[str, object]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError, RecursionError) as error:
        raise place.error("this is not a JSON object. Write one on each line.") from error


def _query(place: Place, fields: Mapping[str, object]) -> tuple[str, str]:
    id_field, text_field = first_field(_ID_FIELDS, tuple(fields)), first_field(_TEXT_FIELDS, tuple(fields))
    if id_field is None or text_field is None:
        raise place.error(f"a query needs the fields _id and text, but has {', '.join(fields)}.")
    return cell_text(fields[id_field]).strip(), cell_text(fields[text_field])


def _id_and_rest(place: Place, line: str) -> tuple[str, str]:
    """Only the first separator counts, since the query may hold others."""
    match = re.fullmatch(r'\s*"?([^\s",;]+)"?\s*[\t,;](.*)', line) or re.fullmatch(r"\s*(\S*\d) +(.*)", line)
    if not match:
        raise place.error(f"expected an id, a tab and a query; found {line[:60]!r}. Mend it.")
    return match[1], match[2]


def read_judgements(path: Path) -> Judgements:
    """Query, document and grade, as in BEIR or as a header names them; or with TREC's iteration second."""
    rows = table_rows(path, lambda row: row.filled >= 3 and any(map(is_number, row.cells)))
    rows = _below_header(rows)
    places = [Place(str(path), row.number) for row in rows]
    judged: dict[str, dict[str, int]] = {}
    for row, place, grade in zip(rows, places, column_numbers([row.cells[-1] for row in rows], places)):
        if not _is_judgement(row) or grade is None or not grade.is_integer() or abs(grade) >= 2**31:
            raise place.error(
                "expected a query's id, a document's id and a whole number; "
                f"found {' '.join(row.cells)[:60]!r}. Mend or remove it."
            )
        judged.setdefault(row.cells[0], {})[row.cells[-2]] = int(grade)
    if not judged:
        raise Place(str(path)).error(
            "there are no judgements. Write a query's id, a document's id and a grade on each line."
        )
    return judged


def _below_header(rows: list[Row]) -> list[Row]:
    """The rows after any title and header, without empty cells, and in the usual order if the header names another."""
    filled = [Row(row.number, list(filter(None, row.cells))) for row in rows]
    for place, row in enumerate(filled[:_MOST_PREAMBLE]):
        has_two_ids = 2 <= row.filled <= 4 and all(re.search(r"\d", cell) for cell in row.cells[:2])
        if has_two_ids or _is_judgement(row):
            return filled[place:]
        named = [
            [at for at, cell in enumerate(rows[place].cells) if name.fullmatch(cell)] for name in _JUDGEMENT_COLUMNS
        ]
        if all(named):
            return [Row(row.number, [row.cell(columns[0]) for columns in named]) for row in rows[place + 1 :]]
    return filled[_MOST_PREAMBLE:]


def _is_judgement(row: Row) -> bool:
    return row.filled == len(row.cells) and row.filled in (3, 4) and is_number(row.cells[-1])


def as_run(run: Run, name: str) -> str:
    """The text of a TREC run file."""
    lines = []
    for query, hits in run.items():
        for rank, (document, score) in enumerate(hits, 1):
            if len(f"{query} {document}".split()) != 2:
                raise InputError(
                    f"A TREC run's ids cannot be empty or hold spaces, as {query!r} or {document!r} does. Name "
                    f"another {option('id_field')}, or write .csv."
                )
            lines.append(f"{query} Q0 {document} {rank} {score:.9g} {name}\n")
    return "".join(lines)
