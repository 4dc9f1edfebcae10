"""Notices and progress. The library is silent unless it is asked, or logging is set up."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

log = logging.getLogger("popvec")
log.addHandler(logging.NullHandler())

Advance = Callable[[float], None]
T = TypeVar("T")


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Note: {record.getMessage()}", file=sys.stderr)


@contextmanager
def notices_shown() -> Iterator[None]:
    """Print notices on standard error while this lasts."""
    if any(isinstance(handler, _StandardError) for handler in log.handlers):
        yield
        return
    handler, level = _StandardError(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def advancing(results: Iterable[T], advance: Advance) -> Iterator[T]:
    for result in results:
        advance(1)
        yield result


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(items: list[str], most: int = 5) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


@dataclass(frozen=True)
class Report:
    """What the job that made a model met on the way."""

    notices: tuple[str, ...]
    seconds: Mapping[str, float]  # by stage
    tokens_read: int = 0
    empty_records: int = 0
    skipped_long_words: int = 0
    spilled_bytes: int = 0
    losses: tuple[float, ...] = ()  # of each epoch of training


class Progress:
    """The stages and notices of one job."""

    def __init__(self, shown: bool = False) -> None:
        self.shown = shown
        self.seconds: dict[str, float] = {}
        self.notices: list[str] = []
        self.losses: list[float] = []
        self.status = ""  # shown beside the bar

    def epoch(self, loss: float, epochs: int) -> None:
        self.losses.append(float(loss))
        if self.shown:
            print(f"Epoch {len(self.losses)} of {epochs}: loss {loss:.4f}", file=sys.stderr)

    def notice(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)
            log.warning(message)

    @contextmanager
    def stage(self, name: str, total: float | None = None) -> Iterator[Advance]:
        """Time a stage. The caller reports each amount done, out of `total` if that is known."""
        start, self.status = time.perf_counter(), ""
        if self.shown and sys.stderr.isatty():
            with _bar(name, total, lambda: self.status) as advance:
                yield advance
        else:
            yield lambda _: None
        seconds = time.perf_counter() - start
        self.seconds[name] = self.seconds.get(name, 0.0) + seconds
        if self.shown:
            print(f"{name:<12}{seconds:6.1f} s", file=sys.stderr)


class Unheard(Progress):
    """For a job within a job, whose notices would be about text or settings that the user never gave."""

    def notice(self, message: str) -> None:
        pass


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
