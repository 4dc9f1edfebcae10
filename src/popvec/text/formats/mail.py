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

_ENVELOPE = r"From \S+.* \d\d?:\d\d.*\d{4}"
_BEGINS_A_MESSAGE = re.compile(_ENVELOPE.encode())
_HEADERS = re.compile(rf"(?:{_ENVELOPE}.*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*){{3,}}")
# What follows one of these is an earlier message or a signature.
_END_OF_OWN_TEXT = re.compile(
    r"(?im)^(?:-- $|[ \t]*-{2,} ?(?:Original Message|Forwarded (?:message|by)|Ursprüngliche Nachricht|"
    r"Message d'origine)|Sent from my \w+$"
    r"|(?:_{10,}\s+)?\*?(?:From|Von|De|Van) ?:.*\n\*?(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden) ?:)"
)
_ATTRIBUTION = re.compile(
    r"(?m)^(?:(?:On|Am|Le|El|Op|Il|In article) .*\n)?"
    r".*(?:wrote|writes|schrieb|écrit|escribió|schreef|scritto).{0,80}:[ \t]*\n(?=\s*>)"
)
_QUOTED = re.compile(r"(?m)^[ \t]*>.*\n?")
_QUOTED_HTML = re.compile(
    r"""(?is)<blockquote\b.*</blockquote>|<div[^<>]*(?:gmail_quote|divRplyFwdMsg).*|<head\b.*?</head>|<![^<>]*>"""
)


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
        leaves = [leaf for leaf in message.walk() if not leaf.is_multipart()]
        inline = {leaf.get_content_type(): leaf for leaf in reversed(leaves) if not leaf.get_filename()}
        has_attachments |= any(leaf.get_filename() for leaf in leaves)
        body = inline.get("text/plain") or inline.get("text/html")
        text = "" if body is None else _own_text(body, part.place(line), reading)
        yield Record(text, _fields(message), line=line)
    if has_attachments:
        reading.note_file("Attachments were left out of", part.name)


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
        return _QUOTED_HTML.sub(" ", text)  # its tags are taken out as any cell's are
    return _QUOTED.sub("", _ATTRIBUTION.sub("", _END_OF_OWN_TEXT.split(text, maxsplit=1)[0])).strip()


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
