"""A text that has been read, which can be selected from and gone through again without its files."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import xxhash

from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, spans, starts_of
from popvec.runtime.held import Spool
from popvec.text.fields.values import value_key
from popvec.text.fields.where import Conditions
from popvec.text.kept.fields import ABSENT, KeptField, fields_of
from popvec.text.kept.origins import Origins
from popvec.text.kept.records import Records
from popvec.text.sources.parts import Place, Reading, RecordRun
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, Chunk

_CHUNK_BYTES = 1 << 22


@dataclass(frozen=True)
class KeptText:
    """`field_names` has those of the fields that were not kept too. `source_keys` are as a model stores them."""

    settings: Settings
    records: Records
    fields: dict[str, KeptField]
    field_names: list[str]
    origins: Origins = field(default_factory=Origins)
    source_keys: list[int] = field(default_factory=list)

    def take(self, records: Array) -> "KeptText":
        """Some of the records, in rising order."""
        fields = {name: kept.take(records) for name, kept in self.fields.items()}
        return replace(self, records=self.records.take(records), fields=fields)

    def compacted(self, spool: Spool) -> "KeptText":
        """A selection, with none of the text or the values that were left out of it."""
        cuts: list[tuple[int, Chunk]] = []
        for chunk in self.records.all_chunks():
            kind = chunk._replace(data=b"")
            if not cuts or kind != cuts[-1][1] or spool.size - cuts[-1][0] > _CHUNK_BYTES:
                cuts.append((spool.size, kind))
            spool.append(chunk.data)
        positions = self.records.positions._replace(starts=starts_of(self.records.positions.lengths)[:-1])
        records = Records(self.records.ids, self.records.citations, positions, spool, cuts)
        return replace(self, records=records, fields={name: kept.compacted() for name, kept in self.fields.items()})

    def with_only_its_files(self) -> "KeptText":
        """Without the names of the files that `where` left out."""
        files = self.fields.get("file")
        if not (self.settings.where and files):
            return self
        return replace(self, origins=self.origins.only_of(set(files.compacted().values), self.settings.metadata))

    def place_of(self, record: int) -> Place:
        """For an error about one of a record's fields."""
        files = self.fields.get("file")
        name = files.values[files.codes[record]] if files and files.codes[record] != ABSENT else "The input"
        return Place(name, int(self.records.positions.numbers_in_file[record]), "record")

    def passing(self, reading: Reading) -> Array:
        """Which records pass the conditions of `where`. Each combination of values is judged once."""
        conditions, combinations = Conditions(reading), np.zeros(len(self.records), np.int64)
        if not conditions:
            return combinations == 0
        tested = {name: kept for name, kept in self.fields.items() if value_key(name) in conditions.fields}
        for kept in tested.values():
            combinations = np.unique(combinations * (len(kept.values) + 1) + kept.codes, return_inverse=True)[1]
        _, firsts, combinations = np.unique(combinations, return_index=True, return_inverse=True)
        untested = {name: "" for name in self.field_names if value_key(name) not in conditions.fields}

        def passes(record: int) -> bool:
            own = {name: kept.value(code) for name, kept in tested.items() if (code := kept.codes[record]) != ABSENT}
            return conditions.hold_for(untested | own, str(self.place_of(record)))

        is_passing = np.array(list(map(passes, firsts.tolist())))[combinations]
        reading.left_out += int(np.sum(~is_passing))
        return is_passing

    def keys_under(self, where: tuple[str, ...]) -> list[int]:
        """A selection from a file is another source than the whole of it."""
        further = "\0".join(condition for condition in where if condition not in self.settings.where).casefold()
        salt = xxhash.xxh3_64_intdigest(further.encode(errors="replace")) if further else 0
        return [key ^ salt for key in self.source_keys]

    def chunks(self, reading: Reading) -> Iterator[Chunk]:
        """The records that pass `where`, as the reader of a file would give them."""
        chosen = self.take(np.flatnonzero(self.passing(reading)))
        announced = 0
        for chunk in chosen.records.all_chunks() if len(chosen.records) else ():
            if reading.on_records:
                ending = chunk.data.count(END_OF_DOCUMENT)
                for span in spans(ending, 4096):
                    records = np.arange(announced + span.start, announced + span.stop)
                    for fields, record in zip(fields_of(chosen.fields, records), records.tolist()):
                        reading.on_records(RecordRun([fields], [0], [0], ids=[chosen.records.ids[record]]))
                announced += ending
            yield chunk
