import json
import pickle
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TOPICS, topical_texts, write_lines
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import popvec
from popvec.runtime.arrays import normalised
from popvec.sklearn import TextVectorizer

TEXTS = ["", *topical_texts(30), "zebra quagga", " ".join(topical_texts(200)), "", "Tea!"]


@pytest.mark.parametrize("options", [{"dim": 8}, {"dim": 0, "width": 200}])
@pytest.mark.parametrize("in_pieces", [False, True])
def test_rows_are_weighted_means_and_stay_aligned(options, in_pieces, tmp_path, cramped, monkeypatch):
    model = popvec.build(topical_texts(), **options)
    if in_pieces:
        cramped()
        monkeypatch.setattr("popvec.text.formats.plain._ENDLESS_WORD", 100)
        monkeypatch.setattr("popvec.space.documents._TASK_CELLS", 30)
    peer, documents = model.to_gensim(), [text.lower().strip("!").split() for text in TEXTS]
    expected = [peer.get_mean_vector(words or ["zebra"]) for words in documents]
    np.testing.assert_allclose(model.embed(write_lines(tmp_path / "a.txt", TEXTS), weights="mean"), expected, atol=1e-5)
    weights = dict(zip(model.words, 1e-3 / (1e-3 + model.frequencies / 7200)))
    first = np.average([normalised(model[word]) for word in documents[1]], 0, [weights[word] for word in documents[1]])
    np.testing.assert_allclose(model.embed(TEXTS, weights="sif")[:2], [np.zeros(model.dim), first], atol=1e-5)
    assert model.embed([]).shape == (0, model.dim) and not model.embed([None, "zebra"]).any()


def test_every_output_keeps_ids_and_no_cell_is_a_formula(cli, saved, tmp_path):
    rows = [{"ID": "=cmd()", "text": "tea cup"}, {"ID": 'b,"\n', "text": None}, {"ID": 7, "text": "dog zebra"}]
    write_lines(tmp_path / "a.jsonl", map(json.dumps, rows))
    expected, ids = popvec.load(saved).embed(rows), ["=cmd()", 'b,"\n', "7"]
    for name in ("e.npz", "e.npy", "e.parquet", "e.jsonl", "e.csv", "e.tsv"):
        assert cli("embed", saved, "a.jsonl", "-o", name, "--json").json["without_known_words"] == 1
    arrays = np.load("e.npz")
    assert arrays["ids"].tolist() == json.loads((tmp_path / "e.ids.json").read_text()) == ids
    assert np.array_equal(arrays["vectors"], expected) and np.array_equal(np.load("e.npy"), expected)
    for table in (pd.read_parquet("e.parquet"), pd.read_json("e.jsonl", lines=True)):
        assert (table["id"].tolist(), table["known"].tolist()) == (ids, [2, 0, 1])
        np.testing.assert_allclose(np.stack(table["vector"]), expected, atol=1e-7)
    for table in (pd.read_csv("e.csv"), pd.read_table("e.tsv")):
        assert table["id"].tolist() == ["'=cmd()", *ids[1:]]
        np.testing.assert_allclose(table.iloc[:, 2:], expected, atol=1e-7)
    assert cli("embed", saved, "a.jsonl", "-o", "a.jsonl").failed("one of the inputs")
    assert cli("embed", saved, "a.jsonl", "-o", "e.npz", "--id-field", "key").failed("ID, text")
    assert cli("embed", saved, "a.jsonl", "-o", "e.pkl").failed(".parquet", code=2)


def test_lines_are_named_by_place_and_foreign_vectors_serve(cli, saved, tmp_path):
    cli("export", saved, "-o", "v.bin")
    cli("embed", "v.bin", write_lines(tmp_path / "a.txt", ["Tea", "", "dog"]).name, "-o", "e.npz", "--weights", "mean")
    assert np.load("e.npz")["ids"].tolist() == ["a.txt:1", "a.txt:2", "a.txt:3"]
    np.testing.assert_allclose(np.load("e.npz")["vectors"][0], normalised(popvec.load(saved)["tea"]), atol=1e-6)


def test_the_transformer_in_a_search(saved):
    texts = topical_texts(150)
    labels = [next(topic for topic, words in TOPICS.items() if set(words) & set(text.split())) for text in texts]
    vectorizer = TextVectorizer(dim=4, options={"seed": 3})
    with pytest.raises(NotFittedError):
        vectorizer.transform(texts)
    assert clone(vectorizer).set_params(dim=2).fit_transform(iter(texts)).shape == (150, 2) and vectorizer.dim == 4
    grid = {"textvectorizer__model": [None, saved, popvec.load(saved)], "textvectorizer__weights": ["sif", "mean"]}
    search = GridSearchCV(make_pipeline(vectorizer, LogisticRegression()), grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(pd.Series(texts), labels).cv_results_["mean_test_score"].min() > 0.9
    assert list(vectorizer.set_output(transform="pandas").fit_transform(texts)) == [
        f"textvectorizer{n}" for n in range(4)
    ]


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("classify", lambda run: run["search"].best_score_ > 0.8),
        (
            "reworded_copies",
            lambda run: any(
                "Medical Leave" in run["first"][n] and "Medical Leave" in run["second"][row.argmax()]
                for n, row in enumerate(run["cosines"])
            ),
        ),
        ("match_answers", lambda run: run["cosines"].argmax(axis=1).tolist() == [2, 1, 0]),
    ],
)
def test_examples(name, holds):
    assert holds(runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py")))


def test_an_inherited_split_that_joins_all_the_lines_is_named(cli, corpus):
    popvec.build(topical_texts(), split="paragraph", dim=4, output="m")
    for call in (
        ["embed", "m", corpus, "-o", "e.npz"],
        ["search", "m", "tea", "--corpus", corpus],
        ["update", "m", corpus],
    ):
        assert "the model was built with --split paragraph" in cli(*call).err
        assert "was built with" not in cli(*call, "--split", "paragraph").err


def test_the_transformer_keeps_an_index_refuses_a_table_and_outlives_its_folder(tmp_path):
    import pandas

    texts = pandas.Series(topical_texts(50)).sample(frac=1, random_state=0)
    popvec.build(topical_texts(), dim=4, output=tmp_path / "m")
    vectorizer = TextVectorizer(tmp_path / "m").set_output(transform="pandas")
    frame = vectorizer.fit_transform(texts)
    assert frame.index.equals(texts.index) and frame.equals(vectorizer.transform(texts.to_frame()))
    with pytest.raises(popvec.InputError, match="2 columns"):
        vectorizer.transform(pandas.DataFrame({"tea": texts, "dog": texts}))
    pickled, pickled_model = pickle.dumps(vectorizer), pickle.dumps(vectorizer.model_)
    shutil.rmtree(tmp_path / "m")
    assert pickle.loads(pickled).transform(texts).equals(frame)
    with pytest.raises(popvec.ModelError, match="counts were in"):
        pickle.loads(pickled_model).contexts("tea")
