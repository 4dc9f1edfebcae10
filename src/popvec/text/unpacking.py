"""The files to read: archives opened and, on request, damaged files left out."""

import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from popvec.options.errors import InputError
from popvec.options.wording import option
from popvec.runtime.progress import NoProgress
from popvec.text.finding import skipped_files
from popvec.text.formats.known import FORMATS, format_of, is_hidden, records_of
from popvec.text.formats.recognise import by_its_start
from popvec.text.sources.archives import check_inflation
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import opened, text_chunks, with_start_at_hand

DEEPEST_ARCHIVE = 4


@dataclass
class _Outermost:
    """The archive that the user gave, and how much has come out of it, at any depth."""

    part: Part
    unpacked_bytes: int = 0


def files_to_read(parts: Iterable[Part], reading: Reading) -> Iterator[Part]:
    """The parts, with each archive replaced by its members. A member can be read until the next is asked for."""
    for part in parts:
        yield from _unpacked(part, reading, _Outermost(part), depth=0)


def skip_or_raise(error: InputError, reading: Reading) -> None:
    """For the error of a file of which nothing has been counted."""
    if not reading.settings.skip_bad_files:
        error.args = (f"{error} To go on without this file, pass {option('skip_bad_files', True)}.",)
        raise error
    reading.progress.notice(f"Skipped {error}")
    reading.note_file("Skipped as bad:", str(error.path))


def _unpacked(part: Part, reading: Reading, outermost: _Outermost, depth: int) -> Iterator[Part]:
    with ExitStack() as stack:
        try:
            part = by_its_start(with_start_at_hand(part) if part.format in ("text", "xml") else part, reading.settings)
            if FORMATS[part.format].members and depth == DEEPEST_ARCHIVE:
                raise InputError(
                    f"{part.name} lies more than {DEEPEST_ARCHIVE} archives deep. Unpack the outer ones first.",
                    path=part.name,
                )
            if reading.settings.skip_bad_files and not FORMATS[part.format].is_document:
                part = _tried(part, reading, stack)
        except InputError as error:
            skip_or_raise(error, reading)
            return
        if not FORMATS[part.format].members:
            yield part
            return
        for member in _members(part, reading, outermost):
            yield from _unpacked(member, reading, outermost, depth + 1)


def _tried(part: Part, reading: Reading, stack: ExitStack) -> Part:
    """Read a file through once, so that none of it is counted if its end turns out to be damaged."""
    copy = None
    if not part.url and not (part.path and part.size):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        source: IO[bytes]
        if part.path:
            source = stack.enter_context(part.path.open("rb"))
        else:
            source = part.member[1] if part.member else sys.stdin.buffer
        shutil.copyfileobj(source, copy)
        copy.seek(0)
        part = Part(None, part.format, member=(part.name, copy))

    quietly, format = Reading(reading.settings, NoProgress()), FORMATS[part.format]
    if format.members:
        for member in _members(part, quietly, _Outermost(part)):
            _read_through(member)
    elif format.records:
        deque(records_of(part, quietly), maxlen=0)
    else:
        deque(text_chunks(part, quietly), maxlen=0)
    if copy:
        copy.seek(0)
    return part


def _read_through(member: Part) -> None:
    """Its stored bytes alone, since a bad member of a sound archive is skipped by itself."""
    with opened(member, as_stored=True) as (stream, _):
        while stream.read(1 << 20):
            pass


def _members(archive: Part, reading: Reading, outermost: _Outermost) -> Iterator[Part]:
    members = FORMATS[archive.format].members
    skipped = []
    assert members is not None
    for name, stream, size in members(archive):
        outermost.unpacked_bytes += size
        if outermost.part.size:
            check_inflation(outermost.part.name, outermost.unpacked_bytes, outermost.part.size)
        format = format_of(name, reading.settings)
        if stream and format and not is_hidden(name):
            yield Part(None, format, member=(f"{archive.name}/{name}", stream))
        else:
            skipped.append(name)
    reading.advance(archive.size)
    if skipped:
        reading.progress.notice(
            f"In {archive.name}, skipped {skipped_files(skipped)}. To read such files, pass {option('input_format')}."
        )
