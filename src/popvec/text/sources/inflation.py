"""The limit on how far an archive or a document may inflate. Real text packs to a tenth or so, not a thousandth."""

MOST_INFLATION = 200
_ALWAYS_ALLOWED = 2**25  # bytes


def is_inflated(unpacked_bytes: int, stored_bytes: int) -> bool:
    """Whether so much from so little is past the limit."""
    return unpacked_bytes > max(_ALWAYS_ALLOWED, MOST_INFLATION * stored_bytes)
