"""Concordances, collocates, and documents on a scale."""

import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from helpers import TOPICS, topical_texts, write_lines, zipf_documents

import popvec

RECORDS = [
    {"id": "x", "party": "a", "text": "Yes, Social Security works. B social security a"},
    {"id": "y", "party": "b", "text": "left out social security"},
    {"id": "z", "party": "a", "text": "A social-security zed"},
]


def test_a_concordance_is_filtered_sorted_sampled_and_saved(cli):
    corpus = write_lines(Path("a.jsonl"), map(json.dumps, RECORDS))
    call = "concordance", corpus, "--word", "social secur*", "--where", "party=a"
    first, _, last = cli(*call, "--json").json
    assert (first["left"], first["match"], first["right"][:6]) == ("Yes, ", "Social Security", " works")
    assert (last["source"], last["document"], last["position"], last["party"]) == ("z", 2, 1, "a")
    assert [row["left"][-3:] for row in cli(*call, "--sort", "left", "--json").json] == ["A ", " B ", "s, "]
    assert [row["right"][:2] for row in cli(*call, "--sort", "right", "--json").json] == [" a", " w", " z"]
    assert len(cli(*call, "--sample", 2, "--json").json) == 2 and cli(*call, "-o", "lines.csv").code == 0
    assert (
        Path("lines.csv")
        .read_text(encoding="utf-8-sig")
        .startswith("left,match,right,source,document,position,file,folder,id,party")
    )


@pytest.mark.parametrize("side", ["both", "left", "right"])
def test_collocates_equal_a_plain_count_and_scipys_g(side, monkeypatch):
    monkeypatch.setattr("popvec.corpus.tokens.STRETCH", 500)
    documents = zipf_documents(200, 40)
    offsets = {"left": range(-3, 0), "right": range(1, 4), "both": [-3, -2, -1, 1, 2, 3]}[side]
    near = [
        (number, at + offset)
        for number, tokens in enumerate(documents)
        for at, token in enumerate(tokens)
        for offset in offsets
        if token == "w2" and 0 <= at + offset < len(tokens)
    ]
    met, covered = (Counter(documents[number][at] for number, at in places) for places in (near, set(near)))
    totals = Counter(token for tokens in documents for token in tokens)
    found = popvec.collocates(documents, "w2", 99, window=3, side=side)
    assert {row.word: row.count for row in found} == {word: met[word] for word in met if word != "w2"}
    assert [row.log_dice for row in found] == sorted((row.log_dice for row in found), reverse=True)
    for row in found:
        assert row.log_dice == pytest.approx(14 + math.log2(2 * row.count / (totals["w2"] + totals[row.word])))
        inside = np.array([covered[row.word], covered.total() - covered[row.word]])
        outside = np.array([totals[row.word], totals.total() - totals[row.word]]) - inside
        test = scipy.stats.chi2_contingency([inside, outside], correction=False, lambda_="log-likelihood")
        assert row.log_likelihood == pytest.approx(
            test.statistic * np.sign(inside[0] - test.expected_freq[0, 0]), abs=1e-6
        )


def test_contexts_say_what_their_numbers_are(cli, sotu, saved, corpus):
    result = cli("contexts", sotu.path, "power")
    assert "weighted_count" in result.out and "\nthe\t" not in result.out and "true counts" in result.err
    rows = cli("contexts", saved, "tea", "--corpus", corpus, "--side", "apart", "-n", 2, "--json").json
    assert [row["side"] for row in rows] == ["left", "left", "right", "right"] and rows[0]["word"] in TOPICS["drink"]
    assert cli("contexts", saved, "tea", "--side", "left").failed("--corpus", code=2)


def test_documents_are_scaled_with_their_fields_and_the_words_that_drove_them(cli, saved):
    texts = topical_texts(90, seed=3)
    topics = [
        next((name for name, words in TOPICS.items() if set(words) & set(text.split())), "none") for text in texts
    ]
    records = [
        {"text": text, "topic": topic, "year": 1900 + n % 9} for n, (text, topic) in enumerate(zip(texts, topics))
    ]
    corpus = write_lines(Path("a.jsonl"), map(json.dumps, [*records, {"text": "zzz", "topic": "drink", "year": 1900}]))
    call = "scale", saved, corpus, "--low", "tea,cup", "--high", "cat,dog"
    *rows, unknown = cli(*call, "--json").json
    scores = {topic: [row["score"] for row in rows if row["topic"] == topic] for topic in TOPICS}
    assert unknown["score"] is None and max(scores["drink"]) < 0 < min(scores["animal"])
    assert np.std([row["score"] for row in rows]) == pytest.approx(1) and "text" not in rows[0]
    assert max(rows, key=lambda row: row["score"])["towards_high"][0] in TOPICS["animal"]
    for group in cli(*call, "--by", "topic", "--json").json:
        assert (
            group["low"] < group["score"] == pytest.approx(np.mean(scores[group["topic"]]))
            and group["score"] < group["high"]
        )
    found = popvec.scale(saved, corpus, ["tea"], ["cat"], by="year", period=3)
    assert [group.group for group in found.groups] == ["1900-1902", "1903-1905", "1906-1908"]
    assert found.plot().axes[0].lines[-1].get_xydata().tolist() == [
        [1901 + 3 * n, g.score] for n, g in enumerate(found.groups)
    ]
    assert cli(*call[:-1], "tea").failed("Both ends")
