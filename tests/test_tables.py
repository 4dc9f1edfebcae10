import csv
import io
import json
import random

import datasets
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import reference
from helpers import topical_texts, write_lines

import popvec
from popvec.options.settings import Settings
from popvec.runtime.progress import Progress
from popvec.text.formats.delimited import delimited_tables
from popvec.text.sources.parts import Part, Reading

TEXTS = [*topical_texts(40), 'She said, "tea; then\n\ncoffee"\tcafé', "", None, "dog " * 8000, "1984"]
ROWS = [{"id": n, "Text": text, "party": "AB"[n % 2]} for n, text in enumerate(TEXTS)]
TOKENS = [reference.tokenise(text or "") for text in TEXTS]
EXPECTED = reference.digest(TOKENS, Settings())


def delimited(separator=",", head="", **options):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, **options)
    writer.writerows(
        [list(ROWS[0]), *(row.values() for row in ROWS[:9]), [], ["", "", ""], *(r.values() for r in ROWS[9:])]
    )
    return (head + out.getvalue()).encode()


def digest(source, **options):
    return popvec.build(source, dim=2, **options).counts_digest


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", delimited()),
        ("a.CSV", delimited(";", '\ufeffThe "text, collected;;\r\n;;\r\n')),
        ("a.csv", delimited(";", "sep=;\n", quoting=csv.QUOTE_ALL)),
        ("a.csv", delimited("\t", "Text\n\n", lineterminator="\n")),
        ("a.tsv", delimited("\t")),
        ("a.jsonl", "\n".join(map(json.dumps, ROWS)).encode()),
    ],
    ids=range(6),
)
def test_every_spelling_of_a_table_gives_one_digest(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert digest(tmp_path / name) == EXPECTED


def test_workbooks_parquet_and_python_tables_give_it_too(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("posts")
    for row in [["Our posts"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS[:-1]), [], [99, 1984]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert "'Sheet'" in popvec.build(tmp_path / "a.xlsx", dim=2).report.notices[0]
    table = pa.Table.from_pylist(ROWS)
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=7)
    dataset, frames = datasets.Dataset.from_list(ROWS), [pd.DataFrame(ROWS), pl.DataFrame(ROWS), table]
    for source in [tmp_path / "a.xlsx", tmp_path / "a.parquet", dataset, dataset.to_iterable_dataset(), *frames]:
        assert digest(source) == EXPECTED
    for column in [
        dataset["Text"],
        *(frame["Text"] for frame in frames),
        pd.Series(TEXTS, dtype="string"),
        pl.Series(TOKENS),
    ]:
        assert digest(column) == EXPECTED


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_random_cells_read_as_the_csv_module_wrote_them(tmp_path, quoting):
    rng = random.Random(0)
    rows = [["".join(rng.choices('ab,"\n', k=rng.randrange(6))) for _ in range(3)] for _ in range(3000)]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows([["x", "text", "y"], *rows])
    (table,) = delimited_tables(
        Part(tmp_path / "a.csv", "csv"), Reading(Settings(), Progress()), lambda cells: "text" in cells
    )
    assert [row.cells for row in table.rows] == rows
    expected = [words for _, text, y in rows if (words := f"{text}\n{y}".split())]
    assert list(popvec.tokenize(tmp_path / "a.csv", field=["text", "y"], tokens="whitespace")) == expected


def test_unquoted_tsv_one_column_and_a_very_long_cell(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"Hello" she said\n2\t"open\n3\tplain\n4\t"two\nlines"\n')
    assert list(popvec.tokenize(tmp_path / "a.tsv")) == [
        ["hello", "she", "said"],
        ["open"],
        ["plain"],
        ["two", "lines"],
    ]
    (tmp_path / "a.csv").write_text('text\none, two; three\n"' + "dog, " * 100_000 + '"\n')
    assert list(popvec.tokenize(tmp_path / "a.csv")) == [["one", "two", "three"], ["dog"] * 100_000]


@pytest.mark.parametrize(
    ("name", "text", "phrases"),
    [
        ("a.csv", "Title\nid;Body;party\n1;x;y\n", ["no field 'text'", "id, Body, party", "--field"]),
        ("a.csv", 'id,text\n1,fine\n2,"never closed\n3,lost\n', ["a.csv, line 3", "quote"]),
        ("a.csv", "id,text\n1,one, two\n", ["line 2", "3 cells"]),
        ("a.csv", "id,text,year\n1,one\ntwo,1999\n", ["line 2", "2 cells"]),
        ("a.csv", "id,body,type\n1,foo,text\n2,bar,link\n", ["no field 'text'", "id, body, type"]),
        ("a.csv", '"text"\n"1","a b"\n', ["line 2", "more cells"]),
        ("a.doc", "PK", ["old Word", ".docx"]),
        ("a.csv", "text,text\na,b\n", ["two columns"]),
        ("a.csv", "", ["is empty"]),
        ("a.xlsx", "id,text\n", ["cannot be read as a workbook"]),
        ("a.parquet", "id,text\n", ["cannot be read as Parquet"]),
    ],
)
def test_bad_tables(cli, tmp_path, name, text, phrases):
    (tmp_path / name).write_text(text)
    assert cli("build", name, "-o", "m").failed(*phrases)


def test_a_title_as_wide_as_the_header_and_sentences_for_tokens_get_notices(cli, tmp_path):
    (tmp_path / "a.csv").write_text("Posts, collected in May\nid,text\n1,one\n")
    result = cli("tokenize", "a.csv")
    assert result.out == "one\n" and "line 2 is taken as the header" in result.err
    (tmp_path / "a.jsonl").write_text('{"text": ["The cat sat.", "A dog ran."]}')
    assert "hold spaces" in cli("tokenize", "a.jsonl").err


def test_several_fields_and_where(cli, tmp_path):
    rows = [{"title": "One", "body": "a b", "year": 1990.0}, {"title": None, "body": "c", "year": 1991.0}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    fields = "tokenize", "a.parquet", "--field", "TITLE", "--field", "body"
    assert cli(*fields).out == "one a b\nc\n" == cli(*fields, "--where", "year=1990", "--where", "Year=1991").out
    result = cli(*fields, "--where", "year=1991")
    assert result.out == "c\n" and "left out 1" in result.err
    assert cli(*fields, "--where", "year=2000").failed("Nothing passes", "year=1990")
    assert cli(*fields, "--where", "party=x").failed("no field 'party'", "title, body, year")
    assert cli(*fields, "--where", "year").failed("FIELD=VALUE", code=2)
    assert cli("tokenize", "a.parquet").failed("title, body, year")
    assert digest(ROWS, where={"party": "a"}) == reference.digest(TOKENS[::2], Settings())
    model = popvec.build(ROWS, where="party=a", dim=2)
    assert popvec.merge([model, popvec.build(ROWS, where="party=b")]).settings.where == ()
    assert len(model.embed(ROWS)) == len(ROWS)
    assert model.update(TEXTS[1::2], where="").counts_digest == EXPECTED


@pytest.mark.parametrize("names", [("a.txt", "b.txt"), ("A", "b"), ("texts\\a.txt", "./texts/deep/b.txt")])
def test_a_table_describes_a_folders_files(cli, tmp_path, names):
    (tmp_path / "texts" / "deep").mkdir(parents=True)
    for name in ("a.txt", "deep/b.txt", "c.txt"):
        write_lines(tmp_path / "texts" / name, [f"from {name[-5]}"])
    (tmp_path / "texts" / "about.csv").write_text(f"Speeches\nyear;name;Party\n1;{names[0]};Whig\n2;{names[1]};Tory\n")
    result = cli("tokenize", "texts", "--metadata", "texts/about.csv", "--where", "party=tory")
    assert result.out == "from b\n" and "no row for 1 file" in result.err


def test_the_speeches_own_table(speeches):
    table = speeches.parent / "metadata.csv"
    chosen = [speeches / f"{name}.txt" for name in pd.read_csv(table).query("party == 'Whig'").fileid]
    assert digest(speeches, metadata=table, where="party=Whig") == digest(chosen)


def test_a_missing_field_lists_the_real_ones_when_the_text_has_commas(cli, tmp_path):
    (tmp_path / "posts.csv").write_text("Author;Post\nann;One, two, three, four\nbob;Five\n")
    assert cli("tokenize", "posts.csv").failed("The fields are: Author, Post.")
