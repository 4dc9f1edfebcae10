"""A word's senses, found by clustering its uses in a text."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.divisions import Division
from popvec.corpus.passages import Passage, Passages
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import Target, required_target
from popvec.design.design import choose_design
from popvec.options.errors import InputError
from popvec.options.option import PATH, Purpose, whole
from popvec.options.option_types import TextOptions
from popvec.options.paths import PathLike
from popvec.options.wording import counted, option
from popvec.results.counted import Counted, Members
from popvec.results.findings import Findings, Presentation, Section
from popvec.results.plots import distinct_colours, few_words, label, listing, with_ids
from popvec.results.tables import Table
from popvec.runtime.arrays import Array, normalised
from popvec.runtime.progress import Progress
from popvec.runtime.workspace import Workspace
from popvec.stats.rates import share_bounds
from popvec.stats.resampling import LEAST_UNITS
from popvec.studies.declaration import (
    FIELD,
    START,
    AskedWord,
    ContextModel,
    Dictionary,
    FurtherTable,
    KeepRepeats,
    Parameter,
    Period,
    Text,
    Unit,
    UsualWindow,
    study,
)
from popvec.studies.methods import methods_of_text
from popvec.studies.testing import quoted
from popvec.uses.clusters import MOST_SENSES, Features, SenseClusters, cluster_uses, features_of
from popvec.uses.encoder import LAYERS, Encoder
from popvec.uses.vectors import WINDOW, ContextVectors, given_model, word_vectors
from popvec.uses.windows import WindowReader

_PASSAGES = 3
_HALF_WEIGHT = 3e-4  # the relative frequency at which a context counts half
_FEW_USES = 20
_MOST_BARS = 40  # more periods than these stand side by side
_ENCODED = 1000  # uses, which take BERT about half a minute on one core
_LEAST_NEIGHBOUR_USES = 2  # near the word, for another to be named as a sense's neighbour
_REFERENCES = ["Schütze (1998), Automatic Word Sense Discrimination, Computational Linguistics 24"]


def plot_senses(figure: Any, found: Any) -> None:
    """A bar for each sense; or, with groups or periods, a bar for each of those, divided among the senses."""
    names = [f"{row.sense}: {few_words(row.neighbours)}" for row in found]
    colours = distinct_colours(len(found))
    title = f"Senses of {label(found.summary['word'])}"
    if not found[0].shares:
        axes = listing(figure, names, title, "share of its uses", width=7.5)
        with_ids(axes.barh(range(len(found)), [row.share for row in found], color=colours), "sense")
        return

    uses = found.summary["uses_by_group"]
    groups, times = list(uses), found.summary["times"]
    if times and len(groups) > _MOST_BARS:
        figure.set_size_inches(10, 4)
        axes = figure.subplots()
        heights = np.array([[row.shares[group] or 0 for group in groups] for row in found])
        for row, own, bottom, name, colour in zip(found, heights, heights.cumsum(axis=0) - heights, names, colours):
            with_ids(axes.bar(times, own, np.diff(times).min(), bottom, color=colour, label=name), f"sense-{row.sense}")
        axes.set(ylim=(0, 1), xlabel=label(found.summary["by"]), ylabel="share of its uses")
        axes.set_title(title, loc="left")
        figure.legend(loc="outside right upper", frameon=False)
        return
    axes = listing(figure, [f"{group} ({uses[group]:,})" for group in groups], title, "share of its uses", width=9)
    axes.set(xlim=(0, 1), ylabel="with the number of uses")
    left = np.zeros(len(groups))
    for row, name, colour in zip(found, names, colours):
        shares = np.array([row.shares[group] or 0 for group in groups])
        bars = axes.barh(range(len(groups)), shares, left=left, color=colour, edgecolor="white", label=name)
        with_ids(bars, f"sense-{row.sense}")
        left += shares
    figure.legend(loc="outside right upper", frameon=False)


class Sense(NamedTuple):
    """One cluster of a word's uses. Senses are numbered from 1, the commonest first.

    `neighbours` are the words used like this sense and unlike the others. `shares` has, for each group or period,
    the share of the word's uses there that have this sense; it is None where the word is not used. Shares count every
    use, and have 95% intervals over units.
    """

    sense: int
    share: float
    uses: int
    neighbours: list[str]
    shares: dict[str, float | None]
    passages: list[Passage]
    low: float | None
    high: float | None
    shares_low: dict[str, float | None]
    shares_high: dict[str, float | None]
    word: str


class Use(NamedTuple):
    """An occurrence: its document's place in the input and its token's place in that document, both from 0.

    `sense` is None if none of the words around it has a vector, or if it was not in an encoder's sample.
    """

    document: int
    position: int
    sense: int | None


def _details(found: Findings[Sense]) -> Iterator[Section]:
    """The shares in each group or period, and each sense's most typical passages."""
    summary = found.summary
    if "uses_by_group" in summary:
        cells = [(group, uses, row) for group, uses in summary["uses_by_group"].items() if uses for row in found]
        yield Section(
            table=[
                {summary["by"]: group, "uses": uses} | {f"sense {row.sense}": _share_in(row, group) for row in found}
                for group, uses in summary["uses_by_group"].items()
            ],
            in_full=[
                {"group": group, "sense": row.sense, "uses": round((row.shares[group] or 0) * uses)}
                | {"share": row.shares[group], "low": row.shares_low[group], "high": row.shares_high[group]}
                for group, uses, row in cells
            ],
            counted=lambda at, heading: _counted(found, cells[at][2], heading, [cells[at][0]]),
        )
    for row in found:
        yield Section(
            f"{row.word}, sense {row.sense}", passages=row.passages, all_passages=Counted(row.word, row=row.sense)
        )


def _counted(_: Findings[Sense], row: Sense, heading: str, groups: Sequence[str] = ()) -> Counted | None:
    return Counted(row.word, groups, row=row.sense) if heading in ("uses", "share") else None


def _bars(found: Findings[Sense]) -> dict[str, Counted]:
    if not found[0].shares:
        return {f"sense-{at}": Counted(row.word, row=row.sense) for at, row in enumerate(found)}
    return {
        f"sense-{row.sense}-{at}": Counted(row.word, [group], row=row.sense)
        for row in found
        for at, group in enumerate(row.shares)
    }


def _share_in(row: Sense, group: str) -> str | None:
    """Such as "0.40 (0.31-0.49)"."""
    share, low, high = row.shares[group], row.shares_low[group], row.shares_high[group]
    if share is None:
        return None
    return f"{share:.2f}" if low is None else f"{share:.2f} ({low:.2f}-{high:.2f})"


class Senses(Findings[Sense]):
    """A row for each sense. `uses` lists every occurrence of the word, with its sense."""

    def __init__(self, rows: Iterable[Sense], every_use: list[Use], typical_uses: list[Array], **summary: Any) -> None:
        columns = ("sense", "share", "low", "high", "uses", "neighbours")
        super().__init__(
            rows, Presentation(Sense, plot_senses, columns, _details, counted=_counted, bars=_bars), **summary
        )
        self.uses = every_use
        self.typical_uses = typical_uses  # for each sense, its places in `uses`, the most typical first

    def members(self, row: int) -> Members:
        """Internal: a sense's uses, the most typical first."""
        for sense in self.filter(sense=row):
            documents, positions = np.array([self.uses[at][:2] for at in self.typical_uses[row - 1]]).T
            return Members(f"sense {row} ({few_words(sense.neighbours)})", documents, positions)
        return super().members(row)

    def save_uses(self, path: PathLike) -> None:
        """Write `uses` as a table, in any format that `save` writes."""
        self._save_table(Path(path), Table(list(Use._fields), list(map(list, self.uses))))


class Share(NamedTuple):
    """All are None where the word is not used, and the ends where it is used in too few units."""

    share: float | None = None
    low: float | None = None
    high: float | None = None


class Shares(NamedTuple):
    """For each use: its sense, whether it lies outside repeated wording, and its unit."""

    senses: Array
    is_evidence: Array
    units: Array

    def of_sense(self, sense: int, chosen: Array) -> Share:
        """Among the chosen uses. Copies of a wording count, and make it no surer."""
        has_sense, (_, units) = self.senses[chosen] == sense, np.unique(self.units[chosen], return_inverse=True)
        if not len(units):
            return Share()
        if units.max() + 1 < LEAST_UNITS:
            return Share(float(has_sense.mean()))
        copies = len(units) / max(1, np.sum(self.is_evidence[chosen]))
        if has_sense.all() or not has_sense.any():  # then nothing shows that a unit's uses are independent
            copies = max(copies, len(units) / (units.max() + 1))
        return Share(float(has_sense.mean()), *share_bounds(np.bincount(units, has_sense), np.bincount(units), copies))


@study(Purpose.STUDY, FurtherTable("uses", "save_uses", "Write each use's document, position and sense."))
def senses(
    source: Text,
    word: AskedWord = None,
    *,
    dictionary: Dictionary = None,
    model: ContextModel = None,
    k: Annotated[
        int | None,
        Parameter(whole(1, MOST_SENSES), "How many", "How many senses. Default: as many as part the uses best."),
    ] = None,
    by: Annotated[
        str | None, Parameter(FIELD, "Shares by", "Give the shares in each group or period of this field.")
    ] = None,
    period: Period = None,
    start: Annotated[int | None, START._replace(needs="period")] = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    window: UsualWindow = None,
    encoder: Annotated[
        PathLike | None,
        Parameter(
            PATH._replace(metavar="NAME"),
            "Encoder",
            "Cluster by this contextual encoder: a name at Hugging Face, or a folder.",
        ),
    ] = None,
    sample: Annotated[
        int | None,
        Parameter(
            whole(2, 20_000)._replace(box=""),
            "Sample",
            f"Encode about so many uses. Default: {_ENCODED:,}.",
            needs="encoder",
        ),
    ] = None,
    **options: Unpack[TextOptions],
) -> Senses:
    """Find a word's senses, by clustering its uses in a text."""
    window, given = window or WINDOW, given_model(model, options)
    contextual = None if encoder is None else Encoder(encoder)
    with opened_text([source], options, given, [by, unit]) as (collection, workspace):
        progress = workspace.progress
        target = required_target(collection, word, progress, dictionary)
        division = divisions.divide(collection, by, progress, period, start) if by else None
        design = choose_design(collection, division or Division.whole(collection), unit, keep_repeats, workspace)
        vectors = word_vectors(design.evidence, given, workspace)
        contexts = ContextVectors.weighted(design.evidence, vectors, _HALF_WEIGHT, workspace)
        reader, is_evidence = WindowReader(design.text, contexts, window), design.evidence.includes(target.places)
        passages = Passages(collection)
        if contextual:
            clusters = _by_encoder(contextual, reader, passages, target, is_evidence, sample or _ENCODED, k, workspace)
        else:
            with progress.stage("Clustering"):
                clusters = cluster_uses(functools.partial(features_of, reader), target, workspace, k, is_evidence)
        _check_clusters(clusters, target, k, bool(contextual), progress)
        records = collection.records_at(target.places[clusters.taken])
        shares = Shares(clusters.senses, is_evidence[clusters.taken], design.units.of_record[records])
        groups = {name: division.codes[records] == code for code, name in enumerate(division.names)} if division else {}
        rows = _rows(reader, passages, target, clusters, shares, groups)
        design = design.among(np.isin(np.arange(len(collection.records)), records))
        if all(row.low is None for row in rows):
            progress.notice(design.too_few("an interval"))

    summary = {"word": target.name, "uses": len(target.places), "senses": len(rows)} | design.summary()
    if division:
        summary |= {"by": by, "times": division.times}
        summary["uses_by_group"] = {name: int(is_there.sum()) for name, is_there in groups.items()}
    how_many = "as was asked" if k else "a number chosen by the silhouette"
    representation = (
        f"the weighted sum of the vectors of up to {window} words on each side, joined to the vectors of the words "
        "just before and after it"
    )
    if contextual:
        representation = f"the mean of the last {LAYERS} layers of {contextual.name} at that word"
    summary["headline"] = (
        f'The {counted(len(clusters.taken), "use")} of "{target.name}" fall into {counted(len(rows), "sense")}. The '
        f"commonest ({rows[0].share:.0%}) goes with {quoted(rows[0].neighbours) or 'no word in particular'}."
    )
    methods = methods_of_text(
        collection,
        f"{vectors.description} "
        f"Each of {counted(len(clusters.taken), 'use')} of {target.name} was represented by {representation}. Each was "
        f"smoothed with the uses most like it, and they were clustered by k-means into {counted(len(rows), 'sense')}, "
        f"{how_many}. Shares count every use, and have Wilson's 95% intervals, widened by the jackknife over units. "
        f"{design.account()}",
        _REFERENCES,
        design.units,
        dimensions=contexts.table.shape[1] - 1,
        window=window,
    )
    order = np.lexsort((-clusters.typicality, ~shares.is_evidence))
    typical = [clusters.taken[order[clusters.senses[order] == sense]] for sense in range(len(rows))]
    return Senses(rows, _uses(collection, target, clusters), typical, methods=methods, **summary)


def _by_encoder(
    encoder: Encoder,
    reader: WindowReader,
    passages: Passages,
    target: Target,
    is_evidence: Array,
    most: int,
    k: int | None,
    workspace: Workspace,
) -> SenseClusters:
    """Only a sample of the uses get a sense. The text's own vectors still name each sense's neighbours."""
    candidates = np.flatnonzero(is_evidence)

    def describe(uses: Target) -> Features:
        features = features_of(reader, uses)
        places = zip(uses.places[features.taken].tolist(), uses.lengths[features.taken].tolist())
        texts = [passages.at(*place) for place in places]
        return features._replace(joined=encoder.encode(texts, workspace)) if texts else features

    sampled = candidates[target.take(candidates).are_in_sample(most)]
    clusters = cluster_uses(describe, target.take(sampled), workspace, k)
    return clusters._replace(taken=sampled[clusters.taken])


def _check_clusters(
    clusters: SenseClusters, target: Target, k: int | None, is_sample: bool, progress: Progress
) -> None:
    if not len(clusters.taken):
        raise InputError(
            f"No use of {target.name} has a word near it that has a vector. Give more text, or a {option('model')}."
        )
    without_context = len(target.places) - len(clusters.taken)
    if without_context and is_sample:
        progress.notice(
            f"{len(clusters.taken):,} of the {len(target.places):,} uses were encoded, at random, and only they have a "
            "sense."
        )
    elif without_context:
        progress.notice(f"{counted(without_context, 'use')} got no sense, for want of a known word nearby.")
    if len(clusters.taken) < _FEW_USES:
        progress.notice(f"{counted(len(clusters.taken), 'use')} are too few to tell senses apart with any confidence.")
    if k is not None and len(clusters.topics) < k:
        progress.notice(f"The uses differ only enough for {counted(len(clusters.topics), 'sense')}, not {k}.")


def _rows(
    reader: WindowReader,
    passages: Passages,
    target: Target,
    clusters: SenseClusters,
    shares: Shares,
    groups: dict[str, Array],
) -> list[Sense]:
    """`groups` marks, for each group or period, which of the clustered uses lie in it."""
    collection, contexts = reader.collection, reader.contexts
    # Only words that stand near the target are named, so that each can be found in its passages.
    near = np.bincount(reader.of_target(target.sample(50_000)).windows.ravel(), minlength=len(contexts.table))[:-1]
    near[contexts.rows[target.own_words][contexts.rows[target.own_words] != contexts.nothing]] = 0
    candidates = np.flatnonzero(near >= min(_LEAST_NEIGHBOUR_USES, max(1, near.max())))
    names = collection.words.take(contexts.words[candidates]).strings()
    vectors = normalised(contexts.table[candidates, :-1])
    neighbours = clusters.neighbours(vectors, names, np.zeros(len(names), np.bool_))

    rows = []
    for sense, sense_neighbours in enumerate(neighbours):
        members = np.flatnonzero((clusters.senses == sense) & shares.is_evidence)
        typical = target.take(clusters.taken[members[np.argsort(-clusters.typicality[members], kind="stable")]])
        overall = shares.of_sense(sense, np.ones(len(clusters.senses), np.bool_))
        by_group = {name: shares.of_sense(sense, is_there) for name, is_there in groups.items()}
        rows.append(
            Sense(
                sense + 1,
                share=overall.share or 0.0,
                uses=int(np.sum(clusters.senses == sense)),
                neighbours=sense_neighbours,
                shares={name: there.share for name, there in by_group.items()},
                passages=passages.from_distinct_records(typical.places, typical.lengths, _PASSAGES),
                low=overall.low,
                high=overall.high,
                shares_low={name: there.low for name, there in by_group.items()},
                shares_high={name: there.high for name, there in by_group.items()},
                word=target.name,
            )
        )
    return rows


def _uses(collection: Collection, target: Target, clusters: SenseClusters) -> list[Use]:
    records = collection.records_at(target.places)
    documents = collection.records.positions.input_numbers[records]
    positions = target.places - collection.stream.ends[records] - 1
    numbers = np.zeros(len(records), np.int64)
    numbers[clusters.taken] = clusters.senses + 1
    columns = documents.tolist(), positions.tolist(), numbers.tolist()
    return [Use(document, position, sense or None) for document, position, sense in zip(*columns)]
