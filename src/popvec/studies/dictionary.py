"""`dictionary`: more entries for a category, proposed from a few seeds."""

from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.function_words import empty_words
from popvec.corpus.passages import Passages
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import Target, find_targets, not_in_text
from popvec.design.evidence import Evidence
from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.option import NAME, Purpose
from popvec.options.option_types import TextOptions
from popvec.options.wording import counted, option, some_of
from popvec.results.counted import Counted
from popvec.results.findings import Findings, Presentation
from popvec.results.plots import BLUE, ORANGE, label, listing
from popvec.runtime.arrays import Array, normalised
from popvec.space.measures import dense
from popvec.studies.declaration import WORD_LIST, ContextModel, HowMany, Parameter, Text, study
from popvec.studies.methods import methods_of_text
from popvec.studies.testing import quoted
from popvec.text.word_lists import WordSource, listed_entries
from popvec.uses.vectors import given_model, vectors_for_subjects

_HALF_TRUSTED = 3  # documents; a word in so few has its score halved, since its vector is noisy and it adds few uses
_CANDIDATES = 300
_NEAR = 50  # tokens
_LEAST_NEAR = 0.1  # a word that stands in a seed's place, and never beside it, still counts
_REACH = 70


class Entry(NamedTuple):
    """A seed, or a proposal. `similarity` is its cosine to the seeds' mean, and `passage` shows one of its uses."""

    category: str
    word: str
    is_seed: bool
    similarity: float | None
    frequency: int
    documents: int
    passage: str
    source: str


def _plot(figure: Any, found: Any) -> None:
    title = f"Entries for {label(found[0].category)}"
    axes = listing(figure, [row.word for row in found], title, "similarity to the seeds (orange: the seeds)")
    axes.barh(
        range(len(found)),
        [row.similarity or 0 for row in found],
        color=[ORANGE if row.is_seed else BLUE for row in found],
    )


def _counted(_: object, row: Entry, heading: str) -> Counted | None:
    return Counted(row.word) if heading == "frequency" else None


_ENTRIES = Presentation(
    Entry,
    _plot,
    ("word", "similarity", "frequency", "documents", "passage"),
    headings={"documents": "How many documents use it."},
    counted=_counted,
    decided=("category", "word", "frequency", "documents"),
)


@study(Purpose.STUDY)
def dictionary(
    source: Text,
    seeds: Annotated[
        WordSource, Parameter(WORD_LIST, "Seeds", "A few words that surely belong: a file, or with commas between.")
    ],
    *,
    category: Annotated[
        str | None, Parameter(NAME._replace(box="name"), "Category", "The category's name. Default: the first seed.")
    ] = None,
    n: HowMany = 40,
    model: ContextModel = None,
    **options: Unpack[TextOptions],
) -> Findings[Entry]:
    """Propose more words for a category, from a few seeds.

    Save the table, and strike out the rows that do not belong. Other studies then take it as their dictionary.
    """
    given = given_model(model, options)
    with opened_text([source], options, given) as (text, workspace):
        typed = listed_entries(seeds, text.vocabulary.__contains__)
        if not typed:
            raise checks.refusal("seeds", "is empty. Give a few words.")
        text, targets = text.unpacked(workspace), find_targets(text, typed)
        for seed, target in zip(typed, targets):
            if not len(target.places):
                raise not_in_text(text, seed)
        vectors = vectors_for_subjects(Evidence(text, False, workspace), text.size, given, workspace)
        table, rows = normalised(dense(vectors.table[vectors.rows]).astype(np.float32)), np.full(text.words.size, -1)
        rows[vectors.words] = np.arange(len(table))
        table = normalised(table - table.mean(axis=0))

        is_empty = empty_words(text)
        of_seeds = np.array([_vector_of(text, target, table, rows, is_empty) for target in targets])
        too_rare = [target.name for target, vector in zip(targets, of_seeds) if not vector.any()]
        if len(too_rare) == len(targets):
            raise InputError(
                f"No seed is common enough to have a vector: {some_of(too_rare)}. Add commoner ones, or give more text "
                f"or a {option('model')}.",
                option="seeds",
            )
        if too_rare:
            workspace.progress.notice(f"Too rare to have a vector, and so no guide to the rest: {some_of(too_rare)}.")
        centre = normalised(of_seeds.sum(axis=0))
        is_empty[np.concatenate([target.own_words for target in targets])] = True
        proposals = _proposals(
            text,
            np.where(is_empty[vectors.words], -np.inf, table @ centre),
            vectors.words,
            np.concatenate([target.places for target in targets]),
            n,
        )

        name = category or targets[0].name.partition("|")[0].strip("*?")
        scores = [float(vector @ centre) if vector.any() else None for vector in of_seeds]
        scored = [*zip(targets, scores), *proposals]
        entries = [_entry(text, name, target, at < len(targets), score) for at, (target, score) in enumerate(scored)]

    proposed = [target.name for target, _ in proposals]
    procedure = (
        f"{vectors.description} Words were ranked by their cosine to the mean of the seeds {some_of(typed, 30)}, after "
        "the mean of all words was taken out. Those that were seldom near a seed, or in few documents, were played "
        "down. Function words were left out."
    )
    return Findings(
        entries,
        _ENTRIES,
        methods=methods_of_text(text, procedure, dimensions=table.shape[1]),
        word=name,
        headline=f'{counted(len(proposed), "word")} may belong to "{name}"'
        + f", led by {quoted(proposed)}" * bool(proposed)
        + ".",
        question="They are used as the seeds are, which opposites can be too. Keep only those that belong.",
    )


def _vector_of(text: Collection, seed: Target, table: Array, rows: Array, is_empty: Array) -> Array:
    """The mean of the words that its uses have, or zeros. The function words of a phrase do not count."""
    uses = seed.sample(200)
    words = np.concatenate([text.tokens(place, place + length) for place, length in zip(uses.places, uses.lengths)])
    words = words if is_empty[words].all() else words[~is_empty[words]]
    return normalised(table[rows[words][rows[words] >= 0]].sum(axis=0))


def _proposals(text: Collection, cosines: Array, words: Array, seeds: Array, n: int) -> list[tuple[Target, float]]:
    """A word like "effects" is used as the seeds are, but mostly of other things. So it counts how near it keeps."""
    nearest = np.argsort(-cosines, kind="stable")[: max(_CANDIDATES, 4 * n)]
    nearest = nearest[cosines[nearest] > 0]
    targets = find_targets(text, text.words.take(words[nearest]).strings()) if len(nearest) else []
    merits, seeds = np.zeros(len(targets)), np.sort(seeds)
    for at, target in enumerate(targets):
        records = text.records_at(target.places)
        starts = np.maximum(target.places - _NEAR, text.stream.ends[records])
        stops = np.minimum(target.places + _NEAR, text.stream.ends[records + 1])
        near = np.sum(np.searchsorted(seeds, starts) < np.searchsorted(seeds, stops)) / max(1, len(records))
        documents = len(np.unique(records))
        merits[at] = cosines[nearest[at]] ** 2 * (near + _LEAST_NEAR) ** 0.75 * documents / (documents + _HALF_TRUSTED)
    best = np.argsort(-merits, kind="stable")[: min(n, np.count_nonzero(merits))]
    return [(targets[at], float(cosines[nearest[at]])) for at in best.tolist()]


def _entry(text: Collection, name: str, target: Target, is_seed: bool, score: float | None) -> Entry:
    """The passage is a use at random, so that it shows the word as it mostly is."""
    use = int(np.random.default_rng(0).integers(len(target.places)))
    passage = Passages(text).at(int(target.places[use]), int(target.lengths[use]), _REACH)
    documents = len(np.unique(text.records_at(target.places)))
    return Entry(name, target.name, is_seed, score, len(target.places), documents, passage.text, passage.source)
