"""Presets, and the choice of a job's settings from them, the method's defaults and the caller's options."""

from collections.abc import Mapping
from typing import Any

from popvec.options import checks
from popvec.options.errors import SettingsError
from popvec.options.methods import METHODS
from popvec.options.settings import OPTIONS, Settings
from popvec.options.wording import option

_PAPER = {
    "width": 5000,
    "nonzeros": 2,
    "alpha": 0.5,
    "window": 4,
    "window_weights": "flat",
    "weighting": "ppmi",
    "smoothing": 1.0,
    "measure": "pearson",
    "dim": 0,
    "subwords": False,
}
PRESETS: dict[str, dict[str, Any]] = {
    "paper": _PAPER,
    "paper-raw": _PAPER | {"width": 1000, "nonzeros": 4, "weighting": "none", "measure": "kendall"},
    "paper-tuned": _PAPER | {"width": 20000, "nonzeros": 1, "smoothing": 0.75, "shift": 2.0},
    "best": {"positions": 2, "dim": 600, "power": 0.5, "iterations": 4, "spelling_share": 1.4, "local_centring": 0.6},
    "ids": {
        "tokens": "whitespace",
        "keep_case": True,
        "fold": False,
        "split": "line",
        "baskets": True,
        "subwords": False,
        "window": 5,
        "dim": 128,
    },
}
_DOCUMENT_WEIGHTINGS = ("tf", "tf-idf", "bm25")


def choose_settings(given: Mapping[str, Any], preset: str | None = None, stored: Settings | None = None) -> Settings:
    """Options override a preset, which overrides the method's defaults or a model's stored settings."""
    chosen = dict(given)
    if preset is not None:
        chosen = PRESETS[checks.one_of("preset", preset, PRESETS)] | chosen
    if stored:
        values = vars(stored) | chosen
    else:
        method = checks.one_of("method", chosen.get("method", OPTIONS["method"].default), METHODS)
        values = {**METHODS[method].defaults, **chosen}
        if str(preset).lower() == "best" and METHODS[method].trains_on:
            remedy = f"To train on from such vectors, use {option('warm_start', True)} instead."
            raise checks.refusal("preset", f"best is for vectors that are derived from counts. {remedy}")

    # What was not asked for gives way to the dimensions that were.
    if values.get("dim") == 0 and "subwords" not in given:
        values["subwords"] = False
    if values.get("dim") and values.get("measure") == "l1" and "measure" not in given:
        values["measure"] = "cosine"

    if chosen.get("rules") == 1 and not stored:
        chosen.setdefault("split", "line")
    settings = _with_new_defaults(Settings(**values), chosen, stored)
    for name in given:
        reason = why_unused(name, settings)
        if reason:
            raise checks.refusal(name, f"has no meaning here: {reason}. Leave it out.")
    _check_combination(settings)

    # A preset's settings that this method does not use must not keep it from merging with another.
    may_be_unused = [*settings.of_stages("count"), "spelling", "spelling_share", "local_centring"]
    return settings.changed({name: OPTIONS[name].default for name in may_be_unused if why_unused(name, settings)})


def _with_new_defaults(settings: Settings, chosen: Mapping[str, Any], stored: Settings | None) -> Settings:
    """A stored model keeps what it has, unless the setting had no meaning for it until now."""
    changes = {}
    for name, declared in OPTIONS.items():
        is_open = name not in chosen and (stored is None or why_unused(name, stored))
        if declared.new_default is not None and is_open:
            changes[name] = declared.new_default
    return settings.changed(changes)


def why_unused(name: str, settings: Settings) -> str:
    """Why this setting has no meaning beside the others. Empty if it has one."""
    return OPTIONS[name].why_unused(getattr(settings, name), settings)


def checked_measure(measure: str, settings: Settings) -> str:
    """The measure's name, if it suits a model of these settings."""
    measure = OPTIONS["measure"].checked("measure", measure)
    has_manhattan_rows = METHODS[settings.method].index_vectors == "cauchy" and not settings.dim
    if measure == "l1" and not has_manhattan_rows:
        raise SettingsError(
            f"{option('measure', 'l1')} estimates a distance from Manhattan index vectors, "
            f"so it needs {option('method', 'rmi')} and {option('dim', 0)}.",
            option="measure",
        )
    return measure


def _check_combination(settings: Settings) -> None:
    checked_measure(settings.measure, settings)
    _check_suits_method(settings)
    if settings.stem and settings.layer == "lemma-pos":
        raise checks.refusal(
            "stem", f"would take the tags of {option('layer', 'lemma-pos')} for endings. Leave out one of them."
        )
    if settings.keep and (settings.token_pattern or settings.tokens == "whitespace"):
        raise checks.refusal(
            "keep",
            f"has no meaning beside {option('token_pattern')} or {option('tokens', 'whitespace')}. Leave it out.",
        )
    if settings.subwords and not settings.dim:
        raise checks.refusal(
            "subwords", f"blends dense vectors, and {option('dim', 0)} has none. Leave out one of them."
        )
    lowest, highest = settings.context_min_count, settings.context_max_count
    if lowest and highest and lowest > highest:
        raise checks.refusal(
            "context_min_count", f"is above {option('context_max_count')}, so no word would be a context."
        )


def _check_suits_method(settings: Settings) -> None:
    method = METHODS[settings.method]
    this_method = option("method", settings.method)
    this_weighting = option("weighting", settings.weighting)
    if settings.context not in method.contexts:
        raise SettingsError(
            f"{this_method} is defined for {option('context', method.contexts[0])} only.", option="context"
        )
    if method.trains_on and not settings.dim:
        raise checks.refusal("dim", f"must be at least 1, since {this_method} trains dense vectors.")
    if settings.loss == "softmax" and not method.has_full_softmax:
        raise SettingsError(f"{option('loss', 'softmax')} is for {option('method', 'skipgram')}.", option="loss")
    if method.signed and settings.weighting != "none":
        raise SettingsError(
            f"{this_weighting} has no meaning for {this_method}: its rows hold negative numbers and sum to about "
            f"zero, so they are not counts. Use {option('weighting', 'none')}, or {option('method', 'pop')}, "
            "whose rows stay counts.",
            option="weighting",
        )
    has_document_columns = settings.context == "document" and method.stores_exact_counts
    if settings.weighting in _DOCUMENT_WEIGHTINGS and not has_document_columns:
        raise SettingsError(
            f"{this_weighting} needs a column for each document. Use {option('method', 'lsa')}, "
            f"or {option('method', 'count')} with {option('context', 'document')}.",
            option="weighting",
        )
    if method.index_vectors == "balanced" and settings.nonzeros % 2:
        raise checks.refusal("nonzeros", f"must be even, since {this_method} makes half of them +1 and half -1.")
    if method.index_vectors and settings.nonzeros > settings.width:
        raise SettingsError(
            f"{option('nonzeros', settings.nonzeros)} is more than {option('width', settings.width)}. Lower it.",
            option="nonzeros",
        )
