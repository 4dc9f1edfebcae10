import math
from collections import Counter

import numpy as np
import pytest
import reference
from helpers import stored_rows, zipf_documents

import popvec
from popvec.counts.index_vectors import floor_power, index_vectors
from popvec.counts.rows import Rows
from popvec.counts.shard import pack
from popvec.options.settings import Settings
from popvec.runtime.arrays import starts_of
from popvec.text.tokens.words import Words, WordTable

DOCUMENTS = zipf_documents(150)
RECIPES = [
    {},
    {"width": 64, "window": 3, "seed": 2**64 - 1},
    {"width": 500, "nonzeros": 3, "alpha": 0.5, "window_weights": "flat"},
    {"window": 40},
    {"positions": 2, "width": 50, "stop_contexts": ["w1"]},
    {"positions": 3, "window": 1},
    {"method": "count", "stop_contexts": ["w0", "W1"], "targets": ["w0", "w2", "w5"]},
    {"only_contexts": ["w3", "w4"]},
    {"method": "ri"},
    {"method": "rmi", "width": 100},
    {"context": "document", "width": 300},
    {"method": "lsa"},
]


@pytest.mark.parametrize("spilling", [False, True])
@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_rows_are_the_exact_counts_times_the_index_vectors(options, spilling, cramped, tmp_path):
    if spilling:
        cramped()
    (tmp_path / "a.txt").write_text("\n".join(map(" ".join, DOCUMENTS)))
    model = popvec.build(tmp_path / "a.txt", dim=0, **options)
    assert bool(model.report.spilled_bytes) == spilling == ("Merging" in model.report.seconds)
    assert stored_rows(model) == reference.stored_rows(DOCUMENTS, model.settings)
    assert model.counts_digest == reference.digest(DOCUMENTS, model.settings)
    frequencies = Counter(token for tokens in DOCUMENTS for token in tokens)
    assert model.frequencies.tolist() == [frequencies[word] for word in model.words]
    assert model.words == sorted(model.words, key=lambda word: (-frequencies[word], word))


def test_the_hashes_of_the_stored_format_are_pinned():
    words = Words.of(["tea", "internationalisation", "語"])
    assert [f"{value:016x}" for value in words.hashes.tolist()] == [
        "ddc8362e582835f4",
        "48b8442c1b41a9c2",
        "32dc0b8956312c59",
    ]
    index = index_vectors(words.hashes, Settings(nonzeros=2, alpha=0.5, seed=7))
    assert (index.columns.tolist(), index.values.tolist()) == (
        [58566, 38630, 20651, 29510, 62254, 46203],
        [3, 5, 3, 1, 1, 1],
    )
    assert popvec.build(["a b c a", "b a"], min_count=1).counts_digest == "97cc39f26750b64a"


@pytest.mark.parametrize("alpha", [0.5, 1.0, 0.3])
def test_index_values_are_exact_at_their_thresholds(alpha):
    edges = [int(2**24 / k ** (1 / alpha)) + step for k in range(1, 40) for step in (-1, 0, 1)]
    uniform = np.clip([1, *edges], 1, 2**24)
    assert floor_power(uniform, alpha).tolist() == [reference.floor_power(u, alpha) for u in uniform.tolist()]


def test_index_vectors_follow_the_papers_distribution():
    index = index_vectors(Words.of(map(str, range(100_000))).hashes, Settings(width=50, alpha=0.5))
    for k in (2, 3, 5):
        assert np.mean(index.values >= k) == pytest.approx(1 / k**2, rel=0.06)
    assert np.abs(np.bincount(index.columns) - 2000).max() < 5 * math.sqrt(2000)


@pytest.mark.parametrize("width", [200, 4096, 2**20])
@pytest.mark.parametrize("bits", [1, 7, 12, 13, 19, 27, 28, 31, 40, 55, 63])
def test_the_codec_keeps_any_value(bits, width):
    rng = np.random.default_rng(bits)
    sizes = np.array([0, 1, 31, 32, 33, 200, 0])
    columns = np.concatenate([np.sort(rng.choice(width, size, replace=False)) for size in sizes]).astype(np.uint32)
    for low in (1, -(2**bits)):
        rows = Rows(starts_of(sizes), columns, rng.integers(low, 2**bits, len(columns)))
        shard, _ = pack(Words.of("abcdefg"), sizes, [rows])
        back = shard.rows(np.arange(7), np.arange(width, dtype=np.uint32))
        assert all(np.array_equal(a, b) for a, b in zip(rows, back))
    with pytest.raises(popvec.ModelError, match="malformed"):
        shard._replace(data=shard.data[:50]).rows(np.arange(7), np.arange(width, dtype=np.uint32))
    with pytest.raises(popvec.ModelError, match="malformed"):
        shard.rows(np.arange(7), np.arange(columns.max(), dtype=np.uint32))


def test_counts_pass_32_bits():
    model = first = popvec.build(["a b"], min_count=1, method="count", dim=0)
    for _ in range(36):
        model = popvec.merge([model, model])
    assert stored_rows(model)["a"] == {key: value * 2**36 for key, value in stored_rows(first)["a"].items()}
    assert model.frequencies.tolist() == [2**36] * 2


def test_words_that_share_a_hash_stay_apart():
    words = Words.of(["one", "two", "one", "three"])._replace(hashes=np.zeros(4, np.uint64))
    assert WordTable().add(words).tolist() == [0, 1, 0, 2]


def test_cut_offs_become_stored_lists(cramped):
    cramped()
    frequencies = Counter(token for tokens in DOCUMENTS for token in tokens)
    model = popvec.build(iter(DOCUMENTS), context_min_count=10, context_max_count=60, drop_top_contexts=2, dim=0)
    assert set(model.settings.only_contexts) == {word for word, n in frequencies.items() if n >= 10}
    assert set(model.settings.stop_contexts) == {word for word, n in frequencies.items() if n > 60}
    assert stored_rows(model) == reference.stored_rows(DOCUMENTS, model.settings)
    top = popvec.build(DOCUMENTS, drop_top_contexts=7, dim=0).settings.stop_contexts
    assert set(top) == {word for word, _ in frequencies.most_common(7)}
