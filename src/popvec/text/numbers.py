"""Numbers as people type them."""

import math
import re
import unicodedata

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)? ?%?", re.IGNORECASE)


def number_in(cell: str) -> float | None:
    """With a decimal point or comma, and perhaps a per cent sign."""
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    value = float(cell.replace(",", ".").rstrip("%")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None
