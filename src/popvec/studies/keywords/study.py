"""`keywords`: the words and phrases that one group uses more than the others do.

The log ratio and the log-likelihood count every use, as readers expect. But G² takes each token as independent, so one
talkative writer makes any word significant (Kilgarriff 2005). So p and the interval come from the units.
"""

from collections import Counter
from typing import Annotated, Unpack

from popvec.corpus import divisions
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import asked_targets
from popvec.design.design import Design, choose_design
from popvec.design.strata import held_constant
from popvec.options.errors import SettingsError
from popvec.options.option import Purpose, whole
from popvec.options.option_types import TextOptions
from popvec.options.paths import Names, Source
from popvec.options.wording import option, some_of, stated_p
from popvec.results.findings import Findings
from popvec.studies import testing
from popvec.studies.declaration import (
    COUNT,
    FIELD,
    PERIOD,
    TEXT,
    Controls,
    Dictionary,
    Groups,
    KeepRepeats,
    Parameter,
    Start,
    Targets,
    Text,
    Unit,
    study,
)
from popvec.studies.keywords.phrases import LONGEST
from popvec.studies.keywords.ranking import Ranking
from popvec.studies.keywords.shown import KEYWORDS, Keyword
from popvec.studies.keywords.terms import Terms
from popvec.studies.methods import methods_of_text

_FEW_UNITS = 40
_REFERENCES = [
    "Dunning (1993), Accurate Methods for the Statistics of Surprise and Coincidence, Computational Linguistics 19",
    *testing.REFERENCES,
]


@study(Purpose.STUDY)
def keywords(
    source: Text,
    reference: Annotated[
        Source | None, Parameter(TEXT, "Reference", "A corpus to compare with, in place of groups.")
    ] = None,
    *,
    by: Annotated[
        str | None, Parameter(FIELD, "Field of groups", "The field that names the groups, or holds dates.")
    ] = None,
    groups: Groups = None,
    period: Annotated[int | str | None, PERIOD._replace(needs="", minor=True)] = None,
    start: Start = None,
    control: Controls = None,
    words: Targets = None,
    dictionary: Dictionary = None,
    longest: Annotated[
        int, Parameter(whole(1, LONGEST), "Longest phrase", "The most words in a phrase.", minor=True)
    ] = LONGEST,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    n: Annotated[int, Parameter(COUNT, "How many", "How many to list for each group.", minor=True)] = 10,
    min_count: Annotated[int, Parameter(COUNT, "Least uses", "Rarer words are not tested.", minor=True)] = 10,
    shuffles: Annotated[
        int | None,
        Parameter(whole(39, 99_999)._replace(box=""), "Shuffles", "Has no effect: p is worked out without shuffling."),
    ] = None,
    **options: Unpack[TextOptions],
) -> Findings[Keyword]:
    """Find the words and phrases that one group or period uses more than the others.

    The groups are the values of a field, or a text and a reference corpus. A number, such as an age, is also tested as
    a trend. The findings come first, and what is saved has all that was tested.
    """
    if isinstance(source, Names) and len(source) == 2 and by is None and reference is None:  # as a command gives them
        source, reference = Names(source[:1]), Names(source[1:])
    if (by is None) == (reference is None):
        raise SettingsError(f"Give either {option('by')} or {option('reference')}.", option="by")
    sources, controls = [source] if reference is None else [source, reference], control or ()
    with opened_text(sources, options, None, [by, unit, *controls]) as (text, workspace):
        if by is None:
            division, strata = held_constant(
                text, divisions.by_corpus(text, sources), controls, period, start, workspace.progress
            )
            design = choose_design(text, division, unit, keep_repeats, workspace, strata)
        else:
            design = testing.design_by(
                text,
                by,
                workspace,
                unit=unit,
                keep_repeats=keep_repeats,
                period=period,
                start=start,
                groups=groups,
                controls=controls,
            )
        with workspace.progress.stage("Comparing"):
            asked = asked_targets(design.text, words, workspace.progress, dictionary)
            terms = Terms.of(design, asked, longest, min_count, workspace)
            ranking = Ranking(terms, design, workspace)
            shown, others = ranking.rows(len(terms.names) if asked else n)
        findings = [row for row in [*shown, *others] if row.significant]
        headline = _headline(shown, findings, len(terms.names), design, ranking.verdicts.has_test)
        summary = testing.summary_of(design, ranking.verdicts, headline, workspace)

    return Findings(
        shown,
        KEYWORDS,
        others,
        **summary,
        methods=methods_of_text(text, _procedure(design), _REFERENCES, design.units),
        tested=len(terms.names),
        significant=len({row.word for row in findings}),
        by=by,
        groups=design.division.names,
        trends=ranking.trends,
        trend_groups=ranking.trend_groups,
        period=design.division.period,
    )


def _headline(shown: list[Keyword], findings: list[Keyword], tested: int, design: Design, has_test: bool) -> str:
    among, sides = f"{tested:,} words and phrases", testing.sides_of(design)
    if not has_test:
        return testing.no_test(design, among if tested > 1 else "")
    if not findings:
        least_p, word = stated_p(min(row.p or 1 for row in shown)), testing.quoted([shown[0].word])
        if tested == 1:
            return f"No difference was found between {sides} in how often {word} is used ({least_p})."
        answer = f"No word was found to differ in frequency between {sides} ({among} were tested)."
        if design.units.size < _FEW_UNITS:
            answer += f" With only {design.units.plural} as evidence, real differences may well have been missed."
        return answer
    if tested == 1:
        row = findings[0]
        ratio, p = f"{2**row.log_ratio:,.1f} times as often", stated_p(row.p or 0)
        others = [name for name in design.division.names if name != row.group]
        rest = others[0] if len(others) == 1 else "the rest"
        return f'"{row.word}" is used {ratio} for {row.group} as for {rest} ({p}).'
    count, sizes = len({row.word for row in findings}), Counter(row.group for row in findings)
    large_first = sorted(
        findings, key=lambda row: row.log_ratio < 1
    )  # a slight excess of "the" is sure, and says little
    leaders = {group: [row.word for row in large_first if row.group == group] for group, _ in sizes.most_common(2)}
    examples = [
        f"For {design.division.in_words(group)}, the clearest {'is' if len(words) == 1 else 'are'} "
        f"{testing.quoted(words)}."
        for group, words in leaders.items()
    ]
    verb = "differs" if count == 1 else "differ"
    return " ".join([f"{count:,} of {among} {verb} in frequency between {sides}.", *examples])


def _procedure(design: Design) -> str:
    division = design.division
    trend = (
        f" {division.field} was also tested as a linear trend, whose rows set the values above its mean against the "
        "others." * bool(division.numbers)
    )
    return (
        f"The rates of words, and of phrases found by normalised PMI, were compared across {division.field} "
        f"({some_of(division.names, 12)}){design.strata.phrase}, each value against the rest.{trend} The log ratio, "
        "with "
        "0.5 for a count of zero, and the log-likelihood G² count every use. Each p is that of a permutation test over "
        "the units, each weighted by the root of its length, by a saddlepoint approximation; or that of a binomial "
        "test "
        f"of the word's bursts, if larger. {testing.CORRECTION} {design.account()}"
    )
