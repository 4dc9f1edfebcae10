"""The commands that pass on, or describe, what popvec has made of a text."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np

import popvec
from popvec.cli.options import (
    AsJson,
    IdField,
    Inputs,
    Output,
    Plain,
    Quiet,
    VectorsPath,
    WordErrors,
    load_for_text,
    with_options,
)
from popvec.cli.output import show_json, show_record, show_text
from popvec.cli.parsing import Option
from popvec.model.api import token_runs
from popvec.model.documents import embedded_batches
from popvec.options.keywords import ALL_OPTIONS, check_options
from popvec.options.methods import METHODS
from popvec.options.notices import say
from popvec.options.paths import Names
from popvec.options.settings import OPTIONS
from popvec.options.wording import counted, flag
from popvec.store.columnar import Batch
from popvec.store.document_vectors import write_embeddings
from popvec.text.fields.record_ids import RecordIds
from popvec.text.kept.folder import CorpusFolder, is_corpus_folder


@with_options("read", stored=True)
def embed(
    options: dict[str, Any],
    path: VectorsPath,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="A .npz, .npy, .parquet, .jsonl, .csv or .tsv file.")],
    weights: Annotated[str | None, Option(help="log, sif, mean or length. Default: the model's own.")] = None,
    id_field: IdField = None,
    plain: Plain = False,
    unseen: Annotated[bool, Option("--unseen", help="Count unseen words too, by their spelling.")] = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Write a vector for each document, from those of its words."""
    check_options(options, ALL_OPTIONS)
    model = load_for_text(path, options, inputs)
    result: dict[str, Any] = {"output": str(output), "documents": 0, "without_known_words": 0, "dim": model.dim}

    def tallied(batch: Batch) -> Batch:
        labels, vectors = batch
        result["documents"] += len(vectors)
        result["without_known_words"] += len(vectors) - int(np.count_nonzero(labels["known"]))
        return batch

    options["progress"] = not quiet
    batches = embedded_batches(model.embeddings, Names(inputs), weights, plain, options, RecordIds(id_field), unseen)
    write_embeddings(output, map(tallied, batches))
    if as_json:
        show_json(result)
    if not quiet:
        say(f"Wrote {output}: {counted(result['documents'], 'document')} in {counted(model.dim, 'dimension')}.")


def export(
    path: VectorsPath,
    output: Output,
    format: Annotated[
        str | None,
        Option(
            help="word2vec, word2vec-binary, glove, gensim, spacy, projector, parquet, npz, model or model2vec. "
            "Default: by extension, or else word2vec."
        ),
    ] = None,
    spaces_as: Annotated[str | None, Option(help="Write this for white space inside a word.")] = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Write the vectors for other tools."""
    model = popvec.load(path, encoding_errors=errors)
    used = model.export(output, format, plain=plain, spaces_as=spaces_as)
    if as_json:
        show_json({"output": str(output), "format": used, "words": len(model), "dim": model.dim})
    say(f"Wrote {output} as {used}: {counted(len(model), 'word')} in {counted(model.dim, 'dimension')}.")


def info(
    path: VectorsPath,
    verify: Annotated[bool, Option("--verify", help="Check every file against its checksum.")] = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Describe a model or a saved corpus."""
    if is_corpus_folder(path):
        if verify:
            CorpusFolder(path).verify()
        facts: dict[str, Any] = popvec.read(path).info() | ({"verified": True} if verify else {})
        if not as_json:
            facts |= {flag(name): value for name, value in facts.pop("settings").items() if value is not None}
        show_record(facts, as_json)
        return
    facts = popvec.load(path, verify=verify, encoding_errors=errors).info()
    if verify and facts["counts_digest"]:
        facts["verified"] = True
    elif verify:
        say(f"Note: {path} reads whole, but a file of vectors has no checksums to verify.")
    if not as_json:
        tools, settings = facts.pop("tools"), facts.pop("settings")
        if not settings or not METHODS[settings["method"]].trains_on:
            settings = {name: value for name, value in settings.items() if OPTIONS[name].stage != "train"}
        facts |= tools | {flag(name): value for name, value in settings.items() if value is not None}
    show_record(facts, as_json)


@with_options("read", "tokenise", resources=())
def tokenize(
    options: dict[str, Any],
    inputs: Inputs,
    preset: Annotated[str | None, Option(help="Read as this preset of build does, such as ids.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the tokens as build sees them, a document on each line."""
    # A long document comes in several runs, and is printed as they come.
    first_opening, opening, between, closing = "", "", " ", "\n"
    if as_json:
        first_opening, opening, between, closing = "[[", ",\n[", ", ", "]"
    before_tokens, is_open = first_opening, False
    for tokens, ends_document in token_runs(Names(inputs), options, preset):
        if tokens:
            show_text(before_tokens + _spelled(tokens, as_json))
            before_tokens, is_open = between, True
        if ends_document and is_open:
            show_text(closing)
            before_tokens, is_open = opening, False
    if as_json:
        print("[]" if before_tokens == first_opening else "]")


def _spelled(tokens: list[str], as_json: bool) -> str:
    if as_json:
        return json.dumps(tokens, ensure_ascii=False)[1:-1]
    return " ".join(tokens)
