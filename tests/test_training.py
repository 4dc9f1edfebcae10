import numpy as np
import pytest
from helpers import TOPICS, same_model, same_similarities, topical_texts, write_lines, zipf_documents
from scipy.optimize import approx_fprime
from scipy.special import log_expit

import popvec
from popvec.text.tokens.tokenise import Block
from popvec.text.tokens.words import Words
from popvec.train import step_kernels as kernels
from popvec.train.glove_kernels import fit_tile
from popvec.train.negative_sampling import alias_table
from popvec.train.softmax import loss_and_gradients
from popvec.train.stream import chances_of_staying, chunks

KINDS = {
    "skipgram": {"method": "skipgram", "sample": 0},
    "cbow": {"method": "cbow", "sample": 0},
    "softmax": {"method": "skipgram", "sample": 0, "loss": "softmax"},
    "glove": {"method": "glove"},
}


def random_table(rows):
    return np.random.default_rng(0).normal(0, 0.3, (rows, 32)).astype(np.float32)


def slopes(loss, table):
    return approx_fprime(table.astype(float).ravel(), lambda flat: loss(flat.reshape(table.shape)), 1e-6).reshape(
        -1, 32
    )


@pytest.mark.parametrize("is_cbow", [False, True])
@pytest.mark.parametrize("negatives", [2, 5, 8])
def test_a_step_of_negative_sampling_follows_its_losss_gradient(is_cbow, negatives):
    table, rate, noise = random_table(16), 0.001, np.array([6, 7, 7, 8, 9, 10, 11, 12][:negatives], np.int32)
    table[0] = 0

    def loss(t):
        inputs = t[[3, 4]].mean(axis=0, keepdims=True) if is_cbow else t[[3, 4]]
        return -log_expit(inputs @ t[5]).sum() - log_expit(-inputs @ t[noise].T).sum()

    after, expected = table.copy(), -rate * slopes(loss, table)
    expected[3:5] *= 2 if is_cbow else 1  # each word takes the mean's whole step
    measured, predictions = kernels.train_chunk(
        table, np.zeros(1, np.int32), np.zeros(1, np.int64), after, 0, np.array([3, 13, 4], np.int32),
        np.array([14, 5, 15], np.int32), noise, 1, negatives, is_cbow, rate, 0, kernels.LOGISTIC,
        np.empty(2, np.int64), np.empty(12, np.int64), np.empty(12, np.float32), np.zeros(16, np.int32),
    )  # fmt: skip
    assert (measured, predictions) == (pytest.approx(loss(table), rel=5e-3), 1 if is_cbow else 2)
    assert (after - table)[3:] == pytest.approx(expected[3:], abs=5e-6) and np.abs(expected).max() > 2e-4


def test_the_softmaxs_gradient_agrees_with_finite_differences():
    table, counts = random_table(7), np.random.default_rng(1).integers(0, 3, (2, 5))

    def loss(t):
        scores = np.exp(t[:2] @ t[2:].T)
        return -(counts * np.log(scores / scores.sum(axis=1, keepdims=True))).sum()

    value, *gradients = loss_and_gradients(table[:2], table[2:], counts)
    assert value == pytest.approx(loss(table)) and np.vstack(gradients) == pytest.approx(slopes(loss, table), abs=1e-4)


def test_glove_steps_follow_the_gradient_and_agree_with_numpy():
    table, rng = random_table(6), np.random.default_rng(2)
    entries = *rng.integers(0, 3, (2, 40)).astype(np.uint16), *rng.random((2, 40), np.float32)
    (w, c, log, weight), once = (own[0] for own in entries), table.copy()
    fit_tile(once, np.zeros((6, 4), np.float32), 0, 3, *(own[:1] for own in entries), 0.1, 32)
    assert once - table == pytest.approx(
        -0.1 * slopes(lambda t: weight * (t[w] @ t[3 + c] - log) ** 2 / 2, table), abs=1e-5
    )
    rows, biases, row_squares, bias_squares = table.astype(float), np.zeros(6), np.ones(6), np.ones(6)
    for w, c, log, weight in zip(*entries):
        pair = [w, 3 + c]
        slope = weight * (rows[w] @ rows[3 + c] + biases[pair].sum() - log)
        gradients = slope * rows[pair[::-1]]
        rows[pair] -= 0.1 * gradients / np.sqrt(row_squares[pair, None])
        biases[pair] -= 0.1 * slope / np.sqrt(bias_squares[pair])
        row_squares[pair] += ((0.1 * gradients) ** 2).mean(axis=1)
        bias_squares[pair] += (0.1 * slope) ** 2
    fit_tile(table, np.zeros((6, 4), np.float32), 0, 3, *entries, 0.1, 32)
    assert table == pytest.approx(rows, abs=1e-5)


def test_lanes_changes_add_unless_they_agree_on_a_frequent_row():
    before, changes = random_table(4), np.zeros((2, 7, 32), np.float32)
    changes[:, 3:, 0], changes[1, 5] = 1, np.eye(32)[1]
    rows, loads = np.array([[0, 0, 0, 0, 1, 2, 3]] * 2, np.int32), np.full((2, 7), 10**6, np.int32)
    loads[:, 3], loads[1, 6] = 1, 0  # row 0 is rare, and only one lane used row 3
    after, links = before.copy(), (np.zeros(4, np.int32), np.zeros(14, np.int32))
    for share in range(2):
        lanes = (before[rows] + changes).reshape(14, 32), rows.ravel(), loads.ravel(), np.array([7, 7]), 7
        kernels.add_changes(after, *lanes, 1e-4, share, 2, np.empty(15, np.int32), np.zeros((2, 32), "f4"), *links)
    assert (after - before)[:, :2] == pytest.approx(np.array([[2, 0], [1, 0], [1, 1], [1, 0]]), abs=1e-3)
    assert not links[0].any()


def test_negatives_and_thinning_follow_their_distributions():
    frequencies, drawn = np.array([60_000, 30_000, 9000, 1000]), np.empty(200_000, np.int32)
    kernels.draw_negatives(1, *alias_table(frequencies**0.75), drawn)
    assert np.bincount(drawn) / len(drawn) == pytest.approx(frequencies**0.75 / (frequencies**0.75).sum(), abs=0.004)
    words, ratio = Words.of("abcd"), 0.01 / (frequencies / frequencies.sum())
    block = Block(np.repeat(np.arange(4, dtype=np.int32), frequencies), *words)
    kept = np.concatenate(
        [c[2:-2] for c in chunks([block], words.hashes, chances_of_staying(frequencies, 0.01), 1, 99, 2)]
    )
    assert np.bincount(kept) / frequencies == pytest.approx(np.minimum(np.sqrt(ratio) + ratio, 1), abs=0.012)


@pytest.mark.parametrize("options", [*KINDS.values(), KINDS["skipgram"] | {"racing": True, "subwords": True}])
def test_each_learns_the_topics_from_a_generator(options, tmp_path):
    model = popvec.build(iter(topical_texts()), dim=40, output=tmp_path / "m", **options)
    assert model.report.losses[-1] < model.report.losses[0] and model.info()["tokens"] == 7200
    for words in TOPICS.values():
        assert {near.word for near in popvec.load(tmp_path / "m").similar(words[0], 4)} <= set(words)
    assert {context.word for context in model.contexts("tea", 3)} <= set(TOPICS["drink"])
    found = popvec.bias(model, "tea dog", a="coffee juice", b="cat horse", order="first")
    assert found[0].word == "tea" and found[0].score > 0 > found[1].score


@pytest.mark.parametrize("kind", ["skipgram", "cbow", "glove"])
def test_the_bytes_are_the_same_for_any_threads_memory_and_blank_lines(kind, cramped, monkeypatch):
    monkeypatch.setattr("popvec.train.negative_sampling._LEAST_ROUNDS", 1)
    monkeypatch.setattr("popvec.train.negative_sampling._ROUNDS_TO_DOUBLE", 1)
    monkeypatch.setattr("popvec.train.glove._BAND_ENTRIES", 3000)
    documents, options = zipf_documents(3000), {"dim": 20, "epochs": 2, **KINDS[kind]}
    first = popvec.build(documents, threads=1, **options)
    assert not same_model(first, popvec.build(documents, seed=1, **options))
    cramped(600_000)
    assert same_model(first, popvec.build([part for own in documents for part in (own, [])], threads=3, **options))


def test_glove_refits_updates_and_merges_from_its_counts():
    texts, options = topical_texts(), {"method": "glove", "dim": 6, "epochs": 3}
    whole, half = popvec.build(texts, **options), popvec.build(texts[:300], **options)
    assert whole.counts_digest == popvec.build(texts, method="count").counts_digest
    assert same_model(whole.refit(x_max=10, dim=4), popvec.build(texts, **options | {"x_max": 10, "dim": 4}))
    assert same_model(whole, popvec.merge([half, popvec.build(texts[300:], **options)]))
    assert same_similarities(whole, half.update(texts[300:]))


@pytest.mark.parametrize("kind", KINDS)
def test_divergence_names_the_setting_and_writes_nothing(kind, tmp_path):
    with pytest.raises(popvec.SettingsError, match=r"diverged.*`learning_rate`"):
        popvec.build(topical_texts(), learning_rate=50, output=tmp_path / "m", **KINDS[kind])
    assert not list(tmp_path.iterdir())


def test_a_warm_start_begins_from_any_vectors(cli, corpus, saved):
    cli("export", saved, "-o", "start.vec")
    call = "build", corpus, "--force", "--method", "skipgram", "--sample", 0, "--epochs", 1, "--learning-rate", 1e-7
    for start in (saved, "start.vec"):
        result = cli(*call, "--init", start, "-o", "warm", "--json")
        assert result.json["dim"] == 8 and "loss" in result.err
        assert {near.word for near in popvec.load("warm").similar("tea", 5)} <= set(TOPICS["drink"])
    cli(*call, "--init", "warm", "-o", "again")
    assert popvec.load("again").context_vectors == pytest.approx(popvec.load("warm").context_vectors, abs=1e-3)
    assert cli(*call, "--init", saved, "--dim", 9, "-o", "m").failed("has 8", code=2)
    for refused in (("update", "warm", corpus), ("merge", "warm", "again", "-o", "m"), ("refit", "warm")):
        assert cli(*refused).failed("--init")


def test_a_warm_start_is_the_default_model_and_then_training():
    texts, flags = topical_texts(), {"method": "skipgram", "epochs": 1, "learning_rate": 0.025, "subwords": True}
    assert same_model(
        popvec.build(texts, warm_start=True, dim=8, **flags),
        popvec.build(texts, init=popvec.build(texts, dim=8), **flags),
    )
    assert popvec.build(texts, preset="best").similar("tea", 1, plain=True)[0].word in TOPICS["drink"]
    with pytest.raises(popvec.SettingsError, match="use `warm_start=True`"):
        popvec.build(texts, preset="best", method="skipgram")


def test_what_cannot_be_trained_is_refused(cli, corpus, saved, tmp_path):
    large = write_lines(tmp_path / "large.txt", [[f"w{n}" for n in range(5001)]] * 5)
    assert cli("build", large, "-o", "m", "--method", "skipgram", "--loss", "softmax").failed("at most 5,000")
    for flags in (
        ["--epochs", 2],
        ["--init", saved],
        ["--method", "glove", "--negative", 2],
        ["--method", "cbow", "--power", 1],
    ):
        assert cli("build", corpus, "-o", "m", *flags).failed("no meaning", code=2)


def test_the_defaults_suit_a_small_text_and_an_option_overrules_them():
    def settings(method, **options):
        return popvec.build(topical_texts(), method=method, dim=8, epochs=1, **options).settings

    assert (settings("skipgram").sample, settings("skipgram", sample=0.01).sample) == (0, 0.01)
    glove = settings("glove", learning_rate=0.02)
    assert (glove.x_max, glove.learning_rate, settings("glove").learning_rate) == (2, 0.02, 0.1)
