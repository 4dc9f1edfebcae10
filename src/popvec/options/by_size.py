"""The defaults that depend on how much text there is. A model stores what was chosen, so an update keeps it."""

from collections.abc import Collection
from typing import Any

from popvec.options.methods import METHODS
from popvec.options.presets import why_unused
from popvec.options.settings import Settings

# All are tuned on English Wikipedia, and those for small texts on the State of the Union addresses.
_LARGE_TEXT = 80_000_000  # tokens, which fill 300 dimensions
_FOR_LARGE_TEXT: dict[str | None, dict[str, Any]] = {
    None: {"dim": 450, "spelling_share": 1.25},
    "best": {"dim": 1200, "power": 0.45, "spelling_share": 0.9, "local_centring": 0.3},
}
_SMALL_TEXT = 4_000_000  # tokens, of which word2vec can spare none
_ENOUGH_TO_THIN = 16_000_000  # tokens, from which on the usual `sample` is best
_USUAL_SAMPLE = 1e-4
_X_MAX_OF_THE_PAPER, _TOKENS_OF_THE_PAPER = 100.0, 6e9
_X_MAX_POWER, _LEAST_X_MAX = 0.6, 2.0
_MOST_FOR_QUICK_GLOVE = 100_000_000  # tokens
_QUICK_GLOVE_RATE = 0.1


def suited_to_size(settings: Settings, tokens: int, given: Collection[str], preset: str | None) -> Settings:
    """The settings of a new model of so many tokens. Those that were `given` stay."""
    if settings.recipe < 3:
        return settings
    trains_on, suited = METHODS[settings.method].trains_on, dict[str, Any]()
    if trains_on == "text" and tokens < _ENOUGH_TO_THIN:
        suited["sample"] = 0.0 if tokens < _SMALL_TEXT else _rounded(_USUAL_SAMPLE * (_ENOUGH_TO_THIN / tokens) ** 3)
    elif trains_on == "counts":
        share_of_the_paper = min(1, tokens / _TOKENS_OF_THE_PAPER)
        suited["x_max"] = max(_LEAST_X_MAX, _rounded(_X_MAX_OF_THE_PAPER * share_of_the_paper**_X_MAX_POWER))
        if tokens < _MOST_FOR_QUICK_GLOVE:
            suited["learning_rate"] = _QUICK_GLOVE_RATE
    elif not trains_on and tokens >= _LARGE_TEXT and settings.weighting == "root" and settings.dim:
        suited = _FOR_LARGE_TEXT.get(preset and preset.lower(), {})
    return settings.changed(
        {name: value for name, value in suited.items() if name not in given and not why_unused(name, settings)}
    )


def _rounded(value: float) -> float:
    """To two digits, as a methods section would give it."""
    return float(f"{value:.2g}")
