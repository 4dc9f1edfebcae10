"""Wikipedia's dumps: how much markup is left, and the speed beside gensim's WikiCorpus."""

import bz2
import re
from collections import Counter

from gensim.test.utils import datapath

import popvec
from benchmarks.bench import Bench, run_popvec, run_python

ENGLISH = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
SAMPLES = [ENGLISH, "enwiki-table-markup.xml.bz2", "bgwiki-latest-pages-articles-shortened.xml.bz2"]
# Words that prose hardly has, and templates, tables, pictures and tags do.
MARKUP = re.compile(
    r"infobox|jpe?g|png|svg|thumb|\d*px|ref|reflist|cite|url|accessdate|https?|www|nbsp|ndash|mdash|quot|amp|br|div|span|"
    r"wikitable|colspan|rowspan|align|bgcolor|defaultsort|category|redirect|категория|файл|картинка|мини"
)
COPIES = 10
_GENSIM = "import sys, gensim; sum(1 for _ in gensim.corpora.WikiCorpus(sys.argv[1], dictionary={}).get_texts())"


def markup(bench: Bench) -> None:
    for name in SAMPLES:
        counts = Counter(token for tokens in popvec.tokenize(datapath(name)) for token in tokens)
        left = sum(count for token, count in counts.items() if MARKUP.fullmatch(token))
        bench.target(f"{name[:20]}: share of markup", left / counts.total(), most=0.005)


def speed(bench: Bench) -> None:
    large = bench.work / "large.xml.bz2"
    if not large.exists():
        with bz2.open(datapath(ENGLISH)) as file:
            head, mark, pages = file.read().removesuffix(b"\n").removesuffix(b"</mediawiki>").partition(b"<page>")
        large.write_bytes(bz2.compress(head + (mark + pages) * COPIES + b"</mediawiki>"))
    ours, theirs = run_popvec("tokenize", large).seconds, run_python("-c", _GENSIM, large).seconds
    bench.note("popvec tokenize; WikiCorpus", f"{ours:.1f} s; {theirs:.1f} s")
    bench.target("Times as fast", theirs / ours, least=2.7, goal=3)


PARTS = [markup, speed]
