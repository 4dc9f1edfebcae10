"""The commands that ask a model about words."""

from typing import Annotated, Any, NamedTuple

import popvec
from popvec.cli.options import (
    AsJson,
    Combine,
    HowMany,
    Measure,
    ModelPath,
    OwnText,
    Plain,
    Quiet,
    Resamples,
    SomeWords,
    Unit,
    VectorsPath,
    WordErrors,
    load_for_text,
    with_options,
)
from popvec.cli.output import Outputs, show_json, show_neighbours, show_rows, with_outputs
from popvec.cli.parsing import Argument, Option
from popvec.options import checks
from popvec.options.errors import SettingsError
from popvec.options.notices import say
from popvec.options.paths import Names
from popvec.results.findings import Presentation
from popvec.space.queries import Neighbour
from popvec.text.kept.folder import is_corpus_folder


class _OfQuery(NamedTuple):
    query: str
    word: str
    score: float


@with_options("read", stored=True)
@with_outputs
def similar(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    words: SomeWords = None,
    plus: Annotated[list[str] | None, Option(metavar="WORD", help="Add this word. Repeatable.")] = None,
    minus: Annotated[list[str] | None, Option(metavar="WORD", help="Subtract this word. Repeatable.")] = None,
    among: Annotated[
        str | None, Option(metavar="N|LIST", help="Answer from so many commonest words, or from a list.")
    ] = None,
    combine: Combine = "add",
    each: Annotated[bool, Option("--each", help="List the neighbours of each word by itself.")] = False,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    quiet: Quiet = False,
) -> None:
    """List the words most like a word, or like several together."""
    positive = [*(words or ()), *(plus or ())]
    if not positive and not minus:
        raise SettingsError("Give a word to ask about.")
    if (each and minus) or (corpus and (len(positive) > 1 or minus or among)):
        raise SettingsError("--each takes no --minus, and --corpus takes one word alone. Leave out the rest.")
    outputs.check()
    check_interval_flags(corpus, unit, outputs._replace(output=None))
    model = load_for_text(path, options, corpus)
    how: dict[str, Any] = {
        "among": int(among) if among and among.isdecimal() else among,
        "measure": measure,
        "plain": plain,
    }
    if each:
        answers = zip(positive, model.similar_to_each(positive, n, **how))
        table = popvec.Findings(
            [_OfQuery(word, *row) for word, rows in answers for row in rows], Presentation(_OfQuery)
        )
        outputs.deliver(table)
        return
    if not corpus:
        neighbours = model.similar(positive, n, negative=minus, combine=combine, **how)
        if outputs.output:
            outputs.write(popvec.Findings(neighbours, Presentation(Neighbour)))
        show_neighbours(neighbours, outputs.as_json)
        return
    options |= {"unit": unit, "resamples": resamples, "measure": measure, "plain": plain, "progress": not quiet}
    found = popvec.intervals(model, positive[0], corpus=Names(corpus), n=n, **options)
    outputs.deliver(found)


@with_options("read", stored=True)
@with_outputs
def similarity(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    a: str,
    b: str,
    explain: Annotated[bool, Option("--explain", help="List the shared contexts that make them alike.")] = False,
    texts: Annotated[bool, Option("--texts", help="A and B are texts, or lists of words.")] = False,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    quiet: Quiet = False,
) -> None:
    """Say how alike two words or texts are."""
    check_interval_flags(corpus, unit, outputs)
    outputs.check()
    model = load_for_text(path, options, corpus)
    if texts and (explain or corpus or measure):
        raise SettingsError("--texts gives a cosine alone. Leave out --explain, --corpus and --measure.")
    if texts:
        score = model.text_similarity(a, b, plain=plain)
    else:
        score = model.similarity(a, b, measure=measure, plain=plain)
    result: dict[str, Any] = {"a": a, "b": b, "measure": measure or model.settings.measure, "score": float(score)}
    explanation = {}
    if explain:
        explanation["contexts"] = [context._asdict() for context in model.explain(a, b, n)]
    found = None
    if corpus:
        options |= {"unit": unit, "resamples": resamples, "measure": measure, "plain": plain, "progress": not quiet}
        found = popvec.intervals(model, a, [b], corpus=Names(corpus), **options)
        outputs.write(found)
        result |= {"low": found[0].low, "high": found[0].high}

    if outputs.as_json:
        show_json(result | {"from_spelling": score.from_spelling} | explanation)
    else:
        show_rows([result], as_json=False)
        if explain:
            _show_shared(explanation["contexts"])
    if found:
        outputs.show_methods(found)


def _show_shared(contexts: list[dict[str, Any]]) -> None:
    print()
    if not contexts:
        print("No context is typical of both.")
    show_rows(contexts, False, ["word", "count_a", "count_b", "ppmi_a", "ppmi_b", "score"])


def analogy(
    path: VectorsPath,
    a: str,
    b: str,
    c: str,
    n: HowMany = 10,
    combine: Annotated[
        str | None, Option(help="add (3CosAdd) or multiply (3CosMul). Default: a rule that answers more of them.")
    ] = None,
    measure: Measure = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what?"""
    show_neighbours(
        popvec.load(path, encoding_errors=errors).analogy(a, b, c, n, combine=combine, measure=measure, plain=plain),
        as_json,
    )


def odd(
    path: VectorsPath,
    words: Annotated[list[str], Argument("WORD...", "Three words or more.")],
    measure: Measure = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Find the odd one out: it comes first, as the word least like their mean."""
    ranked = popvec.load(path, encoding_errors=errors).by_centrality(words, measure=measure, plain=plain)
    show_rows([row._asdict() for row in reversed(ranked)], as_json)


@with_options("read", stored=True)
@with_outputs
def contexts(
    options: dict[str, Any],
    outputs: Outputs,
    path: ModelPath,
    word: str,
    n: HowMany = 10,
    sort: Annotated[
        str, Option(help="log_dice or count; also log_likelihood with --corpus, and ppmi or score without.")
    ] = "log_dice",
    corpus: Annotated[list[str] | None, Option(metavar="INPUT", help="Count in this text. Repeatable.")] = None,
    window: Annotated[
        int | None, Option(metavar="N", help="--corpus: words on each side. Default: the model's.")
    ] = None,
    side: Annotated[str | None, Option(help="--corpus: both, left, right, or apart for a list of each.")] = None,
) -> None:
    """List the words that occur near a word."""
    outputs.check()
    model = load_for_text(path, options, corpus)
    if corpus:
        inherited = {name: value for name, value in model.embeddings.corpus_settings.of_stages("read").items() if value}
        if len(corpus) == 1 and is_corpus_folder(corpus[0]):
            inherited = {}
        found = popvec.collocates(
            Names(corpus), word, n, window=window, side=side or "both", sort=sort, model=model, **inherited | options
        )
        outputs.deliver(found)
        return
    for name, value in {"window": window, "side": side, "methods": outputs.methods}.items():
        if value:
            raise checks.refusal(name, "belongs to --corpus. Give that too, or leave it out.")
    near = model.contexts(word, n, sort=sort)
    outputs.write(near)
    rows = [context._asdict() | {"weighted_count": context.count} for context in near]
    show_rows(rows if outputs.as_json else near.cells(), outputs.as_json)
    if model.settings.window_weights == "distance" and not outputs.as_json:
        say("In weighted_count a word right beside counts 12, and farther ones less. --corpus gives true counts.")


def check_interval_flags(corpus: list[str] | None, unit: str | None, outputs: Outputs) -> None:
    """Without a corpus there are no intervals, and so nothing to write."""
    for flag, value in {
        "--unit": unit,
        "-o": outputs.output,
        "--plot": outputs.plot,
        "--methods": outputs.methods,
    }.items():
        if value and not corpus:
            raise SettingsError(f"{flag} belongs to the intervals of --corpus. Give that too, or leave it out.")
