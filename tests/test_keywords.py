"""`keywords` and `describe` against plain Python and SciPy, and the overall tests."""

import json
import math
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import FILLERS, dated, topical_texts, write_lines
from scipy import stats

import popvec


def writers(seed=0, count=40):
    """Reds say "taxes" and "flat rate" more. Each writer often says their own name, and one is very talkative."""
    rng, words, records = random.Random(seed), [*FILLERS, *(f"word{n}" for n in range(150))], []
    for writer in range(count):
        party = ("red", "blue")[writer % 2]
        habits = [f"name{writer}"] * 8 + ["taxes", "flat rate"] * (6 if party == "red" else 1)
        for _ in range(60 if writer == 0 else 6):
            text = " ".join(rng.choices(words + habits, k=60))
            records.append({"author": f"a{writer}", "party": party, "era": "xy"[writer % 5 < 2], "text": text})
    return records


RECORDS = writers()


def uses(records, term):
    tokens, wanted = [record["text"].lower().split() for record in records], term.split()
    found = sum(words[at : at + len(wanted)] == wanted for words in tokens for at in range(len(words)))
    return found, sum(map(len, tokens))


def test_log_ratios_and_log_likelihoods_are_those_of_every_use():
    records = RECORDS + RECORDS[:9]  # repeats count here too
    found = popvec.keywords(records, by="party")
    assert len(found.every_row) > 150 and any(row.frequency_others == 0 for row in found.every_row)
    for row in found.every_row[::5]:
        a, size_a = uses([record for record in records if record["party"] == row.group], row.word)
        b, size_b = uses([record for record in records if record["party"] != row.group], row.word)
        table = [[a, size_a - a], [b, size_b - b]]
        g = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        assert (row.frequency, row.frequency_others, row.rate) == (a, b, pytest.approx(1e6 * a / size_a))
        assert row.log_ratio == pytest.approx(math.log2(a / size_a / ((b or 0.5) / size_b))) and row.log_ratio > 0
        assert row.log_likelihood == pytest.approx(g, abs=1e-6) and row.low <= row.log_ratio <= row.high


def test_what_a_party_shares_is_significant_and_a_writers_own_name_is_not():
    found = popvec.keywords(RECORDS, by="party")
    assert {row.word for row in found.filter(significant=True).every_row} == {"taxes", "flat", "rate", "flat rate"}
    assert found[0].low > 1 and found[0].group == "red" and found.summary["unit"] == "author"
    (name,) = found.filter(word="name0").every_row
    assert name.log_likelihood > 100 and name.p > 0.5 and name.low < 0
    assert [passage.match for passage in found.filter(word="flat rate")[0].passages] == ["flat rate"] * 2
    assert found.summary["overall"]["significant"] and repr(found).startswith("4 of ")
    assert all(" " not in row.word for row in popvec.keywords(RECORDS, by="party", longest=1).every_row)
    assert {row.word for row in popvec.keywords(RECORDS, by="party", words="tax*,word1")} == {"tax*", "word1"}


def dealt(seed):
    sides = random.Random(seed).sample(["a", "b"] * 20, 40)
    return [record | {"side": sides[int(record["author"][1:])]} for record in RECORDS]


def test_writers_who_are_dealt_at_random_seldom_differ(saved):
    runs = [popvec.keywords(dealt(seed), by="side", shuffles=99).summary for seed in range(30)]
    assert sum(run["significant"] > 0 for run in runs) <= 4 and sum(run["overall"]["significant"] for run in runs) <= 4


def test_a_control_holds_a_field_constant_as_mantel_and_haenszel_do():
    records = [
        record | {"text": record["text"] + " loom" * 4 * (record["era"] == "x") + " loom " + record["text"][::-1]}
        for record in writers(count=80)
        if (record["party"] == "red") == (record["era"] == "x") or int(record["author"][1:]) < 20
    ]
    ask = {"by": "party", "words": "loom", "unit": "author", "keep_repeats": True}
    (crude,), (held,) = popvec.keywords(records, **ask), popvec.keywords(records, control="era", **ask)
    assert crude.significant and crude.log_ratio > 0.5 and abs(held.log_ratio) < 0.1
    sums = np.zeros(2)
    for era in "xy":
        parts = ([r for r in records if r["era"] == era and (r["party"] == held.group) == own] for own in (True, False))
        (a, size_a), (b, size_b) = (uses(part, "loom") for part in parts)
        sums += np.array([a * size_b, b * size_a]) / (size_a + size_b)
    assert held.log_ratio == pytest.approx(math.log2(sums[0] / sums[1]))


def test_the_command_takes_a_reference_corpus_or_periods_and_refuses_bad_input(cli):
    for party in ("red", "blue"):
        write_lines(Path(f"{party}.jsonl"), (json.dumps(record) for record in RECORDS if record["party"] == party))
    rows = cli("keywords", "red.jsonl", "--reference", "blue.jsonl", "--json", "--plot", "k.png", "-o", "k.csv").json
    assert rows == cli("keywords", "red.jsonl", "blue.jsonl", "--json").json and rows[0]["group"] == "red.jsonl"
    assert rows[0].keys() >= {"word", "group", "log_ratio", "low", "high", "log_likelihood", "p", "significant"}
    assert rows[0]["significant"] and len(Path("k.csv").read_text().splitlines()) > 150

    first, *_ = popvec.keywords(dated(), by="year", period=30)
    assert (first.word, first.group, first.frequency_others) == ("brakes", "1900-1929", 0)
    both = "red.jsonl", "blue.jsonl"
    assert cli("keywords", *both, "--by", "prty").failed("no field 'prty'", "party")
    assert cli("keywords", *both, "--by", "party", "--group", "red", "--group", "green").failed("No text has")
    assert cli("keywords", "red.jsonl").failed("--by or --reference", code=2)
    few = cli("keywords", *both, "--by", "party", "--where", "author=a0,a1,a2,a3", "--unit", "author", "--json")
    assert "no test" in few.err and {row["p"] for row in few.json} == {None}


def test_describe_counts_what_plain_python_does(cli):
    records = [record | {"date": f"2020-0{1 + n % 9}-1{n % 7}"} for n, record in enumerate(RECORDS + RECORDS[:3])]
    records[1]["era"], records[-5]["era"] = "NA", ""
    write_lines(Path("in.jsonl"), map(json.dumps, records))
    (whole,), found = cli("describe", "in.jsonl", "--json").json, popvec.describe("in.jsonl", by="party")
    assert whole == found.summary["whole"] and not found[0].fields
    assert (whole["documents"], whole["units"], whole["missing"]) == (len(records), 40, {"era": 2})
    for row in found:
        own = [record for record in records if record["party"] == row.group]
        assert (row.documents, row.tokens, row.units) == (len(own), uses(own, "x")[1], 20)
        assert (row.first_date, row.last_date) == (min(r["date"] for r in own), max(r["date"] for r in own))
    assert found[0].repeated == 0 and found[1].repeated == pytest.approx(uses(RECORDS[:3], "x")[1] / found[1].tokens)

    rows = cli("describe", "in.jsonl", "--period", "quarter", "--word", "flat rate", "--word", "name*", "--json").json
    assert [(row["word"], row["group"]) for row in rows[:3]] == [("flat rate", f"2020-Q{n}") for n in (1, 2, 3)]
    count, tokens = uses([record for record in records if record["date"] < "2020-04"], "flat rate")
    assert (rows[0]["uses"], rows[0]["rate"]) == (count, pytest.approx(1e6 * count / tokens))
    assert cli("describe", "in.jsonl", "--period", 1).failed("makes 1 period", "--period shorter")
    assert cli("describe", "in.jsonl", "--by", "nothing").failed("no field 'nothing'")


def test_a_rates_interval_is_wilsons_at_the_jackknifes_variance_and_evenness_is_1_less_griess_dp():
    taxes, name = popvec.describe(RECORDS, words=["taxes", "name3"])
    by_author = [[record for record in RECORDS if record["author"] == f"a{n}"] for n in range(40)]
    counts, sizes = np.array([uses(own, "taxes") for own in by_author]).T
    left_out = (counts.sum() - counts) / (sizes.sum() - sizes)
    share = counts.sum() / sizes.sum()
    trials = share * (1 - share) / (39 * left_out.var())
    wilson = stats.binomtest(round(share * trials), round(trials)).proportion_ci(method="wilson")
    assert taxes.low <= 1e6 * wilson.low and (taxes.low, taxes.high) == pytest.approx(1e6 * np.array(wilson), rel=0.08)
    assert taxes.evenness == pytest.approx(1 - np.abs(counts / counts.sum() - sizes / sizes.sum()).sum() / 2)
    assert name.evenness < 0.05 and name.units_using == 1
    (absent,) = popvec.describe(RECORDS, by="party", words="name3").filter(group="red")
    assert absent.uses == absent.low == 0 < absent.high


def test_a_scale_tests_its_means_as_t_tests_would(saved):
    rng = random.Random(1)
    records = [{"text": text, "side": rng.choice("abc")} for text in topical_texts(120)]
    leaning = [
        record | {"text": record["text"] + " juice kettle thirsty" * 3 * (record["side"] == "c")} for record in records
    ]
    for text in (records, leaning):
        found = popvec.scale(saved, text, "dog", "tea", by="side", unit="document", keep_repeats=True)
        scores = [[row.score for row in found if row.fields["side"] == side] for side in "abc"]
        tests = [stats.ttest_ind(own, np.concatenate([it for it in scores if it is not own])).pvalue for own in scores]
        assert [row.p for row in found.groups] == pytest.approx(stats.false_discovery_control(tests), abs=0.02)
    assert found.groups[2].difference == pytest.approx(np.mean(scores[2]) - np.mean(scores[0] + scores[1]))
    assert found.groups[2].significant and found.groups[2].difference > 0


def test_a_comparison_opens_with_one_test_of_all_its_words(cli):
    write_lines(Path("in.jsonl"), map(json.dumps, dated()))
    assert '"mouse"' in cli("change", "in.jsonl", "-q").err.splitlines()[1]
    assert popvec.change("in.jsonl").summary["overall"]["p"] < 1e-6
    runs = [popvec.change(dated(400, seed, changes_in=2000), shuffles=99).summary["overall"] for seed in range(12)]
    assert Counter(run["significant"] for run in runs)[True] <= 2
