"""HTML, EPUB, Markdown, TEI, other XML, PDF, DOCX and ODT."""

import gzip
import sys
from pathlib import Path

import fpdf
import pytest
from documents import WRITERS, epub, page, pdf, tei, zipped
from helpers import same_model, topical_texts
from PIL import Image

import popvec
from popvec.text.formats.documents.page_layout import Line, paragraphs_of

STORED = Path(__file__).with_name("stored")


@pytest.fixture(scope="module")
def prose(speeches):
    text = (speeches / "1862-Lincoln-1.txt").read_text(encoding="utf-8")
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]
    return [paragraph for paragraph in paragraphs if len(paragraph) > 200 and paragraph.isascii()][:25]


@pytest.fixture
def read(tmp_path):
    def lines(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [" ".join(tokens) for tokens in popvec.tokenize(tmp_path / name, **options)]

    return lines


@pytest.mark.parametrize("extension", WRITERS)
def test_the_same_prose_gives_the_same_tokens_in_each_format(extension, prose, read):
    expected = [" ".join(tokens) for tokens in popvec.tokenize(prose)]
    assert read(f"a.{extension.upper()}", WRITERS[extension](prose)) == expected
    assert read(f"a.{extension}.gz", gzip.compress(WRITERS[extension](prose)), split="file") == [" ".join(expected)]


def test_a_mixed_folder_and_its_archive_build_with_no_flags_on_any_threads(tmp_path, monkeypatch):
    texts = [text.capitalize() + "." for text in topical_texts(700)]
    files = {f"{n}.{extension}": write(texts[n::7]) for n, (extension, write) in enumerate(WRITERS.items())}
    (folder := tmp_path / "mixed").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (tmp_path / "all.zip").write_bytes(zipped(files | {"3.txt": ""}))
    expected = popvec.build(texts)
    assert same_model(popvec.build(folder, threads=1), expected)
    monkeypatch.setattr("popvec.text.parsed_ahead._TASK_BYTES", 1)
    monkeypatch.setattr("popvec.text.parsed_ahead._WORTH_HELPERS", 0)
    assert same_model(popvec.build(tmp_path / "all.zip", threads=2), expected)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<p>un<b>be</b>liev<!-- x -->able<br>next</p>tail<div>a<p>b</p>c",
            ["unbelievable next", "tail", "a", "b", "c"],
        ),
        ("<script>x</script><style>y</style><nav>z</nav><div class='navheader'>Up</div>kept", ["kept"]),
        ("<header><a>Home</a></header><article><header>Title</header></article><footer>us</footer>", ["title"]),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", ["a b", "c"]),
        (
            "caf&eacute; word<a epub:type='noteref'>1</a> <span hidden>x</span>\x01end<p>\x0c\x02z",
            ["café word end", "z"],
        ),
        (
            "<div id=menu><a>Home</a> <a>Shop</a></div><section id=search><p>Binary <a>search</a> halves",
            ["binary search halves"],
        ),
        ("asked<sup><a href='#n1'>1</a></sup> the<a href='#n2'><sup>2</sup></a> m<sup>me</sup>", ["asked the mme"]),
        ("<div>" * 600 + "deep" + "</div>" * 600 + "after", ["deep", "after"]),
    ],
)
def test_html(read, body, expected):
    assert read("a.html", page(body)) == expected


def test_the_declared_encoding_holds(read):
    for label, encoding, word in [("iso-8859-1", "cp1252", "œuvre"), ("KOI8-R", "koi8-r", "чай")]:
        assert read("a.htm", page(word, f"<meta charset={label}>").encode(encoding), encoding="utf-16") == [word]
    assert read("a.html", page("thé").encode("utf-16")) == read("a.html", page("thé")) == ["thé"]
    assert read("a.xml", b'<?xml version="1.0" encoding="latin1"?>' + tei("thé").encode("latin1")) == ["thé"]
    with pytest.raises(popvec.InputError, match=r"a.html, line 2: this is not utf-8.*`encoding`"):
        read("a.html", page("\nthé").encode("latin1"))


def test_markdown(read):
    text = "---\ndate: 2020-01-02\n---\n# A *ti*tle\n\n[link](http://a.b/c) ![alt](x.png) <i>and</i> `code`\n\n[r]: http://d.e\n"
    assert read("a.md", text, where="date>2019") == ["a title", "link and code"]
    assert read("a.md", "A claim[^note] here.\n\n[^note]: Source") == ["a claim here", "source"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>a <note>editor</note>b<ref target='#n'>1</ref> <del>x</del><fw>12</fw></p>", ["a b"]),
        ("<p>t<choice>\n<sic>eh</sic>\n<corr>he</corr>\n</choice> <app><rdg>x</rdg><lem>y</lem></app></p>", ["the y"]),
        ("<p>govern-\n <pb/><lb break='no'/>ment<lb/>is <hi>i</hi>t</p>", ["government is it"]),
        ("<sp><speaker>X</speaker><l>a</l><stage>go<stage>es</stage></stage><p>b</p></sp>", ["goes", "a b"]),
        ("<p><w>a</w><w join='right'>b</w> <w>c</w></p><lg><l>d</l><l>e</l></lg>", ["a bc", "d e"]),
    ],
)
def test_tei(read, body, expected):
    assert read("a.xml", tei(body)) == expected


def test_teis_lemmas_and_fields(read, caplog):
    words = "<u who='#a'><w lemma='dog' pos='NN2'>Dogs</w> <w lemma='run'>ran</w></u><sp><speaker>Bo.</speaker>no</sp>"
    header = (
        "<publicationStmt><date>2021</date></publicationStmt><sourceDesc><bibl><date>2019</date></bibl>"
        "<bibl type='firstEdition'><date when='1860'/></bibl><person xml:id='a'><persName>Al</persName></person>"
        "</sourceDesc>"
    )
    text = tei(words, header)
    assert read("a.xml", text, layer="lemma-pos") == ["dog-n run"] and "Left out: 1." in caplog.text
    assert read("a.xml", text, where=["speaker=Al", "date=1860", "author=Ann Other", "title=A tale"]) == ["dogs ran"]
    assert read("a.xml", text, where="speaker=Bo") == ["no"]
    with pytest.raises(popvec.InputError, match="no lemmas"):
        read("a.xml", tei("<p>a</p>"), layer="lemma")


def test_other_xml_takes_an_element_or_lists_them(read):
    text = (
        "<all><post by='x'><head>A</head><body>b<i>c</i></body></post><post><body><p>d</p><p>e</p></body></post></all>"
    )
    assert read("a.xml", text, field=["head", "BODY"]) == ["a bc", "d e"]
    assert read("a.xml", text, field="body", where=["by=x", "head=a"]) == ["bc"]
    with pytest.raises(popvec.InputError, match=r"no element text.*post \(2\)"):
        read("a.xml", text)
    assert read("a.xml", "<text>\n<s>\nDogs\tdog\n</s>\n") == ["dogs"]  # a vertical file


def test_no_entity_is_expanded_or_fetched(read, tmp_path, caplog):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE TEI SYSTEM "a.dtd" [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}"><!ENTITY y "ha">]>'
    assert read("a.xml", doctype + tei("<p>caf&eacute; &x;&y; end</p>")) == ["café end"]
    assert "&x;, &y;" in caplog.text


def word_package(body, footnotes=""):
    namespace = 'xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main" xmlns:mc="urn:mc"'
    relation = '<Relationships><Relationship Type="http://a/{}" Target="{}"/></Relationships>'
    return zipped(
        {
            "_rels/.rels": relation.format("officeDocument", "/word/main.xml"),
            "word/_rels/main.xml.rels": relation.format("footnotes", "notes.xml"),
            "word/main.xml": f"<w:document {namespace}>{body}</w:document>",
            "word/notes.xml": f"<w:footnotes {namespace}>{footnotes}</w:footnotes>",
            "word/comments.xml": f"<w:p {namespace}><w:t>comment</w:t></w:p>",
        }
    )


def test_docx_and_odt_have_tables_boxes_and_notes_but_no_comments_or_deletions(read):
    box = "<w:p><w:t>box</w:t></w:p>"
    body = (
        "<w:p><w:t>a</w:t><w:tab/><w:del><w:t>gone</w:t></w:del><w:r><w:rPr><w:vanish/></w:rPr><w:t>x</w:t></w:r>"
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback><w:ins><w:t>b</w:t></w:ins></w:p>"
        "<w:tbl><w:tc><w:p><w:t>cell</w:t></w:p></w:tc></w:tbl>"
    )
    expected = ["a b", "box", "cell", "note"]
    assert read("a.docx", word_package(body, "<w:p><w:t>note</w:t></w:p>")) == expected
    content = (
        "<d><body><tracked-changes><p>gone</p></tracked-changes><p>a<s/><annotation><p>comment</p></annotation>"
        "<note><note-citation>1</note-citation><p>note</p></note><frame><p>box</p></frame>b</p>"
        "<table><p>cell</p></table></body></d>"
    )
    assert read("a.odt", zipped({"content.xml": content})) == expected


def test_a_pdf_in_columns_and_words_broken_across_lines(read, prose):
    assert " ".join(read("a.pdf", pdf(prose, columns=2))).split() == next(popvec.tokenize([" ".join(prose)]))
    assert read("a.pdf", pdf(["the govern-\nment is well-\nknown, as well-known as any"]))[-1] == (
        "the government is well known as well known as any"
    )
    lines = [("First one that goes on", 50, 300), ("to its end.", 50, 300), ("Indented.", 62, 120), ("Next", 50, 90)]
    placed = [Line(text, 1, left, right, 700 - 12 * n, 10) for n, (text, left, right) in enumerate(lines)]
    assert [text for _, text in paragraphs_of(placed)] == ["First one that goes on\nto its end.", "Indented.", "Next"]


def scanned():
    document = fpdf.FPDF()
    document.add_page()
    document.image(Image.new("L", (9, 9)))
    return bytes(document.output())


BAD = {
    "scanned.pdf": (scanned, "scanned"),
    "locked.pdf": (lambda: pdf(["text"], password="x"), "locked"),
    "cut.pdf": (lambda: pdf(["text"])[:300], "damaged"),
    "cut.docx": (lambda: word_package("")[:200], "damaged"),
    "cut.xml": (lambda: tei("<p>a</p>")[:-9].encode(), "line 2: this is not well-formed"),
    "drm.epub": (
        lambda: epub(["a"], **{"META-INF/encryption.xml": '<e><CipherReference URI="book/1%20c.xhtml"/></e>'}),
        "DRM",
    ),
    "bomb.odt": (lambda: zipped({"content.xml": " " * 40_000_000}), "limit"),
    "bomb.zip": (lambda: zipped({"a.txt": " " * 40_000_000}), "limit"),
    "cut.txt.gz": (lambda: gzip.compress(b"half of this is sound\n" * 50_000)[:-30], "truncated"),
    "cut.jsonl": (lambda: b'{"text": "sound"}\n{"te', "line 2"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_stops_the_build_unless_it_may_be_skipped_whole(name, cli, corpus):
    make, cause = BAD[name]
    Path(name).write_bytes(make())
    assert cli("build", corpus, name, "-o", "m").failed(name, cause) and not Path("m").exists()
    Path("both.zip").write_bytes(zipped({name: make(), "a.txt": corpus.read_text()}))
    for inputs in ([name, corpus], ["both.zip"]):
        result = cli("tokenize", *inputs, "--skip-bad-files")
        assert result.out == corpus.read_text() and name in result.err and cause in result.err


def test_without_the_extra_the_error_names_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    Path("a.pdf").write_bytes(b"%PDF")
    assert cli("build", "a.pdf", "-o", "m", "--skip-bad-files").failed('".[documents]"')


@pytest.mark.parametrize(
    ("extension", "place"),
    [
        ("html", ":25"),
        ("xml", ":26"),
        ("md", ":49"),
        ("epub", ", chapter 2"),
        ("docx", ", paragraph 25"),
        ("pdf", None),
    ],
)
def test_a_passage_cites_its_line_page_or_chapter(extension, place, prose, saved, tmp_path):
    (path := tmp_path / f"a.{extension}").write_bytes(WRITERS[extension]([*prose[:24], "A teapot."]))
    if extension == "pdf":
        place = f", page {path.read_bytes().count(b'/Type /Page') - 1}"
    (passage,) = popvec.Concordance(popvec.load(saved), path, by=None).passages("teapot")
    assert passage.source == f"{path}{place}" and passage.text == "A teapot."


BOOK = """Project Gutenberg's Tale\n\n*** START OF THIS PROJECT GUTENBERG EBOOK TALE ***\n{}
End of the Project Gutenberg EBook of Tale\n*** END OF THIS PROJECT GUTENBERG EBOOK TALE ***\nelectronic work
subscribe to our email newsletter to hear about new eBooks.\n"""


def test_gutenbergs_licence_is_left_out(read, caplog, cramped):
    cramped()
    story = ["once upon a time"] * 200
    assert read("a.txt", BOOK.format("\n".join(story)) * 2 + "my notes\n") == [*story, *story, "my notes"]
    assert read("a.html", page(BOOK.format("a tale").replace("\n", "<p>"))) == ["a tale"]
    assert "licence were left out of" in caplog.text


def test_a_stored_model_goes_on_reading_markup_as_text(tmp_path):
    (path := tmp_path / "a.md").write_text("[tea](cup)\nkettle ﬁne\n" * 5)
    old = popvec.load(STORED / "format-1-pop")
    tokens = old.info()["tokens"]
    assert "ﬁne" in old.update(path).words and old.info()["tokens"] == tokens + 20
    assert any("extract" in notice for notice in old.report.notices)
    merged = popvec.merge([old, popvec.build(topical_texts(50) + ["ﬁne tea"] * 5)])
    assert {"ﬁne", "fine"} <= set(merged.words) and "ﬁne" in merged.report.notices[0]
    assert not popvec.merge([STORED / "format-1-pop", popvec.build(topical_texts(50))]).report.notices[1:]
