import os
import random
import subprocess
import sys

import numpy as np
from sklearn.preprocessing import normalize

from popvec.counts.counts import stored_width
from popvec.counts.shard import own_columns
from popvec.space.measures import dense

TOPICS = {
    "drink": ["tea", "coffee", "juice", "water", "cup", "drinking", "drinks", "sipping", "thirsty", "kettle"],
    "animal": ["cat", "dog", "horse", "mouse", "tail", "barking", "hunting", "paws", "furry", "stable"],
    "vehicle": ["car", "truck", "train", "wheel", "engine", "driving", "road", "railway", "fuel", "brakes"],
}
FILLERS = ["the", "a", "of", "and", "to", "in", "it", "is", "that", "was"]


def topical_texts(count=600, seed=0):
    rng = random.Random(seed)
    topics = [rng.choice(list(TOPICS.values())) for _ in range(count)]
    return [" ".join(rng.choice(words if rng.random() < 0.6 else FILLERS) for _ in range(12)) for words in topics]


def topic_of(text):
    return max(TOPICS, key=lambda topic: len(set(text.split()) & set(TOPICS[topic])))


def moved(text):
    """Now "mouse" is a part of a vehicle."""
    return text.replace("mouse", "cat").replace("brakes", "Mouse")


def dated(count=1500, seed=0, changes_in=1930):
    years = random.Random(seed).choices(range(1900, 1950), k=count)
    texts = topical_texts(count, seed)
    return [{"year": y, "text": moved(text) if y >= changes_in else text} for y, text in zip(years, texts)]


def zipf_documents(count, vocabulary=300, longest=30, seed=0):
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(1, vocabulary + 1)
    lengths = rng.integers(1, longest + 1, count)
    ids = rng.choice(vocabulary, lengths.sum(), p=weights / weights.sum())
    return [[f"w{n}" for n in part.tolist()] for part in np.split(ids, lengths.cumsum()[:-1])]


def write_lines(path, documents):
    path.write_text("".join((d if isinstance(d, str) else " ".join(d)) + "\n" for d in documents), encoding="utf-8")
    return path


def stored_rows(model):
    """The model's counts, in the form of `reference.stored_rows`."""
    width, result = stored_width(model.settings), {}
    for shard in model.contents.counts.shards():
        rows = shard.rows(np.arange(shard.words.size), own_columns(shard, width))
        columns = (rows.columns if width else shard.keys[rows.columns]).tolist()
        for word, start, stop in zip(shard.words.strings(), rows.starts, rows.starts[1:]):
            result[word] = dict(zip(columns[start:stop], rows.values[start:stop].tolist()))
    return result


def same_model(a, b):
    return (a.counts_digest, a.words, dense(a.vectors).tobytes()) == (
        b.counts_digest,
        b.words,
        dense(b.vectors).tobytes(),
    )


def same_similarities(a, b):
    """As an updated model and a fresh one have. Their axes differ."""
    first, second = (normalize(dense(model.vectors)) for model in (a, b))
    return (a.counts_digest, a.words) == (b.counts_digest, b.words) and np.allclose(
        first[:200] @ first.T, second[:200] @ second.T, atol=1e-5
    )


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def command(*arguments):
    return [sys.executable, "-m", "popvec", *map(str, arguments)]


def run_process(*arguments, env=None, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, env=os.environ | (env or {}), **options)
