"""A scikit-learn transformer from texts to vectors. It needs the extra `sklearn`."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from popvec.model.api import as_model, build
from popvec.model.model import Model
from popvec.options.errors import InputError, require
from popvec.options.paths import PathLike
from popvec.options.presets import choose_settings
from popvec.runtime.arrays import Array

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
        weights: str | None = None,
        dim: int = 300,
        window: int = 10,
        min_count: int = 2,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.weights = weights
        self.dim = dim
        self.window = window
        self.min_count = min_count
        self.options = options

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Build the model from these texts, or open the one that was given."""
        if self.model is None:
            settings: dict[str, Any] = {"dim": self.dim, "min_count": self.min_count, **(self.options or {})}
            chosen = choose_settings({name: settings[name] for name in ("method", "context") if settings.get(name)})
            if chosen.context == "window":
                settings.setdefault("window", self.window)
            self.model_ = build(_documents(X), **settings)
        else:
            self.model_ = as_model(self.model)
        self._n_features_out = self.model_.dim
        return self

    def transform(self, X: Iterable[Any]) -> Array:
        """A row for each text."""
        check_is_fitted(self)
        return self.model_.embed(_documents(X), weights=self.weights)

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Array:
        """`fit` and then `transform`, reading the texts once."""
        documents = _documents(X)  # X may be a generator
        # Not through `transform`, whose output would be given a new index in place of X's.
        return self.fit(documents).model_.embed(documents, weights=self.weights)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is for passing on, so it takes no counts: those hold every word of the texts, however rare."""
        state = dict(super().__getstate__())
        stripped: dict[int, Model] = {}
        for name in ("model", "model_"):
            model = state.get(name)
            if isinstance(model, Model) and not model.embeddings.is_foreign:
                state[name] = stripped[id(model)] = stripped.get(id(model)) or Model(model.contents.for_passing_on())
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _documents(texts: Any) -> list[Any]:
    if isinstance(texts, str):
        raise InputError("Give an iterable of texts, not one str.")
    if not hasattr(texts, "columns") and getattr(texts, "shape", ())[1:] != (1,):
        return list(texts)
    table = np.asarray(texts)
    if table.ndim == 1:  # records, as in a data set of Hugging Face's
        return list(texts)
    if table.shape[1] != 1:
        raise InputError(
            f"This table has {table.shape[1]} columns, and a TextVectorizer takes one. "
            "Give it the column of texts, or choose that with a ColumnTransformer."
        )
    return list(table[:, 0])
