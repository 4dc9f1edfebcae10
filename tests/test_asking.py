"""Queries of several words, slips of spelling, and options of a build that gensim's users expect."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, same_similarities, topical_texts, write_lines, zipf_documents

import popvec


def test_the_commands(cli, saved):
    model = popvec.load(saved)

    def words(*arguments):
        return [row["word"] for row in cli(*arguments, "--json").json]

    expected = [row.word for row in model.analogy("cat", "dog", "tea", combine="multiply")]
    assert words("similar", saved, "dog", "--plus", "tea", "--minus", "cat", "--combine", "multiply") == expected
    assert words("similar", saved, "tea", "--among", "cat,cup,tea") == ["cup", "cat"]
    assert set(words("similar", saved, "tea", "cup", "--among", 4)) == set(model.words[:4])
    assert words("similar", saved, "tea", "cat", "--each", "-n", 1) == [
        model.similar(w, 1)[0].word for w in ("tea", "cat")
    ]
    assert words("odd", saved, "tea", "cat", "cup")[0] == "cat"
    near, far = (
        cli("similarity", saved, "Tea, the cup", text, "--texts", "--json").json for text in ("juice", "a cat")
    )
    assert near["score"] > 0.5 > far["score"] and cli("similar", saved).failed("Give a word", code=2)
    with pytest.raises(popvec.InputError, match="8 finite numbers"):
        model.similar(np.ones(3))


def test_a_batch_gives_what_single_queries_do(sotu):
    words = ["war", "tax", "railraod"]
    for batch, word in zip(sotu.similar_to_each(words, 5, among=5000), words, strict=True):
        single = sotu.similar(word, 5, among=5000)
        assert dict(batch) == pytest.approx(dict(single), abs=1e-5) and batch.from_spelling == single.from_spelling


@pytest.mark.parametrize(("typed", "meant"), [("recieve", "receive"), ("railraod", "railroad"), ("war.", "war")])
def test_a_slip_is_offered_its_near_spelling_first(cli, sotu, typed, meant):
    assert f"Did you mean '{meant}'" in cli("similar", sotu.path, typed).err.splitlines()[0]
    with pytest.raises(popvec.UnknownWordError) as caught:
        sotu.similar(typed, plain=True)
    assert caught.value.suggestions[0] == meant


def test_embed_can_use_spelling_and_carries_fields(cli, saved, monkeypatch):
    model = popvec.load(saved)
    expected = np.mean([model[word] / np.linalg.norm(model[word]) for word in ("drinkable", "cat")], axis=0)
    for most_searches in (600, 0):
        monkeypatch.setattr("popvec.derive.spelling._MOST_SEARCHES", most_searches)
        np.testing.assert_allclose(
            model.embed(["drinkable qqqq cat"], weights="mean", unseen=True)[0], expected, atol=1e-5
        )
    write_lines(Path("a.csv"), ["id,text,party", "x,tea,=left"])
    for name in ("out.jsonl", "out.csv", "out.npz"):
        assert cli("embed", saved, "a.csv", "-o", name).code == 0
    assert json.loads(Path("out.jsonl").read_text())["party"] == "=left" == np.load("out.npz")["field_party"][0]
    header, row = (line.split(",") for line in Path("out.csv").read_text().splitlines())
    assert header == ["id", "known", *(f"v{n}" for n in range(8)), "party"]
    assert (row[:2], row[10:]) == (["x", "1"], ["'=left"])


def test_a_progress_callback_and_a_cap_on_the_vocabulary():
    documents, calls = zipf_documents(300), []
    capped = popvec.build(documents, max_words=101, dim=4, progress=lambda *call: calls.append(call))
    whole = popvec.build(documents, dim=4)
    assert capped.words == whole.words[:101] and whole.frequencies[100] == whole.frequencies[101]
    assert calls[0][0] == "Counting" and ("Counting", 1.0) in calls and calls[-1][1] == 1
    assert same_similarities(capped, popvec.build(documents[:99], max_words=101, dim=4).update(documents[99:]))


def test_training_can_keep_the_words_that_it_began_from(saved, tmp_path):
    start, texts = (
        popvec.load(saved),
        [text for text in topical_texts() if not set(text.split()) & set(TOPICS["animal"])],
    )
    options = {"method": "skipgram", "init": start, "epochs": 1}
    kept = popvec.build(texts, keep_init_words=True, output=tmp_path / "m", **options)
    assert "cat" not in popvec.build(texts, **options) and set(kept.words) == set(start.words)
    assert np.array_equal(kept["cat"], start.plain_vectors[start.words.index("cat")])


def test_help_is_grouped_and_a_builds_is_short_unless_asked(cli):
    assert cli("--help").out.index("Study a corpus") < cli("--help").out.index("  regress")
    brief, whole = cli("build", "-h").out, cli("build", "--help").out
    assert 10 <= brief.count("\n  -") <= 14 and "--x-max" in whole and "--x-max" not in brief


def test_neighbours_can_be_written_and_ids_can_be_listed(cli, saved):
    assert cli("similar", saved, "tea", "-n", 1, "-o", "one.csv").code == 0
    assert cli("similar", saved, "tea", "dog", "--each", "-n", 1, "-o", "each.csv").code == 0
    nearest = popvec.load(saved).similar("tea")[0].word
    assert Path("one.csv").read_text("utf-8-sig").startswith(f"word,score\n{nearest},0.")
    assert Path("each.csv").read_text("utf-8-sig").startswith(f"query,word,score\ntea,{nearest},0.")
    cli("export", saved, "-o", "vectors.txt")
    assert cli("similar", "vectors.txt", "tea", "-o", "vectors.txt").failed("inputs")
    assert cli("odd", saved, "tea", "cup", "coffees").err.count("coffees") == 1
    ids = popvec.build(np.random.default_rng(0).integers(9, size=(50, 9)), preset="ids", dim=4)
    assert {row.word for row in ids.similar(1, among=[2, 3])} == {"2", "3"}
