"""Interviews, meetings and chats: lines that begin with a speaker, a time or both are turns, with those as fields."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from popvec.text.fields.dates import as_iso_dates
from popvec.text.formats.documents.document import Document, filled
from popvec.text.formats.records import LINK

_SAMPLED_LINES = 300
_LEAST_SHARE = 0.25  # of a transcript's paragraphs begin a turn
_LONGEST_HEAD = 400  # characters above a short transcript's first turn
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
# A word for the time of day may stand before the clock or after it, as "오후", "p.m." and "nachm." do.
_CLOCK = r"(?:[^\W\da-z]{2} ?)?\d{1,2}(?:[:.]| h )\d\d(?:[:.]\d\d)?(?: ?[^\W\d]{1,11}\.?(?: ?[mM]\.?)?)?"
_DATE = r"\d{1,4}\u200f?(?:[/-]|\. ?)\d{1,2}\u200f?(?:[/-]|\. ?)\d{1,4}\.?"
_NAME = r"(?P<speaker>[^\W\d_][^:：\t()\[\]<>]{0,39}?(?: \([^()]{1,30}\)| \[[^\W\d]{1,12}\]){0,2}?)"
_SENDER = r"""(?P<label>(?:~ )?(?P<speaker>(?:[^:"“”]|["“][^:"“”]*["”]){1,60}?):(?: |$))?"""


class _Shape(NamedTuple):
    """One way in which a turn begins. In a chat, any name will do, and a line without one is a notice."""

    opening: re.Pattern[str]
    is_chat: bool = False


def _shape(pattern: str, is_chat: bool = False) -> _Shape:
    return _Shape(re.compile(f"[\u200e\u200f \t]*{pattern}"), is_chat)


_SHAPES = [
    _shape(
        rf"\[?(?P<date>{_DATE})[,،]?(?: [a-zà]{{1,3}}\.?)? (?P<time>{_CLOCK})(?:\] ?| [-–] |: ){_SENDER}", True
    ),  # WhatsApp
    _shape(rf"\[(?P<time>{_CLOCK}), (?P<date>{_DATE})\] {_SENDER}", True),  # as copied from its window
    _shape(rf"(?P<speaker>[^\[\]]{{1,60}}), \[(?P<date>{_DATE}),? (?P<time>{_CLOCK})\]$", True),  # Telegram's
    _shape(
        rf"(?:(?P<date>{_DATE}) )?(?P<time>{_TIME})\s+From\s+(?P<speaker>.+?)(?:\s+[Tt]o\s.+?)?\s*:", True
    ),  # Zoom's chat
    _shape(rf"\[?(?P<time>{_TIME})\]? <[@+ ]?(?P<speaker>[^<> ]+)> ", True),  # IRC
    # Mara Stone: ..., with any time before or after the name
    _shape(
        rf"(?:[\[(]?(?P<time>{_TIME})[\])]?[ \t]*(?:[-–] )?)?{_NAME}(?: ?[\[(](?P<later_time>{_TIME})[\])])?"
        r" ?(?::(?:[ \t]+|$)|：)"
    ),
    # A name and a time that head the words, as in Teams. With one space and more on the line, it may be Genesis 1:10.
    _shape(rf"\[?{_NAME}\]?(?:\s{{2,}}|\t| (?=[\[(])| (?=\S+$))[\[(]?(?P<time>{_TIME})[\])]?(?:\s+|$)"),
    _shape(rf"\[?(?P<time>{_TIME})\]?[ \t]+{_NAME}$"),  # as Word transcribes
    _shape(rf"(?=[\[(]|\d+:\d\d:\d\d|\S+$)[\[(]?(?P<time>{_TIME})[\])]?(?:\s+|$)"),
]
_CUE = re.compile(r"(\d+):(\d+):(\d+)[.,]\d+ --> [\d:.,]+")  # above the speaker's name, in older files of Teams
_ROLE = re.compile(
    r"(?i)(?:interview(?:er|ee)(?:in)?|moderator(?:in)?|respondent|participant|speaker|question|answer|[QAIRP])[ _]?\d*"
)
_PARTICLES = frozenset("al bin da de del der di du el la le of the van von y".split())  # noqa: SIM905
# What stands before a colon in prose and in forms.
_LABELS = frozenset(
    """
    abstract address advantages api author authors body bridge bug build caption category cc chapter chorus comment
    cons content copyright date debug definition description disadvantages doc docs duration edit email error example
    examples feat fig figure files fix from headline id info keywords language lemma length license location misc name
    nb note notes page part perf place price pros proof proposition ps publisher remark section see source step subject
    summary table tags test tests text theorem time tip title to topic type update url verse version warning
    """.split()  # noqa: SIM905
)
_ENDS_A_SENTENCE = re.compile(r"""[.!?…。！？؟।\])#]["'”’»」]*\s*$""")
_NOT_SAID = re.compile(
    rf"[\[(]{_TIME}[\])]|#\d\d:\d\d:\d\d-\d#|[\[(](?:inaudible|unintelligible|unclear|cross-?talk|laugh\w*|chuckles?|"
    r"sighs?|pause|silence|applause|music)\b[^\[\]()]{0,20}[\])]|"
    r"^Transcribed by https://otter\.ai|^.{1,60} (?:started|stopped) transcription$",
    re.IGNORECASE | re.MULTILINE,
)
# An iPhone begins each placeholder and notice with a left-to-right mark, in any language.
_NOT_A_MESSAGE = re.compile(
    r"(?m)\u200e?<[^\W\d][^<>\n]{0,80}>$|^\u200e.*|(?:^.* • .*)?\u200e\S+ omitted$|"
    r"^\S+\.(?:jpe?g|png|webp|gif|opus|mp[34]|m4a|aac|vcf|pdf|docx?|xlsx?|pptx?|zip) \([^()\n]+\)$|"
    r"""^\s*(?:Reacted to ".*" with \S+|Replying to ".*")$|"""
    r"^(?:null|This message was deleted|You deleted this message|Diese Nachricht wurde gelöscht|"
    r"Se eliminó este mensaje|Ce message a été supprimé|Mensagem apagada|"
    r"(?:image|video|audio|sticker|GIF|document) omitted|Missed (?:voice|video) call)\.?$"
)
_VERSE_NUMBER = re.compile(r"[\[(]?\d{1,3}:\d\b")  # no time has one digit there


class _Line(NamedTuple):
    text: str
    number: int
    fields: Mapping[str, str]
    follows_a_gap: bool


def looks_like_turns(start: str) -> bool:
    """For the start of a plain file."""
    lines = start.split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES]
    if sum(":" in line[:70] or "：" in line[:40] for line in lines) < 2:  # which spares most prose
        return False
    return _shape_of(_lines_of(plain_lines("\n".join(lines)), True), False) is not None


def plain_lines(text: str) -> Document:
    """A paragraph for each line, blank ones too."""
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    return Document(list(lines), list(range(1, len(lines) + 1)))


def as_turns(document: Document, has_lines: bool) -> Document | None:
    """A paragraph for each turn; or None if this is no transcript.

    With `has_lines`, a turn may begin after any line break. A cue of subtitles stays a paragraph of its own.
    """
    are_cues = document.cited_by == "time"
    start = Document(document.paragraphs[:_SAMPLED_LINES])
    heads = [text[:70] for text in start.paragraphs]
    marked = sum(
        ":" in head.rstrip(": \n") or "：" in head or (len(head) < 25 and ":" in head) for head in map(str, heads)
    )
    if marked < len(heads) / (25 if has_lines and not document.cited_by else 6):  # which spares most documents
        return None
    if not (shape := _shape_of(_lines_of(start, has_lines)[:_SAMPLED_LINES], are_cues)):
        return None
    lines = _lines_of(document, has_lines)
    openings = _openings(shape, lines, is_transcript=True)
    # In a diary or a log, every line has a date, and only a few have a colon after that.
    has_speakers = 2 * sum(0 < len(_speaker_of(it).split()) <= 6 for it in openings.values()) >= len(openings)
    turns: list[tuple[_Line, dict[str, str], list[str]]] = []
    for at, line in enumerate(lines):
        if opening := openings.get(at):
            said, speaker, start_of_words = opening.groupdict(), _speaker_of(opening), opening.end()
            if said.get("label") and not has_speakers:
                speaker, start_of_words = "", opening.start("label")
            time = said.get("time") or said.get("later_time")
            turns.append(
                (line, filled(speaker=speaker, date=said.get("date"), time=time), [line.text[start_of_words:]])
            )
        elif turns and not (are_cues and line.follows_a_gap):
            turns[-1][2].append(line.text)
        else:
            turns.append(
                (
                    line,
                    {name: it for name, it in turns[-1][1].items() if name == "speaker"} if turns else {},
                    [line.text],
                )
            )

    days = as_iso_dates([fields["date"] for _, fields, _ in turns if "date" in fields])
    result = Document(fields=document.fields, cited_by=document.cited_by, notes=document.notes)
    result.read_as = (
        "a chat, with a document for each message" if shape.is_chat else "a transcript, with a document for each turn"
    )
    for line, fields, pieces in turns:
        is_notice = shape.is_chat and has_speakers and "time" in fields and "speaker" not in fields
        text = LINK.sub(" ", (_NOT_A_MESSAGE if shape.is_chat else _NOT_SAID).sub("", "\n".join(pieces))).strip()
        if text and not is_notice:
            result.paragraphs.append(text)
            result.lines.append(line.number)
            result.own_fields.append(
                {**line.fields, **fields} | ({"date": days[fields["date"]]} if "date" in fields else {})
            )
    if shape.is_chat and len(turns) > len(result.paragraphs):
        result.notes.append(
            f"has notices, links or placeholders in place of {len(turns) - len(result.paragraphs):,} messages, which "
            "were left out."
        )
    return result


def _lines_of(document: Document, has_lines: bool) -> list[_Line]:
    lines: list[_Line] = []
    follows_a_gap = True
    for at, paragraph in enumerate(map(str, document.paragraphs)):
        number, fields = (
            document.lines[at] if document.lines else 0,
            document.own_fields[at] if document.own_fields else {},
        )
        follows_a_gap |= bool(document.cited_by)  # else its paragraphs may be the lines of a plain file
        paragraph = paragraph.replace("\u202f", " ").replace("\xa0", " ")
        for text in paragraph.split("\n") if has_lines else [" ".join(paragraph.split())]:
            cue = lines and _CUE.fullmatch(lines[-1].text)
            if cue and text.strip():
                time = ":".join(part.zfill(2) for part in cue.groups())
                lines[-1] = lines[-1]._replace(text=f"[{time}] {text.strip()}{':' * _is_name(text.strip())}")
            elif text.strip():
                lines.append(_Line(text.rstrip(), number, fields, follows_a_gap))
            follows_a_gap = not text.strip()
    return lines


def _speaker_of(opening: re.Match[str]) -> str:
    return (opening.groupdict().get("speaker") or "").strip("\u200e\u200f\u202a\u202c ")


def _openings(shape: _Shape, lines: Sequence[_Line], is_transcript: bool = False) -> dict[int, re.Match[str]]:
    """By the numbers of their lines. A word that begins just one line, and without a time, is hardly a speaker.

    Once it is known that this `is_transcript`, a name needs less to show for itself.
    """
    matches = {at: match for at, line in enumerate(lines) if (match := shape.opening.match(line.text))}
    if shape.is_chat or "speaker" not in shape.opening.groupindex:
        return matches
    times = Counter(match["speaker"] for match in matches.values())
    has_roles, is_all_turns = any(map(_ROLE.fullmatch, times)), 4 * len(matches) >= 3 * len(lines)

    def is_speaker(match: re.Match[str]) -> bool:
        name, words = match["speaker"], len(match["speaker"].split())
        if name.lower() in _LABELS:
            return has_roles and times[name] > 2  # someone may be called Price
        if is_transcript and (match["time"] or (words <= 3 and times[name] > 1 and is_all_turns)):
            return words <= 6
        is_sure = times[name] > 1 or match["time"] or words > 1 or name.isupper() or _ROLE.fullmatch(name)
        is_user_name = times[name] > 2 and (words == 1 or (words == 2 and name.islower()))
        return is_user_name or bool((is_sure or (is_transcript and is_all_turns)) and _is_name(name))

    return {at: match for at, match in matches.items() if is_speaker(match)}


def _is_name(text: str) -> bool:
    words = text.partition(" (")[0].split()
    are_capitalised = all(not word[0].islower() or word in _PARTICLES for word in words)
    is_sentence = text.endswith((".", "?", "!")) and len(words[-1]) > 3
    return 0 < len(words) <= 5 and are_capitalised and words[0].lower().rstrip(".") not in _LABELS and not is_sentence


def _shape_of(lines: Sequence[_Line], are_cues: bool) -> _Shape | None:
    """The first shape that begins enough of the lines that could begin a turn."""
    if any(_VERSE_NUMBER.match(line.text) for line in lines[:10]):
        return None
    could_begin = {0} | {
        at
        for at, (above, line) in enumerate(pairwise(lines), 1)
        if line.follows_a_gap or _ENDS_A_SENTENCE.search(above.text[-6:])
    }
    if sum(_may_open_a_turn(line.text[:150]) for line in lines) < _LEAST_SHARE * len(could_begin):
        return None  # which spares prose the trial of each shape
    for shape in _SHAPES:
        openings = _openings(shape, lines)
        share = len(openings) / len(could_begin | openings.keys())
        if len(openings) < 2 or share < _LEAST_SHARE or len(openings) < len(lines) / 25:
            continue
        speakers = list(map(_speaker_of, openings.values()))
        timed = sum(bool(match["time"] or match.groupdict().get("later_time")) for match in openings.values())
        is_timed = are_cues or 2 * timed > len(openings)
        # A dialogue that an essay quotes begins late, and a form has more labels than speakers.
        others = (line for at, line in enumerate(lines) if at > min(openings) and at not in openings)
        labels = sum(line.text.partition(":")[0].strip().lower() in _LABELS for line in others)
        is_head = sum(len(line.text) for line in lines[: min(openings)]) < _LONGEST_HEAD
        is_all_talk = (is_head or len(openings) >= 10) and labels < len(openings) / 2
        if (is_timed and (share >= 0.5 or len(openings) > 5)) or (
            is_all_talk and _are_in_conversation(speakers, share)
        ):
            return shape
    return None


def _may_open_a_turn(start: str) -> bool:
    """Every shape has a colon or a bracket, or else begins with a date."""
    return ":" in start or "：" in start or "[" in start or start.lstrip("\u200e\u200f \t")[:1].isdigit()


def _are_in_conversation(speakers: Iterable[str], share: float) -> bool:
    """Speakers come back and take turns, as the headwords of a glossary do not. `share` of the paragraphs have one."""
    in_order = list(speakers)
    times, changes = Counter(in_order), sum(first != second for first, second in pairwise(in_order))
    if changes and share >= 0.5 and any(len(name) > 1 and _ROLE.fullmatch(name) for name in times):
        return True
    come_back = sum(count for count in times.values() if count > 1) >= 0.6 * len(in_order)
    return come_back and changes >= max(2, len(in_order) / 5) and len(in_order) >= (3 if share >= 0.5 else 8)
