"""The functions that make models. They import what they need on first use, so that a query starts quickly."""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

from popvec.model.model import Model
from popvec.options import checks
from popvec.options.by_size import suited_to_size
from popvec.options.errors import SettingsError
from popvec.options.keywords import given_settings, takes_options
from popvec.options.option_types import BuildOptions, RefitOptions, TokenizeOptions
from popvec.options.paths import MANIFEST, PathLike, Source
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.inputs import note_input, tracking_inputs
from popvec.runtime.workspace import Workspace
from popvec.store.manifest import Origin
from popvec.store.reader import read_model, verify_model


@takes_options
def build(
    source: Source,
    *,
    output: PathLike | None = None,
    force: bool = False,
    preset: str | None = None,
    init: Model | PathLike | None = None,
    **options: Unpack[BuildOptions],
) -> Model:
    """Make word vectors from text.

    `source` is a path or glob, a list of `Path`, an iterable of texts, or an iterable of token lists.
    With `output`, the model is written straight to that folder; `force` lets it replace another model there.
    `init` is a model or a file of vectors for training to begin from.
    """
    from popvec.model.jobs import run_job
    from popvec.model.options import build_settings, warm_settings

    settings = build_settings(options, preset, source)
    start = None
    if settings.keep_init_words and init is None:
        raise checks.refusal("keep_init_words", f"belongs to {option('init')}. Give that too, or leave it out.")
    if init is not None:
        start = as_model(init, settings.encoding_errors).embeddings
        settings = warm_settings(settings, start, dim_given=options.get("dim") is not None)
    suited = functools.partial(suited_to_size, given=given_settings(options), preset=preset)
    return Model(*run_job(lambda job: job.build(source, settings, start, suited), options, output, force))


def load(path: PathLike, *, verify: bool = False, encoding_errors: str = "strict") -> Model:
    """Open a saved model, memory-mapped, or read a word2vec, GloVe or fastText file.

    `verify` first checks a model's files against their checksums. `encoding_errors="replace"` reads a file
    whose words are not all UTF-8.
    """
    path = Path(path)
    encoding_errors = Settings(encoding_errors=encoding_errors).encoding_errors
    if path.name == MANIFEST:
        path = path.parent
    if path.exists() and not path.is_dir():
        from popvec.store.vector_file import read_vector_file

        with tracking_inputs() as inputs:
            note_input(path)
        return Model(read_vector_file(path, encoding_errors), read_from=frozenset(inputs))
    if verify:
        verify_model(path)
    contents, manifest = read_model(path)
    return Model(contents, Origin(path.resolve(), manifest))


def as_model(model: Model | PathLike, encoding_errors: str | None = None) -> Model:
    """The model itself, or the one at this path."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise checks.refusal("model", f"must be a popvec.Model or its path, not a {type(model).__name__}.")
    return load(model, encoding_errors=encoding_errors or "strict")


@takes_options
def merge(
    models: Iterable[Model | PathLike],
    *,
    output: PathLike | None = None,
    force: bool = False,
    **options: Unpack[RefitOptions],
) -> Model:
    """The model of all these models' text. Vectors are derived as for the first, unless options say otherwise."""
    from popvec.model.jobs import run_job
    from popvec.model.options import merge_settings
    from popvec.store.folder import remove_old_files

    parts, named_settings = [], []
    if not isinstance(models, str | Path | Model):
        for number, model in enumerate(models, 1):
            parts.append(as_model(model).contents)
            name = f"model {number}" if isinstance(model, Model) else str(model)
            named_settings.append((name, parts[-1].settings))
    if not parts:
        raise SettingsError("merge takes a list of models, or of their paths.", option="models")
    settings = merge_settings(named_settings, options)
    merged = Model(*run_job(lambda job: job.merge(parts, settings), options, output, force))
    parts.clear()  # the output may have replaced one of them, and Windows removes no file that is open
    if output is not None:
        remove_old_files(Path(output))
    return merged


@takes_options
def tokenize(source: Source, *, preset: str | None = None, **options: Unpack[TokenizeOptions]) -> Iterator[list[str]]:
    """Each document's tokens, as `build` sees them under the same options."""
    document: list[str] = []
    for tokens, ends_document in token_runs(source, options, preset):
        document += tokens
        if ends_document and document:
            yield document
            document = []


def token_runs(source: Source, options: Mapping[str, Any], preset: str | None) -> Iterator[tuple[list[str], bool]]:
    """Like `tokenize`, in bounded memory: a long document comes in several runs, and the last is marked."""
    from popvec.counts.scan import Passes
    from popvec.model.options import build_settings
    from popvec.text.blocks import Tally, documents, read_blocks
    from popvec.text.finding import check_options, find_text

    settings = build_settings(options, preset, source)
    with Workspace() as workspace:
        corpus = find_text(source, settings, workspace.progress)
        check_options([corpus], settings)
        if settings.phrase_threshold is None:
            tally = Tally()
            blocks = read_blocks(corpus, settings, workspace, tally)
        else:
            passes = Passes(corpus, settings, workspace)
            passes.learn_phrases()
            tally, blocks = passes.tally, passes.blocks()
        yield from documents(blocks)
        tally.report(workspace.progress)
