"""Word vectors from your own text in seconds, by Random Positive-Only Projection."""

import importlib
from typing import TYPE_CHECKING

from popvec.api import build, load, merge, tokenize
from popvec.base.errors import InputError, ModelError, PopvecError, ResourceError, SettingsError, UnknownWordError
from popvec.evaluation.scores import evaluate
from popvec.model import Model

# The analyses are imported on first use, so that a query starts quickly.
_ANALYSES = {
    "Concordance": "analysis.concordance",
    "Findings": "analysis.findings",
    "SearchIndex": "retrieval.index",
    "bias": "analysis.bias",
    "change": "analysis.differences",
    "compare": "analysis.differences",
    "horizon": "analysis.horizon",
    "intervals": "analysis.resampling",
    "search": "retrieval.index",
    "synonyms": "analysis.synonyms",
}

if TYPE_CHECKING:
    from popvec.analysis.bias import bias
    from popvec.analysis.concordance import Concordance
    from popvec.analysis.differences import change, compare
    from popvec.analysis.findings import Findings
    from popvec.analysis.horizon import horizon
    from popvec.analysis.resampling import intervals
    from popvec.analysis.synonyms import synonyms
    from popvec.retrieval.index import SearchIndex, search
else:

    def __getattr__(name: str) -> object:
        if name not in _ANALYSES:
            raise AttributeError(f"module 'popvec' has no attribute {name!r}")
        return getattr(importlib.import_module(f"popvec.{_ANALYSES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_ANALYSES})


__all__ = [
    "Concordance",
    "Findings",
    "InputError",
    "Model",
    "ModelError",
    "PopvecError",
    "ResourceError",
    "SearchIndex",
    "SettingsError",
    "UnknownWordError",
    "bias",
    "build",
    "change",
    "compare",
    "evaluate",
    "horizon",
    "intervals",
    "load",
    "merge",
    "search",
    "synonyms",
    "tokenize",
]
