"""Where shards and tracks are computed: on threads here, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from trackgen.errors import InputError

MAX_THREADS = 1024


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
        pool = ThreadPoolExecutor(threads)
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
