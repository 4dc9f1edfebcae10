"""Reading text into a collection."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from popvec.base.keywords import given_settings
from popvec.base.paths import Source
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.collection.collection import Collection, TokenStream
from popvec.collection.columns import ColumnReader
from popvec.collection.records import Records
from popvec.model.model import Model
from popvec.model.options import build_settings
from popvec.text.blocks import Tally, read_blocks
from popvec.text.corpus import find_corpus
from popvec.text.fields.record_ids import RecordIds
from popvec.text.fields.values import other_fields
from popvec.text.sources.parts import RecordRun
from popvec.text.tokens.languages import UNSPACED
from popvec.text.tokens.tokenise import Block

_RECORD_BYTES = 100  # of those that count against a stage's share of memory


def text_settings(options: Mapping[str, Any], model: Model | None) -> Settings:
    """For text that is analysed by itself. Given a model, it is cut into tokens as that was, unless options differ."""
    given = given_settings(options, "read", "tokenise")
    settings = build_settings(given)
    if model is None:
        return settings
    inherited = model.embeddings.corpus_settings.of_stages("tokenise")
    if settings.language in UNSPACED and not model.embeddings.settings.adapts:
        inherited["tokens"] = "icu"
    return settings.changed({name: value for name, value in inherited.items() if name not in given})


def read_collection(
    sources: Sequence[Source],
    settings: Settings,
    workspace: Workspace,
    fields: Sequence[str | tuple[str, ...] | None] = (),
    *,
    id_field: str | None = None,
    watch_other_fields: bool = False,
    split_is_inherited: bool = False,
    all_fields: list[dict[str, str]] | None = None,
) -> Collection:
    """`fields` are kept as `columns`. Of a tuple of names, the first that a record has is kept, under the first.

    Each record's fields are also added to `all_fields`, if that is given.
    """
    wanted = [(names,) if isinstance(names, str) else names for names in fields if names]
    columns = ColumnReader(wanted, watch_other_fields, settings.field)
    records, ids = Records(workspace.spool()), RecordIds(id_field)
    records_before = [0]

    def on_records(run: RecordRun) -> None:
        named = ids.name(run)
        records.add_run(run, named)
        columns.add(run.fields, named.first_place)
        if all_fields is not None:
            all_fields.extend(other_fields(fields, settings.field) for fields in run.fields)

    def blocks() -> Iterator[Block]:
        for source in sources:
            corpus, tally = find_corpus(source, settings, workspace.progress), Tally()
            corpus.split_is_inherited = split_is_inherited
            with workspace.progress.stage("Reading", corpus.size) as advance:
                for block in read_blocks(corpus, settings, workspace, tally, advance, on_records, records.add_text):
                    workspace.budget.check_stage(
                        len(records) * _RECORD_BYTES, f"Keeping over {len(records):,} documents", "give fewer"
                    )
                    yield block
            tally.check(corpus, workspace.progress)
            records_before.append(len(records))

    stream = TokenStream.of(blocks(), workspace)
    corpora = np.repeat(np.arange(len(sources), dtype=np.int8), np.diff(records_before))
    collection = Collection(settings, stream, records, corpora, columns.wanted_columns(), columns.other_columns())
    if settings.phrase_threshold is not None:
        return collection.with_found_phrases(workspace)
    return collection
