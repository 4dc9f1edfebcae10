"""Looking at a sample of each chunk, for the two signs of a mistake that no token or cell can settle alone."""

import re
from collections.abc import Iterator

from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, PADDING, Chunk

_SAMPLE_BYTES = 8192


def advice_on(chunk: Chunk, settings: Settings) -> Iterator[str]:
    """A notice for each sign."""
    sample = chunk.data[:_SAMPLE_BYTES]
    if not settings.keep_case and _has_ids_in_both_cases(sample):
        yield (
            "Many tokens look like ids, and ids that differ only in letter case are counted as one. "
            f"To keep them apart, pass {option('preset', 'ids')} or {option('keep_case', True)}."
        )
    if chunk.tokens_given and _has_more_spaces_than_tokens(sample) and not settings.baskets:
        yield (
            "A list is taken as one document's tokens, but most of these hold spaces. "
            "If they are sentences, join each list into one text."
        )


def _has_more_spaces_than_tokens(sample: bytes) -> bool:
    tokens = sample.count(END_OF_TOKEN) + sample.count(END_OF_DOCUMENT) - len(PADDING)
    return sample.count(b" ") > max(1, tokens)


def _has_ids_in_both_cases(sample: bytes) -> bool:
    tokens = re.findall(rb"[A-Za-z0-9]+", sample)
    ids = [token for token in tokens if not token.isalpha() and not token.isdigit()]
    return 2 * len(ids) > len(tokens) and any(token != token.lower() and token != token.upper() for token in ids)
