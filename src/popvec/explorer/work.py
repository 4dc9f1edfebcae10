"""Work in the background. A page asks again until it is done, and it stops when no page wants it any more."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from typing import Any, Generic, TypeVar

from popvec.runtime.cancelling import CancelledError, only_while, stop_if_cancelled
from popvec.runtime.progress import Listener

T = TypeVar("T")

_POLL = 0.3  # seconds before a page that will ask again is told of the progress
_GIVEN_UP = 15  # seconds without a question, after which a page is taken to have been closed
_STILL_THERE = 1  # seconds, within which a page that waits asks again


class Latest:
    """The latest few things that were made, each made once however many threads ask for it."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, list[Any]]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T], is_usable: Callable[[T], bool] = lambda _: True) -> T:
        """What is kept under the key, or else a new one."""
        with self._lock:
            making, held = self._slots.setdefault(key, (threading.Lock(), []))
            self._slots.move_to_end(key)
            if len(self._slots) > self._most:
                self._slots.popitem(last=False)
        with making:
            if not held or not is_usable(held[0]):
                held[:] = [make()]
            return held[0]


class Work(Generic[T]):
    """A function that runs in a thread, and takes the listener for its progress. With `turns`, it waits for one."""

    def __init__(self, function: Callable[[Listener], T], page: str, turns: threading.Semaphore | None = None) -> None:
        self.progress: dict[str, object] = {"stage": "Starting", "share": None}
        self._last_asked, self._patience = {page: time.monotonic()}, _GIVEN_UP
        self._done = threading.Event()
        self._result: T
        self._failure: Exception | None = None
        threading.Thread(target=self._run, args=[function, turns], daemon=True).start()

    @property
    def is_cancelled(self) -> bool:
        """Whether it was stopped before its end."""
        return isinstance(self._failure, CancelledError)

    def wait(self, page: str) -> bool:
        """Wait a moment on behalf of a page, and say whether it is done."""
        self._last_asked[page] = time.monotonic()
        return self._done.wait(_POLL) and not self.is_cancelled

    def leave(self, page: str) -> None:
        """That page no longer wants it. Unless another is waiting for it at this moment, it stops."""
        self._last_asked.pop(page, None)
        self._patience = _STILL_THERE

    def result(self) -> T:
        """Of work that is done; or its failure is raised."""
        if self._failure:
            raise self._failure
        return self._result

    def _is_wanted(self) -> bool:
        return max(list(self._last_asked.values()), default=-math.inf) >= time.monotonic() - self._patience

    def _listen(self, stage: str, share: float | None) -> None:
        stop_if_cancelled()
        self.progress = {"stage": stage, "share": share}

    def _run(self, function: Callable[[Listener], T], turns: threading.Semaphore | None) -> None:
        try:
            with only_while(self._is_wanted), ExitStack() as turn:
                if turns:
                    while not turns.acquire(timeout=_POLL):
                        self._listen("Waiting for other studies", None)
                    turn.callback(turns.release)
                self._result = function(self._listen)
        except Exception as error:  # whoever asks for the result gets it
            self._failure = error
        finally:
            self._done.set()
