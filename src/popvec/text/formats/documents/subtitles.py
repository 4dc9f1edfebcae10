"""Subtitles, as SubRip (SRT) and WebVTT: what is said in each cue, with its time."""

import html
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, decoded, filled

_TIMING = re.compile(r"\s*(?:(\d+):)?(\d\d?):(\d\d)[.,]\d+\s*-->")
_TAG = re.compile(r"<rt>.*?</rt>|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")  # the last is SubStation's, as in {\an8}
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
_LINE_BREAK = re.compile(r"(?i:<br ?/?>)|\\[Nn]")
_SOUND = re.compile(r"\[[^\[\]]*\]")  # such as [Music]


def read_subtitles(data: bytes, request: Request) -> Document:
    """A cue's text runs from its timing to a blank line. The rest, such as notes and styles, is not said."""
    is_vtt = data.removeprefix(b"\xef\xbb\xbf").startswith(b"WEBVTT")
    text = decoded(data, "utf-8" if is_vtt else request.encoding, request.encoding_errors, is_declared=is_vtt)
    cues: list[tuple[str, list[str]]] = []
    is_open = False
    for line in re.split(r"\r\n?|\n", text):
        if timing := _TIMING.match(line):
            if is_open and cues[-1][1] and cues[-1][1][-1].strip().isdecimal():  # the next cue's number
                cues[-1][1].pop()
            cues.append((f"{int(timing[1] or 0):02}:{int(timing[2]):02}:{timing[3]}", []))
            is_open = True
        elif is_open and line:
            cues[-1][1].append(line)
        else:
            is_open = False
    if not cues and text.strip() and not is_vtt:
        raise BadDocumentError("it has no line like 00:00:01,000 --> 00:00:04,000, so it is no file of subtitles.")

    language = re.search(r"(?m)^Language: *(\S+)", text[:200]) if is_vtt else None
    document = Document(fields=filled(language=language and language[1]), cited_by="time")
    said = [(time, list(_voices(lines))) for time, lines in cues]
    ends = [(lines[0][1], lines[-1][1]) for _, lines in said if lines]
    # Automatic captions show each line again in the next cue.
    repeats = sum(first == last for (_, last), (first, _) in pairwise(ends))
    is_rolling, shown = "<c>" in text or (repeats > 1 and 3 * repeats >= len(ends)), ""
    for time, voiced in said:
        new = [(voice, line) for voice, line in voiced if not (is_rolling and line == shown)]
        for voice, own in groupby(new, key=lambda pair: pair[0]):
            document.paragraphs.append("\n".join(line for _, line in own))
            document.own_fields.append(filled(time=time, speaker=voice))
            shown = new[-1][1]
    return document


def _voices(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line of a cue as it is shown, with its speaker or ""."""
    pieces = _VOICE.split(_LINE_BREAK.sub("\n", "\n".join(lines)).replace("\\h", " "))
    for voice, words in zip(["", *pieces[1::2]], pieces[::2]):
        shown = html.unescape(_SOUND.sub(" ", _TAG.sub("", words)))
        yield from ((voice, line.strip()) for line in shown.split("\n") if line.strip())
