"""Targets as people type them, and passages that carry their token's exact place."""

import json
import random
from pathlib import Path

import pytest
from helpers import dated, topical_texts, write_lines

import popvec


def concordance(corpus, **settings):
    return popvec.Concordance(popvec.build(topical_texts(30), dim=2, **settings), corpus)


def marked(passages):
    assert all(passage.text[passage.start : passage.end] == passage.match for passage in passages)
    return [f"{p.text[: p.start]}[{p.match}]{p.text[p.end :]}" for p in passages]


def test_each_passage_marks_its_own_occurrence():
    found = concordance(["Toward war,\t WAR and  pre-war", "war"]).passages("war")
    assert marked(found) == [
        "Toward [war], WAR and pre-war",
        "Toward war, [WAR] and pre-war",
        "Toward war, WAR and pre-[war]",
        "[war]",
    ]
    (far,) = concordance([("x" * 60 + " ") * 300 + "cat " + "a " * 3000]).passages("cat")
    assert marked([far]) == ["…" + "x" * 60 + " [cat]" + " a" * 44 + "…"]


@pytest.mark.parametrize(
    ("settings", "text", "word", "expected"),
    [
        (
            {"stem": "english"},
            "He runs; she is Running.",
            "run",
            ["He [runs]; she is Running.", "He runs; she is [Running]."],
        ),
        (
            {"stop_words": "english", "phrases": ["bill of rights"]},
            "The Bill of Rights bill",
            "bill",
            ["The Bill of Rights [bill]"],
        ),
        (
            {"stop_words": "english", "phrases": ["bill of rights"]},
            "a Bill of Rights.",
            "bill of rights",
            ["a [Bill of Rights]."],
        ),
        ({"tokens": "icu"}, "我们喜欢北京大学", "喜欢", ["我们[喜欢]北京大学"]),
        ({}, ["New York", "is", "big"], "big", ["New York is [big]"]),
        ({}, "y" * 2000 + " l’été co\u00adop", "coop", ["…l’été [co\u00adop]"]),
    ],
)
def test_offsets_hold_under_every_way_of_cutting_text(settings, text, word, expected):
    assert marked(concordance([text], **settings).passages(word)) == expected


@pytest.mark.parametrize("split", ["line", "paragraph", "file"])
@pytest.mark.parametrize("seed", range(3))
def test_a_source_is_the_line_in_the_file(tmp_path, monkeypatch, split, seed):
    rng = random.Random(seed)
    lines = [rng.choice(["", " ", "tea cup", f"cup tea line{number}"]) for number in range(1, 300)]
    for name, size in {"sources.streams._READ": 7, "formats.plain._ENDLESS_WORD": 30, "blocks.BLOCK_BYTES": 20}.items():
        monkeypatch.setattr(f"popvec.text.{name}", size)
    monkeypatch.setattr("popvec.corpus.tokens.STRETCH", 50)
    path = tmp_path / "speech.txt"
    path.write_bytes("\r\n".join(lines).encode())
    found = concordance(path, split=split).passages("line*", 1000)
    expected = [(line.split()[-1], f"{path}:{number}") for number, line in enumerate(lines, 1) if "line" in line]
    assert [(passage.match, passage.source) for passage in found] == expected


def test_tables_are_cited_by_line_and_paragraphs_named_by_their_first(cli, saved):
    Path("t.csv").write_text('text\n"dog\ncat"\n\ntea\n')
    Path("p.txt").write_text("\ndog\ncat\n\n\ntea\n")
    assert [passage.source for passage in concordance("t.csv").passages("tea")] == ["t.csv:5"]
    cli("embed", saved, "p.txt", "--split", "paragraph", "-o", "e.jsonl")
    assert [json.loads(line)["id"] for line in Path("e.jsonl").read_text().splitlines()] == ["p.txt:2", "p.txt:6"]


@pytest.mark.parametrize(
    ("target", "matches"),
    [
        ("social security", ["Social Security", "social\nsecurity"]),
        ("Self-Government", ["self-government"]),
        ("immigr*", ["Immigrants", "immigration"]),
        ("immigr* law*", ["immigration laws"]),
        ("freedom|liberty", ["liberty", "freedom"]),
        ("social|social security|absent", ["Social Security", "social\nsecurity", "social"]),
        ("ha ha", ["ha ha"]),
        ("*", None),
        ("security social|zebra*|", []),
    ],
)
def test_targets_as_people_type_them(target, matches):
    texts = ["Social Security and liberty, social\nsecurity", "social", "security: self-government, freedom"]
    corpus = concordance([*texts, "Immigrants and immigration laws", "ha ha ha"])
    if matches is None:
        assert corpus.frequency(target) == 18
    else:
        assert [passage.match for passage in corpus.passages(target)] == [" ".join(match.split()) for match in matches]


def test_every_analysis_takes_such_targets(cli):
    records = [record | {"text": record["text"].lower().replace("mouse", "field-mouse")} for record in dated()]
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    uses = sum(record["text"].count("field-mouse") for record in records)
    targets = "--word", "field mouse", "--word", "Field-Mou*", "--word", "tea|coffee", "--word", "zebra"
    result = cli("change", "in.jsonl", "--by", "year", "--period", 10, *targets, "--json")
    found = [(row["word"], row["stands_out"], row["frequency_before"] + row["frequency_after"]) for row in result.json]
    assert found[:2] == [("field mouse", True, uses), ("field-mou*", True, uses)] and found[2][:2] == (
        "tea|coffee",
        False,
    )
    assert "Not in the text: zebra" in result.err and "tea|coffee stands for" in result.err
    assert sum(row["uses"] for row in cli("senses", "in.jsonl", "--word", "field mouse", "--json").json) == uses
    assert f"{uses} uses" in cli("regress", "in.jsonl", "--word", "field mouse", "--on", "year").err
