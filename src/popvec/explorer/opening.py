"""From what the user named to a subject: a model, a text, or what an earlier start saved."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import popvec
from popvec.corpus import periods
from popvec.corpus.reading import read_for_model
from popvec.explorer.subject import Subject, command_line, flags
from popvec.model.options import build_settings
from popvec.model.workspaces import open_workspace
from popvec.options import checks
from popvec.options.keywords import given_settings, without_settings
from popvec.options.notices import gathering_notes
from popvec.options.paths import MANIFEST, Names
from popvec.options.settings import OPTIONS
from popvec.runtime.atomic import write_text
from popvec.text.formats.known import format_of
from popvec.text.kept.folder import is_corpus_folder

# Beside a saved model's own files.
_CORPUS, _RECORD = "corpus", "explorer.json"
_FEW_WORDS = 10  # a text with fewer common ones needs its rare words too
_OF_FIELDS = ("metadata", "name_fields")


def open_subject(
    path: Path, corpus: list[str] | None, save: Path | None, dating: dict[str, Any], options: dict[str, Any]
) -> Subject:
    """`path` is a model, with or without a `corpus`; or else it is text, which may be saved with its model."""
    dating = {name: value for name, value in dating.items() if value is not None}
    with gathering_notes() as notes:
        if _is_text(path, corpus):
            subject = _of_text(path, save, dating, options)
        else:
            subject = _of_model(path, corpus, save, dating, options)
    subject.notes = list(dict.fromkeys([*subject.notes, *notes]))
    subject.resources = {name: options[name] for name in ("threads", "memory", "temp_dir") if name in options}
    subject.dating |= dating
    return subject


def _is_text(path: Path, corpus: list[str] | None) -> bool:
    """A file of vectors may be named .txt too, so a file is text only if it cannot be read as vectors."""
    if corpus or path.name == MANIFEST or (path / MANIFEST).exists():
        return False
    if path.is_dir() or not path.exists():
        return True  # a name that is neither gets the error of a text that is missing
    if not format_of(path.name, build_settings({})):
        return False
    try:
        popvec.load(path, encoding_errors="replace")
    except popvec.ModelError:
        return True
    return False


def _of_text(path: Path, save: Path | None, dating: dict[str, Any], options: dict[str, Any]) -> Subject:
    record = _record_in(save) if save else None
    if save and record:
        if _is_of(record, [str(path)], options):
            return _reopened(save, record)
        # The same text may have moved, or got further fields. Its model then serves, and its corpus is read again.
        if any(
            record["options"].get(name) != it for name, it in _as_recorded(options).items() if name not in _OF_FIELDS
        ):
            raise _taken(save, "was made with other options")
        options, dating = record["options"] | options, record["dating"] | dating
    if path.is_dir():  # one bad file among many should not keep the page from starting
        options = {"skip_bad_files": True} | {name: value for name, value in options.items() if value is not None}

    with gathering_notes() as notes:
        corpus = popvec.read(Names([str(path)]), **options)
        if "by" in dating:  # before anything is saved with it
            periods.times(corpus.collection.column(dating["by"]).required("by"))
        model = _model_of(corpus, save, without_settings(options))
    name, reading = path.resolve().name, flags(given_settings(options, "read"))
    subject = Subject(model, str(path), str(save), corpus, name, [str(path)], reading, is_own_model=True, dating=dating)
    subject.token_flags = flags(given_settings(options, "tokenise"))
    if save is None:
        subject.path = f"{name.partition('.')[0].strip('*') or 'text'}-model"
        subject.saving = command_line(["build", path, *reading, *subject.token_flags, "-o", subject.path])
        return subject
    corpus.save(save / _CORPUS, force=True)
    record = {"text": str(path.resolve()), "options": _as_recorded(options), "dating": dating, "notes": notes}
    write_text(save / _RECORD, json.dumps(record, indent=1))
    return _reopened(save, record)


def _model_of(corpus: popvec.Corpus, save: Path | None, resources: dict[str, Any]) -> popvec.Model:
    """A model that is at `save` already serves if it is of this very text, as after a start that was cut short."""
    if save is None or not (save / MANIFEST).exists():
        if save and save.exists() and (not save.is_dir() or any(save.iterdir())):
            raise popvec.ModelError(f"{save} holds something else already. Name a new folder for --save.", path=save)
        repeated = np.count_nonzero(corpus.collection.frequencies >= OPTIONS["min_count"].default)
        rarest: dict[str, Any] = {"min_count": 1} if repeated < _FEW_WORDS else {}
        return popvec.build(corpus, output=save, **rarest, **resources)
    model = popvec.load(save)
    is_alike = model.settings.of_stages("tokenise") == corpus.settings.of_stages("tokenise")
    if not is_alike or set(np.ravel(model.contents.counts.sources).tolist()) != set(corpus.kept_text.source_keys):
        raise _taken(save, "is not of this text")
    return model


def _taken(save: Path, cause: str) -> popvec.ModelError:
    return popvec.ModelError(
        f"There is a model at {save} already, which {cause}. Name another folder for --save, or open that one with: "
        f"{command_line(['explore', save])}",
        path=save,
    )


def _of_model(
    path: Path, corpus: list[str] | None, save: Path | None, dating: dict[str, Any], options: dict[str, Any]
) -> Subject:
    if save:
        raise popvec.SettingsError("--save is for a model that is built from text, and this is a model. Leave it out.")
    record = _record_in(path)
    if record and _is_of(record, corpus or [record["text"]], options):
        return _reopened(path, record)
    for name in given_settings(options, "tokenise"):
        raise checks.refusal(name, "cannot be set here. Give it when you build the model.")
    model = popvec.load(path, encoding_errors=options.get("encoding_errors", "strict"))
    subject = Subject(model, path.resolve().name, str(path))
    if not corpus:
        for name in (given_settings(options).keys() - {"encoding_errors"}) | dating.keys():
            raise checks.refusal(name, "belongs to --corpus. Give that too, or leave it out.")
        return subject

    with open_workspace(options) as workspace:
        text = read_for_model(Names(corpus), options, model.embeddings.corpus_settings, workspace, None)
    subject.corpus, subject.corpus_name, subject.inputs = popvec.Corpus(text), ", ".join(corpus), corpus
    usual = build_settings({}, source=Names(corpus))
    stages: dict[Any, list[Any]] = {"read": subject.reading_flags, "tokenise": subject.token_flags}
    for stage, typed in stages.items():
        own = {name: value for name, value in text.settings.of_stages(stage).items() if value != getattr(usual, name)}
        own |= {name: ",".join(own[name]) + "," for name in own.keys() & {"stop_words"}}
        own.pop("phrases", None)  # a typed phrase is found without them
        typed += flags(given_settings(own))
    return subject


# What was saved


def _record_in(folder: Path) -> dict[str, Any] | None:
    """It is written last, so the corpus and the model are whole if it is there."""
    if not (folder / _RECORD).exists() or not is_corpus_folder(folder / _CORPUS):
        return None
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        return {"text": str(record["text"]), "notes": list(record["notes"])} | {
            name: dict(record[name]) for name in ("options", "dating")
        }
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise popvec.InputError(
            f"{folder / _RECORD} is damaged: {error}. Delete it, and name the text again with --save.", path=folder
        ) from error


def _as_recorded(options: Mapping[str, Any]) -> dict[str, Any]:
    given = given_settings(options)
    if "metadata" in given:
        given["metadata"] = Path(given["metadata"]).resolve()
    return json.loads(json.dumps(given, default=str))


def _is_of(record: Mapping[str, Any], inputs: list[str], options: Mapping[str, Any]) -> bool:
    """Options that were given the first time need not be given again."""
    is_same_text = [str(Path(name).resolve()) for name in inputs] == [record["text"]]
    return is_same_text and all(record["options"].get(name) == value for name, value in _as_recorded(options).items())


def _reopened(folder: Path, record: Mapping[str, Any]) -> Subject:
    corpus, text = popvec.read(folder / _CORPUS), Path(record["text"])
    subject = Subject(popvec.load(folder), folder.resolve().name, str(folder), corpus, text.name)
    subject.inputs = [str(folder / _CORPUS)]
    subject.is_own_model, subject.dating, subject.notes = True, dict(record["dating"]), list(record["notes"])
    return subject
