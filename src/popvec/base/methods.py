"""The table of methods and presets, and the combinations of settings that have a meaning."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from popvec.base.errors import SettingsError
from popvec.base.settings import DEFAULTS, OPTIONS, Settings, flag


@dataclass(frozen=True)
class Method:
    index_vectors: Literal["positive", "balanced", "cauchy"] | None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    contexts: tuple[str, ...] = ("window", "document")
    stores_exact_counts: bool = False
    does_not_add: str = ""  # the reason, if its rows cannot be updated or merged
    trains_on: Literal["text", "counts"] | None = None
    remedy: str = "Build it again from all of its text, or use --method pop."  # for rows that do not add

    @property
    def signed(self) -> bool:
        return self.index_vectors in ("balanced", "cauchy")


_RAW_ROWS = {"width": 1000, "nonzeros": 4, "weighting": "none", "dim": 0, "subwords": False}

_WORD2VEC = Method(
    None,
    {"window": 5, "subwords": False},
    ("window",),
    does_not_add="they are trained weights, not counts",
    trains_on="text",
    remedy="To train on from its vectors, build from the old and new text with --init MODEL.",
)

METHODS = {
    "pop": Method("positive"),
    "count": Method(None, stores_exact_counts=True),
    "ri": Method("balanced", _RAW_ROWS),
    "rri": Method("balanced", _RAW_ROWS | {"context": "document"}, ("document",), stores_exact_counts=True),
    "isa": Method(
        "balanced",
        _RAW_ROWS | {"window_weights": "flat", "window": 5},
        ("window",),
        does_not_add="each step uses the rows as they stand, so the result depends on the order of the text",
    ),
    "rmi": Method("cauchy", _RAW_ROWS | {"nonzeros": 64, "measure": "l1"}),
    "lsa": Method(
        None, {"context": "document", "weighting": "tf-idf", "subwords": False}, ("document",), stores_exact_counts=True
    ),
    "skipgram": _WORD2VEC,
    "cbow": _WORD2VEC,
    "glove": Method(
        None,
        {"subwords": False, "epochs": 15},
        ("window",),
        stores_exact_counts=True,
        trains_on="counts",
    ),
}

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
    "best": {"method": "skipgram", "warm_start": True, "epochs": 1, "learning_rate": 0.025, "subwords": True},
}

DOCUMENT_WEIGHTINGS = ("tf", "tf-idf", "bm25")
CUT_OFFS = ("context_min_count", "context_max_count", "drop_top_contexts")
_WINDOW_ONLY = ("window", "window_weights", "stop_contexts", "only_contexts", *CUT_OFFS)


def choose_settings(given: Mapping[str, Any], preset: str | None = None, stored: Settings | None = None) -> Settings:
    """Options override a preset, which overrides the method's defaults or a model's stored settings."""
    if preset is not None and preset not in PRESETS:
        raise SettingsError(f"--preset must be one of {', '.join(PRESETS)}; not {preset!r}.")
    chosen = {**(PRESETS[preset] if preset else {}), **given}
    method = METHODS[Settings(method=chosen.get("method", "pop")).method]
    values = {**(vars(stored) if stored else method.defaults), **chosen}
    if values.get("dim") == 0 and "subwords" not in given:
        values["subwords"] = False
    if values.get("dim") and values.get("measure") == "l1" and "measure" not in given:
        values["measure"] = "cosine"
    settings = Settings(**values)
    for name in given:
        if reason := _why_unused(name, settings):
            raise SettingsError(f"{flag(name)} has no meaning here: {reason}. Leave it out.")
    _check_combination(settings)
    # A preset's settings that this method does not use must not keep it from merging with another.
    return settings.changed(
        {name: DEFAULTS[name] for name in settings.of_stages("count") if _why_unused(name, settings)}
    )


def check_measure(measure: str, settings: Settings) -> None:
    Settings(measure=measure)
    if measure == "l1" and (settings.method != "rmi" or settings.dim):
        raise SettingsError(
            "--measure l1 estimates a distance from Manhattan index vectors, so it needs --method rmi and --dim 0."
        )


def _why_unused(name: str, settings: Settings) -> str:
    method = settings.method
    if reason := _why_unused_in_training(name, settings):
        return reason
    if name in ("width", "nonzeros") and METHODS[method].index_vectors is None:
        return f"--method {method} counts exactly, without index vectors"
    if name == "alpha" and method != "pop" and settings.alpha:
        return "it shapes the index vectors of --method pop only"
    if name in _WINDOW_ONLY and settings.context == "document":
        return "the contexts are documents, not the words in a window"
    if name in ("smoothing", "shift") and settings.weighting not in ("pmi", "ppmi"):
        return "it belongs to --weighting pmi and ppmi"
    if name in ("power", "iterations") and not settings.dim:
        return "there is no SVD with --dim 0"
    if (owner := {"impact": "isa", "decay": "isa", "cycles": "rri"}.get(name, method)) != method:
        return f"it belongs to --method {owner}"
    return ""


def _why_unused_in_training(name: str, settings: Settings) -> str:
    method, trains_on = settings.method, METHODS[settings.method].trains_on
    if not trains_on:
        return "it belongs to --method skipgram, cbow and glove" if OPTIONS[name].stage == "train" else ""
    if name in ("weighting", "power", "iterations", "targets", "width", "nonzeros"):
        return f"--method {method} trains a dense vector for every word, with no index vectors, weighting or SVD"
    if trains_on == "text" and name in _WINDOW_ONLY and name != "window":
        return f"--method {method} draws its own windows, and thins out frequent words by --sample"
    if name in ("loss", "negative", "negative_exponent", "sample", "racing", "warm_start") and trains_on != "text":
        return "it belongs to --method skipgram and cbow"
    if name in ("negative", "negative_exponent", "racing") and settings.loss == "softmax":
        return "it belongs to negative sampling, not the full softmax"
    return "it belongs to --method glove" if name == "x_max" and method != "glove" else ""


def _check_combination(settings: Settings) -> None:
    method, name, weighting = METHODS[settings.method], f"--method {settings.method}", settings.weighting
    check_measure(settings.measure, settings)
    if settings.context not in method.contexts:
        raise SettingsError(f"{name} is defined for --context {method.contexts[0]} only.")
    if method.trains_on and not settings.dim:
        raise SettingsError(f"{name} trains dense vectors, so --dim must be at least 1.")
    if settings.loss == "softmax" and settings.method != "skipgram":
        raise SettingsError("--loss softmax is for --method skipgram.")
    if method.signed and weighting != "none":
        raise SettingsError(
            f"--weighting {weighting} has no meaning for {name}: its rows hold negative numbers and sum to about zero, "
            "so they are not counts. Use --weighting none, or --method pop, whose rows stay counts."
        )
    if weighting in DOCUMENT_WEIGHTINGS and not (settings.context == "document" and method.stores_exact_counts):
        raise SettingsError(
            f"--weighting {weighting} needs a column for each document. "
            "Use --method lsa, or --method count with --context document."
        )
    if method.index_vectors == "balanced" and settings.nonzeros % 2:
        raise SettingsError(f"{name} makes half the non-zeros +1 and half -1, so --nonzeros must be even.")
    if method.index_vectors and settings.nonzeros > settings.width:
        raise SettingsError(f"--nonzeros {settings.nonzeros} is more than --width {settings.width}. Lower it.")
    if settings.stem and settings.layer == "lemma-pos":
        raise SettingsError("--stem would take the tags of --layer lemma-pos for endings. Leave out one of them.")
    if settings.subwords and not settings.dim:
        raise SettingsError("--subwords blends dense vectors, and --dim 0 has none. Leave out one of them.")
    if (settings.context_min_count or 0) > (settings.context_max_count or 2**62):
        raise SettingsError("--context-min-count is above --context-max-count, so no word would be a context.")
