"""A text that has been read once, for the analyses that go back to it. Every count, rate and passage comes from it."""

import functools
from dataclasses import replace

import numpy as np

from popvec.corpus.cache import Cache
from popvec.corpus.columns import Column, column_of
from popvec.corpus.tokens import Tokens, TokenStream
from popvec.runtime.arrays import Array
from popvec.runtime.held import Spool
from popvec.runtime.workspace import Workspace
from popvec.space.vocabulary import Vocabulary
from popvec.text.blocks import Tally, with_phrases
from popvec.text.fields.values import value_key
from popvec.text.kept.records import Records
from popvec.text.kept.text import KeptText


class Collection(Tokens):
    """The whole text, its fields and its tokens. `corpora` says which of the sources each record is from."""

    def __init__(self, text: KeptText, stream: TokenStream, corpora: Array, cache: Cache) -> None:
        self.text, self.stream, self.corpora, self.cache = text, stream, corpora, cache
        self.settings, self.frequencies, self.lengths = text.settings, stream.frequencies, np.diff(stream.ends) - 1

    def with_text(self, text: KeptText) -> "Collection":
        """The same tokens, with other ids or settings for reading."""
        return Collection(text, self.stream, self.corpora, self.cache)

    @property
    def records(self) -> Records:
        """Their ids, and their text as it was written."""
        return self.text.records

    def column(self, *names: str) -> Column:
        """The first of these fields that a record has."""
        return column_of(self.text, *names)

    @property
    def other_columns(self) -> list[Column]:
        """Every field that divides the records, as a speaker or a date does."""
        dividing = {value_key(name): name for name, field in self.text.fields.items() if field.divides}
        return self.cache.in_memory("columns", lambda: list(map(self.column, dividing.values())))

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """`words`, for looking up."""
        return Vocabulary(self.words.strings(), self.settings, self.frequencies)

    def unpacked(self, workspace: Workspace) -> "Collection":
        """For many passes. A saved corpus's tokens are compressed, and this unpacks them once."""
        if isinstance(self.stream.ids, Spool):
            return self

        def unpack() -> Spool:
            spool = workspace.spool()
            for tokens in workspace.local(self.tokens, ((span.start, span.stop) for span in self.stretches())):
                spool.append(tokens.view(np.uint8).data)
            return spool

        stream = self.stream._replace(ids=self.cache.in_memory("tokens", unpack))
        return Collection(self.text, stream, self.corpora, self.cache)

    def selection(self, chosen: Array, workspace: Workspace) -> "Collection":
        """Some of the records, just as if they alone had been read."""
        records, stream = np.flatnonzero(chosen), TokenStream.of(self.blocks(chosen), workspace)
        return Collection(self.text.take(records), stream, self.corpora[records], Cache())

    def with_found_phrases(self, workspace: Workspace) -> "Collection":
        """The same text, with the phrases that `phrases="auto"` finds in it joined."""
        from popvec.counts.scan import listing_phrases
        from popvec.counts.scanners import FOLLOWING_WORDS

        everything = np.ones(len(self.records), np.bool_)
        settings = listing_phrases(
            lambda pairs: FOLLOWING_WORDS.scan(self.blocks(everything), pairs, workspace, self.tally(everything)),
            self.settings,
            workspace,
        )
        joined = with_phrases(self.blocks(everything), settings, Tally())
        text = replace(self.text, settings=settings)
        return Collection(text, TokenStream.of(joined, workspace), self.corpora, Cache())
