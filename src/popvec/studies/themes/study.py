"""`themes`: what a corpus is about."""

from typing import Annotated, Any, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import names_codes
from popvec.corpus.divisions import Division
from popvec.corpus.passages import Passages
from popvec.corpus.reading import opened_text
from popvec.design.design import Design, choose_design
from popvec.design.sources import names_files, names_sources
from popvec.design.units import DOCUMENT, RUN
from popvec.options.option import Purpose, whole
from popvec.options.option_types import TextOptions
from popvec.options.wording import counted, listed, stated_p
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.studies import testing
from popvec.studies.declaration import (
    FIELD,
    ContextModel,
    FurtherTable,
    Groups,
    IdField,
    KeepRepeats,
    Parameter,
    Period,
    Start,
    Text,
    Unit,
    study,
)
from popvec.studies.methods import methods_of_text
from popvec.studies.themes.shares import Shares, mean_with_interval, measures_of, share_interval
from popvec.studies.themes.shown import STABLE, Assigned, Theme, Themes
from popvec.uses.vectors import given_model

MOST_THEMES = 500
_MANY_VALUES = 100
_PASSAGES = 3
_REACH = 130  # characters on each side of a passage's word
_CANDIDATES = 50  # typical documents, among which those of different units are sought
_REFERENCES = [
    "Dhillon and Modha (2001), Concept Decompositions for Large Sparse Text Data Using Clustering, Machine Learning 42",
    "Hennig (2007), Cluster-Wise Assessment of Cluster Stability, Computational Statistics and Data Analysis 52",
]

HowManyThemes = Annotated[
    int | None, Parameter(whole(2, MOST_THEMES), "Themes", "How many themes. Default: as many as differ, up to 24.")
]


@study(Purpose.STUDY, FurtherTable("assign", "save_assignments", "Write each document's id and theme."))
def themes(
    source: Text,
    *,
    k: HowManyThemes = None,
    by: Annotated[
        str | None,
        Parameter(FIELD, "Shares by", "Compare the shares between the groups, periods or numbers of a field."),
    ] = None,
    groups: Groups = None,
    period: Period = None,
    start: Start = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    model: ContextModel = None,
    id_field: IdField = None,
    **options: Unpack[TextOptions],
) -> Themes:
    """Group the documents by what they are about.

    The themes are found without regard to any groups, and are the same on every run. A document has one theme at most.
    """
    from popvec.studies.themes import finding  # SciPy is slow to import
    from popvec.studies.themes.documents import DocumentSpace

    given = given_model(model, options)
    with opened_text([source], options, given, [by, unit], id_field) as (text, workspace):
        compared = by and testing.design_by(
            text, by, workspace, unit=unit, keep_repeats=keep_repeats, period=period, start=start, groups=groups
        )
        design = _design_of_all(text, unit, keep_repeats, workspace)
        space = DocumentSpace(design.text, design.evidence, given, workspace)
        grouping = finding.group_documents(space, len(text.lengths), k, workspace)
        if k and grouping.size < k:
            workspace.progress.notice(
                f"The documents differ only enough for {counted(grouping.size, 'theme')}, not {k}."
            )
        stabilities, are_of_units = finding.stabilities(grouping, design.units.of_record, workspace)

        in_order = np.argsort(-grouping.typicality, kind="stable")
        typical = [grouping.fitted.records[in_order[grouping.labels[in_order] == at]] for at in range(grouping.size)]
        words = [space.words[columns] for columns in grouping.telling_columns()]
        rows = [
            _row(at, grouping.of_record == at, words[at], typical[at], float(stabilities[at]), design)
            for at in range(grouping.size)
        ]
        documents = int(np.count_nonzero(text.lengths))
        summary: dict[str, Any] = design.summary() | {"headline": _overview(rows, documents)}
        shares = None
        if compared:
            design = compared
            shares, measures = Shares(grouping.of_record, grouping.size, design), measures_of(design)
            rows = [_with_groups(row, shares, grouping.of_record == row.theme - 1, measures, design) for row in rows]
            headline = f"{summary['headline']} {_of_groups(rows, shares, design)}"
            summary = testing.summary_of(design, shares.verdicts, headline, workspace)
            if left_out := documents - int(np.count_nonzero(text.lengths[design.division.codes >= 0])):
                summary["question"] = (
                    f"The themes and their sizes are of all the documents. Only the comparison leaves out {left_out:,}."
                )
            summary["mean"] = None if measures is None else float(np.nanmean(measures))

    division = design.division
    summary |= {
        "themes": len(rows),
        "documents": documents,
        "unassigned": documents - sum(row.documents for row in rows),
    }
    summary |= {"by": by and division.field, "groups": division.names if by else [], "period": division.period}
    how_many = "as was asked"
    if not k:
        how_many = f"the most up to {finding.MOST_CHOSEN} on which two starts agreed, less any that were alike"
    procedure = (
        f"{space.description} Each document was represented by the TF-IDF of its words, joined to the mean of their "
        f"vectors, which had {space.vector_share:.0%} of the weight. Function words, numbers, writers' names and "
        f"repeated wording were left out. Spherical k-means on {counted(grouping.fitted.points.size, 'document')} gave "
        f"{counted(len(rows), 'theme')}, {how_many}. A document whose cosine to its theme was under "
        f"{finding.LEAST_FIT} of the median had none. Stability is the mean Jaccard index of a theme's best match in "
        f"{finding.HALVES} random halves of the {'units' if are_of_units else 'documents'}. Shares have Wilson's 95% "
        f"intervals, widened by the jackknife over units.{_TESTING * bool(by)} {design.account()}"
    )
    methods = methods_of_text(text, procedure, _REFERENCES + testing.REFERENCES * bool(by), design.units)
    positions = text.records.positions
    is_listed = np.flatnonzero((text.lengths > 0) | ~positions.is_plain_text.astype(np.bool_))  # a blank line is not
    columns = positions.input_numbers, grouping.of_record + 1, positions.lines, positions.lengths
    assigned = Assigned(list(text.records.ids.take(is_listed)), *(column[is_listed] for column in columns))
    typical = [positions.input_numbers[records] for records in typical]
    contrasts = shares.contrasts if shares else []
    return Themes(rows, contrasts, assigned, typical, methods=methods, times=division.times, **summary)


_TESTING = (
    " Each theme's share in each group was set against the rest, and among periods or numbers also tested as a linear "
    f"trend, by a permutation test over the units. {testing.CORRECTION}"
)


def _design_of_all(text: Collection, unit: str | None, keep_repeats: bool, workspace: Workspace) -> Design:
    """A field of few values that names no sources, such as a tag, is what themes find. It is no unit for them."""
    design = choose_design(text, Division.whole(text), unit, keep_repeats, workspace)
    name = design.units.name
    names_a_unit = name in (DOCUMENT, RUN) or names_files(name) or names_sources(name) or names_codes(name)
    if unit or names_a_unit or design.units.size >= _MANY_VALUES:
        return design
    return choose_design(text, Division.whole(text), DOCUMENT, keep_repeats, workspace)


def _row(number: int, is_member: Array, words: Array, typical: Array, stability: float, design: Design) -> Theme:
    text, units = design.text, design.units.of_record
    firsts = np.sort(np.unique(units[typical[:_CANDIDATES]], return_index=True)[1])
    cited = list(dict.fromkeys([*typical[firsts].tolist(), *typical[:_PASSAGES].tolist()]))[:_PASSAGES]
    return Theme(
        number + 1,
        text.words.take(words).strings(),
        float(is_member.sum() / np.count_nonzero(text.lengths)),
        int(is_member.sum()),
        *share_interval(is_member, text.lengths > 0, design),
        stability,
        [Passages(text).at(telling_place(text, record, words), 1, _REACH) for record in cited],
        {},
    )


def telling_place(text: Collection, record: int, words: Array) -> int:
    """Where a record first has the most telling of these words that it has; or else its beginning."""
    start, stop = int(text.stream.ends[record]) + 1, int(text.stream.ends[record + 1])
    matches = np.argwhere(text.tokens(start, stop) == words[:, None])
    return start + (int(matches[0, 1]) if len(matches) else 0)


def _with_groups(row: Theme, shares: Shares, is_member: Array, measures: Array | None, design: Design) -> Theme:
    own = [contrast for contrast in shares.contrasts if contrast.theme == row.theme]
    row = row._replace(shares={contrast.group: contrast.share for contrast in own})
    if measures is not None:
        mean, low, high = mean_with_interval(measures[is_member], design.units.of_record[is_member])
        row = row._replace(mean=mean, mean_low=low, mean_high=high)
    if not shares.verdicts.has_test:
        return row._replace(significant=False)
    return row._replace(
        significant=bool(shares.verdicts.significant[row.theme - 1].any()),
        p=float(shares.verdicts.p_adjusted[row.theme - 1].min()),
        higher_in=[contrast.group for contrast in own if contrast.significant and contrast.difference > 0],
        lower_in=[contrast.group for contrast in own if contrast.significant and contrast.difference < 0],
        trend=shares.trends[row.theme - 1].direction if shares.trends else None,
    )


def _overview(rows: list[Theme], documents: int) -> str:
    unassigned, unstable = documents - sum(row.documents for row in rows), sum(row.stability < STABLE for row in rows)
    largest = listed([f'"{row.name}" ({row.share:.0%})' for row in rows[:3]])
    sentences = [
        f"The {counted(documents, 'document')} fall into {counted(len(rows), 'theme')}"
        + f", and {unassigned:,} fit{'s' * (unassigned == 1)} none" * bool(unassigned),
        f"The largest {'is' if len(rows) == 1 else 'are'} {largest}",
    ]
    if unstable == len(rows):
        sentences.append("None of them comes back when half the text is left out, so they may be no more than chance")
    elif unstable:
        sentences.append(
            f"{len(rows) - unstable} of the {len(rows)} keep most of their documents when half the text is left out"
        )
    return ". ".join(sentences) + "."


def _of_groups(rows: list[Theme], shares: Shares, design: Design) -> str:
    overall, sides, division = shares.verdicts.overall(), testing.sides_of(design), design.division
    if overall is None:
        return testing.no_test(design)
    found = [row for row in rows if row.significant]
    if not found:
        return f"No theme's share was found to differ between {sides} ({stated_p(overall['p'] or 1)})."
    sentences = [
        f"The {'share of 1 theme differs' if len(found) == 1 else f'shares of {len(found)} themes differ'} between "
        f"{sides}"
    ]
    by_mean = sorted((row for row in found if row.mean is not None), key=lambda row: row.mean or 0)
    if len(by_mean) > 1:
        lowest, highest = (f'"{row.name}" ({row.mean:,.2f})' for row in (by_mean[0], by_mean[-1]))
        sentences.append(f"Among these, the mean {division.field} is lowest for {lowest}, and highest for {highest}")
    elif differing := [contrast for contrast in shares.contrasts if contrast.significant]:
        most = max(differing, key=lambda contrast: contrast.difference)
        sentences.append(
            f'"{rows[most.theme - 1].name}" has {most.share:.0%} of the documents for {division.in_words(most.group)}, '
            f"against {most.share_others:.0%} for the rest"
        )
    return ". ".join(sentences) + "."
