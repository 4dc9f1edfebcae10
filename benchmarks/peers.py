"""Other tools' jobs, each run as a process of its own: python -m benchmarks.peers NAME ARGUMENT..."""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from popvec.runtime.workspace import all_cores

GENSIM = {
    "skip-gram": ("Word2Vec", {"sg": 1}),
    "skip-gram, window 10, 10 epochs": ("Word2Vec", {"sg": 1, "window": 10, "epochs": 10}),
    "CBOW": ("Word2Vec", {"sg": 0}),
    "fastText": ("FastText", {"sg": 1}),
}


def gensim(name: str, tokens: str, epochs: str, output: str) -> None:
    """Trains no more than `epochs`. What follows the saving of the vectors is not the peer's job."""
    import gensim.models

    kind, own = GENSIM[name]
    shared = {"vector_size": 300, "window": 5, "negative": 5, "sample": 1e-4, "min_count": 5, "epochs": 5}
    model = getattr(gensim.models, kind)(**shared | own, workers=all_cores())
    model.build_vocab(corpus_file=tokens)
    start, wanted, timed = time.perf_counter(), model.epochs, min(int(epochs), model.epochs)
    model.train(corpus_file=tokens, total_words=model.corpus_total_words, epochs=timed)
    untimed = (time.perf_counter() - start) * (wanted / timed - 1)
    model.wv.save_word2vec_format(output, binary=True)
    ngrams = getattr(model.wv, "vectors_ngrams", np.empty(0))
    print(json.dumps({"untimed": untimed, "bytes": Path(output).stat().st_size + ngrams.nbytes}))


def lsi(tokens: str, output: str) -> None:
    """The matrix is popvec's: words seen five times, count * log2(documents / documents with the word)."""
    from gensim.corpora import Dictionary
    from gensim.models import LsiModel, TfidfModel

    documents = [line.split() for line in Path(tokens).read_text(encoding="utf-8").splitlines()]
    words = Dictionary(documents)
    words.filter_tokens([number for number, count in words.cfs.items() if count < 5])
    weighted = TfidfModel(dictionary=words, normalize=False)[[words.doc2bow(document) for document in documents]]
    model = LsiModel(weighted, num_topics=300, id2word=words, random_seed=0)
    np.savez(output, left=model.projection.u, words=np.array([words[number] for number in range(len(words))]))


def _split(texts: list[str]) -> list[list[str]]:
    return [text.split() for text in texts]


def hyperhyper(tokens: str) -> None:
    import hyperhyper

    lines = Path(tokens).read_text(encoding="utf-8").splitlines()
    vocabulary = sum(count >= 5 for count in Counter(" ".join(lines).split()).values())
    start = time.perf_counter()
    corpus = hyperhyper.Corpus.from_sents(lines, preproc_func=_split, keep_n=vocabulary)
    with tempfile.TemporaryDirectory() as folder:
        bunch = hyperhyper.Bunch(Path(folder) / "bunch", corpus)
        bunch.svd(dim=300, pair_args={"window": 10, "subsample": None}, evaluate=False)
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
