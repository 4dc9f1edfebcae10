"""A plain file that is a transcript or a chat."""

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, decoded
from popvec.text.formats.documents.turns import as_turns, plain_lines


def read_transcript(data: bytes, request: Request) -> Document:
    """A paragraph for each turn."""
    turns = as_turns(plain_lines(decoded(data, request.encoding, request.encoding_errors, is_declared=False)), True)
    if turns is None:
        raise BadDocumentError(
            'it is no transcript: its lines do not begin with a speaker or a time, like "Mara: ...".'
        )
    return turns
