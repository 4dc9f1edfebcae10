import bz2
import gzip
import json
import lzma
import textwrap
from pathlib import Path

import pytest
import reference
from helpers import run_process, topical_texts, write_lines, zipf_documents

import popvec
from popvec.options.settings import Settings
from popvec.text.sources.streams import zstd

TEXTS = [*topical_texts(60), "Café naïve ’tis"]
PLAIN = ("\n".join(TEXTS) + "\n").encode()
JSONL = "".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(TEXTS)).encode()
EXPECTED = [reference.tokenise(text) for text in TEXTS]
COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}


def read(path, data, **options):
    path.write_bytes(data)
    return list(popvec.tokenize(path, **options))


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("no extension [1]*", PLAIN, {}),
        ("a.txt", PLAIN.rstrip(), {}),
        ("a.txt", b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n\r\n"), {}),
        ("a.txt", PLAIN.replace(b"\n", b"\r"), {}),
        ("a.txt", PLAIN.decode().encode("utf-16"), {"encoding": "UTF-16"}),
        ("a.txt", PLAIN.decode().encode("cp1252"), {"encoding": "cp1252"}),
        ("a.JSONL", b"\xef\xbb\xbf" + JSONL.replace(b"\n", b"\r\n \r\n"), {}),
        ("a.jsonl", JSONL.replace(b'"text"', b'"Text"') + b'{"text": null}', {}),
        ("a.log", JSONL.replace(b'"text"', b'"body"'), {"field": "body", "input_format": "jsonl"}),
        *[(f"a.txt.{key}", pack(PLAIN[:100]) + pack(PLAIN[100:]), {}) for key, pack in COMPRESS.items()],
        *[(f"a.jsonl.{key.upper()}", pack(JSONL), {}) for key, pack in COMPRESS.items()],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("chunk", [7, 1 << 18])
def test_every_form_of_one_text_reads_alike(tmp_path, monkeypatch, name, data, options, chunk):
    monkeypatch.setattr("popvec.text.sources.streams._READ", chunk)
    assert read(tmp_path / name, data, **options) == EXPECTED


@pytest.mark.parametrize("chunk", [5, 1 << 18])
def test_wrapped_prose_is_read_by_paragraphs(tmp_path, monkeypatch, chunk):
    paragraphs = [" ".join(topical_texts(8, seed)) + "." for seed in range(12)]
    path = tmp_path / "book.txt"
    path.write_text("\n \u00a0\n\n".join(textwrap.fill(paragraph, 70) for paragraph in paragraphs))
    unwrapped = popvec.build(write_lines(tmp_path / "flat.txt", paragraphs), dim=4)
    assert not unwrapped.report.notices
    monkeypatch.setattr("popvec.text.sources.streams._READ", chunk)
    monkeypatch.setattr("popvec.text.formats.plain._ENDLESS_WORD", 40)
    assert popvec.build(path, dim=4).counts_digest == unwrapped.counts_digest
    assert popvec.build(path, dim=4, split="file").counts_digest == popvec.build([" ".join(paragraphs)]).counts_digest


def test_a_corpus_on_one_line_or_in_one_list_is_counted_whole(tmp_path, cramped, monkeypatch):
    book = [token + "é한" for tokens in zipf_documents(600) for token in tokens]
    expected = reference.digest([book], Settings())
    cramped()
    monkeypatch.setattr("popvec.text.formats.plain._ENDLESS_WORD", 2048)
    monkeypatch.setattr("popvec.text.formats.records._PIECE", 500)
    (tmp_path / "line.txt").write_text("，".join(book))
    for source in (tmp_path / "line.txt", [book], [" ".join(book)]):
        assert popvec.build(source, dim=4).counts_digest == expected


def test_an_endless_word_costs_one_token(tmp_path):
    assert read(tmp_path / "a.txt", b"one " + "한".encode() * 2_000_000 + b" two") == [["one", "two"]]
    assert list(popvec.tokenize(["one " + "한" * 2_000_000 + " two"])) == [["one", "two"]]


def test_very_many_short_lines(tmp_path):
    (tmp_path / "short.txt").write_bytes(b"a b c\n\nd e f\n" * 1_000_000)
    model = popvec.build(tmp_path / "short.txt", dim=0, method="count", window_weights="flat", weighting="none")
    assert (model.info()["documents"], model.report.empty_records) == (2_000_000, 1_000_000)
    assert sorted(model["a"]) == [0, 0, 0, 0, 1e6, 1e6]


def test_folders_globs_and_skipped_files(cli, tmp_path):
    (tmp_path / "d" / "deep").mkdir(parents=True)
    write_lines(tmp_path / "d" / "a.TXT", TEXTS[:30])
    write_lines(tmp_path / "d" / "deep" / "b.txt", TEXTS[30:])
    assert cli("tokenize", "d/**/*.[tT][xX][tT]", "--json").json == EXPECTED
    assert cli("tokenize", "d/**", "--json").json == EXPECTED
    (tmp_path / "d" / "photo.png").write_bytes(b"\x89PNG")
    popvec.build(TEXTS, output=tmp_path / "d" / "model")
    result = cli("tokenize", "d")
    assert result.out.splitlines() == [" ".join(tokens) for tokens in EXPECTED]
    assert "Skipped 1 file" in result.err and "photo.png" in result.err


def test_standard_input_and_generators(tmp_path):
    expected = reference.digest(EXPECTED, Settings())
    result = run_process("build", "-", "-o", tmp_path / "m", "--json", input=PLAIN.decode())
    assert json.loads(result.stdout)["counts_digest"] == expected
    assert popvec.build(text for text in TEXTS).counts_digest == expected
    assert popvec.build(iter(tokens) for tokens in EXPECTED).counts_digest == expected


@pytest.mark.parametrize(
    ("name", "data", "phrases"),
    [
        ("a.txt", b"", ["a.txt", "is empty"]),
        ("a.txt", b"...\n\n", ["no tokens in its 2 records"]),
        ("a.txt", b"one two three", ["minimum count of 5", "--min-count"]),
        ("a.txt", b"word\n" * 9, ["single token", "--split"]),
        ("a.txt", PLAIN + b"caf\xe9\n", ["a.txt, line 62", "0xe9", "--encoding ", "--encoding-errors"]),
        ("a.txt", PLAIN + "語".encode()[:2], ["line 62", "--encoding"]),
        ("a.txt", "some ascii text".encode("utf-16-le"), ["utf-16-le"]),
        ("a.txt.gz", PLAIN, ["a.txt.gz", "not compressed"]),
        *[(f"a.txt.{key}", pack(PLAIN)[:-9], [f"a.txt.{key}", "truncated"]) for key, pack in COMPRESS.items()],
        ("a.jsonl", JSONL + b'{"text": "cut sh', ["a.jsonl, line 62", "not JSON"]),
        ("a.jsonl", b'{"id": 1, "body": "x"}', ["line 1", "id, body", "--field"]),
        ("a.jsonl", b'{"text": {"a": 1}}', ["line 1", "not text"]),
        ("a.json", b'[\n{"text": "a"},\n]', ["line 3", "not JSON"]),
        ("a.jsonl", b'[["text"]]', ["record 1", "not a JSON object"]),
        ("a.jsonl", b'{"text": "a", "b": ' + b"[" * 300 + b"]" * 300 + b"}", ["200 levels"]),
        ("a.jsonl", b"[" * 200_000, ["200 levels"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_bad_input_names_its_cause_and_writes_nothing(cli, tmp_path, name, data, phrases):
    (tmp_path / name).write_bytes(data)
    assert cli("build", name, "-o", "new/model").failed(*phrases)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_record_past_the_limit_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("popvec.text.formats.bulk.LONGEST_RECORD", 300_000)
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n{"text": "' + "b " * 400_000 + '"}')
    assert cli("build", "a.jsonl", "-o", "m").failed("line 2", "limit of 300,000")


def test_undecodable_bytes_can_be_replaced(cli, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"one \xff\xfe two")
    result = cli("tokenize", "a.txt", "--encoding-errors", "replace")
    assert result.out == "one two\n" and "replaced" in result.err


def test_python_sources_that_cannot_be_text(corpus):
    used = iter(TEXTS)
    list(used)
    cases = [(used, "exhausted"), ([], "empty"), ([str(corpus)], "pathlib.Path"), ([b"a"], "bytes"), ([1, 2], "int")]
    for source, phrase in [*cases, (Path("absent"), "no such file"), (["one", "two"] * 9, "single token"), (3, "int")]:
        with pytest.raises(popvec.InputError, match=phrase):
            popvec.build(source)


def test_words_taken_for_documents_are_refused_or_noted():
    words = "the cat sat on the mat".split() * 20
    with pytest.raises(popvec.InputError, match=r"98% of the tokens.*\[tokens\]"):
        popvec.build([*words, "well-known"])
    (note,) = popvec.build(words + ["the cat sat"] * 20, dim=2).report.notices
    assert note.startswith("67% of the tokens")
