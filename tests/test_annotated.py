import numpy as np
import pytest
from helpers import write_lines

import popvec


def conllu(*rows):
    return "".join("\t".join([*row.split("|"), *"______"]) + "\n" if "|" in row else row + "\n" for row in rows)


CONLLU = conllu(
    "# newdoc id = d1", "# sent_id = 1", "1-2|Don't|_|_", "1|Do|do|AUX", "2|n't|not|PART",
    "2.1|ghost|ghost|VERB", "3|Dogs|dog|NOUN", "", "# sent_id = 2",
    "1|New York|_|PROPN", "2|#|#|SYM", "", "# newdoc id = d2", "1|better|good|ADJ",
)  # fmt: skip
VERTICAL = (
    '<doc id="a" genre="news &amp; views">\n<s>\nDogs\tNNS\tdog\tdog-n\n<g/>\n'
    "<\tSYM\t<\t<-x\n<b>\tSYM\t<unknown>\t<b>-x\n</s>\n"
    "<s>\nran\tVVD\trun\trun-v\nR&amp;D\tNP\tR&amp;D\tR&amp;D-n\n</s>\n</doc>\n"
    '<doc id="b">\n<s>\nbig\tJJ\tbig\tbig-j\n</s>\n</doc>\n'
)


def read(path, text, **options):
    path.write_text(text)
    return "/".join("|".join(tokens) for tokens in popvec.tokenize(path, **options))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "do|n't|dogs/new york|#/better"),
        ({"layer": "lemma", "split": "document"}, "do|not|dog|new york|#/good"),
        ({"layer": "lemma-pos", "where": "newdoc id=d1"}, "do-v|not-part|dog-n/new york-n|#-sym"),
        ({"split": "file"}, "do|n't|dogs|new york|#|better"),
    ],
)
def test_conllu(tmp_path, options, expected, monkeypatch):
    monkeypatch.setattr("popvec.text.formats.annotated._RUN", 2)
    assert read(tmp_path / "a.conllu", CONLLU, **options) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "dogs|<|<b>/ran|r&d/big"),
        ({"layer": "lemma", "columns": "word,_,lemma", "split": "document"}, "dog|<|<b>|run|r&d/big"),
        (
            {"layer": "lemma-pos", "columns": "word,tag,lemma", "where": "genre=News & Views"},
            "dog-n|<-sym|<b>-sym/run-v|r&d-n",
        ),
        ({"layer": "lemma-pos", "columns": "word,_,_,lempos"}, "dog-n|<-x|<b>-x/run-v|r&d-n/big-j"),
    ],
)
def test_vertical(tmp_path, options, expected):
    assert read(tmp_path / "a.vert", VERTICAL, **options) == expected


def test_mistakes_are_named(cli, tmp_path):
    for name, text in {"a.vert": VERTICAL, "a.xml": VERTICAL, "a.conllu": CONLLU + "1 word word\n"}.items():
        (tmp_path / name).write_text(text)
    assert cli("tokenize", "a.vert", "--layer", "lemma").failed("--columns", "line 3", "2: 'NNS'", code=2)
    assert cli("tokenize", "a.vert", "--layer", "lemma", "--columns", "word,_,_,_,lemma").failed(
        "line 3", "no column 5"
    )
    assert cli("tokenize", write_lines(tmp_path / "a.txt", [VERTICAL])).out == cli("tokenize", "a.vert").out
    assert cli("tokenize", "a.xml", "--input-format", "text", "--layer", "lemma").failed("CoNLL-U, vertical", code=2)
    assert cli("tokenize", "a.conllu").failed("line 15")


def test_mens_tags_choose_among_tagged_lemmas(tmp_path):
    sentences = [
        ("bear|NOUN", "fur|NOUN"),
        ("wolf|NOUN", "fur|NOUN"),
        ("bear|VERB", "load|NOUN"),
        ("carry|VERB", "load|NOUN"),
    ]
    text = "".join(conllu(f"1|x|{a}", f"2|x|{b}", "") for a, b in sentences * 5 + sentences[:1])
    (tmp_path / "a.conllu").write_text(text)
    (tmp_path / "men").write_text(
        "bear-n wolf-n 9\nbear-v carry-v 9\nbear-n carry-v 1\nbear-v wolf-n 1\nwolf-v fur-n 5\n"
    )
    model = popvec.build(tmp_path / "a.conllu", layer="lemma-pos", dim=0, weighting="none")
    (result,) = popvec.evaluate(model, tmp_path / "men")
    assert (result.score, result.covered, result.missing) == (pytest.approx(1), 4, ["wolf-v"])
    assert model.similar("Bear")[0].word == "wolf-n"
    assert model.embed(["bear"], weights="mean")[0] == pytest.approx(model["bear-n"] / np.linalg.norm(model["bear-n"]))
    listed = popvec.build(
        tmp_path / "a.conllu", layer="lemma-pos", targets=["bear", "wolf"], stop_words=["load"], dim=0
    )
    assert listed.words == ["bear-n", "bear-v", "wolf-n"] and not listed["bear-v"].any() and not listed.report.notices
