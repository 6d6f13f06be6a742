"""How hot loops are compiled, and the array types that they pass around."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
Ints16 = NDArray[np.int16]
Ints32 = NDArray[np.int32]
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Records = NDArray[Any]  # a structured array

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_REORDER = {"contract", "reassoc", "nsz"}


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and run without the GIL.

    Numba's cache does not notice a change to a kernel or constant in another file: after
    one, delete the callers' `__pycache__`.
    """
    return cast(F, numba.njit(**_OPTIONS)(function))


def inner_kernel(function: F) -> F:
    """A kernel that only other kernels call, and that makes no array.

    It counts no references to its arguments, which can cost more than its work, and compiles
    faster for having no entry from Python.
    """
    return cast(F, numba.njit(**_INNER, fastmath=_REORDER)(function))


def float_kernel(function: F) -> F:
    """A kernel whose floating-point sums may be fused and reordered, so that they vectorise."""
    return cast(F, numba.njit(fastmath=_REORDER, **_OPTIONS)(function))
