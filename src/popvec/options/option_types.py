"""The options of each stage, typed for editors. `make options` writes this file, so do not edit it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypedDict

from popvec.options.paths import PathLike


class ReadOptions(TypedDict, total=False):
    """How to read the input."""

    input_format: str | None
    field: str | Sequence[str] | None
    where: str | Sequence[str] | Mapping[str, object] | None
    metadata: PathLike | None
    name_fields: str | None
    columns: str | None
    split: str | None
    encoding: str | None
    encoding_errors: str | None
    extract: bool | None
    quotes: bool | None
    baskets: bool | None
    group_by: str | None
    skip_bad_files: bool | None


class TokenOptions(TypedDict, total=False):
    """How text is cut into tokens."""

    rules: int | None
    tokens: str | None
    keep_case: bool | None
    language: str | None
    keep: str | Sequence[str] | None
    token_pattern: str | None
    numbers: str | None
    fold: bool | None
    join_hyphenated: bool | None
    layer: str | None
    replace: PathLike | Iterable[str] | None
    stop_words: PathLike | Iterable[str] | None
    stem: str | None
    phrases: PathLike | Iterable[str] | None
    phrase_threshold: float | None


class CountOptions(TypedDict, total=False):
    """What is counted."""

    method: str | None
    context: str | None
    window: int | None
    window_weights: str | None
    positions: int | None
    width: int | None
    nonzeros: int | None
    alpha: float | None
    seed: int | None
    targets: PathLike | Iterable[str] | None
    stop_contexts: PathLike | Iterable[str] | None
    only_contexts: PathLike | Iterable[str] | None
    context_min_count: int | None
    context_max_count: int | None
    drop_top_contexts: int | None
    impact: float | None
    decay: float | None


class DeriveOptions(TypedDict, total=False):
    """How counts become vectors."""

    min_count: int | None
    max_words: int | None
    weighting: str | None
    smoothing: float | None
    shift: float | None
    cycles: int | None
    dim: int | None
    power: float | None
    iterations: int | None
    recipe: int | None
    subwords: bool | None
    spelling: str | None
    spelling_share: float | None
    local_centring: float | None
    document_weights: str | None
    counts: bool | None
    measure: str | None


class TrainOptions(TypedDict, total=False):
    """How word2vec and GloVe are trained."""

    epochs: int | None
    learning_rate: float | None
    loss: str | None
    negative: int | None
    negative_exponent: float | None
    sample: float | None
    warm_start: bool | None
    keep_init_words: bool | None
    racing: bool | None
    x_max: float | None


class ResourceOptions(TypedDict, total=False):
    """What a job may use."""

    threads: int | None
    memory: int | str | None
    temp_dir: PathLike | None
    cluster: str | None
    progress: bool | Callable[[str, float | None], object] | None


class TokenizeOptions(ReadOptions, TokenOptions, total=False):
    """For text that is only cut into tokens."""


class CorpusOptions(ReadOptions, ResourceOptions, total=False):
    """For text that is cut into tokens as a model's was."""


class TextOptions(CorpusOptions, TokenOptions, total=False):
    """For text that is analysed by itself."""


class RefitOptions(DeriveOptions, TrainOptions, ResourceOptions, total=False):
    """For vectors that are made from counts."""


class BuildOptions(ReadOptions, TokenOptions, CountOptions, RefitOptions, total=False):
    """For a new model."""
