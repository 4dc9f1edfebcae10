"""The explorer's server on wiki-47 and on the State of the Union addresses."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import psutil

from benchmarks.bench import Bench
from benchmarks.speeches import FOLDER

WORDS = ["tariff", "power", "commerce", "freedom", "railroad"]
VIEWS = [
    "word?word={}",
    "pair?a={}&b=peace",
    "analogy?a=man&b=woman&c={}",
    "axis?left={}&right=peace",
    "passages?word={}&field=party&value=Republican",
    "document?record=30000&word={}",
    "timeline?word={}",
    "search?query={}+laws",
    "describe?by=party&words={}",
    "senses?word={}",
    "regress?word={}&on=party",
    "dictionary?seeds={}",
    "scale?low={}&high=peace",
]


def _median_seconds(ask: Callable[[str], object], words: list[str]) -> float:
    def timed(word: str) -> float:
        start = time.perf_counter()
        ask(word)
        return time.perf_counter() - start

    return statistics.median(map(timed, words))


@contextmanager
def _explorer(*arguments: object) -> Iterator[Callable[[str], bytes]]:
    """Gives what fetches an address, such as "api/word?word=war"."""
    call = [
        sys.executable,
        "-m",
        "popvec",
        "explore",
        *map(str, arguments),
        "--port",
        "0",
        "--no-browser",
        "--json",
        "-q",
    ]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            root, token = json.loads(server.stdout.readline())["url"].split("?")
            yield lambda address: build_opener(ProxyHandler({})).open(f"{root}{address}&{token}").read()
        finally:
            server.terminate()


def word_view(bench: Bench) -> None:
    model = bench.model("wiki-47")
    words = model.words[50:20_000:200]
    with _explorer(bench.work / "wiki-47") as fetch:

        def view(word: str) -> bool:
            try:
                return bool(json.loads(fetch(f"api/word?word={quote(word)}"))["panels"])
            except OSError:
                return False

        whole, similar = _median_seconds(view, words), _median_seconds(model.similar, words)
        with ThreadPoolExecutor(20) as clients:
            errors = list(clients.map(view, words * 2)).count(False)
    bench.note("A word's view; model.similar (medians)", f"{whole * 1000:.0f} ms; {similar * 1000:.0f} ms")
    bench.target("The view over 5 times similar plus 50 ms", whole / (5 * similar + 0.05), most=2.8, goal=1)
    bench.target(f"Errors in {2 * len(words)} views by 20 clients at once", errors, most=0)


def speeches(bench: Bench) -> None:
    """A second start, and then each view that is no ranking, on five words that it has not been asked about."""
    shutil.rmtree(saved := bench.work / "explored", ignore_errors=True)
    start = FOLDER / "speeches", "--metadata", FOLDER / "metadata.csv", "--save", saved

    def first_page(_: str) -> None:
        with _explorer(*start) as fetch:
            fetch("?"), fetch("api/about?")

    def version(_: str) -> None:
        subprocess.run([sys.executable, "-m", "popvec", "--version"], check=True, capture_output=True)

    first_page("")
    again, least = _median_seconds(first_page, WORDS), _median_seconds(version, WORDS)
    bench.note("A second start, until its page is served; popvec --version", f"{again:.2f} s; {least:.2f} s")
    bench.target("Seconds more than --version", again - least, most=1.3, goal=1)
    with _explorer(*start) as fetch:
        time.sleep(5)  # as a user reads the first page
        for view in VIEWS:
            seconds = _median_seconds(lambda word: fetch(f"api/{view.format(word)}"), WORDS)  # noqa: B023
            name = view.partition("?")[0]
            bounds = {"most": 1.0, "goal": 0.5} if name == "scale" else {"most": 0.5}
            bench.target(f"Seconds for {name}", seconds, **bounds)


def cancelling(bench: Bench) -> None:
    """Each long study is cancelled early and late, as from a page that was reloaded."""
    studies = ["regress?word=the&on=party&on=year&shuffles=99999", "change?by=date&period=10", "groups?by=party"]
    studies += ["keywords?by=date", "themes?k=40", "report?by=party"]
    with _explorer(FOLDER / "speeches", "--metadata", FOLDER / "metadata.csv") as fetch:
        (server,) = [child for child in psutil.Process().children() if "explore" in child.cmdline()]
        time.sleep(8)
        for study in studies:
            longest = 0.0
            for polls in (2, 6):
                for page in ["before", *["after"] * polls]:
                    fetch(f"api/{study}&page={page}")
                fetch(f"api/{study}&page=after&cancel=1")
                start = time.perf_counter()
                while server.cpu_percent(0.1) > 30:
                    longest = max(longest, time.perf_counter() - start)
            bench.target(f"Seconds until {study.partition('?')[0]} frees the cores", longest, most=2)


PARTS = [word_view, speeches, cancelling]
