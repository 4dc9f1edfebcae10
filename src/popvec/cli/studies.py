"""The studies' commands, made from their declarations.

A study needs nothing here unless its command does more than its function, as in taking a further flag.
"""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_origin

import popvec
from popvec.cli.options import LOCAL_RESOURCES, Quiet, with_named_options
from popvec.cli.output import Outputs, show_findings, show_rows, show_text, with_outputs
from popvec.cli.parsing import Argument, Command, Option
from popvec.options import checks
from popvec.options.keywords import given_settings
from popvec.options.notices import say
from popvec.options.paths import MANIFEST, Names
from popvec.options.settings import OPTIONS
from popvec.options.wording import counted, flag, some_of
from popvec.results.tables import check_table_path
from popvec.runtime.inputs import note_input
from popvec.studies.declaration import SOME_WORDS, TEXT, Parameter, Study, help_of
from popvec.text.word_lists import WordSource, has_separators, listed_entries

_WordList = Annotated[str | None, Option("--words", metavar="LIST", help="Words to ask about: a file, or with commas.")]
_AreModels = Annotated[bool, Option("--models", help="The inputs are files of vectors, whatever their extension.")]


class Call(NamedTuple):
    """A study, with what the command line gives it."""

    function: Callable[..., Any]
    arguments: dict[str, Any]
    outputs: Outputs
    further_tables: dict[str, Path]  # by the method of the findings that writes each

    def run(self, **changed: Any) -> Any:
        """The findings."""
        return self.function(**self.arguments | changed)


def command_of(function: Any) -> Command:
    """Its flags are the study's parameters, with any that its own runner adds or takes over."""
    declared: Study = function.study
    runner: Callable[..., None] = _RUNNERS.get(function.__name__, _run)
    _, *added = (it for it in inspect.signature(runner).parameters.values() if it.kind is not it.VAR_KEYWORD)
    flags = {}
    for name, parameter in declared.parameters.items():
        if name != "other":  # two inputs are both arguments
            flags[name] = _flag(name, parameter, declared)
        if parameter.kind is SOME_WORDS:
            flags["listed"] = _keyword("listed", _WordList, None)
    flags |= {parameter.name: parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in added}
    for table in declared.further_tables:
        details = Option(metavar="TABLE", help=table.help, group="Output")
        flags[table.name] = _keyword(table.name, Annotated[Path | None, details], None)
    if declared.options:
        flags["quiet"] = _keyword("quiet", Quiet, False)

    def command(outputs: Outputs, options: dict[str, Any], **values: Any) -> None:
        own = {parameter.name: values.pop(parameter.name) for parameter in added}
        further = {table.method: path for table in declared.further_tables if (path := values.pop(table.name))}
        if "quiet" in values:
            options["progress"] = not values.pop("quiet")
        listed = values.pop("listed", None)
        for name, value in values.items():
            if declared.parameters[name].kind is TEXT and value:
                values[name] = Names(value)
            if declared.parameters[name].kind is SOME_WORDS:
                values[name] = _asked_words(value, listed)
        runner(Call(function, values | options, outputs, further), **own)

    # What follows the parameters in its docstring is for Python.
    command.__name__, command.__doc__ = function.__name__, function.__doc__.partition("\n\nParameters:")[0]
    vars(command)["__signature__"] = inspect.Signature(list(flags.values()))
    options = [name for name in declared.options if name in OPTIONS or name in LOCAL_RESOURCES]
    return with_named_options(options, stored="tokens" not in options)(with_outputs(command))


def _flag(name: str, parameter: Parameter, declared: Study) -> inspect.Parameter:
    kind, help = parameter.kind, help_of(parameter)
    details: Argument | Option = Argument(parameter.flag, help)
    if not parameter.flag.isupper():
        help += " Repeatable." if get_origin(kind.typed_as) is list else ""
        details = Option(*(parameter.flag or flag(name)).split(), help=help, metavar=kind.metavar)
    return _keyword(name, Annotated[kind.typed_as, details], declared.defaults.get(name, inspect.Parameter.empty))


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _asked_words(words: list[str] | None, listed: str | None) -> WordSource | None:
    """Words given one by one, and in a list. A lone word that holds commas, or names a file, is a list."""
    if not words:
        return listed
    if listed:
        return [*words, *listed_entries(listed)]
    if len(words) == 1 and (has_separators(words[0]) or os.path.isfile(words[0])):  # noqa: PTH113
        return words[0]
    return words


def _run(call: Call, **changed: Any) -> None:
    call.outputs.check(*call.further_tables.values())
    for path in call.further_tables.values():
        check_table_path(path)
    found = call.run(**changed)
    for method, path in call.further_tables.items():
        getattr(found, method)(path)
        say(f"Wrote {path}.")
    call.outputs.deliver(found)


# The commands that do more


def _compare(call: Call, are_models: _AreModels = False) -> None:
    inputs, by = call.arguments["source"], call.arguments["by"]
    if by is None and len(inputs) != 2:
        raise popvec.SettingsError(f"Give --by FIELD, or exactly two inputs; not {len(inputs)}.")
    sources: list[Any] = _models_among(inputs, are_models)
    sources = sources or ([inputs] if by else [Names([name]) for name in inputs])
    _run(call, **dict(zip(("source", "other"), sources)))


def _change(call: Call, are_models: _AreModels = False) -> None:
    inputs = call.arguments["source"]
    labels = [Path(name).name for name in inputs]
    if len(set(labels)) < len(labels):
        labels = inputs
    _run(call, source=dict(zip(labels, _models_among(inputs, are_models))) or inputs)


def _models_among(inputs: list[str], are_models: bool) -> "list[popvec.Model]":
    """The inputs as models, if all of them are; and otherwise none."""

    def is_model(path: Path) -> bool:
        return (path / MANIFEST).is_file() or not {".vec", ".bin"}.isdisjoint(map(str.lower, path.suffixes[-2:]))

    if are_models or all(is_model(Path(name)) for name in inputs):
        return [popvec.load(name) for name in inputs]
    return []


def _evaluate(
    call: Call,
    against: Annotated[
        list[Path] | None,
        Option(metavar="MODEL", help="Compare with this model, on the items that all cover. Repeatable."),
    ] = None,
) -> None:
    from popvec.studies.evaluate.study import ANALOGY_WORDS

    call.outputs.check()
    # A model among the gold files can only be meant for comparison.
    against = [*(Path(name) for name in call.arguments["gold"] if Path(name, MANIFEST).is_file()), *(against or [])]
    gold = [name for name in call.arguments["gold"] if Path(name) not in against]
    if not gold:
        raise popvec.SettingsError("Name a gold file or set after the models.")
    models: dict[str, Path] = {}
    for path in [call.arguments["models"], *against]:
        models[f"{path} (again)" if str(path) in models else str(path)] = path
    found = call.run(models=models, gold=gold)
    call.outputs.deliver(found)
    for row in found.filter(lambda row: row.missing):
        among = f" among its {ANALOGY_WORDS:,} commonest" if row.kind == "analogies" else ""
        say(f"{row.name}: {row.model} lacks {counted(len(row.missing), 'word')}{among}: {some_of(row.missing)}")


def _synonyms(
    call: Call,
    format: Annotated[
        str | None,
        Option(help="csv, solr, elasticsearch or skos. Default: by -o, where .txt is Solr's.", group="Output"),
    ] = None,
) -> None:
    from popvec.studies.synonyms.rows import output_format

    outputs = call.outputs
    format = output_format(outputs.output, format)
    outputs.check(is_table=format == "csv")
    found = call.run()
    outputs._replace(output=None).write(found)
    if outputs.output:
        found.save(outputs.output, format)
        say(f"Wrote {outputs.output} as {format.replace('csv', 'a table')}.")
    is_table_shown = outputs.as_json or (format == "csv" and not outputs.output)
    show_findings(found if is_table_shown else found[:0], outputs.as_json)
    if not is_table_shown and not outputs.output:
        show_text(found.text(format))
    left_out = len(found.filter(kind="contrast"))
    if left_out and format == "solr" and not call.arguments["contrasts"]:
        say(f"{counted(left_out, 'contrast')} among them were left out of the file. --contrasts keeps them.")
    outputs.show_methods(found)


def _search(
    call: Call,
    query: Annotated[list[str] | None, Argument("[QUERY]...", "The words to search for.")] = None,
    corpus: Annotated[list[str] | None, Option(metavar="INPUT", help="The documents. Repeatable.")] = None,
    n: Annotated[int | None, Option("-n", help="Documents for each query. Default: 10, or 1,000 in a run.")] = None,
    index: Annotated[Path | None, Option(metavar="FILE", help="With --corpus, save the index; else use it.")] = None,
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="Run these, from BEIR or TREC. -o then writes a table or a TREC run.")
    ] = None,
    judgements: Annotated[
        Path | None, Option("--judgements", "--qrels", metavar="FILE", help="Score --queries by these, against BM25.")
    ] = None,
) -> None:
    outputs = call.outputs
    if (query and queries) or not (query or queries or (corpus and index)):
        raise popvec.SettingsError("Give a QUERY or --queries FILE; one of the two.")
    if (judgements and not queries) or (queries and not judgements and outputs.plot):
        raise popvec.SettingsError("Scores, and a plot of them, need both --queries and --judgements.")
    for word in query or ():
        if "." in word and os.path.isfile(word):  # noqa: PTH113
            raise popvec.SettingsError(
                f"{word} is a file, not a query. Give each input its own --corpus, or put a glob in quotes."
            )
    outputs.check(index if corpus else None, is_table=not queries)
    for file in filter(None, (queries, judgements)):
        note_input(file)  # they are read last, after the index is written

    chosen: dict[str, Any] = {"ranking": call.arguments.pop("ranking")} | ({} if n is None else {"n": n})
    documents = _search_index(call.arguments, corpus, index)
    if query:
        outputs.deliver(documents.search(" ".join(query), **chosen))
    elif queries:
        scored = documents.evaluate(queries, judgements, **chosen)
        outputs.write(scored)
        show_rows(scored.records() if judgements or outputs.output else scored.hits(), outputs.as_json)
        outputs.show_methods(scored)


def _search_index(arguments: dict[str, Any], corpus: list[str] | None, index: Path | None) -> "popvec.SearchIndex":
    if corpus:
        documents = popvec.SearchIndex(corpus=Names(corpus), **arguments)
        if index:
            documents.save(index)
            say(f"Wrote {index}: {counted(len(documents), 'document')}.")
        return documents
    if not index:
        raise popvec.SettingsError("Give the documents with --corpus INPUT, or a saved --index.")
    model = popvec.load(arguments["model"], encoding_errors=arguments.pop("encoding_errors", "strict"))
    for name in given_settings(arguments):
        raise checks.refusal(name, "belongs to --corpus. Give that too, or leave it out.")
    return popvec.SearchIndex.load(model, index, k1=arguments["k1"], b=arguments["b"])


_RUNNERS: dict[str, Callable[..., None]] = {
    "change": _change,
    "compare": _compare,
    "evaluate": _evaluate,
    "search": _search,
    "synonyms": _synonyms,
}
