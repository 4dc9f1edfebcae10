"""Dates, names, scripts and pages as they really come."""

import io
import zipfile
from pathlib import Path

import fpdf
import pytest
from documents import page, tei
from helpers import topical_texts

import popvec
from popvec.text.fields.dates import date_span
from popvec.text.formats.documents import pdf


def tokens(text, **options):
    return next(popvec.tokenize([text], **options))


@pytest.fixture
def read(tmp_path):
    def call(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [" ".join(tokens) for tokens in popvec.tokenize(tmp_path / name, **options)]

    return call


@pytest.mark.parametrize(
    "written",
    [
        *["2020-05-30 10:00:00 UTC", "2020-05-30 10:00:00+00", "2020-05-30 10:00:00.5 +0200 CEST", "30. Mai 2020"],
        *["Sat, 30 May 2020 10:00:00 GMT", "Sat May 30 10:00:00 PDT 2020", "2020-W22-6", "2020年5月30日"],
    ],
)
def test_a_date_with_a_zone_or_in_words_is_its_day(written):
    assert date_span(written) == ((2020, 5, 30), (2020, 5, 30))


def test_a_week_is_its_seven_days():
    assert date_span("2020-W11") == ((2020, 3, 9), (2020, 3, 15))


@pytest.mark.parametrize("times", [(1577836799, 1577836800), (1577836799000, 1577836800000), (20191231, 20200101)])
def test_a_year_is_compared_with_a_date_in_digits_as_a_date(times):
    rows = [{"created_utc": time, "views": time, "text": text} for time, text in zip(times, ("old", "new"))]
    assert list(popvec.tokenize(rows, where="created_utc>=2020")) == [["new"]]
    assert len(list(popvec.tokenize(rows, where="views>=2020"))) == 2


def test_metadata_is_joined_on_the_fields_that_names_give(cli):
    Path("texts").mkdir()
    for name in ("FRA_2019", "FRA_2020", "USA_2020"):
        Path(f"texts/{name}.txt").write_text(name)
    Path("m.csv").write_text("Year,country,bloc\n2019,FRA,a\n2020,FRA,b\n2020,USA,a\n")
    call = "tokenize", "texts", "--name-fields", "{country}_{year}", "--metadata", "m.csv", "--where", "bloc=a"
    assert cli(*call).out == "fra 2019\nusa 2020\n"


def test_a_macs_zip_has_its_names(tmp_path):
    name = "Mu\u0308ller".encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("X" * len(name) + ".txt", "tea")
    (tmp_path / "a.zip").write_bytes(packed.getvalue().replace(b"X" * len(name), name))
    assert popvec.concordance(tmp_path / "a.zip", "tea")[0].source.endswith("/Müller.txt:1")


def test_parlamint_as_it_is_packed_is_one_edition(tmp_path):
    word = '<w lemma="be" pos="BEZ" msd="UPosTag=VERB|Mood=Ind">is</w>'
    include = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="a.xml"/>'
    files = {
        "P-GB.TEI/P-GB.xml": f'<teiCorpus xmlns="http://www.tei-c.org/ns/1.0"><teiHeader/>{include}</teiCorpus>',
        "P-GB.TEI/a.xml": tei(f"<u>{word}</u>"),
        "P-GB.txt/a.txt": "a.u1\tis",
        "P-GB.txt/a-meta.tsv": "ID\tParty\na.u1\tX",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert list(popvec.tokenize(tmp_path)) == [["is"]]
    assert list(popvec.tokenize(tmp_path, layer="lemma-pos")) == [["be-v"]]


def test_a_passage_of_a_pdf_cites_the_page_of_its_word(tmp_path):
    document = fpdf.FPDF()
    document.add_page()
    document.set_font("helvetica")
    document.multi_cell(0, 6, " ".join(["first", *topical_texts(150), "last"]))
    document.output(tmp_path / "a.pdf")
    for options in ({}, {"split": "file"}):
        cited = [popvec.concordance(tmp_path / "a.pdf", word, **options)[0].source for word in ("first", "last")]
        assert [source.rpartition(" ")[2] for source in cited] == ["1", str(document.pages_count)] != ["1", "1"]


def test_a_pdfs_radicals_are_the_characters_that_they_look_like():
    assert pdf._RADICAL.sub(pdf._character_of, "\u2f47本の\u2ed1さ\u2ec4") == "日本の長さ西"


@pytest.mark.parametrize(
    ("variant", "usual"),
    [
        ("เด็กๆ เล่น", "เด็ก ๆ เล่น"),
        ("น\u0e4d\u0e49\u0e32ตาลและท\u0e4d\u0e32งาน", "น้ำตาลและทำงาน"),
        ("അവന\u0d4d\u200d വന്നു", "അവൻ വന്നു"),
        ("হঠাত\u09cd\u200d উত\u09cd\u200dসব", "হঠাৎ উৎসব"),
        ("اين كتاب را چگونه پيدا كردي", "این کتاب را چگونه پیدا کردی"),
        ("it\xa0is\xa0the\xa0Principat\xa0d'Andorra\xa0of\xa0old", "it is the Principat d'Andorra of old"),
        ("der Ver⸗\nstand", "der Verstand"),
        ("你知道吗 我不知道 他是谁啊 我们走吧", "你知道吗，我不知道，他是谁啊，我们走吧"),
    ],
)
def test_a_variant_gives_the_usual_words_but_not_in_a_stored_model(variant, usual):
    assert tokens(variant) == tokens(usual) != tokens(variant, rules=2)


def test_segmented_chinese_and_arabic_are_left_alone():
    for text in ("我们 在 北京大学 学习 中文 和 历史", "في كتاب كبير"):
        assert tokens(text) == text.split()


def test_fraktur_and_aozora_files(read):
    assert read("a.txt", "Der Ver⸗\nstand ist da.\n") == ["der verstand ist da"]
    assert read("a.txt", "［＃３字下げ］彼は｜囁《ささや》いた。\n\n底本：全集\n") == read("b.txt", "彼は囁いた。")


def test_captions_are_read_as_they_are_shown(read):
    def cues(*texts):
        return "".join(f"{n}\n00:00:0{n},000 --> 00:00:09,000\n{text}\n\n" for n, text in enumerate(texts))

    assert read("a.srt", cues("one", "one", "one\ntwo", "two", "two\nthree")) == ["one", "two", "three"]
    assert read("a.srt", cues("a<br>b\\Nc", "no", "yes", "no")) == ["a b c", "no", "yes", "no"]
    assert read("a.vtt", "WEBVTT\n\n" + cues("<v Ann>hi</v> <v Bo>ho</v>"), where="speaker=Bo") == ["ho"]


def test_pages_that_scripts_fill(read):
    streamed = '<!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><div hidden id="S:0"><p>Tea</p></div>'
    assert read("a.html", page(streamed + "<div hidden>no</div>")) == ["tea"]
    assert read("a.html", page("<noscript><p>All of it</p></noscript>")) == ["all of it"]
    assert read("a.html", page("<noscript>Turn on JavaScript</noscript><p>Tea</p>")) == ["tea"]
    pixel = '<head><noscript><img src="p"></noscript><title>Leaves</title></head><p>Tea</p>'
    assert read("a.html", pixel, where="title=Leaves") == ["tea"]


@pytest.mark.parametrize(("label", "sign"), [("euc-jp", b"\xad\xa1"), ("gbk", b"\x80"), ("big5", b"\xa3\xe1")])
def test_a_page_has_the_characters_that_browsers_know(tmp_path, label, sign):
    (tmp_path / "a.html").write_bytes(f'<meta charset="{label}"><p>tea '.encode() + sign)
    assert popvec.concordance(tmp_path / "a.html", "tea")[0].right.strip() == ("①" if label == "euc-jp" else "€")


def test_a_cell_loses_words_tags_and_all_of_a_link():
    cell = '<o:p>a</o:p><td nowrap>b<iframe src="x" allowfullscreen></iframe> https://a.org/wiki/Köln_(Stadt) c'
    assert tokens(cell) == ["a", "b", "c"]


@pytest.mark.parametrize("options", [{}, {"stop_words": ["and"]}])
def test_a_phrase_lies_within_a_sentence_and_a_question_mark_is_one_letter(options):
    texts = ["Be civil. War is bad, and a civil war is worse.", "Mr. Lee and women, a woman? Womn."] + ["tea"] * 20

    def matches(typed):
        return [line.match for line in popvec.concordance(texts, typed, **options)]

    assert matches("civil war") == ["civil war"] and matches("mr lee") == ["Mr. Lee"]
    assert matches("wom?n") == ["women", "woman"] and matches("woman?") == ["woman"]


def test_a_chinese_word_is_found_inside_a_longer_name():
    lines = [
        f"{first}位於四川省，{last}。"
        for first in "甲乙丙丁戊己庚辛"
        for last in ("很大", "很小", "很美", "很远", "很近", "不错")
    ]
    texts = [*lines, "我去四川省看看。", "四川的菜很好。"]
    assert len(popvec.concordance(texts, "四川省")) == len(lines) + 1
