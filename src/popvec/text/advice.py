"""Looking at a sample of each chunk, for signs that its text needs other settings."""

import re
from collections.abc import Iterator

from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.text.tokens.languages import has_many_elisions
from popvec.text.tokens.line_ends import has_many_broken_words
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, PADDING, Chunk
from popvec.text.tokens.unspaced import is_mostly_unspaced

_SAMPLE_BYTES = 8192


def advice_on(chunk: Chunk, settings: Settings) -> Iterator[str]:
    """A notice for each sign."""
    sample = chunk.data[:_SAMPLE_BYTES]
    if not settings.keep_case and _has_ids_in_both_cases(sample):
        yield (
            "Many tokens look like ids, and ids that differ only in letter case are counted as one. "
            f"To keep them apart, pass {option('preset', 'ids')} or {option('keep_case', True)}."
        )
    if chunk.tokens_given:
        if _has_more_spaces_than_tokens(sample) and not settings.baskets:
            yield (
                "A list is taken as one document's tokens, but most of these hold spaces. "
                "If they are sentences, join each list into one text."
            )
        return
    if settings.tokens == "words" and is_mostly_unspaced(sample):
        yield (
            "This text is mostly in a script that has no spaces between words, so whole clauses count as words. "
            f"Name its {option('language')}, or pass {option('tokens', 'icu')}, to segment it."
        )
    cuts_words = settings.tokens != "whitespace" and not settings.token_pattern
    if cuts_words and not settings.language and has_many_elisions(sample.decode(errors="ignore")):
        yield (
            "This text has many elided forms, such as l'eau, and each counts as a word of its own. "
            f"To part them, name its language, as with {option('language', 'fr')} (or it, or ca)."
        )
    if not settings.join_hyphenated and has_many_broken_words(sample):
        yield (
            "Many lines end in a hyphen, so the halves of those words are counted apart. "
            f"To rejoin them, pass {option('join_hyphenated', True)}."
        )


def _has_more_spaces_than_tokens(sample: bytes) -> bool:
    tokens = sample.count(END_OF_TOKEN) + sample.count(END_OF_DOCUMENT) - len(PADDING)
    return sample.count(b" ") > max(1, tokens)


def _has_ids_in_both_cases(sample: bytes) -> bool:
    tokens = re.findall(rb"[A-Za-z0-9]+", sample)
    ids = [token for token in tokens if not token.isalpha() and not token.isdigit()]
    return 2 * len(ids) > len(tokens) and any(token != token.lower() and token != token.upper() for token in ids)
