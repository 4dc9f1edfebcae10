"""popvec embed"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np

from popvec.base.keywords import ALL_OPTIONS, check_options
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, IdField, Inputs, Plain, Quiet, VectorsPath, load_for_text, with_options
from popvec.cli.output import show_json
from popvec.cli.parsing import Option
from popvec.model.documents import embedded_batches
from popvec.store.columnar import Batch
from popvec.store.document_vectors import write_embeddings
from popvec.text.fields.record_ids import RecordIds

PURPOSE = Purpose.USE


@with_options("read", stored=True)
def embed(
    options: dict[str, Any],
    path: VectorsPath,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="A .npz, .npy, .parquet, .jsonl, .csv or .tsv file.")],
    weights: Annotated[str, Option(help="sif plays down common words; mean weighs all alike.")] = "sif",
    id_field: IdField = None,
    plain: Plain = False,
    unseen: Annotated[bool, Option("--unseen", help="Count unseen words too, by their spelling.")] = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Write a vector for each document: the weighted mean of its words'."""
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
