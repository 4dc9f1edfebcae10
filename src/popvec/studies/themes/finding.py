"""From documents to themes: how many there are, which documents fit none, and how well each recurs."""

from typing import NamedTuple

import numpy as np

from popvec.corpus.columns import ABSENT
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array
from popvec.runtime.progress import NoProgress, advancing
from popvec.runtime.workspace import Workspace
from popvec.stats.mixed_clustering import (
    Centres,
    Points,
    best_jaccards,
    cluster,
    merged_up_to_a_jump,
    refined,
    with_alike_merged,
)
from popvec.stats.resampling import LEAST_UNITS, random_halves
from popvec.studies.themes.documents import Documents, DocumentSpace

MOST_CHOSEN = 24  # more themes than these are no longer an overview
HALVES = 6
LEAST_FIT = 0.4  # of the median document's
_LEAST_DOCUMENTS = 10
_DOCUMENTS_FOR_A_THEME = 10  # on average, where the number is chosen
_LEAST_IN_A_THEME = 3
_STARTS = 2
_AGREED = 0.47  # the mean overlap between two starts' themes
_LEAST_CHOSEN = 5  # unless fewer are plainly apart
_JUMP = 4  # real texts have none above 3, and themes that are plainly apart have one above 5
_ALIKE = 0.75
_TELLING_WORDS = 10


class Grouping(NamedTuple):
    """`of_record` has each record's theme, from the largest down, or ABSENT.

    The themes were found among the documents that are `fitted`, which have these `labels` and so much `typicality`.
    """

    of_record: Array
    fitted: Documents
    labels: Array
    typicality: Array

    @property
    def size(self) -> int:
        """The number of themes."""
        return int(self.labels.max()) + 1

    def telling_columns(self) -> list[Array]:
        """Each theme's words, by their parts in its divergence from the whole corpus (Kullback and Leibler)."""
        sums = self.fitted.points.centres(self.labels).of_sparse.T
        in_theme, in_all = sums / np.bincount(self.labels)[:, None], sums.sum(axis=0) / len(self.labels)
        scores = in_theme * np.log((in_theme + 1e-12) / (in_all + 1e-12)) if self.size > 1 else in_theme
        return [own[row[own] > 0] for row, own in zip(scores, np.argsort(-scores, kind="stable")[:, :_TELLING_WORDS])]


def group_documents(space: DocumentSpace, records: int, k: int | None, workspace: Workspace) -> Grouping:
    """The themes are found in a sample, without its copies, and then take in every one of so many `records`."""
    fitted = space.sample.take(np.flatnonzero(~space.sample.shapes_none))
    _check_size(fitted.points.size, k)
    with workspace.progress.stage("Clustering"):
        labels = (
            _best_clusters(fitted.points, k, workspace)[0] if k else _in_as_many_as_differ(fitted.points, workspace)
        )
    fits = fitted.points.cosines_to_the_others(labels) * fitted.known
    medians = np.array([np.median(fits[labels == label]) for label in range(labels.max() + 1)])
    # A theme that was asked for keeps its better half. One that was not must earn its place.
    least_fits = np.full(len(medians), LEAST_FIT * np.median(fits))
    if k:
        least_fits = np.minimum(least_fits, medians)
    else:
        is_weak = (medians < least_fits) | (np.bincount(labels) < _LEAST_IN_A_THEME)
        least_fits[is_weak & ~is_weak.all()] = np.inf

    of_record, centres = np.full(records, ABSENT), fitted.points.centres(labels)
    assign = _Assigner(centres, least_fits)
    runs = space.runs_of_the_rest()
    with (workspace.progress if runs else NoProgress()).stage("Assigning", len(runs)) as advance:
        others = workspace.local(lambda run: assign(space.documents(run)), ((run,) for run in runs))
        for own, themes in (assign(space.sample), *advancing(others, advance)):
            of_record[own] = themes
    is_in_one = fits >= least_fits[labels]
    of_record[fitted.records] = np.where(is_in_one, labels, ABSENT)

    sizes = np.bincount(of_record[of_record != ABSENT], minlength=len(medians))
    by_size = np.append(np.argsort(np.argsort(-sizes, kind="stable")), ABSENT)
    members = np.flatnonzero(is_in_one)
    return Grouping(by_size[of_record], fitted.take(members), by_size[labels[members]], fits[members])


def _check_size(documents: int, k: int | None) -> None:
    if documents < _LEAST_DOCUMENTS:
        raise InputError(
            f"There are too few documents for themes: it takes {_LEAST_DOCUMENTS} different ones that share some "
            f"words, and this text has {documents}. Give more text, or cut long texts up with "
            f"{option('split', 'paragraph')}."
        )
    if k and documents < 2 * k:
        raise InputError(
            f"{counted(documents, 'document')} are too few for {k:,} themes. Give more text, or a {option('k')} of "
            f"{documents // 2:,} at most.",
            option="k",
        )


def _best_clusters(points: Points, k: int, workspace: Workspace) -> tuple[Array, float]:
    """The better of two starts, and how well the two agree."""
    first, second = workspace.local(cluster, ((points, k, seed) for seed in range(_STARTS)))
    best = max(first, second, key=lambda labels: points.centres(labels).lengths.sum())
    return best, float(best_jaccards(first, second).mean())


def _in_as_many_as_differ(points: Points, workspace: Workspace) -> Array:
    """As many as two starts agree on, or as are plainly apart. Then any that are alike are merged."""
    k = int(np.clip(points.size // _DOCUMENTS_FOR_A_THEME, min(5, points.size // _LEAST_IN_A_THEME), MOST_CHOSEN))
    while True:
        labels, agreement = _best_clusters(points, k, workspace)
        if agreement >= _AGREED:
            break
        finer, labels, k = labels, merged_up_to_a_jump(points, labels, _JUMP), 2 * k // 3
        if labels is not finer or k < _LEAST_CHOSEN:
            break
    while (merged := with_alike_merged(points.dense_part, labels, _ALIKE)).max() < labels.max():
        labels = refined(points, merged)
    return labels


class _Assigner(NamedTuple):
    centres: Centres
    least_fits: Array

    def __call__(self, documents: Documents) -> tuple[Array, Array]:
        """Their records, and each one's theme or ABSENT."""
        cosines = documents.points.cosines(self.centres)
        nearest = cosines.argmax(axis=1)
        fits = cosines.max(axis=1) * documents.known
        return documents.records, np.where(fits >= self.least_fits[nearest], nearest, ABSENT)


def stabilities(grouping: Grouping, units: Array, workspace: Workspace) -> tuple[Array, bool]:
    """Each theme's mean overlap with its best match, when themes are found afresh in random halves (Hennig 2007).

    And whether those were halves of the records' `units`. If these are too few, they are halves of the documents.
    """
    points, k = grouping.fitted.points, grouping.size
    numbers = np.unique(units[grouping.fitted.records], return_inverse=True)[1]
    halves = [half[numbers] for half in random_halves(int(numbers.max()) + 1, HALVES)]
    are_of_units = numbers.max() + 1 >= LEAST_UNITS and min(half.sum() for half in halves) >= k
    if not are_of_units:
        halves = list(random_halves(points.size, HALVES))

    def overlaps(seed: int, half: Array) -> Array:
        own = points.take(np.flatnonzero(half))
        return best_jaccards(grouping.labels[half], cluster(own, min(k, own.size), seed), k)

    with workspace.progress.stage("Resampling", HALVES) as advance:
        return np.mean(
            list(advancing(workspace.local(overlaps, enumerate(halves, _STARTS)), advance)), axis=0
        ), are_of_units
