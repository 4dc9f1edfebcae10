"""A piece of input, and the state of reading it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from popvec.base.progress import Advance, Progress
from popvec.base.settings import Settings

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Part:
    """A file or a range of its lines, a URL, a member of an archive, or else standard input."""

    path: Path | None
    format: str
    size: int = 0  # in bytes as stored; 0 if unknown
    start: int = 0
    whole: bool = True
    url: str | None = None
    member: tuple[str, IO[bytes]] | None = None  # its name, after the archive's, and its open stream

    @property
    def name(self) -> str:
        if self.member:
            return self.member[0]
        return url_name(self.url) if self.url else str(self.path or "standard input")

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def place(self, line: int) -> str:
        """Names one of this part's lines by its number in the file."""
        if self.path and self.start:
            with self.path.open("rb") as file:
                line += sum(file.read(min(1 << 20, left)).count(b"\n") for left in range(self.start, 0, -(1 << 20)))
        return f"{self.name}, line {line}"


def url_name(url: str) -> str:
    """Without the query or a password, which may be secrets."""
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
    # Told each record's fields as it is read, and how many records in a row have them.
    on_records: Callable[[Fields, int], None] | None = None
    on_text: Callable[[bytes], object] = lambda _: None  # told the text as the tokeniser gets it
    checks_left: int = 20  # files that may still be looked over for a likely mistake
    left_out: int = 0  # records that --where did not take
    seen_values: Counter[str] = field(default_factory=Counter)  # in them, as FIELD=VALUE
