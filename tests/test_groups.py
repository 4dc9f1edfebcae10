"""What `compare` and `change` make of drift, covariates, units and other models' vectors."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, dated, moved, topical_texts, write_lines

import popvec


def scores(found):
    return {row.word: row.score for row in found}


def test_a_change_of_style_in_all_the_text_is_no_change_of_meaning():
    styles = "hath thou thee doth unto".split(), "okay guys stuff really gonna".split()
    rng = random.Random(0)
    records = []
    for number, text in enumerate(topical_texts(3000)):
        words = (moved(text) if number % 2 else text).split() + rng.choices(styles[number % 2], k=4)
        records.append({"side": number % 2, "text": " ".join(rng.sample(words, len(words)))})
    top, *others = popvec.compare(records, by="side", n=100)
    assert (top.word, top.stands_out) == ("mouse", True) and top.percentile > 95
    assert max(row.distance for row in others if row.word in TOPICS["drink"]) < 0.03 < 0.5 < top.distance
    assert not any(row.stands_out for row in others if row.word in TOPICS["drink"])


def test_distance_rates_and_frequencies_follow_their_definitions(saved):
    records, model = dated(400), popvec.load(saved)
    for record in records:
        record["side"] = record["year"] >= 1930
    (row,) = popvec.compare(records, by="side", words="mouse", model=model, window=4)

    documents = [record["text"].lower().split() for record in records]
    tokens = [token for document in documents for token in document]
    weights = {word: 3e-4 / (3e-4 + tokens.count(word) / len(tokens)) for word in set(tokens)}
    directions = {word: vector / np.linalg.norm(vector) for word, vector in zip(model.words, model.plain_vectors)}
    centre = np.average([directions[token] for token in tokens], 0, [weights[token] for token in tokens])
    context = {word: (directions[word] - centre) / np.linalg.norm(directions[word] - centre) for word in weights}
    uses, text_means, rates = {False: [], True: []}, [], []
    for record, document in zip(records, documents):
        for place in (place for place, token in enumerate(document) if token == "mouse"):
            near = [
                (word, abs(at - place)) for at, word in enumerate(document) if abs(at - place) <= 4 and word != "mouse"
            ]
            total = sum(np.append(context[word], 1) * weights[word] / distance**0.5 for word, distance in near)
            uses[record["side"]].append([*total / np.linalg.norm(total[:-1]), document.count("mouse") ** -0.5])
    for side in uses:
        on_side = [
            token for record, document in zip(records, documents) if record["side"] == side for token in document
        ]
        text_means.append(np.average([context[token] for token in on_side], 0, [weights[token] for token in on_side]))
        rates.append(1e6 * len(uses[side]) / len(on_side))
    first, second = np.array(uses[False]), np.array(uses[True])
    a, b, whole = (np.average(rows[:, :-1], 0, rows[:, -1]) for rows in (first, second, np.vstack([first, second])))
    drift, share = (
        whole[-1] * (text_means[0] - text_means[1]),
        first[:, -1].sum() / (first[:, -1].sum() + second[:, -1].sum()),
    )
    a, b = a[:-1] - (1 - share) * drift, b[:-1] + share * drift
    assert row.distance == pytest.approx(1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=2e-3)
    assert (row.frequency_a, row.frequency_b, row.rate_a, row.rate_b) == pytest.approx(
        (len(first), len(second), *rates)
    )


def test_intervals_cover_the_score_that_such_samples_give_on_average(saved):
    def sample(seed):
        rng = random.Random(seed)
        texts = enumerate(topical_texts(500, seed))
        return [{"side": n % 2, "text": moved(text) if n % 2 and rng.random() < 0.6 else text} for n, text in texts]

    model = popvec.load(saved)
    rows = [popvec.compare(sample(seed), by="side", words="mouse", model=model, shuffles=39)[0] for seed in range(60)]
    truth, spread = np.mean([row.score for row in rows]), np.std([row.score for row in rows])
    assert np.mean([row.low <= truth <= row.high for row in rows]) >= 0.88
    assert np.mean([row.high - row.low for row in rows]) < 1.4 * 2 * 1.96 * spread


def confounded(differs_by_party):
    """The word moves in 1930, and one party speaks mostly after that."""
    rng, records = random.Random(0), []
    for record, text in zip(dated(3000), topical_texts(3000)):
        party = "new" if rng.random() < (0.85 if record["year"] >= 1930 else 0.15) else "old"
        if differs_by_party and party == "new":
            text = text.replace("kettle", "cup").replace("road", "kettle")
        late = record["year"] >= 1930
        records.append(
            {"date": f"{record['year']}-05-01", "late": late, "party": party, "text": moved(text) if late else text}
        )
    return records


@pytest.mark.parametrize("control", [{"control": "late"}, {"control": ["date"], "period": 10}], ids=str)
def test_a_control_takes_out_what_goes_with_the_period_and_leaves_the_rest(control):
    def standing_out(records, **options):
        return {
            row.word for row in popvec.compare(records, by="party", words="mouse,kettle", **options) if row.stands_out
        }

    assert standing_out(confounded(False)) == {"mouse"} and standing_out(confounded(False), **control) == set()
    assert "kettle" in standing_out(confounded(True), **control)


def test_a_control_that_leaves_nothing_to_compare_says_so(cli):
    write_lines(Path("in.jsonl"), map(json.dumps, confounded(False)[:300]))
    assert cli("compare", "in.jsonl", "--by", "late", "--control", "date").failed("nothing is left to compare")
    assert "has text on one side only" in cli("compare", "in.jsonl", "--by", "party", "--control", "date").err
    assert cli("compare", "in.jsonl", "--by", "party", "--period", 10).failed("--control", code=2)


def test_among_several_groups_the_one_that_differs_is_named(cli):
    records = [
        {"party": "abcd"[n % 4], "text": moved(text) if n % 4 == 2 else text}
        for n, text in enumerate(topical_texts(2000))
    ]
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    top = cli("compare", "in.jsonl", "--by", "party", "--json", "--plot", "p.svg").json[0]
    assert (top["word"], top["group_a"], top["group_b"], top["stands_out"]) == ("mouse", "c", "the others", True)
    assert set(top["neighbours_a"]) <= set(TOPICS["vehicle"]) and top["neighbours_a"]
    three = cli("compare", "in.jsonl", "--by", "party", "--group", "a", "--group", "b", "--group", "d", "--json").json
    assert not any(row["stands_out"] for row in three)


def test_a_few_odd_uses_in_a_tiny_group_do_not_make_it_the_group_that_differs():
    speakers = ["lead", "second"] * 400 + [f"extra {number}" for number in range(40)]
    found = popvec.compare([{"who": who, "text": text} for who, text in zip(speakers, topical_texts(840))], by="who")
    assert len(found) == 20 and min(row.frequency_a for row in found) >= 5


def test_results_are_the_same_on_any_threads_and_when_the_text_is_on_disk(monkeypatch, cramped):
    def found(**options):
        return popvec.change(dated(), by="year", period=10, n=40, **options).records()

    expected = found(threads=1)
    assert found(threads=2) == expected
    monkeypatch.setattr("popvec.corpus.tokens.STRETCH", 1000)
    monkeypatch.setattr("popvec.uses.windows._MOST_BATCH_BYTES", 200_000)
    monkeypatch.setattr(
        "popvec.runtime.workspace.Workspace.spool", lambda self: popvec.runtime.held.Spool(1, None, OSError)
    )
    cramped()
    spilled = {row["word"]: row for row in found()}
    for row in expected:
        assert spilled[row["word"]]["distance"] == pytest.approx(row["distance"], abs=1e-5)
        assert spilled[row["word"]]["frequency_after"] == row["frequency_after"]
    assert spilled["mouse"]["passages_after"] == expected[0]["passages_after"]


def test_a_sampled_word_scores_the_same_whether_or_not_it_is_asked_about(monkeypatch):
    monkeypatch.setattr("popvec.studies.change.survey._MOST_USES", 100)
    top = popvec.change(dated(), by="year", period=10)[0]
    (asked,) = popvec.change(dated(), by="year", period=10, words="mouse")
    assert (top.word, top.frequency_before) == ("mouse", asked.frequency_before) and top.frequency_before > 150
    assert top.distance == pytest.approx(asked.distance, abs=1e-5)


def test_any_rotation_of_a_file_of_vectors_gives_the_same_time_line(saved, tmp_path):
    model = popvec.load(saved)
    padded = np.pad(model.plain_vectors, ((0, 0), (392, 0)))
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(400, 400))).Q
    lines = []
    for name, vectors in (("zeros.vec", padded), ("rotated.vec", padded @ rotation)):
        write_lines(tmp_path / name, [[word, *map(str, vector)] for word, vector in zip(model.words, vectors)])
        timeline = popvec.Concordance(popvec.load(tmp_path / name), dated(), period=10).timeline("mouse")
        lines.append([moment.position for moment in timeline])
    assert lines[0] == pytest.approx(lines[1], abs=1e-3) and np.round(lines[0]).tolist() == [0, 0, 0, 1, 1]


def test_a_time_line_has_ranges_rates_intervals_and_gaps():
    records = [*dated(), {"year": 1955, "text": "mouse road mouse fuel"}, {"year": 1965, "text": "tea cup"}]
    (row,) = popvec.change(records, by="year", period=10, words="mouse")
    *usual, scarce, absent = row.timeline
    assert [moment.label for moment in usual[:2]] == ["1900-1909", "1910-1919"] and row.period == 1930
    assert all(moment.low < moment.position < moment.high < moment.low + 0.5 for moment in usual)
    assert (scarce.frequency, scarce.rate, scarce.position, absent.rate, absent.position) == (2, 500_000, None, 0, None)
    came, went = row.senses
    assert (came.trend, went.trend) == ("came", "went") and came.share_before < 0.05 and went.share_after < 0.05
    assert set(came.neighbours) <= set(TOPICS["vehicle"]) and set(went.neighbours) <= set(TOPICS["animal"])


def test_a_change_is_dated_exactly_among_very_many_periods():
    top = popvec.change(dated(3000, changes_in=1932), by="year", period=1, n=1)[0]
    assert (top.word, top.period, top.stands_out) == ("mouse", 1932, True)


def test_function_words_and_months_do_not_lead_on_real_text(speeches):
    table = speeches.parent / "metadata.csv"
    found = popvec.change(speeches, split="paragraph", metadata=table, by="year", period=150, start=1775)
    leaders = {row.word for row in sorted(found.every_row, key=lambda row: -row.score)[:120]}
    placebos = "the of and to in a that also which by with for on as two three five ten june july march december"
    assert not set(placebos.split()) & leaders and {"prime", "issues", "mass"} <= leaders
