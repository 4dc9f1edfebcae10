"""The job that turns a corpus into documents' vectors."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from popvec.base.errors import InputError
from popvec.base.paths import Source
from popvec.base.progress import counted
from popvec.model.options import reading_settings
from popvec.model.workspaces import corpus_for_model, open_workspace
from popvec.space.documents import embed_blocks, split_unknown, word_weights
from popvec.space.embeddings import Embeddings
from popvec.store.columnar import Batch
from popvec.text.blocks import Tally, read_blocks
from popvec.text.corpus import Corpus
from popvec.text.fields.record_ids import RecordIds
from popvec.text.formats.known import FORMATS
from popvec.text.sources.parts import RecordRun


def embedded_batches(
    embeddings: Embeddings,
    source: Source,
    weights: str,
    plain: bool,
    options: Mapping[str, Any],
    ids: RecordIds | None = None,
) -> Iterator[Batch]:
    """Documents' vectors, with each one's number of known words and, given `ids`, its id."""
    vocabulary = embeddings.vocabulary
    settings = reading_settings(replace(embeddings.settings, where=()), options)
    finds_joined_words = vocabulary.has_joined_words
    if finds_joined_words:
        settings = replace(settings, keep=("underscores",))
    by_word = word_weights(weights, vocabulary.frequencies, len(vocabulary))
    tally = Tally()
    waiting_ids = deque[str]()
    total = without_known_words = 0

    def name_records(run: RecordRun) -> None:
        assert ids is not None
        waiting_ids.extend(ids.name(run).ids)

    with open_workspace(options) as workspace:
        progress = workspace.progress
        corpus = corpus_for_model(source, settings, options, progress)
        if settings.layer != "form" and not _may_have_lemmas(corpus):
            settings = replace(settings, layer="form")
            progress.notice(
                "The model's words are lemmas and this text has none, so its inflected words are not found."
            )
        with progress.stage("Embedding", corpus.size) as advance:
            blocks = read_blocks(corpus, settings, workspace, tally, advance, name_records if ids else None)
            if finds_joined_words:
                blocks = (split_unknown(block, vocabulary.rows_of_tokens) for block in blocks)
            space = embeddings.space(plain)
            for vectors, known in embed_blocks(blocks, vocabulary.rows_of_tokens, space, by_word, workspace):
                total += len(known)
                without_known_words += int(np.sum(known == 0))
                yield {"id": [waiting_ids.popleft() for _ in known if ids], "known": known}, vectors
        tally.report(progress)
        if not total:
            raise InputError(f"There is nothing to embed: {corpus.name} is empty.")
        if without_known_words:
            progress.notice(
                f"{counted(without_known_words, 'document')} of {total:,} had no word of the vocabulary, and got zeros."
            )


def _may_have_lemmas(corpus: Corpus) -> bool:
    formats = [FORMATS[part.format] for part in corpus.parts]
    return any(format.annotated or format.members for format in formats)
