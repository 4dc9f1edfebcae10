"""A caller's options into the settings of a job."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from popvec.base.errors import InputError, ModelError, SettingsError
from popvec.base.methods import METHODS, choose_settings
from popvec.base.progress import counted, log, some_of
from popvec.base.settings import OPTIONS, Settings, flag, given_options
from popvec.space.lexicon import Lexicon
from popvec.text.blocks import documents
from popvec.text.normalise import LONGEST_PHRASE, stemmed, tool_versions
from popvec.text.stop_words import STOP_LISTS
from popvec.text.tokenise import END_OF_DOCUMENT, Chunk, tokenise
from popvec.text.word_lists import listed_lines, read_word_list

RESOURCES = ("threads", "memory", "temp_dir", "cluster", "progress")
_PHRASE_THRESHOLD = 0.5


def _settings_in(options: Mapping[str, Any], *stages: Any) -> dict[str, Any]:
    return given_options({name: value for name, value in options.items() if name not in RESOURCES}, *stages)


def build_settings(options: Mapping[str, Any], preset: str | None) -> Settings:
    given = _settings_in(options, "read", "tokenise", "count", "derive", "train")
    lists = {name: value for name, value in given.items() if OPTIONS[name].kind is tuple}
    settings = choose_settings(given | dict.fromkeys(lists, ()), preset)
    tool_versions(settings)  # a missing package is refused before any text is read
    stemmed([], settings)  # and so is a wrong language
    if (stop_words := lists.pop("stop_words", None)) is not None:
        if isinstance(stop_words, str) and stop_words.lower() in STOP_LISTS and not os.path.isfile(stop_words):  # noqa: PTH113
            stop_words = STOP_LISTS[stop_words.lower()].split()
            stop_words += [word.capitalize() for word in stop_words]
        elif isinstance(stop_words, str) and not os.path.lexists(stop_words):
            raise InputError(
                f"--stop-words {stop_words}: there is no such file, and the only built-in list is english."
            )
        settings = replace(settings, stop_words=read_word_list(stop_words, replace(settings, stem=None)))
    settings = _with_phrases(settings, lists.pop("phrases", None))
    return settings.changed({name: read_word_list(value, settings) for name, value in lists.items()})


def _with_phrases(settings: Settings, source: Any) -> Settings:
    if isinstance(source, str) and source == "auto":
        threshold = _PHRASE_THRESHOLD if settings.phrase_threshold is None else settings.phrase_threshold
        return replace(settings, phrases=None, phrase_threshold=threshold)
    if settings.phrase_threshold is not None:
        raise SettingsError("--phrase-threshold belongs to --phrases auto. Add that, or leave it out.")
    if source is None:
        return settings
    lines = [line.replace("_", " ") if " " not in line.strip() else line for line in listed_lines(source)]
    data = b"".join(line.encode(errors="replace") + END_OF_DOCUMENT for line in lines)
    cut_as = replace(settings, tokens="whitespace") if settings.layer != "form" else settings
    phrases = [tokens for tokens, _ in documents([tokenise(Chunk(data), cut_as)[0]])]
    if too_long := [line for line, tokens in zip(lines, phrases) if len(tokens) > LONGEST_PHRASE]:
        raise SettingsError(
            f"A phrase has at most {LONGEST_PHRASE} words, unlike {too_long[0][:60]!r}. Write one on each line."
        )
    if settings.layer == "lemma-pos" and (bare := [word for tokens in phrases for word in tokens if "-" not in word]):
        raise SettingsError(
            f"With --layer lemma-pos a phrase's words need their tags, like new-j york-n; {bare[0]!r} has none."
        )
    if single := [line for line, tokens in zip(lines, phrases) if len(tokens) < 2]:
        log.warning("Under two tokens, and so no phrase: %s.", some_of(single))
    return replace(settings, phrases=tuple(sorted({" ".join(tokens) for tokens in phrases if len(tokens) > 1})))


def warm_settings(settings: Settings, init: Lexicon, dim_given: bool) -> Settings:
    """Unless told otherwise, a model has the dimensions of the one that it begins from."""
    if not METHODS[settings.method].trains_on:
        raise SettingsError("--init has no meaning here: it belongs to --method skipgram, cbow and glove.")
    if settings.warm_start:
        raise SettingsError("--warm-start, which --preset best sets, makes its own start. Leave out it or --init.")
    if init._vectors.is_sparse:
        raise ModelError("The model of --init has no dense vectors. Make them with popvec refit --dim 300.")
    if dim_given and settings.dim != init.dim:
        raise SettingsError(f"--dim is {settings.dim}, but the model of --init has {init.dim}. Leave out --dim.")
    return replace(settings, dim=init.dim)


def reading_settings(stored: Settings, options: Mapping[str, Any]) -> Settings:
    """New files may be in another format, but are tokenised as the old ones were."""
    return replace(stored, **_settings_in(options, "read"))


def update_settings(stored: Settings, options: Mapping[str, Any], remove: bool) -> Settings:
    _check_adds(stored, "have text removed" if remove else "be updated")
    return reading_settings(stored, options)


def refit_settings(stored: Settings, options: Mapping[str, Any]) -> Settings:
    if METHODS[stored.method].trains_on == "text":
        raise ModelError(
            f"A model of --method {stored.method} is trained on its text, which it does not keep, so it cannot be "
            "refitted. Build it again; --init MODEL begins from these vectors."
        )
    settings = choose_settings(_settings_in(options, "derive", "train"), stored=stored)
    if settings.method == "isa" and settings.min_count < stored.min_count:
        raise SettingsError(
            f"This isa model has no rows under its minimum count of {stored.min_count}. Build it again."
        )
    return settings


def merge_settings(parts: Sequence[tuple[str, Settings]], options: Mapping[str, Any]) -> Settings:
    """The first model's settings, if all the named models' counts add."""
    (first_name, first), differences = parts[0], []
    for name, settings in parts:
        _check_adds(settings, "be merged")
        for key, value in settings.of_stages("tokenise", "count").items():
            if value != (wanted := getattr(first, key)):
                differences.append(f"{flag(key)} is {_shown(wanted)} in {first_name} and {_shown(value)} in {name}")
    if differences:
        raise ModelError(
            "These models were counted differently, so their counts do not add:\n  "
            + "\n  ".join(differences)
            + "\nBuild them with the same settings, or add the text itself with popvec update."
        )
    if any(settings.where != first.where for _, settings in parts):  # no one condition describes the sum
        first = replace(first, where=())
    return refit_settings(first, options)


def _shown(value: Any) -> str:
    return (
        f"a list of {counted(len(value), 'word')} ({some_of(list(value), 3)})"
        if isinstance(value, tuple)
        else str(value)
    )


def _check_adds(settings: Settings, action: str) -> None:
    if reason := METHODS[settings.method].does_not_add:
        raise ModelError(
            f"A model of --method {settings.method} cannot {action}: its rows do not add, because {reason}. "
            + METHODS[settings.method].remedy
        )
