"""A small corpus on other vectors, and vectors from a few uses."""

import numpy as np
import pytest
from helpers import TOPICS, topical_texts, write_lines

import popvec


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.fixture
def texts():
    """Cocoa is new, and mouse has become a part of a vehicle."""
    return [
        text.replace("juice", "cocoa").replace("mouse", "cat").replace("brakes", "mouse")
        for text in topical_texts(300, 1)
    ]


@pytest.mark.parametrize("kind", ["model", "file"])
def test_new_words_are_added_and_shared_ones_move_as_far_as_their_evidence(kind, cli, saved, texts, tmp_path):
    start = popvec.load(saved)
    if kind == "file":
        start.export(saved := tmp_path / "start.vec")
    corpus = write_lines(tmp_path / "a.txt", [*texts, "brakes tea cup"])
    assert (
        cli("extend", saved, corpus, "-o", "moved").code
        == cli("extend", saved, corpus, "-o", "still", "--freeze").code
        == 0
    )
    moved, still = popvec.load("moved", verify=True), popvec.load("still")
    for model in (moved, still):
        assert set(model.words) == {*start.words, "cocoa"} and model.similar("cocoa", 1)[0].word in TOPICS["drink"]
        np.testing.assert_allclose(model["juice"], start["juice"], atol=1e-5)
    np.testing.assert_allclose(still[start.words], start.vectors, atol=1e-5)
    assert (
        moved.similar("mouse", 1)[0].word in TOPICS["vehicle"]
        and moved.similar("brakes", 1)[0].word in TOPICS["vehicle"]
    )
    assert cosine(moved["mouse"], start["mouse"]) < cosine(moved["brakes"], start["brakes"]) < 0.999
    assert cli("update", "moved", corpus).failed("extend") and cli("extend", "moved", corpus, "-o", "again").code == 0


def test_a_corpus_too_small_for_vectors_of_its_own(saved):
    model = popvec.extend(saved, ["the cocoa cup of tea", "cocoa kettle", "zzz", "zzz"], freeze=True)
    assert model.similar("cocoa", 1)[0].word in TOPICS["drink"] and "zzz" in model.report.notices[-1]


def test_a_vector_from_one_sentence(sotu):
    vector = sotu.vector_from("The zorp carried freight and passengers by rail across the continent.", "Zorp")
    assert {"railroad", "railway", "railroads"} & {row.word for row in sotu.similar(vector, 20)}
    with pytest.raises(popvec.InputError, match="none of the words"):
        sotu.vector_from(["zorp qqq"], "zorp")
