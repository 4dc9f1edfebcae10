"""Words as a command takes them."""

import os

from popvec.text.word_lists import WordSource, has_separators, listed_entries


def asked_words(words: list[str] | None, listed: str | None) -> WordSource | None:
    """Words given one by one, and in a list. A lone word that holds commas, or names a file, is a list."""
    if not words:
        return listed
    if listed:
        return [*words, *listed_entries(listed)]
    if len(words) == 1 and (has_separators(words[0]) or os.path.isfile(words[0])):  # noqa: PTH113
        return words[0]
    return words
