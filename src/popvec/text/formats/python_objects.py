"""Documents from Python: texts, token lists and records, in any iterable, column or data frame."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from popvec.options.errors import InputError
from popvec.runtime.arrays import Array, spans
from popvec.text.fields.values import first_field, is_blank
from popvec.text.formats.records import Record, as_tokens, no_text, text_of
from popvec.text.formats.text_field import SAMPLED_RECORDS, choose_text_field
from popvec.text.sources.parts import Place, Reading


def rows_of(source: Any) -> Iterable[Any]:
    """A data frame's rows as dicts, since iterating over it would give its columns. Anything else as it is."""
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "iu":
        return _rows_of_ids(source)
    if hasattr(source, "iter_rows"):  # Polars
        return source.iter_rows(named=True)
    if hasattr(source, "itertuples"):  # pandas
        return (dict(zip(source.columns, row)) for row in source.itertuples(index=False, name=None))
    if hasattr(source, "to_batches"):  # Arrow
        return (row for batch in source.to_batches(1024) for row in batch.to_pylist())
    return source


def _rows_of_ids(ids: Array) -> Iterator[list[str]]:
    """Each distinct id is spelled once for many rows, and not once for each of its uses."""
    for span in spans(len(ids), 1 + (1 << 20) // max(1, ids.shape[1])):
        distinct, places = np.unique(ids[span], return_inverse=True)
        yield from distinct.astype(str).astype(object)[places].tolist()


def python_records(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """A record for each text, list of tokens or mapping. A missing value is an empty document."""
    items = iter(items)
    first = list(islice(items, 1))
    if first and isinstance(first[0], Mapping) and not first_field(reading.text_fields, tuple(first[0])):
        first += islice(items, SAMPLED_RECORDS)
        choose_text_field((item for item in first if isinstance(item, Mapping)), Place("the input"), reading)
    for number, item in enumerate(chain(first, items), 1):
        if hasattr(item, "as_py"):  # a scalar of Arrow's
            item = item.as_py()
        if isinstance(item, str):
            yield Record(item, {})
        elif is_blank(item):
            yield Record("", {})
        elif isinstance(item, Mapping):
            try:
                yield Record(text_of(item, reading.text_fields), item)
            except LookupError as error:
                raise no_text(Place(f"Document {number}"), error) from error
        else:
            yield Record(_tokens(item, number), {})


def _tokens(item: Any, number: int) -> list[str]:
    try:
        if not isinstance(item, Iterable) or isinstance(item, bytes | bytearray):
            raise TypeError(type(item).__name__)
        return as_tokens(item)
    except TypeError as error:
        raise InputError(
            f"Document {number} holds a value of type {error}. "
            "Give each document as a str, or as a list of tokens that are str or whole numbers."
        ) from None
