"""Commands that read text or write models."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.api import token_runs
from popvec.base.methods import PRESETS
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.cli.options import (
    AsJson,
    Force,
    Inputs,
    ModelPath,
    Output,
    Plain,
    Quiet,
    VectorsPath,
    check_not_an_input,
    load_for_text,
    with_options,
)
from popvec.cli.output import say, show_json
from popvec.cli.parsing import Argument, Option


@with_options("read", "tokenise", "count", "derive", "train")
def build(
    options: dict[str, Any],
    inputs: Inputs,
    output: Output,
    preset: Annotated[str | None, Option(help=f"Settings that flags override: {', '.join(PRESETS)}.")] = None,
    init: Annotated[
        Path | None, Option(metavar="MODEL", help="Begin training from this model, or file of vectors.")
    ] = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Make word vectors from text."""
    model = popvec.build(
        Names(inputs), output=output, force=force, preset=preset, init=init, progress=not quiet, **options
    )
    _summarise("Built", model, output, as_json, quiet)


@with_options("read", stored=True)
def update(
    options: dict[str, Any],
    path: ModelPath,
    inputs: Inputs,
    remove: Annotated[bool, Option("--remove", help="Take this text out.")] = False,
    refit: Annotated[
        bool, Option("--refit/--no-refit", help="Derive the vectors now, or leave that for popvec refit.")
    ] = True,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add text to a model, or take it out."""
    model = popvec.load(path).update(
        Names(inputs), remove=remove, refit=refit, output=path, progress=not quiet, **options
    )
    _summarise("Updated", model, path, as_json, quiet)


@with_options("derive", "train", stored=True)
def merge(
    options: dict[str, Any],
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Models that were counted alike.")],
    output: Output,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add models together, as if built from all their text."""
    model = popvec.merge(models, output=output, force=force, progress=not quiet, **options)
    _summarise("Merged into", model, output, as_json, quiet)


@with_options("derive", "train", stored=True)
def refit(
    options: dict[str, Any],
    path: ModelPath,
    output: Annotated[Path | None, Option("--output", "-o", help="Where to write. Default: in place.")] = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Derive new vectors from a model's counts, without the text."""
    model = popvec.load(path).refit(output=output or path, force=force, progress=not quiet, **options)
    _summarise("Refitted", model, output or path, as_json, quiet)


@with_options("read", "tokenise", resources=())
def tokenize(options: dict[str, Any], inputs: Inputs, as_json: AsJson = False) -> None:
    """Print the tokens as build sees them, a document on each line."""
    opening, between, closing, after = ("[", ", ", "]", ",\n") if as_json else ("", " ", "\n", "")
    write, is_open, is_first = sys.stdout.write, False, True
    for tokens, ends in token_runs(Names(inputs), options):
        if tokens:
            write(between if is_open else (opening if is_first else after) + opening)
            write(json.dumps(tokens, ensure_ascii=False)[1:-1] if as_json else " ".join(tokens))
            is_open, is_first = True, False
        if ends and is_open:
            write(closing)
            is_open = False
    if as_json:
        write("[]\n" if is_first else "]\n")


@with_options("read", resources=("threads",), stored=True)
def embed(
    options: dict[str, Any],
    path: VectorsPath,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="A .npz, .npy, .parquet, .jsonl, .csv or .tsv file.")],
    weights: Annotated[str, Option(help="sif plays down common words; mean weighs all alike.")] = "sif",
    id_field: Annotated[str | None, Option(help="The field with each record's id. Default: id, or its place.")] = None,
    plain: Plain = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Write a vector for each document: the weighted mean of its words'."""
    from popvec.embedding import embedded_batches
    from popvec.store.embeddings import write_embeddings

    check_not_an_input(output, [*inputs, str(path)])
    model = load_for_text(path, options, inputs)
    result: dict[str, Any] = {"output": str(output), "documents": 0, "without_known_words": 0, "dim": model.dim}

    def tallied(batch: Any) -> Any:
        result["documents"] += len(batch[1])
        result["without_known_words"] += int((batch[0]["known"] == 0).sum())
        return batch

    options |= {"progress": not quiet}
    write_embeddings(
        output, map(tallied, embedded_batches(model, Names(inputs), weights, plain, id_field, True, options))
    )
    if as_json:
        show_json(result)
    if not quiet:
        say(f"Wrote {output}: {counted(result['documents'], 'document')} in {counted(model.dim, 'dimension')}.")


def _summarise(done: str, model: popvec.Model, path: Path, as_json: bool, quiet: bool) -> None:
    info, report = model.info(), model.report
    assert report is not None
    if as_json:
        show_json({"model": str(path), **info, **vars(report)})
    if quiet:
        return
    empty = f" {counted(report.empty_records, 'empty record')} did not count." if report.empty_records else ""
    say(
        f"{done} {path}: {counted(info['words'], 'word')} in {counted(info['dim'], 'dimension')}, "
        f"from {counted(info['tokens'], 'token')} in {counted(info['documents'], 'document')}.{empty}"
    )
    if model.vectors_behind:
        say(f"The vectors are behind the counts. To catch up: popvec refit {shlex.quote(str(path))}")
        return
    # Past the function words, and in a small vocabulary past its middle.
    candidates = model.words[min(200, len(model) // 2) :]
    word = next((word for word in candidates[:100] if len(word) > 4 and word.isalpha()), candidates[0])
    say(f"Try: {shlex.join(['popvec', 'similar', str(path), *(['--'] if word[0] == '-' else []), word])}")
