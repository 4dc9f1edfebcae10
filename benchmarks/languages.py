"""Reading other languages: the speed of Chinese, and whether the stop lists hold function words alone."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import pymorphy3
import spacy_lookups_data
from spacy.util import load_language_data

from benchmarks.bench import Bench
from popvec.text.sources.streams import zstd
from popvec.text.tokens.languages import STOP_LISTS

COPIES = 12
LEAST_USES = 10
# Determiners, which the Italian treebank and the Brown corpus tag as adjectives.
DETERMINERS = set("such mio mia suo sua suoi sue nostro nostra nostri loro".split())
Tagged = Iterator[tuple[str, bool]]  # each token, and whether it is a noun or an adjective there


def chinese(bench: Bench) -> None:
    with zstd.open(bench.options.data / "languages" / "zh.jsonl.zst") as file:
        text = "".join(json.loads(line)["text"] + "\n" for line in file) * COPIES
    path = bench.work / "zh.txt"
    path.write_text(text, encoding="utf-8")
    run = bench.build("zh", path)
    bench.target(f"Millions of characters a second, of {len(text):,}", len(text) / run.seconds / 1e6, least=0.7, goal=1)


def _columns(paths: Iterator[Path], word: int, tag: int, content: str, encoding: str = "utf-8") -> Tagged:
    for path in paths:
        for cells in map(str.split, path.read_text(encoding).splitlines()):
            if len(cells) > tag:
                yield cells[word], cells[tag] in content.split()


def _marked(paths: Iterator[Path], pattern: str, content: str, encoding: str = "utf-8") -> Tagged:
    for path in paths:
        for match in re.finditer(pattern, path.read_text(encoding)):
            yield match["word"], match["tag"].startswith(tuple(content.split()))


def _tagged_corpora(corpora: Path) -> dict[str, Tagged]:
    """Those of NLTK's data: the Universal Treebanks 2.0, CoNLL 2002, CESS, MULTEXT-East and Brown."""
    universal = corpora / "universal_treebanks_v20" / "std"
    folders = {"de": "de", "es": "es", "fr": "fr", "it": "it", "pt": "pt-br", "sv": "sv"}
    return {code: _columns((universal / name).glob("*.conll"), 1, 3, "NOUN ADJ") for code, name in folders.items()} | {
        "nl": _columns((corpora / "conll2002").glob("ned.*"), 0, 1, "N Adj", "latin-1"),
        "ca": _marked((corpora / "cess_cat").glob("*.tbf"), r"\((?P<tag>\w+) (?P<word>[^\s()]+) ", "n a", "latin-1"),
        "ro": _marked((corpora / "mte_teip5").glob("oana-ro.xml"), r'ana="#(?P<tag>\w+)">(?P<word>[^<]+)', "N A"),
        "en": _marked((corpora / "brown").glob("c???"), r"(?P<word>\S+)/(?P<tag>\S+)", "nn np jj"),
    }


def stop_lists(bench: Bench) -> None:
    """Russian is checked against OpenCorpora's dictionary, and Greek against spaCy's tagged lexicon of Wiktionary."""
    for code, tagged in _tagged_corpora(bench.options.nltk_data / "corpora").items():
        listed, uses = set(STOP_LISTS[code].split()) - DETERMINERS, defaultdict(Counter)
        for word, is_content in tagged:
            word = word.lower().replace("ş", "ș").replace("ţ", "ț").strip("'-")
            if word in listed:
                uses[word][is_content] += 1
        doubtful = [word for word, tags in uses.items() if tags.total() >= LEAST_USES and tags[True] > tags[False]]
        bench.target(f"{code}: of {len(uses)} words seen, mostly nouns or adjectives {doubtful}", len(doubtful), most=0)

    analyser = pymorphy3.MorphAnalyzer()
    tags = {word: analyser.parse(word)[0].tag for word in STOP_LISTS["ru"].split()}
    doubtful = [word for word, tag in tags.items() if tag.POS in ("NOUN", "ADJF") and "Apro" not in tag]
    bench.target(f"ru: of {len(tags)} words, likeliest nouns or adjectives {doubtful}", len(doubtful), most=0)

    lexicon = load_language_data(Path(spacy_lookups_data.__file__).parent / "data" / "el_lemma_index.json")
    doubtful = sorted(set(STOP_LISTS["el"].split()) & {*lexicon["noun"], *lexicon["adj"]})
    bench.note("el: words that the lexicon also has as nouns or adjectives", ", ".join(doubtful) or "none")


PARTS = [chinese, stop_lists]
