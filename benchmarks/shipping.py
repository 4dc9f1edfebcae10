"""Whether documents' vectors can be put to work: beside TF-IDF and an encoder, after an update, and once exported."""

import csv
import io
import json
import shutil
import statistics
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import popvec
from benchmarks.bench import Bench, run_popvec
from benchmarks.speeches import FOLDER
from popvec.sklearn import TextVectorizer
from popvec.text.sources.streams import zstd

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
Labelled = tuple[list[str], list[str]]
Embed = Callable[[list[str]], np.ndarray]


def labelled(bench: Bench, name: str, label: str) -> Labelled:
    with zstd.open(bench.options.data / "texts" / f"{name}.csv.zst") as file:
        rows = list(csv.DictReader(io.TextIOWrapper(file, "utf-8", newline="")))
    return [row["text"] for row in rows], [row[label] for row in rows]


def collections(bench: Bench) -> dict[str, tuple[Labelled, Labelled]]:
    """The training texts and the test texts."""
    titles = np.array(labelled(bench, "stackoverflow", "tag"), object)
    is_test = np.random.default_rng(0).random(titles.shape[1]) < 0.2
    return {
        "Banking77": (labelled(bench, "banking77-train", "category"), labelled(bench, "banking77-test", "category")),
        "Stack Overflow": (tuple(titles[:, ~is_test].tolist()), tuple(titles[:, is_test].tolist())),
    }


def classifier(embed: Embed, train: Labelled) -> Callable[[Embed, Labelled], float]:
    """It is fitted on every fifth text, and gives its accuracy on any vectors of the test texts."""
    fitted = LogisticRegression(C=20, max_iter=1000).fit(normalize(embed(train[0][::5])), train[1][::5])
    return lambda embed, test: fitted.score(normalize(embed(test[0])), test[1])


def accuracy(embed: Embed, train: Labelled, test: Labelled) -> float:
    return classifier(embed, train)(embed, test)


def beside_tf_idf(bench: Bench) -> None:
    for (name, (train, test)), least in zip(collections(bench).items(), (0, -0.02)):
        peer = accuracy(TfidfVectorizer().fit(train[0]).transform, train, test)
        for way, embed in (
            ("embed", popvec.build(train[0]).embed),
            ("TextVectorizer", TextVectorizer().fit(train[0]).transform),
        ):
            own = accuracy(embed, train, test)
            bench.target(f"{name}, {way}: {own:.3f}, less TF-IDF's {peer:.3f}", own - peer, least=least)


def after_an_update(bench: Bench) -> None:
    for name, (train, test) in collections(bench).items():
        is_new = np.random.default_rng(0).random(len(train[0])) < 1 / 9
        texts = np.array(train[0], object)
        model = popvec.build(texts[~is_new].tolist())
        score = classifier(model.embed, train)
        before, after = score(model.embed, test), score(model.update(texts[is_new].tolist()).embed, test)
        bench.target(f"{name}: the old classifier's loss, from {before:.3f}", before - after, most=0.02)
        bench.note("  the cosine of old and new vectors", f"{model.report.cosine_to_old:.3f}")

    lines = bench.text("wiki-47").read_bytes().splitlines(keepends=True)
    first, rest = bench.work / "first.txt", bench.work / "rest.txt"
    first.write_bytes(b"".join(lines[: len(lines) * 9 // 10]))
    rest.write_bytes(b"".join(lines[len(lines) * 9 // 10 :]))
    bench.build("old", first)
    shutil.rmtree(bench.work / "updated", ignore_errors=True)
    shutil.copytree(bench.work / "old", bench.work / "updated")
    run = run_popvec("update", bench.work / "updated", rest, "--json")
    old, new = popvec.load(bench.work / "old"), popvec.load(bench.work / "updated")
    cosines = np.vecdot(normalize(old.vectors), normalize(new.vectors[new.vocabulary.rows_of_tokens(old.words)]))
    bench.target("wiki-47, after a ninth more: the mean cosine of all words", cosines.mean(), least=0.9)
    bench.note("  of the commonest", f"{run.json['cosine_to_old']:.3f}")
    aligning = run.json["seconds"]["Aligning"]
    bench.target(f"  what keeping the axes adds to {run.seconds:.1f} s", aligning / (run.seconds - aligning), most=0.1)


def mean_average_precision(bench: Bench, name: str, make: Callable[[list[str]], Embed]) -> float:
    """Of search by the cosine alone."""
    folder, relevant = bench.options.data / "retrieval" / name, defaultdict(set)
    documents, queries = (
        {record["_id"]: record["text"] for record in map(json.loads, (folder / file).read_bytes().splitlines())}
        for file in ("corpus.jsonl", "queries.jsonl")
    )
    for query, document, grade in (line.split() for line in next(folder.glob("qrels/*")).read_text().splitlines()[1:]):
        if int(grade) > 0 and query in queries:
            relevant[query].add(document)
    embed, ids = make(list(documents.values())), np.array(list(documents))
    scores = normalize(embed([queries[query] for query in relevant])) @ normalize(embed(list(documents.values()))).T
    hits = [np.isin(ids[np.argsort(-row)[:1000]], list(wanted)) for row, wanted in zip(scores, relevant.values())]
    return statistics.mean(
        (hit.cumsum() / np.arange(1, 1001))[hit].sum() / len(wanted) for hit, wanted in zip(hits, relevant.values())
    )


def taught_documents(bench: Bench) -> None:
    from sentence_transformers import SentenceTransformer

    encoder, (train, test) = SentenceTransformer(ENCODER), collections(bench)["Banking77"]
    source = bench.options.data / "texts" / "banking77-train.csv.zst"
    run = run_popvec("extend", ENCODER, source, "-o", bench.work / "banking", "--force")
    model = popvec.load(bench.work / "banking")
    own, peer = (accuracy(embed, train, test) for embed in (model.embed, encoder.encode))
    bench.target(f"Banking77: {own:.3f}, less the encoder's {peer:.3f}", own - peer, least=-0.02)
    seconds = []
    for embed in (model.embed, encoder.encode):
        start = time.perf_counter()
        embed(train[0])
        seconds.append(time.perf_counter() - start)
    bench.target(f"  embedding, against the encoder's {seconds[1]:.0f} s", seconds[1] / seconds[0], least=100)
    bench.target(f"  teaching ({run.seconds:.0f} s), against that time", run.seconds / seconds[1], most=2)
    for name in ("cranfield", "cisi"):
        own = mean_average_precision(bench, name, lambda texts: popvec.extend(ENCODER, texts).embed)
        peer = mean_average_precision(bench, name, lambda _: encoder.encode)
        bench.target(f"{name}: a MAP of {own:.3f}, less the encoder's {peer:.3f}", own - peer, least=-0.015)


def taught_words(bench: Bench) -> None:
    for name, source, least in (("the speeches", FOLDER / "speeches", 0.64), ("wiki-47", bench.text("wiki-47"), 0.66)):
        run = run_popvec("extend", ENCODER, source, "-o", bench.work / "taught", "--force")
        scores = bench.note_scores(f"Taught on {name}, in {run.seconds:.0f} s", bench.work / "taught")
        bench.target("  similarity", scores["mean"], least=least)
    bench.target("  MEN", scores["MEN"], least=0.8)


def exported(bench: Bench) -> None:
    from model2vec import StaticModel

    model, paragraphs = bench.model("wiki-47"), bench.text("wiki-47").read_text("utf-8").split("\n")[:-1:40]
    model.export(bench.work / "model2vec", "model2vec")
    cosines = np.vecdot(
        StaticModel.from_pretrained(bench.work / "model2vec").encode(paragraphs), model.embed(paragraphs)
    )
    bench.target(
        "Paragraphs with a cosine above .999 between the export and embed", np.mean(cosines > 0.999), least=0.98
    )


PARTS = [beside_tf_idf, after_an_update, taught_documents, taught_words, exported]
