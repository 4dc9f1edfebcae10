"""The same prose in each format. Word, OpenDocument and PDF files are written by other people's libraries."""

import html
import io
import zipfile

import docx
import fpdf
from odf import opendocument, text


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def page(body, head=""):
    return f"<html><head><title>A page</title>{head}</head><body>{body}</body></html>"


def tagged(paragraphs):
    return "\n".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)


def tei(body, header=""):
    return (
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>A tale</title>'
        f"<author>Ann Other</author></titleStmt>{header}</fileDesc></teiHeader>\n<text><body>{body}</body></text></TEI>"
    )


def epub(chapters, **more):
    """The files are named against the order of the spine."""
    names = [f"{len(chapters) - number} c.xhtml" for number in range(len(chapters))]
    items = "".join(f'<item id="c{name[0]}" href="{name.replace(" ", "%20")}"/>' for name in names)
    spine = "".join(f'<itemref idref="c{name[0]}"/>' for name in names)
    contents = (
        '<package xmlns="http://www.idpf.org/2007/opf"><metadata><title>A page</title><date>1886</date></metadata>'
        f'<manifest>{items}<item id="n" href="n.xhtml" properties="nav"/></manifest>'
        f'<spine><itemref idref="n"/>{spine}</spine></package>'
    )
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/c.opf"/></container>',
            "book/c.opf": contents,
            "book/n.xhtml": page("contents"),
            **{f"book/{name}": page(body, "<script src='a.js'/>") for name, body in zip(names, chapters)},
            **more,
        }
    )


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def word(paragraphs):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "running head"
    for paragraph in paragraphs:
        written = document.add_paragraph(paragraph[:3])
        written.add_run(paragraph[3:]).bold = True
    return saved(document)


def open_document(paragraphs):
    document = opendocument.OpenDocumentText()
    for paragraph in paragraphs:
        written = text.P(text=paragraph[:3])
        written.addElement(text.Span(text=paragraph[3:]))
        document.text.addElement(written)
    return saved(document)


class Printed(fpdf.FPDF):
    def header(self):
        self.set_font("Times", size=10)
        self.cell(text=["A Book of Tests", "Ann Other"][self.page_no() % 2], new_y="NEXT", new_x="LMARGIN")
        self.ln(8)

    def footer(self):
        self.set_y(-15)
        self.cell(text=f"- {self.page_no()} -")


def pdf(paragraphs, password=None, columns=1):
    document = Printed(format="A5")
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    document.add_page()
    with document.text_columns(ncols=columns, text_align="J") as flow:
        for paragraph in paragraphs:
            with flow.paragraph(bottom_margin=3) as written:
                written.write(paragraph)
    return bytes(document.output())


WRITERS = {
    "html": lambda paragraphs: page(tagged(paragraphs)).encode(),
    "xml": lambda paragraphs: tei(tagged(paragraphs)).encode(),
    "md": lambda paragraphs: "\n\n".join(paragraphs).encode(),
    "epub": lambda paragraphs: epub([tagged(paragraphs[:5]), tagged(paragraphs[5:])]),
    "docx": word,
    "odt": open_document,
    "pdf": pdf,
}
