"""Whether studies find the real differences and no false ones, with no option but the question."""

import random
import statistics
from collections import Counter, defaultdict

import numpy as np
import scipy.stats

import popvec
from benchmarks.bench import Bench, median_run, run_popvec
from benchmarks.groups import corpora, dealt, has_finding, studies
from benchmarks.planted import POWER_PAIRS, POWER_RUNS, dealt_into_parties, with_traded_uses
from benchmarks.speeches import FOLDER, read_speeches

SHARES = (0.5, 0.15, 0.04)
PLACEBO_RUNS = 15  # for each corpus and share
FURNITURE = {"immediate", "record", "size", "release", "releases", "browse", "current", "text", "contact", "cody"}


def power(bench: Bench) -> None:
    texts = {name: popvec.read(corpus.records) for name, corpus in corpora(bench.options.data).items()}
    for corpus, by, group, least, goal in [
        ("reviews", "Rating", "1", 100, None),
        ("reviews", "Department Name", "Dresses", 50, None),
        ("UN speeches", "bloc", "EU", 100, None),
        ("UN speeches", "year", "2022", 100, None),
    ]:
        found = popvec.keywords(texts[corpus], by=by).filter(group=group, significant=True)
        leaders = [row.word for row in found[:4]]
        bench.target(f"keywords for {group}: {', '.join(leaders)}"[:57], len(found.every_row), least, goal=goal)
        if group == "Dresses":
            bench.check("  led by dress", leaders[0] == "dress")
    changed = popvec.change(texts["UN speeches"])
    bench.target("change on the UN's speeches", changed.summary["stand_out"], least=200)
    dates = {row.word: row.period for row in changed.every_row}
    bench.check(
        "  pandemic is dated to 2020, and ukraine to 2010 or later",
        dates["pandemic"] == 2020 and dates["ukraine"] >= 2010,
    )
    for study in (popvec.keywords, popvec.compare):
        found = study(texts["press releases"], by="party")
        words = [row.word for row in found.every_row if row.significant]
        bench.note(f"{study.__name__} of the real parties: {len(words)}", ", ".join(words[:12]))
        bench.target("  page furniture among them", len(FURNITURE.intersection(words)), most=0)


def planted_differences(bench: Bench) -> None:
    speeches, words = read_speeches(), [word for pair in POWER_PAIRS for word in pair]
    found = 0
    for seed in range(POWER_RUNS):
        rng = random.Random(seed)
        records = [with_traded_uses(speech, 0.5, rng) for speech in dealt_into_parties(speeches, seed)]
        found += sum(row.stands_out for row in popvec.compare(records, by="party").every_row if row.word in words)
    bench.target(f"Found among the presidents, of {len(words) * POWER_RUNS}", found, least=22)


def placebos(bench: Bench) -> None:
    alarms = defaultdict(Counter)
    for name, texts in corpora(bench.options.data).items():
        questions = studies(texts, popvec.build(texts.records, subwords=False))
        for share in SHARES:
            for seed in range(PLACEBO_RUNS):
                corpus = popvec.read(dealt(texts.records, texts.unit, share, seed))
                for study, ask in questions.items():
                    alarms[study][name, share] += has_finding(ask(corpus))
            bench.note(
                f"{name}, {share:.0%}: runs of {PLACEBO_RUNS} with a finding",
                {study: runs[name, share] for study, runs in alarms.items()},
            )
    for study, runs in alarms.items():
        bench.target(f"{study}: share of all runs with a finding", runs.total() / len(runs) / PLACEBO_RUNS, most=0.08)


def coverage(bench: Bench) -> None:
    """A corpus stands for the population. Each sample draws its units with replacement, and each group is a sample."""
    covered = []
    for name, texts in corpora(bench.options.data).items():
        rng, by_unit = random.Random(0), defaultdict(list)
        for record in texts.records:
            by_unit[record[texts.unit]].append(record["text"])
        counts = Counter(token for tokens in popvec.tokenize(texts.records) for token in tokens)
        words = rng.sample([word for word, _ in counts.most_common(2000) if word.isalpha()], 100)
        truth = {row.word: row.rate for row in popvec.describe(texts.records, words=words)}
        own = []
        for _ in range(20):
            drawn = rng.choices(list(by_unit.values()), k=len(by_unit) // 2)
            sample = [{"source": number, "text": text} for number, of_unit in enumerate(drawn) for text in of_unit]
            # Drawing a unit twice makes copies, which are here no reprints.
            own += [
                row.low <= truth[row.word] <= row.high
                for row in popvec.describe(sample, words=words, keep_repeats=True)
            ]
        bench.note(f"{name}: intervals that cover the true rate", f"{np.mean(own):.3f}")
        covered += own
    bench.target("describe --word: all together", np.mean(covered), least=0.92, most=0.98)


def keywords_beside_g_squared(bench: Bench) -> None:
    press, by_tokens = corpora(bench.options.data)["press releases"], []
    for seed in range(10):
        rows = popvec.keywords(dealt(press.records, "senator", 0.5, seed), by="side").every_row
        by_tokens.append(
            [sum(row.log_likelihood > g for row in rows) for g in (3.84, scipy.stats.chi2.isf(0.05 / len(rows), 1))]
        )
    usual, corrected = map(statistics.mean, zip(*by_tokens))
    bench.note("Significant by G² in a placebo: at 5%; with Bonferroni", f"{usual:,.0f}; {corrected:,.0f}")


def times(bench: Bench) -> None:
    press, un, reviews = (bench.options.data / "groups" / f"{name}.csv.zst" for name in ("press", "un", "reviews"))
    of_reviews, speeches = (
        (reviews, "--field", "Review Text"),
        (FOLDER / "speeches", "--metadata", FOLDER / "metadata.csv"),
    )
    for call in [
        ("keywords", press, "--by", "party"),
        ("keywords", un, "--by", "year"),
        ("keywords", *of_reviews, "--by", "Rating"),
        ("compare", press, "--by", "party"),
        ("compare", *of_reviews, "--by", "Department Name"),
        ("change", un, "--by", "year"),
        ("change", *speeches, "--by", "date"),
        ("regress", press, "--word", "iraq", "--on", "party"),
        ("describe", un, "--word", "peace", "--by", "year"),
        ("senses", *speeches, "--word", "power"),
    ]:
        runs = [(run_popvec(*call), run_popvec(*call, env=bench.baseline())) for _ in range(5)]
        now, before = (median_run(list(of_kind)).seconds for of_kind in zip(*runs))
        bench.target(
            f"{call[0]} {call[1].name} {call[-1]}: {now:.1f} s, against the last release",
            now / before,
            most=1.7,
            goal=1,
        )


def growth_with_periods(bench: Bench) -> None:
    days = np.datetime64("2020-01-01") + np.random.default_rng(0).integers(240, size=3400)
    reviews = corpora(bench.options.data)["reviews"].records
    popvec.read(
        [{"date": str(day), "text": it["text"]} for day, it in zip(days, reviews)],
        output=bench.work / "days",
        force=True,
    )
    for study in ("keywords", "change"):
        weeks, by_day = (
            min(run_popvec(study, bench.work / "days", "--by", "date", "--period", period).seconds for _ in range(2))
            for period in ("week", "day")
        )
        bench.target(f"{study}: 240 days ({by_day:.1f} s) against 35 weeks", by_day / weeks, most=240 / 35)


PARTS = [power, planted_differences, placebos, coverage, keywords_beside_g_squared, times, growth_with_periods]
