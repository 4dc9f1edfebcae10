"""E-mail, as one message or a mailbox of many: what each writer wrote, without what they quote."""

import email
import email.policy
import email.utils
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from typing import cast

from popvec.options.wording import option
from popvec.text.formats.documents.document import filled
from popvec.text.formats.records import LONGEST_RECORD, Record
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import opened

_ENVELOPE = r"From \S.{0,200}? (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +\w{1,3} +\w{1,3} (?:\d{4} )?\d\d?:\d\d"
_BEGINS_A_MESSAGE = re.compile(_ENVELOPE.encode())
_HEADERS = re.compile(rf"(?:{_ENVELOPE}.*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*){{3,}}")
# What follows one of these is an earlier message or a signature.
_END_OF_OWN_TEXT = re.compile(
    r"(?im)^(?:-- $|[ \t]*-{2,} ?(?:Original Message|Forwarded (?:message|by)|Ursprüngliche Nachricht|"
    r"Message d'origine)|Sent from my \w+$"
    r"|(?:_{10,}\s+)?\*?(?:From|Von|De|Van) ?:.*\n\*?(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden) ?:"
    r"(?:.*\n){1,6}\*?(?:Subject|Betreff|Objet|Asunto|Onderwerp) ?:)"
)
_ATTRIBUTION = re.compile(
    r"(?m)^(?:(?:On|Am|Le|El|Op|Il|In article) .*\n)?"
    r".*(?:wrote|writes|schrieb|écrit|escribió|schreef|scritto).{0,80}:[ \t]*\n(?=\s*>)"
)
_QUOTED = re.compile(r"(?m)^[ \t]*>.*\n?")
_NOT_OWN_HTML = re.compile(
    r"(?is)<div[^<>]*(?:gmail_quote|divRplyFwdMsg).*|<head\b.*?(?:</head>|(?=<body)|$)|<![^<>]*>"
)
_QUOTE_TAG = re.compile(r"(?i)<(/?)blockquote\b[^<>]*>")


def looks_like_mail(start: str) -> bool:
    """Whether a file begins with a message's headers."""
    headers = _HEADERS.match(start[:20_000]) if ":" in start[:80] else None
    names = set(re.findall(r"(?m)^([\w-]+):", headers[0].lower())) if headers else set()
    return "from" in names and len(names & {"to", "date", "subject", "message-id", "newsgroups", "lines"}) >= 2


def read_mail(part: Part, reading: Reading) -> Iterator[Record]:
    """A record for each message."""
    has_attachments = False
    for line, data in _messages(part, reading):
        message = email.message_from_bytes(data)
        has_attachments |= any(inner.get_filename() for inner in message.walk())
        text = "\n\n".join(_own_text(body, part.place(line), reading) for body in _bodies(message)).strip()
        yield Record(text, _fields(message), line=line)
    if has_attachments:
        reading.note_file("Attachments were left out of", part.name)


def _bodies(message: Message) -> list[Message]:
    """The parts that a reader sees as its text, which a picture may cut in two. Of alternatives, the plainest."""
    if message.get_filename() or message.get_content_maintype() == "message":
        return []
    if not message.is_multipart():
        return [message] if message.get_content_type() in ("text/plain", "text/html") else []
    by_part = [bodies for inner in cast(list[Message], message.get_payload()) if (bodies := _bodies(inner))]
    if message.get_content_subtype() == "alternative" and by_part:
        return min(by_part, key=lambda bodies: bodies[0].get_content_subtype() != "plain")
    return [body for bodies in by_part for body in bodies]


def _messages(part: Part, reading: Reading) -> Iterator[tuple[int, bytes]]:
    data, first = bytearray(), 1
    with opened(part) as (stream, _):
        for number, line in enumerate(iter(lambda: stream.readline(LONGEST_RECORD), b""), 1):
            if line.startswith(b"From ") and _BEGINS_A_MESSAGE.match(line):
                if data.strip():
                    yield first, bytes(data)
                data, first = bytearray(), number
                continue
            data += line.removeprefix(b"\xef\xbb\xbf") if number == 1 else line[line.startswith(b">From ") :]
            if len(data) > LONGEST_RECORD:
                raise part.place(first).error(
                    f"this message is larger than the limit of {LONGEST_RECORD:,} bytes. Remove it."
                )
    reading.advance(part.size)
    if data.strip():
        yield first, bytes(data)


def _own_text(body: Message, place: Place, reading: Reading) -> str:
    declared = body.get_content_charset()
    encoding = reading.settings.encoding if declared in (None, "us-ascii") else str(declared)
    try:
        text = cast(bytes, body.get_payload(decode=True)).decode(encoding, reading.settings.encoding_errors)
    except (UnicodeError, LookupError) as error:
        if reading.settings.encoding_errors == "strict":
            raise place.error(
                f"this message is not {encoding} ({error}). To read it anyway, pass "
                f"{option('encoding_errors', 'replace')}."
            ) from None
        text = cast(bytes, body.get_payload(decode=True)).decode(errors="replace")
    text = text.replace("\r\n", "\n")
    if body.get_content_subtype() == "html":
        return _without_quotations(_NOT_OWN_HTML.sub(" ", text))  # its tags are taken out as any cell's are
    return _QUOTED.sub("", _ATTRIBUTION.sub("", _END_OF_OWN_TEXT.split(text, maxsplit=1)[0])).strip()


def _without_quotations(html: str) -> str:
    first, *rest = _QUOTE_TAG.split(html)
    own, depth = [first], 0
    for is_closing, following in zip(rest[::2], rest[1::2]):
        depth = max(0, depth + (-1 if is_closing else 1))
        if not depth:
            own.append(following)
    return " ".join(own)


def _fields(message: Message) -> dict[str, str]:
    def header(name: str) -> str:
        written = next((value for key, value in message.raw_items() if key.lower() == name), "")
        written = written.encode(errors="surrogateescape").decode(errors="replace")
        with suppress(MessageError, LookupError, UnicodeError):
            return str(make_header(decode_header(written)))
        return written

    date = ""
    with suppress(ValueError):
        date = email.utils.parsedate_to_datetime(header("date")).date().isoformat()
    sender = header("from")
    address = re.search(r"[^\s<>\"()]+@[^\s<>\"()]+", sender)
    return filled(
        sender=address[0].lower() if address else sender, date=date, subject=header("subject"), to=header("to")
    )
