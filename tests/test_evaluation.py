import functools
import hashlib
import http.server
import itertools
import threading

import numpy as np
import pytest
import scipy.stats
from gensim.models import KeyedVectors
from helpers import TOPICS, topical_texts

import popvec
from popvec.studies.evaluate import gold as gold_sets

WORDS = [(word, topic) for topic, words in TOPICS.items() for word in words[:4]]
PAIRS = [(a, b, 5 * (s == t) + n % 4 / 2) for n, ((a, s), (b, t)) in enumerate(itertools.combinations(WORDS, 2))]
PAIRS.append(("tea", "zebra", 1.0))


def gold_file(path, line="{a}\t{b}\t{score}", head="", end="\n"):
    rows = [
        line.format(n=n, a=a, b=b, A=a.upper(), score=s, comma=str(s).replace(".", ","))
        for n, (a, b, s) in enumerate(PAIRS)
    ]
    path.write_bytes((head + end.join(rows) + end).encode())
    return path


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"line": "{score} {a} {b}"},
        {"line": "N,{score},{a},{b}", "head": "pos,rating,word1,word2\n"},
        {"line": "{a}-n  {b}-v {score}", "end": "\r\n"},
        {"line": '"{A}", "{b}", {score}', "head": "\ufeffWord 1,Word 2,Human (mean)\n"},
        {"line": "{a};{b};{comma};", "head": "Ratings from 2024;;;\n;;;\nw1;w2;score;\n", "end": "\n;;;\n"},
        {"line": "{a}\t{b}\tN\t{n}\t{score}", "head": "# a comment\nword1\tword2\tPOS\tconc\tSimLex999\n"},
        {"line": '{n},{a},{b},"{comma}"', "head": ",first,second,rating\n"},
    ],
)
def test_every_form_of_a_gold_file_gives_scipys_score(saved, tmp_path, form):
    model = popvec.load(saved)
    (result,) = popvec.evaluate(model, gold_file(tmp_path / "gold", **form))
    expected = scipy.stats.spearmanr([model.similarity(a, b) for a, b, _ in PAIRS[:-1]], [s for *_, s in PAIRS[:-1]])
    assert result.score == pytest.approx(expected.statistic)
    assert (result.covered, result.total) == (66, 67) and result.missing[0].startswith("zebra")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("a,b,c\ntea,coffee,about 5\ncat,dog,1\ncar,cat,2\n", "line 2"),
        ("", "no rated pairs"),
        ("tea coffee 1\ncat dog high\ncar cat 2\n", "line 2"),
        ("tea,coffee,NA\ncat,dog,1\ncar,cat,2\n", "line 1"),
        ("a,b,score\ntea,coffee,1,5\ncat,dog,1\ncar,cat,2\n", "decimal comma"),
        ("a b c d\na b c\na b c d\n", "line 2"),
    ],
)
def test_bad_gold_files_name_the_line(cli, saved, tmp_path, text, phrase):
    (tmp_path / "gold").write_text(text)
    assert cli("evaluate", saved, "gold").failed("gold", phrase)


def test_no_coverage_names_the_words_and_gives_no_nan(cli, saved, tmp_path):
    (tmp_path / "gold").write_text("zebra quagga 1\nokapi tea 2\n")
    result = cli("evaluate", saved, "gold", "--json")
    assert (result.json[0]["score"], result.json[0]["covered"]) == (None, 0) and "quagga" in result.err


def test_the_interval_agrees_with_scipys_bootstrap(saved, tmp_path):
    model = popvec.load(saved)
    (result,) = popvec.evaluate(model, gold_file(tmp_path / "gold"))
    data = [model.similarity(a, b) for a, b, _ in PAIRS[:-1]], [s for *_, s in PAIRS[:-1]]
    interval = scipy.stats.bootstrap(
        data,
        lambda x, y: scipy.stats.spearmanr(x, y).statistic,
        paired=True,
        n_resamples=1000,
        method="percentile",
        random_state=1,
    ).confidence_interval
    assert (result.low, result.high) == pytest.approx(tuple(interval), abs=0.04)


def test_models_are_compared_on_the_pairs_that_all_cover(cli, saved, tmp_path):
    words = " ".join(topical_texts()).replace("tea ", "").split()
    np.random.default_rng(0).shuffle(words)
    popvec.build([[word for word in words if word != "tea"]], dim=8, output="shuffled")
    first, worse, same = cli(
        "evaluate", saved, "shuffled", gold_file(tmp_path / "g"), "--against", saved, "--json"
    ).json
    assert first["covered"] == worse["covered"] == 55
    assert worse["difference"] == pytest.approx(worse["score"] - first["score"]) and worse["p"] < 0.05
    assert (same["difference"], same["p"], first["p"]) == (0, 1, None)


def test_analogy_accuracy_equals_gensims(sotu, tmp_path):
    nouns = ["year", "state", "nation", "law", "right", "power", "war", "vessel", "zebra"]
    lines = [f"{a.title()} {a}s {b} {b}s" for a, b in itertools.permutations(nouns, 2)]
    (tmp_path / "questions").write_text(": plurals\n" + "\n".join(lines))
    peer = KeyedVectors(sotu.dim)
    peer.add_vectors(sotu.words, sotu.vectors)
    (result,) = popvec.evaluate(sotu, tmp_path / "questions")
    assert result.score == pytest.approx(peer.evaluate_word_analogies(tmp_path / "questions", 30000)[0])
    assert (result.kind, result.covered, result.total) == ("analogies", 56, 72) and 0 < result.score < 1


def test_a_named_set_is_fetched_once_and_checked(cli, saved, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    checksum = hashlib.sha256(gold_file(tmp_path / "site" / "men.txt").read_bytes()).hexdigest()
    monkeypatch.setitem(gold_sets.GOLD_SETS, "men", gold_sets.Published("men.txt", "men.txt", checksum))
    monkeypatch.setitem(gold_sets.GOLD_SETS, "simlex", gold_sets.Published("simlex.txt", "men.txt", "0" * 64))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("POPVEC_GOLD_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("POPVEC_GOLD_DIR", str(tmp_path / "cache"))
        fetched = cli("evaluate", saved, "MEN", "--json").json
        assert cli("evaluate", saved, "simlex").failed("checksum")
        server.shutdown()
    assert cli("evaluate", saved, "MEN", "--json").json == fetched and fetched[0]["covered"] == 66
    assert cli("evaluate", saved, "SimLex-999").failed(f"put it at {tmp_path / 'cache' / 'simlex.txt'}")
    assert cli("evaluate", saved, "absent.txt").failed("no such file", "men-dev")
