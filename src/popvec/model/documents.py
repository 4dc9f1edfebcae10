"""The job that turns a corpus into documents' vectors."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from popvec.model.options import reading_settings
from popvec.model.workspaces import corpus_for_model, open_workspace
from popvec.options.errors import InputError
from popvec.options.paths import Source
from popvec.options.wording import counted
from popvec.runtime.arrays import Array
from popvec.space.a_la_carte import REACH
from popvec.space.documents import embed_blocks, split_unknown
from popvec.space.embeddings import Embeddings
from popvec.space.vocabulary import NO_ROW
from popvec.store.columnar import Batch
from popvec.text.blocks import Tally, read_blocks, tokens_of_texts
from popvec.text.fields.metadata import folder_of
from popvec.text.fields.record_ids import RecordIds
from popvec.text.fields.values import other_fields
from popvec.text.finding import FoundText
from popvec.text.formats.known import FORMATS
from popvec.text.sources.parts import RecordRun

_OWN_COLUMNS = ("id", "_id", "known", "vector", "file")  # the id names the file


def embedded_batches(
    embeddings: Embeddings,
    source: Source,
    weights: str | None,
    plain: bool,
    options: Mapping[str, Any],
    ids: RecordIds | None = None,
    unseen: bool = False,
) -> Iterator[Batch]:
    """Documents' vectors, with each one's number of known words and, given `ids`, its id and its fields."""
    vocabulary = embeddings.vocabulary
    settings = reading_settings(replace(embeddings.settings, where=()), options)
    finds_joined_words = vocabulary.has_joined_words
    if finds_joined_words:
        settings = replace(settings, keep=("underscores",))
    pooling = embeddings.pooling(weights, plain)
    tally = Tally()
    waiting_ids = deque[str]()
    waiting_fields = deque[dict[str, str]]()
    field_names: list[str] | None = None
    total = without_known_words = 0

    def name_records(run: RecordRun) -> None:
        assert ids is not None
        waiting_ids.extend(ids.name(run).ids)
        first = run.fields[0]
        is_only_the_files = first.get("folder") == folder_of(str(first.get("file")))  # which the id holds already
        left_out = (*run.text_fields, "folder") if is_only_the_files else run.text_fields
        waiting_fields.extend(other_fields(fields, left_out) for fields in run.fields)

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
            guess = embeddings.guess_vectors if unseen and not plain else None
            for vectors, known in embed_blocks(blocks, vocabulary.rows_of_tokens, space, pooling, workspace, guess):
                total += len(known)
                without_known_words += int(np.sum(known == 0))
                records = [waiting_fields.popleft() for _ in known if ids]
                names = [
                    name for name in dict.fromkeys(chain.from_iterable(records)) if name.lower() not in _OWN_COLUMNS
                ]
                if field_names is None:
                    field_names = names
                for name in sorted(set(names).difference(field_names)):
                    progress.notice(f"The field {name!r} is left out, since none of the first documents has it.")
                columns = {name: [fields.get(name, "") for fields in records] for name in field_names}
                yield {"id": [waiting_ids.popleft() for _ in known if ids], "known": known, **columns}, vectors
        tally.report(progress)
        if not total:
            raise InputError(f"There is nothing to embed: {corpus.name} is empty.")
        if without_known_words:
            progress.notice(
                f"{counted(without_known_words, 'document')} of {total:,} had no word of the vocabulary, and got zeros."
            )


def vector_from_uses(embeddings: Embeddings, texts: list[str], word: str) -> Array:
    """From the words near each use. A text without the word, such as a definition, counts whole."""
    target, *documents = tokens_of_texts([word, *texts], embeddings.corpus_settings)
    windows = []
    for tokens in documents:
        rows = np.pad(embeddings.vocabulary.rows_in_any_case(tokens), REACH, constant_values=NO_ROW)
        starts = [at + REACH for at in range(len(tokens)) if target and tokens[at : at + len(target)] == target]
        for start in starts:
            rows[start : start + len(target)] = NO_ROW
        windows += [np.append(rows[start - REACH : start], rows[start + len(target) :][:REACH]) for start in starts]
        if not starts:  # each of its tokens counts as if it stood beside the word
            beside = np.full((len(rows), 2 * REACH), NO_ROW)
            beside[:, REACH] = rows
            windows += list(beside)
    if not np.any(np.array(windows) >= 0):
        raise InputError(f"The model has none of the words around {word!r} in these texts. Give more of them.")
    return embeddings.a_la_carte.of_uses(np.array(windows))


def _may_have_lemmas(corpus: FoundText) -> bool:
    formats = [FORMATS[part.format] for part in corpus.parts]
    has_kept_lemmas = any(kept.settings.layer != "form" for kept in corpus.kept)
    return has_kept_lemmas or any(format.annotated or format.members for format in formats)
