"""popvec tokenize"""

import json
from typing import Annotated, Any

from popvec.base.paths import Names
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Inputs, with_options
from popvec.cli.output import show_text
from popvec.cli.parsing import Option
from popvec.model.api import token_runs

PURPOSE = Purpose.CHECK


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
