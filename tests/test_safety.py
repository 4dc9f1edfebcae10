"""No data is lost, doubled or mislabelled, and nothing private is passed on."""

import errno
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import same_model, same_similarities, snapshot, topical_texts, write_lines

import popvec
from popvec.sklearn import TextVectorizer


def labels(folder, table):
    return {line.right.strip(): line.fields.get("party") for line in popvec.concordance(folder, "tea", metadata=table)}


def files(folder, names):
    folder.mkdir()
    for name in names:
        (folder / name).write_text(f"hot tea {name}")
    return folder


@pytest.mark.parametrize("header", ["rank,file,party", ",file,party", "rank,Doc ID,party", "Unnamed: 0,number,party"])
@pytest.mark.parametrize("extension", [".txt", ""])
def test_metadata_is_joined_on_the_column_that_names_the_files(tmp_path, header, extension):
    folder = files(tmp_path / "in", [f"{number}.txt" for number in range(1, 5)])
    table = write_lines(
        tmp_path / "t.csv", [header, *(f"{rank},{5 - rank}{extension},p{5 - rank}" for rank in range(1, 5))]
    )
    assert labels(folder, table) == {f"{number}.txt": f"p{number}" for number in range(1, 5)}


def test_two_columns_that_fit_equally_are_named(tmp_path):
    table = write_lines(tmp_path / "t.csv", ["rank,seat,party", "1,2,a", "2,1,b"])
    with pytest.raises(popvec.InputError, match=r"ambiguous.*'rank'.*'seat'"):
        labels(files(tmp_path / "in", ["1.txt", "2.txt"]), table)


def test_a_number_that_lost_its_zeros_names_the_one_file_that_fits(tmp_path):
    table = write_lines(tmp_path / "t.csv", ["file,party", "1.0,a", "2,b"])
    folder = files(tmp_path / "in", ["001.txt", "002.txt", "02.txt"])
    assert labels(folder, table) == {"001.txt": "a", "002.txt": None, "02.txt": None}


def test_a_table_in_another_encoding_gets_a_remedy_for_the_table_alone(cli, tmp_path):
    (tmp_path / "t.csv").write_bytes("file,party\n1.txt,Grüne\n".encode("cp1252"))
    result = cli("concordance", files(tmp_path / "in", ["1.txt"]), "--word", "tea", "--metadata", "t.csv")
    assert result.failed("t.csv", "Save the file as UTF-8") and "--encoding" not in result.err


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("popvec.text.formats.small_tables.MOST_LINES", 2)
    with pytest.raises(popvec.InputError, match="more than 2 lines"):
        labels(files(tmp_path / "in", ["1.txt"]), write_lines(tmp_path / "t.csv", ["file,party", "1,a", "2,b", "3,c"]))


def test_no_file_is_counted_twice(tmp_path):
    folder = files(tmp_path / "in", [])
    first = write_lines(folder / "a.txt", topical_texts(100, 1))
    model, early = popvec.build([folder, first, folder / "." / "a.txt"], dim=4), popvec.build(first, dim=4)
    assert same_model(model, early)
    write_lines(folder / "b.txt", topical_texts(100, 2))
    with pytest.warns(popvec.PopvecWarning, match="already holds 1 file of these, so it gains 1 new file"):
        assert same_similarities(model.update(folder), popvec.build(folder, dim=4))
    assert same_similarities(model.update(folder), popvec.build(folder, dim=4))
    with pytest.raises(popvec.ModelError, match="in common"):
        popvec.merge([model, early])
    write_lines(first, topical_texts(100, 1) + topical_texts(5, 3))
    with pytest.raises(popvec.InputError, match=r"a\.txt has grown"):
        model.update(folder)


def test_removed_text_is_gone_from_the_vectors_even_without_a_refit():
    kept, removed = topical_texts(200, 1), topical_texts(200, 2)
    model = popvec.build(kept + removed, dim=4).update(removed, remove=True, refit=False)
    assert same_similarities(model, popvec.build(kept, dim=4))


@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: rows[:-1],
        lambda rows: [row + ",mine" for row in rows],
        lambda rows: [rows[0], rows[1].replace("contrast", "synonym"), *rows[2:]],
    ],
)
def test_a_review_sheet_is_replaced_only_while_nobody_has_edited_it(cli, saved, edit):
    for name in ("review.csv", "review.xlsx"):
        assert cli("synonyms", saved, "-o", name, "--threshold", 0.9).code == 0
        assert cli("synonyms", saved, "-o", name, "--threshold", 0.5).code == 0
    edited = write_lines(Path("review.csv"), edit(Path("review.csv").read_text().splitlines())).read_bytes()
    assert cli("synonyms", saved, "-o", "review.csv").failed("reviewer's decisions")
    assert Path("review.csv").read_bytes() == edited


def test_a_file_that_was_not_named_is_replaced_only_if_popvec_wrote_it(cli, saved, corpus):
    calls = {
        "proj/metadata.tsv": ("export", saved, "--format", "projector", "-o", "proj"),
        "d.ids.json": ("embed", saved, corpus, "-o", "d.npy"),
    }
    for name, call in calls.items():
        assert cli(*call).code == cli(*call).code == 0
        Path(name).write_text('["mine"]\n')
        assert cli(*call).failed(Path(name).name, "would be lost") and Path(name).read_text() == '["mine"]\n'


@pytest.mark.parametrize("name", ["notes.txt", "paper.tex", "paper.md", "thesis"])
def test_a_file_of_another_kind_is_never_replaced(cli, saved, corpus, name):
    exports = [] if name.startswith("paper") else [("export", saved), ("export", saved, "--format", "npz")]
    for call in (("concordance", corpus, "--word", "tea"), *exports):
        assert cli(*call, "-o", name).code == cli(*call, "-o", name).code == 0
        Path(name).write_text("My thesis, in 3 parts\n")
        before = Path(name).read_bytes()
        assert cli(*call, "-o", name).failed("would be lost") and Path(name).read_bytes() == before
        Path(name).unlink()


def test_what_is_made_for_passing_on_holds_only_the_vocabulary(cli, tmp_path):
    texts = [*topical_texts(), "tea with zebediah"]
    model = popvec.build(texts, dim=4, stop_words=["hezekiah"], output=tmp_path / "m")
    assert any(b"zebediah" in data for data in snapshot(tmp_path / "m").values())
    assert cli("contexts", "m", "zebediah").failed("not in the model's vocabulary")
    assert cli("export", "m", "--format", "model", "-o", "shared").code == 0
    transformers = [TextVectorizer(dim=4).fit(texts), TextVectorizer(model).fit(texts)]
    passed_on = b"".join([*snapshot(tmp_path / "shared").values(), *map(pickle.dumps, transformers)])
    assert b"zebediah" not in passed_on and b"hezekiah" not in passed_on
    assert popvec.load(tmp_path / "shared").similar("teas") == model.similar("teas")
    assert np.array_equal(
        pickle.loads(pickle.dumps(transformers[0])).transform(texts), transformers[0].transform(texts)
    )


def test_a_file_system_without_fsync_or_fallocate_is_written_to(tmp_path, monkeypatch):
    def refusing(number):
        def call(*_):
            raise OSError(number, os.strerror(number))

        return call

    monkeypatch.setattr(os, "fsync", refusing(errno.EINVAL))
    monkeypatch.setattr(os, "posix_fallocate", refusing(errno.EOPNOTSUPP), raising=False)
    popvec.build(topical_texts(), dim=4, output=tmp_path / "m").export(tmp_path / "m.vec")
    assert same_model(popvec.load(tmp_path / "m"), popvec.build(topical_texts(), dim=4))
    monkeypatch.setattr(os, "fsync", refusing(errno.EIO))
    with pytest.raises(popvec.ResourceError):
        popvec.build(topical_texts(), dim=4, output=tmp_path / "other")


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the size of files")
@pytest.mark.parametrize("most_bytes", [100, 30_000])
def test_a_workbook_on_a_full_disk_gets_a_message(corpus, tmp_path, most_bytes):
    popvec.concordance(corpus, "the")  # so that its kernels are on disk
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes}, {most_bytes}))"
    program = f"{limit}; import runpy; runpy.run_module('popvec', run_name='__main__')"
    call = [sys.executable, "-B", "-c", program, "concordance", corpus, "--word", "the", "-o", tmp_path / "k.xlsx"]
    run = subprocess.run(call, capture_output=True, text=True, check=False)
    assert run.returncode == 1 and "Cannot write" in run.stderr and "Traceback" not in run.stderr


def test_numba_without_its_compiler_gets_a_message(corpus, tmp_path):
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1", "NUMBA_CPU_NAME": "generic"}  # no kernel is stored for that
    call = [sys.executable, "-m", "popvec", "build", corpus, "-o", tmp_path / "m"]
    run = subprocess.run(call, env=variables, capture_output=True, text=True, check=False)
    assert run.returncode == 1 and "NUMBA_DISABLE_JIT" in run.stderr and "Traceback" not in run.stderr


def test_a_path_serves_for_a_model(saved, corpus):
    model = popvec.load(saved)
    assert popvec.horizon(str(saved), "tea") == popvec.horizon(model, "tea")
    assert popvec.bias(saved, "cup", a="tea", b="dog") == popvec.bias(model, "cup", a="tea", b="dog")
    assert popvec.Concordance(saved, corpus).frequency("tea") and popvec.SearchIndex(saved, corpus).search("tea")
    with pytest.raises(popvec.SettingsError, match="Model or its path"):
        popvec.horizon(None, "tea")


def test_what_cannot_fit_in_memory_is_refused_before_the_work(saved, corpus, monkeypatch):
    monkeypatch.setattr("popvec.uses.extend._COPIES", 10**6)
    with pytest.raises(popvec.ResourceError, match="The least is"):
        popvec.extend(saved, corpus, memory="400M")
    with pytest.raises(popvec.ResourceError, match=r"Listing 200,000 uses.*sample"):
        popvec.concordance(["the " * 1000] * 200, "the", memory="400M")


def test_seeds_may_be_weighted_in_a_table_or_be_patterns(saved, corpus, tmp_path):
    def scores(low):
        return [row.score for row in popvec.scale(saved, corpus, low, "dog")]

    workbook = openpyxl.Workbook()
    for row in (["Word", "Weight"], ["tea", 3], ["car", 0.5]):
        workbook.active.append(row)
    workbook.save(tmp_path / "seeds.xlsx")
    expected = scores({"tea": 3, "car": 0.5})
    assert scores(tmp_path / "seeds.xlsx") == expected != scores("tea,car")
    assert (
        scores(write_lines(tmp_path / "seeds.csv", ["My seeds", "word;weight", "tea;-3", "", "car;-0,5"])) == expected
    )
    assert scores({"tea": 1, "car": 0}) == pytest.approx(scores("tea"), abs=1e-5)
    with pytest.raises(popvec.InputError, match="line 2: this row is not a word and its weight"):
        scores(write_lines(tmp_path / "seeds.csv", ["word,weight", "tea,n/a", "car,1"]))
    assert scores("drink*") == pytest.approx(scores("drinks,drinking"), abs=1e-5)


def test_a_listed_context_truly_occurs_with_the_word():
    from helpers import zipf_documents

    documents = zipf_documents(3000, vocabulary=3000, longest=6)
    model, exact = popvec.build(documents, dim=0, width=256), popvec.build(documents, dim=0, method="count")
    listed = [(word, row) for word in model.words[::10] for row in model.contexts(word, 5)]
    is_true = [row.word in {other.word for other in exact.contexts(word, 3000)} for word, row in listed]
    assert all(true for true, (_, row) in zip(is_true, listed) if row.certain)
    assert sum(row.certain for _, row in listed) > len(listed) / 2


def test_extend_and_vector_from_give_a_new_word_one_vector(saved):
    model, texts = popvec.load(saved), [text.replace("tea", "chai") for text in topical_texts(200, 5) if "tea" in text]
    assert popvec.extend(model, texts)["chai"] == pytest.approx(model.vector_from(texts, "chai"), abs=1e-3)


def test_without_counts_no_pair_is_called_a_synonym(saved, tmp_path):
    popvec.load(saved).export(tmp_path / "m.vec")
    assert {row.kind for row in popvec.synonyms(tmp_path / "m.vec", "tea", threshold=0.5)} == {"related"}
