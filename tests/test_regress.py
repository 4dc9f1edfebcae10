import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, moved, topical_texts, write_lines

import popvec


@pytest.fixture(scope="module")
def records():
    rng, made = random.Random(0), []
    for number, text in enumerate(topical_texts(900, seed=2)):
        speaker = number % 30
        text = (moved(text) if speaker % 3 == 2 else text).lower().replace("the", "unknown")
        made.append({"speaker": speaker, "party": "DIR"[speaker % 3], "age": rng.randint(30, 70), "text": text})
    return made


@pytest.mark.parametrize("unit", ["document", "speaker"])
def test_estimates_follow_their_definition(records, saved, unit):
    model, transform = popvec.load(saved), np.random.default_rng(0).normal(size=(8, 8))
    vectors = dict(zip(model.words, model.plain_vectors))
    y, x, speakers = [], [], []
    for record in records:
        words = record["text"].split()
        for place in (place for place, word in enumerate(words) if word == "mouse"):
            known = [
                vectors[word]
                for word in words[max(0, place - 2) : place] + words[place + 1 : place + 3]
                if word in vectors
            ]
            if known:
                y.append(transform @ np.mean(known, axis=0))
                x.append([1, record["party"] == "I", record["party"] == "R", record["age"]])
                speakers.append(record["speaker"])
    y, x, count = np.array(y), np.array(x, float), len(y)
    clusters = np.array(speakers) if unit == "speaker" else np.arange(count)
    weights = 1 / np.bincount(clusters)[clusters]
    bread = np.linalg.inv(x.T * weights @ x)
    beta = bread @ (x.T * weights) @ y
    sums = [bread @ (x.T * weights)[:, clusters == c] @ (y - x @ beta)[clusters == c] for c in set(clusters)]
    variance = (np.array(sums) ** 2).sum(axis=(0, 2)) * len(sums) / (len(sums) - 1) * (count - 1) / (count - 4)

    found = popvec.regress(
        records, "mouse", ["party", "age"], unit=unit, model=model, transform=transform, window=2, keep_repeats=True
    )
    assert [row[:3] for row in found[:2]] == [("party", "I", "D"), ("party", "R", "D")] and found.summary[
        "uses"
    ] == count
    assert [row.estimate for row in found] == pytest.approx((beta**2).sum(axis=1)[1:], rel=1e-4)
    assert [row.debiased for row in found] == pytest.approx(((beta**2).sum(axis=1) - variance)[1:], rel=1e-3)


def test_the_command_finds_the_field_that_matters_with_its_own_vectors(cli, records):
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    call = "regress", "in.jsonl", "--word", "mouse", "--on", "party"
    independent, republican, age = cli(*call, "--on", "age", "--unit", "speaker", "--json").json
    assert republican["p"] < 0.001 and 0 < republican["low"] < republican["debiased"] < republican["high"]
    assert all(row["p"] > 0.05 and row["low"] < 0 < row["high"] for row in (independent, age))
    assert set(republican["neighbours_level"]) <= set(TOPICS["vehicle"]) and republican["neighbours_level"]
    assert set(republican["neighbours_baseline"]) <= set(TOPICS["animal"]) and republican["neighbours_baseline"]


def test_what_cannot_be_regressed_is_explained(cli, records, saved):
    write_lines(Path("in.jsonl"), [json.dumps(record | {"copy": record["party"], "same": "x"}) for record in records])
    np.save("small.npy", np.eye(3)), np.save("pickled.npy", np.array([{}]))
    call = "regress", "in.jsonl", "--word", "mouse", "--on", "party"
    assert cli(*call, "--on", "copy").failed("cannot be told apart")
    assert cli(*call, "--on", "same").failed("Name a field that varies")
    assert cli(*call, "--on", "absent").failed("no field 'absent'")
    assert cli(*call, "--transform", "small.npy").failed("--model", code=2)
    assert cli(*call, "--model", saved, "--transform", "small.npy").failed("8 by 8")
    assert cli(*call, "--model", saved, "--transform", "pickled.npy").failed("not a .npy file of numbers")
