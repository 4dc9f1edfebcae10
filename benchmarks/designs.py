"""Placebos on designs that mislead a test: blanks, long tails, crossed fields, few sources, reposts and file sizes."""

import json
import random
import shutil
from collections import defaultdict
from collections.abc import Callable

import popvec
from benchmarks.bench import Bench
from benchmarks.groups import corpora, has_finding
from popvec.text.sources.streams import zstd

RUNS, MOST_ALARMS = 20, 3
Writers = list[list[str]]  # each one's texts


def _nested(writers: Writers, rng: random.Random, field: str = "key", first: int | None = None) -> list[dict]:
    """The first so many writers, or half, are one side. The rows are in no order."""
    first = first or len(writers) // 2
    rows = [
        {field: f"w{n}", "side": "ab"[n < first], "text": text} for n, texts in enumerate(writers) for text in texts
    ]
    return rng.sample(rows, len(rows))


def one_writers_cells_are_blank(writers: Writers, rng: random.Random) -> list[dict]:
    return [row | {"key": ""} if row["key"] == "w0" else row for row in _nested(writers[:40], rng)]


def a_tenth_of_the_cells_are_blank(writers: Writers, rng: random.Random) -> list[dict]:
    return [row | {"key": ""} if rng.random() < 0.1 else row for row in _nested(writers[:40], rng)]


def a_tenth_have_a_title(writers: Writers, rng: random.Random) -> list[dict]:
    return [row | {"key": f"Sen. {row['key']}"} if rng.random() < 0.1 else row for row in _nested(writers[:40], rng)]


def two_prolific_writers_among_many_with_one_post(writers: Writers, rng: random.Random) -> list[dict]:
    # The source has few writers, so each other post is a sentence or two from each of several.
    others = [[" ".join(rng.choice(rng.choice(writers[2:]))[400:900] for _ in range(4))] for _ in range(800)]
    return _nested([writers[0], *others, writers[1]], rng)


def one_prolific_writer_and_twenty_small(writers: Writers, rng: random.Random) -> list[dict]:
    return _nested([writers[0], *(texts[:3] for texts in writers[1:21])], rng, "x7")


def a_few_large_writers_against_many_small(writers: Writers, rng: random.Random) -> list[dict]:
    return _nested([*writers[:5], *(texts[:2] for texts in writers[5:105])], rng, first=5)


def a_few_small_writers_against_many_large(writers: Writers, rng: random.Random) -> list[dict]:
    return _nested([*(texts[:2] for texts in writers[:5]), *writers[5:60]], rng, first=5)


def writers_who_lean_to_a_side(writers: Writers, rng: random.Random) -> list[dict]:
    return [
        row if rng.random() < 0.62 else row | {"side": "ab"[row["side"] == "a"]} for row in _nested(writers[:40], rng)
    ]


def three_writers_against_three(writers: Writers, rng: random.Random) -> list[dict]:
    return _nested(writers[:6], rng, rng.choice(["name", "mp"]))


def eight_outlets_with_five_bylines_each(writers: Writers, rng: random.Random) -> list[dict]:
    return [row | {"byline": f"{row['outlet']}-{rng.randrange(5)}"} for row in _nested(writers[:8], rng, "outlet")]


def writers_crossed_with_topics_that_lean(writers: Writers, rng: random.Random) -> list[dict]:
    """A topic's wording comes from a further writer."""
    rows = _nested([texts[:30] for texts in writers[:40]], rng)
    for row in rows:
        topic = rng.randrange(15) + 15 * ((row["side"] == "a") == (rng.random() < 0.85))
        words = rng.choice(writers[40 + topic]).split()
        row |= {"topic": f"t{topic}", "text": f"{row['text']} {' '.join(rng.choices(words, k=200))}"}
    return rows


def uneven_sides_with_reposts(writers: Writers, rng: random.Random) -> list[dict]:
    texts = rng.sample([text for of_writer in writers for text in of_writer], 1400)
    return [{"side": "ab"[rng.random() < 0.15], "text": text} for text in texts + rng.choices(texts[:60], k=600)]


def rows_without_their_writers(writers: Writers, rng: random.Random) -> list[dict]:
    sides = [rng.choice("ab") for _ in writers]
    return [{"side": side, "text": text} for side, texts in zip(sides, writers) for text in texts]


DESIGNS: list[Callable[[Writers, random.Random], list[dict]]] = [
    one_writers_cells_are_blank,
    a_tenth_of_the_cells_are_blank,
    a_tenth_have_a_title,
    two_prolific_writers_among_many_with_one_post,
    one_prolific_writer_and_twenty_small,
    a_few_large_writers_against_many_small,
    a_few_small_writers_against_many_large,
    writers_who_lean_to_a_side,
    three_writers_against_three,
    eight_outlets_with_five_bylines_each,
    writers_crossed_with_topics_that_lean,
    uneven_sides_with_reposts,
    rows_without_their_writers,
]


def tables(bench: Bench) -> None:
    press, by_senator = corpora(bench.options.data)["press releases"].records, defaultdict(list)
    for record in press:
        by_senator[record["senator"]].append(record["text"])
    model = popvec.build(press, subwords=False, dim=100)
    for design in DESIGNS:
        alarms, units = dict.fromkeys(("keywords", "compare", "regress", "scale"), 0), set()
        for seed in range(RUNS):
            rng = random.Random(seed)
            corpus = popvec.read(design(rng.sample(list(by_senator.values()), len(by_senator)), rng))
            found = {
                "keywords": popvec.keywords(corpus, by="side"),
                "compare": popvec.compare(corpus, by="side", model=model),
                "regress": popvec.regress(corpus, "bill", "side", model=model),
                "scale": popvec.scale(model, corpus, "peace,families", "war,troops", by="side"),
            }
            alarms = {study: count + has_finding(found[study]) for study, count in alarms.items()}
            units.add(found["keywords"].summary["unit"])
        bench.target(design.__name__.replace("_", " "), max(alarms.values()), most=MOST_ALARMS + 1, goal=MOST_ALARMS)
        bench.note(f"  by {', '.join(sorted(units))}", alarms)


def files(bench: Bench) -> None:
    paragraphs = [record["text"] for record in corpora(bench.options.data)["presidents"].records]
    with zstd.open(bench.options.data / "languages" / "zh.jsonl.zst") as file:
        sentences = [part + "。" for line in file for part in json.loads(line)["text"].replace("\n", "").split("。")]
    for name, texts, sizes in [
        ("one file against thirty", paragraphs, ([1500], [150] * 30)),
        ("three large files against sixty small", paragraphs, ([1000] * 3, [50] * 60)),
        ("five large files against a hundred small", paragraphs, ([600] * 5, [30] * 100)),
        ("Chinese sentences in two files", sentences, ([6000], [6000])),
    ]:
        alarms = dict.fromkeys((popvec.keywords, popvec.compare), 0)
        for seed in range(RUNS):
            dealt, folders = iter(random.Random(seed).sample(texts, len(texts))), [bench.work / "a", bench.work / "b"]
            for folder, of_files in zip(folders, sizes):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                for number, size in enumerate(of_files):
                    lines = [" ".join(next(dealt).split()) + "\n" for _ in range(size)]
                    (folder / f"{number}.txt").write_text("".join(lines), encoding="utf-8")
            alarms = {study: count + has_finding(study(*folders)) for study, count in alarms.items()}
        bench.target(name, max(alarms.values()), most=MOST_ALARMS + 1, goal=MOST_ALARMS)
        bench.note("", {study.__name__: count for study, count in alarms.items()})


PARTS = [tables, files]
