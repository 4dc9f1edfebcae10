"""What `compare` and `change` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import popvec
from popvec.base.paths import MANIFEST
from popvec.base.terminal import printable
from popvec.cli.findings import say_findings
from popvec.cli.output import show_filled, show_json, show_passages
from popvec.cli.parsing import Argument, Option

if TYPE_CHECKING:
    from popvec.results.findings import Findings

TextOrModels = Annotated[
    list[str], Argument("INPUT...", "Text, as for build; or models, one for each group or period.")
]
Targets = Annotated[
    list[str] | None,
    Option("--word", metavar="WORD", help="Test only this word, phrase, pattern (immigr*) or forms (a|b). Repeatable."),
]
Controls = Annotated[
    list[str] | None, Option(metavar="FIELD", help="Compare only within each value of this field. Repeatable.")
]
MinCount = Annotated[int, Option(metavar="N", help="Rarer words are not tested.")]
AreModels = Annotated[bool, Option("--models", help="The inputs are files of vectors, whatever their extension.")]

_WORDS_WITH_PASSAGES = 3
_COLUMNS = ("word", "stands_out", "score", "low", "high", "percentile", "p", "significant", "within_periods", "period")
_TIMELINE_COLUMNS = ("period", "frequency", "rate", "position", "low", "high", "distance", "neighbours")


def models_among(inputs: list[str], are_models: bool) -> "list[popvec.Model]":
    """The inputs as models, if all of them are; and otherwise none."""

    def is_model(path: Path) -> bool:
        return (path / MANIFEST).is_file() or not {".vec", ".bin"}.isdisjoint(map(str.lower, path.suffixes[-2:]))

    if are_models or all(is_model(Path(name)) for name in inputs):
        return [popvec.load(name) for name in inputs]
    return []


def show_shifts(found: "Findings[Any]", sides: Mapping[str, str], were_asked: bool, as_json: bool) -> None:
    """The table, and then the evidence for its first words. `sides` gives a heading for each side's key."""
    summary, rows = found.summary, found.records()
    was_tested = summary["has_test"]
    say_findings(summary)
    if as_json:
        show_json(rows)
        return

    table = []
    for row in rows:
        cells = {name: row.get(name) for name in _COLUMNS}
        if not was_tested:
            cells |= {"stands_out": None, "significant": None}
        if len(summary.get("groups", ())) > 2:
            cells["group"] = row["group_a"]
        cells |= {f"rate ({heading})": row[f"rate_{side}"] for side, heading in sides.items()}
        table.append(cells | {f"neighbours ({heading})": row[f"neighbours_{side}"] for side, heading in sides.items()})
    show_filled(table, as_json=False)
    for row in rows[: None if were_asked else _WORDS_WITH_PASSAGES]:
        _show_evidence(row)


def _show_evidence(row: Mapping[str, Any]) -> None:
    word = row["word"]
    if "period" not in row:
        for side in "ab":
            show_passages(f"{word}, {row[f'group_{side}']}", row[f"passages_{side}"])
        return
    if row["timeline"]:
        print(f"\n{printable(word)}")
        show_filled([moment | {"period": moment["label"]} for moment in row["timeline"]], False, _TIMELINE_COLUMNS)
    if row["senses"]:
        print()
    for sense in row["senses"]:
        shares = f"from {sense['share_before']:.0%} to {sense['share_after']:.0%} of its uses"
        print(printable(f"A sense of {word} that {sense['trend']}, {shares}: {', '.join(sense['neighbours'])}"))
    show_passages(f"{word}, before {row['period']}", row["passages_before"])
    show_passages(f"{word}, from {row['period']}", row["passages_after"])
