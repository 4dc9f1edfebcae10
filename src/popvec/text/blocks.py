"""A corpus as a stream of blocks, tokenised on all threads."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from popvec.options.errors import InputError
from popvec.options.settings import Settings
from popvec.options.wording import counted, option, some_of, worded
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Advance, Progress
from popvec.runtime.workspace import Workspace
from popvec.text.chunks import corpus_chunks
from popvec.text.finding import FoundText
from popvec.text.sources.parts import Reading, RecordRun
from popvec.text.text_keys import Documents, Runs
from popvec.text.tokens.normalise import LONGEST_WORD
from popvec.text.tokens.phrases import PhraseJoiner
from popvec.text.tokens.tokenise import END, END_OF_DOCUMENT, END_OF_TOKEN, PADDING, Block, Chunk, Skipped, tokenise

_SAMPLE_BYTES = 8192
BLOCK_BYTES = 1 << 23
_FIRST_BLOCK_BYTES = 1 << 20
_LONE_SHARE_NOTED = 0.5
_LONE_SHARE_REFUSED = 0.9


def advice_on(chunk: Chunk, settings: Settings) -> Iterator[str]:
    """A notice for each sign."""
    sample = chunk.data[:_SAMPLE_BYTES]
    if not settings.keep_case and _has_ids_in_both_cases(sample):
        yield (
            "Many tokens look like ids, and ids that differ only in letter case are counted as one. "
            f"To keep them apart, pass {option('preset', 'ids')} or {option('keep_case', True)}."
        )
    if chunk.tokens_given and _has_more_spaces_than_tokens(sample) and not settings.baskets:
        yield (
            "A list is taken as one document's tokens, but most of these hold spaces. "
            "If they are sentences, join each list into one text."
        )


def _has_more_spaces_than_tokens(sample: bytes) -> bool:
    tokens = sample.count(END_OF_TOKEN) + sample.count(END_OF_DOCUMENT) - len(PADDING)
    return sample.count(b" ") > max(1, tokens)


def _has_ids_in_both_cases(sample: bytes) -> bool:
    tokens = re.findall(rb"[A-Za-z0-9]+", sample)
    ids = [token for token in tokens if not token.isalpha() and not token.isdigit()]
    return 2 * len(ids) > len(tokens) and any(token != token.lower() and token != token.upper() for token in ids)


@dataclass
class Tally:
    """Counts of the tokens and records that were read, and of those that were skipped."""

    tokens: int = 0
    documents: int = 0
    empty_records: int = 0
    long_words: int = 0
    long_word_example: str = ""
    lone_tokens: int = 0  # tokens that are a whole document, and so have no word near them
    left_out: int = 0  # records and plain files that `where` did not take
    left_out_values: Counter[str] = field(default_factory=Counter)
    text_keys: list[Array] = field(default_factory=list)  # of the documents, a block at a time

    def add(self, other: "Tally") -> None:
        """Add another tally's counts to these."""
        for name in (
            "tokens",
            "documents",
            "empty_records",
            "long_words",
            "lone_tokens",
            "left_out",
            "left_out_values",
        ):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.text_keys += other.text_keys
        self.long_word_example = self.long_word_example or other.long_word_example

    def check(self, corpus: FoundText, progress: Progress) -> None:
        """Report what was skipped, and refuse a corpus without tokens."""
        self.report(progress)
        if not self.tokens:
            cause = "is empty"
            if self.empty_records:
                cause = f"has no tokens in its {counted(self.empty_records, 'record')}"
            if self.long_words:
                cause += f", but for {counted(self.long_words, 'over-long word')}"
            raise InputError(
                f"There is no text to count: {corpus.name} {cause}. Check the input, and {option('field')} if it has "
                "fields."
            )

    def check_contexts(self, progress: Progress, may_refuse: bool) -> None:
        """Warn or refuse if most documents are a single token, since a window around it holds no other word."""
        share = self.lone_tokens / max(self.tokens, 1)
        problem = f"{share:.0%} of the tokens stand in documents of a single token, and so have no context."
        remedy = worded(
            library="Give one book's tokens as [tokens], and sentences as str. "
            "For a file with a word on each line, pass `split='paragraph'` or `split='file'`.",
            command="For a file with a word on each line, use --split paragraph or --split file.",
        )
        if share > _LONE_SHARE_REFUSED and may_refuse:
            raise InputError(f"{problem} {remedy}")
        if share > _LONE_SHARE_NOTED:
            progress.notice(f"{problem} {remedy}")

    def report(self, progress: Progress) -> None:
        """Give notices of what was skipped, and refuse a corpus of which `where` took nothing."""
        if self.long_words:
            progress.notice(
                f"Skipped {counted(self.long_words, 'word')} longer than {LONGEST_WORD:,} bytes, "
                f"such as {self.long_word_example!r}..."
            )
        values_seen = some_of([value for value, _ in self.left_out_values.most_common()], 8)
        if self.left_out and not self.documents and not self.empty_records:
            raise InputError(
                f"Nothing passes {option('where')}. The input has: {values_seen}. Check the field and its value. "
                f"Fields that are in a table of their own need {option('metadata')}."
            )
        if self.left_out:
            progress.notice(
                f"{option('where')} left out {self.left_out:,} of the records or plain files, "
                f"which have: {values_seen}."
            )


def read_blocks(
    corpus: FoundText,
    settings: Settings,
    workspace: Workspace,
    tally: Tally,
    advance: Advance = lambda _: None,
    on_records: Callable[[RecordRun], None] | None = None,
    on_text: Callable[[Chunk], object] | None = None,
) -> Iterator[Block]:
    """The corpus as blocks of token ids, with what was read and skipped counted in `tally`.

    Every record ends with an END, even an empty one. `on_records` is called for a record before its END comes.
    """
    reading = Reading(settings, workspace.progress, advance, on_records, on_text, corpus.split_is_inherited)
    reading.threads = workspace.threads
    return with_phrases(_tokenised(corpus, reading, workspace, tally), settings, tally)


def with_phrases(blocks: Iterable[Block], settings: Settings, tally: Tally) -> Iterator[Block]:
    """The blocks with each phrase of the settings joined into one token."""
    if not settings.phrases:
        yield from blocks
        return
    joiner = PhraseJoiner(settings.phrases)
    for block in blocks:
        joined = joiner.join(block)
        tally.tokens -= len(block.ids) - len(joined.ids)
        yield joined


def _tokenised(corpus: FoundText, reading: Reading, workspace: Workspace, tally: Tally) -> Iterator[Block]:
    # Text of distinct short words swells twentyfold in the tokeniser.
    size = min(BLOCK_BYTES, workspace.budget.free // (256 * workspace.threads))
    chunks = _with_notices(packed(corpus_chunks(corpus, reading), size), reading)
    documents = Documents()
    for block, skipped, runs in workspace.local(_with_runs, ((chunk, reading.settings) for chunk in chunks)):
        lengths, keys = documents.closed_by(runs)
        tally.add(
            Tally(
                tokens=len(block.ids) - len(lengths),
                documents=int(np.count_nonzero(lengths)),
                empty_records=int(np.count_nonzero(lengths == 0)),
                long_words=skipped.tokens,
                long_word_example=skipped.example,
                lone_tokens=int(np.count_nonzero(lengths == 1)),
                text_keys=[keys],
            )
        )
        if len(block.ids):
            yield block
    tally.add(Tally(left_out=reading.left_out, left_out_values=reading.seen_values))


def _with_runs(chunk: Chunk, settings: Settings) -> tuple[Block, Skipped, Runs]:
    block, skipped = tokenise(chunk, settings)
    return block, skipped, Runs.of(block)


def _with_notices(chunks: Iterable[Chunk], reading: Reading) -> Iterator[Chunk]:
    """Pass the chunks on, with a notice if their text seems to need other settings."""
    for chunk in chunks:
        if reading.on_text:
            reading.on_text(chunk._replace(data=chunk.data.removesuffix(PADDING)))
        for advice in advice_on(chunk, reading.settings):
            reading.progress.notice(advice)
        yield chunk


def documents(blocks: Iterable[Block]) -> Iterator[tuple[list[str], bool]]:
    """Runs of tokens, each with whether it ends its document. A long document comes in several."""
    for block in blocks:
        tokens = np.array([*block.words.strings(), ""], object)[block.ids].tolist()
        start = 0
        for end in np.flatnonzero(block.ids == END).tolist():
            yield tokens[start:end], True
            start = end + 1
        if start < len(tokens):
            yield tokens[start:], False


def tokens_of_texts(texts: Iterable[str], settings: Settings) -> list[list[str]]:
    """The tokens of a few short texts, such as queries."""
    data = b"".join(text.encode(errors="replace") + END_OF_DOCUMENT for text in texts)
    block, _ = tokenise(Chunk(data), settings)
    return [tokens for tokens, _ in documents(with_phrases([block], settings, Tally()))]


def packed(chunks: Iterable[Chunk], most_bytes: int) -> Iterator[Chunk]:
    """Join small chunks of one kind, so that each task has enough to do.

    A block has work for each of its distinct words, so large ones are cheaper. The first are small, to start all
    threads.
    """
    size = min(_FIRST_BLOCK_BYTES, most_bytes)
    waiting: list[bytes] = []
    length, kind = 0, Chunk(b"")
    for chunk in chunks:
        if waiting and (length >= size or chunk[1:] != kind[1:]):
            yield kind._replace(data=b"".join([*waiting, PADDING]))
            waiting, length, size = [], 0, min(size + _FIRST_BLOCK_BYTES, most_bytes)
        waiting.append(chunk.data)
        if not chunk.data.endswith((END_OF_DOCUMENT, END_OF_TOKEN)):
            waiting.append(END_OF_TOKEN)  # so that no rule looks across, whether or not the task ends here
        length, kind = length + len(chunk.data), chunk
    if waiting:
        yield kind._replace(data=b"".join([*waiting, PADDING]))
