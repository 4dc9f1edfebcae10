"""A saved corpus's folder, as docs/format.md describes it: a manifest, and one file of compressed blocks."""

import functools
import json
import mmap
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from popvec.options.errors import InputError
from popvec.options.paths import CORPUS_MANIFEST
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array, spans
from popvec.runtime.atomic import atomic_file, output_folder, sealed, write_text
from popvec.runtime.held import StoredBytes
from popvec.runtime.inputs import note_input, untracked
from popvec.runtime.workspace import Workspace
from popvec.text.kept.fields import KeptField
from popvec.text.kept.origins import Origins, SourceFile
from popvec.text.kept.records import Positions, Records, Strings
from popvec.text.kept.text import KeptText
from popvec.text.sources.streams import zstd
from popvec.text.tokens.tokenise import Chunk

FORMAT_VERSION = 1
BLOCK_BYTES = 1 << 17
CACHE_FILE = re.compile(r"cache-[a-z]+-[0-9a-f]{16}\.npz")
_DATA_FILE = re.compile(r"data-[0-9a-f]{16}\.bin")
_UNFINISHED_FILE = re.compile(rf"\.({_DATA_FILE.pattern}|{re.escape(CORPUS_MANIFEST)})\.\d+-[0-9a-f]{{8}}\.partial")
# Levels of zstd. A small text can afford the time, and needs the room for the vectors that its studies share.
_LEVEL, _LEVEL_FOR_SMALL_TEXT = 2, 7
_SMALL_TEXT = 1 << 25  # bytes

Member = Array | bytes | bytearray | tuple[StoredBytes, str]  # the last with the NumPy type of its items


class PackedBytes:
    """One member of the file of blocks. Each block has a checksum, which is checked as it is unpacked."""

    def __init__(self, data: mmap.mmap, entry: Mapping[str, Any], path: Path) -> None:
        self.size: int = entry["size"]
        self._data, self._offsets, self._path = data, entry["offsets"], path
        self._item_bytes = np.dtype(entry["type"]).itemsize
        self._block = functools.lru_cache(4)(self._unpacked)

    def read(self, start: int, stop: int) -> bytearray:
        """The bytes between two offsets."""
        data = bytearray(stop - start)
        for number in range(start // BLOCK_BYTES, -(-stop // BLOCK_BYTES)):
            origin = number * BLOCK_BYTES
            first, last = max(start, origin), min(stop, origin + BLOCK_BYTES)
            data[first - start : last - start] = self._block(number)[first - origin : last - origin]
        return data

    def _unpacked(self, number: int) -> memoryview:
        start, stop = self._offsets[number : number + 2]
        try:
            planes = zstd.ZstdDecompressor().decompress(self._data[start:stop], BLOCK_BYTES + 1)
        except zstd.ZstdError as error:
            raise _damaged(self._path, error) from None
        if len(planes) != min(BLOCK_BYTES, self.size - number * BLOCK_BYTES):
            raise _damaged(self._path, "a block is cut short")
        if hasattr(mmap, "MADV_DONTNEED"):  # or the pages that were read would add up in memory
            self._data.madvise(mmap.MADV_DONTNEED, start - start % mmap.PAGESIZE, stop - start + start % mmap.PAGESIZE)
        if self._item_bytes == 1:
            return memoryview(planes)
        items = np.empty((len(planes) // self._item_bytes, self._item_bytes), np.uint8)
        for place, plane in enumerate(np.frombuffer(planes, np.uint8).reshape(self._item_bytes, -1)):
            items[:, place] = plane
        return items.reshape(-1).data


class CorpusFolder:
    """An open one. Its members are read only when they are asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        manifest_path = path / CORPUS_MANIFEST
        try:
            self.manifest = json.loads(manifest_path.read_bytes())
            if self.manifest["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} was saved by a newer popvec. Upgrade popvec, or read its text again.", path=path
                )
            if sealed(self.manifest) != self.manifest or not _DATA_FILE.fullmatch(self.manifest["data"]):
                raise ValueError("it does not match its checksum")
            self._data_path = path / Path(self.manifest["data"]).name
            with self._data_path.open("rb") as file:
                self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if len(self._data) != self.manifest["data_size"]:
                raise ValueError(f"{self._data_path.name} is cut short")
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise _damaged(path, error) from error
        note_input(manifest_path)
        note_input(self._data_path)

    def packed(self, name: str) -> PackedBytes:
        """A member, to be read in parts."""
        return PackedBytes(self._data, self.manifest["members"][name], self._data_path)

    def whole(self, name: str) -> bytearray:
        """A member's bytes."""
        member = self.packed(name)
        return member.read(0, member.size)

    def array(self, name: str) -> Array:
        """A member's items."""
        return np.frombuffer(self.whole(name), self.manifest["members"][name]["type"])

    def verify(self) -> None:
        """Check every block against its checksum."""
        for member in map(self.packed, self.manifest["members"]):
            for span in spans(member.size, BLOCK_BYTES):
                member.read(span.start, span.stop)

    def text(self) -> KeptText:
        """The records and their fields."""

        def strings(name: str) -> Strings:
            return Strings(functools.partial(self.whole, name))

        manifest = self.manifest
        cuts = [(start, Chunk(b"", *kind)) for start, *kind in manifest["cuts"]]
        positions = Positions(*map(self.array, Positions._fields))
        fields = {
            name: KeptField(functools.partial(self.array, f"codes {number}"), strings(f"values {number}"), divides)
            for number, (name, divides) in enumerate(manifest["fields"])
        }
        return KeptText(
            Settings(**manifest["settings"]),
            Records(strings("ids"), strings("citations"), positions, self.packed("text"), cuts),
            fields,
            manifest["field_names"],
            Origins(
                [SourceFile(*file) for file in manifest["files"]],
                manifest.get("inputs", []),
                manifest.get("left_out", []),
            ),
            manifest["source_keys"],
        )


def is_corpus_folder(path: object) -> bool:
    """Whether this is the path of a saved corpus."""
    return isinstance(path, str | os.PathLike) and os.path.isfile(os.path.join(path, CORPUS_MANIFEST))  # noqa: PTH113, PTH118


def check_place(path: Path, force: bool) -> None:
    """Refuse a path at which no corpus may be saved."""
    if is_corpus_folder(path):
        if not force:
            raise InputError(
                f"There is a corpus at {path} already. Pass {option('force', True)} to replace it, or choose another "
                f"{option('output')}.",
                path=path,
            )
    elif os.path.lexists(path) and not (
        path.is_dir() and all(_UNFINISHED_FILE.fullmatch(file.name) for file in path.iterdir())
    ):
        raise InputError(
            f"{path} exists and is not a corpus, so not even {option('force', True)} replaces it. Choose another "
            f"{option('output')}.",
            path=path,
        )


def save_text(
    path: Path, text: KeptText, others: Mapping[str, Member], facts: Mapping[str, Any], workspace: Workspace
) -> None:
    """`others` are further members, and `facts` go in the manifest. That is written last, which makes the change."""
    records = text.records
    members: dict[str, Member] = {
        "text": (records.text, "u1"),
        "ids": records.ids.data(),
        "citations": records.citations.data(),
    }
    members |= records.positions._asdict() | dict(others)
    for number, field in enumerate(text.fields.values()):
        members |= {f"codes {number}": field.codes, f"values {number}": field.values.data()}
    data_name, entries = f"data-{os.urandom(8).hex()}.bin", {}
    level = _LEVEL_FOR_SMALL_TEXT if records.text.size < _SMALL_TEXT else _LEVEL
    with untracked(), output_folder(path):
        try:
            with atomic_file(path / data_name) as file:
                for name, member in members.items():
                    type, size, blocks = _blocks(member)
                    entries[name] = {"type": type, "size": size, "offsets": (offsets := [file.tell()])}
                    for block in workspace.local(_packed, ((block, type, level) for block in blocks)):
                        offsets.append(offsets[-1] + file.write(block))
            manifest = {
                "format": "popvec corpus",
                "version": FORMAT_VERSION,
                **facts,
                "settings": text.settings.of_stages("read", "tokenise"),
                "fields": [(name, field.divides) for name, field in text.fields.items()],
                "field_names": text.field_names,
                **text.origins._asdict(),
                "source_keys": text.source_keys,
                "cuts": [(start, *kind[1:]) for start, kind in records.cuts],
                "data": data_name,
                "replaced": _files_to_replace(path),
                "data_size": offsets[-1],
                "members": entries,
            }
            write_text(path / CORPUS_MANIFEST, json.dumps(sealed(manifest)))
        except BaseException:
            (path / data_name).unlink(missing_ok=True)
            raise
    remove_old_data(path)


def _files_to_replace(path: Path) -> list[str]:
    """The files of the corpus that is there now. Anything else in its folder is the user's."""
    if not is_corpus_folder(path):
        return []
    named = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((path / CORPUS_MANIFEST).read_bytes())
        named = [manifest["data"], *manifest.get("replaced", [])]
    return [file.name for file in sorted(path.iterdir()) if file.name in named or CACHE_FILE.fullmatch(file.name)]


def remove_old_data(path: Path) -> None:
    """What the manifest names as replaced. Windows removes no file that is mapped; then the next save does."""
    for name in json.loads((path / CORPUS_MANIFEST).read_bytes())["replaced"]:
        if _DATA_FILE.fullmatch(name) or CACHE_FILE.fullmatch(name):
            with suppress(OSError):
                (path / name).unlink()


def _blocks(member: Member) -> tuple[str, int, Iterator[bytes | bytearray | memoryview]]:
    """Its items' type, its size, and its bytes a block at a time."""
    if isinstance(member, tuple):
        stored, type = member
        return type, stored.size, (stored.read(span.start, span.stop) for span in spans(stored.size, BLOCK_BYTES))
    items = member if isinstance(member, np.ndarray) else np.frombuffer(member, np.uint8)
    data = np.ascontiguousarray(items).view(np.uint8).data
    return items.dtype.str, len(data), (data[span] for span in spans(len(data), BLOCK_BYTES))


def _packed(block: bytes | bytearray | memoryview, type: str, level: int) -> bytes:
    """Numbers pack better with all their first bytes together, then all their second bytes, and so on."""
    planes = np.frombuffer(block, np.uint8).reshape(-1, np.dtype(type).itemsize).T.tobytes()
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: level,
        zstd.CompressionParameter.checksum_flag: 1,
    }
    return zstd.compress(planes, options=options)


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Restore the corpus from a copy, or read its text again.", path=path)
