"""A corpus: text that is read once, and then serves every study and every build."""

import gc
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.reading import open_collection, read_collection, text_settings
from popvec.corpus.tokens import INDEXED_BLOCK
from popvec.model.workspaces import open_workspace
from popvec.options.keywords import takes_options
from popvec.options.notices import as_html_table
from popvec.options.option_types import TextOptions
from popvec.options.paths import PathLike, Source
from popvec.options.settings import Settings
from popvec.options.wording import counted, some_of
from popvec.runtime.arrays import Array, spans, starts_of
from popvec.runtime.workspace import Workspace
from popvec.text.kept.folder import CorpusFolder, Member, check_place, remove_old_data, save_text
from popvec.text.kept.text import KeptText


class Corpus:
    """Text that has been read, as `popvec.read` gives it. Whatever takes text takes a corpus, and is quicker for it."""

    def __init__(self, collection: Collection, path: Path | None = None) -> None:
        self.collection = collection
        self._path = path

    @property
    def kept_text(self) -> KeptText:
        """Internal: the records, for a reader to go through again."""
        return self.collection.text

    @property
    def path(self) -> Path | None:
        """The folder that it was opened from or last saved to, if any."""
        return self._path

    @property
    def settings(self) -> Settings:
        """How it was read and cut into tokens."""
        return self.collection.settings

    @property
    def fields(self) -> list[str]:
        """The names of its documents' fields."""
        return list(self.kept_text.fields)

    def __len__(self) -> int:
        """The number of documents that have tokens."""
        return int(np.count_nonzero(self.collection.lengths))

    def __repr__(self) -> str:
        size = f"{counted(len(self), 'document')}, {counted(self.info()['tokens'], 'token')}"
        return f"<popvec.Corpus: {size}; fields: {some_of(self.fields, 12) or 'none'}>"

    def _repr_html_(self) -> str:
        facts = self.info()
        rows = [[name, f"{facts[name]:,}"] for name in ("documents", "tokens", "words")]
        return as_html_table("popvec.Corpus", [], [*rows, ["fields", ", ".join(self.fields)]])

    def info(self) -> dict[str, Any]:
        """Its size, its fields and its settings, as plain values."""
        return {
            "documents": len(self),
            "tokens": int(self.collection.lengths.sum()),
            "words": int(np.count_nonzero(self.collection.frequencies)),
            "fields": self.fields,
            "settings": self.settings.of_stages("read", "tokenise"),
        }

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the corpus's folder. It takes `force` to replace another corpus there."""
        check_place(Path(path), force)
        with Workspace() as workspace:
            self.save_with(Path(path), workspace)

    def save_with(self, path: Path, workspace: Workspace) -> None:
        """Internal: save, and from then on be the saved corpus."""
        collection = self.collection
        stream, (starts, blocks) = collection.stream, _use_index(collection, workspace)
        members: dict[str, Member] = {
            "tokens": (stream.ids, "<i4"),
            "word bytes": stream.words.text,
            "word lengths": stream.words.lengths,
            "frequencies": stream.frequencies,
            "tokens in records": collection.lengths,
            "index starts": starts,
            "index blocks": blocks,
        }
        facts = {name: value for name, value in self.info().items() if name in ("documents", "tokens", "words")}
        save_text(path, _with_only_its_text(collection.text, workspace), members, facts, workspace)
        self.collection, self._path = open_collection(CorpusFolder(path)), path.resolve()


@takes_options
def read(
    source: Source,
    *,
    output: PathLike | None = None,
    force: bool = False,
    id_field: str | None = None,
    **options: Unpack[TextOptions],
) -> Corpus:
    """Read text once, for any number of studies and builds; or open a corpus that was saved.

    `source` is as for `build`. With `output`, the corpus is saved in that folder; `force` lets it replace another
    there. Of a corpus, `where` selects a part without reading it again.
    """
    if output is not None:
        check_place(Path(output), force)
    with open_workspace(options) as workspace:
        settings = text_settings(source, options, None)
        collection = read_collection([source], settings, workspace, fields=None, id_field=id_field)
        corpus = Corpus(collection, collection.cache.folder)
        del collection
        if output is not None:
            with workspace.progress.stage("Saving"):
                corpus.save_with(Path(output), workspace)
    if output is not None and force:  # it may have been read from the very files that it replaces
        gc.collect()
        remove_old_data(Path(output))
    return corpus


def _with_only_its_text(text: KeptText, workspace: Workspace) -> KeptText:
    """A selection must not take the rest of its corpus with it."""
    text = text.with_only_its_files()
    if text.records.positions.lengths.sum() == text.records.text.size:
        return text
    return text.compacted(workspace.spool())


def _use_index(collection: Collection, workspace: Workspace) -> tuple[Array, Array]:
    """The arrays of a `UseIndex`."""

    def words_in(block: slice) -> Array:
        is_used = np.zeros(collection.words.size + 1, np.bool_)
        is_used[collection.tokens(block.start, block.stop)] = True
        return np.flatnonzero(is_used[:-1]).astype(np.int32)

    by_block = list(workspace.local(words_in, ((block,) for block in spans(collection.size, INDEXED_BLOCK))))
    counts = np.zeros(collection.words.size, np.int64)
    for words in by_block:
        counts[words] += 1
    starts = starts_of(counts)
    blocks, cursors = np.empty(starts[-1], np.int32), starts[:-1].copy()
    for number, words in enumerate(by_block):
        blocks[cursors[words]] = number
        cursors[words] += 1
    return starts.astype(np.int64), blocks
