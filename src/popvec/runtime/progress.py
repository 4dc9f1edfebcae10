"""The stages and notices of a job. The library shows progress only if it is asked to."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from popvec.options.notices import is_interactive, say, warn

_SECONDS_BETWEEN_CALLS = 0.1

Advance = Callable[[float], None]
Listener = Callable[[str, float | None], object]  # told a stage, and the share of it that is done if that is known
T = TypeVar("T")


def advancing(results: Iterable[T], advance: Advance) -> Iterator[T]:
    """Pass results on, reporting each as one step."""
    for result in results:
        advance(1)
        yield result


@dataclass(frozen=True)
class Report:
    """The notices, stage times and counts of the job that made a model."""

    notices: tuple[str, ...]
    seconds: Mapping[str, float]  # by stage
    read_as: Mapping[str, int]  # how many files were read in each way
    tokens_read: int = 0
    empty_records: int = 0
    skipped_long_words: int = 0
    spilled_bytes: int = 0
    losses: tuple[float, ...] = ()  # of each epoch of training
    cosine_to_old: float | None = None  # after an update or a refit: the mean, over the commonest words


class Progress:
    """The stages and notices of one job."""

    def __init__(self, shown: bool = False, listener: Listener | None = None) -> None:
        self.shown = shown
        self.listener = listener
        self.seconds: dict[str, float] = {}
        self.notices: list[str] = []
        self.read_as = Counter[str]()
        self.losses: list[float] = []
        self.status = ""  # shown beside the bar

    def epoch(self, loss: float, epochs: int) -> None:
        """Record the loss of an epoch of training."""
        self.losses.append(float(loss))
        if self.shown:
            say(f"Epoch {len(self.losses)} of {epochs}: loss {loss:.4f}")

    def notice(self, message: str) -> None:
        """Tell the user something, once."""
        if message not in self.notices:
            self.notices.append(message)
            warn(message)

    @contextmanager
    def stage(self, name: str, total: float | None = None) -> Iterator[Advance]:
        """Time a stage. The caller reports each amount done, out of `total` if that is known."""
        start = time.perf_counter()
        self.status = ""
        if self.shown and is_interactive():
            with _bar(name, total, lambda: self.status) as advance:
                yield advance
        elif self.listener:
            yield _telling(self.listener, name, total)
            self.listener(name, 1.0)
        else:
            yield lambda _: None
        seconds = time.perf_counter() - start
        self.seconds[name] = self.seconds.get(name, 0.0) + seconds
        if self.shown:
            say(f"{name:<12}{seconds:6.1f} s")


class NoProgress(Progress):
    """For a job within a job, whose notices would be about text or settings that the user never gave."""

    def notice(self, message: str) -> None:
        """Drop the notice."""


def _telling(listener: Listener, name: str, total: float | None) -> Advance:
    done, told_at = 0.0, 0.0

    def advance(amount: float) -> None:
        nonlocal done, told_at
        done += amount
        if time.monotonic() > told_at + _SECONDS_BETWEEN_CALLS:
            told_at = time.monotonic()
            listener(name, min(done / total, 1.0) if total else None)

    advance(0)
    return advance


@contextmanager
def _bar(name: str, total: float | None, status: Callable[[], str]) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    columns = (
        f"{name:<11}",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        "{task.description}",
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as display:
        task = display.add_task("", total=total)
        yield lambda amount: display.update(task, advance=amount, description=status())
