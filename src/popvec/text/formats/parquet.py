"""Parquet, a batch of rows at a time."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from popvec.options.errors import InputError, require
from popvec.text.fields.values import find_field
from popvec.text.formats.records import Record, no_text, text_of
from popvec.text.sources.parts import Fields, Part, Place, Reading
from popvec.text.sources.streams import seekable


def parquet_rows(part: Part, reading: Reading, wanted: tuple[str, ...] = ()) -> Iterator[Fields]:
    """Each row's fields. Where no other field is needed, only the `wanted` columns are read."""
    arrow = require("pyarrow", "parquet")
    parquet = require("pyarrow.parquet", "parquet")
    with seekable(part) as file:
        try:
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            columns: list[str] | None = [find_field(name, table.schema_arrow.names) for name in wanted]
            if not wanted or reading.settings.where or reading.settings.group_by or reading.on_records:
                columns = None  # all of them
            for batch in table.iter_batches(512, columns=columns, use_threads=False):
                reading.advance(part.size * len(batch) / table.metadata.num_rows)
                yield from batch.to_pylist()
        except (arrow.ArrowException, UnicodeError) as error:
            raise InputError(
                f"{part.name} cannot be read as Parquet ({error}). Copy or write it again.", path=part.name
            ) from error


def read_parquet(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each row."""
    # A partitioned data set keeps a column's value in the name of a folder, like party=Whig.
    folders = [name.partition("=") for name in re.split(r"[/\\]", part.name)[:-1] if "=" in name]
    partition = {name: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, _, value in folders}
    try:
        for fields in parquet_rows(part, reading, reading.settings.field):
            if partition:
                fields = {**partition, **fields}
            yield Record(text_of(fields, reading.settings.field), fields)
    except LookupError as error:
        raise no_text(Place(part.name), error) from error
