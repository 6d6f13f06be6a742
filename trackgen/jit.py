"""How hot loops are compiled, and the array types that they pass around."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from trackgen.jit_cache import KernelCache

Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
Ints16 = NDArray[np.int16]
Ints32 = NDArray[np.int32]
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Records = NDArray[Any]  # a structured array

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_REORDER = {"contract", "reassoc", "nsz"}


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    return cast(F, _cached(numba.njit(**_OPTIONS)(function)))


def float_kernel(function: F) -> F:
    """A kernel whose floating-point sums may be fused and reordered, so that they vectorise."""
    return cast(F, _cached(numba.njit(fastmath=_REORDER, **_OPTIONS)(function)))


def inner_kernel(function: F) -> F:
    """A kernel that only other kernels call, and that makes no array.

    It counts no references to its arguments, which can cost more than its work, and compiles
    faster for having no entry from Python.
    """
    bare = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(F, numba.njit(fastmath=_REORDER, **bare, **_OPTIONS)(function))


def _cached(dispatcher: Any) -> Any:
    dispatcher._cache = KernelCache(dispatcher)
    return dispatcher
