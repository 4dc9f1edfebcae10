"""Parquet, a batch of rows at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast
from urllib.parse import unquote

import numpy as np

from popvec.options.errors import InputError, require
from popvec.runtime.arrays import Array
from popvec.text.fields.values import find_field, first_field
from popvec.text.formats.bulk import Batch, joined
from popvec.text.formats.records import Record, no_text, text_of
from popvec.text.formats.text_field import SAMPLED_RECORDS, choose_text_field
from popvec.text.sources.columns import Columns
from popvec.text.sources.parts import Fields, Part, Place, Reading
from popvec.text.sources.streams import made_ahead, seekable

_BATCH_BYTES = 1 << 20
_MOST_ROWS = 512  # a file tells only its rows' encoded size, and texts that repeat are stored once
_LONGEST_TEXT = 1 << 18  # bytes; a longer one is cut into pieces


def parquet_rows(part: Part, reading: Reading) -> Iterator[Fields]:
    """Each row's fields."""
    with _explained(part):
        for rows in _row_batches(part, reading):
            yield from rows.to_pylist()


def read_parquet(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each row."""
    return cast(Iterator[Record], parquet_in_bulk(part, reading, may_batch=False))


def parquet_in_bulk(part: Part, reading: Reading, may_batch: bool = True) -> Iterator[Record | Batch]:
    """The same records, in batches where their text is plain strings."""
    # A partitioned data set keeps a column's value in the name of a folder, like party=Whig.
    folders = [name.partition("=") for name in re.split(r"[/\\]", part.name)[:-1] if "=" in name]
    partition = {name: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, _, value in folders}
    with _explained(part):
        for rows in _row_batches(part, reading):
            wanted = reading.text_fields
            text = _text_of_rows(rows, wanted) if may_batch else None
            if text is not None:
                columns = {
                    name: partial(_values, column, part) for name, column in zip(rows.schema.names, rows.columns)
                }
                yield Batch(text, Columns(len(rows), columns, partition), [0] * len(rows))
                continue
            for fields in rows.to_pylist():
                fields = {**partition, **fields}
                yield Record(text_of(fields, wanted), fields)


def _values(column: Any, part: Part) -> list[Any]:
    with _explained(part):
        return column.to_pylist()


@contextmanager
def _explained(part: Part) -> Iterator[None]:
    arrow = require("pyarrow", "parquet")
    try:
        yield
    except (arrow.ArrowException, UnicodeError, OverflowError) as error:
        raise InputError(
            f"{part.name} cannot be read as Parquet ({error}). Copy or write it again.", path=part.name
        ) from error
    except LookupError as error:
        raise no_text(Place(part.name), error) from error


def _row_batches(part: Part, reading: Reading) -> Iterator[Any]:
    """Arrow's batches of rows. Where no other field is needed, only the columns of the text are read."""
    parquet = require("pyarrow.parquet", "parquet")
    with seekable(part) as file:
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = table.schema_arrow.names
        if reading.may_choose_field and not first_field(reading.text_fields, tuple(names)) and table.metadata.num_rows:
            choose_text_field(next(table.iter_batches(SAMPLED_RECORDS)).to_pylist(), Place(part.name), reading)
        wanted = reading.text_fields
        columns: list[str] | None = [
            first_field((name, name.partition(".")[0]), tuple(names)) or find_field(name, names) for name in wanted
        ]
        if not wanted or reading.settings.where or reading.settings.group_by or reading.on_records:
            columns = None  # all of them
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        row_bytes = max((group.total_byte_size / max(group.num_rows, 1) for group in groups), default=1)
        count = int(np.clip(_BATCH_BYTES / max(row_bytes, 1), 1, _MOST_ROWS))
        for rows in made_ahead(table.iter_batches(count, columns=columns, use_threads=False), 2):
            reading.advance(part.size * len(rows) / table.metadata.num_rows)
            yield rows


def _text_of_rows(rows: Any, wanted: tuple[str, ...]) -> Array | None:
    """The rows' texts, each with END_OF_DOCUMENT after it; or None unless all are short strings of valid UTF-8."""
    from popvec.text.formats import table_kernels

    arrow = require("pyarrow", "parquet")
    if any("struct<" in str(kind) for kind in rows.schema.types):  # its fields are found by their paths
        return None
    buffers, spans, size = [], [], 0
    for name in wanted:
        column = rows.column(rows.schema.names.index(find_field(name, rows.schema.names)))
        width = {arrow.string(): 4, arrow.large_string(): 8}.get(column.type)  # of an offset, in bytes
        if not width or not len(column) or (column.null_count and len(wanted) > 1):
            return None
        try:
            column.validate(full=True)
        except arrow.ArrowInvalid:
            return None
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, f"i{width}", len(column) + 1, column.offset * width)
        if np.diff(bounds).max() > _LONGEST_TEXT:
            return None
        spans.append(size + np.column_stack([bounds[:-1], bounds[1:]]).astype(np.int64))
        buffers.append(np.frombuffer(data or b"", np.uint8))
        size += len(buffers[-1])
    return joined(np.concatenate(buffers), np.stack(spans), table_kernels.AS_THEY_STAND)
