"""Lists of words, small tables, numbers and conditions, as people type and save them."""

from pathlib import Path

import openpyxl
import pytest
from helpers import topical_texts, write_lines

import popvec
from popvec.text.fields.numbers import numbers_in


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,200", "3.5"], [1200, 3.5]),
        (["1,200", "3,5"], [1.2, 3.5]),
        (["1.200", "3,5"], [1200, 3.5]),
        (["1,200", "2,500,000", "12,34,567"], [1200, 2_500_000, 1_234_567]),
        (["1.200,5", "1 200,5", "1'200", "0,125"], [1200.5, 1200.5, 1200, 0.125]),
        (["1.250", "3", "−.5", "8e-3", "７５ %"], [1.25, 3, -0.5, 0.008, 75]),
        (["1,2,3", "nan", "1e999", "about 5", "1.2.3", ""], [None] * 6),
    ],
)
def test_a_columns_other_cells_decide_its_decimal_mark(cells, expected):
    assert numbers_in(cells) == expected


def figures(cli, saved, text):
    Path("figures.csv").write_text(text)
    return cli("bias", saved, "--group-a", "juice", "--group-b", "cat", "--figures", "figures.csv", "--json")


@pytest.mark.parametrize(
    "text",
    [
        "word;pct\ntea;75,5\ndog;3,25\ncar;1200,0\n",
        "Survey, 2015\nword;pct\ntea;75,5\ndog;3,25\ncar;1.200,0\n",
        'word,pct\ntea,75.5\ndog,3.25\ncar,"1,200"\nTotal,"1,278.75"\n',
    ],
)
def test_figures_are_read_right(cli, saved, text):
    result = figures(cli, saved, text)
    assert {row["word"]: row["figure"] for row in result.json["words"]} == {"tea": 75.5, "dog": 3.25, "car": 1200}
    assert ("closing row 'Total'" in result.err) == ("Total" in text) and not result.json["missing"]


@pytest.mark.parametrize("number", ["1,200", "1.200"])
def test_an_ambiguous_number_is_refused(cli, saved, number):
    assert figures(cli, saved, f"word;n\ntea;950\ndog;{number}\n").failed("line 3", "could be 1.2 or 1200")


def test_a_comma_in_a_name_is_no_separator(cli):
    Path("about.csv").write_text("file;speaker\na.txt;Lee, Ann\nb.txt;Roe, Jo\n")
    write_lines(Path("a.txt"), ["tea"]), write_lines(Path("b.txt"), ["dog"])
    call = "tokenize", "a.txt", "b.txt", "--metadata", "about.csv", "--where", "speaker=Lee, Ann"
    assert cli(*call).out == "tea\n"
    Path("about.csv").write_text("file;last,first\na.txt;Lee,Ann\n")
    assert cli(*call).failed("about.csv, line 1", "could part the cells")


def test_one_reader_gives_gold_sets_a_workbook_too(saved, tmp_path):
    rows = [("w1", "w2", "score"), ("tea", "cup", 9), ("tea", "dog", 1.5), ("car", "road", 7), ("cat", "fuel", 2)]
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(tmp_path / "gold.xlsx")
    write_lines(tmp_path / "gold.txt", [" ".join(map(str, row)) for row in rows])
    first, second = popvec.evaluate(popvec.load(saved), [tmp_path / "gold.xlsx", tmp_path / "gold.txt"])
    assert first[1:] == second[1:] and first.covered == 4


def test_a_list_is_words_or_a_file_and_never_a_guess(cli):
    texts = [text.replace("cat", "猫").replace("dog", "狗").replace("cup", "he/him") for text in topical_texts()]
    model = popvec.build(texts, tokens="whitespace", dim=8)

    def words(source):
        return sorted(row.word for row in popvec.bias(model, source, a="juice", b="horse"))

    write_lines(Path("tea"), ["car"]), write_lines(Path("mine"), ['"car"; road'])
    assert (words("猫，狗"), words("he/him,tea"), words("he/him")) == (["狗", "猫"], ["he/him", "tea"], ["he/him"])
    assert (words("tea,"), words("./tea"), words(Path("tea")), words("mine")) == (
        ["tea"],
        ["car"],
        ["car"],
        ["car", "road"],
    )
    with pytest.raises(popvec.InputError, match="a word, and also a file"):
        words("tea")
    with pytest.raises(popvec.InputError, match="No such file"):
        words("lists/absent.txt")


RECORDS = [
    {"text": "a", "year": 1899, "date": "1899-12-31", "party": "Whig"},
    {"text": "b", "year": "1900", "date": "March 4, 1900", "party": "Free Soil"},
    {"text": "c", "year": 1900.0, "date": "25/12/1900", "party": "Tory"},
    {"text": "d", "year": 10_000, "date": "4 mars 1901", "party": "whig"},
    {"text": "e", "year": "NA", "date": None, "party": "Tory"},
]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("year<1900", "a"),
        ("year<=1900", "abc"),
        ("year > 1900", "d"),
        (["year>=1900", "year<2000"], "bc"),
        ("date<=1900", "abc"),
        ("date>1900", "d"),
        ("date>=1900-03-05", "cd"),
        ("date<1900-04", "ab"),
        ("party!=Whig", "bce"),
        ("party=Whig,Free Soil", "abd"),
        ("party!=tory|whig", "b"),
        ({"party": ["Tory", "Free Soil"], "year": 1900}, "bc"),
    ],
)
def test_where_compares_numbers_and_dates(where, expected):
    assert "".join(tokens[0] for tokens in popvec.tokenize(RECORDS, where=where)) == expected


def test_where_does_not_guess_the_order_of_day_and_month():
    records = [{"text": "a", "date": "04/03/1900"}]
    assert list(popvec.tokenize(records, where="date<1900-05-01")) == [["a"]]
    with pytest.raises(popvec.InputError, match="either side of 1900-04-01"):
        list(popvec.tokenize(records, where="date<1900-04-01"))
    for bound in ("01/02/1900", "soon"):
        with pytest.raises(popvec.SettingsError, match=bound):
            list(popvec.tokenize(records, where=f"date<{bound}"))
