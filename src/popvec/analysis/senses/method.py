"""A word's senses, found by clustering its uses in a text."""

from typing import Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from popvec.analysis.senses.clusters import MOST_SENSES, SenseClusters, cluster_uses
from popvec.analysis.senses.rows import Sense, Senses, Use
from popvec.analysis.senses.shares import Shares
from popvec.base import checks
from popvec.base.arrays import Array, normalised
from popvec.base.errors import InputError
from popvec.base.keywords import takes_options
from popvec.base.paths import PathLike, Source
from popvec.base.progress import Progress, counted
from popvec.base.wording import option
from popvec.collection import divisions
from popvec.collection.collection import Collection
from popvec.collection.divisions import Division
from popvec.collection.evidence import weigh_evidence
from popvec.collection.passages import Passages
from popvec.collection.reading import read_collection, text_settings
from popvec.collection.sides import Sides
from popvec.collection.targets import Target, required_target
from popvec.collection.uses import ContextVectors, checked_window, given_model, word_vectors
from popvec.collection.windows import WindowReader
from popvec.model.model import Model
from popvec.model.option_sets import TextOptions
from popvec.model.workspaces import open_workspace
from popvec.results.findings import analysis
from popvec.results.methods import Methods, describe_tokenising

_PASSAGES = 3
_FEW_USES = 20
_LEAST_NEIGHBOUR_USES = 2  # near the word, for another to be named as a sense's neighbour
_REFERENCES = ["Schütze (1998), Automatic Word Sense Discrimination, Computational Linguistics 24"]


@analysis
@takes_options
def senses(
    source: Source,
    word: str,
    *,
    model: Model | PathLike | None = None,
    k: int | None = None,
    by: str | None = None,
    period: int | None = None,
    start: int | None = None,
    unit: str | None = None,
    keep_repeats: bool = False,
    window: int | None = None,
    **options: Unpack[TextOptions],
) -> Senses:
    """Cluster a word's uses into `k` senses, or into as many as part them best.

    The word may be a phrase, a pattern (immigr*) or forms (a|b). `model` gives the vectors of the contexts, which are
    otherwise built from the text. With `by`, each sense has its share in each value of that field; with `period`
    too, in each period of so many years from `start`. For the shares' intervals, `unit` and `keep_repeats` are as for
    `compare`.
    """
    if k is not None:
        k = checks.whole_number("k", k, most=MOST_SENSES)
    divisions.checked_period(period, start)
    if (period is not None and by is None) or (start is not None and period is None):
        raise checks.refusal(
            "period",
            f"divides the dates of {option('by')}, from the year {option('start')}. Give the first two, or neither.",
        )
    window, given = checked_window(window), given_model(model, options)

    with open_workspace(options) as workspace, threadpool_limits(1, "blas"):
        progress = workspace.progress
        settings = text_settings(source, options, given)
        collection = read_collection([source], settings, workspace, [by, unit])
        target = required_target(collection, word, progress)
        division = _division(collection, by, period, start, progress)
        sides = Sides.of_division(by, division, is_time=period is not None) if by and division else None
        evidence = weigh_evidence(collection, sides, unit, keep_repeats, workspace)
        text = evidence.text
        vectors = word_vectors(text, given, workspace)
        contexts = ContextVectors.weighted(text, vectors, workspace)
        with progress.stage("Clustering"):
            reader, is_evidence = WindowReader(text.whole, contexts, window), ~text.are_repeated(target.places)
            clusters = cluster_uses(reader, target, k, fitted_on=target.take(is_evidence))
        _check_clusters(clusters, target, k, progress)
        records = collection.records_at(target.places[clusters.taken])
        shares = Shares(clusters.senses, is_evidence[clusters.taken], evidence.units.of_record[records])
        groups = {name: division.codes[records] == code for code, name in enumerate(division.names)} if division else {}
        rows = _rows(reader, target, clusters, shares, groups)
        if all(row.low is None for row in rows):
            progress.notice(evidence.units.among(np.isin(np.arange(len(text.records)), records)).too_few("an interval"))

    summary = {"word": target.name, "uses": len(target.places), "senses": len(rows)} | evidence.summary()
    if division:
        summary["uses_by_group"] = {name: int(is_there.sum()) for name, is_there in groups.items()}
    how_many = "as was asked" if k else "the number with the best silhouette"
    methods = Methods(
        f"Each of {counted(len(clusters.taken), 'use')} of {target.name} was represented by the weighted sum of the "
        f"vectors of up to {window} words on each side, joined to the vectors of the two words beside it. These were "
        f"clustered by k-means into {counted(len(rows), 'sense')}, {how_many}. Shares have 95% intervals by the "
        f"jackknife over units. {evidence.account()}",
        _REFERENCES,
        vectors.description,
        dimensions=contexts.table.shape[1] - 1,
        tokens=int(collection.lengths.sum()),
        window=window,
        tokenising=describe_tokenising(collection.settings),
        unit=evidence.units.name,
        units=evidence.units.size,
    )
    return Senses(rows, _uses(collection, target, clusters), methods, **summary)


def _division(
    collection: Collection, by: str | None, period: int | None, start: int | None, progress: Progress
) -> Division | None:
    if by is None:
        return None
    column = divisions.filled_column(collection, by, "by", progress)
    if period is None:
        return divisions.by_value(column, None, progress)
    return divisions.by_period(column, period, start)


def _check_clusters(clusters: SenseClusters, target: Target, k: int | None, progress: Progress) -> None:
    if not len(clusters.taken):
        raise InputError(
            f"No use of {target.name} has a word near it that has a vector. Give more text, or a {option('model')}."
        )
    without_context = len(target.places) - len(clusters.taken)
    if without_context:
        progress.notice(f"{counted(without_context, 'use')} had no word with a vector near them, and got no sense.")
    if len(clusters.taken) < _FEW_USES:
        progress.notice(f"{counted(len(clusters.taken), 'use')} are too few to tell senses apart with any confidence.")
    if k is not None and len(clusters.topics) < k:
        progress.notice(f"The uses differ only enough for {counted(len(clusters.topics), 'sense')}, not {k}.")


def _rows(
    reader: WindowReader, target: Target, clusters: SenseClusters, shares: Shares, groups: dict[str, Array]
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

    passages, rows = Passages(collection), []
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
