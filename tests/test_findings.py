"""The one type of result, and the one declaration from which a study's front ends come."""

import copy
import inspect
import pickle
import re
from typing import Annotated, NamedTuple, Unpack

import pandas
import pytest
from helpers import dated, topical_texts
from IPython.core.formatters import DisplayFormatter

import popvec
from popvec.cli.running import command_names, load_command
from popvec.corpus.reading import opened_text
from popvec.options.option import Purpose, whole
from popvec.options.option_types import TextOptions
from popvec.results.findings import Presentation
from popvec.studies.declaration import Parameter, Text, study

RECORDS = dated()
STUDIES = {
    "bias": lambda model: popvec.bias(model, a="tea,cup", b="dog,cat"),
    "change": lambda model: popvec.change(RECORDS, by="year", period=10),
    "collocates": lambda model: popvec.collocates(RECORDS, "tea"),
    "compare": lambda model: popvec.compare(RECORDS[:700], RECORDS[700:]),
    "concordance": lambda model: popvec.concordance(RECORDS, "tea"),
    "contexts": lambda model: model.contexts("tea"),
    "describe": lambda model: popvec.describe(RECORDS, period=10, words="tea"),
    "dictionary": lambda model: popvec.dictionary(RECORDS, "tea,cup"),
    "themes": lambda model: popvec.themes(RECORDS, by="year", period=10),
    "report": lambda model: popvec.report(topical_texts()),
    "keywords": lambda model: popvec.keywords(RECORDS, by="year", period=25),
    "evaluate": lambda model: popvec.evaluate([model, model], "gold.txt"),
    "horizon": lambda model: popvec.horizon(model, "tea", 20),
    "intervals": lambda model: popvec.intervals(model, "tea", corpus=topical_texts(), resamples=5),
    "regress": lambda model: popvec.regress([row | {"side": "abc"[row["year"] % 3]} for row in RECORDS], "tea", "side"),
    "scale": lambda model: popvec.scale(model, RECORDS, "tea", "dog", by="year", period=10),
    "search": lambda model: popvec.search(model, "tea", RECORDS),
    "senses": lambda model: popvec.senses(RECORDS, "mouse", k=2),
    "synonyms": lambda model: popvec.synonyms(model),
}


def test_every_study_is_tried_here():
    assert {name for name in popvec.__all__ if hasattr(getattr(popvec, name), "study")} == STUDIES.keys() - {"contexts"}


@pytest.mark.parametrize("name", STUDIES)
def test_findings_are_short_to_show_and_a_part_of_them_still_saves_and_plots(name, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.txt").write_text("tea cup 9\ntea dog 1\ncat dog 8\ncar cat 2\ncar truck 9\n")
    found = STUDIES[name](popvec.load(saved))
    assert isinstance(found, popvec.Findings) and len(found) > 1
    shown = DisplayFormatter().format(found)[0]
    assert shown["text/plain"] == repr(found) and len(repr(found)) < 4000 and len(repr(found.summary)) < 4000
    assert shown["text/html"].count("<tr>") == 1 + min(len(found), 10)
    frame = found.to_pandas()
    assert frame.shape == (len(found), len(found.records()[0])) and frame.attrs["notes"] == found.notes
    assert pickle.loads(pickle.dumps(found)).records() == copy.deepcopy(found).records() == found.records()

    for part in (found[1:2], found.filter(lambda row: row is found[1])):
        assert type(part) is type(found) and part == [found[1]] and part.methods() == found.methods()
        part.save(path := tmp_path / "part.tsv")
        assert len(pandas.read_csv(path, sep="\t")) == 1
        if found.presentation.plot:
            assert part.plot().axes
    assert list(found[:0].to_pandas().columns) == list(found[0]._fields)


def test_a_filter_by_values_reaches_the_rows_that_only_a_file_shows():
    found = popvec.change(RECORDS, by="year", period=10, n=3)
    others = found.filter(stands_out=False)
    assert others == [row for row in found if not row.stands_out]
    assert others.every_row == [row for row in found.every_row if not row.stands_out] != others
    with pytest.raises(popvec.SettingsError, match=r"no 'stand_out'. They have: word"):
        found.filter(stand_out=True)


def test_a_part_of_the_synonyms_gives_only_its_own_rules(saved):
    found = popvec.synonyms(saved, "tea,dog", threshold=0.5, contrasts=True)
    assert found[:1].text() == f"{found[0].word} => {found[0].word}, {found[0].synonym}\n" != found.text()


def test_a_notebook_gets_users_text_as_text(saved):
    texts = [{"text": "tea <script>alert(1)</script> $x$", "id": "<b>"}]
    page = popvec.concordance(texts, "tea", extract=False)._repr_html_()
    assert "&lt;b&gt;" in page and "<script" not in page and "$x$" not in page
    assert "<td>tokens</td><td>7,200</td>" in popvec.load(saved)._repr_html_()


class Length(NamedTuple):
    document: int
    tokens: int


@study(Purpose.STUDY)
def lengths(
    source: Text,
    *,
    least: Annotated[int, Parameter(whole(1, 99), "Least length", "Shorter ones are left out.")] = 1,
    **options: Unpack[TextOptions],
) -> popvec.Findings[Length]:
    """List the documents' lengths."""
    with opened_text([source], options, None) as (text, _):
        rows = [Length(*row) for row in enumerate(text.lengths.tolist()) if row[1] >= least]
    return popvec.Findings(rows, Presentation(Length))


def test_a_declaration_and_a_public_name_are_all_that_a_new_study_needs(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(popvec, "lengths", lengths, raising=False)
    monkeypatch.setattr(popvec, "__dir__", lambda: [*popvec.__all__, "lengths"])
    (tmp_path / "a.txt").write_text("One two.\nOne two three.\n")
    assert cli("lengths", "a.txt", "--least", 3, "-o", "a.csv").out == "document\ttokens\n1\t3\n"
    assert (tmp_path / "a.csv").read_text().split() == ["document,tokens", "1,3"]
    assert cli("lengths", "a.txt", "--least", 0).failed("--least must be from 1 to 99", code=2)
    assert cli("lengths", "a.txt", "-o", "a.txt").failed("a.txt")
    assert re.search(r"lengths +List the documents' lengths", cli("--help").out)
    with pytest.raises(popvec.SettingsError, match="`least` must be"):
        lengths(["one"], least=100)
    assert "- `least`: Shorter ones are left out." in lengths.__doc__
    assert inspect.signature(lengths).parameters["least"].annotation is int


@pytest.mark.parametrize("name", [name for name in command_names() if name in STUDIES and name != "contexts"])
def test_a_commands_help_has_the_studys_own_options_first(name, cli):
    declared, text = getattr(popvec, name).study, cli(name, "--help").out
    assert declared.parameters.keys() - {"other"} <= {parameter.name for parameter in load_command(name).params}
    headings = re.findall(r"^(\w+):$", text, re.MULTILINE)
    assert headings[:3] == ["Arguments", "Options", "Output"] and ("Reading" in headings) == bool(declared.options)
