"""No file of the user's is deleted or replaced, no text counts twice, and nothing private leaks."""

import csv
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import same_model, same_similarities, snapshot, topical_texts, write_lines

import popvec
from popvec.corpus import cache
from popvec.text.text_keys import are_beyond

TEXTS = topical_texts(400)


def table(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("side", "text"), *rows])
    return Path(path)


def rows(texts):
    return [("ab"[len(text) % 2], text) for text in texts]


def speeches(folder):
    folder.mkdir(parents=True)
    for number, name in enumerate(["1797-Adams", "1801-Jefferson", "1809-Madison"]):
        write_lines(folder / f"{name}.txt", topical_texts(40, number))
    return folder


@pytest.mark.parametrize("name", ["data-train.npz", "data-2020.bin", "data-2020010120201231.bin", "cache-mine-1.npz"])
def test_a_users_file_is_never_taken_for_a_corpuss_own(cli, corpus, name):
    Path("results").mkdir()
    Path("results", name).write_text("mine")
    assert cli("read", corpus, "-o", "results", "--force").failed("not a corpus")
    cli("read", corpus, "-o", "kept")
    popvec.senses("kept", "tea")
    before = snapshot(Path("kept"))
    Path("kept", name).write_text("mine")
    assert cli("read", corpus, "-o", "kept", "--force").code == 0
    after = snapshot(Path("kept"))
    assert Path("results", name).read_bytes() == after[name] == b"mine"
    assert before.keys() & after.keys() == {"popvec-corpus.json"} and len(after) == 3


def test_a_corpuss_sources_are_inputs_of_whatever_reads_it(cli, tmp_path):
    posts, folder = table("posts.csv", rows(TEXTS)), speeches(tmp_path / "texts")
    meta = write_lines(Path("meta.csv"), ["file,party", "1797-Adams,F"])
    cli("read", posts, "-o", "posts")
    cli("read", folder, "--metadata", meta, "-o", "dated")
    cli("build", "posts", "-o", "model", "--dim", 4)
    before = posts.read_bytes(), meta.read_bytes()
    assert cli("describe", "posts", "-o", posts).failed("one of the inputs")
    assert cli("describe", "dated", "-o", meta).failed("one of the inputs")
    assert cli("embed", "model", "posts", "-o", posts).failed("one of the inputs")
    for corpus in (popvec.read(posts), popvec.read("posts")):
        with pytest.raises(popvec.InputError, match="one of the inputs"):
            popvec.describe(corpus).save(posts)
    assert before == (posts.read_bytes(), meta.read_bytes())


@pytest.mark.parametrize("is_cramped", [False, True])
@pytest.mark.parametrize("new_rows", [0, 7, 2000])
def test_of_a_table_that_is_exported_again_only_the_new_rows_are_added(tmp_path, cramped, is_cramped, new_rows):
    old = rows([*TEXTS, "yes", "yes", TEXTS[0], ""])
    model = popvec.build(table(tmp_path / "may.csv", old), dim=4, output=tmp_path / "m")
    again = old + rows([*topical_texts(new_rows, 1), *["yes", TEXTS[0]] * bool(new_rows)])
    random.Random(0).shuffle(again)
    june = table(tmp_path / "june.csv", again)
    expected = popvec.build(june, dim=4)
    if is_cramped:
        cramped()
    with pytest.warns(popvec.PopvecWarning, match="already holds 403 of these"):
        model = popvec.load(tmp_path / "m").update(june)
    assert same_similarities(model, expected) and len(model.contents.counts.text_keys) == model.info()["documents"]


def test_a_wider_selection_a_fuller_archive_and_a_corpus_add_only_what_is_new(tmp_path):
    posts = table(tmp_path / "posts.csv", rows(TEXTS))
    for wider in (posts, popvec.read(posts)):
        model = popvec.build(posts, where="side=a", dim=4).update(wider, where="side=a,b")
        assert model.counts_digest == popvec.build(posts, dim=4).counts_digest
    for name, count in (("first.zip", 3), ("second.zip", 4)):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for number in range(count):
                archive.writestr(f"{number}.txt", "\n".join(topical_texts(30, number)))
    model = popvec.build(tmp_path / "first.zip", dim=4).update(tmp_path / "second.zip")
    assert same_similarities(model, popvec.build(tmp_path / "second.zip", dim=4))


def test_a_mended_typo_does_not_double_a_file(tmp_path):
    path = write_lines(tmp_path / "a.txt", ["teh " + TEXTS[0], *TEXTS[1:]])
    by_line, whole = popvec.build(path, dim=4), popvec.build(path, dim=4, split="file")
    write_lines(path, ["the " + TEXTS[0], *TEXTS[1:]])
    assert by_line.update(path).info()["documents"] == len(TEXTS) + 1
    with pytest.raises(popvec.InputError, match="grown or changed"):
        whole.update(path)


def test_a_few_reprints_and_short_answers_are_new_text(tmp_path):
    first = write_lines(tmp_path / "a.txt", [*TEXTS, *["no tea"] * 900])
    second = write_lines(tmp_path / "b.txt", [*topical_texts(400, 1), *TEXTS[:20], *["no tea"] * 900])
    both = popvec.build([first, second], dim=4)
    assert same_similarities(popvec.build(first, dim=4).update(second), both)
    assert same_model(popvec.merge([popvec.build(path, dim=4) for path in (first, second)]), both)
    with pytest.raises(popvec.ModelError, match="in common"):
        popvec.merge([both, popvec.build(write_lines(tmp_path / "c.txt", TEXTS[::-1]), dim=4)])


def test_keys_are_taken_away_one_for_one():
    rng = np.random.default_rng(0)
    keys, others = rng.integers(0, 9, 60), rng.integers(0, 12, 50)
    left = keys.tolist()[::-1]
    for other in others.tolist():
        if other in left:
            left.remove(other)
    assert keys[are_beyond(keys, others)].tolist() == left[::-1]


def test_a_corpus_says_which_files_went_and_came(tmp_path):
    folder = speeches(tmp_path / "texts")
    popvec.read(folder, output=tmp_path / "all")
    popvec.read(folder, name_fields="{year}-{speaker}", where="speaker=Adams", output=tmp_path / "adams")
    assert not popvec.describe(tmp_path / "all").notes and not popvec.describe(tmp_path / "adams").notes
    (folder / "1801-Jefferson.txt").rename(folder / "1817-Monroe.txt")
    (note,) = popvec.describe(tmp_path / "all").notes
    assert "1 file went (1801-Jefferson.txt) and 1 file came (1817-Monroe.txt)" in note


@pytest.mark.parametrize("is_read_before", [False, True])
def test_a_selection_does_not_name_the_files_that_it_left_out(cli, tmp_path, is_read_before):
    source = [speeches(tmp_path / "texts").name, "--name-fields", "{year}-{speaker}"]
    if is_read_before:
        cli("read", *source, "-o", "all")
        source = ["all"]
    assert cli("read", *source, "--where", "speaker=Adams", "-o", "adams").code == 0
    manifest = Path("adams/popvec-corpus.json").read_text()
    assert [Path(file[0]).name for file in json.loads(manifest)["files"]] == ["1797-Adams.txt"]
    assert "Jefferson" not in manifest


@pytest.mark.parametrize("name", ["lines.csv", "lines.md"])
def test_a_saved_table_holds_no_absolute_path(cli, tmp_path, name):
    folder = speeches(tmp_path / "private" / "texts")
    cli("read", folder, "-o", "kept")
    for source in ("kept", folder):
        for call in (["concordance", source, "--word", "tea"], ["keywords", source, "--by", "file"]):
            assert cli(*call, "-o", name).code == 0
            saved = Path(name).read_text().replace("\\", "")
            assert "1797-Adams.txt" in saved and "private" not in saved


def test_a_cache_is_never_older_than_the_code(corpus, tmp_path, monkeypatch):
    made = []

    def cached(code):
        (tmp_path / "study.py").write_text(code)
        cache._code_digest.cache_clear()
        cache.Cache(tmp_path, "x").arrays("units", lambda: made.append(code) or {"a": np.zeros(1)})

    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    for code in ("old", "old", "new"):
        cached(code)
    cache._code_digest.cache_clear()
    assert made == ["old", "new"]


@pytest.mark.parametrize("extension", [".onnx", ".safetensors", ".pt", ".h5", ".xml", ".DOCX", ".sqlite", ".pdf"])
def test_no_file_is_written_under_another_formats_name(cli, saved, corpus, extension):
    assert cli("export", saved, "-o", f"v{extension}").failed("No export format", code=2)
    assert cli("describe", corpus, "-o", f"v{extension}").failed("would hold a table as CSV", code=2)
    assert not Path(f"v{extension}").exists()
    assert cli("export", saved, "-o", "v.300d.emb").code == 0
