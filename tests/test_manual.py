"""The manual's examples, on the text that they name."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture
def readers_folder(cli, speeches, sotu, tmp_path):
    (tmp_path / "speeches").symlink_to(speeches)
    shutil.copy(speeches.parent / "metadata.csv", tmp_path)
    shutil.copytree(sotu.path, tmp_path / "model")


def examples():
    """Each command with the lines shown under it. A page's commands run in order, since one may need another's file."""
    for page in sorted(DOCS.glob("*.md")):
        commands = "".join(blocks(page, "console")).split("$ popvec ")[1:]
        if commands:
            yield pytest.param([command.splitlines() for command in commands], id=page.name)


def agrees(shown, printed):
    """Processors round differently, so a decimal may be off in its last digit. A terminal cuts long text short."""
    if re.fullmatch(r"-?\d+\.\d+", shown) and re.fullmatch(r"-?\d+\.\d+", printed):
        return float(printed) == pytest.approx(float(shown), abs=0.0021, rel=0.001)
    if shown.endswith("…"):
        return printed.startswith(shown[:-1])
    return shown == printed


@pytest.mark.parametrize("commands", examples())
def test_commands_print_the_tables_shown(commands, cli, readers_folder):
    for command, *shown in commands:
        arguments = shlex.split(command)
        if arguments[0] == "build":
            shutil.rmtree("model")
        result = cli(*arguments)
        assert result.code == 0, result.err
        for shown_line, printed_line in zip(shown, result.out.splitlines()[: len(shown)], strict=True):
            shown_cells = re.split(r" {2,}", shown_line.strip())
            printed_cells = [cell for cell in printed_line.split("\t") if cell] or [""]
            assert len(shown_cells) == len(printed_cells), printed_line
            assert all(map(agrees, shown_cells, printed_cells)), printed_line


@pytest.mark.parametrize("page", ["index.md", "gensim.md"])
def test_python_runs(page, readers_folder):
    (program,) = blocks(DOCS / page, "python")
    exec(program, names := {})
    assert "congress" in names["model"]
