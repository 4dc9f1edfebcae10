"""popvec info"""

from typing import Annotated, Any

import popvec
from popvec.base.methods import METHODS
from popvec.base.settings import OPTIONS
from popvec.base.terminal import say
from popvec.base.wording import flag
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, VectorsPath, WordErrors
from popvec.cli.output import show_record
from popvec.cli.parsing import Option
from popvec.text.kept.folder import CorpusFolder, is_corpus_folder

PURPOSE = Purpose.CHECK


def info(
    path: VectorsPath,
    verify: Annotated[bool, Option("--verify", help="Check every file against its checksum.")] = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Describe a model or a saved corpus."""
    if is_corpus_folder(path):
        if verify:
            CorpusFolder(path).verify()
        facts: dict[str, Any] = popvec.read(path).info() | ({"verified": True} if verify else {})
        if not as_json:
            facts |= {flag(name): value for name, value in facts.pop("settings").items() if value is not None}
        show_record(facts, as_json)
        return
    facts = popvec.load(path, verify=verify, encoding_errors=errors).info()
    if verify and facts["counts_digest"]:
        facts["verified"] = True
    elif verify:
        say(f"Note: {path} reads whole, but a file of vectors has no checksums to verify.")
    if not as_json:
        tools, settings = facts.pop("tools"), facts.pop("settings")
        if not settings or not METHODS[settings["method"]].trains_on:
            settings = {name: value for name, value in settings.items() if OPTIONS[name].stage != "train"}
        facts |= tools | {flag(name): value for name, value in settings.items() if value is not None}
    show_record(facts, as_json)
