"""One file that holds many texts is read as the records that it holds."""

import bz2
import io
import json
import textwrap
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from documents import page, saved, tagged
from helpers import topical_texts

import popvec
from popvec.text.kept.fields import fields_of

LONG = [f"{text} and more besides" for text in topical_texts(8)]


@pytest.fixture
def read(tmp_path):
    """Each record of a file with this content: its tokens as one text, and then the fields that are asked for."""

    def call(name, content, *fields, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        kept = popvec.read(tmp_path / name, **options).kept_text
        is_filled = popvec.read(kept_path := tmp_path / name, **options).collection.lengths > 0
        own = fields_of(kept.fields, np.flatnonzero(is_filled))
        texts = [" ".join(tokens) for tokens in popvec.tokenize(kept_path, **options)]
        return [(text, *map(its.get, fields)) for text, its in zip(texts, own, strict=True)] if fields else texts

    return call


def word_file(paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


# Nested records


POSTS = [{"record": {"text": text}, "user": {"name": "ab"[n % 2], "tags": [{"t": "x"}]}} for n, text in enumerate(LONG)]


def test_a_field_is_named_by_its_path(read, tmp_path):
    expected = [(text, "ab"[n % 2]) for n, text in enumerate(LONG)]
    assert read("a.jsonl", json_lines(POSTS), "user.name", field="record.text") == expected
    assert read("a.jsonl", json_lines(POSTS), "user.name") == expected
    assert read("a.jsonl", json_lines(POSTS), where=["user.name=b", "user.tags.t=x"]) == LONG[1::2]
    pq.write_table(pa.Table.from_pylist(POSTS), packed := io.BytesIO())
    assert read("a.parquet", packed.getvalue(), "user.name", field="Record.Text") == expected
    assert [row.group for row in popvec.describe(POSTS, by="user.name", field="record.text")] == ["a", "b"]


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_inside_an_object_is_found(read, indent):
    pieces = ["tea ", {"type": "bold", "text": "is"}, " hot ", {"type": "link", "text": "https://a.org/b"}]
    messages = [{"from": "Ivo", "text": pieces}, {"action": "pin"}, {"from": "Mara", "text": "so it is"}]
    export = json.dumps({"about": "Data", "chats": {"list": [{"name": "Club", "messages": messages}]}}, indent=indent)
    expected = [("tea is hot", "Ivo", "Club"), ("so it is", "Mara", "Club")]
    assert read("a.json", export, "from", "name") == expected
    assert read("a.json", export, "from", "name", field="chats.list.messages.text") == expected
    listing = {"data": {"children": [{"data": {"id": n, "selftext": text}} for n, text in enumerate(LONG)]}}
    assert read("a.json", json.dumps(listing, indent=indent)) == LONG


def test_a_tweet_has_its_whole_text_and_a_deleted_post_none(read):
    tweets = [{"text": "short"}] * 6 + [{"text": "cut…", "extended_tweet": {"full_text": "cut no more"}}]
    assert read("a.jsonl", json_lines([*tweets, {"text": "[deleted]"}])) == ["short"] * 6 + ["cut no more"]


def test_the_one_column_of_prose_is_taken_and_named(read, cli):
    rows = [["Reviews"], [], ["", "Title", "Review Text", "Stars"], *([n, "So nice", t, 5] for n, t in enumerate(LONG))]
    table = "".join(";".join(map(str, row)) + "\n" for row in rows)
    book = openpyxl.Workbook()
    list(map(book.active.append, rows))
    assert read("a.csv", table) == read("a.xlsx", saved(book)) == read("b.csv", "\n".join(["post", *LONG])) == LONG
    assert "'Review Text'" in cli("tokenize", "a.csv").err
    assert "Review Text" not in popvec.read("a.csv").info()["fields"]
    Path("c.csv").write_text("id,pros,cons\n" + "".join(f"1,{text},{text[::-1]}\n" for text in LONG))
    assert cli("tokenize", "c.csv").failed("'pros' and 'cons'", "'id'", "--field")
    Path("d.csv").write_text("".join(f"news;{text} {text}\n" for text in LONG))
    assert cli("tokenize", "d.csv").failed("line 1", "no header")


# Turns


TALK = [("Mara Stone", "How did it go?"), ("Ivo", "Well. The point is this: it went."), ("Mara Stone", "And then?")]
SAID = [("how did it go", "Mara Stone"), ("well the point is this it went", "Ivo"), ("and then", "Mara Stone")]
TALK, SAID = TALK * 2, SAID * 2


@pytest.mark.parametrize(
    "form",
    [
        "{name}: {text}\n",
        "{name}:\n{text} [laughs]\n\n",
        "[00:0{n}:10] {name}: {text}\r\n",
        "{name} (0{n}:10): {text}\n",
        "{name}:\t{text} #00:00:0{n}-3#\n",
        "{name}   {n}:03\n{text}\n\n",
        "[{name}] 09:1{n}:45\n{text}\n\n",
        "00:00:0{n} {name}\n{text}\n",
        "0:0:{n}.0 --> 0:0:9.5\n{name}\n{text}\n",
        "09:1{n}:45 From {name} to Everyone:\n\t{text}\n",
        "14/03/2024, 09:1{n} - {name}: {text}\n",
        "\u200e[3/14/24, 9:1{n}:45\u202fAM] {name}: {text}\n",
    ],
)
def test_a_turn_is_a_record_with_its_speaker(read, form):
    lines = [form.format(name=name, text=text, n=n) for n, (name, text) in enumerate(TALK)]
    assert read("a.txt", "".join(lines), "speaker") == SAID
    assert read("a.txt", "".join(lines).replace("\r\n", "\n").replace("\n", "\r"), "speaker") == SAID
    assert read("a.docx", word_file(line.strip() for line in lines), "speaker") == SAID
    assert "mara" in " ".join(read("a.txt", "".join(lines), input_format="text"))


def test_a_chat_has_its_dates_and_no_placeholders(read):
    chat = """\
12/03/24, 09:13 - Messages and calls are end-to-end encrypted.
12/03/24, 09:13 - Ivo Field: <Media omitted>
12/03/24, 09:14 - +44 20 7946 0000: Tea at four?
Or later
01/04/24, 10:00 - Ivo Field: Later <This message was edited>
01/04/24, 10:01 - Ivo Field: This message was deleted
"""
    expected = [("tea at four or later", "+44 20 7946 0000", "2024-03-12"), ("later", "Ivo Field", "2024-04-01")]
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("_chat.txt", chat)
    assert read("a.txt", chat, "speaker", "date") == read("a.zip", packed.getvalue(), "speaker", "date") == expected


def test_a_cue_has_its_speaker(read):
    cues = "".join(f"{n}\n00:00:0{n}.000 --> 00:00:09.000\n{name}: {text}\n\n" for n, (name, text) in enumerate(TALK))
    assert read("a.vtt", "WEBVTT\n\n" + cues, "speaker") == read("a.txt", "WEBVTT\n\n" + cues, "speaker") == SAID


@pytest.mark.parametrize(
    "lines",
    [
        ["Note: the tea is hot.", *LONG, "Warning: so is the cup.", "He said: go.", "Note: it is."],
        [f"{word.title()}: a thing that one may have." for word in "apple pear plum fig lime date".split()],
        [f"Genesis 1:{n} And there was tea." for n in range(10, 30)],
        [f"{label}: {text}" for text in LONG for label in ("Title", "Abstract")],
    ],
    ids=["prose", "glossary", "verses", "form"],
)
def test_an_occasional_colon_makes_no_transcript(read, lines):
    assert read("a.txt", "\n".join(lines)) == read("a.txt", "\n".join(lines), input_format="text")


def test_interviews_are_compared_by_speaker_with_no_other_option(cli):
    Path("interviews").mkdir()
    for number in range(12):
        turns = (
            f"{['Interviewer', 'Respondent'][n % 2]}: {text}.\n" for n, text in enumerate(topical_texts(40, number))
        )
        Path(f"interviews/{number}.txt").write_text("".join(turns))
    result = cli("compare", "interviews", "--by", "speaker")
    assert result.code == 0 and "12 files as a transcript" in result.err and "Interviewer and Respondent" in result.err


# Bibliographies, news and mail


@pytest.mark.parametrize(
    "record",
    [
        "TY  - JOUR\nTI  - On tea\nAU  - Lee, A.\nAU  - Ode, B.\nAB  - It is\nhot.\nPY  - 2020/05//\nJO  - Leaves\nER "
        " - \n\n",
        "PMID- 12\nDP  - 2020 May 3\nTI  - On tea\nAB  - It is\n      hot.\nFAU - Lee, A.\nJT  - Leaves\n\n",
        "FN Clarivate\nVR 1.0\nPT J\nAU Lee, A.\n   Ode, B.\nTI On\n   tea\nSO Leaves\nAB It is hot.\nPY 2020\nER\n\n",
    ],
    ids=["RIS", "PubMed", "Web of Science"],
)
def test_a_tagged_record_is_its_title_and_abstract(read, record):
    expected = [("on tea it is hot", "2020", "Leaves", "Lee, A.")] * 2
    assert read("a.txt", record * 2, "year", "journal", "author") == expected
    assert read("a.ris", (record * 2).replace("\n", "\r\n"), field="ab") == ["it is hot"] * 2
    with pytest.raises(popvec.InputError, match="no field 'XX'"):
        read("a.txt", record, field="XX")


@pytest.mark.parametrize(
    ("name", "record", "none"),
    [
        ("a.ris", "TY  - JOUR\nTI  - On tea\nPY  - {}\nER  - \n", "0000"),
        ("a.jsonl", '{{"text": "On tea", "year": "{}"}}\n', "0000-00-00"),
        ("a.jsonl", '{{"text": "On tea", "year": "{}"}}\n', "0000-00-00 00:00:00"),
    ],
)
def test_a_date_of_zeros_is_no_date(tmp_path, name, record, none):
    (tmp_path / name).write_text("".join(map(record.format, ["2001", none, "2002", "2002"])))
    with pytest.warns(popvec.PopvecWarning, match="Left out 1 record"):
        found = popvec.describe(tmp_path / name, by="year")
    assert [(row.group, row.documents) for row in found] == [("2001", 1), ("2002", 2)]


NEWS = [
    ("Tea is up", "The Leaf", "May 3, 2019", "2019-05-03"),
    ("Tea is down", "Das Blatt", "9. Januar 2020", "2020-01-09"),
]
ARTICLES = [(f"{headline.lower()} it moved a lot", headline, source, day) for headline, source, _, day in NEWS]


def test_an_export_of_nexis_is_its_articles_without_the_cover_sheet(read):
    lines = [
        "Date and Time: June 9, 2021 3:58 PM",
        "Job Number: 1",
        "Documents (2)",
        "1. Tea is up",
        "Search Terms: tea",
    ]
    for headline, source, date, _ in NEWS:
        lines += [headline, source, f"{date} Friday", "Copyright 2019 Leaf", "Length:\xa04 words", "Body", "It moved."]
        lines += ["A lot.", "Classification", "Subject: TEA (90%)", "Load-Date: May 4, 2021", "End of Document"]
    fields = "headline", "source", "date"
    assert read("a.docx", word_file(lines), *fields) == read("a.txt", "\n".join(lines), *fields) == ARTICLES
    older = ["Download Request: tea"]
    for number, (headline, source, date, _) in enumerate(NEWS, 1):
        older += [f"{number} of 2 DOCUMENTS", source, date, headline, "LENGTH: 4 words", "It moved.", "A lot."]
        older += ["LOAD-DATE: May 4, 2021", "Copyright 2019 Leaf"]
    assert read("a.html", page(tagged(older)), *fields) == read("a.txt", "\n\n".join(older), *fields) == ARTICLES


def test_an_export_of_factiva_is_its_articles(read):
    articles = [
        f'<div>A section with a long name</div><div id="hd">{headline}</div><div>4 words</div><div>{date}</div>'
        f'<div>{source}</div><div>LEAF</div><div>(c) 2019 Leaf</div><p class="articleParagraph">It moved.</p>'
        "<p>A lot.</p><p>Leaf Ltd</p><p>Document LEAF000020190503ef530000d</p>"
        for headline, source, date, _ in NEWS
    ]
    content = page("".join(articles) + "<p>Search Summary</p><p>tea</p>")
    assert read("a.html", content, "headline", "source", "date") == ARTICLES


def test_mail_is_what_each_sender_wrote(read):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Zoë <Zoe@a.org>", "b@a.org", "Re: tea"
    message["Date"] = "Sat, 30 May 2020 23:00:00 -0700"
    message.set_content(
        "At the café.\n\nOn Friday, Ivo wrote:\n> Where?\n\nAt four.\n-- \nZoë\n", cte="quoted-printable"
    )
    message.add_attachment(b"words", maintype="text", subtype="plain", filename="a.txt")
    expected = [("at the café at four", "zoe@a.org", "2020-05-30")]
    box = (b"From zoe@a.org Sat May 30 23:00:00 2020\n" + bytes(message) + b"\n") * 2
    assert read("a.eml", bytes(message), "sender", "date") == expected
    assert read("a.mbox", box, "sender", "date") == read("Inbox", box, "sender", "date") == expected * 2


# Wikipedia and scans


MARKUP = """{{Infobox plant|image={{small|rye.jpg}}}}[[Datei:Rye.jpg|mini|A [[field]]]]
'''Rye''' is a [[Poaceae|grass]]&lt;ref name=a&gt;{{cite|url=http://a.org}}&lt;/ref&gt; of [[field]]s.&lt;!-- no --&gt;
== Uses ==
{| class="wikitable"
| cell || {{x}}
|}
* It makes [http://b.org good] bread&amp;nbsp;too
Some&lt;br&gt;say [http://b.org so].
[[Kategorie:Plants]][[fr:Seigle]]"""


def dump(encoding="utf-8"):
    pages = [("Rye", 0, MARKUP), ("Secale", 0, "#WEITERLEITUNG [[Rye]]"), ("Diskussion:Rye", 1, "talk")]
    body = "".join(
        f"<page><title>{title}</title><ns>{ns}</ns><id>7</id><revision><text>{text}</text></revision></page>"
        for title, ns, text in pages
    )
    names = "".join(f"<namespace>{name}</namespace>" for name in ("Datei", "Kategorie"))
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo>{names}</siteinfo>{body}</mediawiki>'.encode(
        encoding
    )


@pytest.mark.parametrize(
    ("name", "encoding"), [("dewiki.xml.bz2", "utf-16"), ("dewiki-articles1.xml-p1p9.bz2", "utf-8")]
)
def test_a_dump_is_its_articles_prose(read, tmp_path, name, encoding):
    assert read(name, bz2.compress(dump(encoding)), "title") == [("rye is a grass of fields some say so", "Rye")]
    assert len(list(popvec.tokenize(tmp_path))) == 1
    with pytest.raises(popvec.InputError, match="cut short"):
        read("cut.xml", dump()[:-9])


def test_wikiextractors_files_are_their_articles(read, tmp_path):
    content = (
        '<doc id="7" url="https://a.org" title="Rye &amp; oats">\nRye &amp; oats\n\nThey grow.\nTall.\n</doc>\n' * 2
    )
    assert read("wiki_00", content, "title") == [("they grow tall", "Rye & oats")] * 2
    assert len(list(popvec.tokenize(tmp_path, split="paragraph"))) == 4


def test_a_scanned_page_is_read_once_with_its_words_rejoined(read):
    def region(id, lines, kind="paragraph"):
        def text(value):
            return f"<TextEquiv><Unicode>{value}</Unicode></TextEquiv>"

        inner = "".join(f"<TextLine><Word>{text(line)}</Word>{text(line)}</TextLine>" for line in lines)
        return f'<TextRegion id="{id}" type="{kind}">{inner}{text(" ".join(lines))}</TextRegion>'

    order = '<RegionRefIndexed index="1" regionRef="b"/><RegionRefIndexed index="0" regionRef="a"/>'
    regions = region("b", ["Ende"]) + region("a", ["Der Ver⸗", "stand"]) + region("c", ["7"], "page-number")
    page_xml = f"<PcGts><Page><ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>{regions}</Page></PcGts>"
    alto = """<alto><TopMargin><TextBlock><TextLine><String CONTENT="7"/></TextLine></TextBlock></TopMargin>
    <TextBlock><TextLine><String CONTENT="Der"/><SP/><String CONTENT="Ver" {0}/><HYP CONTENT="-"/></TextLine>
    <TextLine><String CONTENT="stand" {1}/></TextLine></TextBlock>
    <TextBlock><TextLine><String CONTENT="Ende"/></TextLine></TextBlock></alto>"""
    halves = (f'SUBS_TYPE="HypPart{n}" SUBS_CONTENT="Verstand"' for n in (1, 2))
    for content in (page_xml, alto.format("", ""), alto.format(*halves)):
        assert read("a.xml", content) == ["der verstand", "ende"]
    assert read("a.xml", page_xml, field="Unicode") == ["der verstand", "ende"]


# Nothing is misread in silence


@pytest.mark.parametrize(
    ("name", "content", "phrases"),
    [
        ("a.bib", b"", ["BibTeX", "RIS"]),
        ("a.txt", b"@Article{lee,\n title={Tea}}", ["BibTeX", "--input-format text"]),
        ("a.txt", b"% mine\n\\documentclass{article}", ["LaTeX", "pandoc"]),
        ("a.dta", b"\x72\x02\x01", ["Stata", "CSV"]),
        ("table", b"$FL2@(#) SPSS\xff", ["SPSS", "CSV"]),
        ("paper", b"%PDF-1.4", ["PDF", ".pdf"]),
    ],
)
def test_a_format_that_is_not_read_is_named(cli, name, content, phrases):
    Path(name).write_bytes(content)
    result = cli("tokenize", name)
    assert result.failed(*phrases) and "--encoding" not in result.err


def test_an_option_that_cannot_apply_is_an_error(cli):
    Path("a.txt").write_text("\n".join(topical_texts()))
    Path("b.txt").write_text(json_lines({"body": text} for text in LONG))
    Path("c.csv").write_text("text\ntea")
    assert cli("build", "a.txt", "--field", "body", "-o", "m").failed("--field", "a.txt", "plain text")
    assert cli("describe", "c.csv", "--split", "file").failed("--split", "a table")
    assert cli("tokenize", "b.txt", "--field", "body").out.splitlines() == LONG
    both = cli("build", "a.txt", "b.txt", "--field", "body", "--dim", 4, "-o", "m")
    assert "Read 1 file as plain text, by lines; 1 file as JSON, by records." in both.err
    Path("d.txt").write_text("more tea\n")
    assert cli("update", "m", "d.txt").code == 0


def test_posts_that_were_cut_to_one_length_stay_apart(read):
    posts = [" ".join(topical_texts(3, seed)) for seed in range(500)]
    for cut in ([post[:70] for post in posts], [textwrap.shorten(post, 70, placeholder="") for post in posts]):
        assert len(read("a.txt", "\n".join(line.replace(" the ", ". the ", 1) for line in cut))) == 500


# What must not be lost, or given to another speaker

MAIL_HEAD = "From: ann@example.org\nTo: bo@example.org\nDate: Mon, 1 Mar 2021 10:00:00 +0000\nSubject: hi\n"


def test_a_dated_diary_keeps_every_entry(read):
    entries = ["Walked to the river.", "Rain all day.", "Bought two things: eggs, milk.", "Mother called."]
    diary = "".join(f"{13 + day}/03/2023 09:00 - {entry}\n" for day, entry in enumerate(entries))
    assert read("diary.txt", diary) == [
        "walked to the river",
        "rain all day",
        "bought two things eggs milk",
        "mother called",
    ]


@pytest.mark.parametrize(
    "stamp", ["13.3.2023 klo 14.02", "13.03.23, 2:02 nachm.", "2023-03-13, 14 h 02", "١٣\u200f/٣\u200f/٢٠٢٣، ٢:٠٢ م"]
)
def test_whatsapp_in_other_languages(read, stamp):
    lines = ["Ann: one <3 two ->", 'Ann changed the subject to "Trip: Rome"', "Bo: St.John (a church)"]
    chat = "".join(f"{stamp} - {line}\n" for line in lines)
    found = read("chat.txt", chat, "speaker", "date")
    assert found == [("one 3 two", "Ann", "2023-03-13"), ("st john a church", "Bo", "2023-03-13")]


@pytest.mark.parametrize(
    ("names", "form"),
    [
        (["Jane Doe", "bob lee", "Al Wu"] * 3, "{}: Some words.\n"),
        (["Moderator", "Anna", "Ben", "Moderator", "Anna"], "{}: Some words.\n"),
        (["Interviewer", "Price"] * 3, "{}: Some words.\n"),
        (["Question", "Answer"] * 2, "{}: Some words.\n"),
        (["Jane Doe", "Bo Lee", "jdoe", "Ann Wu [EXT]", "Jane Doe"], "{}   0:15\nSome words.\n\n"),
    ],
)
def test_no_turn_goes_to_the_speaker_before(read, names, form):
    assert read("talk.txt", "".join(map(form.format, names)), "speaker") == [("some words", name) for name in names]


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (
            "\nHello.\n\nFrom Monday at 9:30 until June 2021\nwe shut.\n",
            "hello from monday at 9 30 until june 2021 we shut",
        ),
        ("\nMy trip.\nFrom: Rome\nDate: May\n\nBook it.\n", "my trip from rome date may book it"),
        (
            "Content-Type: "
            "text/html\n\n<blockquote>q<blockquote>r</blockquote>s</blockquote>one<blockquote>t</blockquote>two",
            "one two",
        ),
        (
            "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nBefore.\n--b\nContent-Type: image/png; "
            "name=a.png\n\nxx\n--b\n\nAfter.\n--b--\n",
            "before after",
        ),
    ],
)
def test_mail_keeps_all_that_its_writer_wrote(read, body, kept):
    assert read("one.eml", MAIL_HEAD + body) == [kept]


@pytest.mark.parametrize(
    "value",
    [
        {"train": [{"text": "first one"}], "test": [{"text": "second one"}]},
        {"a1": {"text": "first one"}, "a2": {"text": "second one"}},
        {"text": {"0": "first one", "1": "second one"}, "label": {"0": 1, "1": 0}},
        {"posts": [{"text": "first one", "replies": {"posts": [{"text": "second one"}]}}]},
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_every_record_of_a_json_object_is_read(read, value, indent):
    assert read("all.json", json.dumps(value, indent=indent)) == ["first one", "second one"]


def test_prose_that_ends_like_an_export_is_prose(read):
    assert read("rules.txt", "Wash your hands.\n\nEnd of Document\n") == ["wash your hands", "end of document"]


def test_the_further_headers_of_a_survey_are_no_answers(read):
    head = (
        'ResponseId,Q1\nResponse ID,What did you think of it?\n"{""ImportId"":""_recordId""}","{""ImportId"":""Q""}"\n'
    )
    assert read("survey.csv", head + "R_1,I liked the group work\n", field="Q1") == ["i liked the group work"]


def test_short_comments_beside_long_names_are_ambiguous(read):
    with pytest.raises(popvec.InputError, match="'product' and 'comment'"):
        read("shop.csv", "product,comment\nAcme Steel Water Bottle,not great\nBolt Wireless Phone Charger,too slow\n")
