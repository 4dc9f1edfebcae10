"""Fields from a table that has a row for each document, such as each one's theme."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from popvec.corpus.cache import Cache
from popvec.corpus.collection import Collection
from popvec.options.errors import InputError
from popvec.options.wording import counted, some_of
from popvec.runtime.progress import Progress
from popvec.text.fields.values import cell_text, value_key
from popvec.text.formats.small_tables import table_records
from popvec.text.kept.fields import FieldKeeper

_OF_THE_ROW = ("id", "document", "length", "line", "checksum")
_MAY_BE_EDITED = 0.05  # the share of the documents
_FOLDERS = re.compile(r"^'|.*[/\\]")  # and the apostrophe that keeps a spreadsheet from running a cell


def with_fields_of_table(text: Collection, path: str, progress: Progress) -> Collection:
    """Rows are matched by id, whatever folder it names; and by their place in the input too, if ids come twice."""
    rows = [{str(name).strip(): cell_text(it) for name, it in row.items()} for _, row in table_records(Path(path))]
    (id_column,), (place_column,) = ([name for name in rows[0] if value_key(name) == key] for key in ("id", "document"))
    ids = [_FOLDERS.sub("", row[id_column]) for row in rows]
    own_ids, own_places = (_FOLDERS.sub("", id) for id in text.records.ids), text.records.positions.input_numbers
    if len(set(ids)) == len(ids):
        matched = list(map(dict(zip(ids, rows)).get, own_ids))
    else:
        by_both = {(id, row[place_column]): row for id, row in zip(ids, rows)}
        matched = list(map(by_both.get, zip(own_ids, map(str, own_places.tolist()))))

    # An id may be only a row's number. If the file has been sorted since, the lengths give that away.
    with_lengths = list(zip(matched, map(str, text.records.positions.lengths.tolist())))
    differ = [row["length"] != length for row, length in with_lengths if row and row.get("length")]
    if sum(differ) > _MAY_BE_EDITED * len(differ):
        raise InputError(
            f"{path} was made from other text: {sum(differ):,} of its rows are for documents of another length. "
            "The rows of the text may have been sorted or deleted since, or it was read in another way. Make it again.",
            path=path,
        )
    matched = [row if row and row.get("length", length) == length else None for row, length in with_lengths]

    lacking = np.flatnonzero(np.array([row is None for row in matched]) & (text.lengths > 0))
    such_as = some_of([text.records.ids[record] for record in lacking[:3]])
    if len(lacking) == np.count_nonzero(text.lengths):
        raise InputError(
            f"{path} has a row for none of these documents: its ids are like {rows[0][id_column]}, and theirs like "
            f"{such_as}. Give the text that it was made from, read in the same way.",
            path=path,
        )
    if len(lacking):
        progress.notice(f"{path} has no row for {counted(len(lacking), 'document')}, such as {such_as}.")

    names, keeper = [name for name in rows[0] if value_key(name) not in _OF_THE_ROW], FieldKeeper(None)
    keeper.add([{name: (row or {}).get(name, "") for name in names} for row in matched], ())
    added = keeper.finished()
    for name in added.keys() & {"theme", "theme_words"}:
        added[name].divides = False  # documents of one theme are alike by construction, and that makes it no unit
    kept = {name: field for name, field in text.text.fields.items() if value_key(name) not in map(value_key, added)}
    if "theme" in added and len(kept) < len(text.text.fields):
        replaced = [name for name in text.text.fields if name not in kept]
        progress.notice(f"The text's own field {some_of(replaced)} is replaced by that of {path}.")
    joined = replace(text.text, fields=kept | added, field_names=list(dict.fromkeys([*text.text.field_names, *added])))
    return Collection(joined, text.stream, text.corpora, Cache())
