"""Counting a corpus, in this process or on a cluster's workers."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from popvec.counts.combine import as_one_segment
from popvec.counts.counts import Counts
from popvec.counts.on_workers import can_be_read_again, count_on_workers
from popvec.counts.scanners import CO_OCCURRENCES, FOLLOWING_WORDS, Scanner
from popvec.counts.shard import NO_KEYS, own_columns
from popvec.options.settings import Settings
from popvec.options.wording import counted, worded
from popvec.runtime.arrays import Array
from popvec.runtime.held import Held
from popvec.runtime.workspace import Workspace
from popvec.text.blocks import Tally, read_blocks, with_phrases
from popvec.text.finding import FoundText
from popvec.text.fingerprints import source_keys
from popvec.text.text_keys import only_documents
from popvec.text.tokens.tokenise import END, Block, Blocks, no_blocks
from popvec.text.tokens.words import Words

_CUT_OFFS = ("context_min_count", "context_max_count", "drop_top_contexts")
LEAST_PHRASE_COUNT = 10  # NPMI is near 1 for any two rare words that happen to co-occur


def count_corpus(corpus: FoundText, settings: Settings, workspace: Workspace, scanner: Scanner) -> tuple[Counts, Tally]:
    """Read and count a corpus in one pass."""
    with workspace.progress.stage("Counting", corpus.size) as advance:
        if workspace.remote and scanner.runs_on_workers:
            counts, tally = count_on_workers(corpus, settings, workspace, scanner)
        else:
            tally = Tally()
            blocks = read_blocks(corpus, settings, workspace, tally, advance)
            counts = scanner.scan(blocks, settings, workspace, tally)
    return _with_sources(counts, corpus, settings, tally), tally


def count_some(
    corpus: FoundText, is_taken: Array, settings: Settings, workspace: Workspace, scanner: Scanner
) -> Counts:
    """Read a corpus again, and count only the documents that are marked."""
    tally = Tally(documents=int(is_taken.sum()))

    def blocks() -> Iterator[Block]:
        for block in only_documents(read_blocks(corpus, settings, workspace, Tally()), is_taken):
            tally.tokens += int(np.count_nonzero(block.ids != END))
            yield block

    with workspace.progress.stage("Counting what is new"):
        return scanner.scan(blocks(), settings, workspace, tally)


class Passes:
    """Text that is counted more than once.

    In this process it is read once, and its token ids are kept. On a cluster the workers read it again for each pass.
    """

    def __init__(
        self, corpus: FoundText, settings: Settings, workspace: Workspace, scanner: Scanner = CO_OCCURRENCES
    ) -> None:
        self.corpus = corpus
        self.settings = settings
        self.workspace = workspace
        self.tally = Tally()
        self._spooled: list[Held[Block]] = []
        self._spool_on_disk = scanner.keeps_text
        self._remote = workspace.remote and scanner.runs_on_workers and can_be_read_again(corpus)
        if not self._remote:
            with workspace.progress.stage("Reading", corpus.size) as advance:
                self._spool(read_blocks(corpus, settings, workspace, self.tally, advance))

    def blocks(self) -> Iterator[Block]:
        """The text again, from the token ids that were kept."""
        return (block.get() for block in self._spooled)

    def count(self, stage: str, settings: Settings, scanner: Scanner) -> Counts:
        """Make one pass, which the progress report calls `stage`."""
        with self.workspace.progress.stage(stage):
            if self._remote:
                counts, self.tally = count_on_workers(self.corpus, settings, self.workspace, scanner)
                return counts
            return scanner.scan(self.blocks(), settings, self.workspace, self.tally)

    def learn_phrases(self) -> None:
        """If phrases="auto", find the phrases, and join them in every later pass."""
        if self.settings.phrase_threshold is not None:
            count = functools.partial(self.count, "Phrases", scanner=FOLLOWING_WORDS)
            self.settings = listing_phrases(count, self.settings, self.workspace)
            self._spool(with_phrases(self.blocks(), self.settings, self.tally))

    def learn_cut_offs(self) -> None:
        """Turn any limits on the frequency of contexts into lists of words in the settings."""
        if _has_cut_offs(self.settings):
            frequencies = self.count("Frequencies", _bare(self.settings, targets=()), CO_OCCURRENCES)
            self.settings = _listing_cut_offs(frequencies, self.settings, self.workspace)

    def _spool(self, blocks: Iterable[Block]) -> None:
        self._spooled = [self.workspace.hold(block, on_disk=self._spool_on_disk) for block in blocks]


def _bare(settings: Settings, **counting: Any) -> Settings:
    """Settings that read and tokenise like these, but count as `counting` says."""
    return Settings(**settings.of_stages("read", "tokenise"), **counting)


def listing_phrases(
    count_rightwards: Callable[[Settings], Counts], settings: Settings, workspace: Workspace
) -> Settings:
    """The settings with a list of the text's phrases in place of phrases="auto"."""
    assert settings.phrase_threshold is not None
    pair_settings = _bare(settings, method="count", window=1, window_weights="flat")
    following = count_rightwards(pair_settings)
    phrases: tuple[str, ...] = ()
    if following.tokens:
        phrases = find_phrases(as_one_segment(following, pair_settings, workspace), settings.phrase_threshold)
    listing = worded(library="`model.settings.phrases`", command="`popvec info --json`")
    workspace.progress.notice(f"Found {counted(len(phrases), 'phrase')}. {listing} lists a model's.")
    return replace(settings, phrases=phrases, phrase_threshold=None)


class CountedCorpus(NamedTuple):
    """A new corpus's counts, and the settings under which later text must be counted."""

    counts: Counts
    tally: Tally
    settings: Settings
    blocks: Blocks  # gives the text again, if the scanner keeps it


def count_new_corpus(corpus: FoundText, settings: Settings, workspace: Workspace, scanner: Scanner) -> CountedCorpus:
    """Count, after turning whatever depends on the whole text into lists. Later updates keep to those lists."""
    if settings.phrase_threshold is None and not _has_cut_offs(settings) and not scanner.keeps_text:
        counts, tally = count_corpus(corpus, settings, workspace, scanner)
        return CountedCorpus(counts, tally, settings, no_blocks)
    passes = Passes(corpus, settings, workspace, scanner)
    passes.learn_phrases()
    passes.learn_cut_offs()
    counts = _with_sources(passes.count("Counting", passes.settings, scanner), corpus, settings, passes.tally)
    if scanner.keeps_text:
        return CountedCorpus(counts, passes.tally, passes.settings, passes.blocks)
    return CountedCorpus(counts, passes.tally, passes.settings, no_blocks)


def _has_cut_offs(settings: Settings) -> bool:
    return any(getattr(settings, name) is not None for name in _CUT_OFFS)


def _with_sources(counts: Counts, corpus: FoundText, settings: Settings, tally: Tally) -> Counts:
    of_kept = np.array([key for kept in corpus.kept for key in kept.keys_under(settings.where)], np.uint64)
    sources = np.append(source_keys(corpus.parts, settings, corpus.keys), of_kept)
    return replace(counts, sources=sources, text_keys=np.concatenate([NO_KEYS, *tally.text_keys]))


def _listing_cut_offs(frequencies: Counts, settings: Settings, workspace: Workspace) -> Settings:
    """The settings with `stop_contexts` and `only_contexts` in place of the limits on contexts' frequencies."""
    if not frequencies.segments:
        return settings
    frequencies = as_one_segment(frequencies, Settings(), workspace)

    def words_where(test: Callable[[Array], Array]) -> Iterator[tuple[int, str]]:
        """Pairs of a negated frequency and a word, which sort with the commonest first."""
        for shard in frequencies.shards():
            chosen = np.flatnonzero(test(shard.frequencies))
            yield from zip((-shard.frequencies[chosen]).tolist(), shard.words.take(chosen).strings())

    stopped = set(settings.stop_contexts or ())
    only = settings.only_contexts
    top = settings.drop_top_contexts
    if top:
        # The commonest words of all are among the commonest of each shard.
        commonest = sorted(words_where(lambda counts: counts >= np.sort(counts)[-top:].min(initial=2**62)))
        stopped |= {word for _, word in commonest[:top]}
    highest = settings.context_max_count
    if highest:
        stopped |= {word for _, word in words_where(lambda counts: counts > highest)}
    lowest = settings.context_min_count
    if lowest:
        frequent = {word for _, word in words_where(lambda counts: counts >= lowest)}
        if only is not None:
            frequent = frequent.intersection(only)
        only = tuple(sorted(frequent))
    lists = {"stop_contexts": tuple(sorted(stopped)) or None, "only_contexts": only}
    return settings.changed(lists | dict.fromkeys(_CUT_OFFS))


def find_phrases(following: Counts, threshold: float) -> tuple[str, ...]:
    """The pairs of words whose NPMI (Bouma 2009) reaches the threshold: log(p(a, b) / (p(a) p(b))) / -log p(a, b).

    `following` is one segment that counts each word's next word, exactly.
    """
    words, frequencies = _frequent_words(following)
    total = following.tokens
    phrases = []
    for shard in following.shards():
        rows = np.flatnonzero(shard.frequencies >= LEAST_PHRASE_COUNT)
        done = 0
        for piece in shard.pieces(rows, own_columns(shard, None)):
            common = np.flatnonzero(piece.values >= LEAST_PHRASE_COUNT)
            first = rows[done + np.searchsorted(piece.starts, common, "right") - 1]
            second = np.searchsorted(words.hashes, shard.keys[piece.columns[common]])
            joint = piece.values[common] / total
            independent = (shard.frequencies[first] / total) * (frequencies[second] / total)
            npmi = np.log(joint / independent) / -np.log(joint)
            strong = npmi >= threshold
            pairs = zip(shard.words.take(first[strong]).strings(), words.take(second[strong]).strings())
            phrases += [f"{a} {b}" for a, b in pairs if _is_wordlike(a) and _is_wordlike(b)]
            done += len(piece.sizes)
    return tuple(sorted(phrases))


def _frequent_words(counts: Counts) -> tuple[Words, Array]:
    """The words that are frequent enough to be in a phrase, in order of hash, and their frequencies."""
    words = []
    frequencies = []
    for shard in counts.shards():
        rows = np.flatnonzero(shard.frequencies >= LEAST_PHRASE_COUNT)
        words.append(shard.words.take(rows))
        frequencies.append(shard.frequencies[rows])
    return Words.joined(words), np.concatenate(frequencies)


def _is_wordlike(token: str) -> bool:
    """Annotated corpora and token lists also hold punctuation, and tokens with spaces."""
    return " " not in token and any(map(str.isalnum, token))
