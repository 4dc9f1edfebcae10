import json
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from helpers import (
    command,
    run_process,
    same_model,
    same_similarities,
    snapshot,
    topical_texts,
    write_lines,
    zipf_documents,
)

import popvec
from popvec.options.resources import parse_size
from popvec.runtime.memory import container_room
from popvec.runtime.workspace import all_cores
from popvec.store.folder import ModelFolder


@pytest.fixture
def copy(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "m")


def test_a_model_is_mapped_and_holds_data_only(saved, tmp_path):
    model = popvec.load(saved)
    assert isinstance(model.vectors.base, np.memmap) and not model.vectors.flags.writeable
    assert all(np.load(path, allow_pickle=False).dtype.kind in "iuf" for path in saved.glob("*.npy"))
    assert sum(map(len, snapshot(saved).values())) < 20_000
    model.save(tmp_path / "again")
    assert same_model(popvec.load(tmp_path / "again", verify=True), popvec.build(topical_texts(), dim=8))


def test_only_force_replaces_a_model_and_nothing_replaces_other_files(cli, corpus, copy, tmp_path):
    (copy / "notes.txt").write_text("mine")
    before = snapshot(copy)
    assert cli("build", corpus, "-o", copy).failed("--force")
    assert cli("build", "absent.txt", "-o", copy, "--force").failed("absent.txt")
    assert snapshot(copy) == before
    assert cli("build", corpus, "-o", copy, "--force", "--dim", 3, "--json").json["dim"] == 3
    assert len(snapshot(copy)) == len(before) and (copy / "notes.txt").read_text() == "mine"
    for other in (corpus, tmp_path):
        assert cli("build", corpus, "-o", other, "--force").failed("not a model")
    (tmp_path / "empty").mkdir()
    assert cli("build", corpus, "-o", "empty").code == 0


def test_verify_names_any_damaged_file(cli, copy):
    assert cli("info", copy, "--verify", "--json").json["verified"]
    for name, data in snapshot(copy).items():
        middle = len(data) // 2
        (copy / name).write_bytes(data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :])
        assert cli("info", copy, "--verify").failed(name)
        (copy / name).write_bytes(data[:middle])
        assert cli("similar", copy, "tea").failed(name, "damaged")
        (copy / name).unlink()
        assert cli("info", copy).failed(name)
        (copy / name).write_bytes(data)


def test_damaged_counts_are_never_used(cli, copy):
    (path,) = copy.glob("*.counts")
    path.write_bytes(b"!" + path.read_bytes()[1:])
    assert cli("refit", copy).failed(path.name, "damaged")


def test_a_newer_format_is_refused(cli, copy, corpus):
    (copy / "popvec.json").write_text(json.dumps({"format": "popvec", "version": 99}))
    assert cli("info", copy).failed("newer popvec", "Upgrade")
    assert cli("build", corpus, "-o", copy, "--force").failed("newer popvec")


def test_one_writer_at_a_time(copy, corpus, tmp_path):
    with ModelFolder(copy, force=True), ModelFolder(tmp_path / "new"):
        for call in (["update", copy, corpus], ["build", corpus, "-o", tmp_path / "new"]):
            result = run_process(*call)
            assert result.returncode == 1 and "Another process is writing" in result.stderr
    stale = popvec.load(copy)
    popvec.load(copy).update(["tea dog"], output=copy)
    with pytest.raises(popvec.ModelError, match="Another writer changed"):
        stale.update(["cat car"], output=copy)


def test_readers_keep_answering_during_updates(copy):
    held, tokens, done = popvec.load(copy), [], threading.Event()
    expected = popvec.load(copy).similar("tea"), popvec.load(copy).contexts("tea")

    def write():
        try:
            for _ in range(15):
                popvec.load(copy).update(["tea dog cat"], output=copy)
        finally:
            done.set()

    threading.Thread(target=write).start()
    while not done.is_set():
        tokens.append(popvec.load(copy, verify=True).info()["tokens"])
    assert tokens == sorted(tokens) and popvec.load(copy).info()["tokens"] == 7245
    assert (held.similar("tea"), held.contexts("tea")) == expected


KILLED_AT_A_STEP = """
import os, sys, popvec
path, corpus, mode = sys.argv[1:]
popvec.build(corpus, dim=8)
steps = 0
def die_in_time(event, arguments):
    global steps
    if event in ("open", "os.rename", "os.remove", "os.mkdir") and os.path.basename(path) in str(arguments[0]):
        steps += 1
        if steps == last:
            os.kill(os.getpid(), 9)
for last in map(int, sys.stdin):
    if not os.fork():
        sys.addaudithook(die_in_time)
        popvec.load(path).update(corpus, output=path) if mode == "update" else popvec.build(corpus, dim=8, output=path)
        os._exit(0)
    print(os.wait()[1], flush=True)
"""


@pytest.mark.skipif(os.name == "nt", reason="it forks")
@pytest.mark.parametrize("mode", ["update", "build"])
def test_a_kill_before_any_file_operation_leaves_a_whole_model(saved, corpus, tmp_path, mode):
    path, old = tmp_path / "victim", popvec.load(saved)
    new = popvec.build(topical_texts() * (2 if mode == "update" else 1), dim=8)
    arguments, outcomes = [sys.executable, "-c", KILLED_AT_A_STEP, path, corpus, mode], set()
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for step in range(1, 500):
            if mode == "update":
                shutil.copytree(saved, path)
            print(step, file=process.stdin, flush=True)
            status = int(process.stdout.readline())
            found = popvec.load(path, verify=True) if path.exists() else None
            is_new = found is not None and same_similarities(found, new)
            assert is_new or (same_model(found, old) if mode == "update" else found is None)
            outcomes.add(is_new)
            old.save(path, force=True)
            assert len(snapshot(path)) == len(snapshot(saved)) and not list(tmp_path.glob(".*"))
            shutil.rmtree(path)
            if status != signal.SIGKILL:
                break
    assert status == 0 and outcomes == {False, True} and step > 20


@pytest.mark.parametrize("limit", [1000, 150_000, 600_000])
def test_a_full_disk_leaves_the_old_model(tmp_path, limit):
    resource = pytest.importorskip("resource")
    more = write_lines(tmp_path / "more.txt", zipf_documents(1000, 900))
    popvec.build(topical_texts(), output=tmp_path / "m")
    popvec.build(more)  # compiles what the child needs
    before = snapshot(tmp_path / "m")
    result = run_process(
        "update", tmp_path / "m", more, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert result.returncode == 1 and "Cannot write" in result.stderr and "Traceback" not in result.stderr
    assert snapshot(tmp_path / "m") == before


def test_spilling_needs_few_open_files_and_leaves_none(tmp_path, cramped):
    resource = pytest.importorskip("resource")
    documents = zipf_documents(1500)
    expected, corpus = popvec.build(documents, dim=8), write_lines(tmp_path / "a.txt", documents)
    cramped(20_000)
    (tmp_path / "spill").mkdir()
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 30, limits[1]))  # noqa: PTH208
    try:
        model = popvec.build(corpus, dim=8, temp_dir=tmp_path / "spill")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert same_model(model, expected) and model.report.spilled_bytes and not list((tmp_path / "spill").iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals to a process")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_leaves_nothing(tmp_path, stop):
    arguments = command("build", "-", "-o", tmp_path / "m")
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(" ".join(random.Random(0).choices("abcdef", k=3_000_000)).encode())
        time.sleep(0.2)
        assert list(tmp_path.iterdir())
        process.send_signal(stop)
        assert process.wait(30) == 130 and b"Traceback" not in process.stderr.read()
    assert not list(tmp_path.iterdir())


def test_vectors_are_stored_alike_whether_written_ahead_or_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr("popvec.derive.local_centring._ROWS", 64)
    monkeypatch.setattr("popvec.store.writer._WRITTEN_BYTES", 1000)
    documents = zipf_documents(1500)
    unsaved = popvec.build(documents, dim=8)
    popvec.build(documents, dim=8, output=tmp_path / "ahead")
    monkeypatch.setattr("popvec.runtime.workspace.Workspace.is_small", lambda *_: False)
    popvec.build(documents, dim=8, output=tmp_path / "mapped")
    assert len(unsaved) > 200 and same_model(popvec.load(tmp_path / "ahead", verify=True), unsaved)
    assert snapshot(tmp_path / "ahead") == snapshot(tmp_path / "mapped")


def test_a_failure_while_vectors_are_written_ahead_leaves_nothing(tmp_path, monkeypatch):
    def fail_halfway(vectors, share, leading, workspace, on_done):
        on_done(vectors, len(vectors) // 2)
        raise KeyboardInterrupt

    monkeypatch.setattr("popvec.derive.subwords.centre_locally", fail_halfway)
    with pytest.raises(KeyboardInterrupt):
        popvec.build(topical_texts(), output=tmp_path / "m")
    writers = [thread for thread in threading.enumerate() if thread.name.startswith("popvec-write")]
    for thread in writers:
        thread.join(10)
    assert not any(thread.is_alive() for thread in writers) and not list(tmp_path.iterdir())


def test_memory_settings(cli, corpus, tmp_path):
    assert [parse_size(size) for size in ("1G", "1.5 GiB", "512mb", 4096)] == [2**30, 3 * 2**29, 2**29, 4096]
    assert cli("build", corpus, "-o", "m", "--memory", "100M").failed("The least is 384M")
    assert cli("build", corpus, "-o", "m", "--memory", "lots").failed("like 800M", code=2)
    assert cli("build", corpus, "-o", "m", "--temp-dir", "absent").failed("not a folder")
    assert cli("build", corpus, "-o", "m", "--memory", "384M").code == 0


@pytest.mark.parametrize(
    ("line", "file"), [("0::/a/b", "a/memory.max"), ("4:memory:/a/b", "memory/memory.limit_in_bytes")]
)
def test_a_containers_limit_is_found(tmp_path, line, file):
    for name, text in {"self": f"3:cpu:/x\n{line}\n", "a/b/memory.max": "max\n", file: "1000000\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert container_room(tmp_path, tmp_path / "self") == 1_000_000


def test_memory_in_use_is_not_counted_as_free(tmp_path):
    files = {"self": "0::/", "memory.max": "1000", "memory.current": "700", "memory.stat": "anon 5\ninactive_file 100"}
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert container_room(tmp_path, tmp_path / "self") == 400


def test_threads_keep_to_a_containers_quota(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _: 1)  # what it makes of cpu.max
    assert all_cores.__wrapped__() == 1


@pytest.mark.parametrize("role", ["vectors", "plain", "frequencies", "sources"])
def test_damage_is_never_copied_under_a_fresh_checksum(corpus, tmp_path, role):
    popvec.build(corpus, dim=8, output=tmp_path / "m")
    (path,) = (tmp_path / "m").glob(f"{role}.*")
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    copies = [
        lambda model: model.save(tmp_path / "new"),
        lambda model: model.update(["a b"], refit=False, output=tmp_path / "new"),
    ]
    if role == "sources":
        copies += [lambda model: model.refit(), lambda model: popvec.merge([model, model])]
    else:
        copies += [lambda model: model.export(tmp_path / "new"), lambda model: model.to_gensim(), pickle.dumps]
    for copy in copies:
        with pytest.raises(popvec.ModelError, match=f"{path.name} is damaged"):
            copy(popvec.load(tmp_path / "m"))
    assert not (tmp_path / "new").exists()


def test_a_model_without_counts_answers_alike_and_says_what_it_cannot_do(cli, corpus, tmp_path):
    whole = cli("build", corpus, "-o", "whole", "--json").json
    light = cli("build", corpus, "-o", "light", "--no-counts", "--json").json
    assert light["counts_digest"] == whole["counts_digest"] and not light["vectors_behind"]
    assert not list((tmp_path / "light").glob("*.counts"))
    assert cli("similar", "light", "tea").out == cli("similar", "whole", "tea").out
    needing = ["update light corpus.txt", "refit light", "merge whole light -o sum", "contexts light tea"]
    for call in needing:
        assert cli(*call.split()).failed("needs the model's counts", "--no-counts")
    assert cli("refit", "whole", "--no-counts").code == 0 and not list((tmp_path / "whole").glob("*.counts"))
    popvec.load("whole", verify=True).save("copy")
    assert same_model(popvec.load("copy"), popvec.load("light"))
