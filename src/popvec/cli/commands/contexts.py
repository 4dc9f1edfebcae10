"""popvec contexts"""

from typing import Annotated

import popvec
from popvec.cli.options import AsJson, HowMany, ModelPath
from popvec.cli.output import show_rows
from popvec.cli.parsing import Option


def contexts(
    path: ModelPath,
    word: str,
    n: HowMany = 10,
    sort: Annotated[str, Option(help="By score (count times PPMI), count or ppmi.")] = "score",
    as_json: AsJson = False,
) -> None:
    """List the words that occur near a word, with count and PPMI in bits."""
    rows = [context._asdict() for context in popvec.load(path).contexts(word, n, sort=sort)]
    show_rows(rows, as_json, ["word", "count", "ppmi", "score"])
