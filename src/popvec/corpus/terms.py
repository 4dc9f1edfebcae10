"""The words and phrases whose rates are compared, and their counts in groups of records."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT
from popvec.corpus.design import Design
from popvec.corpus.phrases import Occurrences, find_phrases
from popvec.corpus.targets import asked_targets, holds_only_a_number
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.text.word_lists import WordSource


class Terms(NamedTuple):
    """What is tested: some of the text's words by their numbers, and then any phrases or other targets."""

    text: Collection
    names: list[str]
    words: Array
    others: Occurrences
    records: Array  # of those occurrences

    @classmethod
    def of(
        cls,
        text: Collection,
        design: Design,
        asked: WordSource | None,
        longest: int,
        min_count: int,
        workspace: Workspace,
    ) -> "Terms":
        """Those that were `asked` for, or else the words and phrases that the compared text uses `min_count` times."""
        words, names = np.empty(0, np.int64), []
        if asked is None:
            words = np.flatnonzero(text.frequencies >= min_count)
            names, others = text.words.take(words).strings(), find_phrases(text, longest, min_count, workspace)
        else:
            others = Occurrences.of(asked_targets(text, asked, workspace.progress))
        terms = cls(text, names + others.names, words, others, text.records_at(others.places))
        counts = terms.counts(np.where(design.chosen, 0, ABSENT), workspace)[:, 0]
        is_kept = counts >= (min_count if asked is None else 1)
        is_kept[: len(names)] &= ~holds_only_a_number(names)
        if not is_kept.any():
            raise InputError(
                f"No word occurs {counted(min_count, 'time')} in these groups. Lower {option('min_count')}, or "
                "give more text.",
                option="min_count",
            )
        return terms.take(is_kept)

    def take(self, is_kept: Array) -> "Terms":
        """Some of the terms."""
        of_words, of_others = np.split(is_kept, [len(self.words)])
        places, lengths, numbers, records = (
            array[of_others[self.others.numbers]] for array in (*self.others[1:], self.records)
        )
        names = list(compress(self.names, is_kept))
        others = Occurrences(names[of_words.sum() :], places, lengths, (np.cumsum(of_others) - 1)[numbers])
        return Terms(self.text, names, self.words[of_words], others, records)

    def counts(self, groups: Array, workspace: Workspace, every_use: bool = False) -> Array:
        """Each term's uses in each group of records: outside repeated wording, unless `every_use` is wanted."""
        text, others, width = self.text.whole if every_use else self.text, self.others, int(groups.max()) + 1
        is_counted = (groups[self.records] != ABSENT) & ~text.are_repeated(others.places)
        cells = (others.numbers * np.int64(width) + groups[self.records])[is_counted]
        of_others = np.bincount(cells, minlength=len(others.names) * width).reshape(-1, width)
        if not len(self.words):
            return of_others
        return np.concatenate([text.counts_by_group(self.words, groups, workspace), of_others])
