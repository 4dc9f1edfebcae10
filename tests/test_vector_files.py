import gzip
import lzma
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors

import popvec

WORDS = ["the", "Paris", "1984", "été", "tea"]
VECTORS = np.random.default_rng(0).standard_normal((5, 3)).astype(np.float32) * np.float32([1, 1e-7, 1e12])


def text(words=WORDS, header=True, end="\n"):
    rows = [f"{word} {' '.join(map(str, row))}" for word, row in zip(words, VECTORS)]
    return end.join([f"{len(rows)} 3"] * header + rows + [""]).encode(errors="surrogateescape")


def binary(words=WORDS, after=b"\n"):
    rows = (word.encode(errors="surrogateescape") + b" " + row.tobytes() + after for word, row in zip(words, VECTORS))
    return b"5 3\n" + b"".join(rows)


def load(path, data, **options):
    path.write_bytes(data)
    return popvec.load(path, **options)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("v.txt", text()),
        ("v.vec", text(end=" \n")),
        ("glove", text(header=False).rstrip()),
        ("v.txt", b"\xef\xbb\xbf" + text(end="\r\n\r\n").replace(b" ", b"\t")),
        ("v.txt", text(end="\r")),
        ("v.bin", binary()),
        ("v.txt", binary(after=b"")),
        ("v.bin.gz", gzip.compress(binary())),
        ("v.txt.XZ", lzma.compress(text(header=False))),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("chunk", [100, 1 << 22])
def test_every_form_reads_alike(tmp_path, monkeypatch, name, data, chunk):
    monkeypatch.setattr("popvec.store.vector_file._READ", chunk)
    model = load(tmp_path / name, data)
    assert model.words == WORDS and np.array_equal(model.vectors, VECTORS)
    assert "THE" in model and "Paris" in model and "paris" not in model


@pytest.mark.parametrize("form", ["{!r}", "{:.6f}", "{:.9g}", "{:+.20E}", "{:.30f}"])
def test_numbers_are_read_as_python_reads_them(tmp_path, form):
    rng = np.random.default_rng(1)
    cells = [form.format(x) for x in (rng.standard_normal(4000) * 10.0 ** rng.integers(-46, 30, 4000)).tolist()]
    model = load(tmp_path / "v", f"w {' '.join(cells)}\n".encode())
    assert np.array_equal(model["w"], np.array(list(map(float, cells)), np.float32))


@pytest.mark.parametrize("is_binary", [False, True])
def test_gensims_files_give_gensims_answers(sotu, tmp_path, is_binary):
    peer = sotu.to_gensim()
    assert peer.get_vecattr("the", "count") == sotu.frequencies[0]
    peer = peer.vectors_for_all(sotu.words[:2000])
    peer.save_word2vec_format(tmp_path / "v", binary=is_binary)
    model = popvec.load(tmp_path / "v")
    assert np.array_equal(model.vectors, KeyedVectors.load_word2vec_format(tmp_path / "v", binary=is_binary).vectors)
    assert [word for word, _ in model.similar("navy")] == [word for word, _ in peer.most_similar("navy")]


@pytest.mark.parametrize("header", [False, True])
def test_words_that_hold_spaces(tmp_path, header):
    words = ["new york", ".\u00a0.\u00a0.", " ", "\u00a0", "route 66"]
    model = load(tmp_path / "v", text(words, header))
    assert model.words == words and np.array_equal(model["New York"], VECTORS[0])


@pytest.mark.parametrize("write", [text, binary])
def test_half_a_character(cli, tmp_path, write):
    (tmp_path / "v").write_bytes(write([*WORDS[:3], "caf\udcc3", "tea"]))
    assert cli("similar", "v", "tea").failed("row 4", "--encoding-errors replace")
    assert "caf\ufffd" in cli("similar", "v", "tea", "--encoding-errors", "replace").out


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("data", "phrase"),
    [
        (b"", "is empty"),
        (b"just some prose\n", "holds no vectors"),
        (text().replace(b"5 3", b"6 3"), "5 rows, but its first line says 6"),
        (text().replace(b"5 3", b"4 3"), "says 4"),
        (text().replace(b"5 3", b"5 4"), "row 1: expected a word and 4 numbers"),
        (text(header=False) + b"short 1 2\n", "row 6"),
        (text(header=False) + b"bad 1 2x 3\n", "row 6"),
        (text(header=False) + b"bad 1 NaN 3\n", "'bad' holds NaN"),
        (text(header=False) + b"bad 1 1e99 3\n", "infinity"),
        (b"a 1 2 3\nb 1 2\n", "row 2"),
        (binary()[:-5], "cut short or damaged in row 5"),
        (b"999999999999 999999\nword 1\n", "can spare"),
        (pickle.dumps(Trap()), "never unpickles"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText model that is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(cli, tmp_path, data, phrase):
    (tmp_path / "v").write_bytes(data)
    assert cli("similar", "v", "tea").failed(phrase) and not (tmp_path / "unpickled").exists()


def test_duplicates_are_reported_and_counts_are_not_pretended(cli, tmp_path):
    (tmp_path / "v").write_bytes(text(["a", "b", "a", "c", "d"]))
    result = cli("info", "v", "--json")
    assert (result.json["words"], result.json["tokens"]) == (4, None) and "duplicate" in result.err
    assert np.array_equal(popvec.load("v")["a"], VECTORS[0])
    for call in (
        ["contexts", "v", "a"],
        ["refit", "v", "-o", "m"],
        ["update", "v", "v"],
        ["merge", "v", "v", "-o", "m"],
    ):
        assert cli(*call).failed("needs a model's counts")
    assert cli("export", "v", "-o", "v.npz").code == 0


@pytest.mark.parametrize("text", ["tea  1 0\ncup  0 1\n", "tea 1  0\ncup\t0 \t1\n", "2 2\ntea   1  0\ncup 0 1\n"])
def test_runs_of_spaces_part_fields_and_only_what_is_known_is_said(tmp_path, text):
    (tmp_path / "v.vec").write_text(text)
    model = popvec.load(tmp_path / "v.vec")
    assert (model.words, model.vectors.tolist()) == (["tea", "cup"], [[1, 0], [0, 1]])
    known = {name: value for name, value in vars(model.settings).items() if value is not None}
    assert known == {"dim": 2, "measure": "cosine", "subwords": False}
