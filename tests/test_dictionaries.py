"""Dictionaries: how they are read, what they count, and how one is made from seeds."""

import random
import re
from collections import Counter

import openpyxl
import pytest
from helpers import TOPICS, dated, topical_texts, write_lines

import popvec
from popvec.text.dictionaries import read_dictionary

EXPECTED = {"drink": ["tea", "drink*", "hot water"], "pet": ["cat", "dog"]}
LONG = "category,word\ndrink,tea\ndrink,drink*\ndrink,hot water\npet,cat\npet,dog\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("long.csv", LONG),
        ("semicolons.csv", "\ufeff" + LONG.replace(",", ";").replace("\n", "\r\n\r\n")),
        ("titled.tsv", "My words\n\nTerm\tCategory\ntea\tdrink\ndrink*\tDrink\nhot water\t\ncat\tpet\ndog\tpet\n"),
        ("bare.csv", LONG.partition("\n")[2]),
        ("listed.csv", 'category,words\ndrink,"tea, drink*, hot water"\npet,cat; dog\n'),
        ("wide.csv", "drink,pet\ntea,cat\ndrink*,dog\nhot water,\n"),
        ("wide-titled.csv", "My words,\ndrink,pet\ntea,cat\ndrink*,dog\nhot water\n"),
        ("marked.csv", "DicTerm,drink,pet\ntea,X,\ndrink*,X,\nhot water,X,\ncat,,X\ndog,,X\n"),
        ("named.csv", "word,kind\ntea,drink\ndrink*,drink\nhot water,drink\ncat,pet\ndog,pet\n"),
        ("bare-reversed.csv", "tea,drink\ndrink*,drink\nhot water,drink\ncat,pet\ndog,pet\n"),
        ("years.csv", "Word,drink,pet\ntea,2009,0\ndrink*,2009,-2020\nhot water,2011,0\ncat,0,2009\ndog,0,2009\n"),
        ("flags.csv", LONG.replace("\n", ",1\n").replace("word,1", "word,association") + "pet,tea,0\n"),
        ("nrc.txt", "tea\tdrink\t1\ntea\tpet\t0\ndrink*\tdrink\t1\nhot water\tdrink\t1\ncat\tpet\t1\ndog\tpet\t1\n"),
        ("liwc.dic", "%\n1\tdrink (Drinks)\n\t02\tpet\n%\ncat\t2\ntea\t1\ndrink*\t01\t\nhot water\t1\ndog\t<of>1/2\n"),
        ("spaced.dic", "%\n1 drink\n2 pet\n%\ncat 2\ntea 1\ndrink* 1\nhot water 1\ndog 2\n(the) dog 1\n"),
    ],
)
def test_every_layout_gives_the_same_categories(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_dictionary(tmp_path / name) == EXPECTED


def test_typed_and_given_in_python():
    assert read_dictionary("drink=tea,drink*,hot water; pet=cat, dog") == read_dictionary(EXPECTED) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("a.csv", "category,word\n", "holds no entries"),
        ("a.csv", "category,word\n,tea\n", "line 2: 'tea' has no category"),
        ("a.csv", "drink,pet,\ntea,cat,car\n", "line 2: 'car' stands in a column without a heading"),
        ("a.csv", "word,score\ntea,3\ncat,-2\n", "line 2: 3 is a weight"),
        ("a.csv", "word,mood,source\ntea,good,me\ncat,bad,you\n", "which has their categories"),
        ("a.dic", "tea\t1\n", "no LIWC dictionary"),
        ("a.dic", "%\n1\tdrink\n%\ntea\t7\n", "line 4"),
        ("a.csv", "category,word\ndrink,tea\nghosts,spook*\n", 'matches the category "ghosts"'),
    ],
)
def test_a_bad_dictionary_gets_a_clear_error(cli, corpus, tmp_path, name, content, phrase):
    (tmp_path / name).write_text(content)
    assert cli("describe", corpus, "--dictionary", name).failed(phrase)


@pytest.mark.parametrize("seed", range(5))
def test_counts_by_entry_equal_those_of_a_regular_expression(seed):
    rng = random.Random(seed)
    texts = [" ".join(rng.choices(["aa", "ab", "bb", "cc"], k=rng.randint(1, 20))) for _ in range(60)]
    entries = {"aa bb cc": "aa bb cc", "bb bb": "bb bb", "cc aa": "cc aa", "aa": "aa", "a*": "ab"}  # the longest first
    pattern = re.compile("|".join(f"({it})" for it in entries.values()))
    expected = Counter(list(entries)[match.lastindex - 1] for text in texts for match in pattern.finditer(text))
    (row,) = popvec.describe(texts, dictionary={"mine": rng.sample(list(entries), 5)})
    assert (row.word, row.uses, row.entries) == ("mine", expected.total(), expected)


@pytest.mark.parametrize(
    ("study", "arguments"),
    [
        (popvec.describe, {"by": "year", "period": 25}),
        (popvec.keywords, {"by": "year", "period": 25}),
        (popvec.change, {"by": "year", "period": 25}),
        (popvec.compare, {"by": "side"}),
        (popvec.concordance, {}),
        (popvec.senses, {}),
        (popvec.regress, {"on": "side"}),
    ],
)
def test_a_category_gives_what_its_forms_do_under_its_own_name(study, arguments):
    corpus = popvec.read([record | {"side": "ab"[record["year"] % 2]} for record in dated(500)])
    found = study(corpus, dictionary={"Pets": ["cat", "dog"]}, **arguments)
    asked = {"words": ["cat|dog"]} if "words" in study.study.parameters else {"word": "cat|dog"}
    expected = study(corpus, **asked, **arguments)
    assert found and [{**row, "entries": 0} for row in found.records()] == [
        {**row, "word": "Pets", "entries": 0} for row in expected.records()
    ]
    assert any(re.search(r'category "Pets": (cat|dog) \(\d+\), (cat|dog) \(\d+\)', note) for note in found.notes)


def test_one_of_several_categories_is_picked_by_name(cli, corpus):
    typed = "--dictionary", "drink=tea;pet=cat,dog"
    assert cli("senses", corpus, *typed).failed("drink, pet", "--word", code=2)
    assert {row["word"] for row in cli("senses", corpus, *typed, "--word", "PET", "--json").json} == {"pet"}
    assert {row["word"] for row in cli("concordance", corpus, *typed, "--json").json} == {"drink", "pet"}
    assert cli("senses", corpus).failed("--word", "--dictionary", code=2)


def test_a_word_that_is_no_category_is_counted_beside_them():
    texts, dictionary = topical_texts(200), {"pets": ["cat", "dog"]}
    assert [row.word for row in popvec.describe(texts, words=["tea"], dictionary=dictionary)] == ["tea", "pets"]
    found = popvec.senses(texts, "tea", dictionary=dictionary, k=2)
    assert found.summary["word"] == "tea" and "dictionary is not used" in found.notes[0]


def test_proposals_belong_to_the_seeds_subject():
    texts = topical_texts()
    found = popvec.dictionary(texts, "tea,coffee", n=8)
    assert [row.word for row in found.filter(is_seed=True)] == ["tea", "coffee"]
    assert {(row.category, row.word) for row in found} == {("tea", word) for word in TOPICS["drink"]}
    assert all(row.frequency == " ".join(texts).split().count(row.word) and row.word in row.passage for row in found)
    assert popvec.describe(texts, dictionary=found)[0].uses == sum(row.frequency for row in found)


def test_an_unknown_seed_is_refused(cli, corpus):
    assert cli("dictionary", corpus, "--seeds", "tea,cofee", "-o", "d.csv").failed("cofee", "coffee")


def test_regress_asks_for_its_fields_in_plain_words(cli, corpus):
    assert cli("regress", corpus, "--word", "tea").failed("--on must name at least one field", code=2)


def test_an_edited_sheet_is_a_dictionary_and_is_never_replaced(cli, corpus, tmp_path):
    making = "dictionary", corpus, "--seeds", "tea,coffee", "-o", "d.csv"
    assert cli(*making).code == cli(*making, "-n", 5).code == 0
    lines = (tmp_path / "d.csv").read_text().splitlines()
    for kept in (lines[:3], ["my", "own", "words"]):
        before = write_lines(tmp_path / "d.csv", kept).read_bytes()
        assert cli(*making).failed("not as popvec wrote it") and (tmp_path / "d.csv").read_bytes() == before
    write_lines(tmp_path / "d.csv", lines[:3])
    assert cli("describe", corpus, "--dictionary", "d.csv", "--json").json[0]["entries"].keys() == {"tea", "coffee"}
    assert cli("describe", corpus, "--dictionary", "d.csv", "-o", "d.csv").failed("one of the inputs")


def test_a_row_that_is_struck_through_in_a_workbook_is_out(cli, corpus, tmp_path):
    making = "dictionary", corpus, "--seeds", "tea,coffee", "-n", 1, "-o", "d.xlsx"
    assert cli(*making).code == cli(*making).code == 0
    workbook = openpyxl.load_workbook(tmp_path / "d.xlsx")
    for cell in workbook.worksheets[0][4]:
        cell.font = openpyxl.styles.Font(strike=True)
    workbook.save(tmp_path / "d.xlsx")
    assert read_dictionary(tmp_path / "d.xlsx") == {"tea": ["tea", "coffee"]}
    assert cli(*making).failed("not as popvec wrote it")
