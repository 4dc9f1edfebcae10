"""Latent Semantic Scaling (Watanabe 2021): a polarity for each word from two lists, and its mean for each document."""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, Self, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.reading import read_for_model
from popvec.corpus.tokens import STRETCH
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.workspaces import open_workspace
from popvec.options.errors import InputError
from popvec.options.option import Purpose
from popvec.options.option_types import CorpusOptions
from popvec.options.paths import PathLike
from popvec.options.wording import counted, some_of
from popvec.results.counted import Counted, Members
from popvec.results.findings import Cells, Findings, Presentation, finite
from popvec.results.plots import BLUE, GREY, ORANGE, dots, few_words, listing, notes_at_right, trend
from popvec.runtime.arrays import Array, normalised, spans_by_size, starts_of
from popvec.runtime.progress import Progress
from popvec.space.documents import sif_weights
from popvec.space.lists import KnownWords, known_words
from popvec.space.measures import dense
from popvec.studies import testing
from popvec.studies.declaration import (
    COUNT,
    FIELD,
    UNIT,
    WORD_LIST,
    IdField,
    KeepRepeats,
    Parameter,
    Period,
    Start,
    Text,
    Vectors,
    study,
)
from popvec.studies.means import GroupMean, Means
from popvec.studies.methods import methods_of_model
from popvec.text.kept.fields import fields_of
from popvec.text.word_lists import WordSource
from popvec.uses.vectors import shared_words

_AT_EACH_END = 15
_SCALE = "score, in standard deviations"
_DRIVERS = 5
_ENOUGH_WEIGHT = 25  # about that of a paragraph of 70 words
_REFERENCES = ["Watanabe (2021), Latent Semantic Scaling, Communication Methods and Measures 15"]


def _title(found: Any) -> str:
    return f"From {few_words(found.summary['low'])} (low) to {few_words(found.summary['high'])} (high)"


def plot_documents(figure: Any, found: Any) -> None:
    """A bar for each of the highest and the lowest, beside the words that drove it."""
    rows = found.ends(_AT_EACH_END)
    title = _title(found) + (f": the {len(rows)} documents at the ends, of {len(found):,}" * (len(rows) < len(found)))
    axes = listing(figure, [row.id for row in rows], title, _SCALE, width=10)
    axes.barh(range(len(rows)), [row.score for row in rows], color=[ORANGE if row.score > 0 else BLUE for row in rows])
    notes_at_right(axes, [few_words(row.towards_high if row.score > 0 else row.towards_low) for row in rows])


def plot_groups(figure: Any, found: Any) -> None:
    """A line over time with its intervals, or a dot for each group."""
    times = found.summary["times"]
    if times is None:
        rows = found
        axes = listing(
            figure,
            [row.group for row in rows],
            _title(found),
            f"mean {_SCALE}, with its interval (blue: differs from the rest)",
        )
        axes.axvline(0, color=GREY, linewidth=0.8)
        dots(axes, rows, [BLUE if row.significant else GREY for row in rows])
        return
    figure.set_size_inches(9, 3.8)
    axes = figure.subplots()
    axes.axhline(0, color=GREY, linewidth=0.8)
    trend(axes, found, times, BLUE)
    axes.set(xlabel=found.summary["by"], ylabel=f"mean {_SCALE}")
    axes.set_title(_title(found), loc="left")


class Scaled(NamedTuple):
    """A document's score, in standard deviations from the corpus's mean. It is None if no word of it has a vector.

    `document` is its place in the input, from 0. The two lists hold the words that pushed it most towards each end.
    """

    document: int
    id: str
    score: float | None
    tokens: int
    towards_high: list[str]
    towards_low: list[str]
    fields: dict[str, str]


def _documents(found: Findings[Scaled]) -> Cells:
    return [
        {"id": row.id, "score": row.score, "words": row.towards_high if (row.score or 0) > 0 else row.towards_low}
        for row in found
    ]


def _groups(found: Findings[GroupMean]) -> Cells:
    by = found.summary["by"]
    names = ("score", "low", "high", "p", "significant", "units", "documents")
    return [{by: row.group} | {name: getattr(row, name) for name in names} for row in found]


def _groups_as_json(found: Findings[GroupMean]) -> Cells:
    return [{found.summary["by"]: record["group"]} | record for record in found.records()]


_HEADINGS = {
    "score": "Where it lies on the scale, in standard deviations from the average. Above 0 is towards the high end.",
    "words": "The words that pushed it most towards its end of the scale.",
}


def _counted(_: object, row: GroupMean, heading: str) -> Counted | None:
    return Counted(groups=[row.group], row=0) if heading == "documents" else None


_GROUPS = Presentation(GroupMean, plot_groups, _groups, as_json=_groups_as_json, headings=_HEADINGS, counted=_counted)


class Scale(Findings[Scaled]):
    """A row for each document, in the order read. With `by`, `groups` has their means, and the plot shows those."""

    def __init__(self, rows: Iterable[Scaled], means: list[GroupMean], at_each_end: int, **summary: Any) -> None:
        super().__init__(rows, Presentation(Scaled, plot_documents, _documents, headings=_HEADINGS), **summary)
        self._means, self._documents, self._at_each_end = means, len(self), at_each_end

    @property
    def groups(self) -> Findings[GroupMean]:
        """The mean of each group or period."""
        groups = Findings(self._means, _GROUPS, (), self.divided, **self.summary)
        groups.read_from, groups.heading = self.read_from, self.heading
        return groups

    def ranked(self) -> Self:
        """Internal: the documents that have a score, the highest first."""
        return self.with_rows(sorted((row for row in self if row.score is not None), key=lambda row: -(row.score or 0)))

    def members(self, row: int) -> Members:
        """Internal: the whole ranking."""
        drivers = {it.document: it.towards_high if (it.score or 0) > 0 else it.towards_low for it in self.ranked()}
        return Members("the ranking", np.array(list(drivers)), marks=drivers.__getitem__)

    def ends(self, n: int) -> Self:
        """The `n` highest documents and the `n` lowest."""
        ranked = self.ranked()
        del ranked[n:-n]
        return ranked

    def as_asked(self) -> Findings[Any]:
        """Internal: the groups' means, if there are any."""
        return self.groups if self._means and len(self) == self._documents else self

    def for_reading(self) -> Findings[Any]:
        """Internal: the documents at both ends."""
        ends, scored = self.ends(self._at_each_end), sum(row.score is not None for row in self)
        if len(ends) < scored:
            told = (
                f"These are the highest and lowest {self._at_each_end} of {scored:,} documents. A saved table has all."
            )
            ends.summary = self.summary | {"question": told}
        return ends

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw the groups' means if there are any; or else, and for a part of the rows, the documents at both ends."""
        return Findings.plot(self.as_asked(), path)


@study(Purpose.STUDY)
def scale(
    model: Vectors,
    source: Text,
    low: Annotated[
        WordSource, Parameter(WORD_LIST, "Words at the low end", "Seed words for the low end: a file, or with commas.")
    ],
    high: Annotated[WordSource, Parameter(WORD_LIST, "Words at the high end", "Seed words for the high end.")],
    *,
    by: Annotated[
        str | None, Parameter(FIELD, "Means by", "Give the mean for each group or period of this field.")
    ] = None,
    period: Period = None,
    start: Start = None,
    unit: Annotated[str | None, UNIT._replace(needs="by")] = None,
    keep_repeats: KeepRepeats = False,
    id_field: IdField = None,
    n: Annotated[
        int,
        Parameter(COUNT._replace(box=""), "How many", "How many documents to show at each end. What is saved has all."),
    ] = 10,
    **options: Unpack[CorpusOptions],
) -> Scale:
    """Place documents on a scale between two lists of words."""
    model = as_model(model, options.get("encoding_errors"))
    ends = known_words(model.vocabulary, low, "the low end"), known_words(model.vocabulary, high, "the high end")
    in_both = sorted(set(ends[0].words) & set(ends[1].words))
    if in_both:
        raise InputError(f"Both ends of the scale have {some_of(in_both)}. Leave each word at one.")

    with open_workspace(options) as workspace:
        collection = read_for_model(source, options, model.embeddings.corpus_settings, workspace, None, id_field)
        words, model_rows = shared_words(collection, model, workspace)
        polarities, weights = np.zeros((2, collection.words.size))
        polarities[words] = _polarities(model, *ends)[model_rows]
        weights[words] = sif_weights(collection.frequencies[words])
        polarities -= np.average(polarities, weights=weights * collection.frequencies)
        besides_id = {name: field for name, field in collection.text.fields.items() if name != "id"}
        fields = list(fields_of(besides_id, np.arange(len(collection.records))))
        collection = collection.unpacked(workspace)
        rows = _rows(collection, polarities, weights, fields, workspace.progress)
        groups: list[GroupMean] = []
        summary: dict[str, Any] = {"low": ends[0].entries, "high": ends[1].entries, "by": by, "times": None}
        summary["title"] = f"From {some_of(ends[0].entries, 3)} to {some_of(ends[1].entries, 3)}"
        units = None
        if by is not None:
            design = testing.design_by(
                collection, by, workspace, unit=unit, keep_repeats=keep_repeats, period=period, start=start
            )
            means, division = Means(np.array([row.score for row in rows], np.float64), design), design.division
            groups, units = means.rows, design.units
            summary |= testing.summary_of(design, means.verdicts, means.headline("score"), workspace)
            summary |= {"period": division.period, "trend": means.trend}
            summary["times"] = division.times and dict(zip(division.names, division.times))
        else:
            summary["headline"] = _of_documents(rows, *ends)

    scored = sum(row.score is not None for row in rows)
    procedure = (
        f"A word's polarity was its mean cosine to the seed words {some_of(ends[1].words, 30)}, less that to "
        f"{some_of(ends[0].words, 30)}. Each of {counted(scored, 'document')} was scored by the mean polarity of "
        "its tokens, with frequent words played down by smooth inverse frequency. Short documents were "
        "shrunk towards the mean, and the scores were standardised."
    )
    if any(len(set(end.weights)) > 1 for end in ends):
        procedure += " The seeds were weighted, and the words of a pattern or a phrase shared its weight."
    if by is not None:
        procedure += (
            f" Means by {by} are over units, and are measured from the mean of all units. Each was set against the "
            "rest "
            f"by a permutation test. {testing.CORRECTION} {summary['evidence']}"
        )
    return Scale(rows, groups, n, methods=methods_of_model(model, procedure, _REFERENCES, units), **summary)


def _of_documents(rows: list[Scaled], low: KnownWords, high: KnownWords) -> str:
    scored = sorted((row for row in rows if row.score is not None), key=lambda row: row.score or 0)
    return (
        f"Of {counted(len(scored), 'document')}, {scored[-1].id} lies furthest towards "
        f"{testing.quoted(high.entries)}, and "
        f"{scored[0].id} furthest towards {testing.quoted(low.entries)}."
    )


def _polarities(model: Model, low: KnownWords, high: KnownWords) -> Array:
    space = model.embeddings.plain

    def mean_seed(end: KnownWords) -> Array:
        if not end.weights.any() or end.weights.min() < 0 < end.weights.max():
            raise InputError(
                f"The weights of {some_of(end.words)} must all have one sign, since they are at one end of the scale."
            )
        return np.average(normalised(dense(space.rows[end.rows])), 0, np.abs(end.weights).astype(np.float32))

    return space.scores(mean_seed(high) - mean_seed(low), "cosine")


def _rows(
    collection: Collection, polarities: Array, weights: Array, fields: list[dict[str, str]], progress: Progress
) -> list[Scaled]:
    spellings, count = np.array(collection.vocabulary.words, object), len(fields)
    sums, totals = np.zeros((2, count))
    drivers: list[tuple[list[str], list[str]]] = [([], []) for _ in range(count)]
    ends = collection.stream.ends
    for span in spans_by_size(np.diff(ends), STRETCH, count):
        tokens = collection.tokens(int(ends[span.start]) + 1, int(ends[span.stop]) + 1)
        owners = np.repeat(np.arange(span.start, span.stop), np.diff(ends[span.start : span.stop + 1]))
        pairs, counts = np.unique((owners * len(spellings) + tokens)[tokens >= 0], return_counts=True)
        owners, words = np.divmod(pairs, len(spellings))
        pulls = counts * (polarities * weights)[words]
        sums += np.bincount(owners, pulls, count)
        totals += np.bincount(owners, counts * weights[words], count)
        for side, chosen in enumerate(_strongest(owners, pulls)):
            for record, word in zip(owners[chosen].tolist(), spellings[words[chosen]]):
                drivers[record][side].append(word)
    # A heading of two words would else lie further out than any text. So one that is short for this corpus is scored
    # as if average words had filled it up.
    least_total = min(np.average(totals, weights=totals) / 2, _ENOUGH_WEIGHT)
    means = np.where(totals > 0, sums / np.maximum(totals, least_total), np.nan)
    records = collection.records
    is_blank_line = records.positions.is_plain_text.astype(np.bool_) & (collection.lengths == 0)
    unscored = int(np.sum(np.isnan(means) & ~is_blank_line))
    if unscored:
        progress.notice(f"{counted(unscored, 'document')} had no word of the vocabulary, and got no score.")
    scores = (means - np.nanmean(means)) / (np.nanstd(means) or 1)
    return [
        Scaled(number, id, finite(score), length, up, down, own)
        for number, id, score, length, (up, down), own in zip(
            records.positions.input_numbers.tolist(),
            records.ids,
            scores.tolist(),
            collection.lengths.tolist(),
            drivers,
            fields,
        )
    ]


def _strongest(records: Array, pulls: Array) -> tuple[Array, Array]:
    """Of each record's words, those that pull most upwards, and most downwards. The strongest come first."""
    # The records are in order already, so this sorts within each, several times as quickly as `lexsort` does.
    order = np.argsort(records + pulls / (4 * np.abs(pulls).max(initial=1e-300)), kind="stable")
    sizes = np.bincount(records)
    ranks = np.arange(len(order)) - starts_of(sizes)[records]
    upwards = order[(ranks >= sizes[records] - _DRIVERS) & (pulls[order] > 0)][::-1]
    return upwards, order[(ranks < _DRIVERS) & (pulls[order] < 0)]
