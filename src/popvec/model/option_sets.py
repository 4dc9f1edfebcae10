"""The options that each kind of public function takes."""

from popvec.base.option_types import (
    CountOptions,
    DeriveOptions,
    ReadOptions,
    ResourceOptions,
    TokenOptions,
    TrainOptions,
)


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
