"""Word vectors from your own text in seconds, by Random Positive-Only Projection."""

from popvec.api import build, load, merge, tokenize
from popvec.base.errors import InputError, ModelError, PopvecError, ResourceError, SettingsError, UnknownWordError
from popvec.evaluation.scores import evaluate
from popvec.model import Model

__all__ = [
    "InputError",
    "Model",
    "ModelError",
    "PopvecError",
    "ResourceError",
    "SettingsError",
    "UnknownWordError",
    "build",
    "evaluate",
    "load",
    "merge",
    "tokenize",
]
