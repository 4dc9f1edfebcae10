"""A workspace on Dask distributed. Results stay on the workers, which remake those that are lost."""

import logging
import operator
import tempfile
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from popvec.base.errors import ResourceError, require
from popvec.base.held import Held, InMemory
from popvec.base.memory import LEAST, Budget, format_size
from popvec.base.workspace import Task, Workspace

T = TypeVar("T")

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
_REMEDY = "Check that `dask scheduler` and `dask worker` run, with the same popvec, Dask and Python as here."


class OnWorker(Held[T]):
    def __init__(self, future: Any) -> None:
        self.future = future

    def get(self) -> T:
        return _result(self.future).get()


class ClusterWorkspace(Workspace):
    remote = True

    def connect(self, address: str, memory_was_given: bool) -> None:
        """Join a scheduler or, with "local", start a worker process for each thread."""
        distributed, dask = require("distributed", "cluster"), require("dask", "cluster")
        self._opened = stack = ExitStack()
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")  # see `share`
        stack.enter_context(dask.config.set({"distributed.worker.profile.enabled": False}))
        try:
            scheduler = stack.enter_context(self._start_workers(distributed)) if address == "local" else address
            self._client = stack.enter_context(
                distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            )
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise ResourceError(f"Cannot use the cluster at {address}: {error}. {_REMEDY}") from error
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        self.lanes = sum(worker["nthreads"] for worker in workers)
        # Half of a worker's memory is left for the results that it keeps.
        share = min((worker["memory_limit"] or self.budget.cap) // (2 * worker["nthreads"]) for worker in workers)
        self.task_budget = Budget(max(LEAST, min(share, self.budget.cap) if memory_was_given else share))

    def _start_workers(self, distributed: Any) -> Any:
        share = self.budget.cap // (self.wanted_threads + 1)
        if share < 2 * LEAST:
            least = format_size(2 * LEAST * (self.wanted_threads + 1))
            raise ResourceError(
                f"A local cluster of {self.wanted_threads} workers needs --memory {least}, or fewer --threads."
            )
        self.budget = Budget(share)
        return distributed.LocalCluster(
            n_workers=self.wanted_threads,
            threads_per_worker=1,
            memory_limit=share,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=self._opened.enter_context(
                tempfile.TemporaryDirectory(prefix="popvec-", dir=self.temp_dir)
            ),
            silence_logs=logging.CRITICAL,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            # Dask's default makes malloc hand memory back at once, and touching it afresh is slow.
            env={"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)},
        )

    def __exit__(self, *failure: object) -> None:
        super().__exit__(*failure)
        if hasattr(self, "_opened"):
            self._opened.close()

    def run(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        return map(_result, self._ahead(self._submit(function, *task) for task in tasks))

    def keep(
        self, function: Callable[..., tuple[Sequence[Any], T]], tasks: Iterable[Task]
    ) -> Iterator[tuple[list[Held[Any]], T]]:
        wholes = (self._submit(function, *task) for task in tasks)
        for whole, summary in self._ahead((whole, self._submit(_summary, whole)) for whole in wholes):
            count, result = _result(summary)
            parts = self._client.map(_part, range(count), whole=whole, pure=False, priority=1)
            yield [OnWorker(part) for part in parts], result

    def share(self, value: T) -> Held[T]:
        # Unlike scattered data, a task's argument stays with the scheduler, and so outlives any worker.
        return OnWorker(self._submit(operator.call, InMemory, value))

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        needed: list[Any] = []
        call = _Call(function, _with_places(arguments, needed))
        return self._client.submit(call, *needed, pure=False, key=f"{function.__name__}-{uuid.uuid4().hex}")

    def _ahead(self, submitted: Iterable[T]) -> Iterator[T]:
        waiting: deque[T] = deque()
        for item in submitted:
            waiting.append(item)
            if len(waiting) > 4 * self.lanes:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()


class _Place(int):
    """Stands in a call's arguments for one of the results that the call needs."""


class _Call:
    """A task's function and arguments as one object, so that Dask does not look inside or rebuild them."""

    def __init__(self, function: Callable[..., Any], arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __call__(self, *needed: Any) -> Any:
        return self.function(*_mapped(self.arguments, lambda item: needed[item] if isinstance(item, _Place) else item))


def _with_places(arguments: Any, needed: list[Any]) -> Any:
    from distributed import Future

    def place(item: Any) -> Any:
        if not isinstance(item, OnWorker | Future):
            return item
        needed.append(item.future if isinstance(item, OnWorker) else item)
        return _Place(len(needed) - 1)

    return _mapped(arguments, place)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if not isinstance(value, list | tuple):
        return change(value)
    items = [_mapped(item, change) for item in value]
    return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)


def _summary(whole: tuple[Sequence[Any], T]) -> tuple[int, T]:
    return len(whole[0]), whole[1]


def _part(number: int, whole: tuple[Sequence[T], Any]) -> Held[T]:
    return InMemory(whole[0][number])


def _result(future: Any) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        return future.result()
    except (KilledWorker, CancelledError, CommClosedError, ImportError) as error:
        raise ResourceError(f"The cluster failed: {error} {_REMEDY} Workers that die may need more memory.") from error
