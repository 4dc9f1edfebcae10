"""Reading documents, beside what the parsing library alone takes on the same cores."""

import shutil
import sys
import time
from collections import deque
from pathlib import Path

import loky
import numpy as np

from benchmarks.bench import Bench
from benchmarks.library_alone import parse_all
from popvec.runtime.workspace import all_cores

_MOST_OVER_THE_PARSER = {"HTML": 4.2, "TEI": 4.6, "EPUB": 3.6, "DOCX": 3.2, "PDF": 1.8}
# Each sample is copied until there is about so much of it.
SAMPLES = {
    "HTML": ("html", "*.html", 120e6),
    "TEI": ("documents/tei", "*.xml", 120e6),
    "EPUB": ("documents", "*.epub", 120e6),
    "DOCX": ("documents/docx", "*.docx", 40e6),
    "PDF": ("documents/pdf", "[gmp]*.pdf", 40e6),
}


def _seconds_alone(folder: Path) -> float:
    start, paths = time.perf_counter(), sorted(folder.iterdir())
    with loky.ProcessPoolExecutor(all_cores()) as pool:
        list(pool.map(parse_all, [paths[share::32] for share in range(32)]))
    return time.perf_counter() - start


def _seconds_in_popvec(folder: Path) -> float:
    """From files to the chunks that the tokeniser takes."""
    from popvec.model.options import build_settings
    from popvec.runtime.progress import Progress
    from popvec.text.chunks import corpus_chunks
    from popvec.text.finding import find_text
    from popvec.text.sources.parts import Reading

    start, reading = time.perf_counter(), Reading(build_settings({}), Progress(), threads=all_cores())
    deque(corpus_chunks(find_text(folder, reading.settings, reading.progress), reading), maxlen=0)
    return time.perf_counter() - start


def reading(bench: Bench) -> None:
    for name, (source, pattern, size) in SAMPLES.items():
        paths = sorted((bench.options.html if name == "HTML" else bench.options.data / source).glob(pattern))
        if not paths:
            sys.exit(f"There are no samples of {name}.")
        (folder := bench.work / "documents").mkdir(exist_ok=True)
        for copy in range(round(size / sum(path.stat().st_size for path in paths))):
            for path in paths:
                shutil.copyfile(path, folder / f"{copy}-{path.name}")  # links to one file would be read once
        alone, ours = np.min([(_seconds_alone(folder), _seconds_in_popvec(folder)) for _ in range(2)], axis=0)
        bench.note(f"{name}, {size / 1e6:.0f} MB: the library alone; popvec", f"{alone:.1f} s; {ours:.1f} s")
        bench.target(
            "Their ratio", ours / alone, most=_MOST_OVER_THE_PARSER[name], goal=3 if name in ("HTML", "TEI") else 1.3
        )
        shutil.rmtree(folder)


PARTS = [reading]
