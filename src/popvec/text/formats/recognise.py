"""What a file turns out to hold, where its name says only that it is text; and the options that cannot apply to it."""

import re
from collections.abc import Container, Iterable
from dataclasses import replace

from popvec.options.errors import InputError
from popvec.options.settings import OPTIONS, Settings
from popvec.options.wording import option, some_of
from popvec.text.formats import wikipedia
from popvec.text.formats.delimited import is_table
from popvec.text.formats.documents.aozora import looks_like_aozora
from popvec.text.formats.documents.news import looks_like_news
from popvec.text.formats.documents.turns import looks_like_turns
from popvec.text.formats.known import FORMATS
from popvec.text.formats.mail import looks_like_mail
from popvec.text.formats.plain import looks_vertical
from popvec.text.formats.records import cleans_cells
from popvec.text.formats.tagged import looks_tagged
from popvec.text.formats.unread import refuse_if_unread
from popvec.text.sources.parts import Part, extensions_of
from popvec.text.sources.streams import COMPRESSIONS, first_bytes

_MARKED_STARTS = re.compile(
    r"""\s*(?:(?P<jsonl>(?:\[\s*)?\{\s*"[^"\n]*"\s*:)|(?P<html>(?i:<!doctype html|<html[\s>]))|"""
    r"""(?P<subtitles>WEBVTT\b|\d+\s+\d\d:\d\d:\d\d[,.]\d+ -->)|"""
    r"""(?P<tsv>PT\tAU\t)|"""  # a table from Web of Science
    r"""(?P<xml>(?:<\?xml[^<>]*>\s*)?<(?:TEI|alto|(?:\w+:)?PcGts)[\s>]))"""
)
# In the order in which they are tried.
_TESTS = {
    "mediawiki": wikipedia.looks_like_a_dump,
    "wikiextractor": wikipedia.looks_extracted,
    "tagged": looks_tagged,
    "email": looks_like_mail,
    "news": looks_like_news,
    "aozora": looks_like_aozora,
}
_FOR_SOME_FORMATS = ("field", "group_by", "columns", "quotes", "split")
_MOST_TRIED = 200  # files, in search of one that an option applies to


def by_its_start(part: Part, settings: Settings) -> Part:
    """The part with the format that it turns out to have. One that popvec knows and does not read is an error."""
    if settings.input_format or not part.whole or part.format not in ("text", "xml"):
        return part
    data = first_bytes(part)
    start = data.decode(settings.encoding, "replace").removeprefix("\ufeff")
    if "\r" in start:
        start = start.replace("\r\n", "\n").replace("\r", "\n")
    if part.format == "text":
        inner, last = extensions_of(part.name)
        refuse_if_unread(part.name, inner if last in COMPRESSIONS else last, data)
    format = _format_of_start(start, part.format, settings)
    return part if format == part.format else replace(part, format=format)


def _format_of_start(start: str, named: str, settings: Settings) -> str:
    if named == "xml":
        return "vertical" if looks_vertical(start) else "mediawiki" if wikipedia.looks_like_a_dump(start) else named
    if settings.baskets:
        return named
    if settings.adapts and looks_vertical(start):
        return "vertical"
    if settings.extract:
        marked = _MARKED_STARTS.match(start)
        if known := (marked and marked.lastgroup) or next((name for name, test in _TESTS.items() if test(start)), None):
            return known
    if settings.adapts and is_table(start, settings):
        return "tsv"
    return "transcript" if cleans_cells(settings) and looks_like_turns(start) else named


def check_options_apply(parts: Iterable[Part], settings: Settings, given: Container[str] | None) -> None:
    """Refuse an option for reading that none of the files can use. `given` is None if all the settings were."""
    unused = {
        name
        for name in _FOR_SOME_FORMATS
        if (given is None or name in given) and getattr(settings, name) not in (OPTIONS[name].default, "auto")
    }
    names, kinds = list[str](), dict[str, None]()
    for part in parts:
        is_unseen = not (part.path and part.size) and part.format == "text" and not settings.input_format
        if not unused or FORMATS[part.format].members or is_unseen or len(names) == _MOST_TRIED:
            return
        format = FORMATS[by_its_start(part, settings).format]
        unused.difference_update(format.takes)
        names.append(part.name)
        kinds[format.read_as.partition(",")[0] or "a transcript or an export of news"] = None
    for name in sorted(unused) if names else ():
        raise InputError(
            f"{option(name)} has no meaning for {some_of(names, 3)}, which popvec reads as {' or '.join(kinds)}. "
            f"Leave it out, or name the right format with {option('input_format')}.",
            option=name,
        )
