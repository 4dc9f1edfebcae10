"""Studies of awkward designs: they find what is there and nothing else, and their figures agree with each other."""

import json
import random
from pathlib import Path

import pytest
from helpers import TOPICS, dated, moved, topical_texts, write_lines

import popvec
from popvec.design.sources import names_sources

WORDS = [first + second for first in "bcdfghjklmnpqrs" for second in ("ar", "el", "im", "ox", "un", "yt", "ab", "os")]


def habits(rng):
    return [rng.expovariate(1) ** 2 for _ in WORDS]


def writers(sizes, seed=0, field="key"):
    """Each has habits and a name, and so many rows. They take turns at the sides, which do not differ."""
    rng, rows = random.Random(seed), []
    for writer, size in enumerate(sizes):
        own = habits(rng)
        texts = (" ".join([*rng.choices(WORDS, own, k=40), f"name{writer}"]) for _ in range(size))
        rows += [{field: f"w{writer}", "side": "ab"[writer % 2], "text": text} for text in texts]
    return rng.sample(rows, len(rows))


def drinks(seed, count):
    return " ".join(random.Random(seed).choices(TOPICS["drink"], k=count))


def findings(found):
    return {(row.word, row.group) for row in found.every_row if row.significant}


def changed(rows, share, **changes):
    rng = random.Random(1)
    return [
        row | {name: change(row) for name, change in changes.items()} if rng.random() < share else row for row in rows
    ]


def crossed_with_topics():
    rng = random.Random(2)
    topics, rows = [habits(rng) for _ in range(30)], writers([20] * 40)
    for row in rows:
        topic = rng.randrange(15) + 15 * ((row["side"] == "a") == (rng.random() < 0.85))
        row |= {"topic": f"t{topic}", "text": " ".join([row["text"], *rng.choices(WORDS, topics[topic], k=40)])}
    return rows


PLACEBOS = {
    "one writer is blank": lambda: [row | {"key": ""} if row["key"] == "w3" else row for row in writers([20] * 40)],
    "a tenth are blank": lambda: changed(writers([20] * 40), 0.1, key=lambda _: "NA"),
    "a tenth have a title": lambda: changed(writers([20] * 40), 0.1, key=lambda row: f"Sen. {row['key']}"),
    "two prolific writers": lambda: writers([40, 40, *[1] * 800]),
    "one prolific writer": lambda: writers([300, *[5] * 20]),
    "writers who lean": lambda: changed(writers([30] * 40), 0.38, side=lambda row: "ab"[row["side"] == "a"]),
    "crossed topics": crossed_with_topics,
}


@pytest.mark.parametrize("name", PLACEBOS)
def test_the_writer_is_the_unit_and_nothing_is_found(name):
    rows = PLACEBOS[name]()
    assert findings(popvec.keywords(rows, by="side", unit="document"))
    found = popvec.keywords(rows, by="side")
    assert not findings(found) and not found.summary["overall"]["significant"] and found.summary["has_test"]
    assert not popvec.compare(rows, by="side").summary["stand_out"]
    expected = {
        "one writer is blank": 40,
        "a tenth are blank": 41,
        "two prolific writers": 802,
        "one prolific writer": 21,
    }
    if name == "crossed topics":
        model = popvec.build(writers([20] * 40, seed=9), dim=30)
        assert sum(popvec.regress(rows, word, "side", model=model)[0].significant for word in WORDS[:12]) <= 2
        assert all(f'of "{field}"' in found.summary["evidence"] for field in ("key", "topic"))
    else:
        assert (found.summary["unit"], found.summary["units"]) == ("key", expected.get(name, 40))


@pytest.mark.parametrize("field", ["name", "mp", "Outlet", "authorID"])
def test_a_few_sources_allow_no_test_and_their_names_do_not_lead(field):
    rows = [row | {"byline": row[field] + str(n % 5)} for n, row in enumerate(writers([60] * 6, field=field))]
    rows = [row | {"text": row["text"] + " taxes" * (row["side"] == "a")} for row in rows]
    found = popvec.keywords(rows, by="side")
    assert (found.summary["unit"], found.summary["has_test"], found[0].word) == (field, False, "taxes")
    assert not any(row.word.startswith("name") for row in found)


def test_headings_count_as_whole_words():
    assert all(map(names_sources, ["author", "user_id", "Screen Name", "speakerName", "president_full", "surname"]))
    assert not any(map(names_sources, ["membership", "user_type", "local_authority", "Class Name", "id", "title"]))


def test_the_coarsest_source_is_the_unit_and_the_cache_knows_what_was_asked(tmp_path):
    rows = [row | {"thread": f"{row['key']}-{n % 4}"} for n, row in enumerate(writers([20] * 30))]
    corpus = popvec.read(rows, output=tmp_path / "c").path
    units = [
        popvec.keywords(corpus, by="side", unit=unit).summary["unit"] for unit in (None, "thread", "document", None)
    ]
    assert units == ["key", "thread", "document", "key"]


def garments():
    """Dresses are one kind of their own. Tops are three kinds, of which only knits are of wool."""
    rng, rows = random.Random(0), []
    for product in range(240):
        department, kind = [("Dresses", "dresses"), ("Tops", "knits"), ("Tops", "blouses"), ("Tops", "shirts")][
            product % 4
        ]
        own = ["dress" if department == "Dresses" else "sleeve", f"{kind}x", *["wool"] * (kind == "knits")]
        for _ in range(rng.randint(1, 12)):
            stars = rng.choices(range(1, 6), [4, 7, 12, 22, 55])[0]
            words = rng.choices(WORDS + own * 4 + ["terrible"] * 2 * (stars == 1) + ["nice"] * stars, k=40)
            fields = {"Product ID": product, "Department": department, "Class Name": kind, "stars": stars}
            rows.append(
                fields | {"age": rng.randint(18, 79), "Title": f"title {rng.randrange(900)}", "text": " ".join(words)}
            )
    return rows


def test_coarse_categories_limit_the_claim_and_no_finding_rests_on_one():
    found = popvec.keywords(garments(), by="Department")
    assert {("dress", "Dresses"), ("sleeve", "Tops")} <= findings(found) and ("wool", "Tops") not in findings(found)
    assert (found.summary["unit"], found.summary["speaks_for"]) == ("Product ID", 'these 4 values of "Class Name" only')
    assert ("wool", "Tops") in findings(popvec.keywords(garments(), by="Department", unit="Product ID"))


def test_a_difference_of_meaning_does_not_rest_on_one_category(saved):
    def rows(moving):
        texts = enumerate(topical_texts(1800, 1))
        return [
            {"kind": f"k{n % 6}", "side": n % 2, "text": f"{moved(text) if n % 6 in moving else text} only{n % 6}"}
            for n, text in texts
        ]

    for moving, verdict in (((0,), False), ((0, 2, 4), True)):
        assert popvec.compare(rows(moving), by="side", words="mouse")[0].stands_out == verdict
        assert popvec.regress(rows(moving), "mouse", "side", model=saved)[0].significant == verdict


def test_a_small_group_gets_its_findings_and_a_number_is_a_trend_too():
    found = popvec.keywords(garments(), by="stars")
    assert {("terrible", "1"), ("nice", "higher stars"), ("terrible", "lower stars")} <= findings(found)
    assert found.filter(word="terrible", group="1")[0].p < 1e-8 and found.summary["unit"] not in ("Title", "age")
    by_age = [
        row | {"text": row["text"] + " knees" * (random.Random(n).random() < row["age"] / 200)}
        for n, row in enumerate(garments())
    ]
    found = popvec.keywords(by_age, by="age")
    assert found.summary["groups"][:2] == ["18 to 19", "20 to 29"] and (found[0].word, found[0].group) == (
        "knees",
        "higher age",
    )
    assert found[0].frequency == sum("knees" in row["text"] for row in by_age if row["age"] >= 50)


def test_a_short_answer_counts_each_time_and_a_word_has_one_count():
    rng = random.Random(0)
    answers = {
        side: ["immigration"] * count + [rng.choice(WORDS[:20]) for _ in range(500 - count)]
        for side, count in (("a", 199), ("b", 27))
    }
    rows = [{"side": side, "text": text} for side, texts in answers.items() for text in texts]
    top = popvec.keywords(rng.sample(rows, 1000), by="side")[0]
    assert (top.word, top.significant, top.rate, top.rate_others) == ("immigration", True, 398_000, 54_000)

    reposts = writers([10] * 30) * 2
    (asked,), full = (
        popvec.keywords(reposts, by="side", words="bar"),
        popvec.keywords(reposts, by="side").filter(word="bar").every_row[0],
    )
    uses = sum(row["text"].split().count("bar") for row in reposts)
    assert asked.frequency + asked.frequency_others == full.frequency + full.frequency_others == uses
    assert (
        popvec.describe(reposts, words="bar")[0].uses
        == popvec.regress(reposts, "bar", "side").summary["frequency"]
        == uses
    )


def test_the_copy_that_counts_is_on_either_side_alike():
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, k=30)) for _ in range(400)]
    first, second = popvec.describe([{"side": side, "text": text} for side in "ab" for text in texts], by="side")
    assert first.repeated + second.repeated == pytest.approx(1) and 0.4 < first.repeated < 0.6


def test_one_segmentation_serves_a_whole_study(tmp_path):
    rng = random.Random(0)
    words = "我们 今天 他们 学校 朋友 喜欢 看见 知道 认为 已经 非常 工作 问题 时候 可以".split()
    for name, uses in (("a.txt", 40), ("b.txt", 6)):
        lines = [
            "".join(rng.choices(words, k=3) + ["袭钗黛"] * (n < uses) + rng.choices(words, k=3)) + "。"
            for n in range(300)
        ]
        write_lines(tmp_path / name, lines)
    for source in (tmp_path, popvec.read(tmp_path)):
        rows = popvec.keywords(source, by="file", min_count=1, longest=1).every_row
        (name,) = [row for row in rows if set(row.word) & set("袭钗黛")]
        assert (name.word, name.frequency, name.frequency_others, name.passages[0].match) == ("袭钗黛", 40, 6, "袭钗黛")


def test_a_phrases_parts_give_way_to_it():
    rng = random.Random(0)
    rows = [
        {
            "side": "ab"[n % 2],
            "text": " ".join(
                [*rng.choices(WORDS, k=9), *["small island developing states"] * (n % 2), *rng.choices(WORDS, k=9)]
            ),
        }
        for n in range(300)
    ]
    found = popvec.keywords(rows, by="side", n=1)
    assert found[0].word == "small island developing states" and found[0].part_of is None
    assert {row.part_of for row in found.every_row if row.significant} == {None, found[0].word}


def test_regress_finds_each_of_many_categories_and_draws_no_contrast_from_noise():
    rng = random.Random(0)
    rows = [
        {
            "kind": f"k{kind:02}",
            "noise": rng.choice("xy"),
            "text": " ".join([*rng.choices([f"a{kind}z", f"b{kind}z", f"c{kind}z"], k=5), "tea"]),
        }
        for kind in range(53)
        for _ in range(24)
    ]
    found = popvec.regress(rng.sample(rows, len(rows)), "tea", "kind", shuffles=199)
    assert len(found) == 52 and all(row.significant and row.effect_low > 0 for row in found)
    (row,) = found = popvec.regress(rows, "tea", "noise")
    assert not row.significant and not row.neighbours_level and row.low < 0 == row.effect_low
    assert found.summary["headline"].startswith("No difference was found by noise (p = 0.")


def test_statas_missing_numbers_leave_one_slope():
    rows = [
        {"income": [".", ".a"][n % 2] if n % 20 < 2 else 10 * (n % 8), "text": text}
        for n, text in enumerate(topical_texts(300))
    ]
    assert [(row.baseline, row.level) for row in popvec.regress(rows, "tea", "income")] == [("0", "70")]


def test_in_every_study_the_verdict_the_p_the_interval_and_the_order_agree(saved):
    rows = [row | {"side": row["year"] // 10} for row in dated()]
    results = [
        (popvec.keywords(rows, by="side").with_rows, "p"),
        (popvec.compare(rows, by="side", groups=[190, 194]).with_rows, "p_adjusted"),
        (popvec.change(rows, by="year", n=1).with_rows, "p_adjusted"),
    ]
    for with_rows, p in results:
        every = with_rows.__self__.every_row
        assert all(row.significant == (getattr(row, p) <= 0.05) == (row.low > 0) for row in every)
        found = [row for row in every if row.significant]
        assert found and all(
            any(value for name, value in row._asdict().items() if name.startswith("passages")) for row in found
        )
    assert (
        every[: len(found)] == found
        and all(row.stands_out and row.neighbours_after for row in found)
        and len(found) > 1
    )

    leaning = [{"stars": 1 + n % 5, "text": f"{text} {drinks(n, n % 5)}"} for n, text in enumerate(topical_texts(500))]
    means = popvec.scale(saved, leaning, "dog", "tea", by="stars").groups
    assert all(row.significant == (row.p <= 0.05) == (row.low > 0 or row.high < 0) for row in means)
    assert {row.significant for row in means} == {True, False} and "It rises with stars" in means.summary["headline"]


def test_years_that_each_have_one_writer_go_in_periods(saved):
    texts = iter(topical_texts(2000))
    rows = [
        {
            "speaker": f"s{year // 4}",
            "year": year,
            "date": f"{year}-01-05",
            "text": f"{next(texts)} {drinks(year, 4 * (year >= 1900))}",
        }
        for year in range(1800, 2000)
        for _ in range(10)
    ]
    for by in ("year", "date"):
        found = popvec.scale(saved, rows, "dog", "tea", by=by)
        assert found.summary["period"] == 20 and found.summary["overall"]["significant"]
    assert popvec.scale(saved, rows, "dog", "tea", by="year", period=1).summary["trend"]["significant"]


def test_a_change_is_dated_to_a_period_that_shows_it():
    rows = [row for row in dated(3000) if not (1920 <= row["year"] < 1930 and "mouse" in row["text"])]
    rows.append({"year": 1925, "text": "road mouse fuel engine"})
    assert popvec.change(rows, period=10, words="mouse")[0].period == 1930


def test_senses_do_not_depend_on_how_their_shares_are_shown():
    rows = dated(900) + dated(900)[:200]
    plain, *shown = (
        popvec.senses(rows, "mouse", **options) for options in ({}, {"by": "year"}, {"by": "year", "period": 25})
    )
    assert all(found.uses == plain.uses for found in shown)
    assert [row.share for row in plain] == pytest.approx([row.uses / sum(row.uses for row in plain) for row in plain])


def test_no_repeated_flag_is_dropped(cli, saved):
    rows = [row | {"side": "ab"[n % 2]} for n, row in enumerate(dated(600))]
    path = write_lines(Path("in.jsonl"), map(json.dumps, rows))
    table = cli("describe", path, "--by", "side", "--by", "year", "--period", 25, "--word", "tea", "--json").json
    assert [(row["side"], row["year"]) for row in table] == [(s, y) for s in "ab" for y in ("1900-1924", "1925-1949")]
    assert table[1]["uses"] == sum(row["text"].split().count("tea") for row in rows[::2] if row["year"] >= 1925)
    assert {row["match"] for row in cli("concordance", path, "--word", "tea", "--word", "dog", "--json").json} == {
        "tea",
        "dog",
    }
    assert cli("keywords", path, "--by", "side", "--by", "year").failed("--by was given 2 values", code=2)
    assert cli("build", path, "-o", "m", "--dim", 4, "--dim", 5).failed("--dim was given 2 values", code=2)


def test_patterns_and_phrases_serve_as_seeds_and_queries(saved):
    model, texts = popvec.load(saved), topical_texts(50, 1)
    found = popvec.scale(model, texts, "dog", "drink*, tea cup")
    weighted = popvec.scale(model, texts, "dog", {"drinking": 1, "drinks": 1, "tea": 1, "cup": 1})
    assert found.summary["high"] == ["drink*", "tea cup"]
    assert [row.score for row in found] == pytest.approx([row.score for row in weighted], abs=1e-5)
    assert [row.word for row in model.similar("drink*")] == [row.word for row in model.similar(["drinking", "drinks"])]
    with pytest.raises(popvec.UnknownWordError):
        model.similar("zzz*")


def test_a_result_opens_with_its_answer_and_the_method_follows(cli):
    path = write_lines(Path("in.jsonl"), map(json.dumps, garments()))
    first, *_, last = cli("keywords", path, "--by", "Department", "-q").err.strip().splitlines()
    assert 'For Dresses, the clearest are "dressesx" and "dress"' in first and last.startswith(
        'The 240 values of "Product ID" were treated as independent'
    )


def test_episodes_that_are_numbered_afresh_in_each_season_are_the_units():
    rows = [
        row | {"key": None, "season": int(row["key"][1:]) // 12, "episode": int(row["key"][1:]) % 12 + 1}
        for row in writers([30] * 96)
    ]
    found = popvec.keywords(rows, by="season")
    assert (found.summary["unit"], found.summary["units"]) == ("episode", 96) and not findings(found)


def test_a_headline_does_not_rest_on_one_use_in_a_tiny_group():
    rows = [{"season": 1 + n % 2, "text": "dude " * (n % 2) + f"look at number {n}"} for n in range(60)]
    found = popvec.describe([*rows, {"season": 3, "text": "dude"}], by="season", words="dude")
    assert "highest rate in season 2 " in found.summary["headline"]
