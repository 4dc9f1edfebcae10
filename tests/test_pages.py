"""Any result as one page, and the report."""

import base64
import html
import json
import os
import re

import pytest
from helpers import dated, topical_texts, write_lines
from selectolax.lexbor import LexborHTMLParser

import popvec

HOSTILE = '<script src="//x.example/a.js">alert(1)</script><img src=x onerror=alert(1)>'
TAGS = (
    "html head meta title style body h1 h2 h3 p ul li a div img table thead tbody tr th td dl dt dd blockquote mark "
    "cite bdi"
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    records = [
        record | {"text": f"{record['text']} <x-y onload=1> tea", "side": [HOSTILE, "plain"][record["year"] % 2]}
        for record in dated(600)
    ]
    return write_lines(tmp_path_factory.mktemp("private-folder") / "posts.jsonl", map(json.dumps, records))


def checked(path):
    """The page's text, once it is seen to be inert, whole in itself and without paths."""
    markup = path.read_text("utf-8")
    page = LexborHTMLParser(markup)
    assert {node.tag for node in page.css("*")} <= set(TAGS.split())
    for name, value in (pair for node in page.css("*") for pair in node.attributes.items()):
        assert not name.startswith("on")
        assert name not in ("src", "href") or value.startswith(("#part-", "data:image/svg+xml;base64,"))
    figures = [base64.b64decode(image.attributes["src"].partition(",")[2]).decode() for image in page.css("img")]
    assert not any("private-folder" in text or "<script" in text for text in [markup, *figures])
    assert "quotes words and passages from the corpus" in markup
    return page.body.text(), len(figures)


@pytest.mark.parametrize(
    "call",
    [
        "describe {text} --by side --by year --word tea",
        "themes {text} --by side",
        "keywords {text} --by side",
        "compare {text} --by side",
        "change {text} --word mouse",
        "regress {text} --word tea --on side",
        "senses {text} --word mouse --by side",
        "dictionary {text} --seeds cat,dog",
        "concordance {text} --word tea",
        "scale {model} {text} --low cat --high car",
        "scale {model} {text} --low cat --high car --by side",
        "search {model} tea --corpus {text}",
        "synonyms {model} tea",
        "bias {model} tea car --group-a cat,dog --group-b road,fuel",
        "similar {model} tea",
        "contexts {model} tea",
        "horizon {model} tea",
    ],
)
def test_any_result_is_saved_as_an_inert_page(cli, tmp_path, source, saved, call):
    result = cli(*(word.format(text=source, model=saved) for word in call.split()), "-o", "page.html")
    assert result.code == 0, result.err
    text, figures = checked(tmp_path / "page.html")
    assert figures == (call.split()[0] not in ("concordance", "similar", "contexts"))
    assert HOSTILE in text or "side" not in call


def test_a_report_has_the_findings_of_its_studies_and_opens_with_them(source, tmp_path):
    report = popvec.report(source, by="side", dictionary={"pets": ["cat", "dog"]})
    studies = [popvec.describe, popvec.themes, popvec.keywords, popvec.compare]
    alone = [study(source, by="side") for study in studies]
    assert report.parts == [
        alone[0],
        popvec.describe(source, by="side", dictionary={"pets": ["cat", "dog"]}),
        *alone[1:],
    ]
    report.save(tmp_path / "report.html")
    text, figures = checked(tmp_path / "report.html")
    opening = html.unescape((tmp_path / "report.html").read_text("utf-8").partition("<h2")[0])
    assert figures == 5
    assert all(found.summary["headline"] in opening and found.methods() in text for found in alone)


def test_a_report_goes_by_the_dates_unasked_and_repeats_to_the_byte(cli, source, tmp_path):
    rows = cli("report", source, "-o", "a.html", "--json").json
    assert [row["study"] for row in rows][-2:] == ["Keywords by year", "Change of meaning by year"]
    assert cli("report", source, "-o", "b.html", "--threads", 1).code == 0
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_a_report_says_which_study_the_text_is_too_small_for(cli, tmp_path):
    assert cli("report", write_lines(tmp_path / "few.txt", topical_texts(4)), "-o", "r.html").code == 0
    assert re.search("The report has no themes. There are too few documents", checked(tmp_path / "r.html")[0])
    assert cli("report", "few.txt", "--by", "nothing", "-o", "r.html").failed("nothing")


def test_a_page_hides_folders_that_were_named_relatively(cli, source, tmp_path):
    assert cli("concordance", os.path.relpath(source, tmp_path), "--word", "tea", "-o", "page.html").code == 0
    assert "posts.jsonl:" in checked(tmp_path / "page.html")[0]


def test_only_popvecs_own_page_is_replaced(cli, corpus, tmp_path):
    mine = write_lines(tmp_path / "index.html", ["<!doctype html>", "<p>My site</p>"])
    assert cli("describe", corpus, "-o", mine).failed("not a page that popvec wrote")
    assert "My site" in mine.read_text()
    assert cli("describe", corpus, "-o", "own.html").code == cli("describe", corpus, "-o", "own.html").code == 0


def test_a_long_table_says_that_it_was_cut(tmp_path):
    found = popvec.concordance(topical_texts(900), "the|a|of|and")
    found.save(tmp_path / "long.html")
    assert f"the first 1,000 of {len(found):,} rows" in checked(tmp_path / "long.html")[0]
