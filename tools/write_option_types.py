"""Write `popvec.options.option_types` from the options' one declaration. `make options` runs this."""

import sys
from pathlib import Path

from popvec.options.keywords import ALL_OPTIONS

PATH = Path(__file__).parents[1] / "src" / "popvec" / "options" / "option_types.py"

_HEAD = '''"""The options of each stage, typed for editors. `make options` writes this file, so do not edit it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypedDict

from popvec.options.paths import PathLike
'''
_STAGES = {
    "read": ("ReadOptions", "How to read the input."),
    "tokenise": ("TokenOptions", "How text is cut into tokens."),
    "count": ("CountOptions", "What is counted."),
    "derive": ("DeriveOptions", "How counts become vectors."),
    "train": ("TrainOptions", "How word2vec and GloVe are trained."),
    "resources": ("ResourceOptions", "What a job may use."),
}
_SETS = {
    "TokenizeOptions": ("ReadOptions, TokenOptions", "For text that is only cut into tokens."),
    "CorpusOptions": ("ReadOptions, ResourceOptions", "For text that is cut into tokens as a model's was."),
    "TextOptions": ("CorpusOptions, TokenOptions", "For text that is analysed by itself."),
    "RefitOptions": ("DeriveOptions, TrainOptions, ResourceOptions", "For vectors that are made from counts."),
    "BuildOptions": ("ReadOptions, TokenOptions, CountOptions, RefitOptions", "For a new model."),
}


def source() -> str:
    """The module's text."""
    parts = [_HEAD]
    for stage, (name, summary) in _STAGES.items():
        options = {key: option for key, option in ALL_OPTIONS.items() if option.stage == stage}
        fields = "".join(f"    {key}: {option.kind.annotation} | None\n" for key, option in options.items())
        parts.append(f'class {name}(TypedDict, total=False):\n    """{summary}"""\n\n{fields}')
    for name, (bases, summary) in _SETS.items():
        parts.append(f'class {name}({bases}, total=False):\n    """{summary}"""\n')
    return "\n\n".join(parts)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PATH.write_text(source(), encoding="utf-8")
    elif PATH.read_text(encoding="utf-8") != source():
        sys.exit(f"{PATH.name} is out of date. Run: make options")
