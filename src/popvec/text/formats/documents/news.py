"""Many articles in one file, as Nexis and Factiva export them: a document for each, without the cover sheet."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from popvec.options.wording import counted
from popvec.text.fields.dates import day_in_words
from popvec.text.formats.documents.document import BadDocumentError, Document, Request, decoded, filled

_NEXIS_END = r"End of Document|Ende des Dokuments|Fin du document|Einde van document"
_FACTIVA_END = r"(?:AN )?\S{2,10} [A-Za-z0-9]{8}(?:19|20)\d{6}[a-z0-9]{9}"
_OLD_NEXIS_START = r"\d+ (?:of|von|sur|van) \d+ (?:DOCUMENTS?|DOKUMENTEN?)|Do[ck]ument \d+ (?:of|von|sur) \d+"
_ANY_MARK = re.compile(rf"(?m)^[ \t\xa0]*(?:{_NEXIS_END}|{_FACTIVA_END}|{_OLD_NEXIS_START})[ \t\r]*$")
_LABELLED = re.compile(r"([A-ZÄÖÜ][\wÄÖÜ -]{2,20}): (.*)")
_FIELDS = {"byline": "author", "autor": "author", "auteur": "author", "section": "section", "rubrik": "section"}
_AFTER_THE_BODY = re.compile(
    r"Classification|(?:Load|Correction)-Date: .*|Related Articles|(?:CO|IN|NS|RE|IPD|IPC|PUB) .*(?: : |\|).*|PUB .*"
)
_COPYRIGHT = re.compile(r"(?i)©|\(c\)|copyright|all rights reserved")
_WORD_COUNT = re.compile(r"(?:WC )?[\d,. ]+ \S+")
_FACTIVA_CODE = re.compile(r"^(?:SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|LA|CY|LP|TD)(?: |$)")
_CLOCK = re.compile(r"\d\d?:\d\d(?: \w\w)?")
_MOST_HEAD_LINES = 14


class _Article(NamedTuple):
    headline: str
    source: str
    date: str
    labelled: list[str]  # lines such as "Byline: Ann Lee"
    body: list[str]


def looks_like_news(start: str) -> bool:
    """For the start of a plain file. A long cover sheet may fill all of that."""
    if "Job Number:" in start[:300] and "Client/Matter:" in start:
        return True
    is_marked = ("ocument" in start or "OCUMENT" in start or "okument" in start) and _ANY_MARK.search(start)
    return bool(is_marked) and as_articles(_paragraphs(start)) is not None


def _paragraphs(text: str) -> Document:
    """Where the text is hard-wrapped, blank lines part them."""
    is_wrapped = max(map(len, text.split("\n"))) < 100 and re.search(_OLD_NEXIS_START, text) is not None
    return Document([found[0] for found in re.finditer(r"(?:.*\S.*\n?)+" if is_wrapped else r".*\S.*", text)])


def read_news(data: bytes, request: Request) -> Document:
    """A plain file of articles."""
    text = decoded(data, request.encoding, request.encoding_errors, is_declared=False).replace("\r\n", "\n")
    articles = as_articles(_paragraphs(text))
    if articles is None:
        raise BadDocumentError(
            'it is no export of Nexis or Factiva: no line such as "End of Document" parts its articles.'
        )
    return articles


def as_articles(document: Document) -> Document | None:
    """None unless the document is such an export."""
    if not any(len(text) < 80 and _ANY_MARK.search(str(text)) for text in document.paragraphs):
        return None
    lines = [line for text in document.paragraphs if (line := " ".join(str(text).split()))]
    for mark, is_first, parse in _EXPORTS:
        blocks = list(_blocks(lines, re.compile(mark), is_first))
        articles = [parse(block, document.headlines) for block in blocks]
        if any(articles):
            break
    else:
        return None
    result = Document(cited_by="article", notes=document.notes, read_as="news, with a document for each article")
    for number, (article, block) in enumerate(zip(articles, blocks), 1):
        headline, source, date, labelled, body = article or _Article("", "", "", [], block)
        pairs = (match.groups() for match in map(_LABELLED.fullmatch, labelled) if match)
        fields = {_FIELDS[name.lower()]: value.removeprefix("By ") for name, value in pairs if name.lower() in _FIELDS}
        result.paragraphs.append("\n\n".join([headline, *body]).strip())
        result.own_fields.append(
            filled(article=str(number), headline=headline, title=headline, source=source, date=date, **fields)
        )
    if None in articles:
        result.notes.append(
            f"has {counted(articles.count(None), 'article')} whose head was not found. Each was read whole, without "
            "fields."
        )
    return result


def _blocks(lines: list[str], mark: re.Pattern[str], is_first: bool) -> Iterator[list[str]]:
    """Each article's lines. The mark `is_first` in an article, or else last."""
    marks = [at for at, line in enumerate(lines) if mark.fullmatch(line)]
    bounds = [*marks, len(lines)] if is_first else [-1, *marks]
    return (lines[start + 1 : stop] for start, stop in zip(bounds, bounds[1:]))  # noqa: RUF007


def _first(lines: list[str], test: Callable[[str], object], default: int) -> int:
    return next((at for at, line in enumerate(lines) if test(line)), default)


def _is_date(line: str) -> bool:
    return len(line) < 150 and day_in_words(line[:45]) is not None and not _LABELLED.match(line)


def _of_nexis(block: list[str], _: Collection[str]) -> _Article | None:
    """The headline, the source, the date, the copyright and labelled lines stand above "Body"."""
    body = _first(block, lambda line: line == "Body", 0)
    has_cover = any(line.startswith(("Job Number:", "Client/Matter:", "Search Terms:")) for line in block[:body])
    head = block[max(0, body - _MOST_HEAD_LINES) if has_cover else 0 : body]
    copyright = max((at for at, line in enumerate(head) if _COPYRIGHT.match(line)), default=len(head))
    # "Correction Appended" may stand in the date's place. The day on which Nexis loaded the article then serves.
    above = head[:copyright]
    date = max((at for at, line in enumerate(above) if _is_date(line)), default=0)
    date = date or _first(above, lambda line: line == "Correction Appended", 0)
    if not date:
        return None
    listed = {line.removeprefix("1. ") for line in block[:8] if line.startswith("1. ")}
    headline = next((line for line in head[:date] if line in listed), head[max(0, date - 2)]) if has_cover else head[0]
    rest = block[body + 1 :]
    said = [line.removeprefix("Highlight: ") for line in head[date:] if line.startswith("Highlight: ")]
    said += [line for line in rest[: _first(rest, _AFTER_THE_BODY.fullmatch, len(rest))] if line not in _NEXIS_HEADINGS]
    day = day_in_words(" ".join([head[date], *(line for line in rest if line.startswith("Load-Date:"))]))
    return _Article(headline, head[date - 1] if date > 1 else "", day or "", head[date:], said)


_NEXIS_HEADINGS = ("Graphic", "ABSTRACT", "FULL TEXT")


def _of_old_nexis(block: list[str], _: Collection[str]) -> _Article | None:
    """The source, the date and the headline come first. Lines with labels in capitals stand around the body."""
    date = _first(block[:_MOST_HEAD_LINES], _is_date, 0)
    if not date:
        return None

    def is_labelled(line: str) -> bool:
        return bool((match := _LABELLED.match(line)) and match[1].isupper())

    labels = date + 1 + _first(block[date + 1 : date + 6], is_labelled, 1)
    start, stop = labels + _first(block[labels:], lambda line: not is_labelled(line), len(block)), len(block)
    ending = _first(block[start:], lambda line: re.match(r"LOAD-DATE:|UPDATE:|LANGUAGE:|SPRACHE:|LANGUE:", line), stop)
    said = [line.removeprefix("HIGHLIGHT: ") for line in block[labels:start] if line.startswith("HIGHLIGHT: ")]
    headline = block[labels - 1] if date + 1 < labels <= len(block) else ""
    day = day_in_words(block[date]) or ""
    return _Article(headline, block[date - 1], day, block[labels:start], said + block[start : start + ending])


def _of_factiva(block: list[str], headlines: Collection[str]) -> _Article | None:
    """The headline and the writer stand above a count of words; the date, the source and the copyright below it."""
    if any(line.startswith("WC ") for line in block):  # each part has its code, in the layout with indexing
        headlines = [line[3:] for line in block if line.startswith("HD ")]
        block = block[: _first(block, _AFTER_THE_BODY.fullmatch, len(block))]
        block = [rest for line in block if (rest := _FACTIVA_CODE.sub("", line))]
    counts = (at for at, line in enumerate(block[:-2]) if _WORD_COUNT.fullmatch(line) and _is_date(block[at + 1]))
    count = next(counts, None)
    if count is None:
        return None
    above, below = block[max(0, count - 5) : count], [line for line in block[count + 2 :] if not _CLOCK.fullmatch(line)]
    writers = [line for line in above if re.match(r"(?:By|Von|Par|Por) ", line)]
    marked = [line for line in above if line in headlines]
    headline = max(marked or [line for line in above if line not in writers], key=len, default="")
    if marked:
        writers = writers or above[above.index(headline) + 1 :][:1]
    body = below[_first(below[:10], _COPYRIGHT.search, 2) + 1 :]
    if (
        len(body) > 1
        and len(body[-1]) < 80
        and not body[-1].endswith(("?", "!", '"', "”"))
        and len(body[-1].split()) < 9
    ):
        body.pop()  # the publisher
    day = day_in_words(block[count + 1]) or ""
    return _Article(
        re.sub(r"^\d+\) ", "", headline),
        below[0] if below else "",
        day,
        [f"Byline: {writer}" for writer in writers],
        body,
    )


_EXPORTS = ((_NEXIS_END, False, _of_nexis), (_FACTIVA_END, False, _of_factiva), (_OLD_NEXIS_START, True, _of_old_nexis))
