"""What each column of a result means, in a sentence. The manual's glossary has them all."""

import re
from collections.abc import Iterable, Mapping

_OF_AN_INTERVAL = "The ends of the interval: the range in which the true value probably lies. More text narrows it."
_OF_A_CORRECTED_P = (
    "How easily chance could give such a result, allowing for all that was tested. Under 0.05 makes a finding."
)
MEANINGS = {
    "baseline": "The value that the level is compared with.",
    "branch": "The neighbour that leads the group of meanings to which this word belongs.",
    "count": "How often it stands near the word.",
    "depth": "How many steps lie between this word and the one that was asked about.",
    "difference": "The share in this group, less that in the others.",
    "distance": "How far its use in this period lies from that in the first period. 0 is the same use.",
    "documents": "How many documents there are. A document is a row of a table, a paragraph or the like.",
    "effect_size": (
        "How large the difference is, beside the usual spread of the word's uses. 0.2 is small, and 0.8 large."
    ),
    "effect_low": _OF_AN_INTERVAL,
    "effect_high": _OF_AN_INTERVAL,
    "entries": "The dictionary's entries that make up most of the count, each with its uses.",
    "evenness": "1 if all the units use the word alike, and near 0 if a few of them have all its uses.",
    "first_date": "The dates of the earliest and the latest document.",
    "last_date": "The dates of the earliest and the latest document.",
    "figure": "The real figure that you gave for the word.",
    "first_order": "How much more often it stands near the one list's words than near the other's.",
    "second_order": "How much more it is used like the one list's words than like the other's.",
    "frequency": "How often the word is used.",
    "higher_in": "The groups in which the theme was found to be commoner than in the rest.",
    "id": "The document's own id; or else its file, and its number among the rows there or its line in plain text.",
    "level": "The value that is compared with the baseline.",
    "log_dice": "How strongly two words go together. It is 14 at most, and one more means twice as strong.",
    "log_likelihood": "The usual score of keywords and collocates, G². It overrates a word that one writer repeats.",
    "log_ratio": "How many times the rate is doubled: 1 is twice as often as in the others, and 2 is four times.",
    "low": _OF_AN_INTERVAL,
    "high": _OF_AN_INTERVAL,
    "mean": "The average of the field, among the theme's documents.",
    "mean_low": _OF_AN_INTERVAL,
    "mean_high": _OF_AN_INTERVAL,
    "missing": "How many of the documents have no value for a field.",
    "neighbours": "Words that sum up how it is used there.",
    "neighbours_baseline": "Words that sum up how it is used there.",
    "neighbours_level": "Words that sum up how it is used there.",
    "p": _OF_A_CORRECTED_P,
    "p_adjusted": _OF_A_CORRECTED_P,
    "period": "A stretch of time. In a ranking, it is the first in which the word has its later use.",
    "position": "Where its use in this period lies, from 0 for its earlier use to 1 for its later use.",
    "ppmi": "How many times the two words' meetings double what chance would give.",
    "rate": "Uses in a million tokens, so that texts of different lengths can be compared.",
    "rate_others": "Its uses in a million tokens of the other groups' text.",
    "repeated": "The part of the text that is a further copy of some wording. It counts, but is no further evidence.",
    "score": "How much its use differs, beyond what is usual for words of its frequency. 0 is usual.",
    "sense": "A cluster of the word's uses that have like words around them.",
    "share": "The part of the whole that it has: 0.25 is a quarter.",
    "share_others": "Its share of the other groups' documents.",
    "significant": "Whether this is a finding. No means that chance could explain it, not that there is no difference.",
    "similarity": "How alike two words are in their use: 1 is the same, and near 0 is unrelated.",
    "stability": "How much of the theme comes back when half the text is left out. 1 is all; under 0.5 is unreliable.",
    "stands_out": (
        "Whether this is a finding: its use differs more than chance explains, and more than most words' does."
    ),
    "tested_as": "A field of numbers or dates is tested as a steady rise or fall, over all its values.",
    "theme": "A group of documents that are about the same thing. The largest has the number 1.",
    "tokens": "The length of the text, in running words.",
    "trend": "Whether the theme's share was found to rise or fall with the field.",
    "units": "How many independent sources of evidence there are, such as writers.",
    "units_using": "How many of the units use it at all.",
    "uses": "How often it occurs.",
    "weighted_count": "How often it stands near the word, where the nearest places count most.",
    "within_periods": "Whether the finding holds when only text of the same period is compared.",
}
# What a paragraph of methods must name for a referee, and most readers do not know.
TERMS_OF_METHODS = {
    "units": "A unit is one independent source of evidence, such as a writer.",
    "jackknife": "The jackknife leaves out one unit at a time, and sees how much the result moves.",
    "permutation": "A permutation test deals the groups' labels out at random, to see what chance alone would give.",
    "Holm": "Holm's method raises the bar for each word, to allow for the many that were tested.",
    "false discovery": "The false discovery rate is the share of the findings that are due to chance.",
}


def meaning_of(heading: str, own: Mapping[str, str]) -> str:
    """Or "" if it speaks for itself. "rate (EU)" means what "rate" does. A study's `own` meanings come first."""
    name = re.sub(r" \(.*", "", heading)
    return own.get(name) or MEANINGS.get(name, "")


def legend(headings: Iterable[str], own: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each meaning once, after the headings that have it."""
    by_meaning: dict[str, dict[str, None]] = {}
    for heading in headings:
        if meaning := meaning_of(heading, own):
            by_meaning.setdefault(meaning, {})[re.sub(r" \(.*", "", heading).replace("_", " ")] = None
    return [(", ".join(names), meaning) for meaning, names in by_meaning.items()]
