"""The job that turns a corpus into documents' vectors."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.paths import Source
from popvec.base.progress import Progress, counted, notices_shown
from popvec.base.workspace import Workspace
from popvec.options import reading_settings
from popvec.space.documents import embed_blocks, word_weights
from popvec.space.lexicon import Lexicon
from popvec.store.columnar import Batch
from popvec.text.blocks import Tally, read_blocks
from popvec.text.corpus import find_corpus
from popvec.text.formats import FORMATS
from popvec.text.record_ids import RecordIds


def embedded_batches(
    lexicon: Lexicon,
    source: Source,
    weights: str,
    plain: bool,
    id_field: str | None,
    with_ids: bool,
    options: Mapping[str, Any],
) -> Iterator[Batch]:
    settings, tally, ids = reading_settings(replace(lexicon._settings, where=()), options), Tally(), RecordIds(id_field)
    by_word = word_weights(weights, lexicon._vectors.arrays.get("frequencies"), len(lexicon))
    progress, total, unknown = Progress(bool(options.get("progress"))), 0, 0
    with ExitStack() as stack:
        if progress.shown:
            stack.enter_context(notices_shown())
        workspace = stack.enter_context(Workspace(options.get("threads"), progress=progress))
        corpus = find_corpus(source, settings, progress)
        if settings.layer != "form" and not any(
            FORMATS[p.format].annotated or FORMATS[p.format].members for p in corpus.parts
        ):
            settings = replace(settings, layer="form")
            progress.notice(
                "The model's words are lemmas and this text has none, so its inflected words are not found."
            )
        advance = stack.enter_context(progress.stage("Embedding", corpus.size))
        blocks = read_blocks(corpus, settings, workspace, tally, advance, ids.add if with_ids else None)
        for vectors, known in embed_blocks(blocks, lexicon._rows_of_tokens, lexicon._space(plain), by_word, workspace):
            names: list[str] | Array = [ids.waiting.popleft() for _ in known] if with_ids else np.empty(0)
            total, unknown = total + len(known), unknown + int(np.sum(known == 0))
            yield {"id": names, "known": known}, vectors
        tally.report(progress)
        if not total:
            raise InputError(f"There is nothing to embed: {corpus.name} is empty.")
        if unknown:
            progress.notice(
                f"{counted(unknown, 'document')} of {total:,} had no word of the vocabulary, and got zeros."
            )
