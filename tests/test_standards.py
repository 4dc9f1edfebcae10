"""Documents are read as their standards define them."""

import zipfile

import pytest
from helpers import topical_texts

import popvec

TEI = 'xmlns="http://www.tei-c.org/ns/1.0" xmlns:xi="http://www.w3.org/2001/XInclude"'
WORD = 'xmlns:w="w" xmlns:mc="mc" xmlns:r="r" xmlns:x="x"'


def read(path, data=None, **options):
    if data is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return [" ".join(tokens) for tokens in popvec.tokenize(path, **options)]


def package(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<!doctype html><title>T</title><main><p>words</p></main>", ["words"]),
        ("<nav><div>menu</nav><main><p>words", ["words"]),
        ("<html><body><p>one</p></body></html>two", ["one", "two"]),
        ("<header><a>Home</a><h1>Headline</h1><p>Lead</p></header>", ["headline", "lead"]),
        ("<header><a href=/>Home</a> Site</header><div class='post has-sidebar menu'><p>Prose</div>", ["prose"]),
        ("<div class=menu><p><a href=/a>Home</a></div><p>words", ["words"]),
        ('<p style="color:red; DISPLAY: none">no<P HIDDEN>no<p>yes', ["yes"]),
        ("<!-- <meta charset=koi8-r> --><p>café", ["café"]),
        (b"<meta charset=latin-1><p>caf\xe9", ["café"]),
        (b"<meta charset=windows-1252><p>caf\xe9\x9d \x9cuf", ["café œuf"]),
        (b"<meta charset=shift_jis><p>\x87\x40", ["①"]),
        (
            '<?xml version="1.0"?><html><head><title/><script src="a"/></head><body><p>words</p></body></html>',
            ["words"],
        ),
        ("<div>" * 2049 + "deep", ["deep"]),
    ],
)
def test_a_page_is_what_a_browser_shows(tmp_path, page, expected):
    assert read(tmp_path / "a.html", page) == expected


@pytest.mark.parametrize(("name", "start", "limit"), [("a.html", "", "10,000"), ("a.xml", "<text>", "256")])
def test_nesting_has_a_stated_limit(tmp_path, name, start, limit):
    with pytest.raises(popvec.InputError, match=limit) as raised:
        read(tmp_path / name, start + "<div>" * 10_001)
    assert "HUGE" not in str(raised.value)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<app><rdgGrp><rdg>bad</rdg><lem>good</lem></rdgGrp><rdg>worse</rdg></app>", "good"),
        ("<quote>one</quote><quote>two</quote>", "one two"),
        ('<w part="I">Ge</w>\n<w part="F">sang</w> <w>do</w>\n<w join="left">n’t</w>', "gesang don't"),
        ('<w join="right">well</w><pc join="right">-</pc><w>known</w>', "well known"),
        ("wor<subst>\n <del>t</del>\n <add>d</add>\n</subst>s", "words"),
        ('in <ref target="#y1848">1848</ref> it<ref target="#n1">1</ref> rose', "in 1848 it rose"),
        ("<ruby>\n<rb>東京</rb>\n<rt>とうきょう</rt>\n</ruby>", "東京"),
    ],
)
def test_tei_words_are_as_p5_says(tmp_path, markup, expected):
    assert read(tmp_path / "a.xml", f"<TEI {TEI}><text><body><p>{markup}</p></body></text></TEI>") == [expected]


@pytest.fixture
def parliament(tmp_path):
    folder, texts = tmp_path / "ParlaMint-XX", iter(topical_texts(2000))
    (folder / "2020").mkdir(parents=True)
    switch = '<affiliation role="member" ref="#party.0" to="2020-01-01"/><affiliation role="member" ref="#party.1" from="2020-01-02"/>'  # noqa: E501
    people = "".join(
        f'<person xml:id="p{n}"><persName><surname>Lee{n}</surname><forename>Ann</forename></persName><sex value="{"FM"[n % 3 > 0]}"/>'  # noqa: E501
        + (f'<affiliation role="member" ref="#party.{n % 2}" from="2015"/>' if n else switch)
        + '<affiliation role="member" ref="#house"/></person>'
        for n in range(20)
    )
    parties = "".join(
        f'<org xml:id="party.{n}" role="politicalParty"><orgName full="yes">The {name}s</orgName><orgName full="abb">{name}</orgName></org>'  # noqa: E501
        for n, name in enumerate(["Red", "Blue"])
    )
    files = {
        "listPerson.xml": f"<listPerson {TEI}>{people}</listPerson>",
        "listOrg.xml": f"<listOrg {TEI}>{parties}</listOrg>",
    }
    for edition in (".xml", ".ana.xml"):
        for day in (1, 2):
            speeches = "".join(
                f'<u who="#p{n % 20}" ana="#regular"><seg>{next(texts)}</seg><seg>tea</seg></u>' for n in range(100)
            )
            header = f'<teiHeader><settingDesc><date when="2020-01-0{day}"/></settingDesc></teiHeader>'
            files[f"2020/{day}{edition}"] = f"<TEI {TEI}>{header}<text><body><div>{speeches}</div></body></text></TEI>"
        header = '<classDecl><xi:include href="taxonomy.xml"/></classDecl><xi:include href="listOrg.xml"/><xi:include href="listPerson.xml"/>'  # noqa: E501
        sittings = "".join(f'<xi:include href="2020/{day}{edition}"/>' for day in (1, 2))
        files[f"ParlaMint-XX{edition}"] = f"<teiCorpus {TEI}><teiHeader>{header}</teiHeader>{sittings}</teiCorpus>"
    for name, text in (files | {"2020/1-meta.tsv": "ID\tParty\n1\tRed\n"}).items():
        (folder / name).write_text(text)
    return folder


def test_parlamint_is_read_once_with_its_speakers_as_fields(cli, parliament):
    assert len(read(parliament)) == 200 and read(parliament) == read(parliament / "ParlaMint-XX.xml")
    lines = popvec.concordance(parliament, "tea", where="who=p0")
    fields = {tuple(line.fields[name] for name in ("speaker", "sex", "date", "party", "role")) for line in lines}
    assert fields == {
        ("Ann Lee0", "F", "2020-01-01", "Red", "regular"),
        ("Ann Lee0", "F", "2020-01-02", "Blue", "regular"),
    }
    result = cli("compare", parliament, "--by", "party")
    assert result.code == 0 and 'The 20 values of "speaker"' in result.err and "rate (Blue)" in result.out


def test_includes_are_read_in_place_and_stay_within_the_folder(tmp_path):
    def book(href):
        return f'<TEI {TEI}><text><body><p>one</p><xi:include href="{href}"/><p>three</p></body></text></TEI>'

    folder = tmp_path / "in"
    (folder / "parts").mkdir(parents=True)
    for path in (folder / "parts" / "a b.xml", tmp_path / "secret.xml"):
        path.write_text(f"<div {TEI}><p>two</p></div>")
    assert read(folder / "book.xml", book("parts/a%20b.xml")) == read(folder) == ["one", "two", "three"]
    for href, problem in [
        ("../secret.xml", "outside"),
        ("file:///a.xml", "outside"),
        ("no.xml", "missing"),
        ("book.xml", "circle"),
    ]:
        with pytest.raises(popvec.InputError, match=problem):
            read(folder / "book.xml", book(href))


def test_a_docx_is_what_word_shows(tmp_path):
    body = """
        <w:p><w:r><w:rPr><w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange></w:rPr><w:t>shown </w:t></w:r>
        <w:r><mc:AlternateContent><mc:Choice><x:symEx/></mc:Choice><mc:Fallback><w:t>😀</w:t></mc:Fallback></mc:AlternateContent></w:r>
        <w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:r><w:t>Click here</w:t></w:r></w:sdtContent></w:sdt></w:p>
        <w:altChunk r:id="a"/>"""  # noqa: E501
    members = {
        "_rels/.rels": '<r><r Type="x/officeDocument" Target="word/d.xml"/></r>',
        "word/d.xml": f"<w:document {WORD}>{body}</w:document>",
        "word/_rels/d.xml.rels": '<r><r Id="a" Type="x/aFChunk" Target="/word/a.html"/></r>',
        "word/a.html": "<p>imported",
    }
    assert read(package(tmp_path / "a.docx", members), keep="emoji") == ["shown 😀", "imported"]


def test_an_epub_keeps_its_chapters_and_does_not_date_its_text(tmp_path):
    contents = """<package><metadata><date>2015</date></metadata>
        <manifest><item id="a" href="caf%C3%A9.xhtml"/><item id="b" href="toc.xhtml"/></manifest>
        <spine><itemref idref="b"/><itemref idref="a"/></spine>
        <guide><reference type="toc" href="caf%C3%A9.xhtml"/><reference type="toc" href="toc.xhtml"/></guide>
        </package>"""
    members = {
        "META-INF/container.xml": '<c><rootfile full-path="c.opf"/></c>',
        "c.opf": contents,
        "toc.xhtml": "<html><body><p><a href='x'>Chapter one</a></p></body></html>",
        "cafXX.xhtml": '<html><head><meta charset="iso-8859-1"/><title/></head><body><p>Un café</p></body></html>',
    }
    path = package(tmp_path / "a.epub", members)
    assert read(path, path.read_bytes().replace(b"cafXX", "café".encode())) == ["un café"]  # with no flag for UTF-8
    fields = popvec.concordance(path, "café")[0].fields
    assert fields["created"] == "2015" and "date" not in fields


def test_slides_keep_their_titles(tmp_path):
    from fpdf import FPDF

    slides, titles = FPDF("L"), ["Results", "Results", "Results", "Methods", "Outlook"]
    for title, text in zip(titles, topical_texts()):
        slides.add_page()
        slides.set_font("Helvetica", size=32)
        slides.text(20, 25, title)
        slides.set_font("Helvetica", size=18)
        slides.text(20, 70, f"{text.capitalize()}.")
        slides.text(20, 90, f"Also {text}.")
    assert [text for text in read(tmp_path / "a.pdf", bytes(slides.output())) if " " not in text] == [
        *map(str.lower, titles)
    ]
