"""Every term tested in every group, and the rows that result, in their order."""

from collections import Counter
from itertools import compress
from typing import Any

import numpy as np

from popvec.corpus.columns import ABSENT
from popvec.design.design import Blocks, Design
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.stats.correlation import log_likelihood
from popvec.stats.rates import Rates, log_ratio_bounds
from popvec.stats.sums import sum_deviates
from popvec.stats.verdicts import Verdicts
from popvec.studies import testing
from popvec.studies.keywords.shown import Keyword
from popvec.studies.keywords.terms import Terms

_MOST_BLOCKS, _LEAST_BLOCKS = 1024, 128
_BLOCK_CELLS = 1 << 23  # of the table of terms by blocks, as far as those limits allow
_TERMS_AT_A_TIME = 4096
_GROUPS_FOR_A_TREND = 5  # where a number has more values, its trend keeps the same share of the allowed errors
_MOSTLY_WITHIN = 0.5  # the share of a finding's uses that lie in a phrase to which it gives way


class Ranking:
    """A *contrast* is a number for each label: 1 for one group and 0 for the rest, or else a field's own numbers.

    Its *side* is the labels that are above its mean. `verdicts` has a row for each term and a column for each contrast.
    """

    def __init__(self, terms: Terms, design: Design, workspace: Workspace) -> None:
        self._terms, self._design, self._workspace = terms, design, workspace
        division, self.trends = design.division, []
        self._contrasts = np.eye(len(division.names))
        if division.numbers:
            self.trends = [f"higher {division.field}", f"lower {division.field}"]
            numbers = np.array(division.numbers) - np.mean(
                np.array(division.numbers)[division.codes[division.codes != ABSENT]]
            )
            self._contrasts = np.vstack([numbers, -numbers, self._contrasts])
        self._sides = self._contrasts > 0
        self.trend_groups = {name: list(compress(division.names, side)) for name, side in zip(self.trends, self._sides)}

        # Every use counts here, in a column for each label and stratum.
        is_labelled, columns = division.codes != ABSENT, np.full(len(division.codes), ABSENT)
        pairs = (design.strata.codes * len(division.names) + division.codes)[is_labelled]
        pairs, columns[is_labelled] = np.unique(pairs, return_inverse=True)
        strata, labels = np.divmod(pairs, len(division.names))
        tokens = np.bincount(columns + 1, design.text.lengths)[1:]
        every = Rates(terms.counts(design.text, columns, workspace).astype(np.float64), tokens, strata)
        sides = self._sides.T[labels].astype(np.float64)
        self._log_ratios = every.log_ratios(sides)
        self._uses, self._all_uses = every.counts @ sides, every.counts.sum(axis=1)
        self._tokens, self._all_tokens = tokens @ sides, tokens.sum()

        # What the evidence shows must be true of the whole text too, which is what the row reports.
        deviates, has_test = self._deviates(terms, design, np.where(self._log_ratios > 0, np.inf, 0))
        weights = np.ones(deviates.shape)
        weights[:, : len(self.trends)] = max(1, len(division.names) / _GROUPS_FOR_A_TREND)
        self.verdicts = Verdicts.of(deviates, has_test=has_test, weights=weights)

    def _deviates(self, terms: Terms, design: Design, at_most: Array) -> tuple[Array, bool]:
        """And whether the units are enough for a test."""
        burstiness = terms.burstiness(design.evidence)
        about = int(np.clip(_BLOCK_CELLS // len(terms.names), _LEAST_BLOCKS, _MOST_BLOCKS))
        return design.deviates(lambda blocks: self._deviates_over(blocks, terms, burstiness, design, at_most), about)

    def _deviates_over(self, blocks: Blocks, terms: Terms, burstiness: Array, design: Design, at_most: Array) -> Array:
        cells, workspace = blocks.cells, self._workspace
        size = 12 * len(terms.names) * len(cells.labels)
        workspace.budget.check_whole(size, f"Testing {len(terms.names):,} words", f"raise {option('min_count')}")
        counts, lengths = (
            terms.counts(design.evidence, blocks.of_record, workspace),
            blocks.sums(design.evidence.lengths),
        )
        pairs, columns = np.unique(cells.strata * self._contrasts.shape[1] + cells.labels, return_inverse=True)
        strata, labels = np.divmod(pairs, self._contrasts.shape[1])
        is_in_column = (columns[:, None] == np.arange(len(pairs))).astype(counts.dtype)

        def test(some: slice) -> Array:
            # Units that happen to agree cannot make a count surer than if each burst of uses were independent.
            by_label = Rates(
                counts[some] @ is_in_column / burstiness[some, None], np.bincount(columns, lengths), strata
            )
            limits = np.minimum(at_most[some], by_label.token_deviates(self._contrasts.T[labels]))
            return sum_deviates(counts[some], lengths, cells, self._contrasts, limits)

        parts = np.array_split(np.arange(len(counts)), -(-len(counts) // _TERMS_AT_A_TIME))
        return np.concatenate(list(workspace.local(test, ((slice(part[0], part[-1] + 1),) for part in parts))))

    def rows(self, n: int) -> tuple[list[Keyword], list[Keyword]]:
        """The first `n` of each group, and the rest.

        There is a row for each finding, and for any other term one for the group that it leans to most. Findings come
        first, group by group and the surest first.
        """
        is_row, is_more = self.verdicts.significant.copy(), self._log_ratios > 0
        leaning = np.where(is_more, self.verdicts.deviates, -np.inf).argmax(axis=1)
        others = np.flatnonzero(~is_row.any(axis=1))
        is_row[others, leaning[others]] = True
        terms, contrasts = np.nonzero(is_row)
        verdicts, phrases = self.verdicts.take((terms, contrasts)), self._phrases_that_hold(terms, contrasts)
        gives_way = np.array([phrase is not None for phrase in phrases])
        by_group = np.where(verdicts.significant & ~gives_way, contrasts, 0)
        order = np.lexsort(
            (-self._log_ratios[terms, contrasts], -verdicts.deviates, by_group, gives_way, ~verdicts.significant)
        )

        taken, is_shown = Counter[int](), np.zeros(len(order), np.bool_)
        for at, contrast in zip(order.tolist(), contrasts[order].tolist()):
            taken[contrast] += 1
            is_shown[at] = taken[contrast] <= n
        columns = self._columns(terms, contrasts, verdicts, is_shown) | {"part_of": phrases}
        rows = list(map(Keyword, *(columns[name] for name in Keyword._fields)))
        return [rows[at] for at in order[is_shown[order]]], [rows[at] for at in order[~is_shown[order]]]

    def _columns(self, terms: Array, contrasts: Array, verdicts: Verdicts, is_shown: Array) -> dict[str, list[Any]]:
        here, uses, tokens = self._uses[terms, contrasts], self._all_uses[terms], self._tokens[contrasts]
        ratios, other_tokens = self._log_ratios[terms, contrasts], self._all_tokens - tokens
        low, high = log_ratio_bounds(ratios, uses, np.clip(tokens / self._all_tokens, 1e-9, 1 - 1e-9), verdicts)
        numbers = {
            "log_ratio": ratios,
            "low": low,
            "high": high,
            "log_likelihood": np.abs(log_likelihood(here, tokens, uses, self._all_tokens)),
            "p": verdicts.p_adjusted,
            "p_uncorrected": np.minimum(verdicts.p * len(self._contrasts), verdicts.p_adjusted),
            "rate": 1e6 * here / np.maximum(tokens, 1),
            "rate_others": 1e6 * (uses - here) / np.maximum(other_tokens, 1),
        }
        found, described = np.flatnonzero(verdicts.significant), np.flatnonzero(verdicts.significant | is_shown)
        asked = terms[described], self._sides[contrasts[described]], here[described]
        passages = dict(zip(described.tolist(), self._terms.passages(self._design, *asked, self._workspace)))
        in_periods = dict(zip(found.tolist(), self._within_periods(terms[found], contrasts[found])))
        groups = [*self.trends, *self._design.division.names]
        return {
            name: np.where(np.isnan(values), np.array(None), values).tolist() for name, values in numbers.items()
        } | {
            "word": [self._terms.names[term] for term in terms.tolist()],
            "group": [groups[contrast] for contrast in contrasts.tolist()],
            "significant": verdicts.significant.tolist(),
            "frequency": here.astype(np.int64).tolist(),
            "frequency_others": (uses - here).astype(np.int64).tolist(),
            "within_periods": [in_periods.get(at) for at in range(len(terms))],
            "passages": [passages.get(at, []) for at in range(len(terms))],
        }

    def _within_periods(self, terms: Array, contrasts: Array) -> list[str | None]:
        def deviates_under(design: Design) -> Array | None:
            distinct, places = np.unique(terms, return_inverse=True)
            some = self._terms.take(np.isin(np.arange(len(self._terms.names)), distinct))
            at_most = np.zeros((len(distinct), len(self._contrasts)))
            at_most[places, contrasts] = np.inf
            deviates, has_test = self._deviates(some, design, at_most)
            is_compared = np.isin(np.arange(self._sides.shape[1]), design.division.codes)
            has_both = (self._sides @ is_compared) & (~self._sides @ is_compared)
            return np.where(has_both[contrasts], deviates[places, contrasts], np.nan) if has_test else None

        return testing.within_periods(self._design, deviates_under, len(terms), self._workspace)

    def _phrases_that_hold(self, terms: Array, contrasts: Array) -> list[str | None]:
        """For each finding, the longest phrase that is one for the same group and holds most of its uses there."""
        names, holders = self._terms.names, {}
        is_found = self.verdicts.significant[terms, contrasts]
        found = {
            (names[term], contrast): term
            for term, contrast in zip(terms[is_found].tolist(), contrasts[is_found].tolist())
        }
        for (phrase, contrast), term in sorted(found.items(), key=lambda item: item[0][0].count(" ")):
            words = phrase.split(" ")
            for part in {" ".join(words[start:stop]) for stop in range(len(words) + 1) for start in range(stop)} - {
                phrase
            }:
                if (part, contrast) in found and self._uses[term, contrast] >= _MOSTLY_WITHIN * self._uses[
                    found[part, contrast], contrast
                ]:
                    holders[part, contrast] = phrase
        return [holders.get((names[term], contrast)) for term, contrast in zip(terms.tolist(), contrasts.tolist())]
