"""Named arrays in one scratch file, of which any part of any row can be read alone.

Parts are read, not mapped, so that a pass over many shards does not keep them in memory.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def read_into(descriptor: int, out: NDArray[Any], offset: int) -> None:
    view = out.reshape(-1).view(np.uint8).data
    while view:
        count = os.preadv(descriptor, [view], offset)
        if not count:
            raise OSError("a scratch file of this build is cut short")
        view, offset = view[count:], offset + count


@dataclass(frozen=True, eq=False)
class HeldBundle:
    """The same, for arrays that stay in memory. Parts are views, and must not be changed."""

    arrays: Mapping[str, NDArray[Any]]

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]]) -> "HeldBundle":
        return cls({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    def read(self, name: str) -> NDArray[Any]:
        return self.arrays[name]

    def read_part(self, name: str, row: int, start: int, end: int) -> NDArray[Any]:
        array = self.arrays[name]
        offset = row * array.shape[-1]
        return array.reshape(-1)[offset + start : offset + end]


@dataclass(frozen=True)
class Bundle:
    path: Path
    entries: dict[str, tuple[str, list[int], int]]  # type, shape and offset

    @classmethod
    def write(cls, path: Path, arrays: Mapping[str, NDArray[Any]]) -> "Bundle":
        """The file appears under its name only when it is whole."""
        entries, partial = {}, path.with_name(f"{path.name}.{os.urandom(4).hex()}.part")
        with partial.open("wb") as handle:
            for name, array in arrays.items():
                entries[name] = (array.dtype.str, list(array.shape), handle.tell())
                handle.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
            table = json.dumps(entries).encode()
            handle.write(table + len(table).to_bytes(8, "little"))
        partial.replace(path)
        return cls(path, entries)

    @classmethod
    def open(cls, path: Path) -> "Bundle":
        with path.open("rb") as handle:
            handle.seek(-8, os.SEEK_END)
            size = int.from_bytes(handle.read(8), "little")
            handle.seek(-8 - size, os.SEEK_END)
            return cls(path, json.loads(handle.read(size)))

    def read(self, name: str) -> NDArray[Any]:
        return self.read_part(name, 0, 0, int(np.prod(self.entries[name][1]))).reshape(
            self.entries[name][1]
        )

    def read_part(self, name: str, row: int, start: int, end: int) -> NDArray[Any]:
        dtype, shape, offset = self.entries[name]
        out = np.empty(end - start, dtype)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            read_into(descriptor, out, offset + (row * shape[-1] + start) * out.itemsize)
        finally:
            os.close(descriptor)
        return out
