"""Whether the findings agree with people's ratings, and with published figures."""

import calendar
import csv
import json
import statistics

import scipy.stats
from sklearn.metrics import adjusted_rand_score

import popvec
from benchmarks.bench import Bench
from benchmarks.speeches import FOLDER
from popvec.text.sources.streams import zstd
from popvec.text.tokens.languages import STOP_LISTS

CHANGE_SETS = ("dwug-en", "semeval-en", "semeval-de")
NUMBER_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand "
    "million billion first second third"
)
# conText's estimate and debiased estimate for "immigration" (Rodriguez, Spirling and Stewart).
CONTEXT_FIGURES = {"party": (10.139940, 8.668252), "gender": (6.908761, 5.154713)}


def _rated(bench: Bench, name: str, model: popvec.Model | None = None) -> tuple[float, list[tuple[bool, bool]]]:
    """Spearman's correlation with the graded ratings; and for each word, whether it changed and stands out."""
    folder = bench.options.data / "change" / name
    with (folder / "gold.tsv").open(encoding="utf-8") as file:
        gold = {row["word"].lower(): row for row in csv.DictReader(file, delimiter="\t")}
    found = popvec.compare(
        folder / "corpus.jsonl.zst", by="period", tokens="whitespace", words=list(gold), min_count=5, model=model
    )
    ratings = [float(gold[row.word]["graded"]) for row in found]
    correlation = scipy.stats.spearmanr([row.score for row in found], ratings).statistic
    return correlation, [(gold[row.word]["binary"] == "1", row.stands_out) for row in found]


def rated_change(bench: Bench) -> None:
    correlations, verdicts = [], []
    for name in CHANGE_SETS:
        correlation, of_set = _rated(bench, name)
        bench.note(f"{name}: Spearman, over {len(of_set)} words", f"{correlation:.3f}")
        correlations.append(correlation)
        verdicts += of_set
    bench.target("Their mean", statistics.mean(correlations), least=0.465)
    changed = [stands_out for has_changed, stands_out in verdicts if has_changed]
    stable = [stands_out for has_changed, stands_out in verdicts if not has_changed]
    bench.target(f"Share of {len(changed)} changed words that stand out", statistics.mean(changed), least=1 / 2)
    bench.target(f"Share of {len(stable)} stable words that stand out", statistics.mean(stable), most=1 / 3)
    bench.target(
        "dwug-en with wiki-47's vectors", _rated(bench, "dwug-en", bench.model("wiki-47"))[0], least=0.645, goal=0.66
    )


def placebo_words(bench: Bench) -> None:
    placebos = {*STOP_LISTS["en"].split(), *NUMBER_WORDS.split(), *map(str.lower, calendar.month_name[1:])}
    text = {"split": "paragraph", "metadata": FOLDER / "metadata.csv"}
    found = popvec.change(FOLDER / "speeches", by="date", period=25, start=1775, **text)
    by_score = sorted(found.every_row, key=lambda row: -row.score)
    top_tenth = [row.word for row in by_score[: len(by_score) // 10]]
    intruders = [word for word in top_tenth if word in placebos]
    bench.target(f"Function words, numbers and months in the top {len(top_tenth)}", len(intruders), most=16, goal=0)
    bench.note("They are", ", ".join(intruders))


def _senses_against_people(bench: Bench, least: float, **options: object) -> None:
    """With an encoder, the uses outside its sample have no sense, and are not scored."""
    path, model = bench.options.data / "senses" / "senseval.jsonl.zst", bench.model("wiki-47")
    with zstd.open(path) as file:
        records = list(map(json.loads, file))
    corpus, given, automatic = popvec.read(path, tokens="whitespace"), [], []  # as the positions count
    for word in sorted({record["word"] for record in records}):
        gold = {
            (at, record["position"]): record["sense"] for at, record in enumerate(records) if record["word"] == word
        }
        for k, scores in ((len(set(gold.values())), given), (None, automatic)):
            found = popvec.senses(corpus, word, model=model, k=k, tokens="whitespace", **options)
            uses = [use for use in found.uses if use[:2] in gold and (use.sense or not options)]
            scores.append(adjusted_rand_score([gold[use[:2]] for use in uses], [use.sense or 0 for use in uses]))
            bench.note(f"{word}, {len(found)} senses: {len(uses):,} of {len(gold):,} uses", f"{scores[-1]:.3f}")
    bench.target("Mean adjusted Rand index, with k given", statistics.mean(given), least=least)
    bench.note("With k chosen automatically", f"{statistics.mean(automatic):.3f}")


def rated_senses(bench: Bench) -> None:
    _senses_against_people(bench, 0.30)


def encoded_senses(bench: Bench) -> None:
    _senses_against_people(bench, 0.45, encoder="google-bert/bert-base-uncased")


def embedding_regression(bench: Bench) -> None:
    folder = bench.options.data / "regression"
    vectors = {"model": folder / "glove.vec", "transform": folder / "transform.npy"}
    text = {"field": "tokens", "tokens": "whitespace", "unit": "document", "keep_repeats": True}  # as conText does
    for row in popvec.regress(folder / "congress.csv", "immigration", list(CONTEXT_FIGURES), **vectors, **text):
        estimate, debiased = CONTEXT_FIGURES[row.field]
        bench.note(f"{row.field}: estimate; debiased", f"{row.estimate:.6f}; {row.debiased:.6f}")
        gap = max(abs(row.estimate - estimate), abs(row.debiased - debiased))
        bench.target("  difference from conText's", gap, most=1e-4)


PARTS = [rated_change, placebo_words, rated_senses, encoded_senses, embedding_regression]
