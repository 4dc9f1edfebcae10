"""Whether studies are right with no option but the question: placebos, power, and what the defaults cost."""

import csv
import io
import random
import statistics
from collections.abc import Callable

import scipy.stats

import popvec
from benchmarks.bench import Bench, median_run, run_popvec
from benchmarks.planted import POWER_PAIRS, POWER_RUNS, RUNS, dealt_into_parties, with_traded_uses
from benchmarks.speeches import FOLDER, read_speeches
from popvec.text.sources.streams import zstd

FURNITURE = {"immediate", "record", "size", "release", "releases", "browse", "current", "text", "contact", "cody"}


def _press(bench: Bench) -> list[dict]:
    with zstd.open(bench.options.data / "groups" / "press.csv.zst") as file:
        return list(csv.DictReader(io.TextIOWrapper(file, "utf-8", newline="")))


def _paragraphs() -> list[dict]:
    """Without their years, which a placebo replaces."""
    return [
        {"president": speech["president"], "speech": number, "text": paragraph}
        for number, speech in enumerate(read_speeches())
        for paragraph in speech["text"].split("\n\n")
    ]


def _dealt(records: list[dict], writer: str, seed: int) -> list[dict]:
    """Each writer gets a group and two consecutive years at random. One row changes sides, as people do."""
    rng, writers = random.Random(seed), sorted({record[writer] for record in records})
    first = set(rng.sample(writers, len(writers) // 2))
    years = {name: rng.randrange(2000, 2008) for name in writers}
    dealt = [
        record | {"side": "ab"[record[writer] in first], "year": years[record[writer]] + rng.randrange(2)}
        for record in records
    ]
    dealt[0]["side"] = "ab"[dealt[0]["side"] == "a"]
    return dealt


def _placebos(bench: Bench, records: list[dict], writer: str, word: str) -> None:
    studies: dict[str, Callable[[list[dict]], int]] = {
        "compare": lambda text: popvec.compare(text, by="side").summary["significant"],
        "change": lambda text: popvec.change(text, by="year").summary["significant"],
        "keywords": lambda text: popvec.keywords(text, by="side").summary["significant"],
        "regress": lambda text: popvec.regress(text, word, "side")[0].significant,
    }
    for name, findings in studies.items():
        alarms = sum(findings(_dealt(records, writer, seed)) > 0 for seed in range(RUNS))
        bench.target(f"{name}: runs of {RUNS} with any finding", alarms, most=4)


def placebo_senators(bench: Bench) -> None:
    _placebos(bench, _press(bench), "senator", "iraq")


def placebo_presidents(bench: Bench) -> None:
    _placebos(bench, _paragraphs(), "president", "world")


def placebo_without_writers(bench: Bench) -> None:
    press, findings = _press(bench), []
    for seed in range(RUNS):
        records = [{"side": record["side"], "text": record["text"]} for record in _dealt(press, "senator", seed)]
        findings.append(popvec.compare(records, by="side").summary["significant"])
    bench.target("False findings in a run, on average", statistics.mean(findings), most=0.99)


def real_parties(bench: Bench) -> None:
    found = popvec.compare(bench.options.data / "groups" / "press.csv.zst", by="party")
    bench.target("Words that stand out", found.summary["stand_out"], least=10)
    bench.note("They are", ", ".join(row.word for row in found if row.stands_out))
    bench.target("Page furniture in the top 20", len(FURNITURE & {row.word for row in found}), most=0)


def keywords_beside_g_squared(bench: Bench) -> None:
    press, by_units, by_tokens, overall = _press(bench), [], [], 0
    for seed in range(RUNS):
        found = popvec.keywords(_dealt(press, "senator", seed), by="side")
        critical = scipy.stats.chi2.isf(0.05 / len(found.every_row), 1)
        by_units.append(found.summary["significant"])
        by_tokens.append([sum(row.log_likelihood > g for row in found.every_row) for g in (3.84, critical)])
        overall += found.summary["overall"]["significant"]
    bench.target(f"Senators dealt at random: runs of {RUNS} with any keyword", sum(map(bool, by_units)), most=4)
    bench.target("  with an overall difference", overall, most=5)
    usual, corrected = map(statistics.mean, zip(*by_tokens))
    bench.note("  significant by G² in a run: at 5%; with Bonferroni", f"{usual:,.0f}; {corrected:,.0f}")

    found = popvec.keywords(press, by="party")
    bench.note(f"The real parties: {found.summary['significant']} significant", ", ".join(row.word for row in found))
    # A name or a state is a word of which one or two senators have most of the uses.
    shares = popvec.describe(press, by="senator", words=[row.word for row in found])
    own = [
        row.word
        for row in found
        if 2 * sum(sorted(rate.uses for rate in shares.filter(word=row.word))[-2:])
        > row.frequency + row.frequency_others
    ]
    bench.target(f"Of the {len(found)} that lead, one or two senators' own", len(own), most=0)


def planted_differences(bench: Bench) -> None:
    speeches, words = read_speeches(), [word for pair in POWER_PAIRS for word in pair]
    found = {None: 0, "president": 0}
    for seed in range(POWER_RUNS):
        rng = random.Random(seed)
        records = [with_traded_uses(speech, 0.5, rng) for speech in dealt_into_parties(speeches, seed)]
        for unit in found:
            rows = popvec.compare(records, by="party", unit=unit).every_row
            found[unit] += sum(row.significant for row in rows if row.word in words)
    bench.target(
        f"Found, of {len(words) * POWER_RUNS}; the target is with the unit named", found[None], found["president"]
    )


def cost(bench: Bench) -> None:
    press = bench.options.data / "groups" / "press.csv.zst"
    speeches = FOLDER / "speeches", "--split", "paragraph", "--metadata", FOLDER / "metadata.csv"
    for call, unit in [
        (("compare", press, "--by", "party"), "senator"),
        (("regress", press, "--word", "iraq", "--on", "party"), "senator"),
        (("change", *speeches, "--by", "date"), "president_id"),
    ]:
        runs = [(run_popvec(*call), run_popvec(*call, "--unit", unit, "--keep-repeats")) for _ in range(5)]
        by_default, told = (median_run(list(of_kind)).seconds for of_kind in zip(*runs))
        bench.target(f"{call[0]}: time, against that with the unit named and repeats kept", by_default / told, most=1.2)


PARTS = [
    placebo_senators,
    placebo_presidents,
    placebo_without_writers,
    real_parties,
    keywords_beside_g_squared,
    planted_differences,
    cost,
]
