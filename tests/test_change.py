import datetime
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, dated, moved, topical_texts, write_lines

import popvec
from popvec.runtime.arrays import normalised
from popvec.text.fields.dates import year_of
from popvec.text.fields.values import cell_text
from popvec.uses import use_kernels
from popvec.uses.vectors import ContextVectors, distance_weights


def test_a_planted_change_is_found_dated_and_explained(cli, tmp_path):
    write_lines(tmp_path / "in.jsonl", map(json.dumps, dated()))
    call = "change", "in.jsonl", "--by", "Year", "--period", 10
    top, second = cli(*call, "-n", 2, "--json", "--plot", "all.png").json
    assert (top["word"], top["period"], top["significant"]) == ("mouse", 1930, True) and top["p"] < 1e-6
    assert top["score"] > 3 * second["score"]
    assert set(top["neighbours_before"]) <= set(TOPICS["animal"]) and top["neighbours_before"]
    assert set(top["neighbours_after"]) <= set(TOPICS["vehicle"]) and top["neighbours_after"]
    assert [top[f"passages_{side}"][0]["match"] for side in ("before", "after")] == ["mouse", "Mouse"]
    (asked,) = cli(*call, "--word", "MOUSE", "--json", "--plot", "line.svg", "-o", "line.csv").json
    assert [round(moment["position"]) for moment in asked["timeline"]] == [0, 0, 0, 1, 1]
    assert "mouse, from 1930:" in cli(*call, "--threads", 1).out
    assert cli(*call, "--word", "moose").failed("not in the text", "mouse")


def test_without_a_period_round_ones_are_chosen_and_named():
    records = [record | {"year": 1803 + 4 * (record["year"] - 1900)} for record in dated()]
    found = popvec.change(records, by="year", n=1)
    assert found.summary["periods"] == list(range(1800, 2000, 20))
    assert (found[0].word, found[0].period) == ("mouse", 1920) and "1800-1819, 1820-1839" in found.methods()


def test_phrases_can_be_found_and_asked_about():
    records = [record | {"text": record["text"].lower().replace("mouse", "field mouse")} for record in dated()]
    (found,) = popvec.change(records, by="year", period=10, phrases="auto", words="Field mouse")
    assert (found.word, found.period, found.passages_after[0].match) == ("field_mouse", 1930, "field mouse")


def test_without_a_change_p_is_no_smaller_than_uniform_and_words_are_seldom_significant():
    runs = [popvec.change(dated(300, seed, 9999), by="year", period=10, n=40) for seed in range(20)]
    assert sum(run.summary["significant"] > 0 for run in runs) <= 3
    assert 0.45 < np.mean([row.p for run in runs for row in run]) < 0.75


def test_an_authors_habit_is_no_difference_between_groups():
    texts = topical_texts(1200)
    records = [
        {"author": n % 12, "group": "ab"[n % 2], "text": moved(text) if n % 12 == 0 else text}
        for n, text in enumerate(texts * 2)
    ]
    assert popvec.compare(records, by="group", words="mouse", unit="document", keep_repeats=True)[0].significant
    assert not popvec.compare(records, by="group", words="mouse")[0].significant


def test_too_few_units_are_named_and_still_ranked(cli, tmp_path):
    records = [record | {"late": record["year"] >= 1930, "decade": record["year"] // 10} for record in dated()]
    write_lines(tmp_path / "in.jsonl", map(json.dumps, records))
    result = cli("compare", "in.jsonl", "--by", "late", "--unit", "decade", "--json")
    assert '5 values of "decade" as its units, the text has too few' in result.err and result.json[0]["word"] == "mouse"
    assert not any(row["significant"] or row["p"] for row in result.json)
    assert cli("compare", "in.jsonl", "--by", "decade").code == 0
    assert cli("compare", "in.jsonl", "--by", "late", "--where", "late=True").failed("has 1 value")
    chosen = cli("compare", "in.jsonl", "--by", "decade", "--group", 194, "--group", 190, "--json", "--plot", "c.png")
    assert (chosen.json[0]["word"], chosen.json[0]["group_a"]) == ("mouse", "194") and "other groups" in chosen.err
    assert cli("compare", "in.jsonl", "--by", "party").failed("no field 'party'", "decade")


def test_two_corpora_and_their_models_show_the_same_word(cli, tmp_path):
    for name, texts in (("old", topical_texts(1500, 1)), ("new", map(moved, topical_texts(1500, 2)))):
        cli("build", write_lines(tmp_path / f"{name}.txt", texts), "-o", name, "--dim", 4)
        cli("export", name, "--plain", "-o", f"{name}.vec")
    assert cli("compare", "old.txt", "new.txt", "--json").json[0]["word"] == "mouse"
    for call in (("compare", "old", "new"), ("change", "old", "old.vec", "new.vec")):
        top = cli(*call, "--json").json[0]
        assert (top["word"], top["p"], top["significant"]) == ("mouse", None, False)
    assert top["period"] == "new.vec" and set(top["neighbours_after"]) <= set(TOPICS["vehicle"])


@pytest.mark.parametrize(
    "written",
    [
        1987, 1987.0, " 1987 ", "1,987", "1987-03-04", "04/03/1987", "4.3.1987", "March 4, 1987", "4 mars 1987",
        "19870304", "1987-03-04T10:11:12.1234+0100", "Wed Mar 04 20:19:24 +0000 1987", "1987年3月4日", "c. 1987",
        "１９８７", datetime.datetime(1987, 3, 4, 5, 6),
    ],
)  # fmt: skip
def test_years_are_read_as_people_write_them(written):
    assert year_of(cell_text(written)) == 1987


@pytest.mark.parametrize("written", ["01/02/03", "1850-1855", "45123", "unknown", "87"])
def test_an_ambiguous_date_gets_a_message(cli, written):
    Path("in.csv").write_text(f"date,text\n1990,tea cup\n{written},cat dog\n2000,car road\n")
    assert cli("change", "in.csv", "--by", "date", "--period", 5).failed("in.csv, record 2", written, "in full")


@pytest.mark.parametrize("study", ["change", "compare"])
def test_the_kernel_for_many_contrasts_gives_what_the_products_with_each_one_do(study, monkeypatch):
    records = [row | {"kind": n % 3} for n, row in enumerate(dated())]
    options = {"by": "year", "period": 5} if study == "change" else {"by": "year", "groups": list(range(1925, 1935))}
    found = getattr(popvec, study)(records, control="kind", **options).every_row
    monkeypatch.setattr("popvec.studies.change.measure._FEW_CONTRASTS", 99)
    expected = getattr(popvec, study)(records, control="kind", **options).every_row
    assert {row.word: row.p for row in found} == pytest.approx({row.word: row.p for row in expected}, abs=0.0051)
    assert len({row.p for row in found}) > 15


@pytest.mark.parametrize("width", [8, 100, 300])
def test_uses_that_are_summed_in_bytes_are_those_of_plain_numpy(width):
    rng = np.random.default_rng(0)
    weights = np.append(rng.uniform(0.005, 1, 50), 0)
    table = np.column_stack([normalised(rng.normal(size=(51, width))) * weights[:, None], weights]).astype(np.float32)
    contexts, windows = ContextVectors(np.arange(50), table, width + 1), rng.integers(51, size=(40, 30), dtype=np.int32)
    windows[0], windows[1, 1:] = 50, 50  # one use has no context, and one has a single one
    by_distance, slots, factors = distance_weights(15), np.arange(40) % 4, rng.random(40, np.float32)
    sums, totals = np.zeros((4, width), np.float32), np.zeros((4, 4), np.float32)
    left_out, room = np.full(40, 7, np.int32), contexts.room_for_sums(30)
    use_kernels.sum_uses(windows, by_distance, *contexts.in_bytes, left_out, slots, factors, *room, sums, totals)

    uses = np.einsum("np,npd->nd", by_distance * (windows != 7), table[windows])[1:]
    uses *= (factors[1:] / np.linalg.norm(uses[:, :-1], axis=1))[:, None]
    expected = np.array([uses[slots[1:] == slot].sum(axis=0) for slot in range(4)])
    assert np.linalg.norm(sums - expected[:, :-1]) < 0.01 * np.linalg.norm(sums)
    assert totals[:, 0] == pytest.approx(expected[:, -1], rel=0.01) and totals[:, 3].tolist() == [9, 10, 10, 10]
