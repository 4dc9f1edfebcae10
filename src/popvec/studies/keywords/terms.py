"""The words and phrases whose rates are compared: their counts in groups of records, and their passages."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT
from popvec.corpus.passages import Passage, Passages
from popvec.corpus.targets import Target, holds_only_a_number, is_sampled
from popvec.design.design import Design
from popvec.design.evidence import Evidence
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, starts_of
from popvec.runtime.hashing import GOLDEN, mix
from popvec.runtime.workspace import Workspace
from popvec.studies.keywords.phrases import Occurrences, find_phrases

_PASSAGES = 2
_SAMPLED_USES = 20  # of a word in its group, among which its passages are sought


class Terms(NamedTuple):
    """What is tested: some of the text's words by their numbers, and then any phrases or other targets."""

    names: list[str]
    words: Array
    others: Occurrences
    records: Array  # of those occurrences

    @classmethod
    def of(cls, design: Design, asked: list[Target], longest: int, min_count: int, workspace: Workspace) -> "Terms":
        """Those that were `asked` for, or else the words and phrases that the compared text uses `min_count` times."""
        text, words, names = design.text, np.empty(0, np.int64), []
        if not asked:
            words = np.flatnonzero(design.evidence.frequencies >= min_count)
            names = text.words.take(words).strings()
            others = find_phrases(text, design.evidence, longest, min_count, workspace)
        else:
            others = Occurrences.of(asked)
        terms = cls(names + others.names, words, others, text.records_at(others.places))
        compared = np.where(design.division.codes == ABSENT, ABSENT, 0)
        counts = terms.counts(text if asked else design.evidence, compared, workspace)[:, 0]
        is_kept = counts >= (1 if asked else min_count)
        is_kept[: len(names)] &= ~holds_only_a_number(names)
        if not is_kept.any():
            raise InputError(
                f"No word occurs {counted(min_count, 'time')} in these groups, outside repeated wording. Lower "
                f"{option('min_count')}, or "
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
        return Terms(names, self.words[of_words], others, records)

    def counts(self, text: Collection | Evidence, groups: Array, workspace: Workspace) -> Array:
        """Each term's uses in each group of records: all of them, or those that are evidence."""
        others, width = self.others, int(groups.max()) + 1
        is_counted = groups[self.records] != ABSENT
        if isinstance(text, Evidence):
            is_counted &= text.includes(others.places)
        cells = (others.numbers * np.int64(width) + groups[self.records])[is_counted]
        of_others = np.bincount(cells, minlength=len(others.names) * width).reshape(-1, width)
        of_words = [text.counts_by_group(self.words, groups, workspace)] if len(self.words) else []
        return np.concatenate([*of_words, of_others], dtype=np.float32 if text.size < 2**24 else np.float64)

    def burstiness(self, evidence: Evidence) -> Array:
        """For each term, the variance of its counts in the documents over that of independent tokens, or 1."""
        from popvec.corpus import count_kernels

        in_record, squares = np.zeros((2, evidence.words.size + 1), np.int64)
        for stretch in evidence.stretches() if len(self.words) else ():
            tokens, (_, cuts) = evidence.tokens(stretch.start, stretch.stop), evidence.records_in(stretch)
            count_kernels.add_squared_counts(tokens, cuts, in_record, squares)
        keys = (self.others.numbers * np.int64(len(evidence.lengths)) + self.records)[
            evidence.includes(self.others.places)
        ]
        keys, counts = np.unique(keys, return_counts=True)
        of_others = (
            np.bincount(keys // len(evidence.lengths), it, len(self.others.names)) for it in (counts, counts**2)
        )
        uses, squares = map(np.append, (evidence.frequencies[self.words], squares[self.words + 1]), of_others)
        if_even = uses**2.0 * np.sum((evidence.lengths / evidence.lengths.sum()) ** 2)
        return np.maximum((squares - if_even) / np.maximum(uses, 1), 1)

    def passages(
        self, design: Design, numbers: Array, sides: Array, uses: Array, workspace: Workspace
    ) -> list[list[Passage]]:
        """For each of these terms, a few of its `uses` under the labels that its row of `sides` marks.

        Each is by another unit. All terms prefer the same records, so that few have to be cut into tokens again.
        """
        shares = np.zeros(len(self.names))
        np.maximum.at(shares, numbers, _SAMPLED_USES / np.maximum(uses, 1))
        luck = mix(np.arange(len(design.text.lengths), dtype=np.uint64) + GOLDEN)
        terms, places, lengths = self._sampled_uses(design.text, shares, workspace)
        records = design.text.records_at(places)
        order = np.lexsort((luck[records], terms))
        starts, labels, units = (
            starts_of(np.bincount(terms, minlength=len(shares))),
            design.division.codes,
            design.units,
        )

        chosen = []
        for number, is_on_side in zip(numbers.tolist(), np.pad(sides, ((0, 0), (0, 1)))):  # the last is for ABSENT
            own = order[starts[number] : starts[number + 1]]
            own = own[is_on_side[labels[records[own]]]][: 4 * _SAMPLED_USES]
            by_unit = dict(zip(units.of_record[records[own[::-1]]].tolist(), own[::-1].tolist()))
            chosen.append(sorted(by_unit.values(), key=lambda use: luck[records[use]])[:_PASSAGES])
        wanted = np.array([use for own in chosen for use in own], np.int64)
        found = iter(Passages(design.text).at_each(places[wanted], lengths[wanted]))
        return [[next(found) for _ in own] for own in chosen]

    def _sampled_uses(self, text: Collection, shares: Array, workspace: Workspace) -> tuple[Array, Array, Array]:
        """The term, place and length of about this share of each term's uses."""
        term_of_word = np.full(text.words.size + 1, -1)
        term_of_word[self.words] = np.arange(len(self.words))
        share_of_word = np.append(shares, 0)[term_of_word].astype(np.float32)

        def in_stretch(stretch: slice) -> tuple[Array, Array]:
            tokens = text.tokens(stretch.start, stretch.stop)
            offsets = np.flatnonzero(is_sampled(np.arange(stretch.start, stretch.stop), share_of_word[tokens]))
            return term_of_word[tokens[offsets]], stretch.start + offsets

        found = list(workspace.local(in_stretch, ((stretch,) for stretch in text.stretches())))
        terms, places = (np.concatenate(parts) for parts in zip(*found))
        _, other_places, other_lengths, others = self.others
        is_taken = is_sampled(other_places, shares[len(self.words) + others])
        return (
            np.append(terms, len(self.words) + others[is_taken]),
            np.append(places, other_places[is_taken]),
            np.append(np.ones(len(places), np.int64), other_lengths[is_taken]),
        )
