"""Studies of a saved corpus, beside the last release's studies of the same files."""

import json
import shutil
from pathlib import Path

from benchmarks.bench import GB, Bench, Run, folder_bytes, median_run, run_popvec
from benchmarks.speeches import FOLDER

SPEECHES = FOLDER / "speeches", "--metadata", FOLDER / "metadata.csv", "--split", "paragraph"  # which the release needs


def dated_wiki(bench: Bench) -> Path:
    """wiki-47, with a year for each run of 200 paragraphs, in turn from 1900 to 1999."""
    path = bench.work / "wiki-47-dated.jsonl"
    if not path.exists():
        with bench.text("wiki-47").open(encoding="utf-8") as lines, path.open("w", encoding="utf-8") as out:
            for number, line in enumerate(lines):
                record = {"text": line.strip(), "year": 1900 + number // 200 % 100, "part": number // 200}
                out.write(json.dumps(record, ensure_ascii=False) + "\n")
    return path


def saved(bench: Bench, name: str, *arguments: object) -> tuple[Path, Run]:
    """A corpus that no study has used yet."""
    folder = bench.work / f"{name}.corpus"
    shutil.rmtree(folder, ignore_errors=True)
    return folder, run_popvec("read", *arguments, "-o", folder)


def _against_the_release(bench: Bench, files: tuple, corpus: Path, call: str, least: float, rounds: int) -> None:
    study, *flags = call.split()
    first = run_popvec(study, corpus, *flags)
    pairs = [
        (run_popvec(study, corpus, *flags), run_popvec(study, *files, *flags, env=bench.baseline()))
        for _ in range(rounds)
    ]
    ours, baseline = (median_run(list(runs)).seconds for runs in zip(*pairs))
    bench.note(f"{study}: first; again; the last release", f"{first.seconds:.2f} s; {ours:.2f} s; {baseline:.2f} s")
    bench.target("  times as fast", baseline / ours, least=least)


def speeches(bench: Bench) -> None:
    corpus, _ = saved(bench, "speeches", *SPEECHES)
    _against_the_release(bench, SPEECHES, corpus, "regress --word tariff --on party", 3, rounds=5)
    _against_the_release(bench, SPEECHES, corpus, "senses --word power", 2, rounds=5)
    _against_the_release(bench, SPEECHES, corpus, "change --by date --period 25", 1.2, rounds=5)
    text = folder_bytes(SPEECHES[0])
    bench.target("Its size with what these studies keep, over the text's", folder_bytes(corpus) / text, most=1)


def wiki(bench: Bench) -> None:
    text = dated_wiki(bench)
    pairs = [(saved(bench, "wiki-47", text)[1], bench.build("dated", text)) for _ in range(3)]
    reading, building = (median_run(list(runs)).seconds for runs in zip(*pairs))
    bench.note("Reading and saving; building", f"{reading:.1f} s; {building:.1f} s")
    bench.target("Their ratio", reading / building, most=1.4, goal=1)
    corpus = bench.work / "wiki-47.corpus"
    _against_the_release(bench, (text,), corpus, "concordance --word tariff", 10, rounds=3)
    _against_the_release(bench, (text,), corpus, "change --by year --period 50", 1.5, rounds=3)
    size = folder_bytes(corpus) / bench.text("wiki-47").stat().st_size
    bench.target("Its size with what these studies keep, over the text's", size, most=1)


def tables(bench: Bench) -> None:
    """Each is the first study of its corpus, so it also chooses the unit and finds the repeats."""
    building = bench.build("dated", dated_wiki(bench)).seconds
    for call in ("describe --word war --period 10", "keywords --by year --period 50"):
        (study, *flags), (corpus, _) = call.split(), saved(bench, "wiki-47", dated_wiki(bench))
        first, again = (run_popvec(study, corpus, *flags).seconds for _ in range(2))
        bench.note(f"{study}: first; again; a build", f"{first:.1f} s; {again:.1f} s; {building:.1f} s")
        bench.target("  the first over the build", first / building, most=1.7, goal=1)


def memory(bench: Bench) -> None:
    cap = "--memory", "1G"
    corpus, reading = saved(bench, "wiki-47", dated_wiki(bench), *cap)
    bench.target("read: peak under --memory 1G, GiB", reading.peak / 2**30, most=1)
    for call in (
        "change --by year --period 50",
        "regress --word war --on year",
        "senses --word bank",
        "keywords --by year --period 50",
    ):
        study, *flags = call.split()
        peak = run_popvec(study, corpus, *flags, *cap).peak
        bench.target(f"{study}: the same ({peak / GB:.2f} GB)", peak / 2**30, most=1)


PARTS = [speeches, wiki, tables, memory]
