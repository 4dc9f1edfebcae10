"""The peer for reading documents. It has a module to itself, so that its processes import nothing else."""

import io
import zipfile
from pathlib import Path


def parse_all(paths: list[Path]) -> int:
    """Parse each file and take all its text, with no thought for paragraphs or for what is not prose."""
    import pypdfium2
    from lxml import etree

    def text(data: bytes, name: str) -> str:
        parser = etree.HTMLParser(encoding="utf-8") if "html" in name else None
        return etree.tostring(etree.fromstring(data, parser), method="text", encoding=str)

    texts = []
    for path in paths:
        data = path.read_bytes()
        if path.suffix == ".pdf":
            texts += [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)]
        elif path.suffix in (".epub", ".docx"):
            package = zipfile.ZipFile(io.BytesIO(data))
            wanted = (".xhtml", ".opf", "document.xml", "notes.xml", "core.xml", ".rels")
            texts += [text(package.read(name), name) for name in package.namelist() if name.endswith(wanted)]
        else:
            texts.append(text(data, path.name))
    return sum(map(len, texts))
