"""The corpora on which the studies are measured, and placebos made from them."""

import csv
import functools
import io
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import popvec
from benchmarks.speeches import read_speeches
from popvec.text.sources.streams import zstd


class Texts(NamedTuple):
    """`unit` is the field whose values a placebo deals. `word` is a common one, and the others are seeds of a scale."""

    records: list[dict]
    unit: str
    word: str
    low: str
    high: str


def table(path: Path) -> list[dict]:
    csv.field_size_limit(1 << 30)
    with zstd.open(path) as file:
        return list(csv.DictReader(io.TextIOWrapper(file, "utf-8", newline="")))


@functools.cache
def corpora(data: Path) -> dict[str, Texts]:
    press, un, reviews = (table(data / "groups" / f"{name}.csv.zst") for name in ("press", "un", "reviews"))
    for review in reviews:
        review["text"] = review.pop("Review Text")
    paragraphs = [
        {"president": speech["president"], "speech": number, "text": paragraph}
        for number, speech in enumerate(read_speeches())
        for paragraph in speech["text"].split("\n\n")
    ]
    return {
        "press releases": Texts(press, "senator", "iraq", "peace,families", "war,troops"),
        "UN speeches": Texts(un, "country", "security", "peace,dialogue", "war,terrorism"),
        "reviews": Texts(reviews, "Clothing ID", "fabric", "bad,cheap", "great,love"),
        "presidents": Texts(paragraphs, "president", "world", "peace,friendship", "war,enemy"),
    }


def dealt(records: list[dict], unit: str, share: float, seed: int) -> list[dict]:
    """This share of the units are one `side`, and have the later two years of `dealt_year`."""
    rng, units = random.Random(seed), sorted({record[unit] for record in records})
    few = set(rng.sample(units, max(2, round(share * len(units)))))
    return [
        record | {"side": "ab"[record[unit] in few], "dealt_year": 2000 + 2 * (record[unit] in few) + rng.randrange(2)}
        for record in records
    ]


def studies(texts: Texts, model: popvec.Model) -> dict[str, Callable[[object], popvec.Findings]]:
    """Each asks its question and nothing more. The vectors know nothing of the sides, so one model serves every run."""
    return {
        "keywords": lambda text: popvec.keywords(text, by="side"),
        "compare": lambda text: popvec.compare(text, by="side", model=model),
        "change": lambda text: popvec.change(text, by="dealt_year", model=model),
        "regress": lambda text: popvec.regress(text, texts.word, "side", model=model),
        "scale": lambda text: popvec.scale(model, text, texts.low, texts.high, by="side"),
    }


def has_finding(found: popvec.Findings) -> bool:
    return bool(found.summary["overall"] and found.summary["overall"]["significant"])
