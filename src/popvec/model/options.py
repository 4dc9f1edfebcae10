"""A caller's options into the settings of a job."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from popvec.options import checks
from popvec.options.errors import InputError, ModelError, SettingsError
from popvec.options.keywords import given_settings
from popvec.options.methods import METHODS
from popvec.options.notices import warn
from popvec.options.option import WORDS
from popvec.options.paths import Names
from popvec.options.presets import choose_settings
from popvec.options.settings import OPTIONS, Settings
from popvec.options.wording import counted, option, some_of
from popvec.space.embeddings import Embeddings
from popvec.text.blocks import tokens_of_texts
from popvec.text.fields.metadata import is_of_documents
from popvec.text.kept.folder import CorpusFolder, is_corpus_folder
from popvec.text.replacement_table import read_replacements
from popvec.text.tokens.languages import STOP_LISTS, UNSPACED, language_code, stop_list
from popvec.text.tokens.normalise import LONGEST_PHRASE, stemmed, tool_versions
from popvec.text.tokens.tokenise import DECLARED_STOP_WORDS
from popvec.text.word_lists import has_separators, listed_lines, read_word_list

_PHRASE_THRESHOLD = 0.5
SPELLING_SETTINGS = (
    "fold",
    "rules",
)  # models that differ in these merge, if that makes little difference to their words


def build_settings(options: Mapping[str, Any], preset: str | None = None, source: object = None) -> Settings:
    """The settings of a new model, with its lists of words read and normalised.

    A `source` that is a corpus brings the settings that it was read with, and options may change how it is tokenised.
    """
    given = _with_language(given_settings(options))
    kept = settings_of_corpus(source, options)
    if kept is None:
        return _settings_of(given, preset)
    usual, own = _settings_of({}, None), kept.of_stages("read", "tokenise")
    inherited = {name: value for name, value in own.items() if value != getattr(usual, name) and name not in given}
    if "phrases" in given:
        inherited.pop("phrase_threshold", None)
    lists = {name: inherited.pop(name) for name in list(inherited) if OPTIONS[name].kind is WORDS}
    settings = _settings_of(inherited | given, preset).changed(lists)
    return replace(settings, where=tuple(dict.fromkeys(kept.where + settings.where)))


def settings_of_corpus(source: object, options: Mapping[str, Any]) -> Settings | None:
    """None if the source is no corpus. Its files are not read again, so no option may ask for another reading."""
    if isinstance(source, Names) and len(source) == 1:
        source = source[0]
    if isinstance(source, str | os.PathLike) and is_corpus_folder(source):
        settings = Settings(**CorpusFolder(Path(source)).manifest["settings"])
    elif hasattr(source, "kept_text"):
        settings = source.kept_text.settings
    else:
        return None
    for name, value in given_settings(options, "read").items():
        if name == "metadata" and is_of_documents(os.fspath(value), settings.encoding):
            continue
        if name != "where" and OPTIONS[name].checked(name, value) != getattr(settings, name):
            raise checks.refusal(
                name, "is for files, and this corpus has been read already. Read its files again with it."
            )
    return settings


def _settings_of(given: dict[str, Any], preset: str | None) -> Settings:
    lists = {name: value for name, value in given.items() if OPTIONS[name].kind is WORDS}
    settings = choose_settings(given | dict.fromkeys(lists, ()), preset)
    tool_versions(settings)  # a missing package is refused before any text is read
    stemmed([], settings)  # and so is a wrong language
    if "stop_words" in lists:
        source = _stop_list(lists.pop("stop_words"), settings.language)
        stop_words = source if source is DECLARED_STOP_WORDS else read_word_list(source, replace(settings, stem=None))
        settings = replace(settings, stop_words=stop_words)
    if "replace" in lists:
        settings = replace(settings, replace=read_replacements(lists.pop("replace"), settings))
    settings = _with_phrases(settings, lists.pop("phrases", None))
    return settings.changed({name: read_word_list(value, settings) for name, value in lists.items()})


def _stop_list(source: Any, language: str | None) -> Any:
    """A language's list, if the source names one or is "auto"."""
    if source is True:
        source = "auto"
    if not isinstance(source, str) or has_separators(source):
        return source
    if os.path.isfile(source):  # noqa: PTH113
        if source.lower() in (*STOP_LISTS, "english"):
            warn(f"The stop words are read from the file {source}, not from the built-in list of that name.")
        return source
    if source.lower() != "auto":
        language = None
        with suppress(SettingsError):
            language = language_code(source)
    elif language is None:
        return DECLARED_STOP_WORDS
    words = stop_list(language) if language else []
    if not words and not os.path.lexists(source):
        raise InputError(
            f"{option('stop_words', source)}: there is no such file, and no built-in list for that language. "
            f"There are lists for: {', '.join(sorted(STOP_LISTS))}.",
            option="stop_words",
        )
    return words + [word.capitalize() for word in words] or source


def _with_language(given: dict[str, Any]) -> dict[str, Any]:
    """The options with the language as its code, and with the segmenter that it needs."""
    if "language" not in given:
        return given
    code = language_code(given["language"].strip())
    if code in UNSPACED and given.get("rules") == 1:
        return {"tokens": "icu"} | given | {"language": code}
    return given | {"language": code}


def _with_phrases(settings: Settings, source: Any) -> Settings:
    if isinstance(source, str) and source == "auto":
        if settings.phrase_threshold is None:
            settings = replace(settings, phrase_threshold=_PHRASE_THRESHOLD)
        return replace(settings, phrases=None)
    if settings.phrase_threshold is not None:
        raise checks.refusal("phrase_threshold", f"belongs to {option('phrases', 'auto')}. Add that, or leave it out.")
    if source is None:
        return settings

    lines = listed_lines(source)
    phrases = _tokens_of_phrases(lines, settings)
    for line, tokens in zip(lines, phrases):
        if len(tokens) > LONGEST_PHRASE:
            raise SettingsError(
                f"A phrase has at most {LONGEST_PHRASE} words, unlike {line[:60]!r}. Write one on each line.",
                option="phrases",
            )
        untagged = [word for word in tokens if "-" not in word]
        if settings.layer == "lemma-pos" and untagged:
            raise SettingsError(
                f"With {option('layer', 'lemma-pos')} a phrase's words need their tags, like new-j york-n; "
                f"{untagged[0]!r} has none.",
                option="phrases",
            )
    single_words = [line for line, tokens in zip(lines, phrases) if len(tokens) < 2]
    if single_words:
        warn(f"Under two tokens, and so no phrase: {some_of(single_words)}.")
    return replace(settings, phrases=tuple(sorted({" ".join(tokens) for tokens in phrases if len(tokens) > 1})))


def _tokens_of_phrases(lines: list[str], settings: Settings) -> list[list[str]]:
    if settings.layer != "form":
        settings = replace(settings, tokens="whitespace")
    # A line without spaces is written as a model spells it.
    texts = [line if " " in line.strip() else line.replace("_", " ") for line in lines]
    return tokens_of_texts(texts, replace(settings, phrases=None))


def warm_settings(settings: Settings, init: Embeddings, dim_given: bool) -> Settings:
    """Unless told otherwise, a model has the dimensions of the one that it begins from."""
    if not METHODS[settings.method].trains_on:
        raise checks.refusal(
            "init", f"has no meaning here: it belongs to {option('method', 'skipgram')}, cbow and glove."
        )
    if settings.warm_start:
        raise SettingsError(
            f"{option('warm_start', True)} makes its own start. Leave out either it or {option('init')}.", option="init"
        )
    dim = init.plain_dense_rows(f"The model of {option('init')}").shape[1]
    if dim_given and settings.dim != dim:
        raise checks.refusal(
            "dim", f"is {settings.dim}, but the model of {option('init')} has {dim}. Leave out {option('dim')}."
        )
    return replace(settings, dim=dim)


def reading_settings(stored: Settings, options: Mapping[str, Any]) -> Settings:
    """New files may be in another format, but are tokenised as the old ones were."""
    return replace(stored, **given_settings(options, "read"))


def update_settings(stored: Settings, options: Mapping[str, Any], remove: bool) -> Settings:
    """The settings under which text is added to a model, or taken out."""
    _check_adds(stored, "have text removed" if remove else "be updated")
    return reading_settings(stored, options)


def refit_settings(stored: Settings, options: Mapping[str, Any]) -> Settings:
    """The stored settings with the caller's changes, for new vectors from the same counts."""
    if METHODS[stored.method].trains_on == "text":
        raise ModelError(
            f"A model of {option('method', stored.method)} is trained on its text, which it does not keep, so it "
            f"cannot be refitted. Build a new one, which can begin from these vectors as {option('init')}."
        )
    settings = choose_settings(given_settings(options), stored=stored)
    if not METHODS[settings.method].keeps_rare_words and settings.min_count < stored.min_count:
        raise SettingsError(
            f"This {stored.method} model has no rows under its minimum count of {stored.min_count}. Build it again."
        )
    return settings


def merge_settings(parts: Sequence[tuple[str, Settings]], options: Mapping[str, Any]) -> Settings:
    """The first model's settings, if all the named models' counts add."""
    (first_name, first), differences = parts[0], []
    for name, settings in parts:
        _check_adds(settings, "be merged")
        for key, value in settings.of_stages("tokenise", "count").items():
            wanted = getattr(first, key)
            if key == "tokens" and settings.rules != first.rules and {value, wanted} == {"icu", "words"}:
                continue
            if value != wanted and key not in SPELLING_SETTINGS:
                differences.append(f"{option(key)} is {_shown(wanted)} in {first_name} and {_shown(value)} in {name}")
    if differences:
        raise ModelError(
            "These models were counted differently, so their counts do not add:\n  "
            + "\n  ".join(differences)
            + "\nBuild them with the same settings, or add the text itself with update."
        )
    if any(settings.where != first.where for _, settings in parts):  # no one condition describes the sum
        first = replace(first, where=())
    return refit_settings(first, options)


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"a list of {counted(len(value), 'word')} ({some_of(list(value), 3)})"
    return str(value)


def _check_adds(settings: Settings, action: str) -> None:
    method = METHODS[settings.method]
    if method.why_rows_do_not_add:
        raise ModelError(
            f"A model of {option('method', settings.method)} cannot {action}: its rows do not add, because "
            f"{method.why_rows_do_not_add}. " + method.instead_of_adding()
        )
