"""What every reader of documents takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from popvec.options.wording import option
from popvec.text.sources.parts import Home

LARGEST_DOCUMENT = 2**29  # bytes, unpacked; its tree takes about ten times that in memory


class Request(NamedTuple):
    """The settings that matter to a reader."""

    encoding: str  # for a file that declares none
    encoding_errors: str
    layer: str
    fields: tuple[str, ...]
    wants_places: bool  # finding them takes time
    home: Home | None = None
    finds_records: bool = True  # such as turns and articles


class BadDocumentError(Exception):
    """Its message follows the file's name, and gives the cause and the remedy."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem, line)
        self.problem = problem
        self.line = line


@dataclass
class Document:
    """A file's paragraphs in reading order. Each is a text or, for lemmas, a list of tokens."""

    paragraphs: list[str | list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each begins, if the format has lines
    own_fields: list[Mapping[str, str]] = field(default_factory=list)  # of each, if they have any
    fields: dict[str, str] = field(default_factory=dict)  # of them all
    cited_by: str | None = None  # the one of `own_fields` that says where a paragraph stands
    notes: list[str] = field(default_factory=list)  # each follows the file's name
    has_texts_elsewhere: bool = False  # as the root of a corpus has
    headlines: set[str] = field(default_factory=set)  # the paragraphs that an export of news marks so
    read_as: str = ""  # if it holds records of another kind than its format's paragraphs

    @property
    def language(self) -> str:
        """The tag that the file declares, or ""."""
        return self.fields.get("language") or (self.own_fields[0].get("language", "") if self.own_fields else "")

    def keep(self, span: slice) -> None:
        """Drop the other paragraphs."""
        self.paragraphs, self.lines, self.own_fields = self.paragraphs[span], self.lines[span], self.own_fields[span]


def numbered(paragraphs: list[str], fields: dict[str, str]) -> Document:
    """For a format that has no lines, pages or chapters to cite."""
    own_fields: list[Mapping[str, str]] = [{"paragraph": str(number + 1)} for number in range(len(paragraphs))]
    return Document(list(paragraphs), own_fields=own_fields, fields=fields, cited_by="paragraph")


def filled(**fields: str | None) -> dict[str, str]:
    """Those of the fields that have a value, each on one line."""
    return {name: " ".join(value.split()) for name, value in fields.items() if value and value.strip()}


def decoded(data: bytes, encoding: str, errors: str, is_declared: bool) -> str:
    """The text, or an error that names the line of the first bad byte."""
    try:
        return data.decode(encoding, errors).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        remedy = f"Name the file's encoding with {option('encoding')}"
        if is_declared:
            remedy = "Mend the file's declaration of its encoding"
        raise BadDocumentError(
            f"this is not {encoding} (byte 0x{data[error.start]:02x}). {remedy}, or pass "
            f"{option('encoding_errors', 'replace')} to read it anyway.",
            line=data.count(b"\n", 0, error.start) + 1,
        ) from None
