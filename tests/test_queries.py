import itertools

import numpy as np
import pytest
import reference
import scipy.sparse
import scipy.stats
from gensim.models import KeyedVectors
from helpers import topical_texts, zipf_documents

import popvec
from popvec.space.measures import dense
from popvec.space.space import Space

REFERENCES = {
    "cosine": lambda a, b: a @ b / np.linalg.norm(a) / np.linalg.norm(b),
    "pearson": lambda a, b: scipy.stats.pearsonr(a, b).statistic,
    "kendall": lambda a, b: scipy.stats.kendalltau(a, b).statistic,
}


@pytest.mark.parametrize("measure", REFERENCES)
@pytest.mark.parametrize("seed", range(12))
def test_measures_equal_scipys(measure, seed):
    rng = np.random.default_rng(seed)
    shape = (25, [2, 9, 300, 5000][seed % 4])
    values = [rng.integers(0, 4, shape), rng.integers(-300, 300, shape), rng.standard_normal(shape)][seed % 3]
    rows = (values * (rng.random(shape) < rng.random((25, 1)) ** 2 + 0.01)).astype(np.float32)
    for query in rows[:3]:
        varied = (lambda row: row.any()) if measure == "cosine" else np.ptp
        expected = [
            REFERENCES[measure](query.astype(float), row.astype(float)) if varied(row) and varied(query) else 0
            for row in rows
        ]
        for matrix in (rows, scipy.sparse.csr_array(rows)):
            tolerance = 1e-12 if measure == "kendall" else 1e-4
            np.testing.assert_allclose(Space(matrix).scores(query, measure), expected, atol=tolerance)
            repeated = matrix[np.full(25, rows.tolist().index(query.tolist()))]
            np.testing.assert_allclose(Space(matrix).paired(repeated, matrix, measure), expected, atol=1e-9)


@pytest.mark.parametrize("measure", REFERENCES)
@pytest.mark.parametrize("options", [{"dim": 20}, {"preset": "paper-raw"}])
def test_similar_ranks_the_whole_vocabulary(options, measure):
    model = popvec.build(zipf_documents(300, 80), **options)
    expected = {word: REFERENCES[measure](model["w3"], row) for word, row in zip(model.words, dense(model.vectors))}
    found = model.similar("W3", 1000, measure=measure)
    assert len(found) == len(model) - 1
    assert [score for _, score in found] == pytest.approx(sorted(expected.values(), reverse=True)[1:], abs=1e-5)
    assert model.similarity("w3", found[4].word, measure=measure) == pytest.approx(expected[found[4].word], abs=1e-5)


def test_the_manhattan_estimate_is_close_to_the_true_distance():
    documents = zipf_documents(1500, 400)
    model = popvec.build(documents, method="rmi")
    exact = reference.cooccurrences(documents, model.settings)
    ratios = [
        model.similarity(a, b) / sum(((exact[a] - exact[b]) + (exact[b] - exact[a])).values())
        for a, b in itertools.combinations(model.words[::25], 2)
    ]
    assert np.median(ratios) == pytest.approx(1, abs=0.2) and np.std(ratios) < 0.15
    distances = [score for _, score in model.similar("w50")]
    assert distances == sorted(distances) and model.similarity("w1", "w1") == 0


def test_neighbours_and_analogies_equal_gensims(sotu):
    peer = KeyedVectors(sotu.dim)
    peer.add_vectors(sotu.words, sotu.vectors)
    for ours, theirs in [
        (sotu.similar("navy"), peer.most_similar("navy")),
        (sotu.analogy("france", "french", "spain", combine="add"), peer.most_similar(["french", "spain"], ["france"])),
    ]:
        assert [word for word, _ in ours] == [word for word, _ in theirs]
        assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)


def test_unseen_words_are_guessed_and_say_so(saved, cli):
    model = popvec.load(saved)
    assert "drinkable" not in model and "TEA" in model and 3 not in model
    assert (
        model.similar("drinkable").from_spelling == ("drinkable",) == model.similarity("tea", "drinkable").from_spelling
    )
    assert model.similar("tea").from_spelling == ()
    result = cli("similar", saved, "drinkable", "--json")
    assert result.json[0]["from_spelling"] == ["drinkable"] and "spelling" in result.err
    with pytest.raises(KeyError):
        model.similar("drinkable", plain=True)
    assert cli("similar", saved, "dgo").failed("'dgo' is not in the model", "dog")


@pytest.mark.parametrize("options", [{}, {"width": 3000, "nonzeros": 3, "alpha": 0.5}, {"stop_contexts": ["w0"]}])
def test_a_projections_contexts_are_never_too_low_and_mostly_exact(options):
    documents = zipf_documents(2000, 500)
    lists = {key: value for key, value in options.items() if key == "stop_contexts"}
    exact = {c.word: c for c in popvec.build(documents, method="count", dim=0, **lists).contexts("w20", 1000)}
    model = popvec.build(documents, dim=0, **options)
    truth = reference.cooccurrences(documents, model.settings)["w20"]
    assert {word: c.count for word, c in exact.items()} == {word: n for word, n in truth.items() if word in model}
    estimates = model.contexts("w20", 1000)
    assert all(c.estimated and c.count >= truth[c.word] for c in estimates)
    right = [c for c in estimates if c.count == truth[c.word]]
    assert len(right) > 0.97 * len(exact)
    assert np.median([abs(c.ppmi - exact[c.word].ppmi) for c in right]) < 0.1


def test_explain_names_shared_contexts(cli):
    texts = ["drink beer", "drink wine", "brew beer", "red wine"] * 5 + topical_texts(50)
    popvec.build(texts, output="m")
    result = cli("similarity", "m", "beer", "wine", "--explain", "--json")
    assert [(c["word"], c["count_a"], c["count_b"]) for c in result.json["contexts"]] == [("drink", 60, 60)]
    assert "estimates" in result.err
    assert [row["word"] for row in cli("contexts", "m", "beer", "--json").json] == ["brew", "drink"]
    popvec.build(texts, method="ri", output="signed")
    assert cli("contexts", "signed", "beer").failed("signed rows", "--method pop")


def test_an_analogy_of_meaning_looks_past_spelling_and_one_of_form_does_not(sotu, tmp_path):
    def expected(a, b, c, share):
        a, b, c = (sotu.words.index(word) for word in (a, b, c))
        blended, plain = (rows / np.linalg.norm(rows, axis=1)[:, None] for rows in (sotu.vectors, sotu.plain_vectors))
        to_a, to_b, to_c = (1 + (1 - share) * blended[[a, b, c]] @ blended.T + share * plain[[a, b, c]] @ plain.T) / 2
        counts = sotu.frequencies
        scores = to_b * to_c / (to_a + 0.001) * np.minimum(1, counts * counts[a] / counts[b] / counts[c]) ** 0.02
        scores[[a, b, c]] = 0
        return {sotu.words[row]: pytest.approx(scores[row], rel=1e-4) for row in np.argsort(-scores)[:5]}

    questions = [(("man", "woman", "father"), 0.7), (("tax", "taxes", "law"), 0), (("just", "unjust", "fair"), 0)]
    for question, share in questions:
        assert dict(sotu.analogy(*question, 5)) == expected(*question, share)
    assert sotu.analogy("man", "woman", "father", combine="add") == sotu.similar(["woman", "father"], negative="man")
    lines = [f"{' '.join(question)} {sotu.analogy(*question)[0].word}" for question, _ in questions]
    (tmp_path / "gold.txt").write_text("\n".join([*lines, "man woman father railroad"]))
    assert popvec.evaluate(sotu, tmp_path / "gold.txt")[0].default_score == 0.75
