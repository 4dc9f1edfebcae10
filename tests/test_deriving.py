import numpy as np
import pytest
import reference
import scipy.linalg
import scipy.sparse.linalg
from helpers import TOPICS, same_model, same_similarities, topical_texts, write_lines, zipf_documents

import popvec
from popvec.counts.rows import Rows
from popvec.derive import product
from popvec.derive.local_centring import centre_locally
from popvec.derive.tiles import TileBuilder, side_by_side, transposed
from popvec.runtime.arrays import normalised
from popvec.runtime.workspace import Workspace

SMALL = zipf_documents(300, 60)
LARGE = zipf_documents(6000, 1500)


def weighted_by_numpy(counts, weighting, smoothing=0.8, shift=1.0):
    rows, columns = counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
    having, documents = (counts > 0).sum(axis=1, keepdims=True), counts.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log2(counts / rows / (columns**smoothing / (columns**smoothing).sum()) / shift)
        saturated = counts * 2.2 / (counts + 1.2 * (0.25 + 0.75 * columns / columns.mean()))
        weights = {
            "log": np.log2(1 + counts),
            "root": np.sqrt(counts) / rows**0.35 / columns**0.3,
            "pmi": pmi,
            "ppmi": np.maximum(pmi, 0),
            "tf": counts,
            "tf-idf": counts * np.log2(documents / having),
            "bm25": saturated * np.log(1 + (documents - having + 0.5) / (having + 0.5)),
        }[weighting]
    return np.where(counts > 0, weights, 0)


@pytest.mark.parametrize(
    "options",
    [{"weighting": name} for name in ("log", "root", "pmi", "ppmi")]
    + [{"weighting": "ppmi", "smoothing": 1, "shift": 2}],
    ids=str,
)
@pytest.mark.parametrize("counting", [{"width": 40}, {"method": "count"}, {"method": "lsa"}], ids=str)
def test_weightings(counting, options):
    raw = popvec.build(SMALL + SMALL[:20], dim=0, weighting="none", min_count=20, **counting)
    expected = weighted_by_numpy(raw.vectors.toarray().astype(float), **options)
    weighted = raw.refit(**options).vectors
    np.testing.assert_allclose(weighted.toarray(), expected, atol=1e-5)
    assert weighted.has_canonical_format and weighted.data.all()


@pytest.mark.parametrize("weighting", ["tf", "tf-idf", "bm25"])
def test_document_weightings_and_exact_lsa(weighting):
    documents = SMALL + SMALL[:20]  # copies share a stored column
    model = popvec.build(documents, method="lsa", weighting=weighting, min_count=1, dim=10, power=1)
    counts = np.array([[tokens.count(word) for tokens in documents] for word in model.words], float)
    expected = weighted_by_numpy(counts, weighting)
    np.testing.assert_allclose(model.refit(dim=0, power=None).vectors.toarray(), expected, atol=1e-5)
    left, values, right = scipy.linalg.svd(expected, full_matrices=False)
    signs = np.sign(left[:, :10].sum(axis=0))
    np.testing.assert_allclose(model.singular_values, values[:10], rtol=1e-5)
    np.testing.assert_allclose(model.vectors, left[:, :10] * values[:10] * signs, atol=1e-4 * values[0])
    np.testing.assert_allclose(model.document_vectors, right[:10].T * values[:10] * signs, atol=2e-3 * values[0])


def test_the_four_plays():
    table = {"battle": [1, 1, 8, 15], "soldier": [2, 2, 12, 36], "fool": [37, 58, 1, 5], "clown": [6, 117, 0, 0]}
    plays = [[word for word, counts in table.items() for _ in range(counts[n])] for n in range(4)]
    model = popvec.build(plays, method="count", context="document", weighting="tf", dim=0)
    assert {word: model[word].tolist() for word in table} == table


def test_the_worked_ppmi_table():
    """From Jurafsky and Martin, by way of Rekabsaz 2017."""
    table = {
        "apricot": {"pinch": (1, 2.25), "sugar": (1, 2.25)},
        "pineapple": {"pinch": (1, 2.25), "sugar": (1, 2.25)},
        "digital": {"computer": (2, 1.66), "data": (1, 0), "result": (1, 0)},
        "information": {"computer": (1, 0), "data": (6, 0.57), "result": (4, 0.47)},
    }
    texts = [f"{word} {context}" for word, row in table.items() for context in row for _ in range(row[context][0])]
    model = popvec.build(texts, preset="paper", method="count", targets=table, min_count=1)
    for word, row in table.items():
        assert {c.word: (c.count, round(c.ppmi, 2)) for c in model.contexts(word)} == row
        assert sorted(round(float(v), 2) for v in model[word] if v) == sorted(ppmi for _, ppmi in row.values() if ppmi)


def random_sparse(shape):
    rng = np.random.default_rng(0)
    return scipy.sparse.csr_array(rng.standard_normal(shape, np.float32) * (rng.random(shape) < 0.05 + 1 / shape[1]))


def tiled(sparse):
    builder = TileBuilder(*sparse.shape, sparse.nnz)
    builder.add_weights(Rows(sparse.indptr.astype(np.int64), sparse.indices.astype(np.uint32), sparse.data))
    return builder.finish()


def assert_multiplies_like(sparse, tiles, first_rows=None):
    dense = np.random.default_rng(1).standard_normal((sparse.shape[1], 2 * product.PANEL), np.float32)
    panels = product.empty_panels(*dense.shape)
    product.pack(dense, panels)
    np.testing.assert_allclose(product.unpack(panels), dense, rtol=2**-7)
    width = product.PANEL + 5  # the last panel is only partly wanted
    result = product.multiply(tiles, panels, np.full((sparse.shape[0], width), np.nan, np.float32), first_rows)
    bound = 2**-11 * (abs(sparse) @ np.abs(dense[:, :width])) + 1e-6
    assert (np.abs(result - sparse @ product.unpack(panels)[:, :width]) <= bound).all()


@pytest.mark.parametrize("shape", [(1, 1), (70, 5000), (300, 2048)])
def test_the_sparse_product_equals_scipys(shape):
    sparse = random_sparse(shape)
    tiles = tiled(sparse)
    assert_multiplies_like(sparse, tiles)
    (turned,) = transposed(tiles, shape[0], [slice(0, shape[1])])
    assert_multiplies_like(sparse.T, turned)


def test_transposed_bands_side_by_side_multiply_like_the_whole_transpose():
    sparse = random_sparse((300, 2500))
    bands = [slice(0, 70), slice(70, 71), slice(71, 300)]
    parts = [transposed(tiled(sparse[band]), band.stop - band.start, [slice(0, 2500)])[0] for band in bands]
    assert_multiplies_like(sparse.T, side_by_side(parts), np.array([band.start for band in bands]))


@pytest.mark.parametrize("options", [{}, {"positions": 2}, {"method": "count", "weighting": "root"}])
def test_weighting_packed_rows_gives_the_bytes_that_weighting_unpacked_rows_does(options, monkeypatch):
    def tile_unpacked(weigher, selection, entries, floor=0.0):
        builder = TileBuilder(selection.rows, len(weigher.columns.get()), entries, floor)
        for weights in weigher.folded(selection):
            builder.add_weights(weights)
        return builder.finish()

    monkeypatch.setattr("popvec.derive.svd._LEAST_KEPT", 1000)  # so that the floor drops some weights
    model = popvec.build(LARGE, dim=20, **options)
    monkeypatch.setattr("popvec.derive.matrix.Weigher.tiles", tile_unpacked)
    np.testing.assert_array_equal(model.vectors, popvec.build(LARGE, dim=20, **options).vectors)


@pytest.mark.parametrize(("options", "tolerance"), [({"method": "lsa"}, 2e-3), ({"iterations": 12}, 5e-3), ({}, 0.1)])
def test_randomised_singular_values_agree_with_scipy(options, tolerance):
    model = popvec.build(LARGE, dim=40, **options)
    matrix = model.refit(dim=0).vectors.astype(float)
    assert min(matrix.shape) > 512
    expected = np.sort(scipy.sparse.linalg.svds(matrix, 40, return_singular_vectors=False))[::-1]
    np.testing.assert_allclose(model.singular_values, expected, rtol=tolerance)


def test_rows_outside_the_fit_are_projected_like_those_in_it(monkeypatch):
    monkeypatch.setattr("popvec.derive.dense._FITTED_WORDS", 700)
    model = popvec.build(LARGE, dim=20, power=1)
    matrix = model.refit(dim=0).vectors.toarray().astype(float)
    # With power 1 every vector is its row times one V, whose columns are orthonormal and lie in the fitted rows' span.
    right = matrix[:700].T @ np.linalg.solve(matrix[:700] @ matrix[:700].T, model.plain_vectors[:700])
    np.testing.assert_allclose(right.T @ right, np.eye(20), atol=0.01)
    np.testing.assert_allclose(matrix[700:] @ right, model.plain_vectors[700:], atol=2e-3)


def test_a_large_matrix_of_low_rank_gives_finite_vectors():
    documents = [[f"w{n}", f"c{n % 7}"] for n in range(3000)] * 5
    model = popvec.build(documents, method="count")
    assert np.isfinite(model.vectors).all()
    assert model.similarity("w0", "w7", plain=True) == pytest.approx(1, abs=1e-3)
    assert abs(model.similarity("w0", "w1", plain=True)) < 0.05


def test_few_words_give_fewer_dimensions_and_a_notice():
    model = popvec.build(zipf_documents(200, 30))
    assert model.vectors.shape == (30, 30) and np.isfinite(model.vectors).all()
    assert "30 dimensions, not 300" in model.report.notices[0]


def test_subwords_by_means_follow_their_definition():
    model = popvec.build(topical_texts() + ["nanananana 語語語語 drinker"] * 6, dim=40, spelling="mean")
    centred = normalised(model.plain_vectors) - normalised(model.plain_vectors).mean(axis=0)

    def grams(word):
        return {f"<{word}>"[at : at + n] for n in (4, 5, 6) for at in range(len(word) + 3 - n)}

    def spelled(word):
        having = [[row for row, other in enumerate(model.words) if gram in grams(other)] for gram in grams(word)]
        return normalised(sum((centred[rows].sum(axis=0) / (len(rows) + 3) for rows in having), np.zeros(40)))

    for row, word in enumerate(model.words):
        expected = centred[row] + (0.25 + 100 / (100 + model.frequencies[row])) * spelled(word)
        np.testing.assert_allclose(model.vectors[row], expected, atol=1e-5)
    np.testing.assert_allclose(model["Drinkable"], spelled("drinkable"), atol=1e-5)


def gram_order(gram):
    state = reference.GOLDEN
    for character in gram:
        state = reference.mix(state ^ ord(character))
    return state


def test_subwords_by_ridge_are_a_sweep_of_coordinate_descent():
    model = popvec.build(LARGE[:1500] + ["nanananana banana nanas"] * 6, dim=40, local_centring=0)
    centred = normalised(model.plain_vectors) - normalised(model.plain_vectors).mean(axis=0)
    having = {}
    for row, word in enumerate(model.words):
        marked = f"\x02{word}\x03"
        for gram in {marked[at : at + n] for n in (3, 4, 5, 6) for at in range(len(marked) + 1 - n)}:
            having.setdefault(gram, []).append(row)

    weights, residuals = model.frequencies / (model.frequencies + 30), centred.copy()
    for gram in sorted(having, key=lambda gram: gram_order(gram) << len(model).bit_length() & reference.MASK):
        rows = having[gram]
        if len(rows) >= 3:
            residuals[rows] -= 0.7 * weights[rows] @ residuals[rows] / (weights[rows].sum() + 30)
    shares = 1.15 + 300 / (100 + model.frequencies[:, None])
    assert np.abs(centred - residuals).max() > 0.01
    np.testing.assert_allclose(model.vectors, centred + shares * (centred - residuals), atol=1e-5)


def test_local_centring_takes_out_a_share_of_what_a_cluster_has_in_common():
    rng = np.random.default_rng(0)
    kinds = np.arange(150) // 50  # so each of the three clusters begins from a word of another kind
    points = normalised(np.eye(30)[kinds] + rng.normal(0, 0.05, (150, 30))).astype(np.float32)
    centred = points.copy()
    with Workspace() as workspace:
        centre_locally(centred, 0.4, 30, workspace)
    centres = np.array([points[kinds == kind].mean(axis=0) for kind in range(3)])
    np.testing.assert_allclose(centred, points - 0.4 * centres[kinds], atol=2e-3)


def test_the_best_preset_is_exactly_updatable_and_counts_contexts_as_the_default_does():
    options = {"preset": "best", "dim": 20}
    model = popvec.build(LARGE[:900], **options).update(LARGE[900:1500])
    assert same_similarities(model, popvec.build(LARGE[:1500], **options))
    assert model.contexts("w3") == popvec.build(LARGE[:1500], dim=4).contexts("w3")


def test_positions_tell_apart_words_that_differ_only_in_their_side():
    texts = [f"left w{n}" for n in range(20)] * 5 + [f"w{n} right" for n in range(20)] * 5
    assert popvec.build(texts, dim=0).similarity("left", "right") == pytest.approx(1)
    assert popvec.build(texts, dim=0, positions=1).similarity("left", "right") < 0.9


@pytest.mark.parametrize("dim", [0, 3])
@pytest.mark.parametrize("method", ["pop", "count", "ri", "rri", "isa", "rmi", "lsa"])
def test_every_method_finds_topics_and_survives_saving(method, dim, tmp_path):
    model = popvec.build(topical_texts(), method=method, dim=dim, output=tmp_path / "m")
    assert same_model(model, popvec.build(topical_texts(), method=method, dim=dim, threads=1))
    for words in TOPICS.values():
        assert {neighbour.word for neighbour in model.similar(words[0], 3)} <= set(words)


def test_isa_equals_a_plain_scan():
    model = popvec.build(SMALL, method="isa", width=70, impact=0.05, decay=20, window=2, min_count=3)
    rows, seen = {}, {}
    for tokens in SMALL:
        for at, word in enumerate(tokens):
            seen[word] = seen.get(word, 0) + 1
            for context in [tokens[n] for n in (at - 1, at - 2, at + 1, at + 2) if 0 <= n < len(tokens)]:
                index, share = np.zeros(70), np.exp(-seen.get(context, 0) / 20)
                for column, value in reference.index_vector(reference.word_hash(context), model.settings).items():
                    index[column] = value
                rows[word] = rows.get(word, 0) + 0.05 * (share * rows.get(context, 0) + (1 - share) * index)
    np.testing.assert_allclose(model.vectors.toarray(), [rows[word] for word in model.words], rtol=1e-3, atol=1e-3)


def test_each_reflection_links_words_one_step_further_apart():
    chain = ["a b", "b c", "c d", "d e", "e f", "f g", "x y"]
    once, twice = (popvec.build(chain, method="rri", min_count=1, width=50_000, cycles=n) for n in (1, 2))
    assert once.similarity("a", "c") > 0.1 and once.similarity("a", "e") == 0
    assert twice.similarity("a", "e") > 0 and twice.similarity("a", "x") == 0


def test_the_bytes_do_not_depend_on_threads_order_or_memory(tmp_path, cramped, monkeypatch):
    monkeypatch.setattr("popvec.derive.dense._FITTED_WORDS", 900)
    monkeypatch.setattr("popvec.derive.matrix._BAND_ENTRIES", 40_000)
    monkeypatch.setattr("popvec.derive.svd._LEAST_KEPT", 1000)
    files = [write_lines(tmp_path / f"{n}.txt", LARGE[n::3]) for n in range(3)]
    expected = popvec.build(files, dim=50, threads=1)
    assert same_model(expected, popvec.build(files[::-1], dim=50, threads=5))
    cramped(1_000_000)
    monkeypatch.setattr("popvec.derive.matrix._TASK_ROWS", 77)
    assert same_model(expected, popvec.build(files, dim=50, memory="384M", output=tmp_path / "m"))


def test_real_text_gives_sensible_neighbours(sotu):
    for word, expected in [("railroad", "railway"), ("soviet", "communist"), ("two", "three"), ("tax", "taxes")]:
        assert expected in [neighbour.word for neighbour in sotu.similar(word, 20)]


def test_dimensions_follow_the_size_of_the_text_unless_given_and_an_update_keeps_them(monkeypatch):
    monkeypatch.setattr("popvec.options.by_size._LARGE_TEXT", 10_000)
    small, large = zipf_documents(400, 600), zipf_documents(2000, 600, seed=1)
    options = {"min_count": 1}
    assert popvec.build(large, **options).dim == 450
    assert popvec.build(large, dim=300, **options).dim == popvec.build(large, recipe=2, **options).dim == 300
    assert popvec.build(small, **options).update(large).dim == 300


def test_a_large_texts_rare_contexts_are_damped_but_not_in_a_stored_recipe(monkeypatch):
    documents = zipf_documents(300, 40)
    options = {"method": "count", "dim": 0, "min_count": 1}
    counts = popvec.build(documents, weighting="none", **options).vectors.toarray().astype(np.float64)
    before = popvec.build(documents, recipe=2, **options).vectors.toarray()
    monkeypatch.setattr("popvec.derive.weighting._DAMPED_TOKENS", (10, 100))
    monkeypatch.setattr("popvec.derive.weighting._ADDED_SHARE", 0.01)
    expected = (
        counts**0.5 / counts.sum(axis=1, keepdims=True) ** 0.35 / (counts.sum(axis=0) + counts.sum() / 100) ** 0.34
    )
    assert np.allclose(popvec.build(documents, **options).vectors.toarray(), expected, rtol=1e-4)
    assert np.array_equal(popvec.build(documents, recipe=2, **options).vectors.toarray(), before)
