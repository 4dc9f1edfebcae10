import functools
import gzip
import http.server
import io
import tarfile
import threading
import zipfile

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer

import popvec


def parquet(text):
    pq.write_table(pa.table({"text": [text]}), out := io.BytesIO())
    return out.getvalue()


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(members, mode="w"):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
        for name, data in members.items():
            (member := tarfile.TarInfo("./" + name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


MEMBERS = {
    "a.txt": b"one",
    "b/c.csv.gz": gzip.compress(b"id,text\n1,two\n"),
    "b/d.parquet": parquet("three"),
    "e.zip": zipped({"f.txt": b"four"}),
    "photo.png": b"\x89PNG",
    "__MACOSX/._a.txt": b"\0\5",
}
EXPECTED = "one\ntwo\nthree\nfour\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", zipped(MEMBERS)),
        ("a.tar", tarred(MEMBERS)),
        ("a.tgz", tarred(MEMBERS, "w:gz")),
        ("a.TAR.XZ", tarred(MEMBERS, "w:xz")),
    ],
    ids=range(4),
)
def test_all_members_are_read_and_a_cut_archive_is_refused(cli, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    result = cli("tokenize", name)
    assert result.out == EXPECTED and "skipped 2 files" in result.err
    (tmp_path / name).write_bytes(data[:1024] if name == "a.tar" else data[:-6])
    assert cli("build", name, "-o", "m").failed(name, "truncated")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_errors_name_the_member_and_nesting_is_bounded(cli, tmp_path):
    (tmp_path / "a.zip").write_bytes(data := zipped({"in/b.txt": b"fine\n\xff"}))
    assert cli("tokenize", "a.zip").failed("a.zip/in/b.txt, line 2")
    (tmp_path / "a.zip").write_bytes(functools.reduce(lambda inner, _: zipped({"z.zip": inner}), range(4), data))
    assert cli("tokenize", "a.zip").failed("4 archives deep")


class Handler(http.server.SimpleHTTPRequestHandler):
    def send_header(self, name, value):
        super().send_header(name, "999" if name == "Content-Length" and "short" in self.path else value)

    def log_message(self, *_):
        pass


def test_http(cli, tmp_path):
    for name, data in {
        "a.zip": zipped(MEMBERS),
        "b.jsonl.gz": gzip.compress(b'{"text": "five"}'),
        "short.txt": b"cut",
    }.items():
        (tmp_path / name).write_bytes(data)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        assert cli("tokenize", f"{site}/a.zip", f"{site}/b.jsonl.gz?key=secret").out == EXPECTED + "five\n"
        absent = cli("tokenize", f"{site}/absent.txt?key=secret")
        assert absent.failed("Cannot read", "absent.txt") and "secret" not in absent.err
        assert cli("tokenize", f"{site}/short.txt").failed("Cannot read")
        server.shutdown()


def test_s3(cli, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        environment = {
            "ACCESS_KEY_ID": "test",
            "SECRET_ACCESS_KEY": "test",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
        }
        for name, value in (environment | {"ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port())}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        client = boto3.client("s3")
        client.create_bucket(Bucket="texts")
        for name, data in MEMBERS.items():
            client.put_object(Bucket="texts", Key=f"all/{name}", Body=data)
        assert cli("tokenize", "s3://texts/all").out == EXPECTED
        assert list(popvec.tokenize("s3://texts/all/b/*")) == [["two"], ["three"]]
        assert cli("tokenize", "s3://texts/absent").failed("no such file")
    finally:
        server.stop()
