"""The members of zip and tar archives, one open stream at a time."""

import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO, Self

from popvec.base.errors import InputError
from popvec.text.sources.parts import Part
from popvec.text.sources.streams import opened, seekable


def zip_members(part: Part) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file's name and stream, in the order of the names."""
    with seekable(part) as file, zipfile.ZipFile(file) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.is_dir():
                continue
            try:
                stream = archive.open(member)
            except RuntimeError as error:  # encrypted, or packed by a method that Python lacks
                name = f"{part.name}/{member.filename}"
                raise InputError(f"{name}: {error}. Unpack the archive first.", path=name) from error
            with stream:
                yield member.filename, stream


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


def tar_members(part: Part) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Each member's name and stream, in the stored order. A link has no stream."""
    with opened(part) as (stream, _):
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_WholeHeader) as archive:
            for member in archive:
                name = member.name.removeprefix("./")
                if member.isfile():
                    yield name, archive.extractfile(member)
                elif not member.isdir():
                    yield name, None
        while stream.read(1 << 20):  # read to the end, so that the compressed stream's checksum is checked
            pass
