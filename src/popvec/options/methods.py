"""What each method's rows are like. `model.methods` says how each is counted and made into vectors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from popvec.options.wording import option


@dataclass(frozen=True)
class Method:
    """The traits by which the layers tell methods apart, so that none of them compares a method's name."""

    index_vectors: Literal["positive", "balanced", "cauchy"] | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    contexts: tuple[str, ...] = ("window", "document")
    stores_exact_counts: bool = False
    keeps_rare_words: bool = True  # so that a lower minimum count can be chosen later
    why_rows_do_not_add: str = ""  # empty if its models can be updated and merged
    trains_on: Literal["text", "counts"] | None = None
    has_full_softmax: bool = False

    @property
    def signed(self) -> bool:
        """Whether its index vectors hold negative numbers, so that its rows are not counts."""
        return self.index_vectors in ("balanced", "cauchy")

    def instead_of_adding(self) -> str:
        """What to do when its rows do not add."""
        if self.trains_on:
            return f"To train on from its vectors, build from the old and new text with it as {option('init')}."
        return f"Build it again from all of its text, or use {option('method', 'pop')}."


_RAW_ROWS = {"width": 1000, "nonzeros": 4, "weighting": "none", "dim": 0, "subwords": False}
_WORD2VEC = {"window": 5, "subwords": False}
_TRAINED = "they are trained weights, not counts"

METHODS = {
    "pop": Method("positive"),
    "count": Method(stores_exact_counts=True),
    "ri": Method("balanced", _RAW_ROWS),
    "rri": Method("balanced", _RAW_ROWS | {"context": "document"}, contexts=("document",), stores_exact_counts=True),
    "isa": Method(
        "balanced",
        _RAW_ROWS | {"window_weights": "flat", "window": 5},
        contexts=("window",),
        keeps_rare_words=False,
        why_rows_do_not_add="each step uses the rows as they stand, so the result depends on the order of the text",
    ),
    "rmi": Method("cauchy", _RAW_ROWS | {"nonzeros": 64, "measure": "l1"}),
    "lsa": Method(
        defaults={"context": "document", "weighting": "tf-idf", "subwords": False},
        contexts=("document",),
        stores_exact_counts=True,
    ),
    "skipgram": Method(
        defaults=_WORD2VEC, contexts=("window",), why_rows_do_not_add=_TRAINED, trains_on="text", has_full_softmax=True
    ),
    "cbow": Method(defaults=_WORD2VEC, contexts=("window",), why_rows_do_not_add=_TRAINED, trains_on="text"),
    "glove": Method(
        defaults={"subwords": False, "epochs": 15}, contexts=("window",), stores_exact_counts=True, trains_on="counts"
    ),
}
