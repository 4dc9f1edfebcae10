"""Vectors from few uses, a corpus on other vectors, synonyms that can ship, and a scale of documents."""

import csv
import json
import random
import time

import numpy as np

import popvec
from benchmarks.bench import Bench
from benchmarks.speeches import FOLDER

COLLECTIONS = ("cranfield", "cisi")


def nonces(bench: Bench) -> None:
    """One defining sentence for each word (Herbelot and Baroni 2017). The word's own vector is the answer."""
    model = bench.model("wiki-47")
    lines = (bench.options.data / "nonces" / "definitions.txt").read_text(encoding="utf-8").splitlines()
    definitions = [line.split("\t") for line in lines if "\t" in line and line.split("\t")[0] in model]
    guesses = np.array([model.vector_from(text.replace("___", word), word) for word, text in definitions])
    answers = model.similar_to_each(guesses, n=1000)
    ranks = [
        next((n for n, row in enumerate(rows, 1) if row.word == word), np.inf)
        for (word, _), rows in zip(definitions, answers)
    ]
    bench.target(f"Mean reciprocal rank of {len(ranks)} words", np.mean(1 / np.array(ranks)), least=0.09)


def renamed_nouns(bench: Bench) -> None:
    """wiki-16 is extended with 30 other paragraphs, in which a common noun has a new name."""
    model, ranks = bench.model("wiki-16"), []
    paragraphs = [paragraph.split() for paragraph in bench.paragraphs("wiki-47")[-60_000:]]
    for noun in "church army king city game album team station war law water book".split():
        chosen = random.Random(0).sample([tokens for tokens in paragraphs if noun in tokens], 30)
        texts = [" ".join("zqxv" if token == noun else token for token in tokens) for tokens in chosen]
        ranks.append(popvec.extend(model, texts).rank("zqxv", noun))
    bench.target(f"Median of the true nouns' ranks, {sorted(ranks)}", np.median(ranks), most=5)


def batch_queries(bench: Bench) -> None:
    model = bench.model("wiki-47")
    words, start = model.words[1000:1500], time.perf_counter()
    model.similar_to_each(words)
    middle = time.perf_counter()
    for word in words:
        model.similar(word)
    bench.target(
        "500 queries: a loop's time over a batch's", (time.perf_counter() - middle) / (middle - start), least=4
    )


def _mean_average_precision(bench: Bench, name: str, model: popvec.Model, rules: dict | None = None) -> float:
    """With `rules`, by BM25 on queries that they have expanded, as a search engine would."""
    folder = bench.options.data / "retrieval" / name
    index = popvec.SearchIndex(model, folder / "corpus.jsonl")
    if rules is None:
        return index.evaluate(folder / "queries.jsonl", folder / "qrels" / "test.tsv")[0].score
    queries = {}
    for query in map(json.loads, (folder / "queries.jsonl").read_text(encoding="utf-8").splitlines()):
        (tokens,) = popvec.tokenize([query["text"]])
        queries[query["_id"]] = " ".join(term for token in tokens for term in [token, *rules.get(token, [])])
    return index.evaluate(queries, folder / "qrels" / "test.tsv", ranking="bm25")[0].score


def extended_search(bench: Bench) -> None:
    wiki = bench.model("wiki-47")
    for name in COLLECTIONS:
        corpus, start = bench.options.data / "retrieval" / name / "corpus.jsonl", time.perf_counter()
        extended = popvec.extend(wiki, corpus)
        bench.note(f"{name}: extending", f"{time.perf_counter() - start:.1f} s")
        ours, own, alone = (_mean_average_precision(bench, name, m) for m in (extended, popvec.build(corpus), wiki))
        bench.note("  MAP: extended; its own vectors; wiki-47's", f"{ours:.3f}; {own:.3f}; {alone:.3f}")
        bench.check("  the extended model is ahead of both", ours > max(own, alone))
        men = (bench.score(model, "MEN_dataset_lemma_form.dev") for model in (extended, wiki))
        bench.note("  MEN dev: extended; wiki-47", "{:.3f}; {:.3f}".format(*men))


def shipped_synonyms(bench: Bench) -> None:
    model = bench.model("wiki-47")
    found = popvec.synonyms(model)
    with (bench.options.data / "synonyms" / "pairs.tsv").open(encoding="utf-8") as file:
        rated = {frozenset([row["a"], row["b"]]): row["relation"] for row in csv.DictReader(file, delimiter="\t")}
    shipped = [row for row in found if row.kind != "contrast"]
    relations = [rated[pair] for pair in {frozenset(row[:2]) for row in shipped} if pair in rated]
    bench.note("Proposals; of which no contrasts", f"{len(found):,}; {len(shipped):,}")
    bench.target("Rated pairs that are synonyms", relations.count("synonym"), least=16)
    bench.target(f"Their share of {len(relations)}", relations.count("synonym") / len(relations), least=0.7)
    for name in COLLECTIONS:
        scores = []
        for rows in (shipped, found, []):
            rules: dict[str, list[str]] = {}
            for row in rows:
                rules.setdefault(row.word, []).append(row.synonym)
            scores.append(_mean_average_precision(bench, name, model, rules))
        bench.note(f"{name}: MAP with the rules; with contrasts too; with none", "; ".join(f"{s:.3f}" for s in scores))
        bench.check("  leaving out contrasts is no worse", scores[0] >= scores[1])


def peace_to_war(bench: Bench) -> None:
    model = popvec.build(FOLDER / "speeches", split="paragraph")
    text = {"split": "file", "metadata": FOLDER / "metadata.csv"}
    found = popvec.scale(model, FOLDER / "speeches", "peace,friendship,harmony", "war,enemy,battle", by="year", **text)
    years = [row.group for row in sorted(found.groups, key=lambda row: -row.score)]
    ranks = {year: years.index(str(year)) + 1 for year in (1812, 1813, 1814, 1942, 1943, 1944, 1945)}
    bench.note(f"Ranks among {len(years)} years", ranks)
    bench.target("Their median", np.median(list(ranks.values())), most=len(years) / 10)


PARTS = [nonces, renamed_nouns, batch_queries, extended_search, shipped_synonyms, peace_to_war]
