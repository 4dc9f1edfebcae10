"""The review sheet: a table of proposals that someone has edited, read back."""

from pathlib import Path

from popvec.options.errors import InputError
from popvec.studies.synonyms.kinds import KINDS, SYNONYM
from popvec.studies.synonyms.rows import Proposal, Synonyms
from popvec.studies.synonyms.thesaurus import Concept, Thesaurus
from popvec.text.fields.numbers import column_numbers
from popvec.text.fields.values import cell_text
from popvec.text.formats.small_tables import table_records

EXTENSIONS = (".csv", ".xlsx")


def read_review(path: Path, contrasts: bool) -> Synonyms:
    """The rows that are left in the sheet, with the kinds that it now gives them."""
    rows = []
    for place, fields in table_records(path):
        cells = {str(name).strip().lower(): cell_text(value).strip() for name, value in fields.items()}
        if not cells.get("word") or not cells.get("synonym"):
            raise place.error("a row of a review sheet has a word and a synonym, in columns of those names. Mend it.")
        cells["kind"] = cells.get("kind", "").lower() or SYNONYM
        if cells["kind"] not in KINDS:
            raise place.error(f"the kind {cells['kind']!r} is none of {', '.join(KINDS)}. To drop a row, delete it.")
        rows.append((place, cells))
    if not rows:
        raise InputError(f"{path} has no rows. A review sheet has the columns word, synonym and kind.", path=path)
    scores = column_numbers([cells.get("score", "") for _, cells in rows], [place for place, _ in rows])
    by_word: dict[str, list[Proposal]] = {}
    for (_, cells), score in zip(rows, scores):
        by_word.setdefault(_as_typed(cells["word"]), []).append(
            Proposal(_as_typed(cells["synonym"]), 1.0 if score is None else score, cells["kind"])
        )
    thesaurus = Thesaurus([Concept(word, [word]) for word in by_word])
    return Synonyms(thesaurus, list(by_word.values()), contrasts, threshold=None)


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    if cell[:2] in ("'=", "'+", "'-", "'@"):
        return cell[1:]
    return cell
