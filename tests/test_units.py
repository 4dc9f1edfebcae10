"""With no options, a study takes the right unit and counts repeated wording once."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import dated, moved, topical_texts

import popvec

WORDS = [first + second for first in "bcdfghjklm" for second in ("ar", "el", "im", "ox", "un", "yt")]


def writers(count=30, rows=20, seed=0):
    """Each writer has favourite words and a random side. A writer's rows lie together."""
    rng, records = random.Random(seed), []
    for writer in range(count):
        habits, side = [rng.expovariate(1) ** 2 for _ in WORDS], "ab"[writer % 2]
        for _ in range(rows):
            text = " ".join(rng.choices(WORDS, habits, k=30))
            records.append({"who": f"w{writer}", "side": side, "topic": f"t{rng.randrange(9)}", "text": text})
    return sorted(records, key=lambda record: record["side"])


def without(records, *fields):
    return [{name: value for name, value in record.items() if name not in fields} for record in records]


def test_the_writer_is_the_unit_in_any_order_and_even_if_one_changes_sides():
    records = writers()
    assert popvec.keywords(records, by="side", unit="document").summary["significant"] > 5
    records[0]["side"] = "b"
    random.Random(0).shuffle(records)
    found = popvec.compare(records, by="side")
    assert (found.summary["unit"], found.summary["units"], found.summary["significant"]) == ("who", 30, 0)
    assert found.records() == popvec.compare(records, by="side", unit="who").records()
    assert "alike" in found.summary["unit_reason"] and 'The 30 values of "who"' in found.methods()


def test_a_saved_corpus_keeps_the_unit_of_each_question_apart(tmp_path):
    records = writers(6, rows=100)
    saved = popvec.read(records, output=tmp_path / "corpus").path
    fields = ["side", "who", "topic", "side"]
    afresh = [popvec.describe(records, by=field).summary["unit"] for field in fields]
    assert len(set(afresh)) > 1
    assert [popvec.describe(saved, by=field).summary["unit"] for field in fields] == afresh


def test_a_field_whose_values_recur_only_across_the_groups_is_no_unit():
    texts = topical_texts(200)
    records = [{"side": "ab"[at % 2], "day": f"d{at // 2}", "text": text} for at, text in enumerate(texts)]
    assert popvec.keywords(records, by="side").summary["unit"] == "document"


def test_every_study_takes_that_unit():
    records = [record | {"year": 2000 + int(record["who"][1:]) % 7 + n % 2} for n, record in enumerate(writers())]
    model = popvec.build(records, dim=8)
    studies = [
        popvec.change(records, by="year"),
        popvec.regress(records, "bar", "side"),
        popvec.scale(model, records, "bar", "cel", by="side"),
        popvec.senses(records, "bar", by="side", k=2),
        popvec.intervals(model, "bar", "cel", corpus=records, resamples=5),
        popvec.bias(model, "dim", a="bar", b="cel", corpus=records, resamples=5),
    ]
    assert [found.summary["unit"] for found in studies] == ["who"] * 6
    by_document = popvec.scale(model, records, "bar", "cel", by="side", unit="document").groups[0]
    assert studies[2].groups[0].high - studies[2].groups[0].low > 2 * (by_document.high - by_document.low)
    sense = studies[3][0]
    assert sense.low < sense.share < sense.high and sense.shares_low["a"] < sense.shares["a"] < sense.shares_high["a"]


def test_without_a_writers_column_runs_of_rows_are_the_units():
    records = without(writers(120), "who")
    assert popvec.keywords(records, by="side", unit="document").summary["significant"] > 20
    found = popvec.compare(records, by="side")
    assert (found.summary["unit"], found.summary["significant"]) == ("run of documents", 0)
    independent = [{"side": n >= 600, "text": text} for n, text in enumerate(topical_texts(1200))]
    assert popvec.compare(independent, by="side").summary["unit"] == "document"


def test_files_and_folders_are_units(tmp_path):
    for number, record in enumerate(writers(rows=12)):
        path = tmp_path / record["side"] / record["who"] / f"{number % 3}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            print(record["text"], file=file)
    found = popvec.compare(tmp_path / "a", tmp_path / "b")
    assert (found.summary["unit"], found.summary["units"]) == ("folder", 30)
    for path in tmp_path.glob("*/*/0.txt"):
        path.rename(path.parents[1] / f"{path.parent.name}.txt")
    found = popvec.compare(list(tmp_path.glob("a/*.txt")), list(tmp_path.glob("b/*.txt")))
    assert (found.summary["unit"], found.summary["units"]) == ("file", 30)


def test_files_and_rows_without_an_author_are_no_further_writers(tmp_path):
    records = writers()
    rows = {}
    for record in records:
        author = record["who"] if len(record["who"]) > 2 else ""  # the first ten are anonymous
        rows[record["who"]] = f"{record['who']}.txt,{author},{record['side']}"
        record["author"] = author
        (tmp_path / "texts").mkdir(exist_ok=True)
        with (tmp_path / "texts" / f"{record['who']}.txt").open("a") as file:
            print(record["text"], file=file)
    (tmp_path / "table.csv").write_text("\n".join(["file,author,side", *rows.values()]))
    found = popvec.describe(tmp_path / "texts", metadata=tmp_path / "table.csv")
    assert (found.summary["unit"], found.summary["units"]) == ("author", 21)
    found = popvec.describe(without(records, "who"))
    assert (found.summary["unit"], found.summary["units"]) == ("author", 21)


def test_with_four_writers_there_is_no_test():
    records = writers(4, rows=100)
    with pytest.warns(popvec.PopvecWarning, match='4 values of "who" as its units, the text has too few for a test'):
        found = popvec.compare(records, by="side")
    assert {(row.p, row.low, row.stands_out) for row in found} == {(None, None, False)}
    assert "no test" in found.summary["headline"] and popvec.regress(records, "bar", "side")[0].p is None


def test_rows_that_are_present_twice_are_one_piece_of_evidence():
    rng = random.Random(0)
    records = [{"side": n % 2, "text": " ".join(rng.choices(WORDS, k=rng.randint(8, 40)))} for n in range(400)]
    once, twice = (popvec.keywords(it, by="side", longest=1).every_row for it in (records, records * 2))
    assert {(row.word, row.frequency) for row in twice} >= {(row.word, 2 * row.frequency) for row in once[:20]}
    assert twice[0].word == once[0].word and twice[0].p_uncorrected == pytest.approx(once[0].p_uncorrected, rel=0.3)
    assert popvec.compare(records * 2, by="side").summary["repeated"] == 0.5
    assert popvec.keywords(records * 3, by="side", unit="document", keep_repeats=True).summary["significant"] > 2
    assert not popvec.keywords(records * 3, by="side", unit="document").summary["significant"]
    assert popvec.regress(records * 2, "bar", "side")[0].p > 0.05


def test_a_short_heading_on_one_sides_pages_is_no_difference():
    texts = topical_texts(6000)
    pages = [" ".join(texts[start : start + 20]) for start in range(0, 6000, 20)]
    records = [{"side": n % 2, "text": "train car mouse " * (n % 2) + page} for n, page in enumerate(pages)]
    assert popvec.compare(records, by="side", words="mouse", keep_repeats=True)[0].significant
    assert not popvec.compare(records, by="side", words="mouse")[0].significant


def test_findings_come_first_and_every_word_is_saved(tmp_path):
    found = popvec.change(dated(), by="year", period=10, n=3)
    found.save(tmp_path / "all.csv")
    saved = list(csv.DictReader(Path(tmp_path / "all.csv").read_text().splitlines()))
    assert len(found) == 3 < len(saved) == found.summary["tested"] and {row["unit"] for row in saved} == {"document"}
    verdicts = [row.stands_out for row in found.every_row]
    assert verdicts == sorted(verdicts, reverse=True) and f"{sum(verdicts)} of {len(saved)} w" in repr(found)
    assert all(row.low <= 0 for row in found if not row.significant) and found[0].low > 0


def test_numbers_are_ranked_only_when_asked_for():
    records = [record | {"text": record["text"].lower().replace("mouse", "1848")} for record in dated()]
    assert "1848" not in {row.word for row in popvec.change(records, by="year").every_row}
    assert popvec.change(records, by="year", words="1848")[0].stands_out


@pytest.mark.parametrize(("cause", "verdict"), [("party", "holds"), ("time", "not shown")])
def test_a_finding_says_whether_it_holds_within_periods(cause, verdict):
    rng, records = random.Random(0), []
    for text in topical_texts(2400):
        is_late = rng.random() < 0.5
        is_red = rng.random() < (0.85 if is_late else 0.15)
        text = moved(text) if (is_red if cause == "party" else is_late) else text
        records.append({"party": "red" if is_red else "blue", "date": f"{1950 + 50 * is_late}-01-02", "text": text})
    with pytest.warns(popvec.PopvecWarning, match="different times"):
        top = popvec.compare(records, by="party", unit="document")[0]
    assert (top.word, top.stands_out, top.within_periods) == ("mouse", True, verdict)
    assert popvec.regress(records, "mouse", "party", unit="document")[0].within_periods == verdict


def test_a_control_of_dates_has_default_bins_and_rates_come_from_what_was_compared():
    records = [
        {"group": "abc"[n % (2 if n < 900 else 3)], "date": f"{1900 + n // 15}-03-0{1 + n % 9}", "text": text}
        for n, text in enumerate(topical_texts(1800))
    ]
    records = [record | {"text": moved(record["text"])} if record["group"] == "c" else record for record in records]
    found = popvec.compare(records, by="group", control="date", n=1)
    assert "date (in bins of 20 from 1900)" in found.methods() and (found[0].word, found[0].group_a) == ("mouse", "c")
    compared = [record["text"].lower().split() for record in records[900:] if record["group"] != "c"]
    assert found[0].frequency_b == sum(tokens.count("mouse") for tokens in compared)
    assert found[0].rate_b == pytest.approx(1e6 * found[0].frequency_b / sum(map(len, compared)))


def test_na_is_no_group_unless_it_is_named():
    records = [{"land": ["DE", "FR", "NA"][n % 3], "text": text} for n, text in enumerate(topical_texts(900))]
    with pytest.warns(popvec.PopvecWarning, match="300 records without a value for land.*'NA' was taken"):
        assert popvec.compare(records, by="land").summary["groups"] == ["DE", "FR"]
    assert [row.level for row in popvec.regress(records, "tea", "land")] == ["FR"]
    assert popvec.compare(records, by="land", groups=["NA", "DE"]).summary["groups"] == ["NA", "DE"]
    assert [row.level for row in popvec.regress(records, "tea", "land", where="land=DE,NA")] == ["NA"]


def test_a_surveys_rows_of_questions_do_not_make_age_a_category():
    records = [{"age": 20 + n % 9, "text": text} for n, text in enumerate(topical_texts(300))]
    questions = [{"age": "How old are you?", "text": "Your tea?"}, {"age": '{"ImportId":"QID1"}', "text": "x"}]
    with pytest.raises(popvec.InputError, match=r"How old are you.*ImportId.*not a number"):
        popvec.regress(questions + records, "tea", "age")


def test_a_heading_is_not_the_extreme_of_a_scale():
    texts = topical_texts(900)
    found = popvec.scale(popvec.build(texts, dim=8), [*texts, "Tea."], "dog", "tea")
    assert 0 < found[-1].score < np.percentile([row.score for row in found], 90)
