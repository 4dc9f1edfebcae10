import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, topical_texts, write_lines, zipf_documents

import popvec


@pytest.fixture
def collection(cli, tmp_path):
    texts = [" ".join(text.split()[:5]) for text in topical_texts(200, seed=5)]
    write_lines(tmp_path / "docs.jsonl", (json.dumps({"_id": f"d{n}", "text": t}) for n, t in enumerate(texts)))
    queries = {word: topic for topic, words in TOPICS.items() for word in words[:3]}
    write_lines(tmp_path / "queries.jsonl", (json.dumps({"_id": f"q-{word}", "text": word}) for word in queries))
    relevant = {
        f"q-{word}": {f"d{n}" for n, text in enumerate(texts) if set(text.split()) & set(TOPICS[topic])}
        for word, topic in queries.items()
    }
    rows = [f"{query}\t{name}\t1" for query, names in relevant.items() for name in names]
    write_lines(tmp_path / "qrels.tsv", ["query-id\tcorpus-id\tscore", *rows])
    return relevant


def test_bm25_agrees_with_bm25s():
    import bm25s

    documents, peer = zipf_documents(300), bm25s.BM25()
    peer.index(documents, show_progress=False)
    index = popvec.SearchIndex(popvec.build(documents, dim=4), documents)
    for query in zipf_documents(10, longest=6, seed=1):
        scores = np.zeros(300)
        for hit in index.search(" ".join(query), 300, ranking="bm25"):
            scores[int(hit.id) - 1] = hit.score
        assert scores == pytest.approx(peer.get_scores(query), abs=1e-5)


@pytest.mark.parametrize("ranking", ["generalised", "extended"])
def test_translation_models_follow_their_definitions(saved, ranking):
    model, documents = popvec.load(saved), [Counter(text.split()) for text in topical_texts(40)]
    pairs = popvec.synonyms(model)
    term = pairs[0].word
    related, extended = {row.synonym: row.score for row in pairs if row.word == term}, ranking == "extended"
    tf = np.array([own[term] + sum(cosine * own[u] for u, cosine in related.items()) for own in documents])
    lengths = np.array([12 - extended * sum((1 - c) * own[u] for u, c in related.items()) for own in documents])
    df = np.count_nonzero(tf if extended else [own[term] for own in documents])
    expected = np.log(1 + (40 - df + 0.5) / (df + 0.5)) * tf / (tf + 1.5 * (0.25 + 0.75 * lengths / lengths.mean()))
    hits = popvec.search(model, term, topical_texts(40), 40, ranking=ranking)
    assert {int(h.id) - 1: h.score for h in hits} == pytest.approx({n: s for n, s in enumerate(expected) if s}, 1e-4)


def test_a_run_is_scored_and_beats_bm25_where_words_differ(cli, saved, collection):
    call = "search", saved, "--corpus", "docs.jsonl", "--json"
    scores = cli(*call, "--queries", "queries.jsonl", "--qrels", "qrels.tsv", "-o", "run.trec", "--plot", "q.png").json
    assert scores[0]["score"] > 2 * scores[0]["bm25"] and scores[0]["significant"]
    run, precisions = [line.split() for line in Path("run.trec").read_text().splitlines()], []
    for query, relevant in collection.items():
        found = np.array([line[2] in relevant for line in run if line[0] == query])
        precisions.append((found.cumsum() / np.arange(1, len(found) + 1))[found].sum() / len(relevant))
    assert scores[0]["score"] == pytest.approx(np.mean(precisions), abs=1e-3)
    topics = "".join(f"<top>\n<num> Number: {q}\n<title> {q[2:]}\n<desc> x\n</top>\n" for q in collection)
    Path("topics").write_text(topics)
    Path("qrels").write_text("".join(f"{q} 0  {d} 1\r\n" for q, names in collection.items() for d in names))
    assert cli(*call, "--queries", "topics", "--qrels", "qrels").json == scores
    rows = [f"1;{d};{q};x" for q, names in collection.items() for d in names]
    write_lines(Path("qrels"), ["My judgements", "Score;Corpus-ID;Query-ID;Note", *rows])
    assert cli(*call, "--queries", "topics", "--qrels", "qrels").json == scores
    Path("qrels").write_text("q-tea 0 d1 1\nq-tea 0 d2\n")
    assert cli(*call, "--queries", "topics", "--qrels", "qrels").failed("qrels, line 2")


def test_a_saved_index_answers_alike_and_refuses_other_tokens(cli, saved, collection, corpus):
    fresh = cli("search", saved, "Tea cup", "--corpus", "docs.jsonl", "--index", "docs.index", "--json").json
    assert cli("search", saved, "tea", "cup", "--index", "docs.index", "--json", "--plot", "h.png").json == fresh
    assert "tea" in fresh[0]["text"] or "cup" in fresh[0]["text"]
    cli("build", corpus, "-o", "other", "--dim", 3)
    reused = cli("search", "other", "tea", "--index", "docs.index", "--json").json
    assert reused == cli("search", "other", "tea", "--corpus", "docs.jsonl", "--json").json
    cli("build", corpus, "-o", "cased", "--keep-case")
    assert cli("search", "cased", "tea", "--index", "docs.index").failed("--keep-case")
    assert cli("search", saved, "tea", "--corpus", "docs.jsonl", "--index", corpus).failed("not a search index")
    assert cli("search", saved, "?!", "--index", "docs.index").failed("no words")


def test_another_tools_vectors_search_without_regard_to_case(cli, saved):
    cli("export", saved, "-o", "vectors.txt")
    hits = popvec.search(popvec.load("vectors.txt"), "TEA", ["A dog", "Tea for two", "tea"], ranking="bm25")
    assert [hit.id for hit in hits] == ["3", "2"]
