"""What an analysis of text is asked about: a word, a phrase, a pattern such as immigr*, or forms such as a|b."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.sentences import are_within_sentences
from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.wording import some_of
from popvec.runtime.arrays import Array
from popvec.runtime.hashing import GOLDEN, mix
from popvec.runtime.progress import Progress
from popvec.space.vocabulary import Vocabulary
from popvec.text.blocks import tokens_of_texts
from popvec.text.own_names import is_unspaced
from popvec.text.tokens.normalise import normalise
from popvec.text.tokens.scripts import UNSPACED_RUN
from popvec.text.word_lists import WordSource, listed_entries

Form = list[Array]  # for each of its tokens, the words that may stand there
_RUNS_OVER_A_STOP = re.compile(r"[.!?]\s+\w|[。！？]\w")


class Target(NamedTuple):
    """The places at which a target's occurrences begin, and how many tokens each has."""

    name: str
    places: Array
    lengths: Array
    own_words: Array  # the words that are the target by themselves, and so are no context for it

    def take(self, chosen: Array) -> "Target":
        """Some of the occurrences."""
        return self._replace(places=self.places[chosen], lengths=self.lengths[chosen])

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


def find_targets(collection: Collection, typed: Sequence[str]) -> list[Target]:
    """The occurrences of each, in one pass over the text. Where forms overlap, the leftmost and longest counts."""
    vocabulary = collection.vocabulary
    forms = [_forms(checks.text("word", text), vocabulary) for text in typed]
    longest = max((len(form) for of_target in forms for form in of_target), default=1)
    begins_a_form = np.zeros(len(vocabulary) + 1, np.bool_)
    for of_target in forms:
        for form in of_target:
            begins_a_form[form[0]] = True

    found: list[list[Array]] = [[np.empty((2, 0), np.int64)] for _ in typed]
    for stretch in collection.stretches_with(np.flatnonzero(begins_a_form)):
        tokens = collection.tokens(stretch.start, stretch.stop + longest)
        candidates = np.flatnonzero(begins_a_form[tokens[:-longest]])
        candidates = candidates[np.argsort(tokens[candidates], kind="stable")]
        first_words = tokens[candidates]
        for matches, of_target in zip(found, forms):
            for form in of_target:
                firsts, lasts = (np.searchsorted(first_words, form[0], side) for side in ("left", "right"))
                places = np.concatenate([candidates[first:last] for first, last in zip(firsts, lasts)])
                for offset, words in enumerate(form[1:], 1):
                    places = places[np.isin(tokens[places + offset], words)]
                matches.append(np.stack([stretch.start + places, np.full(len(places), len(form))]))
    targets = []
    for text, of_target, matches in zip(typed, forms, found):
        places, lengths = np.hstack(matches)
        if not _RUNS_OVER_A_STOP.search(text):
            is_within = are_within_sentences(collection, places, lengths)
            places, lengths = places[is_within], lengths[is_within]
        targets.append(
            Target(_name(text, of_target, vocabulary), *_without_overlaps(places, lengths), _own_words(of_target))
        )
    return targets


def required_target(collection: Collection, typed: str, progress: Progress) -> Target:
    """One target, or an error that suggests near spellings."""
    (target,) = find_targets(collection, [typed])
    if not len(target.places):
        raise not_in_text(collection, typed)
    notice_forms(collection, target, progress)
    return target


def not_in_text(collection: Collection, typed: str) -> InputError:
    """The error for a target that has no occurrence."""
    return InputError(collection.vocabulary.unknown(typed).describe("the text"), option="word")


def notice_forms(collection: Collection, target: Target, progress: Progress) -> None:
    """Say which words a pattern or a list of forms stood for, commonest first."""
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


def _own_words(forms: list[Form]) -> Array:
    return np.unique(np.concatenate([np.empty(0, np.int64), *(form[0] for form in forms if len(form) == 1)]))


def _without_overlaps(places: Array, lengths: Array) -> tuple[Array, Array]:
    order = np.lexsort((-lengths, places))
    places, lengths = places[order], lengths[order]
    if np.all(places[1:] >= places[:-1] + lengths[:-1]):
        return places, lengths
    kept, free_from = [], 0
    for number, (place, length) in enumerate(zip(places.tolist(), lengths.tolist())):
        if place >= free_from:
            kept.append(number)
            free_from = place + length
    return places[kept], lengths[kept]


def asked_targets(collection: Collection, words: WordSource | None, progress: Progress) -> list[Target]:
    """Those of a list that occur, each once, with a note of the others."""
    if words is None:
        return []
    typed = listed_entries(words, collection.vocabulary.__contains__)
    targets = find_targets(collection, typed)
    absent = [text for text, target in zip(typed, targets) if not len(target.places)]
    if absent and len(absent) == len(typed):
        raise not_in_text(collection, absent[0])
    if absent:
        progress.notice(f"Not in the text: {some_of(absent, 30)}.")
    for target in targets:
        notice_forms(collection, target, progress)
    return list({target.name: target for target in targets if len(target.places)}.values())


def holds_only_a_number(words: Sequence[str]) -> Array:
    """Which words a ranking leaves out: a year goes with its years, which is no finding. A text of ids keeps them."""
    is_number = np.array([not any(map(str.isalpha, word)) and any(map(str.isdigit, word)) for word in words], np.bool_)
    return is_number & (2 * is_number.sum() < len(words))
