"""Word vectors that learn from a sentence encoder, so that their sum over a text is near the encoder's vector for it.

Each word starts from the encoder's vector for it alone, joined with the corpus's own. Two ridge regressions on a sample
of the corpus's texts then correct them. The constants are tuned on Banking77, Stack Overflow, Cranfield and CISI.
"""

import math
import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import scipy.linalg
import scipy.sparse

from popvec.corpus.collection import Collection
from popvec.derive.vectors import Vectors
from popvec.options.errors import InputError
from popvec.options.presets import choose_settings
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, normalised, spans
from popvec.runtime.blas import one_blas_thread
from popvec.runtime.workspace import Workspace
from popvec.text.blocks import tokens_of_texts
from popvec.text.tokens.normalise import JOINED_BY
from popvec.uses.encoder import Encoder

# These bound the encoder's work.
_MOST_CORPUS_WORDS = 100_000
_MOST_ENCODER_WORDS = 30_000
_MOST_PASSAGES, _MOST_PASSAGE_TOKENS = 6000, 300_000
_MOST_SENTENCES, _MOST_SENTENCE_CHARACTERS = 2000, 300_000

_OWN_SHARES = {2_000_000: 0.5, 50_000_000: 1.0}  # of the corpus's own vectors, by its tokens
_KEPT_OF_START = 0.6
_FREEDOM_POWER = 1.5
_PENALTY = 0.5  # for each text, in units of its own squared length as a row of the regression
_SENTENCE_PENALTY = 1.0  # a sentence that was cut out counts for less than a whole document
_LEAST_SCRIPT_SHARE = 0.01
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])")
_LEAST_SENTENCE = 20  # characters
_ROWS = 1024


def taught_vectors(encoder: Encoder, text: Collection, min_count: int, workspace: Workspace) -> Vectors:
    """For the corpus's words and the encoder's own. A vector's length is its word's weight in a document."""
    frequencies = _vocabulary(encoder, text, min_count, workspace)
    words, counts = list(frequencies), np.array(list(frequencies.values()), np.int64)
    passages = _sampled_passages(text, encoder.longest_text)
    sentences = _sampled_sentences(passages)
    texts = [*(word.replace(JOINED_BY, " ") for word in words), *passages, *sentences]
    with workspace.progress.stage("Encoding", sum(map(len, texts))) as advance:
        dim = encoder.encode_texts(texts[:1], workspace, lambda _: None).shape[1]
        size = 4 * (5 * dim * len(texts) + (len(texts) - len(words)) ** 2)
        workspace.budget.check_whole(size, f"Teaching {len(words):,} words", f"raise {option('min_count')}")
        of_words, of_texts = np.split(encoder.encode_texts(texts, workspace, advance), [len(words)])

    with workspace.progress.stage("Learning"), one_blas_thread():
        weights = np.log((text.lengths.sum() + 1) / np.maximum(counts, 1), dtype=np.float32)
        weights /= weights.max()
        directions = _with_own_vectors(_centred(of_words), words, text, workspace)
        average_word = (weights * counts / (weights @ counts + 1)).astype(np.float32) @ directions
        uses, wanted = _uses(texts[len(words) :], words, text), _centred(of_texts)
        start = _mapped(weights[:, None] * (directions - average_word), uses, wanted)
        penalties = np.repeat([_PENALTY, _SENTENCE_PENALTY], [len(passages), len(sentences)])
        rows = _corrected(start, weights**_FREEDOM_POWER, uses, wanted, penalties)
    return Vectors(words, counts, dim, rows)


def _centred(vectors: Array) -> Array:
    """At length 1, without what all share. A few vectors say little of what that is."""
    directions = normalised(vectors)
    return normalised(directions - directions.sum(axis=0) / np.float32(len(directions) + 1))


def _vocabulary(encoder: Encoder, text: Collection, min_count: int, workspace: Workspace) -> dict[str, int]:
    """Each word's frequency, by falling frequency and then by text."""
    in_text = dict(zip(text.words.strings(), text.frequencies.tolist()))
    own = sorted((word for word, count in in_text.items() if count >= min_count), key=lambda word: -in_text[word])
    if len(own) > _MOST_CORPUS_WORDS:
        workspace.progress.notice(
            f"Of the {counted(len(own), 'word')} with {counted(min_count, 'use')}, the commonest "
            f"{_MOST_CORPUS_WORDS:,} got a vector."
        )
    # A multilingual encoder has many words in scripts that this text is not written in.
    by_script = Counter[str]()
    for word, count in in_text.items():
        by_script[_script(word)] += count
    scripts = {
        "DIGIT",
        *(name for name, count in by_script.items() if count >= _LEAST_SCRIPT_SHARE * by_script.total()),
    }
    spelled = (tokens[0] for tokens in tokens_of_texts(encoder.whole_words(), text.settings) if len(tokens) == 1)
    encoders = [word for word in dict.fromkeys(spelled) if _script(word) in scripts][:_MOST_ENCODER_WORDS]
    words = {word: in_text.get(word, 0) for word in (*own[:_MOST_CORPUS_WORDS], *encoders)}
    if not words:
        raise InputError(
            f"No word occurs {counted(min_count, 'time')}. Lower {option('min_count')}, or give more text."
        )
    return dict(sorted(words.items(), key=lambda item: (-item[1], item[0])))


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _sampled_passages(text: Collection, longest: int) -> list[str]:
    """Documents at random. One with more tokens than the encoder takes is several passages."""
    pieces = -(-text.lengths // longest)
    share = min(1, _MOST_PASSAGES / pieces.sum(), _MOST_PASSAGE_TOKENS / text.lengths.sum())
    random, passages = np.random.default_rng(0), []
    wanted = np.diff(np.floor(np.cumsum(pieces * share) + 1e-6), prepend=0).astype(np.int64)
    for record in np.flatnonzero(wanted).tolist():
        whole = text.records.beginning(record, int(text.records.positions.lengths[record]))
        even_cuts = np.linspace(0, len(whole), pieces[record] + 1).astype(int).tolist()
        cuts = [cut and max(cut, whole.find(" ", cut, cut + 30)) for cut in even_cuts]  # at a space, if one is near
        own = [whole[start:stop].strip() for start, stop in pairwise(cuts)]
        passages += [own[at] for at in random.permutation(len(own))[: wanted[record]]]
    return list(dict.fromkeys(passages))


def _sampled_sentences(passages: list[str]) -> list[str]:
    """Short texts teach what a query is like, in a corpus of long ones."""
    cut = {part for passage in passages for part in _SENTENCE_END.split(passage) if len(part) >= _LEAST_SENTENCE}
    sentences = sorted(cut.difference(passages))
    sentences = [sentences[at] for at in np.random.default_rng(0).permutation(len(sentences))[:_MOST_SENTENCES]]
    return sentences[: np.searchsorted(np.cumsum(list(map(len, sentences))), _MOST_SENTENCE_CHARACTERS)]


def _with_own_vectors(of_encoder: Array, words: list[str], text: Collection, workspace: Workspace) -> Array:
    """Add the vectors of the corpus's default model, turned to lie nearest to these (orthogonal Procrustes)."""
    default = choose_settings({"dim": of_encoder.shape[1]}).changed(text.settings.of_stages("tokenise"))
    try:
        model = text.model_of(text.lengths > 0, default, workspace)
    except InputError:  # its documents are too few or too short to give contexts
        return of_encoder
    rows = model.vocabulary.rows_of_tokens(words)
    shared = np.flatnonzero(rows >= 0)
    if len(shared) <= model.dim:  # so few could be turned to fit anything
        return of_encoder
    own = normalised(model.vectors[rows[shared]])
    left, _, right = np.linalg.svd(own.T @ of_encoder[shared], full_matrices=False)
    share = np.interp(math.log(text.lengths.sum()), np.log(list(_OWN_SHARES)), list(_OWN_SHARES.values()))
    of_encoder[shared] = normalised(of_encoder[shared] + own @ (np.float32(share) * left @ right))
    return of_encoder


def _uses(texts: list[str], words: list[str], text: Collection) -> scipy.sparse.csr_array:
    """How often each text has each word."""
    columns = {word: column for column, word in enumerate(words)}
    pairs = [
        (row, columns[token])
        for row, tokens in enumerate(tokens_of_texts(texts, text.settings))
        for token in tokens
        if token in columns
    ]
    places = np.array(pairs, np.int32).reshape(-1, 2).T
    return scipy.sparse.csr_array((np.ones(len(pairs), np.float32), tuple(places)), (len(texts), len(words)))


def _mapped(rows: Array, uses: scipy.sparse.csr_array, wanted: Array) -> Array:
    """After one linear map, drawn towards no change. It helps even the words that the sample lacks."""
    sums = normalised(uses @ rows)
    pull = (1 + len(sums) / rows.shape[1]) * np.eye(rows.shape[1], dtype=np.float32)
    return rows @ np.linalg.solve(sums.T @ sums + pull, sums.T @ wanted + _KEPT_OF_START * pull)


def _corrected(start: Array, freedom: Array, uses: scipy.sparse.csr_array, wanted: Array, penalties: Array) -> Array:
    """Ridge regression of the `wanted` vectors on the texts' words, in its dual form, since the texts are the fewer.

    A word's `freedom` is the variance of its correction, which is slight for a common word.
    """
    sums = uses @ start
    lengths = np.maximum(np.linalg.norm(sums, axis=1), np.float32(1e-3))
    uses = scipy.sparse.diags_array(1 / lengths) @ uses
    shares = (uses @ scipy.sparse.diags_array(freedom)).T.tocsr()
    kernel = np.empty((len(sums), len(sums)), np.float32)
    for span in spans(len(sums), _ROWS):
        kernel[span] = (uses[span] @ shares).toarray()
    diagonal = kernel.diagonal()
    np.fill_diagonal(kernel, np.where(diagonal > 0, diagonal * (1 + penalties), 1))
    factor = scipy.linalg.cho_factor(kernel.T, overwrite_a=True, check_finite=False)
    missed = wanted - _KEPT_OF_START * sums / lengths[:, None]
    return _KEPT_OF_START * start + shares @ scipy.linalg.cho_solve(factor, missed, check_finite=False)
