"""glove-python's job. It runs under that package's own, older Python: glove_peer.py TOKENS EPOCHS OUTPUT THREADS"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from glove import Corpus, Glove

EPOCHS = 5  # its default
tokens, output = Path(sys.argv[1]), Path(sys.argv[3])
timed, threads = min(int(sys.argv[2]), EPOCHS), int(sys.argv[4])
with tokens.open(encoding="utf-8") as file:
    counts = Counter(word for line in file for word in line.split())
words = [word for word, count in counts.most_common() if count >= 5]
corpus = Corpus({word: number for number, word in enumerate(words)})
with tokens.open(encoding="utf-8") as file:
    corpus.fit((line.split() for line in file), window=10, ignore_missing=True)
model, start = Glove(no_components=300, learning_rate=0.05, random_state=0), time.perf_counter()
model.fit(corpus.matrix, epochs=timed, no_threads=threads)
untimed = (time.perf_counter() - start) * (EPOCHS / timed - 1)
with output.open("wb") as file:
    file.write(b"%d 300\n" % len(words))
    for word, vector in zip(words, model.word_vectors.astype("<f4")):
        file.write(word.encode() + b" " + vector.tobytes() + b"\n")
print(json.dumps({"untimed": untimed, "bytes": output.stat().st_size}))
