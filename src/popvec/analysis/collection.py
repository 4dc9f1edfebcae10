"""A corpus held in memory, for the analyses that go back to it: its tokens, its text and some of its fields."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, spans, starts_of
from popvec.base.errors import InputError
from popvec.base.memory import check_fits
from popvec.base.paths import Source
from popvec.base.progress import Unheard, counted
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.scan import count_blocks, listing_phrases
from popvec.model import Model
from popvec.pipeline import Job
from popvec.text.blocks import Tally, read_blocks, with_phrases
from popvec.text.corpus import find_corpus
from popvec.text.parts import Fields
from popvec.text.record_ids import RecordIds
from popvec.text.records import cell_text, find_field, first_field, value_key
from popvec.text.tokenise import END, END_OF_DOCUMENT, END_OF_TOKEN, Block
from popvec.text.words import Words, WordTable

ABSENT = -1
_TOKEN_BYTES = 16  # beyond its id and text: its place, its document, and room to work
_MOST_TOKENS = 2**31 - 2  # places are 32 bits
_BLOCK = 1 << 22


class Column(NamedTuple):
    """A field: for each record, its value's number or ABSENT."""

    name: str
    codes: Array
    values: list[str]
    places: list[str]  # where each value first stands
    lack: str  # why a record has none

    def required(self, option: str) -> "Column":
        if not self.values:
            remedy = "Plain files get fields from --metadata" if self.lack.endswith(": file") else "Check it"
            raise InputError(f"{option} {self.name}: {self.lack or 'that field is empty everywhere'}. {remedy}.")
        return self


class _ColumnBuilder:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.names, self.name, self.lack = names, names[0], ""
        self.codes: list[int] = []
        self.numbers: dict[str, int] = {"": ABSENT}
        self.values: list[str] = []
        self.places: list[str] = []

    def add(self, fields: Fields, ids: RecordIds) -> None:
        name = first_field(self.names, tuple(fields))
        if name is None and not self.lack:
            try:
                find_field(self.name, fields)
            except LookupError as error:
                self.lack = str(error)
        value = "" if name is None else fields[name]
        if (key := value_key(value)) not in self.numbers:
            self.numbers[key], self.name = len(self.values), str(name)
            self.values.append(cell_text(value).strip())
            self.places.append(ids.place)
        self.codes.append(self.numbers[key])


@dataclass
class Collection:
    """Records are numbered in the order read, empty ones too."""

    settings: Settings
    stream: Array  # ids of `words`, with END at the start and after each record
    words: Words
    text: bytearray  # with END_OF_DOCUMENT after each record
    ids: list[str]
    corpora: Array  # which of the sources each record is from
    columns: dict[str, Column] = field(default_factory=dict)

    @functools.cached_property
    def strings(self) -> list[str]:
        return self.words.strings()

    @functools.cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.strings)}

    @functools.cached_property
    def ends(self) -> Array:
        """Record r's tokens lie between ends[r] and ends[r + 1]."""
        return np.flatnonzero(self.stream == END)

    @functools.cached_property
    def lengths(self) -> Array:
        return np.diff(self.ends) - 1

    @functools.cached_property
    def frequencies(self) -> Array:
        from popvec.counts import batch_kernels

        counts = np.zeros(self.words.size, np.uint32)
        batch_kernels.count_ids(self.stream, 0, len(self.stream), counts)
        return counts.astype(np.int64)

    @functools.cached_property
    def occurrences(self) -> tuple[Array, Array]:
        """Places in the stream, grouped by word, and where each word's begin."""
        from popvec.counts import batch_kernels

        starts, unchanged = starts_of(self.frequencies), np.arange(self.words.size, dtype=np.int32)
        places = np.empty(starts[-1], np.uint32)
        batch_kernels.place_ids(self.stream, 0, len(self.stream), unchanged, starts[:-1].astype(np.uint32), places)
        return places, starts

    @functools.cached_property
    def _text_starts(self) -> Array:
        return np.append(0, np.flatnonzero(np.frombuffer(self.text, np.uint8) == END_OF_DOCUMENT[0]) + 1)

    def places_of(self, word: int) -> Array:
        places, starts = self.occurrences
        return places[starts[word] : starts[word + 1]].astype(np.int64)

    def records_at(self, places: Array) -> Array:
        return np.searchsorted(self.ends, places) - 1

    def by_token(self, by_record: Array) -> Array:
        """Each record's value at each of its places in the stream."""
        return np.append(by_record[:1], np.repeat(by_record, self.lengths + 1))

    def text_of(self, record: int, start: int = 0, stop: int | None = None) -> str:
        """A record's text, or some bytes of it, with its white space made single spaces."""
        whole = memoryview(self.text)[self._text_starts[record] : self._text_starts[record + 1] - 1]
        return " ".join(bytes(whole[start:stop]).replace(END_OF_TOKEN, b" ").decode(errors="ignore").split())

    def text_bytes(self, record: int) -> int:
        return int(self._text_starts[record + 1] - self._text_starts[record] - 1)

    def blocks(self, chosen: Array) -> Iterator[Block]:
        """The chosen records, as a build takes them."""
        ids = self.stream[self.by_token(chosen)]
        return (Block(ids[span], *self.words) for span in spans(len(ids), _BLOCK))

    def tally(self, chosen: Array) -> Tally:
        return Tally(int(self.lengths[chosen].sum()), int(np.count_nonzero(self.lengths[chosen])))

    def model_of(self, chosen: Array, settings: Settings, workspace: Workspace) -> Model:
        """A model of the chosen records. Its notices are not passed on, since the user did not ask for it."""
        with Workspace(workspace.threads, workspace.budget, progress=Unheard()) as inner:
            return Model(Job(inner, None).build_tokenised(lambda: self.blocks(chosen), self.tally(chosen), settings))

    def with_found_phrases(self, workspace: Workspace) -> "Collection":
        """For --phrases auto."""
        everything, table = np.ones(len(self.lengths), np.bool_), WordTable()
        settings = listing_phrases(
            lambda pairs: count_blocks(self.blocks(everything), pairs, workspace, self.tally(everything), True),
            self.settings,
            workspace,
        )
        pieces = [_renumbered(block, table) for block in with_phrases(self.blocks(everything), settings, Tally())]
        return replace(self, settings=settings, stream=np.concatenate(pieces), words=table.words)

    def units(self, unit: str | None, chosen: Array) -> Array:
        """The number of each chosen record's independent unit."""
        if unit is None:
            return np.arange(np.count_nonzero(chosen))
        column = self.columns[unit].required("--unit")
        if len(lacking := np.flatnonzero(chosen & (column.codes == ABSENT))):
            raise InputError(
                f"--unit {unit}: there is no value in {counted(len(lacking), 'record')}, such as "
                f"{self.ids[lacking[0]]}. Fill them in, or leave them out with --where."
            )
        return np.unique(column.codes[chosen], return_inverse=True)[1]


def read_collection(
    sources: Sequence[Source],
    settings: Settings,
    workspace: Workspace,
    fields: Sequence[str | tuple[str, ...] | None] = (),
    id_field: str | None = None,
) -> Collection:
    """`fields` are kept as `columns`, with "file". Of a tuple, the first that a record has is kept, under the first."""
    wanted = [(names,) if isinstance(names, str) else names for names in ("file", *fields) if names]
    builders = {names[0]: _ColumnBuilder(names) for names in wanted}
    table, ids, text, progress = WordTable(), RecordIds(id_field), bytearray(), workspace.progress
    pieces, runs, records_after, length = [np.array([END], np.int32)], [], [0], 0

    def on_records(own: Fields, records: int) -> None:
        ids.add(own, records)
        runs.append(records)
        for builder in builders.values():
            builder.add(own, ids)

    for source in sources:
        corpus, tally = find_corpus(source, settings, progress), Tally()
        with progress.stage("Reading", corpus.size) as advance:
            for block in read_blocks(corpus, settings, workspace, tally, advance, on_records, text.extend):
                pieces.append(_renumbered(block, table))
                _check_size(length := length + len(block.ids))
        tally.check(corpus, progress)
        records_after.append(len(ids.waiting))
    columns = {
        name: Column(built.name, np.repeat(built.codes, runs), built.values, built.places, built.lack)
        for name, built in builders.items()
    }
    corpora = np.repeat(np.arange(len(sources)), np.diff(records_after))
    return Collection(settings, np.concatenate(pieces), table.words, text, list(ids.waiting), corpora, columns)


def _renumbered(block: Block, table: WordTable) -> Array:
    from popvec.text import word_kernels

    ids = np.empty(len(block.ids), np.int32)
    word_kernels.renumber(block.ids, np.append(table.add(block.words), np.int32(END)), ids)
    return ids


def _check_size(tokens: int) -> None:
    remedy = "This command holds its text in memory. Give part of it, as with --where."
    if tokens > _MOST_TOKENS:
        raise InputError(f"The text has over {_MOST_TOKENS:,} tokens. {remedy}")
    check_fits(tokens * _TOKEN_BYTES, f"The first {tokens:,} tokens", remedy)
