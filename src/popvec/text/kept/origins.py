"""The files that a kept text was read from, and how they have changed since."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import xxhash

from popvec.options.settings import Settings
from popvec.options.wording import counted, some_of
from popvec.runtime.inputs import note_folder, note_input
from popvec.text.fingerprints import keys_of
from popvec.text.sources.parts import Part

_DEFAULTS = Settings()


class SourceFile(NamedTuple):
    """A file that was read, as it was then."""

    path: str
    size: int
    modified: int
    fingerprint: int | None

    @classmethod
    def of(cls, path: Path) -> "SourceFile":
        """A file as it is now."""
        status = path.stat()
        key = keys_of(Part(path, "text", status.st_size), _DEFAULTS).whole
        return cls(str(path.absolute()), status.st_size, status.st_mtime_ns, key)

    def change(self) -> str | None:
        """What has become of it: "changed", "went" or nothing."""
        try:
            status = Path(self.path).stat()
        except OSError:
            return "went"
        is_untouched = (status.st_size, status.st_mtime_ns) == (self.size, self.modified)
        if is_untouched or SourceFile.of(Path(self.path)).fingerprint == self.fingerprint:
            return None
        return "changed"


class Origins(NamedTuple):
    """`inputs` are the folders and globs that were named, in which more files may appear.

    A file of which `where` took nothing is in `left_out`, as a hash of its path, so that a selection does not name it.
    """

    files: Sequence[SourceFile] = ()
    inputs: Sequence[str] = ()
    left_out: Sequence[int] = ()

    @classmethod
    def joined(cls, parts: Sequence["Origins"]) -> "Origins":
        """Those of several texts together."""
        return cls(*([item for items in kind for item in items] for kind in zip(*parts)))

    def only_of(self, names: Collection[str], metadata: str | None) -> "Origins":
        """Without the files that gave no record. `names` are the values of the records' field `file`."""
        # A name is a file's path as it was typed, with a member's name after that of an archive.
        endings = {Path(name).parts[:length] for name in names for length in range(1, len(Path(name).parts) + 1)}
        endings = {tuple(part for part in ending if part != "..") for ending in endings}
        endings.add(Path(metadata or "").parts[-1:])

        def is_used(file: SourceFile) -> bool:
            parts = Path(file.path).parts
            return any(parts[start:] in endings for start in range(len(parts)))

        unused = [_concealed(file.path) for file in self.files if not is_used(file)]
        return Origins(list(filter(is_used, self.files)), self.inputs, [*self.left_out, *unused])

    def protect(self) -> None:
        """Count the files as inputs, so that no output replaces one and no saved table shows where they lie."""
        for file in self.files:
            note_input(file.path)
        for name in self.inputs or [file.path for file in self.files]:
            note_folder(Path(name))

    def changes(self, present: Iterable[Path]) -> list[str]:
        """A phrase for each kind of change. `present` are the files that the inputs hold now."""
        known = {*self.left_out, *(_concealed(file.path) for file in self.files)}
        changed = [(file.change(), Path(file.path).name) for file in self.files]
        changed += [("came", path.name) for path in present if _concealed(str(path.absolute())) not in known]
        by_kind = {kind: [name for own, name in changed if own == kind] for kind in ("changed", "went", "came")}
        return [
            f"{counted(len(names), 'file')} {kind} ({some_of(names, 3)})" for kind, names in by_kind.items() if names
        ]


def _concealed(path: str) -> int:
    return xxhash.xxh3_64_intdigest(path.encode(errors="replace"))
