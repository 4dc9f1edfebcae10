"""The members of zip and tar archives, one open stream at a time."""

import os
import tarfile
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple, Self

from popvec.options.errors import InputError
from popvec.text.sources.parts import Part
from popvec.text.sources.streams import MOST_INFLATION, is_inflated, opened, seekable

_HAS_UTF8_NAME = 1 << 11


class Member(NamedTuple):
    """A file in an archive. A link has no stream."""

    name: str
    stream: IO[bytes] | None
    size: int


def check_inflation(name: str, unpacked_bytes: int, stored_bytes: int) -> None:
    """Refuse an archive that is past the limit."""
    if is_inflated(unpacked_bytes, stored_bytes):
        raise InputError(
            f"{name} unpacks to more than the limit of {MOST_INFLATION} times its size, which no ordinary text does. "
            "If you trust it, unpack it first.",
            path=name,
        )


def zip_members(part: Part) -> Iterator[Member]:
    """Each file's name and stream, in the order of the names."""
    with seekable(part) as file, zipfile.ZipFile(file) as archive:
        check_inflation(part.name, sum(member.file_size for member in archive.infolist()), file.seek(0, os.SEEK_END))
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.is_dir():
                continue
            try:
                stream = archive.open(member)
            except RuntimeError as error:  # encrypted, or packed by a method that Python lacks
                name = f"{part.name}/{member.filename}"
                raise InputError(f"{name}: {error}. Unpack the archive first.", path=name) from error
            with stream:
                yield Member(_name_of(member), stream, member.file_size)


def _name_of(member: zipfile.ZipInfo) -> str:
    """A Mac writes names in UTF-8, with their accents apart, and sets no flag to say so."""
    name = member.filename
    if not member.flag_bits & _HAS_UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


class _WholeHeader(tarfile.TarInfo):
    """tarfile takes a missing or broken header, after the first, for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(error) from error


def tar_members(part: Part) -> Iterator[Member]:
    """Each member's name and stream, in the stored order."""
    with opened(part) as (stream, _):
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_WholeHeader) as archive:
            for member in archive:
                name = member.name.removeprefix("./")
                if member.isfile():
                    yield Member(name, archive.extractfile(member), member.size)
                elif not member.isdir():
                    yield Member(name, None, 0)
        while stream.read(1 << 20):  # read to the end, so that the compressed stream's checksum is checked
            pass
