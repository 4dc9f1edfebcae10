"""What a study is asked about: a word, a phrase, a pattern such as immigr*, forms such as a|b, or a category."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.sentences import are_within_sentences
from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.wording import counted, listed, option, some_of
from popvec.runtime.arrays import Array, starts_of
from popvec.runtime.hashing import GOLDEN, mix
from popvec.runtime.progress import Progress
from popvec.space.vocabulary import Vocabulary
from popvec.text.blocks import tokens_of_texts
from popvec.text.dictionaries import Category, DictionarySource, category_named, read_dictionary
from popvec.text.own_names import is_unspaced
from popvec.text.tokens.normalise import normalise
from popvec.text.tokens.scripts import UNSPACED_RUN
from popvec.text.word_lists import WordSource, listed_entries

Form = list[Array]  # for each of its tokens, the words that may stand there
_RUNS_OVER_A_STOP = re.compile(r"[.!?]\s+\w|[。！？]\w")
_MANY_CATEGORIES = 10  # so large a dictionary is ready-made, and some of it may well have no use in a text


class Target(NamedTuple):
    """The places at which a target's occurrences begin, and how many tokens each has.

    A category has its `entries`, and for each occurrence the number of the one that it matched.
    """

    name: str
    places: Array
    lengths: Array
    own_words: Array  # the words that are the target by themselves, and so are no context for it
    entries: Sequence[str] = ()
    entry_numbers: Array = np.empty(0, np.int64)

    def take(self, chosen: Array) -> "Target":
        """Some of the occurrences."""
        numbers = self.entry_numbers[chosen] if self.entries else self.entry_numbers
        return self._replace(places=self.places[chosen], lengths=self.lengths[chosen], entry_numbers=numbers)

    def uses_by_entry(self) -> dict[str, int]:
        """For each entry that has any, the commonest first."""
        counts = np.bincount(self.entry_numbers, minlength=len(self.entries))
        return {self.entries[at]: int(counts[at]) for at in np.argsort(-counts, kind="stable").tolist() if counts[at]}

    def sample(self, most: int) -> "Target":
        """About `most` of the occurrences, if there are more."""
        return self.take(self.are_in_sample(most))

    def are_in_sample(self, most: int) -> Array:
        """Which occurrences `sample` takes."""
        return is_sampled(self.places, most / max(len(self.places), 1))


def is_sampled(places: Array, shares: Array | float) -> Array:
    """Takes a share of the occurrences at random, by a hash of their places, and so the same ones on every run."""
    return mix(places.astype(np.uint64) + GOLDEN) >> np.uint64(40) < sampling_limits(shares)


def sampling_limits(shares: Array | float) -> Array:
    """The 24-bit hashes under which these shares of places lie."""
    return np.ceil(np.minimum(shares, 1) * (1 << 24)).astype(np.uint32)


def find_targets(collection: Collection, asked: Sequence[str | Category]) -> list[Target]:
    """The occurrences of each, in one pass over the text. Where forms overlap, the leftmost and longest counts."""
    vocabulary = collection.vocabulary
    forms_of = functools.cache(lambda entry: _forms(checks.text("word", entry), vocabulary))
    entries = [it.entries if isinstance(it, Category) else [it] for it in asked]
    matchers = [_Matcher([forms_of(entry) for entry in own]) for own in entries]
    longest = max((len(form) for matcher in matchers for _, form in matcher.phrases), default=1)
    begins_a_form = np.zeros(len(vocabulary) + 1, np.bool_)
    for matcher in matchers:
        for words in (matcher.words, *(form[0] for _, form in matcher.phrases)):
            begins_a_form[words] = True

    found: list[list[Array]] = [[np.empty((3, 0), np.int64)] for _ in asked]
    for stretch in collection.stretches_with(np.flatnonzero(begins_a_form)):
        tokens = collection.tokens(stretch.start, stretch.stop + longest)
        candidates = np.flatnonzero(begins_a_form[tokens[:-longest]])
        candidates = candidates[np.argsort(tokens[candidates], kind="stable")]
        first_words = tokens[candidates]
        for matches, matcher in zip(found, matchers):
            matches.append(matcher.matches(tokens, candidates, first_words))
            matches[-1][0] += stretch.start
    targets = []
    for it, own, matcher, matches in zip(asked, entries, matchers, found):
        places, lengths, numbers = np.hstack(matches)
        may_run_over = np.array([bool(_RUNS_OVER_A_STOP.search(entry)) for entry in own])[numbers]
        kept = np.flatnonzero(may_run_over | are_within_sentences(collection, places, lengths))
        kept = kept[_without_overlaps(places[kept], lengths[kept])]
        if isinstance(it, Category):
            targets.append(Target(it.name, places[kept], lengths[kept], matcher.words, own, numbers[kept]))
        else:
            targets.append(Target(_name(it, forms_of(it), vocabulary), places[kept], lengths[kept], matcher.words))
    return targets


class _Matcher:
    """A target's forms: its `words` that match by themselves, and its `phrases`, each with the number of its entry."""

    def __init__(self, forms_by_entry: list[list[Form]]) -> None:
        numbered = [(number, form) for number, forms in enumerate(forms_by_entry) for form in forms]
        self.phrases = [(number, form) for number, form in numbered if len(form) > 1]
        # A word that fits several entries counts once, for the narrowest.
        singles = sorted((pair for pair in numbered if len(pair[1]) == 1), key=lambda pair: len(pair[1][0]))
        words = np.concatenate([np.empty(0, np.int64), *(form[0] for _, form in singles)])
        numbers = np.repeat(
            np.array([number for number, _ in singles], np.int64), [len(form[0]) for _, form in singles]
        )
        self.words, firsts = np.unique(words, return_index=True)
        self._numbers = numbers[firsts]

    def matches(self, tokens: Array, candidates: Array, first_words: Array) -> Array:
        """A row each of offsets, lengths and entries. The `candidates` are offsets, in the order of their words."""

        def beginning_with(words: Array) -> tuple[Array, Array]:
            firsts = np.searchsorted(first_words, words)
            sizes = np.searchsorted(first_words, words, "right") - firsts
            return candidates[np.repeat(firsts - starts_of(sizes)[:-1], sizes) + np.arange(sizes.sum())], sizes

        offsets, sizes = beginning_with(self.words)
        found = [np.stack([offsets, np.ones_like(offsets), np.repeat(self._numbers, sizes)])]
        for number, form in self.phrases:
            offsets, _ = beginning_with(form[0])
            for distance, words in enumerate(form[1:], 1):
                offsets = offsets[np.isin(tokens[offsets + distance], words)]
            found.append(np.stack([offsets, np.full_like(offsets, len(form)), np.full_like(offsets, number)]))
        return np.hstack(found)


def required_target(
    collection: Collection, typed: str | None, progress: Progress, dictionary: DictionarySource | None = None
) -> Target:
    """One target, or an error that suggests near spellings."""
    categories = {} if dictionary is None else read_dictionary(dictionary)
    names = list(categories)
    if typed is not None and names and not category_named(categories, typed):
        progress.notice(f'The dictionary is not used, since "{typed}" is none of its categories: {some_of(names)}.')
        dictionary = None
    if typed is None and len(names) > 1:
        raise checks.refusal(
            "dictionary",
            f"has {len(names)} categories ({some_of(names, 12)}), and this takes one at a time. Name it with "
            f"{option('word')}.",
        )
    return required_targets(collection, typed, progress, dictionary)[0]


def required_targets(
    collection: Collection, typed: str | None, progress: Progress, dictionary: DictionarySource | None
) -> list[Target]:
    """The category that is named; or else every category, and any word."""
    if typed is None and dictionary is None:
        raise checks.refusal("word", f"is missing. Give it, or {option('dictionary')}.")
    return asked_targets(collection, None if typed is None else [typed], progress, dictionary)


def not_in_text(collection: Collection, typed: str) -> InputError:
    """The error for a target that has no occurrence."""
    return InputError(collection.vocabulary.unknown(typed).describe("the text"), option="word")


def notice_forms(collection: Collection, target: Target, progress: Progress) -> None:
    """Say which entries made up a category's count, or which words a pattern stood for, commonest first."""
    if target.entries:
        uses = target.uses_by_entry()
        unused = [entry for entry in target.entries if entry not in uses]
        made_of = some_of([f"{entry} ({count:,})" for entry, count in uses.items()], 12)
        progress.notice(
            f'The {counted(len(target.places), "use")} of the category "{target.name}": {made_of}.'
            + f" No use was counted for {some_of(unused)}." * bool(unused)
        )
        return
    forms = [] if target.name in collection.vocabulary else target.name.split("|")
    if absent := [form for form in forms if not _forms(form, collection.vocabulary)]:
        progress.notice(f"Not in the text: {some_of(absent, 30)}.")
    if len(target.own_words) > 1 or (not {"*", "?"}.isdisjoint(target.name) and len(target.own_words)):
        by_frequency = target.own_words[np.argsort(-collection.frequencies[target.own_words], kind="stable")]
        progress.notice(f"{target.name} stands for {some_of(collection.words.take(by_frequency).strings(), 12)}.")


def _forms(typed: str, vocabulary: Vocabulary) -> list[Form]:
    """A token that itself holds | or * is taken as it stands."""
    alternatives = [typed] if typed in vocabulary else typed.split("|")
    forms = []
    for alternative in alternatives:
        row = vocabulary.row(alternative)
        if row is not None:
            forms.append([np.array([row])])
        # A name may be one token in one file, and several in another that uses it too seldom.
        if row is None or len(alternative.split()) > 1 or is_unspaced(alternative.encode(errors="replace")):
            form = _sequence(alternative, vocabulary)
            # A question mark at the end may be just that.
            forms.append(form if all(map(len, form)) else _sequence(alternative.rstrip("?"), vocabulary))
            forms += _within_names(alternative.strip(), vocabulary)
    return [form for form in forms if form and all(map(len, form))]


def _within_names(query: str, vocabulary: Vocabulary) -> list[Form]:
    """Chinese words may have been joined into names that begin before the query, end after it, or cut it otherwise."""
    if len(query) < 2 or not UNSPACED_RUN.fullmatch(query):
        return []
    (wanted,) = tokens_of_texts([query], vocabulary.settings)
    rows = [row for row, word in enumerate(vocabulary.words) if any(piece in word for piece in wanted)]
    pieces = dict(zip(rows, tokens_of_texts([vocabulary.words[row] for row in rows], vocabulary.settings)))

    def holding(start: int, stop: int) -> Array:
        """The words that have these pieces of the query, and more only beyond its ends."""
        own, is_first, is_last = wanted[start:stop], start == 0, stop == len(wanted)
        return np.array(
            [
                row
                for row, its in pieces.items()
                for at in range(len(its) if is_first else 1)
                if its[at : at + len(own)] == own and (is_last or at + len(own) == len(its))
            ],
            np.int64,
        )

    def forms_from(start: int) -> list[Form]:
        if start == len(wanted):
            return [[]]
        firsts = ((stop, np.unique(holding(start, stop))) for stop in range(start + 1, len(wanted) + 1))
        return [[first, *rest] for stop, first in firsts if len(first) for rest in forms_from(stop)]

    return forms_from(0)


def _sequence(text: str, vocabulary: Vocabulary) -> Form:
    """The text as the tokeniser cuts it, with each piece that holds * or ? as a pattern."""
    within_piece = r"\S" if vocabulary.settings.tokens == "whitespace" else r"[^\s-]"
    form = []
    for number, part in enumerate(re.split(rf"({within_piece}*(?:\*|\?(?!\s)){within_piece}*)", text)):
        if number % 2:
            form.append(vocabulary.rows_matching(part))
            continue
        for token in tokens_of_texts([part], vocabulary.settings)[0]:
            rows = vocabulary.rows_of_tokens([token])
            form.append(rows[rows >= 0])
    return form


def _name(typed: str, forms: list[Form], vocabulary: Vocabulary) -> str:
    row = vocabulary.row(typed)
    if forms and row is not None:
        return vocabulary.words[row]
    return " ".join(normalise(typed, vocabulary.settings).split())


def _without_overlaps(places: Array, lengths: Array) -> Array:
    """The numbers of the occurrences that count, in the order of the text."""
    order = np.lexsort((-lengths, places))
    places, ends = places[order], (places + lengths)[order]
    is_kept = np.append(True, places[1:] >= np.maximum.accumulate(ends)[:-1])[: len(order)]
    # One that overlaps only those that were dropped counts too.
    free_from = 0
    for at in np.flatnonzero(~is_kept).tolist():
        free_from = int(ends[at - 1]) if is_kept[at - 1] else free_from
        is_kept[at] = places[at] >= free_from
    return order[is_kept]


def asked_targets(
    collection: Collection, words: WordSource | None, progress: Progress, dictionary: DictionarySource | None = None
) -> list[Target]:
    """Those of a list that occur, each once, with a note of the others.

    With a dictionary, a category's name stands for its entries. If none is named, every category is asked about too.
    """
    categories = {} if dictionary is None else read_dictionary(dictionary)
    typed = [] if words is None else listed_entries(words, collection.vocabulary.__contains__)
    asked: list[str | Category] = [category_named(categories, text) or text for text in typed]
    if categories and not any(isinstance(it, Category) for it in asked):
        asked += (Category(name, entries) for name, entries in categories.items())
    targets = find_targets(collection, asked) if asked else []
    absent = [it for it, target in zip(asked, targets) if not len(target.places)]
    unmatched = [it for it in absent if isinstance(it, Category)]
    if unmatched and (len(asked) < _MANY_CATEGORIES or 2 * len(absent) > len(asked)):
        names = listed([f'"{category.name}"' for category in unmatched])
        raise InputError(
            f"Nothing in the text matches the {'category' if len(unmatched) == 1 else 'categories'} {names}, whose "
            f"entries are {some_of([entry for category in unmatched for entry in category.entries])}. Check their "
            "spelling, or take that out of the dictionary.",
            option="dictionary",
        )
    if absent and len(absent) == len(asked):
        raise not_in_text(collection, typed[0])
    if absent:
        progress.notice(f"Not in the text: {some_of([it if isinstance(it, str) else it.name for it in absent], 30)}.")
    found = list({target.name: target for target in targets if len(target.places)}.values())
    for target in found:
        notice_forms(collection, target, progress)
    return found


def holds_only_a_number(words: Sequence[str]) -> Array:
    """Which words a ranking leaves out: a year goes with its years, which is no finding. A text of ids keeps them."""
    is_number = np.array([not any(map(str.isalpha, word)) and any(map(str.isdigit, word)) for word in words], np.bool_)
    return is_number & (2 * is_number.sum() < len(words))
