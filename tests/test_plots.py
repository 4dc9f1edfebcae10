"""Each plot draws its table's own numbers."""

import numpy as np
import pytest
from helpers import TOPICS, dated, topical_texts

import popvec


@pytest.fixture(scope="module")
def model(saved):
    return popvec.load(saved)


def axes_of(found):
    return found.plot().axes


def labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def dots(axes):
    return axes.collections[1].get_offsets()[:, 0].tolist()


def intervals(axes):
    return [tuple(segment[:, 0]) for segment in axes.collections[0].get_segments()]


def widths(axes):
    return [bar.get_width() for bar in axes.patches]


def with_sides():
    return [record | {"late": record["year"] >= 1930} for record in dated(600)]


@pytest.mark.parametrize(
    "analyse",
    [
        lambda model: popvec.intervals(model, "tea", n=3, corpus=topical_texts(), resamples=5),
        lambda model: popvec.bias(model, "cup,cat", a="tea", b="dog", corpus=topical_texts(), resamples=5),
        lambda model: popvec.compare(with_sides(), by="late", n=4),
        lambda model: popvec.change(with_sides(), by="year", period=10, n=4),
    ],
)
def test_scores_are_dots_on_their_intervals(model, analyse):
    found = analyse(model)
    axes = axes_of(found)[0]
    assert labels(axes) == [row.word for row in found] and dots(axes) == [row.score for row in found]
    assert intervals(axes) == [(row.low, row.high) for row in found]


def test_coefficients():
    found = popvec.regress(with_sides(), "mouse", "late")
    axes = axes_of(found)[0]
    assert (labels(axes), dots(axes), intervals(axes)) == (
        ["late: False → True"],
        [found[0].effect_size],
        [(found[0].effect_low, found[0].effect_high)],
    )


def test_a_time_line():
    found = popvec.change([*dated(600), {"year": 1950, "text": "mouse road"}], by="year", period=10, words="mouse")
    timeline, (positions, rates) = found[0].timeline, axes_of(found)
    np.testing.assert_array_equal(
        positions.lines[0].get_ydata(), [moment.position for moment in timeline[:-1]] + [np.nan]
    )
    drawn = [tuple(segment[:, 1]) for segment in positions.collections[0].get_segments() if len(segment)]
    assert drawn == [(moment.low, moment.high) for moment in timeline[:-1]]
    assert [bar.get_height() for bar in rates.patches] == [moment.rate for moment in timeline]
    assert [label.get_text() for label in rates.get_xticklabels()] == [moment.label for moment in timeline]


def test_senses():
    overall, by_side = (popvec.senses(with_sides(), "mouse", k=2, by=by) for by in (None, "late"))
    assert widths(axes_of(overall)[0]) == [row.share for row in overall]
    axes = axes_of(by_side)[0]
    assert widths(axes) == pytest.approx([share for row in by_side for share in row.shares.values()])
    assert [label.split()[0] for label in labels(axes)] == ["False", "True"]


def test_the_horizon(model):
    found = popvec.horizon(model, "tea", 12)
    points = {text.get_text(): text.xy[0] for text in axes_of(found)[0].texts}
    assert points.pop("tea") > found[0].score and points == {row.word: row.score for row in found}


def test_synonyms(model):
    pairs, everything = popvec.synonyms(model, "tea", threshold=0.9), popvec.synonyms(model)
    assert widths(axes_of(pairs)[0]) == [row.score for row in pairs] != []
    curve, threshold = axes_of(everything)[0].lines
    assert list(zip(*curve.get_data())) == everything.summary["curve"]
    assert threshold.get_xdata()[0] == everything.summary["threshold"]


def test_bias_against_figures(model):
    found = popvec.bias(model, a="tea", b="dog", figures={"cup": 9, "juice": 7, "cat": 1, "car": 4})
    axes = axes_of(found)[0]
    assert list(zip(*axes.lines[0].get_data())) == [(row.score, row.figure) for row in found]
    assert {text.get_text() for text in axes.texts} == {"cup", "juice", "cat", "car"}


def test_search(model):
    texts = topical_texts(90)
    index = popvec.SearchIndex(model, texts)
    hits = index.search("tea", 5)
    assert widths(axes_of(hits)[0]) == [hit.score for hit in hits] and len(hits) == 5
    relevant = {t: {str(n): 1 for n, text in enumerate(texts, 1) if set(text.split()) & set(TOPICS[t])} for t in TOPICS}
    scored = index.evaluate({topic: words[0] for topic, words in TOPICS.items()}, relevant)
    heights = [bar.get_height() for bar in axes_of(scored)[0].patches]
    assert len(heights) == 3 and np.mean(heights) == pytest.approx(scored[0].difference) and min(heights) > 0
