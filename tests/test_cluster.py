import gzip
import json
import os
import subprocess
import sys
import time

import psutil
import pytest
from distributed import Client, LocalCluster, get_task_stream
from helpers import run_process, same_model, same_similarities, write_lines, zipf_documents

import popvec
from popvec.derive.matrix import Bands
from popvec.model.workspaces import open_workspace
from popvec.runtime.progress import Progress
from popvec.text.blocks import Tally

DOCUMENTS = zipf_documents(20_000, 1500)
WORKERS = 4


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client of a real scheduler. The last test that uses it kills two of its workers."""
    folder, processes = tmp_path_factory.mktemp("dask"), []

    def start(*arguments):
        # Linux answers at every 127.x.x.x. Each worker has its own address, and its own folder for spills.
        host = f"127.0.0.{len(processes) + 1}" if sys.platform == "linux" else "127.0.0.1"
        shared = ["--scheduler-file", folder / "scheduler.json", "--host", host, "--no-dashboard"]
        env = os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("worker"))}
        call = [sys.executable, "-m", "dask", *arguments, *shared, "--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(call, cwd=folder, env=env, stderr=subprocess.DEVNULL))
        return processes[-1]

    def start_worker():
        return start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "4G")

    try:
        start("scheduler", "--port", "0")
        for _ in range(WORKERS):
            start_worker()
        with Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(WORKERS, timeout=120)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "lsa", "split": "paragraph", "iterations": 3},
        {"drop_top_contexts": 9, "phrases": "auto", "phrase_threshold": 0.1, "dim": 0},
    ],
    ids=str,
)
def test_workers_give_the_same_bytes(cluster, tmp_path, options):
    corpus = write_lines(tmp_path / "a.txt", [line for tokens in DOCUMENTS for line in (tokens, [])])
    options = {"dim": 16} | options
    model = popvec.build(corpus, cluster=cluster.scheduler.address, **options)
    expected = popvec.build(corpus, **options)
    assert same_model(model, expected) and model.report.empty_records == expected.report.empty_records
    assert "Merging" in model.report.seconds  # so the one file was split


def test_update_on_workers_and_their_errors(cluster, tmp_path):
    address = cluster.scheduler.address
    model = popvec.build(DOCUMENTS[:500], dim=16, output=tmp_path / "m")
    more = write_lines(tmp_path / "more.txt", DOCUMENTS[500:])
    assert same_similarities(
        model.update(more, cluster=address, output=tmp_path / "m"), popvec.build(DOCUMENTS, dim=16)
    )
    more.write_bytes(more.read_bytes() + b"\xff")
    with pytest.raises(popvec.InputError, match="more.txt, line 19501"):  # noqa: RUF043
        popvec.build(more, cluster=address)


@pytest.mark.parametrize("kind", ["compressed", "stream"])
def test_text_that_workers_cannot_split_is_relayed_to_them_in_shares(cluster, tmp_path, kind):
    client, corpus = cluster, write_lines(tmp_path / "a.txt", DOCUMENTS)
    source = iter(DOCUMENTS)
    if kind == "compressed":
        source = tmp_path / "a.txt.gz"
        source.write_bytes(gzip.compress(corpus.read_bytes()))
    with get_task_stream(client) as tasks:
        model = popvec.build(source, dim=16, cluster=client.scheduler.address)
    assert same_model(model, popvec.build(corpus, dim=16))
    assert len({task["worker"] for task in tasks.data if task["key"].startswith("_count_share")}) > WORKERS / 2


def test_workers_that_are_killed_while_counting_and_in_the_svd_lose_nothing(cluster, tmp_path, monkeypatch):
    client, corpus, killed = cluster, write_lines(tmp_path / "a.txt", DOCUMENTS), []
    expected = popvec.build(corpus, dim=16)

    def kill_the_fullest_worker():
        worker, keys = max(client.has_what().items(), key=lambda item: len(item[1]))
        killed.append(len(keys))
        os.kill(client.run(os.getpid, workers=[worker])[worker], 9)
        time.sleep(0.1)

    def killing_at_its_first_call(method):
        def call(*arguments):
            monkeypatch.setattr(sys.modules[method.__module__].__dict__[owner], name, method)
            kill_the_fullest_worker()
            return method(*arguments)

        owner, name = method.__qualname__.split(".")
        monkeypatch.setattr(sys.modules[method.__module__].__dict__[owner], name, call)

    killing_at_its_first_call(Tally.add)  # one share is counted, and others are under way
    killing_at_its_first_call(Bands.times)  # between two passes of the SVD
    model = popvec.build(corpus, dim=16, threads=1, cluster=client.scheduler.address)
    assert same_model(model, expected) and len(killed) == 2 and all(killed)
    assert len(client.nthreads()) == WORKERS - 2


def test_a_local_cluster_starts_itself(tmp_path):
    corpus = write_lines(tmp_path / "a.txt", DOCUMENTS)
    result = run_process(
        "build", corpus, "-o", tmp_path / "m", "--dim", 16, "--cluster", "local", "--threads", 2, "--json"
    )
    assert "Traceback" not in result.stderr and json.loads(result.stdout)["documents"] == 20_000
    assert same_model(popvec.load(tmp_path / "m"), popvec.build(corpus, dim=16))
    assert all(path.is_file() for path in (tmp_path / "m").iterdir())


def test_an_absent_scheduler_or_package_is_explained(cli, corpus, monkeypatch):
    monkeypatch.setattr("popvec.runtime.cluster._CONNECT_SECONDS", 0.5)
    assert cli("build", corpus, "-o", "m", "--cluster", "tcp://127.0.0.1:9").failed("dask scheduler")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli("build", corpus, "-o", "m", "--cluster", "local").failed('pip install ".[cluster]"')


def test_local_workers_start_with_their_settings_and_leave_the_callers_alone(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    before = dict(os.environ)
    with open_workspace({"cluster": "local", "threads": 1}) as workspace:
        (pid,) = workspace.run(os.getpid, [()])
        at_its_start = psutil.Process(pid).environ()
    changed = {name for name, _ in os.environ.items() ^ before.items()}
    assert at_its_start["MALLOC_TRIM_THRESHOLD_"] == str(2**27)
    assert changed <= {"__DASK_PARENT_PID"}  # Dask's own mark


def test_a_build_gives_up_when_its_last_worker_is_gone(corpus, monkeypatch, caplog):
    monkeypatch.setattr("popvec.runtime.cluster._CHECK_SECONDS", 0.1)
    begin = Progress.stage
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as alone:

        def stop_then_begin(progress, name, total=None):
            if name == "Counting":
                monkeypatch.setattr("popvec.runtime.cluster._WORKER_SECONDS", 1)
                alone.scale(0)
                alone.sync(alone._correct_state)
            return begin(progress, name, total)

        monkeypatch.setattr(Progress, "stage", stop_then_begin)
        with pytest.raises(popvec.ResourceError, match="no worker for 1 second"):
            popvec.build(corpus, cluster=alone.scheduler_address)
    assert "no worker left" in caplog.text
