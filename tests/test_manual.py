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


@pytest.mark.parametrize("page", [page.name for page in sorted(DOCS.glob("*.md")) if blocks(page, "console")])
def test_commands_print_the_tables_shown(page, cli, readers_folder):
    for example in "".join(blocks(DOCS / page, "console")).split("$ popvec ")[1:]:
        command, *shown = example.splitlines()
        arguments = shlex.split(command)
        if arguments[0] == "build":
            shutil.rmtree("model")
        if "--corpus" in arguments and arguments[0] != "search":
            arguments += ["--resamples", 5]
        result = cli(*arguments)
        assert result.code == 0, result.err
        for expected, printed in zip(shown[:2], result.out.splitlines()[:2] if shown else (), strict=True):
            assert expected.split()[0] == printed.split()[0]


@pytest.mark.parametrize("page", ["index.md", "gensim.md"])
def test_python_runs(page, readers_folder):
    (program,) = blocks(DOCS / page, "python")
    exec(program, names := {})
    assert "congress" in names["model"]
