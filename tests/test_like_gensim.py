"""Each row of the table of queries in docs/gensim.md, run against gensim on the same vectors."""

import re
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import load_facebook_vectors, save_facebook_model
from helpers import topical_texts

import popvec

PAGE = (Path(__file__).parents[1] / "docs" / "gensim.md").read_text(encoding="utf-8")
QUERIES = PAGE.partition("## Queries")[2].partition("\n## ")[0]
ROWS = re.findall(r"(?m)^\| `(.+?)` \| `(.+?)`", QUERIES)
# These build, change or store the vectors, or are helpers of gensim's own.
NO_QUERIES = """
    add_lifecycle_event add_vector add_vectors allocate_vecattrs fill_norms init_sims intersect_word2vec_format load
    load_word2vec_format resize_vectors save save_word2vec_format set_vecattr sort_by_descending_frequency
    unit_normalize_all log_accuracy log_evaluate_word_pairs word_vec words_closer_than similarity_unseen_docs
"""


def same(ours, theirs):
    if isinstance(theirs, list | tuple):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    if isinstance(theirs, str):
        return ours == theirs
    return np.allclose(ours, theirs, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("theirs", "ours"), ROWS)
def test_each_row_gives_what_gensim_gives(theirs, ours, saved):
    model = popvec.load(saved)
    names = {"model": model, "wv": model.to_gensim(), "np": np, "vector": model["tea"] + model["cat"]}
    names |= {"a": "tea", "b": "dog", "c": "road", "words": ["cup", "kettle", "car"], "others": ["cat", "fuel"]}
    assert same(eval(ours, names), eval(theirs, names))


def test_the_page_names_every_query_method():
    methods = {name for name, value in vars(KeyedVectors).items() if callable(value) and not name.startswith("_")}
    assert len(ROWS) > 25 and not [name for name in methods - set(NO_QUERIES.split()) if f"wv.{name}" not in PAGE]


def test_gensims_names_get_an_error_that_gives_ours(saved):
    model = popvec.load(saved)
    with pytest.raises(AttributeError, match=r"model\.similar"):
        model.most_similar("tea")
    with pytest.raises(popvec.SettingsError, match="it is dim"):
        popvec.build(topical_texts(), vector_size=5)
    with pytest.raises(popvec.SettingsError, match="it is n"):
        model.similar("tea", topn=5)
    assert not hasattr(model, "wv") and not hasattr(model, "nothing")
    assert same(model.to_gensim(also=["drinkable"])["drinkable"], model["drinkable"])


def test_a_native_fasttext_model_with_its_ngrams(tmp_path):
    sentences = [text.replace("tea", "thé語").split() for text in topical_texts(100)]
    save_facebook_model(FastText(sentences, vector_size=6, bucket=500, min_n=2, epochs=1), str(tmp_path / "a.bin"))
    theirs, ours = load_facebook_vectors(tmp_path / "a.bin"), popvec.load(tmp_path / "a.bin")
    extended = popvec.extend(ours, ["thé語 novel cup"] * 3, freeze=True, output=tmp_path / "m")
    assert ours.words == theirs.index_to_key and same(ours.vectors, theirs.vectors) and "novel" in extended
    for word in ("drinkable", "語é"):
        assert same(ours[word], theirs[word]) and same(popvec.load(tmp_path / "m")[word], theirs[word])
    (tmp_path / "cut.bin").write_bytes((tmp_path / "a.bin").read_bytes()[:5000])
    with pytest.raises(popvec.ModelError, match="cut short"):
        popvec.load(tmp_path / "cut.bin")
