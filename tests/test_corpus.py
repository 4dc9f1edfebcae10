"""A corpus that is read once gives what its files give."""

import json
import pickle
import shutil

import numpy as np
import pytest
from helpers import dated, same_model, snapshot, write_lines

import popvec

STUDIES = {
    "change": lambda text, **options: popvec.change(text, by="year", **options),
    "compare": lambda text, **options: popvec.compare(text, by="side", words="mouse,tea", **options),
    "regress": lambda text, **options: popvec.regress(text, "mouse", ["year", "side"], **options),
    "senses": lambda text, **options: popvec.senses(text, "mouse", by="side", **options),
    "concordance": lambda text, **options: popvec.concordance(text, "the mouse|paws", **options),
    "collocates": lambda text, **options: popvec.collocates(text, "mouse", **options),
}


@pytest.fixture
def folder(tmp_path):
    records = [record | {"side": "ab"[n % 2], "tags": ["x", f"t{n % 3}"]} for n, record in enumerate(dated(900))]
    (tmp_path / "in").mkdir()
    write_lines(tmp_path / "in" / "a.jsonl", map(json.dumps, records[:500]))
    write_lines(tmp_path / "in" / "b.jsonl", map(json.dumps, records[500:]))
    return tmp_path / "in"


@pytest.fixture
def kept(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("popvec.text.kept.folder.BLOCK_BYTES", 4096)
    for module in ("tokens", "corpus"):
        monkeypatch.setattr(f"popvec.corpus.{module}.INDEXED_BLOCK", 64)
    return popvec.read(folder, output=tmp_path / "c").path


@pytest.mark.parametrize(
    "options", [{}, {"where": ["year>=1910", "tags=t1,t2"]}, {"stop_words": "a,of", "keep_case": True}]
)
@pytest.mark.parametrize("name", STUDIES)
def test_a_study_of_a_corpus_is_that_of_its_files(folder, kept, name, options):
    expected = STUDIES[name](folder, **options).records()
    in_memory = popvec.read(folder)
    shutil.rmtree(folder)
    assert expected
    for source in (kept, str(kept), in_memory, in_memory):  # the second time, each finds what the first one kept
        assert STUDIES[name](source, **options).records() == expected


def test_whatever_takes_text_takes_a_corpus(cli, folder, kept, tmp_path):
    for options in ({}, {"where": "side=a"}, {"method": "lsa"}, {"phrases": "auto"}):
        assert same_model(popvec.build(kept, dim=4, **options), popvec.build(folder, dim=4, **options))
    model = popvec.build(folder, dim=4, output=tmp_path / "m")
    assert list(popvec.tokenize(kept)) == list(popvec.tokenize(folder))
    assert np.array_equal(model.embed(popvec.read(kept)), model.embed(folder))
    assert popvec.scale(model, kept, "tea", "dog") == popvec.scale(model, folder, "tea", "dog")
    assert popvec.search(model, "tea", kept, where="side=b") == popvec.search(model, "tea", folder, where="side=b")
    assert popvec.compare(kept, popvec.read(folder, where="side=a"), words="tea")[0].frequency_b
    for source in (kept, folder):
        assert cli("embed", "m", source, "-o", f"{source.name}.csv").code == 0
    assert (tmp_path / "c.csv").read_text() == (tmp_path / "in.csv").read_text()
    with pytest.warns(popvec.PopvecWarning, match="already holds"):
        assert model.update(kept).info()["tokens"] == 900 * 12
    assert cli("info", kept, "--verify", "--json").json["documents"] == 900
    assert cli("similar", kept, "tea").failed("is a corpus, not a model")
    assert cli("concordance", kept, "--word", "tea", "--field", "body").failed("read already", code=2)


def test_a_corpus_brings_the_settings_that_it_was_read_with(folder, tmp_path):
    options = {"stop_words": "the,a", "replace": {"dog": "cat"}, "where": "side=a"}
    corpus = popvec.read(folder, output=tmp_path / "c", **options)
    assert same_model(popvec.build(tmp_path / "c", dim=4), popvec.build(folder, dim=4, **options))
    assert len(corpus) == 450 and "450 documents" in repr(corpus) and "<td>450</td>" in corpus._repr_html_()


def test_a_saved_selection_holds_nothing_else(tmp_path):
    corpus = popvec.read([{"text": "open tea", "who": "ann"}, {"text": "secret", "who": "zed"}] * 3)
    part = popvec.read(corpus, where="who=ann", output=tmp_path / "c")
    assert [line.left for line in popvec.concordance(part, "tea")] == ["open "] * 3
    folder = popvec.text.kept.folder.CorpusFolder(tmp_path / "c")
    assert not any(word in folder.whole(name) for name in folder.manifest["members"] for word in (b"secret", b"zed"))


def test_shared_vectors_are_made_once_and_again_if_their_file_is_damaged(kept, monkeypatch):
    expected = popvec.senses(kept, "mouse").records()
    (cached,) = kept.glob("cache-vectors-*")
    cached.write_bytes(cached.read_bytes()[:-200] + bytes(200))
    assert popvec.senses(kept, "mouse").records() == expected
    monkeypatch.setattr("popvec.corpus.tokens.Tokens.model_of", None)
    assert popvec.regress(kept, "tea", "side") and popvec.change(kept, by="year")


def test_a_corpus_says_when_its_files_have_changed(folder, kept):
    (folder / "a.jsonl").touch()
    assert not popvec.concordance(kept, "tea").notes
    write_lines(folder / "a.jsonl", ['{"text": "other"}'])
    assert "a.jsonl" in popvec.concordance(kept, "tea").notes[0]


def test_damage_is_found_and_nothing_else_is_replaced(cli, folder, kept):
    before = snapshot(kept)
    assert cli("read", folder, "-o", kept).failed("--force") and snapshot(kept) == before
    assert cli("read", folder, "-o", folder, "--force").failed("not a corpus")
    assert cli("read", kept, "--where", "side=a", "-o", kept, "--force", "--json").json["documents"] == 450
    (data,) = kept.glob("data-*")
    with pytest.raises(pickle.UnpicklingError):
        pickle.loads(data.read_bytes())
    damaged = bytearray(data.read_bytes())
    damaged[50] ^= 1
    with data.open("r+b") as file:  # Windows does not let a mapped file be emptied first
        file.write(damaged)
    assert cli("info", kept, "--verify").failed("damaged") and cli("tokenize", kept).failed("damaged")
    manifest = kept / "popvec-corpus.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    assert cli("tokenize", kept).failed("newer popvec")
