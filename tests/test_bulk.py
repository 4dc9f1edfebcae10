"""Rows that are read in bulk give the text, the fields and the errors that they give one by one."""

import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import popvec
from popvec.options.presets import choose_settings
from popvec.runtime.progress import Progress
from popvec.text import chunks
from popvec.text.finding import find_text
from popvec.text.formats.known import FORMATS
from popvec.text.sources import utf8_kernels
from popvec.text.sources.parts import Reading

PIECES = [
    *[
        "tea",
        "café",
        "日本",
        "😀",
        " ",
        " ",
        "\u3000",
        "\xa0",
        "words of a longer kind, " * 3,
        ".",
        ":",
        "\n",
        "\t",
        "\\",
    ],
    *[
        '"',
        ",",
        ";",
        "<",
        ">",
        "<b>",
        "<br />",
        "&",
        "&amp;",
        "&#233;",
        "http://",
        "https://a.b/c?d",
        "www.",
        "a.org",
        "[removed]",
    ],
]
VALUES = [1, -2.5e-7, 10**30, True, None, "x", [], {}, [1, {"text": "inner"}], {"a": [[], "]"]}]
FAULTS = [*'"\\,;\t{}[]: \n\r0-.e', "\\u", "\\ud83d", "\\u0074", "tru", '""', "\r\n", '"text":"twice",', "\udcff"]


def prose(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(8)))


def damaged(text, rng):
    for _ in range(rng.choice([0, 0, 1, 2])):
        at = rng.randrange(len(text) // 2, len(text))
        text = text[:at] + rng.choice([*FAULTS, ""]) + text[at + rng.randrange(2) :]
    return text.encode(errors="surrogateescape")


def outcome(path, wants_fields, **options):
    """All that a reading gives: the text, each record's line and fields, and the notices; or else its error."""
    settings, progress, records = choose_settings(options), Progress(), []
    notices = []
    progress.notice = notices.append

    def on_records(run):
        records.extend((line, json.dumps(dict(fields), sort_keys=True)) for line, fields in zip(run.lines, run.fields))

    reading = Reading(settings, progress, on_records=on_records if wants_fields else None)
    try:
        text = b"".join(chunk.data for chunk in chunks.corpus_chunks(find_text(path, settings, progress), reading))
    except popvec.InputError as error:
        return str(error)
    return text, records, notices


@pytest.fixture
def agree(monkeypatch):
    """Call it to compare the two ways on a file. It counts the records that came in bulk."""
    one_by_one = {name: format._replace(in_bulk=None) for name, format in FORMATS.items()}
    take = chunks._chunk_of_batch

    def counting(batch, *arguments):
        compare.in_bulk += len(batch.fields)
        return take(batch, *arguments)

    def compare(path, rng, **options):
        monkeypatch.setattr("popvec.text.sources.streams._READ", rng.choice([200, 1 << 18]))
        wants_fields = rng.random() < 0.5
        quick = outcome(path, wants_fields, **options)
        with monkeypatch.context() as patched:
            patched.setattr(chunks, "FORMATS", one_by_one)
            assert quick == outcome(path, wants_fields, **options), path.read_bytes()

    compare.in_bulk = 0
    monkeypatch.setattr(chunks, "_chunk_of_batch", counting)
    return compare


def test_json_lines(tmp_path, agree):
    for seed in range(500):
        rng = random.Random(seed)
        name, style = rng.choice(["text", "text", "Text"]), {"ensure_ascii": rng.random() < 0.5}
        style["separators"] = rng.choice([(",", ":"), (" , ", " :\t")])
        records = [{"id": rng.choice(VALUES), name: prose(rng), "title": prose(rng)} for _ in range(20)]
        rng.choice(records).update(rng.choice([{}, {"more": 1}, {name: None}, {"text": "exact"}]))
        lines = "\n".join(json.dumps(record, **style) for record in records)
        (tmp_path / "a.jsonl").write_bytes(damaged(lines, rng))
        agree(tmp_path / "a.jsonl", rng, field=rng.choice([["text"], ["title", "text"]]), extract=rng.random() < 0.8)
    assert agree.in_bulk > 4000


def test_csv_and_tsv(tmp_path, agree):
    for seed in range(500):
        rng = random.Random(seed)
        separator, names = rng.choice(",;\t"), rng.choice([["text"], ["id", "text"], ["text", "id", "title"]])

        def cell(rng=rng, separator=separator):
            text = prose(rng)
            if rng.random() < 0.3:
                return text.replace(separator, "").replace("\n", "").lstrip('" ')
            return '"' + text.replace('"', '""') + '"'

        rows = [names, *[["plain"] * len(names)] * 30, *([cell() for _ in names] for _ in range(30))]
        (tmp_path / "a.csv").write_bytes(damaged(rng.choice(["\n", "\r\n"]).join(map(separator.join, rows)), rng))
        field = ["title", "text"] if "title" in names else ["text"]
        agree(tmp_path / "a.csv", rng, field=field, quotes=rng.random() < 0.9)
    assert agree.in_bulk > 4000


def test_parquet(tmp_path, agree):
    for seed in range(40):
        rng = random.Random(seed)
        texts = [None if rng.random() < 0.05 else prose(rng) for _ in range(30)]
        kind = rng.choice([pa.string(), pa.large_string()])
        table = pa.table({"id": range(30), "text": pa.array(texts, kind), "title": [prose(rng) for _ in texts]})
        pq.write_table(table, tmp_path / "a.parquet", row_group_size=rng.choice([7, 100]))
        agree(tmp_path / "a.parquet", rng, field=rng.choice([["text"], ["title", "text"]]))
    assert agree.in_bulk > 500


def test_the_check_of_utf8_agrees_with_pythons_decoder():
    rng = random.Random(0)
    edges = [0x41, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xFF]
    for _ in range(20_000):
        data = b"a" * rng.choice([0, 70]) + bytes(rng.choices(edges, k=rng.randrange(5))) + b"z" * rng.choice([0, 70])
        try:
            expected = len(data.decode().encode())
        except UnicodeDecodeError as error:
            expected = error.start
        assert utf8_kernels.valid_bytes(np.frombuffer(data, np.uint8)) == expected


def test_half_an_emoji_ends_a_link_in_every_record(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "see http://t.co/x\\ud83dhello"}\n' * 9)
    assert list(popvec.tokenize(tmp_path / "a.jsonl")) == [["see", "hello"]] * 9


def test_a_damaged_column_beside_the_text_gets_a_clear_error(tmp_path):
    other = pa.array([b"\xff"] * 3).view(pa.string())
    pq.write_table(pa.table({"text": ["tea"] * 3, "other": other}), tmp_path / "a.parquet")
    with pytest.raises(popvec.InputError, match="cannot be read as Parquet"):
        popvec.read(tmp_path / "a.parquet")
