"""The year of a date as people write it. Only the year is needed, so the order of day and month never matters."""

import re
import unicodedata

_TIME = re.compile(
    r"(?:T|(?<![\d:]))\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*(?:[a-z]{1,4}\s*)?[+-]\d\d:?\d\d\b)?", re.I
)
_ERA = re.compile(r"(?:(?:c|ca|circa)\.?\s*)?(\d{1,4})\s*(b\.?c\.?(?:e\.?)?|a\.?d\.?|c\.?e\.?)", re.I)
_COMPACT = re.compile(r"([12]\d{3})(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:T?\d{6}Z?)?")


def year_of(written: str) -> int:
    """Raises ValueError with the cause."""
    text = unicodedata.normalize("NFKC", written).replace("−", "-").strip().lstrip("'")
    if whole := re.fullmatch(r"(-?\d{1,4})(?:[.,]0{1,2})?|(\d)[ ,.'’](\d{3})|(\d{4})[.,]\d+", text):
        return int("".join(filter(None, whole.groups())))
    if era := _ERA.fullmatch(text):
        return -int(era[1]) if era[2].lower().startswith("b") else int(era[1])
    if compact := _COMPACT.fullmatch(text):
        return int(compact[1])
    if re.fullmatch(r"\d{5,}(\.\d+)?", text):
        raise ValueError("could be a count of days or of seconds, or a date without separators")
    years = {int(year) for year in re.findall(r"(?<!\d)\d{4}(?!\d)", _TIME.sub(" ", text))}
    if len(years) > 1:
        raise ValueError("is ambiguous: it holds several years")
    if not years:
        raise ValueError("is ambiguous: it has no year of four digits" if re.search(r"\d", text) else "is not a date")
    return years.pop()
