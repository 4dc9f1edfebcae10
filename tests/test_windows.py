"""Saving under a stand-in for the rules of Windows, which POSIX does not have."""

import errno
import os
import re
import sys
from pathlib import Path

import pytest
from helpers import same_model, same_similarities, snapshot, topical_texts, write_lines

import popvec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in reads /proc")


def files_in_use():
    mapped = re.findall(r" (/.*)", Path("/proc/self/maps").read_text())
    return {Path(path) for path in mapped} | {link.resolve() for link in Path("/proc/self/fd").iterdir()}


@pytest.fixture(autouse=True)
def refusals(monkeypatch):
    """Windows flushes only a handle that may write. It neither moves nor removes what is open or mapped."""
    import fcntl

    refused, fsync = [], os.fsync

    def check_unused(*paths, dir_fd=None):
        folder = Path() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}")
        for path in ((folder / path).resolve() for path in paths):
            if any(used.is_relative_to(path) and not used.is_dir() for used in files_in_use()):
                refused.append(path)
                raise PermissionError(errno.EACCES, "The file is being used by another process", str(path))

    def guarded(function):
        def call(*paths, **options):
            check_unused(*paths, **options)
            return function(*paths, **options)

        return call

    def flush(descriptor):
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        fsync(descriptor)

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr(os, "fsync", flush)
    monkeypatch.setattr("popvec.store.folder.sync_folder", lambda _: None)  # as it is where os.name is not "posix"
    return refused


def is_tidy(folder):
    return len(snapshot(folder)) in (10, 11) and not list(folder.parent.glob(".*"))


def test_the_stand_in_refuses_what_windows_would(tmp_path):
    with (tmp_path / "open").open("wb"), pytest.raises(PermissionError):
        tmp_path.rename(tmp_path.with_name("moved"))
    with (tmp_path / "open").open("rb") as file, pytest.raises(OSError, match="Bad file"):
        os.fsync(file.fileno())


@pytest.mark.parametrize(
    "options", [{}, {"dim": 0}, {"method": "lsa"}, {"method": "skipgram"}, {"method": "glove"}], ids=str
)
@pytest.mark.parametrize("spills", [False, True])
def test_a_new_model_is_moved_into_place_at_the_first_try(tmp_path, refusals, cramped, options, spills):
    if spills:
        cramped()
    model = popvec.build(topical_texts(), output=tmp_path / "m", **options)
    assert tmp_path / ".m.partial" not in refusals and not list(tmp_path.glob(".*"))
    assert same_model(model, popvec.build(topical_texts(), **options))


def test_the_library_updates_and_saves_in_place(tmp_path):
    model = popvec.build(topical_texts(), dim=8, output=tmp_path / "m")
    model.contexts("tea")  # this maps the counts
    assert is_tidy(model.update(topical_texts(), output=tmp_path / "m").path)
    model.update(topical_texts()).save(tmp_path / "m")
    assert is_tidy(tmp_path / "m")
    model.save(tmp_path / "copy")
    assert same_similarities(popvec.load(tmp_path / "copy", verify=True), popvec.build(topical_texts() * 3, dim=8))


def test_the_commands_save_update_and_replace(cli, tmp_path):
    for seed, name in enumerate(("a.txt", "b.txt", "c.txt")):
        write_lines(tmp_path / name, topical_texts(seed=seed))
    for call in (
        "build c.txt -o other",
        "build a.txt -o m",
        "update m b.txt",
        "refit m --dim 5",
        "merge m other -o m --force",
        "export m -o v.bin",
    ):
        assert cli(*call.split()).code == 0 and is_tidy(tmp_path / ("other" if "c.txt" in call else "m")), call
    assert cli("info", "m", "--verify", "--json").json["tokens"] == 3 * 7200
    assert cli("build", "a.txt", "-o", "m", "--force", "--json").json["tokens"] == 7200 and is_tidy(tmp_path / "m")


def test_removed_words_that_an_open_file_still_holds_are_reported(cli, tmp_path):
    texts = [write_lines(tmp_path / f"{seed}.txt", topical_texts(seed=seed)) for seed in (0, 1)]
    in_use = popvec.build(texts, output=tmp_path / "m")
    assert "still hold the removed words" in cli("update", in_use.path, texts[1], "--remove").err


def test_a_corpus_that_replaces_itself_leaves_no_old_text(tmp_path):
    popvec.read([{"text": "a b", "side": side} for side in "xy"], output=tmp_path / "kept")
    popvec.read(tmp_path / "kept", where="side=x", output=tmp_path / "kept", force=True)
    assert len(list((tmp_path / "kept").glob("data-*"))) == 1
