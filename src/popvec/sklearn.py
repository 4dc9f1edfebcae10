"""A scikit-learn transformer from texts to vectors. It needs the extra `sklearn`."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from popvec.api import build, load
from popvec.base.arrays import Array
from popvec.base.errors import InputError, require
from popvec.base.paths import PathLike
from popvec.model import Model

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

__all__ = ["TextVectorizer"]


class TextVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Embeds texts with `model`, a `Model` or a path. Without one, `fit` builds a model from the training texts.

    `options` holds any other settings of `popvec.build`. The fitted model is `model_`.
    """

    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        weights: str = "sif",
        dim: int = 100,
        window: int = 10,
        min_count: int = 2,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model, self.weights, self.options = model, weights, options
        self.dim, self.window, self.min_count = dim, window, min_count

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        if self.model is None:
            settings: dict[str, Any] = {"dim": self.dim, "min_count": self.min_count, **(self.options or {})}
            by_document = settings.get("method") in ("lsa", "rri") or settings.get("context") == "document"
            if not by_document:
                settings.setdefault("window", self.window)
            self.model_ = build(_documents(X), **settings)
        else:
            self.model_ = self.model if isinstance(self.model, Model) else load(self.model)
        self._n_features_out = self.model_.dim
        return self

    def transform(self, X: Iterable[Any]) -> Array:
        check_is_fitted(self)
        return self.model_.embed(_documents(X), weights=self.weights)

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Array:
        documents = _documents(X)  # X may be a generator
        return self.fit(documents).transform(documents)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _documents(texts: Any) -> list[Any]:
    if isinstance(texts, str):
        raise InputError("Give an iterable of texts, not one str.")
    return list(np.asarray(texts)[:, 0] if getattr(texts, "shape", ())[1:] == (1,) else texts)
