"""Opening the workspace and the corpus that a caller's options ask for."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from popvec.model.options import settings_of_corpus
from popvec.options.keywords import given_settings
from popvec.options.notices import notices_shown
from popvec.options.paths import Source
from popvec.options.settings import Settings
from popvec.runtime.memory import Budget
from popvec.runtime.progress import Progress
from popvec.runtime.workspace import Workspace
from popvec.text.finding import FoundText, check_options, find_text


@contextmanager
def open_workspace(options: Mapping[str, Any], spill_path: Path | None = None) -> Iterator[Workspace]:
    """`spill_path` serves if the options name no folder, since the system's temporary one is often in memory."""
    wanted = options.get("progress")
    progress = Progress(listener=wanted) if callable(wanted) else Progress(shown=bool(wanted))
    threads, budget = options.get("threads"), Budget.of(options.get("memory"))
    with ExitStack() as stack:
        if progress.shown:
            stack.enter_context(notices_shown())
        if not options.get("cluster"):
            yield stack.enter_context(Workspace(threads, budget, options.get("temp_dir") or spill_path, progress))
            return

        from popvec.runtime.cluster import ClusterWorkspace

        cluster = stack.enter_context(ClusterWorkspace(threads, budget, options.get("temp_dir"), progress))
        with progress.stage("Connecting"):
            cluster.connect(options["cluster"], memory_was_given=options.get("memory") is not None)
        yield cluster


def corpus_for_model(source: Source, settings: Settings, options: Mapping[str, Any], progress: Progress) -> FoundText:
    """Text to be read under a model's settings, as changed by the caller's options."""
    settings_of_corpus(source, options)
    corpus = find_text(source, settings, progress)
    check_options([corpus], settings, given_settings(options))
    corpus.split_is_inherited = options.get("split") is None
    return corpus
