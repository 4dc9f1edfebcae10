"""Running a study for a page. Its findings are kept, so that a link from a number can find what that counts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import numpy as np

import popvec
from popvec.corpus.targets import find_targets
from popvec.explorer.query import Query, address
from popvec.explorer.subject import Subject, flags
from popvec.options.notices import gathering_notes
from popvec.options.wording import naming_parameters
from popvec.results.counted import Members
from popvec.results.findings import Cells, Findings
from popvec.studies.declaration import SOME_WORDS, WORD_LIST, Parameter
from popvec.studies.scale import Scale
from popvec.text.blocks import tokens_of_texts
from popvec.text.dictionaries import as_typed
from popvec.text.kept.records import Strings, encoded
from popvec.text.word_lists import joined_entries

# By the names of their views.
STUDIES: dict[str, Any] = {
    "search": popvec.SearchIndex.search,
    "themes": popvec.themes,
    "describe": popvec.describe,
    "dictionary": popvec.dictionary,
    "keywords": popvec.keywords,
    "groups": popvec.compare,
    "change": popvec.change,
    "regress": popvec.regress,
    "senses": popvec.senses,
    "scale": popvec.scale,
    "report": popvec.report,
}
WHOLE_TEXTS = 1  # the row that stands for a scale's ranking of those, where 0 is that of its documents
_HITS = 200
_COMMON_SHARE = 0.002  # of the tokens; such words of a query are not worth marking


class Asked(NamedTuple):
    """A study's findings, the `address` of the view that shows them, and the `command` that gives them too."""

    found: Findings[Any]
    address: str
    command: list[Any]
    members: Callable[[int], Members]

    @property
    def held_constant(self) -> list[str]:
        """The fields. A document is left out if it lacks one, or if no other group has its value."""
        return [value for name, value in parse_qsl(self.address.partition("?")[2]) if name == "control"]


def parameters_of(view: str) -> dict[str, Parameter]:
    """Those of its study that can come from a form."""
    if view == "search":
        return {"query": STUDIES[view].study.parameters["query"]}
    return {name: parameter for name, parameter in STUDIES[view].study.parameters.items() if parameter.kind.box}


def ask(view: str, query: Query) -> Asked:
    """In the part of the corpus that was chosen."""
    parameters = parameters_of(view)
    boxes = {name: query.all(name) for name in (*parameters, "dictionary") if name in query} | query.part.boxes()
    own_address = address(view, boxes)

    def run() -> Asked:
        with naming_parameters(parameters), gathering_notes(alone=True):  # the findings keep their own
            arguments = query.arguments(parameters, STUDIES[view].study.defaults)
            if view == "search":
                return _search(query, arguments["query"], own_address)
            found, command = _run(STUDIES[view], query, arguments)
        return Asked(found, own_address, command, _members_of(found, query.subject))

    return query.subject.findings.get(own_address, run)


def ask_again(study_address: str, query: Query) -> Asked:
    """The study that a link came from."""
    view, _, boxes = study_address.removeprefix("/").partition("?")
    if view not in STUDIES:
        raise popvec.SettingsError("This link names no study. Go back, and choose the number again.")
    return ask(view, Query(query.subject, parse_qsl(boxes), query.resources["progress"]))


def _run(study: Any, query: Query, arguments: dict[str, Any]) -> tuple[Findings[Any], list[Any]]:
    subject, parameters = query.subject, study.study.parameters
    command = [study.__name__, *subject.inputs, *subject.reading_flags]
    given = query.resources | {"source": query.part.corpus(subject)}
    if "model" in parameters and "model" not in study.study.defaults:
        given["model"] = subject.model
        command.insert(1, subject.path)
    elif "model" in parameters and not subject.is_own_model:
        given["model"] = subject.model
        command += ["--model", subject.path]
    else:
        command += subject.token_flags
    for end in ("low", "high"):
        if end in arguments and not any(len(subject.model.vocabulary.rows_matching(it)) for it in arguments[end]):
            query.known_phrases(arguments[end])  # which offers the words that a slip may stand for
    try:
        found = study(**arguments, **given)
    except popvec.InputError as error:
        asked = (
            [arguments["word"]] if "word" in arguments else [*arguments.get("words", ()), *arguments.get("seeds", ())]
        )
        for typed in (asked or list(query.dictionary or ())) if error.option in ("word", "dictionary") else ():
            query.check_used_in_part(typed)  # for an error that says more
        if limits := query.part.in_words():
            raise popvec.InputError(f"{error} This view is limited to a part of the corpus: {limits}.") from error
        raise
    typed = {name: _as_typed(parameters[name], value) for name, value in arguments.items()}
    with naming_parameters(parameters):
        return found, [*command, *flags(typed | {"where": query.part.where(subject)})]


def _as_typed(parameter: Parameter, value: Any) -> Any:
    """A list ends with a comma, so that it is not taken for the name of a file."""
    if parameter.kind.box == "dictionary":
        return as_typed(value)
    if parameter.kind is WORD_LIST or (parameter.kind is SOME_WORDS and any("," in entry for entry in value)):
        return joined_entries(value) + ","
    return value


def _members_of(found: Findings[Any], subject: Subject) -> Callable[[int], Members]:
    def members(row: int) -> Members:
        if row == WHOLE_TEXTS and isinstance(found, Scale):
            return Members("the ranking of whole texts", np.array([it.document for it in _whole_texts(found, subject)]))
        return found.members(row)

    return members


def ranking(scaled: Any, row: int | None, subject: Subject) -> Cells:
    """The table of a scale's documents, or of its WHOLE_TEXTS."""
    if row != WHOLE_TEXTS:
        return scaled.presentation.table(scaled.ranked())
    reader = subject.reader
    return [
        {"text": reader.name_of(int(reader.records_numbered(it.document))), "score": it.score, "tokens": it.tokens}
        for it in _whole_texts(scaled, subject)
    ]


class WholeText(NamedTuple):
    """A file, by its first `document`, with the mean score of all its documents' tokens."""

    document: int
    score: float
    tokens: int


def _whole_texts(scaled: Findings[Any], subject: Subject) -> list[WholeText]:
    """The highest come first."""
    documents, scores, tokens = np.array(
        [(it.document, it.score, it.tokens) for it in scaled if it.score is not None]
    ).T
    texts = subject.reader.texts_of(subject.reader.records_numbered(documents))
    _, firsts, texts = np.unique(texts, return_index=True, return_inverse=True)
    sizes = np.bincount(texts, tokens)
    means = np.bincount(texts, scores * tokens) / sizes
    return [WholeText(int(documents[firsts[at]]), float(means[at]), int(sizes[at])) for at in np.argsort(-means)]


def _search(query: Query, typed: str, own_address: str) -> Asked:
    subject, where = query.subject, query.part.where(query.subject)

    def index() -> popvec.SearchIndex:
        """Its documents go by their places in the input, since their own ids may come twice."""
        text = query.part.corpus(subject).collection
        places = encoded(list(map(str, text.records.positions.input_numbers.tolist())))
        numbered = text.with_text(replace(text.text, records=text.records.with_ids(Strings(lambda: places))))
        return popvec.SearchIndex(subject.model, popvec.Corpus(numbered), **query.resources)

    found, text = subject.kept.get(("index", *where), index).search(typed, _HITS), subject.text
    tokens = list(dict.fromkeys(tokens_of_texts([typed], text.settings)[0]))
    sizes = {token: len(target.places) for token, target in zip(tokens, find_targets(text, tokens))}
    known = sorted((token for token in tokens if sizes[token]), key=sizes.__getitem__)
    marked = [token for token in known if sizes[token] < _COMMON_SHARE * text.size] or known
    documents = np.array([int(hit.id) for hit in found], np.int64)
    source = [*flags({"corpus": subject.inputs}), *subject.reading_flags, *flags({"where": where})]
    command = ["search", subject.path, typed, *source, "-n", _HITS]
    return Asked(
        found, own_address, command, lambda _: Members(f"the hits for “{typed}”", documents, None, lambda _: marked)
    )
