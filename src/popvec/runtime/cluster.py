"""A workspace on Dask distributed. Results stay on the workers, which remake those that are lost."""

import logging
import operator
import os
import tempfile
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from popvec.options.errors import ResourceError, require
from popvec.options.notices import warn
from popvec.options.wording import naming_flags, option, uses_flags
from popvec.runtime.held import Held, InMemory
from popvec.runtime.memory import LEAST, Budget, format_size
from popvec.runtime.workspace import Task, Workspace

T = TypeVar("T")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60  # the longest wait for a worker, at the start or after the last one has died
_CHECK_SECONDS = 2  # between looks at the workers, while a result is awaited
_WORKER_ENVIRONMENT = {
    # Dask's default makes malloc hand memory back at once, and touching it afresh is slow.
    "MALLOC_TRIM_THRESHOLD_": 2**27,
    "MALLOC_MMAP_THRESHOLD_": 2**25,
}
_REMEDY = "Check that `dask scheduler` and `dask worker` run, with the same popvec, Dask and Python as here."


class OnWorker(Held[T]):
    """A result that stays on a Dask worker until it is asked for."""

    def __init__(self, future: Any) -> None:
        self.future = future

    def get(self) -> T:
        """Wait for the result, and fetch it."""
        return _result(self.future).get()


class ClusterWorkspace(Workspace):
    """A workspace whose `run`, `keep` and `share` use a cluster's workers. Call `connect` first."""

    remote = True

    def connect(self, address: str, memory_was_given: bool) -> None:
        """Join a scheduler or, with "local", start a worker process for each thread."""
        distributed = require("distributed", "cluster")
        dask = require("dask", "cluster")
        self._opened = stack = ExitStack()
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")  # see `share`
        stack.enter_context(dask.config.set({"distributed.worker.profile.enabled": False}))
        try:
            scheduler = address
            if address == "local":
                stack.enter_context(_worker_environment(dask))
                scheduler = stack.enter_context(self._start_workers(distributed))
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
        if memory_was_given:
            share = min(share, self.budget.cap)
        self.task_budget = Budget(max(LEAST, share))

    def _start_workers(self, distributed: Any) -> Any:
        share = self.budget.cap // (self.wanted_threads + 1)
        if share < 2 * LEAST:
            least = format_size(2 * LEAST * (self.wanted_threads + 1))
            raise ResourceError(
                f"A local cluster of {self.wanted_threads} workers needs {option('memory', least)}, or fewer "
                f"{option('threads')}."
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
        )

    def __exit__(self, *failure: object) -> None:
        super().__exit__(*failure)
        if hasattr(self, "_opened"):
            self._opened.close()

    def run(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        """Run tasks on the workers, and yield their results in order."""
        return map(_result, self._ahead(self._submit(function, *task) for task in tasks))

    def keep(
        self, function: Callable[..., tuple[Sequence[Any], T]], tasks: Iterable[Task]
    ) -> Iterator[tuple[list[Held[Any]], T]]:
        """Like `run`, but each task's large parts stay on the workers, and only its summary comes back."""
        wholes = (self._submit(function, *task) for task in tasks)
        for whole, summary in self._ahead((whole, self._submit(_summary, whole)) for whole in wholes):
            count, result = _result(summary)
            parts = self._client.map(_part, range(count), whole=whole, pure=False, priority=1)
            yield [OnWorker(part) for part in parts], result

    def for_many_passes(self, size: int) -> Workspace:
        """Every pass on the workers sends them a dense factor, which pays only if they have more cores than we do."""
        if self.lanes > self.threads or size > self.budget.kept:
            return self
        return self._opened.enter_context(Workspace(self.threads, self.budget, self.temp_dir, self.progress))

    def share(self, value: T) -> Held[T]:
        """Send an argument that many tasks need to the cluster, once."""
        # Unlike scattered data, a task's argument stays with the scheduler, and so outlives any worker.
        return OnWorker(self._submit(operator.call, InMemory, value))

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        needed: list[Any] = []
        call = _Call(function, _with_places(arguments, needed))
        return self._client.submit(call, *needed, pure=False, key=f"{function.__name__}-{uuid.uuid4().hex}")

    def _ahead(self, submitted: Iterable[T]) -> Iterator[T]:
        """Yield the items late, so that several tasks for each lane are submitted before one is awaited."""
        waiting: deque[T] = deque()
        for item in submitted:
            waiting.append(item)
            if len(waiting) > 4 * self.lanes:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()


@contextmanager
def _worker_environment(dask: Any) -> Iterator[None]:
    """malloc reads its settings as a process starts, so Dask puts them in our own environment. This restores that."""
    key = "distributed.nanny.pre-spawn-environ"
    variables = dask.config.get(key) | _WORKER_ENVIRONMENT
    before = {name: os.environ.get(name) for name in (*variables, "PYTHONHASHSEED")}
    try:
        with dask.config.set({key: variables}):
            yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


class _Place(int):
    """Stands in a call's arguments for one of the results that the call needs."""


class _Call:
    """A task's function and arguments as one object, so that Dask does not look inside or rebuild them."""

    def __init__(self, function: Callable[..., Any], arguments: Any) -> None:
        self.function = function
        self.arguments = arguments
        self.uses_flags = uses_flags()

    def __call__(self, *needed: Any) -> Any:
        def filled_in(item: Any) -> Any:
            if isinstance(item, _Place):
                return needed[item]
            return item

        with naming_flags(self.uses_flags):
            return self.function(*_mapped(self.arguments, filled_in))


def _with_places(arguments: Any, needed: list[Any]) -> Any:
    """The arguments with a `_Place` for each result of another task. Its future is added to `needed`."""
    from distributed import Future

    def place(item: Any) -> Any:
        if isinstance(item, OnWorker):
            item = item.future
        if not isinstance(item, Future):
            return item
        needed.append(item)
        return _Place(len(needed) - 1)

    return _mapped(arguments, place)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Apply `change` to each item of nested lists and tuples."""
    if not isinstance(value, list | tuple):
        return change(value)
    items = [_mapped(item, change) for item in value]
    if hasattr(value, "_fields"):  # a named tuple
        return type(value)(*items)
    return type(value)(items)


def _summary(whole: tuple[Sequence[Any], T]) -> tuple[int, T]:
    return len(whole[0]), whole[1]


def _part(number: int, whole: tuple[Sequence[T], Any]) -> Held[T]:
    return InMemory(whole[0][number])


def _result(future: Any) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        while True:
            with suppress(TimeoutError):
                return future.result(timeout=_CHECK_SECONDS)
            if future.done():  # so the timeout was the task's own
                return future.result()
            _wait_for_a_worker(future.client)
    except (KilledWorker, CancelledError, CommClosedError, ImportError) as error:
        raise ResourceError(f"The cluster failed: {error} {_REMEDY} Workers that die may need more memory.") from error


def _wait_for_a_worker(client: Any) -> None:
    if client.nthreads():
        return
    warn(f"The cluster has no worker left. Waiting {_WORKER_SECONDS} seconds for another.")
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise ResourceError(
            f"The cluster has had no worker for {_WORKER_SECONDS} seconds, so the job was given up. "
            f"{_REMEDY} Workers that die may need more memory."
        ) from None
