"""A corpus as a stream of blocks, tokenised on all threads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from popvec.base.progress import Advance, Progress, counted
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.text.corpus import Corpus
from popvec.text.formats import part_chunks
from popvec.text.normalise import LONGEST_WORD
from popvec.text.records import python_records, record_chunks
from popvec.text.streams import Reading
from popvec.text.tokenise import END, END_OF_TOKEN, Block, Chunk, tokenise

BLOCK_BYTES = 1 << 22


@dataclass
class Tally:
    """What reading met."""

    tokens: int = 0
    documents: int = 0
    empty_records: int = 0
    long_words: int = 0
    long_word_example: str = ""

    def add(self, other: "Tally") -> None:
        self.tokens += other.tokens
        self.documents += other.documents
        self.empty_records += other.empty_records
        self.long_words += other.long_words
        self.long_word_example = self.long_word_example or other.long_word_example

    def report(self, progress: Progress) -> None:
        if self.long_words:
            progress.notice(
                f"Skipped {counted(self.long_words, 'word')} longer than {LONGEST_WORD:,} bytes, "
                f"such as {self.long_word_example!r}..."
            )


def read_blocks(
    corpus: Corpus, settings: Settings, workspace: Workspace, tally: Tally, advance: Advance = lambda _: None
) -> Iterator[Block]:
    reading = Reading(settings, workspace.progress, advance)
    if corpus.items is not None:
        chunks = record_chunks(python_records(corpus.items), reading)
    else:
        chunks = (chunk for part in corpus.parts for chunk in part_chunks(part, reading))
    # Text of distinct short words swells twentyfold in the tokeniser.
    size = min(BLOCK_BYTES, workspace.budget.free // (256 * workspace.threads))
    in_document = False
    for block, skipped in workspace.local(tokenise, ((chunk, settings) for chunk in _packed(chunks, size))):
        ends = np.flatnonzero(block.ids == END)
        empty = int(np.count_nonzero(np.diff(ends, prepend=-2 if in_document else -1) == 1))
        tally.add(Tally(len(block.ids) - len(ends), len(ends) - empty, empty, *skipped))
        if len(block.ids):
            in_document = block.ids[-1] != END
            yield block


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


def _packed(chunks: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """Join small chunks of one kind, so that each task has enough to do."""
    waiting: list[bytes] = []
    length, kind = 0, False
    for data, tokens_given in chunks:
        if waiting and (length >= size or tokens_given != kind):
            yield Chunk(b"".join([*waiting, END_OF_TOKEN]), kind)
            waiting, length = [], 0
        waiting.append(data)
        length, kind = length + len(data), tokens_given
    if waiting:
        yield Chunk(b"".join([*waiting, END_OF_TOKEN]), kind)
