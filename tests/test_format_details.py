"""Corners of the formats' own specifications."""

import bz2
import gzip
import http.server
import io
import lzma
import tarfile
import threading
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from documents import zipped

from popvec.text.sources.streams import zstd


@pytest.fixture
def read(cli):
    def run(name, content, *flags):
        if content is not None:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = cli("tokenize", name, *flags)
        assert result.code == 0, result.err
        return result.out.splitlines(), result.err

    return run


def test_a_stray_quote_swallows_no_rows(read):
    table = 'id\ttext\n1\t"one\n2\ttwo\n3\tthree"\n'
    assert read("a.tsv", table) == (["one", "two", "three"], "")
    long = "id,text\n" + "".join(f"{n},{chr(34) * (n == 1)}row{chr(34) * (n == 99)}\n" for n in range(1, 100))
    assert read("a.csv", long) == (["row"] * 99, "")
    lines, notes = read("a.csv", table.replace("\t", ","))
    assert len(lines) == 1 and "line 2" in notes and "--no-quotes" in notes
    assert read("a.tsv", table, "--no-quotes") == (["one", "two", "three"], "")


def test_compression(read, cli):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert read("a.txt.zst", packer.compress(b"long window") + packer.flush())[0] == ["long window"]
    streams = lzma.compress(b"one\n") + bytes(8) + lzma.compress(b"two\n") + bytes(4)
    assert read("a.txt.xz", streams)[0] == ["one", "two"]
    Path("b.txt.xz").write_bytes(streams + b"junk after it")
    assert cli("tokenize", "b.txt.xz").failed("damaged")
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.add("a.txt.xz")
    for name, compress in (("a.txz", lzma.compress), ("a.tbz2", bz2.compress)):
        assert read(name, compress(packed.getvalue()))[0] == ["one", "two"]


def test_conllu_plus_and_the_reach_of_comments(read):
    text = (
        "# global.columns = ID LEMMA FORM MY:OWN\n# newdoc id = a\n# meta::genre = news\n1\tdog\tDogs\t*\n\n"
        "1\trun\tran\t*\n\n# newdoc\n1\tcat\tCats\t*\n"
    )
    assert read("a.conllup", text, "--layer", "lemma", "--split", "document")[0] == ["dog run", "cat"]
    for condition in ("meta::genre=news", "newdoc id=a"):
        assert read("a.conllup", text, "--where", condition)[0] == ["dogs", "ran"]


def test_vertical_fields_and_lemmas(read):
    text = (
        '<text year=1990\tid="a">\n<u who="x">\n12\t@card@\nDogs\t|dog|\nit&#39;s\t|\n</u>\n<u who="y">\nno\tno\n</u>\n'
    )
    flags = "--columns", "word,lemma", "--layer", "lemma", "--where", "who=x", "--where", "year=1990"
    assert read("a.vrt", text, *flags)[0] == ["12 dog it's"]


def test_parquet_bytes_nulls_and_partitions(read):
    for party, column in (("l", [b"caf\xc3\xa9"]), ("r", [["a", None, "b"]])):
        Path(f"set/party={party}").mkdir(parents=True)
        pq.write_table(pa.table({"text": column}), f"set/party={party}/0.parquet")
    assert read("set", None)[0] == ["café", "a b"] and read("set", None, "--where", "party=r")[0] == ["a b"]


def test_what_a_workbook_hides_is_left_out_with_a_note(read):
    book = openpyxl.Workbook()
    for value in ("text", "shown", "#N/A", "=A2"):
        book.active.append([value])
    hidden = book.create_sheet("old")
    hidden.append(["text"]), hidden.append(["hidden"])
    hidden.sheet_state = "hidden"
    book.save("a.xlsx")
    lines, notes = read("a.xlsx", None)
    assert lines == ["shown"] and all(part in notes for part in ("'old'", "#N/A", "no stored value"))


def test_addresses(read, tmp_path):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = gzip.compress(b"signed" if self.path.endswith("?key=a%2Fb%7E") else b"changed")
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            for name in ("a.txt.gz", "a.txt"):
                assert read(f"http://127.0.0.1:{server.server_port}/{name}?key=a%2Fb%7E", None)[0] == ["signed"]
        finally:
            server.shutdown()
    (tmp_path / "z.zip").write_bytes(zipped({"a.txt": "inner", "b.txt": "other"}))
    assert read(f"zip://a.txt::{(tmp_path / 'z.zip').as_uri()}", None)[0] == ["inner"]
