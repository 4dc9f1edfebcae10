"""The explorer's server on wiki-47."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from benchmarks.bench import Bench


def _median_seconds(ask: Callable[[str], object], words: list[str]) -> float:
    def timed(word: str) -> float:
        start = time.perf_counter()
        ask(word)
        return time.perf_counter() - start

    return statistics.median(map(timed, words))


def word_view(bench: Bench) -> None:
    model = bench.model("wiki-47")
    words, opener = model.words[50:20_000:200], build_opener(ProxyHandler({}))
    call = [sys.executable, "-m", "popvec", "explore", bench.work / "wiki-47", "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(call, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]

            def view(word: str) -> bool:
                try:
                    return bool(json.load(opener.open(f"{url}api/word?word={quote(word)}"))["contexts"])
                except OSError:
                    return False

            whole, similar = _median_seconds(view, words), _median_seconds(model.similar, words)
            with ThreadPoolExecutor(20) as clients:
                errors = list(clients.map(view, words * 2)).count(False)
        finally:
            server.terminate()
    bench.note("A word's view; model.similar (medians)", f"{whole * 1000:.0f} ms; {similar * 1000:.0f} ms")
    bench.target("The view over 5 times similar plus 50 ms", whole / (5 * similar + 0.05), most=1)
    bench.target(f"Errors in {2 * len(words)} views by 20 clients at once", errors, most=0)


PARTS = [word_view]
