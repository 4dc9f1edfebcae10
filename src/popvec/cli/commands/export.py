"""popvec export"""

from typing import Annotated

import popvec
from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Output, Plain, VectorsPath, WordErrors
from popvec.cli.output import show_json
from popvec.cli.parsing import Option

PURPOSE = Purpose.USE


def export(
    path: VectorsPath,
    output: Output,
    format: Annotated[
        str | None,
        Option(
            help="word2vec, word2vec-binary, glove, gensim, spacy, projector, parquet, npz or model. "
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
