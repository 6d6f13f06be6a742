"""Keeps compiled kernels on disk, in place of Numba's own cache.

That one loads the whole compiler and SciPy before its first kernel, which takes longer than a
small build. It also misses a change to a kernel or constant in another file, and its numbered
files can be mixed up by workers that start together. Here a file is named by all that went into it.
This leans on Numba's internals, so pyproject.toml holds Numba to versions that were tested.
"""

import hashlib
import logging
import os
import pickle
import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_LAYOUT = 1  # of a stored kernel


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        """None makes Numba compile."""
        try:
            stored = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce()
            return None
        rtsys.initialize(context)
        symbols, bitcode, *parts = stored
        context.codegen()._engine._defined_symbols.update(symbols)
        result = numba.core.compiler.CompileResult._rebuild(context, *parts)
        # Parsing it would be half the time of loading, and only a caller being compiled needs it.
        result.library._get_module_for_linking = partial(llvm.parse_bitcode, bitcode)
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        """A cache that cannot be written costs time, and is no reason to fail."""
        with suppress(OSError):
            path = self._path(signature, result.codegen)
            unfinished = path.with_suffix(f".{os.urandom(4).hex()}")
            try:
                unfinished.write_bytes(dumps(_taken_apart(result)))
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        tools = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        facts = repr((_LAYOUT, tools, codegen.magic_tuple(), signature, _fingerprint(self._kernel)))
        function = self._kernel.py_func
        return _folder(function) / f"{function.__name__}.{_digest(facts.encode())}.nbc"


def _taken_apart(result: Any) -> tuple[Any, ...]:
    """Its symbols and bitcode, and then what Numba would store, with an empty module for these."""
    (name, kind, (machine_code, bitcode)), *parts, environments = result._reduce()
    module = result.library._get_module_for_linking()
    values = *module.functions, *module.global_variables
    symbols = [value.name for value in values if not value.is_declaration]
    library = name, kind, (machine_code, llvm.parse_assembly("").as_bitcode())
    # One without constants is never read, and loading it would import much of Numba.
    return symbols, bitcode, library, *parts, [each for each in environments if each.consts]


@cache
def _announce() -> None:
    logging.getLogger("trackgen").info("Compiling for this machine. This happens once.")


_folders: dict[str, Path] = {}


def _folder(function: Any) -> Path:
    """Numba's choice: NUMBA_CACHE_DIR, else beside the source, else the user's cache folder."""
    if function.__module__ not in _folders:
        try:
            locator = CompileResultCacheImpl(function).locator
        except RuntimeError as error:
            raise OSError("no folder can be written") from error
        _folders[function.__module__] = Path(locator.get_cache_path())
    return _folders[function.__module__]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


@cache
def _fingerprint(kernel: Any) -> str:
    """Of a kernel's code and options, and of every kernel and constant that it names."""
    function = kernel.py_func
    options = {
        key: sorted(v) if isinstance(v, set) else v for key, v in kernel.targetoptions.items()
    }
    parts = [function.__module__, function.__qualname__, repr((function.__defaults__, options))]
    codes = [function.__code__]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
        parts.append(repr((code.co_code, code.co_names, constants)))
        named = [function.__globals__.get(name) for name in code.co_names]
        for module in [each for each in named if isinstance(each, ModuleType) and each is not np]:
            named += [vars(module).get(name) for name in code.co_names]
        parts += [_describe(value) for value in named if value is not kernel]
    return _digest("\n".join(parts).encode())


def _describe(value: Any) -> str:
    if isinstance(value, Dispatcher):
        return _fingerprint(value)
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {_digest(value.tobytes())}"
    if isinstance(value, int | float | str | bytes | tuple | np.generic | np.dtype):
        return repr(value)
    return repr(getattr(value, "_fields", ""))
