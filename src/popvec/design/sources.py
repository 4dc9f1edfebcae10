"""Fields that may say where a document came from: what their headings mean, and which values are one source."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column, heading_words
from popvec.text.fields.values import means_missing, value_key

_PUBLICATIONS = frozenset(
    "source journal outlet newspaper paper publication publisher channel station website site domain blog".split()  # noqa: SIM905
)
_SOURCES = _PUBLICATIONS | frozenset(
    """
    author writer speaker who user username handle screenname account person member mp mep senator president politician
    legislator candidate poet artist reviewer respondent participant informant interviewee student patient customer
    journalist byline from sender country autor autorin auteur autore verfasser sprecher redner orateur locuteur orador
    hablante
    """.split()  # noqa: SIM905
)
_OF_A_NAME = frozenset(["id", "name", "surname", "full", "first", "last", "screen", "display", "code", "no", "number"])
_MOST_FOLDER_LEVELS = 4
_MOST_RESPELLED_VALUES = 5000
_LEAST_TITLED = 3  # a word is a title if it is all that sets so many values apart from others


def names_sources(heading: str) -> bool:
    """Whether a heading says that its values are writers or outlets: `author_id` and `name` do, and `user_type` not."""
    kind = _kind_of_value(heading)
    return kind in _SOURCES if kind else bool({"name", "surname"}.intersection(heading_words(heading)))


def names_publications(heading: str) -> bool:
    """Whether those sources are journals, newspapers or the like, whose names are made of ordinary words."""
    return _kind_of_value(heading) in _PUBLICATIONS


def _kind_of_value(heading: str) -> str:
    """The heading's last telling word, in the singular; or "" if it has none."""
    telling = [word for word in heading_words(heading) if word not in _OF_A_NAME]
    return (telling[-1].removesuffix("s") or telling[-1]) if telling else ""


def names_files(heading: str) -> bool:
    """Whether it is one of the fields that a file gets from its path."""
    return heading == "file" or heading.startswith("folder")


def possible_sources(text: Collection) -> Iterator[Column]:
    """Each field that divides the records, and each folder above a file's own. "NA" and the like are blanks."""
    for column in text.other_columns:
        yield column.without(list(map(means_missing, column.values)))
        if column.name == "file":
            paths = [re.split(r"[/\\]", value) for value in column.values]
            for level in range(2, min(max(map(len, paths)), _MOST_FOLDER_LEVELS + 1)):
                names, codes = np.unique(["/".join(path[:-level]) or "." for path in paths], return_inverse=True)
                yield Column(
                    f"folder {level} levels up", np.append(codes, ABSENT)[column.codes], names.tolist(), [], ""
                )


def with_spellings_joined(column: Column) -> tuple[Column, str]:
    """Values that differ only in punctuation, in the order of their words or by a title are one. With an example."""
    if len(column.values) > _MOST_RESPELLED_VALUES or names_files(column.name):
        return column, ""
    keys = list(map(_words_of, column.values))
    firsts = {key: code for code, key in reversed(list(enumerate(keys)))}
    shorter = [
        [(word, firsts[rest]) for at, word in enumerate(key) if (rest := key[:at] + key[at + 1 :]) in firsts and rest]
        for key in keys
    ]
    times = Counter(word for pairs in shorter for word, _ in pairs)

    def first_spelling(code: int) -> int:
        for word, other in shorter[code]:
            is_abbreviated = value_key(column.values[code]).startswith(f"{word}.") and len(word) > 1
            if word.isalpha() and (is_abbreviated or (times[word] >= _LEAST_TITLED and (word,) not in firsts)):
                return first_spelling(other)
        return firsts[keys[code]]

    joined = np.array([*map(first_spelling, range(len(keys))), ABSENT], np.int32)
    changed = [code for code in np.unique(column.codes).tolist() if joined[code] != code]
    example = f"{column.values[changed[0]]!r} and {column.values[joined[changed[0]]]!r}" if changed else ""
    return column._replace(codes=joined[column.codes]), example


def _words_of(value: str) -> tuple[str, ...]:
    """A value with digits may be an id, in which every mark and its place count."""
    words = re.findall(r"[^\s.,;:@'’\"()_-]+", value_key(value))
    if any(map(str.isdigit, value)):
        return tuple(value_key(value).replace(". ", " ").lstrip("@").split())
    return tuple(sorted(words)) or (value,)
