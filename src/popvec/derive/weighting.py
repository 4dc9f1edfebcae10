"""Weightings: each turns the counts of some rows into float32 weights. Logarithms are in bits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from popvec.counts.dense_rows import as_floats
from popvec.counts.rows import Rows
from popvec.derive.survey import Columns
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, scratch

# These three are tuned. The form of the weighting is from Stratos, Collins and Hsu 2015.
_ROOT_ROW_POWER = 0.35
_ROOT_COLUMN_POWER = 0.3
_POSITION_WEIGHT = 0.7
# A large text has a long tail of rare contexts, whose high weights would spend dimensions on single articles. So from
# the third recipe on, each column's sum gains a share of the whole, and has a higher power to make up for that.
_DAMPED_TOKENS = (4_000_000, 48_000_000)  # between these sizes, both grow from nothing to their full values
_ADDED_SHARE = 2e-5
_ADDED_POWER = 0.04
# The customary values.
_BM25_K1 = 1.2
_BM25_B = 0.75


def _scaled(rows: Rows, columns: Columns, by_row: Array | float, by_column: Array) -> Array:
    """count * by_row * by_column, in this thread's scratch."""
    from popvec.derive import product_kernels

    values = scratch("weights", len(rows.values), np.float32)
    if columns.copies is not None:  # identical documents share a column, which holds the counts of them all
        by_column = by_column / columns.copies
    row_factors = np.full(len(rows.starts) - 1, by_row, np.float64)
    product_kernels.scale(rows.starts, rows.columns, rows.values, row_factors, by_column, values)
    return values


def _row_sums(rows: Rows) -> Array:
    return np.maximum(rows.sum_by_row(rows.values), 1).astype(np.float64)


def _document_frequencies(rows: Rows, columns: Columns) -> Array:
    assert columns.copies is not None
    return np.maximum(rows.sum_by_row(columns.copies[rows.columns]), 1)


def none(rows: Rows, columns: Columns, _: Settings) -> Array:
    """The counts as they are."""
    return _scaled(rows, columns, 1.0, columns.powers(0.0))


def log(rows: Rows, columns: Columns, settings: Settings) -> Array:
    """log2(1 + count)"""
    return np.log2(1 + none(rows, columns, settings))


class RootFactors(NamedTuple):
    """A weight is sqrt(count * row sum^row_power * by_column[its column])."""

    row_power: float
    by_column: Array


def root_factors(columns: Columns, settings: Settings) -> RootFactors:
    """What `root` needs besides the rows themselves."""
    damping = 0.0
    if settings.recipe > 2 and settings.context == "window" and columns.tokens > _DAMPED_TOKENS[0]:
        damping = float(np.interp(np.log(columns.tokens), np.log(_DAMPED_TOKENS), (0, 1)))
    added = damping and damping * _ADDED_SHARE * float(columns.sums.sum())
    by_column = columns.powers(-2 * (_ROOT_COLUMN_POWER + damping * _ADDED_POWER), added)
    if settings.positions:
        by_column = np.where(columns.keys < settings.width, by_column, by_column * _POSITION_WEIGHT**2)
    return RootFactors(-2 * _ROOT_ROW_POWER, by_column)


def root(rows: Rows, columns: Columns, settings: Settings) -> Array:
    """About sqrt(count) / (row sum^0.35 * column sum^0.3), and 0.7 times that for a context in its exact place."""
    row_power, by_column = root_factors(columns, settings)
    values = _scaled(rows, columns, _row_sums(rows) ** row_power, by_column)
    return np.sqrt(values, out=values)


def pmi(rows: Rows, columns: Columns, settings: Settings) -> Array:
    """log2(p(context | word) / p(context) / shift), p(context) from smoothed sums. A zero count stays zero."""
    by_row = columns.total(settings.smoothing) / (_row_sums(rows) * settings.shift)
    values = _scaled(rows, columns, by_row, columns.powers(-settings.smoothing))
    return np.log2(values, out=values)


def ppmi(rows: Rows, columns: Columns, settings: Settings) -> Array:
    """max(PMI, 0)"""
    values = pmi(rows, columns, settings)
    return np.maximum(values, 0, out=values)


def tf_idf(rows: Rows, columns: Columns, _: Settings) -> Array:
    """count * log2(documents / documents with the word)"""
    idf = np.log2(columns.documents / _document_frequencies(rows, columns))
    return _scaled(rows, columns, idf, columns.powers(0.0))


def bm25(rows: Rows, columns: Columns, _: Settings) -> Array:
    """idf * count * (k1 + 1) / (count + k1 * (1 - b + b * length / mean length)), with Lucene's idf in nats."""
    relative_length = columns.sums / (columns.total() / columns.documents)
    saturating = _scaled(rows, columns, 1.0, 1 / (_BM25_K1 * (1 - _BM25_B + _BM25_B * relative_length)))
    with_word = _document_frequencies(rows, columns)
    idf = np.log1p((columns.documents - with_word + 0.5) / (with_word + 0.5))
    return np.repeat((idf * (_BM25_K1 + 1)).astype(np.float32), rows.sizes) * saturating / (1 + saturating)


WEIGHTINGS: dict[str, Callable[[Rows, Columns, Settings], Array]] = {
    "none": none,
    "log": log,
    "root": root,
    "pmi": pmi,
    "ppmi": ppmi,
    "tf": none,
    "tf-idf": tf_idf,
    "bm25": bm25,
}


def weigh(rows: Rows, columns: Columns, settings: Settings, floats: bool) -> Rows:
    """The weighted rows. Unlike counts, they may hold zeros."""
    if floats:  # these rows were learned, not counted, so they take no weighting
        values = as_floats(rows.values)
    else:
        values = WEIGHTINGS[settings.weighting](rows, columns, settings)
    return Rows(rows.starts, rows.columns, values)
