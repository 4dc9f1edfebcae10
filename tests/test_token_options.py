"""Languages, what a token may keep, numbers, folding, and sequences of ids."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import same_model, same_similarities, topical_texts, write_lines

import popvec

TECHNICAL = "pg_dump C++ C# node.js covid-19 #vote @someone 👍🏽 AT&T, end. _so_ a - b"


def tokens(text, **options):
    return " ".join(token for document in popvec.tokenize([text], **options) for token in document)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("L'homme parle d’état, aujourd'hui qu'il", {"language": "fr"}, "l homme parle d état aujourd'hui qu il"),
        ("jusqu'à quelqu'un", {"language": "fra", "keep": "hyphens"}, "jusqu à quelqu'un"),
        ("dell'acqua un'altra po'", {"language": "Italian"}, "dell acqua un altra po"),
        ("l'aigua porta'l", {"language": "ca-ES"}, "l aigua porta l"),
        ("ISIK don't", {"language": "de"}, "isik don't"),
        ("ISIK", {"language": "tur"}, "ısık"),
        ("我们喜欢音乐", {"language": "zh"}, "我们 喜欢 音乐"),
        ("L'eau est froide", {"language": "fr", "stop_words": "auto"}, "eau froide"),
        ("Der Hund und", {"stop_words": "german"}, "hund"),
        ("ﬁnal oﬀer Geſchichte Ｗｏｒｄ１ œuf", {}, "final offer geschichte word1 œuf"),
        ("ﬁnal", {"fold": False}, "ﬁnal"),
        ("govern\u00ad\n ment well-\nknown", {}, "government well known"),
        ("govern-\r\nment Anglo-\nSaxon -\nx", {"join_hyphenated": True}, "government anglo saxon x"),
        ("in 1990 b2b ٣", {"numbers": "drop"}, "in b2b"),
        ("3.14 or 7 3rd", {"numbers": "merge", "keep": "dots"}, "<number> or <number> 3rd"),
        ("Ab-c d 12", {"token_pattern": r"(\p{L})[\p{L}-]+|x?"}, "ab-c"),
        (TECHNICAL, {}, "pg dump c c node js covid 19 vote someone at t end so a b"),
        (TECHNICAL, {"keep": "hyphens,underscore"}, "pg_dump c c node js covid-19 vote someone at t end so a b"),
        (TECHNICAL, {"keep": ["dots", "signs"]}, "pg dump c++ c# node.js covid 19 vote someone at&t end so a b"),
        (
            TECHNICAL,
            {"keep": "hashtags mentions emoji"},
            "pg dump c c node js covid 19 #vote @someone 👍🏽 at t end so a b",
        ),
    ],
)
def test_tokens(text, options, expected):
    assert tokens(text, **options) == expected


def test_keeping_what_a_text_lacks_changes_nothing():
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab É1'’\u0301\u200c\u200d\u00ad,語", k=12)) for _ in range(3000)]
    assert list(popvec.tokenize(texts, keep="hyphens,hashtags,emoji")) == list(popvec.tokenize(texts))


def test_a_long_document_is_not_cut_inside_a_kept_or_broken_word(tmp_path, cramped, monkeypatch):
    cramped()
    monkeypatch.setattr("popvec.text.formats.plain._ENDLESS_WORD", 64)
    (tmp_path / "a.txt").write_text("covid-19 govern-\nment " * 5000)
    (found,) = popvec.tokenize(tmp_path / "a.txt", split="file", keep="hyphens", join_hyphenated=True)
    assert found == ["covid-19", "government"] * 5000


def test_wrong_options_and_notes(cli, corpus):
    for flags in (["--language", "zz"], ["--keep", "commas"], ["--token-pattern", "("], ["--stop-words", "auto"]):
        assert cli("tokenize", corpus, *flags).failed(flags[0], code=2)
    assert cli("tokenize", corpus).err == ""
    assert "--preset ids" in cli("tokenize", write_lines(Path("a.txt"), ["aB1 Ab1"])).err


def test_a_model_keeps_its_language_for_updates_queries_and_passages(tmp_path):
    texts = [text.replace("water", "l’eau").replace("cup", "#cup") for text in topical_texts()]
    options = {"language": "fr", "keep": "hashtags", "dim": 8}
    popvec.build(texts[:300], output=tmp_path / "m", **options)
    model = popvec.load(tmp_path / "m").update(texts[300:])
    assert same_similarities(model, popvec.build(texts, **options)) and model.similar("L'eau") == model.similar("eau")
    concordance = popvec.Concordance(model, ["Été: l’eau, #cup!"])
    assert [(found.text, found.start) for word in ("eau", "#cup") for found in concordance.passages(word)] == [
        ("Été: l’eau, #cup!", 7),
        ("Été: l’eau, #cup!", 12),
    ]


def test_embed_finds_a_row_with_an_underscore(tmp_path):
    model = popvec.load(write_lines(tmp_path / "a.vec", ["3 3", "new 1 0 0", "york 0 1 0", "new_york 0 0 1"]))
    rows = model.embed(["New_York", "new york", "york_new old_town", "york"], weights="mean")
    assert rows.tolist() == [[0, 0, 1], [0.5, 0.5, 0], [0.5, 0.5, 0], [0, 1, 0]]


def test_ids_come_as_integers_arrays_baskets_or_a_long_table(tmp_path):
    walks = np.random.default_rng(0).integers(0, 30, (200, 6))
    expected = popvec.build([list(map(str, walk)) for walk in walks], preset="ids")
    long_rows = [f"{order},{walk[step]},x" for step in range(6) for order, walk in enumerate(walks)]
    long_table = write_lines(tmp_path / "long.csv", ["order_id,item,shop", *long_rows, "999,7,y"])
    for source, options in [
        (walks, {}),
        (walks.tolist(), {}),
        (list(walks.astype(np.uint8)), {}),
        (write_lines(tmp_path / "a.jsonl", [json.dumps({"text": walk}) for walk in walks.tolist()]), {}),
        (write_lines(tmp_path / "a.csv", [";".join(map(str, walk)) + ";;" for walk in walks]), {}),
        (long_table, {"group_by": "Order_ID", "field": "item", "where": "shop=x"}),
    ]:
        assert same_model(popvec.build(source, preset="ids", **options), expected)
    assert 7 in expected and expected.similar(np.int64(7)) == expected.similar("7")
    with pytest.raises(popvec.InputError, match=r"group_by='order_id'.*field='item'"):
        popvec.build(long_table, preset="ids")
    with pytest.raises(popvec.InputError, match="float"):
        popvec.build(walks / 2)


def test_the_preset_keeps_case_and_whole_cells(tmp_path):
    baskets = write_lines(tmp_path / "a.csv", ['whole milk,aB1,"x, y"', "Ab1,whole milk", "aB1"] * 5)
    assert set(popvec.build(baskets, preset="ids").words) == {"whole milk", "aB1", "Ab1", "x, y"}
    assert {item for basket in popvec.tokenize(baskets, preset="ids") for item in basket} >= {"whole milk", "aB1"}
