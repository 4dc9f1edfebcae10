"""Models and corpora as earlier releases stored them. They are never rebuilt: every release must open them as they are.

Each model was built from `topical_texts(120)`. `answers.json` has what its own release said of it.
"""

import json
import shutil
from pathlib import Path

import pytest
from helpers import dated, same_model, same_similarities, topical_texts

import popvec
from popvec.options.methods import METHODS

STORED = Path(__file__).with_name("stored")
ANSWERS = json.loads((STORED / "answers.json").read_text(encoding="utf-8"))


def test_there_is_one_of_each_method():
    assert {popvec.load(STORED / name).settings.method for name in ANSWERS} == set(METHODS)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_stored_model_opens_whole_and_answers_as_it_did(name, tmp_path):
    model, expected = popvec.load(shutil.copytree(STORED / name, tmp_path / name), verify=True), ANSWERS[name]
    assert model.counts_digest == expected["counts_digest"]
    assert dict(model.similar("tea", 3)) == pytest.approx(expected["similar"], rel=1e-4)
    if not METHODS[model.settings.method].why_rows_do_not_add:
        model.update(topical_texts(50, seed=1), output=tmp_path / name)
        fresh = popvec.build(topical_texts(120) + topical_texts(50, seed=1), **expected["options"])
        assert popvec.load(tmp_path / name, verify=True).counts_digest == fresh.counts_digest


def test_a_stored_model_keeps_its_recipe_until_it_is_refitted():
    old, more = STORED / "format-1-pop", topical_texts(50, seed=1)
    options, texts = ANSWERS[old.name]["options"], topical_texts(120) + more
    as_it_was = popvec.build(texts, spelling="mean", recipe=1, **options)
    assert same_similarities(popvec.load(old).update(more), as_it_was)
    for model in (popvec.load(old), popvec.load(old).update(more)):
        assert (model.embed(more) == model.embed(more, weights="sif")).all()
    merged = popvec.merge([old, popvec.build(more, **options)])
    assert same_model(merged, as_it_was) and same_model(merged.refit(), as_it_was)
    assert same_similarities(merged.refit(spelling="ridge", recipe=3), popvec.build(texts, **options))
    assert not same_model(as_it_was, popvec.build(texts, **options))


def test_a_stored_search_index_opens():
    model = popvec.load(STORED / "format-1-pop")
    stored, fresh = (
        popvec.SearchIndex.load(model, STORED / "format-1.index"),
        popvec.SearchIndex(model, topical_texts(120)),
    )
    assert [hit.id for hit in stored.search("tea")] == [hit.id for hit in fresh.search("tea")]


def test_a_later_setting_is_listed_only_when_it_is_not_the_default(tmp_path, monkeypatch):
    released = json.loads((STORED / "format-1-skipgram" / "popvec.json").read_text())["settings"]

    def listed(**options):
        popvec.build(topical_texts(120), output=tmp_path / "m", force=True, **options)
        return json.loads((tmp_path / "m" / "popvec.json").read_text())["settings"]

    assert (
        listed(spelling="mean", fold=False, extract=False, rules=1, recipe=1, document_weights="sif").keys()
        == released.keys()
    )
    assert listed()["spelling"] == "ridge"
    monkeypatch.setattr("popvec.store.manifest._FORMAT_1_SETTINGS", released.keys() - {"keep_case"})
    assert listed(keep_case=True)["keep_case"] and "keep_case" not in listed()
    assert popvec.load(tmp_path / "m").settings.keep_case is False


def test_a_stored_corpus_opens_whole(tmp_path):
    """It was read from `dated(120)`."""
    corpus, records = popvec.read(shutil.copytree(STORED / "corpus-1", tmp_path / "corpus")), dated(120)
    assert popvec.build(corpus).counts_digest == popvec.build(records).counts_digest
    for study in (lambda text: popvec.concordance(text, "mouse"), lambda text: popvec.describe(text, by="year")):
        assert list(study(corpus)) == list(study(records)) != []
