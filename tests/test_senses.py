import csv
import json
from pathlib import Path

import pytest
from helpers import TOPICS, dated, topical_texts, write_lines
from sklearn.metrics import adjusted_rand_score

import popvec


def topic_of(text):
    return max(TOPICS, key=lambda topic: len(set(text.split()) & set(TOPICS[topic])))


@pytest.mark.parametrize("merged", [["kettle", "stable"], ["kettle", "stable", "brakes"]])
def test_a_word_made_of_several_gets_a_sense_for_each(merged):
    texts = [" ".join("bank" if word in merged else word for word in text.split()) for text in topical_texts(1500)]
    found = popvec.senses(texts, "bank")
    assert len(found) == len(merged) and sum(row.share for row in found) == pytest.approx(1)
    assert (
        adjusted_rand_score([topic_of(texts[use.document]) for use in found.uses], [use.sense for use in found.uses])
        > 0.9
    )
    for row in found:
        topic = topic_of(" ".join(row.neighbours))
        assert len(row.neighbours) == 5 and set(row.neighbours) <= set(TOPICS[topic])
        assert [topic_of(passage.text) for passage in row.passages] == [topic] * 3
    assert [row.uses for row in found] == sorted((row.uses for row in found), reverse=True)
    assert len(popvec.senses(texts, "bank", k=5)) == 5


def test_the_command_gives_shares_by_period_and_every_use(cli, saved):
    records = [{"year": 1800, "text": "mouse"}, {"year": 1900, "text": ""}, {"year": 1900, "text": "mouse"}, *dated()]
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    call = "senses", "in.jsonl", "--word", "mouse", "-k", 2, "--model", saved, "--where", "year>=1900"
    result = cli(*call, "--by", "year", "--period", 30, "--uses", "uses.csv", "--json")
    shares = [list(row["shares"].values()) for row in result.json]
    assert list(result.json[0]["shares"]) == ["1900-1929", "1930-1959"] and "1 use had no word" in result.err
    assert shares == [pytest.approx([1, 0], abs=0.03), pytest.approx([0, 1], abs=0.03)]

    uses = list(csv.DictReader(Path("uses.csv").read_text().splitlines()))
    tokens = [record["text"].lower().split() for record in records]
    expected = [(n, at) for n, words in enumerate(tokens) for at, word in enumerate(words) if word == "mouse" and n]
    assert [(int(use["document"]), int(use["position"])) for use in uses] == expected
    assert list(uses[0]) == ["document", "position", "sense"] and [use["sense"] for use in uses].count("") == 1
    assert "mouse, sense 2:" in cli(*call).out
    assert cli("senses", "in.jsonl", "--word", "moose").failed("not in the text", "mouse")


def test_very_few_uses_give_what_they_can_with_a_note(caplog):
    found = popvec.senses([*topical_texts(100), "tea zebra cup", "tea zebra cup"], "zebra", k=3)
    assert [(row.sense, row.uses) for row in found] == [(1, 2)] and "too few" in caplog.text and "not 3" in caplog.text
