"""Long work, in the background. The page asks again until it is done, and may cancel it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import popvec
from popvec.runtime.progress import Listener

T = TypeVar("T")

_KEPT = 24  # finished pieces of work, so that Back and the links to save need none again
_MOST_RUNNING = 4


class CancelledError(popvec.PopvecError):
    """The user has stopped the work."""


class Work(Generic[T]):
    """A function that runs in a thread, and takes the listener for its progress."""

    def __init__(self, function: Callable[[Listener], T]) -> None:
        self.progress: dict[str, object] = {"stage": "Starting", "share": None}
        self.is_cancelled = False
        self._done = threading.Event()
        self._result: T
        self._failure: Exception | None = None
        threading.Thread(target=self._run, args=[function], daemon=True).start()

    def wait(self, seconds: float | None) -> bool:
        """Whether it is done by then."""
        return self._done.wait(seconds)

    def result(self) -> T:
        """Wait for the result, or raise the failure."""
        self._done.wait()
        if self._failure:
            raise self._failure
        return self._result

    def _listen(self, stage: str, share: float | None) -> None:
        if self.is_cancelled:
            raise CancelledError("The work was cancelled.")
        self.progress = {"stage": stage, "share": share}

    def _run(self, function: Callable[[Listener], T]) -> None:
        try:
            self._result = function(self._listen)
        except Exception as error:  # whoever asks for the result gets it
            self._failure = error
        finally:
            self._done.set()


class Works(Generic[T]):
    """The latest pieces of work, by the question that each answers."""

    def __init__(self) -> None:
        self._by_key: OrderedDict[Hashable, Work[T]] = OrderedDict()
        self._lock = threading.Lock()

    def find_or_begin(self, key: Hashable, function: Callable[[Listener], T]) -> Work[T]:
        """Pages that were left may still have work running, so the oldest of too many is cancelled."""
        with self._lock:
            if key not in self._by_key or self._by_key[key].is_cancelled:
                self._by_key[key] = Work(function)
            self._by_key.move_to_end(key)
            for work in [work for work in self._by_key.values() if not work.wait(0)][:-_MOST_RUNNING]:
                work.is_cancelled = True
            if len(self._by_key) > _KEPT:
                self._by_key.popitem(last=False)
            return self._by_key[key]

    def cancel(self, key: Hashable) -> None:
        """It stops when it next reports its progress."""
        with self._lock:
            if key in self._by_key:
                self._by_key.pop(key).is_cancelled = True
