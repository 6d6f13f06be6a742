"""Runs tasks on a Dask cluster whose workers see the same files."""

import io
import os
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client

from trackgen.alignment.assembly import Assembly
from trackgen.ancestors.method import Method
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.errors import InputError

_LARGE = 1 << 20  # bytes


@contextmanager
def dask_executor(address: str, scratch: Path) -> Iterator[Executor]:
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield _Sharing(client.get_executor(pure=False), scratch)


class _Sharing(Executor):
    """What many tasks have in common goes once through a file, not through the scheduler."""

    def __init__(self, executor: Executor, scratch: Path) -> None:
        self._executor, self._scratch = executor, scratch
        self._stored: dict[int, tuple[str, object]] = {}  # holding an object keeps its id its own

    def submit(
        self, function: Callable[..., Any], /, *arguments: Any, **options: Any
    ) -> Future[Any]:
        task = io.BytesIO()
        pickler = _Pickler(task, pickle.HIGHEST_PROTOCOL)
        pickler.store = self._store
        pickler.dump((function, arguments, options))
        return self._executor.submit(_run, task.getvalue())

    def _store(self, value: object) -> str:
        if id(value) not in self._stored:
            path = self._scratch / f"{os.urandom(8).hex()}.pickle"
            with path.open("wb") as handle:
                pickle.dump(value, handle, pickle.HIGHEST_PROTOCOL)
            self._stored[id(value)] = str(path), value
        return self._stored[id(value)][0]


class _Pickler(pickle.Pickler):
    store: Callable[[object], str]

    def persistent_id(self, value: object) -> str | None:
        large = isinstance(value, np.ndarray) and value.nbytes > _LARGE
        shared = large or isinstance(value, Reconstruction | Method | Assembly)
        return self.store(value) if shared else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, path: str) -> Any:
        return _load(path)


@lru_cache(maxsize=16)
def _load(path: str) -> Any:
    with Path(path).open("rb") as handle:
        return pickle.load(handle)


def _run(task: bytes) -> Any:
    function, arguments, options = _Unpickler(io.BytesIO(task)).load()
    return function(*arguments, **options)
