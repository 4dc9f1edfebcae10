"""A piece of input, and the state of reading it."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from popvec.options.errors import InputError
from popvec.options.settings import OPTIONS, Settings
from popvec.runtime.inputs import FileId
from popvec.runtime.progress import Advance, Progress
from popvec.text.tokens.tokenise import Chunk

Fields = Mapping[str, Any]


class Place(NamedTuple):
    """Where something stands in the input. `unit` is what `line` counts."""

    name: str
    line: int | None = None
    unit: str = "line"

    def __str__(self) -> str:
        if self.line is None:
            return self.name
        return f"{self.name}, {self.unit} {self.line}"

    def error(self, problem: str) -> InputError:
        """The error for what is wrong here. `problem` gives the cause and the remedy."""
        return InputError(f"{self}: {problem}", path=self.name, line=self.line)


class RecordRun(NamedTuple):
    """Records in a row, from one file and with fields of the same names. Each list has an item for each record."""

    fields: Sequence[Fields]
    lines: Sequence[int]  # where it begins, or 0 if its file has no lines
    passed_over: Sequence[int]  # how many documents before it `where` did not take
    is_plain_text: bool = False
    cited_by: str | None = None  # the field that says where a record stands, in a format without lines
    passed_over_before_file: int = 0
    ids: list[str] | None = None  # if they have been given theirs already
    text_fields: tuple[str, ...] = ()  # those that are their text


class Home(NamedTuple):
    """Where an XML file that includes others, or is included, lies."""

    path: Path
    folder: Path  # of the input, which no include may leave
    corpus: Path | None = None  # the root of the TEI corpus that it is a text of


@dataclass  # it is never changed, but a frozen one takes three times as long to make
class Part:
    """A file or a range of its lines, a URL, a member of an archive, or else standard input."""

    path: Path | None
    format: str
    size: int = 0  # in bytes as stored; 0 if unknown
    start: int = 0
    whole: bool = True
    url: str | None = None
    member: tuple[str, IO[bytes]] | None = None  # its name, after the archive's, and its open stream
    home: Home | None = None
    identity: FileId | None = None  # of a regular file, as it was when it was found
    head: bytes | None = None  # the first bytes of a stream that can be read only once
    data: bytes | None = None  # all of a small file, while it is being read

    @property
    def name(self) -> str:
        """What messages and the field `file` call this part."""
        if self.member:
            return self.member[0]
        if self.url:
            return url_name(self.url)
        return str(self.path or "standard input")

    @property
    def suffix(self) -> str:
        """The name's last extension, in lower case."""
        return extensions_of(self.name)[-1]

    def place(self, line: int) -> Place:
        """Names one of this part's lines by its number in the file."""
        if self.path and self.start:
            with self.path.open("rb") as file:
                line += sum(file.read(min(1 << 20, left)).count(b"\n") for left in range(self.start, 0, -(1 << 20)))
        return Place(self.name, line)


def extensions_of(name: str) -> tuple[str, str]:
    """A name's last extension but one, and its last, in lower case. Either may be empty."""
    stem, last = os.path.splitext(innermost(name).lower())  # noqa: PTH122 (a Path takes ten times as long)
    return os.path.splitext(stem)[1], last  # noqa: PTH122


def innermost(name: str) -> str:
    """Of a chain such as zip://a.txt::file:///z.zip, the file that is read."""
    if "://" in name:
        return name.partition("::")[0]
    return name


def url_name(url: str) -> str:
    """A URL as it may be shown: without its query or password, which may be secrets."""
    inner, link, outer = url.partition("::")
    if link and not inner.startswith(("http", "ftp")):
        return f"{inner}::{url_name(outer)}"
    scheme, _, rest = url.partition("://")
    if scheme not in ("http", "https", "ftp"):
        return url
    host, slash, path = rest.partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


@dataclass
class Reading:
    """What a reader needs besides its input."""

    settings: Settings
    progress: Progress
    advance: Advance = lambda _: None
    on_records: Callable[[RecordRun], None] | None = None  # told of records as they are read
    on_text: Callable[[Chunk], object] | None = None  # told each chunk that the tokeniser gets
    split_is_inherited: bool = False  # from a model, so the user may not know what it is
    encoding_advice: str = ""  # for a file to which the option `encoding` does not apply
    checks_left: int = 20  # files that may still be looked over for a likely mistake
    left_out: int = 0  # records and plain files that `where` did not take
    passed_over: int = 0  # the same, with each document of a plain file counted if there is an `on_records`
    passed_over_before_file: int = 0
    seen_values: Counter[str] = field(default_factory=Counter)  # what those had instead, as FIELD=VALUE
    text_fields: tuple[str, ...] = ()  # of the file that is being read: the settings', or what its reader chose
    threads: int = 1  # how many documents may be parsed at once
    files_by_note: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.text_fields = self.settings.field

    @property
    def may_choose_field(self) -> bool:
        """Whether the user has left it to the reader to find the text."""
        return self.settings.field == OPTIONS["field"].default and not self.settings.group_by

    def note_file(self, note: str, name: str) -> None:
        """Add a file to those that one notice will list at the end. `note` is the words before the list."""
        self.files_by_note.setdefault(note, []).append(name)
