"""Write `popvec.base.option_types` from the options' one declaration. `make options` runs this."""

import sys
from pathlib import Path

from popvec.base.keywords import ALL_OPTIONS

PATH = Path(__file__).parents[1] / "src" / "popvec" / "base" / "option_types.py"

_HEAD = '''"""The options of each stage, typed for editors. `make options` writes this file, so do not edit it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypedDict

from popvec.base.paths import PathLike
'''
_STAGES = {
    "read": ("ReadOptions", "How to read the input."),
    "tokenise": ("TokenOptions", "How text is cut into tokens."),
    "count": ("CountOptions", "What is counted."),
    "derive": ("DeriveOptions", "How counts become vectors."),
    "train": ("TrainOptions", "How word2vec and GloVe are trained."),
    "resources": ("ResourceOptions", "What a job may use."),
}


def source() -> str:
    """The module's text."""
    parts = [_HEAD]
    for stage, (name, summary) in _STAGES.items():
        options = {key: option for key, option in ALL_OPTIONS.items() if option.stage == stage}
        fields = "".join(f"    {key}: {option.kind.annotation} | None\n" for key, option in options.items())
        parts.append(f'class {name}(TypedDict, total=False):\n    """{summary}"""\n\n{fields}')
    return "\n\n".join(parts)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PATH.write_text(source(), encoding="utf-8")
    elif PATH.read_text(encoding="utf-8") != source():
        sys.exit(f"{PATH.name} is out of date. Run: make options")
