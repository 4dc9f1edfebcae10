"""The functions that make models. They import what they need on first use, so that a query starts quickly."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from popvec.base.errors import SettingsError
from popvec.base.paths import MANIFEST, PathLike, Source
from popvec.base.settings import Settings, given_options
from popvec.base.workspace import Workspace
from popvec.model import Model
from popvec.store.manifest import Origin
from popvec.store.reader import read_model, verify_model


def build(
    source: Source,
    *,
    output: PathLike | None = None,
    force: bool = False,
    preset: str | None = None,
    init: Model | PathLike | None = None,
    **options: Any,
) -> Model:
    """Make word vectors from text.

    `source` is a path or glob, a list of `Path`, an iterable of texts, or an iterable of token lists.
    `options` are the command's flags with underscores, such as `dim=100`, `min_count=2`, `threads=4`,
    `memory="2G"` and `progress=True`. With `output`, the model is written straight to that folder;
    `force` lets it replace another model there. `init` is a model or a file of vectors for training to begin from.
    """
    from popvec import pipeline
    from popvec.options import build_settings, warm_settings

    settings, start = build_settings(options, preset), None
    if init is not None:
        start = init if isinstance(init, Model) else load(init, encoding_errors=settings.encoding_errors)
        settings = warm_settings(settings, start, options.get("dim") is not None)
    with pipeline.job(options, output, force) as job:
        return Model(*job.finish(job.build(source, settings, start)), job.report)


def load(path: PathLike, *, verify: bool = False, encoding_errors: str = "strict") -> Model:
    """Open a saved model, memory-mapped, or read a word2vec, GloVe or .vec file.

    `verify` first checks a model's files against their checksums. `encoding_errors="replace"` reads a file
    whose words are not all UTF-8.
    """
    folder, errors = Path(path), Settings(encoding_errors=encoding_errors).encoding_errors
    if folder.name == MANIFEST:
        folder = folder.parent
    if folder.exists() and not folder.is_dir():
        from popvec.store.vector_file import read_vector_file

        return Model(read_vector_file(folder, errors))
    if verify:
        verify_model(folder)
    contents, manifest = read_model(folder)
    return Model(contents, Origin(folder.resolve(), manifest))


def merge(
    models: Iterable[Model | PathLike], *, output: PathLike | None = None, force: bool = False, **options: Any
) -> Model:
    """The model of all these models' text. Vectors are derived as for the first, unless `options` say otherwise."""
    from popvec import pipeline
    from popvec.options import merge_settings

    given = [] if isinstance(models, str | Path | Model) else list(models)
    if not given:
        raise SettingsError("merge takes a list of models, or of their paths.")
    parts = [(model if isinstance(model, Model) else load(model))._contents for model in given]
    names = [f"model {n}" if isinstance(model, Model) else str(model) for n, model in enumerate(given, 1)]
    settings = merge_settings([(name, part.settings) for name, part in zip(names, parts)], options)
    with pipeline.job(options, output, force) as job:
        return Model(*job.finish(job.merge(parts, settings)), job.report)


def tokenize(source: Source, **options: Any) -> Iterator[list[str]]:
    """Each document's tokens, as `build` sees them under the same options."""
    document: list[str] = []
    for tokens, ends in token_runs(source, options):
        document += tokens
        if ends and document:
            yield document
            document = []


def token_runs(source: Source, options: dict[str, Any]) -> Iterator[tuple[list[str], bool]]:
    """Like `tokenize`, in bounded memory: a long document comes in several runs, and the last is marked."""
    from popvec.counts.scan import Passes
    from popvec.options import build_settings
    from popvec.text.blocks import Tally, documents, read_blocks
    from popvec.text.corpus import find_corpus

    settings, tally = build_settings(given_options(options, "read", "tokenise"), None), Tally()
    with Workspace() as workspace:
        corpus = find_corpus(source, settings, workspace.progress)
        if settings.phrase_threshold is None:
            yield from documents(read_blocks(corpus, settings, workspace, tally))
        else:
            passes = Passes(corpus, settings, workspace)
            passes.learn_phrases()
            tally = passes.tally
            yield from documents(passes.blocks())
        tally.report(workspace.progress)
