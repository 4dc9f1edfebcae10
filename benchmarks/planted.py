"""Whether `change` and `compare` find what was planted, and nothing where nothing was; and at what cost."""

import json
import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import popvec
from benchmarks.bench import GB, Bench, Run, run_popvec
from benchmarks.speeches import read_speeches

RUNS = 40
YEARS = range(1900, 2000, 10)
POWER_RUNS = 3
# In one party's speeches, a share of the first word's uses is traded for uses of the second.
POWER_PAIRS = [
    ("peace", "revenue"),
    ("law", "army"),
    ("power", "trade"),
    ("service", "treaty"),
    ("interest", "duty"),
    ("policy", "land"),
    ("system", "rights"),
    ("action", "foreign"),
    ("security", "labor"),
    ("business", "military"),
]


def _change_by_year(path: Path, records: Iterable[dict], *options: object) -> Run:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    call = "change", path, "--by", "year", "--period", 10, "--json", *options
    run = run_popvec(*call)
    if "Compiling" in run.err:
        return run_popvec(*call)
    return run


def planted_change(bench: Bench) -> None:
    rng, paragraphs = random.Random(0), bench.paragraphs("wiki-16")
    common = [word for word, _ in Counter(" ".join(paragraphs).split()).most_common(2000)[200:] if word.isalpha()]
    words = rng.sample(common, 20)
    takers = {given_up: (taker, rng.choice(YEARS[2:-1])) for taker, given_up in zip(words[:10], words[10:])}

    def planted(paragraph: str) -> dict:
        year = rng.choice(YEARS)
        taken = {given_up: taker for given_up, (taker, first_year) in takers.items() if year >= first_year}
        return {"year": year, "text": " ".join(taken.get(word, word) for word in paragraph.split())}

    run = _change_by_year(bench.work / "planted.jsonl", map(planted, paragraphs))
    found = {(row["word"], row["period"]) for row in run.json if row["stands_out"]}
    bench.target("Planted words in the top 20 that stand out, right period", len(found & set(takers.values())), least=8)
    bench.note("Time and peak memory", f"{run.seconds:.1f} s, {run.peak / GB:.2f} GB")


def change_under_a_cap(bench: Bench) -> None:
    """The build reads the same file under the same cap."""
    rng, dated = random.Random(0), bench.work / "dated.jsonl"
    with bench.text("wiki-47").open(encoding="utf-8") as file:
        records = ({"year": rng.choice(YEARS), "text": line.strip()} for line in file)
        run = _change_by_year(dated, records, "--memory", "1G")
    build = bench.build("dated", dated, "--memory", "1G")
    bench.note("change on wiki-47; build", f"{run.seconds:.1f} s; {build.seconds:.1f} s")
    bench.target("Their ratio", run.seconds / build.seconds, most=4)
    bench.target("Peak memory, GB", run.peak / GB, most=1)


def nothing_planted(bench: Bench) -> None:
    paragraphs, alarms = bench.paragraphs("wiki-16")[:5000], 0
    for seed in range(RUNS):
        rng = random.Random(seed)
        records = [{"year": rng.choice(YEARS), "text": paragraph} for paragraph in paragraphs]
        alarms += popvec.change(records, by="year", period=10, n=1).summary["significant"] > 0
    # At a true rate of 5%, over 5 of 40 has a probability of .014.
    bench.target(f"Runs of {RUNS} with a significant word", alarms, most=5)


def dealt_into_parties(speeches: list[dict], seed: int) -> list[dict]:
    presidents = sorted({speech["president"] for speech in speeches})
    first = set(random.Random(seed).sample(presidents, len(presidents) // 2))
    return [speech | {"party": speech["president"] in first} for speech in speeches]


def random_parties(bench: Bench) -> None:
    speeches, alarms = read_speeches(), 0
    model = popvec.build([speech["text"] for speech in speeches])
    for seed in range(RUNS):
        found = popvec.compare(dealt_into_parties(speeches, seed), by="party", unit="president", model=model, n=1)
        alarms += found.summary["significant"] > 0
    bench.target(f"Runs of {RUNS} with a significant word", alarms, most=5)


def with_traded_uses(speech: dict, share: float, rng: random.Random) -> dict:
    if not speech["party"]:
        return speech
    partners = dict(POWER_PAIRS) | {second: first for first, second in POWER_PAIRS}
    tokens = speech["text"].split()
    for at, token in enumerate(tokens):
        if token in partners and rng.random() < share:
            tokens[at] = partners[token]
    return speech | {"text": " ".join(tokens)}


def power(bench: Bench) -> None:
    """How large a difference between two random parties is found, with the president as the unit."""
    speeches = read_speeches()
    model = popvec.build([speech["text"] for speech in speeches])
    words = [word for pair in POWER_PAIRS for word in pair]
    designs = {"without a control": {}, "within 50-year periods": {"control": "year", "period": 50}}
    for share in (0.1, 0.25, 0.5):
        found = Counter[str]()
        for seed in range(POWER_RUNS):
            rng = random.Random(seed)
            records = [with_traded_uses(speech, share, rng) for speech in dealt_into_parties(speeches, seed)]
            for name, design in designs.items():
                rows = popvec.compare(records, by="party", unit="president", words=words, model=model, **design)
                found[name] += sum(row.significant for row in rows)
        shares = "; ".join(f"{name} {found[name] / (len(words) * POWER_RUNS):.0%}" for name in designs)
        bench.note(f"{share:.0%} of one party's uses traded: words found", shares)


PARTS = [planted_change, change_under_a_cap, nothing_planted, random_parties, power]
