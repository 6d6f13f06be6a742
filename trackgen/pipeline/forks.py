"""Runs tasks in forked copies of this process, for work that holds the GIL too much for threads."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

_inherited: Sequence[object] = ()  # set in workers only


@contextmanager
def forked(workers: int, inherited: Sequence[object]) -> Iterator[Executor]:
    """A task's first argument must be one of `inherited`, which are never copied or pickled."""
    context = multiprocessing.get_context("fork")
    try:
        with ProcessPoolExecutor(workers, context, _start, (inherited,)) as pool:
            yield _Inheriting(pool, inherited)
    except BrokenProcessPool:
        raise OSError(
            "a worker was killed, perhaps for want of memory: try fewer --threads"
        ) from None


class _Inheriting(Executor):
    def __init__(self, pool: Executor, inherited: Sequence[object]) -> None:
        self._pool, self._numbers = pool, {id(each): n for n, each in enumerate(inherited)}

    def submit(
        self, function: Callable[..., Any], /, *arguments: Any, **options: Any
    ) -> Future[Any]:
        number = self._numbers[id(arguments[0])]
        return self._pool.submit(_run, function, number, *arguments[1:], **options)


def _start(inherited: Sequence[object]) -> None:
    global _inherited
    _inherited = inherited
    # The parent answers signals. If it is killed, an orphan would keep the output locked.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(function: Callable[..., Any], number: int, *arguments: Any, **options: Any) -> Any:
    return function(_inherited[number], *arguments, **options)
