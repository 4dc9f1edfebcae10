import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import spacy
from gensim.models import KeyedVectors
from helpers import topical_texts

import popvec
from popvec.store.word2vec import text_rows


@pytest.mark.parametrize(
    ("name", "flags", "how"),
    [
        ("v.txt", [], {}),
        ("v.txt.gz", [], {}),
        ("v.bin", [], {"binary": True}),
        ("v", ["--format", "gensim"], {"binary": True}),
        ("v", ["--format", "word2vec-binary"], {"binary": True}),
        ("v", ["--format", "glove"], {"no_header": True}),
    ],
)
def test_gensim_reads_back_the_same_vectors(cli, saved, name, flags, how):
    assert cli("export", saved, "-o", name, *flags, "--json").json["words"] == 40
    peer, model = KeyedVectors.load_word2vec_format(name, **how), popvec.load(saved)
    assert peer.index_to_key == model.words and np.array_equal(peer.vectors, model.vectors)


def test_any_float32_survives_as_text():
    numbers = np.random.default_rng(0).integers(0, 2**32, 100_000, np.uint32).view(np.float32)
    edges = [0, 1, -1, 10, 0.1, 1e-4, 1e-5, 9.9999999e8, 1e9, 123456.7, 1e-45, 3.4e38]
    numbers = np.concatenate([np.array(edges, np.float32), numbers[np.isfinite(numbers)]])
    (text,) = text_rows(numbers[None])
    assert text.startswith(b" 0 1 -1 10 0.100000001 ")
    assert np.array_equal(np.array(text.split(), np.float64).astype(np.float32), numbers)


def test_words_with_spaces_are_refused_or_replaced(cli, tmp_path):
    popvec.build([["new york", "a\u00a0b", "city"]] * 5, output="m")
    assert cli("export", "m", "-o", "v").failed("'new york'", "--spaces-as") and not (tmp_path / "v").exists()
    assert cli("export", "m", "-o", "v", "--spaces-as", "_").code == 0
    assert set(KeyedVectors.load_word2vec_format("v").index_to_key) == {"new_york", "a\u00a0b", "city"}


def test_wide_rows_are_exported_if_they_fit_and_refused_if_not(cli, tmp_path, monkeypatch):
    model = popvec.build(topical_texts(), preset="paper", output="m")
    assert cli("export", "m", "-o", "v").code == 0
    assert np.array_equal(KeyedVectors.load_word2vec_format("v").vectors, model.vectors.toarray())
    before = (tmp_path / "v").read_bytes()
    monkeypatch.setattr("popvec.runtime.memory.usable_memory", lambda: 1000)
    assert cli("export", "m", "-o", "v").failed("40 words by 5,000 columns", "1M", "--dim 300")
    assert (tmp_path / "v").read_bytes() == before


def test_export_harms_nothing(cli, saved, corpus):
    cli("build", corpus, "-o", "m")
    assert cli("export", "m", "-o", corpus).failed("built from")
    assert cli("export", "m", "-o", "v.csv").failed("--format", code=2)
    assert cli("export", "m", "-o", "v.npz.gz").failed("Leave that extension out", code=2)
    assert cli("export", saved, "-o", saved / "popvec.json").failed("part of a model")
    assert cli("export", saved, "-o", "absent/v").failed("Cannot write")
    assert cli("export", saved, "-o", "v", "--format", "pickle").failed("word2vec-binary", code=2)


def test_spacy_loads_them(cli, saved):
    cli("export", saved, "-o", "v.txt", "--format", "spacy")
    subprocess.run([sys.executable, "-m", "spacy", "init", "vectors", "en", "v.txt", "pipeline"], check=True)
    vocabulary, model = spacy.load("pipeline").vocab, popvec.load(saved)
    assert np.array_equal([vocabulary.get_vector(word) for word in model.words], model.vectors)


def test_parquet_npz_and_the_projectors_files(cli, tmp_path):
    model = popvec.build([["new york", "語", '"quoted"', "=1+1"]] * 5, output="m")
    for flags in (["v.parquet"], ["v.npz"], ["board", "--format", "projector"]):
        assert cli("export", "m", "-o", *flags).code == 0
    table, arrays = pl.read_parquet("v.parquet"), np.load("v.npz", allow_pickle=False)
    # The projector takes a row of tab-separated numbers for each label. One column of labels has no header.
    labels = (tmp_path / "board" / "metadata.tsv").read_text().splitlines()
    assert table["word"].to_list() == arrays["words"].tolist() == labels == model.words
    for vectors in (
        table["vector"].to_numpy(),
        arrays["vectors"],
        np.loadtxt("board/vectors.tsv", np.float32, delimiter="\t"),
    ):
        assert np.array_equal(vectors, model.vectors)
    assert 'tensor_path: "vectors.tsv"' in (tmp_path / "board" / "projector_config.pbtxt").read_text()
