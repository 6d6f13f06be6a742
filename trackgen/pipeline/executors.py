"""Where shards and tracks are computed: on threads here, or on a Dask cluster."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from trackgen.errors import InputError

MAX_THREADS = 1024


class Threads(ThreadPoolExecutor):
    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.count = count


def without_gil(executor: Executor, jobs: Sequence[object]) -> AbstractContextManager[Executor]:
    """Processes in place of our own threads, where forking is safe. Tasks start with their job."""
    if not isinstance(executor, Threads) or executor.count == 1 or sys.platform != "linux":
        return nullcontext(executor)
    from multiprocessing import current_process

    from trackgen.pipeline.forks import forked

    return nullcontext(executor) if current_process().daemon else forked(executor.count, jobs)


def thread_count(threads: int | None) -> int:
    """By default, the cores that this process may use: a Slurm job has only some of a node's."""
    if threads is None:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    if not 1 <= threads <= MAX_THREADS:
        raise InputError(f"--threads must be from 1 to {MAX_THREADS}")
    return threads


@contextmanager
def open_executor(threads: int, scheduler: str | None, scratch: Path) -> Iterator[Executor]:
    """Work that has not started is dropped on the way out."""
    if scheduler is None:
        pool = Threads(threads)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        from trackgen.pipeline.dask import dask_executor
    except ModuleNotFoundError:
        raise InputError(
            "--scheduler needs Dask: install trackgen with its extra, [dask]"
        ) from None
    with dask_executor(scheduler, scratch) as executor:
        yield executor
