"""No output replaces an input, and what is written keeps users' text as text."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import command, dated, moved, topical_texts, write_lines

import popvec


@pytest.fixture
def inputs(cli, saved):
    Path("c").mkdir()
    write_lines(Path("c/posts.csv"), ["text,side", *(f"{text},{n % 2}" for n, text in enumerate(topical_texts(60)))])
    write_lines(Path("a.txt"), topical_texts(60))
    write_lines(Path("about.csv"), ["file,side", "a.txt,1"])
    write_lines(Path("list.csv"), ["tea", "dog"])
    Path("e.ids.json").write_text('["tea"]')
    np.save("e.npy", np.zeros((1, 2)))
    write_lines(Path("queries.tsv"), ["1\ttea"])
    popvec.load(saved).export("v.txt")
    os.link("c/posts.csv", "link.csv")
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "call",
    [
        "embed M c -o c/posts.csv",
        "embed M c/*.csv -o c/../c/posts.csv",
        "embed M c -o link.csv",
        "embed M file://HERE/c/posts.csv -o c/posts.csv",
        "embed M a.txt --metadata about.csv -o about.csv",
        "embed M e.ids.json -o e.npy",
        "export v.txt -o v.txt",
        "synonyms v.txt -o v.txt",
        "synonyms M --terms list.csv -o list.csv",
        "bias M list.csv --group-a cat --group-b car -o list.csv",
        "compare c --by side --stop-words list.csv -o list.csv",
        "compare c --by side --words list.csv -o list.csv",
        "compare c --by side --model v.txt -o v.txt",
        "senses c --word tea --uses c/posts.csv",
        "regress c --word tea --on side -o c/posts.csv",
        "similar M tea --corpus c -o c/posts.csv",
        "search M --corpus c --queries queries.tsv -o queries.tsv",
    ],
)
def test_no_command_replaces_a_file_that_it_reads(cli, saved, inputs, call):
    arguments = [saved if word == "M" else word.replace("HERE", str(Path.cwd())) for word in call.split()]
    assert cli(*arguments).failed("one of the inputs", "would be lost")
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == inputs


def test_standard_input_is_an_input_too(saved, inputs):
    with Path("list.csv").open() as file:
        result = subprocess.run(command("embed", saved, "-", "-o", "list.csv"), stdin=file, capture_output=True)
    assert b"would be lost" in result.stderr and Path("list.csv").read_bytes() == inputs[Path("list.csv")]


def test_the_library_does_not_replace_what_a_result_came_from(saved, inputs):
    vectors = popvec.load("v.txt")
    for write in (
        lambda: vectors.export("v.txt"),
        lambda: popvec.synonyms(vectors).save("v.txt"),
        lambda: popvec.compare("c", by="side").save("c/posts.csv"),
        lambda: popvec.search(popvec.load(saved), "tea", "c").save("c/posts.csv"),
    ):
        with pytest.raises(popvec.InputError, match="would be lost") as refused:
            write()
        assert Path(refused.value.path).read_bytes() == inputs[Path(refused.value.path)]
    assert popvec.load(saved).export("v.txt") == "word2vec"  # it was read earlier, but not for this


def test_two_outputs_cannot_share_a_name(cli, inputs):
    assert cli("senses", "c", "--word", "tea", "-o", "x.csv", "--uses", "./x.csv").failed("same file", code=2)


def test_the_next_run_clears_what_a_killed_export_left(cli, saved):
    program = f"import os, popvec; os.fsync = lambda _: os._exit(9); popvec.load({str(saved)!r}).export('v.bin')"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9 and len(list(Path().iterdir())) == 1
    running = Path(f".v.bin.{os.getppid()}-0123abcd.partial")
    running.touch()
    assert cli("export", saved, "-o", "v.bin").code == 0 and set(Path().iterdir()) == {Path("v.bin"), running}


@pytest.mark.parametrize("name", ["v.xz", "v.txt.zst", "v.zip"])
def test_spacy_gets_no_file_that_it_cannot_open(cli, saved, name):
    assert cli("export", saved, "--format", "spacy", "-o", name).failed("could not read", code=2)


def test_a_build_finishes_when_nothing_listens_to_its_messages(corpus, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(command("build", corpus, "-o", tmp_path / "m"), stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert len(popvec.load(tmp_path / "m", verify=True)) == 40


@pytest.mark.parametrize("module", ["numpy", "llvmlite"])
def test_ctrl_c_during_an_import_is_no_traceback(corpus, tmp_path, module):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    arguments = command("build", "-", "-o", tmp_path / "m")
    with subprocess.Popen(
        arguments, env=environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        child.stdin.write(corpus.read_text())
        child.stdin.close()
        next(line for line in child.stderr if f" {module}." in line)
        time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        rest = child.stderr.read()
    assert child.returncode == 130 and "Interrupted." in rest and "Traceback" not in rest


def test_control_characters_reach_neither_xml_nor_a_terminal(cli):
    texts = [text.replace("coffee", "co\x01ffee") for text in topical_texts()]
    records = [{"side": ["\x1b[2Jleft", "right\x9b"][n % 2], "text": text} for n, text in enumerate(texts)]
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    cli("build", "in.jsonl", "--tokens", "whitespace", "--dim", 8, "-o", "m")
    assert cli("synonyms", "m", "tea", "--threshold", 0.5, "-o", "out.rdf").failed("control character", ".ttl")
    assert not Path("out.rdf").exists()
    for flags in ([], ["--json"], ["--group", "x", "--group", "y"], ["--where", "side=x"], ["--\x1b"]):
        _, out, err = cli("compare", "in.jsonl", "--by", "side", *flags)
        assert ("x1b" in out + err or "u001b" in out) and not {"\x1b", "\x9b"} & set(out + err)


@pytest.mark.parametrize(
    ("call", "advice"), [("search M tea --corpus a", "--memory"), ("horizon M tea", "Close other")]
)
def test_advice_on_memory_can_be_followed(cli, monkeypatch, call, advice):
    monkeypatch.setattr("popvec.model.api.read_model", lambda _: np.empty(2**60, np.uint8))
    assert cli(*call.split()).failed("out of memory", advice)
    assert ("--memory" in cli(call.split()[0], "--help").out) == (advice == "--memory")


@pytest.fixture(scope="module")
def awkward():
    records = [record | {"text": record["text"].lower().replace("mouse", "=a_b|50%")} for record in dated()]
    return popvec.change(records, by="year", period=10, tokens="whitespace", n=2)


def test_tables_for_a_paper_hold_the_same_rows(awkward, tmp_path, caplog):
    for name in ("t.csv", "t.xlsx", "t.md", "t.tex", "t.dat"):
        awkward.save(tmp_path / name)
    top = awkward[0]
    assert (tmp_path / "t.dat").read_bytes() == (tmp_path / "t.csv").read_bytes()
    assert [message for message in caplog.messages if "as CSV" in message and "t.dat" in message]
    row, *_ = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (row["word"], float(row["low"]), row["stands_out"]) == ("'=a_b|50%", top.low, "True")
    assert (row["passage_after_2"].lstrip("'"), row["passage_after_2_source"]) == top.passages_after[1][:3:2]

    workbook = openpyxl.load_workbook(tmp_path / "t.xlsx")
    header, first, _, *_ = workbook["findings"].rows
    assert [cell.value for cell in header] == list(row) and workbook["methods"]["A1"].value == awkward.methods()
    assert (first[0].value, first[0].data_type, first[1].value) == ("=a_b|50%", "s", pytest.approx(top.score))
    assert (
        (tmp_path / "t.md")
        .read_text()
        .splitlines()[2]
        .startswith(rf"| =a_b\|50% | {top.score:.3f} | {top.p:.0e} | yes |")
    )
    assert (tmp_path / "t.tex").read_text().splitlines()[4].startswith(rf"=a\_b\textbar{{}}50\% & {top.score:.3f} & ")


def test_a_result_says_how_it_was_made(cli, awkward, saved):
    methods = awkward.summary["methods"]
    facts = {"tokens": 18_000, "window": 10, "units": 1500, "permutations": 199, "version": "0.1.0"}
    assert facts.items() <= methods.items() and methods["dimensions"] > 10 and "Benjamini" in str(methods["references"])
    assert all(
        phrase in awkward.methods()
        for phrase in ("popvec 0.1.0", "18,000 tokens", "199 permutations", "1,500 documents")
    )
    assert "7,200 tokens" in cli("horizon", saved, "tea", "--methods").out.splitlines()[-1]
    result = cli("bias", saved, "--group-a", "tea", "--group-b", "dog", "--methods", "--json")
    assert result.json["methods"]["text"] in result.err


@pytest.mark.parametrize("width", [40, 80, 200])
def test_a_terminal_gets_every_cell_whole_within_its_width(cli, monkeypatch, width):
    records = [{"side": n % 2, "text": moved(text) if n % 2 else text} for n, text in enumerate(topical_texts())]
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    call = "compare", "in.jsonl", "--by", "side", "-n", 1, "-q"
    piped = cli(*call).out.partition("\n\n")[0]
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    table = cli(*call).out.partition("\n\n")[0]
    assert set(piped.split()) <= set(table.replace(":", "").split())
    assert (len(table.splitlines()) == 2) == (width == 200)
    concordance = cli("concordance", "in.jsonl", "--word", "tea", "-n", 5, "-q").out
    assert len({line.index("[tea]") for line in concordance.splitlines() if "[tea]" in line}) == 1
    assert max(map(len, (table + "\n" + concordance).splitlines())) <= width
