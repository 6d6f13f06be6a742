"""The two indexes of a BBI file: a B+ tree of names and an R tree of loci.

Both are written root first, at the file's current position, with no padding.
"""

import struct
from collections.abc import Iterable
from itertools import pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from trackgen.formats.bbi.sections import records
from trackgen.jit import Ints, Records

_FAN = 256
_NODE = struct.Struct("<BxH")
_BOUNDS = [(name, "<u4") for name in ("first_contig", "start", "last_contig", "end")]
_R_BRANCH = np.dtype([*_BOUNDS, ("offset", "<u8")])
_R_LEAF = np.dtype([*_BOUNDS, ("offset", "<u8"), ("size", "<u8")])


class _Level:
    """One level of a tree, whose place in the file is known before its items are."""

    def __init__(self, offset: int, count: int, item_size: int, is_leaf: bool) -> None:
        self._count, self._item_size, self._is_leaf = count, item_size, is_leaf
        self._written, self._position = 0, offset
        nodes = -(-count // _FAN)
        self.node_offsets = offset + np.arange(nodes) * (_NODE.size + _FAN * item_size)
        self.end = offset + nodes * _NODE.size + count * item_size

    def write(self, out: IO[bytes], items: Records) -> None:
        data, pieces, size = items.view(np.uint8).data, [], self._item_size
        while data:
            if not self._written % _FAN:
                pieces.append(_NODE.pack(self._is_leaf, min(_FAN, self._count - self._written)))
            count = min(_FAN - self._written % _FAN, len(data) // size)
            pieces.append(data[: count * size].tobytes())
            data, self._written = data[count * size :], self._written + count
        out.seek(self._position)
        self._position += out.write(b"".join(pieces))


def _levels(offset: int, count: int, leaf_size: int, branch_size: int) -> list[_Level]:
    """Leaves first."""
    counts, levels = [count], list[_Level]()
    while counts[-1] > _FAN:
        counts.append(-(-counts[-1] // _FAN))
    for height in reversed(range(len(counts))):
        size = branch_size if height else leaf_size
        levels.insert(0, _Level(offset, counts[height], size, not height))
        offset = levels[0].end
    return levels


def write_name_tree(
    out: IO[bytes], dtype: np.dtype[Any], count: int, items: Iterable[Records]
) -> None:
    """`items` come in sorted batches; their first field is the string `key`."""
    width = dtype["key"].itemsize
    branch = np.dtype([("key", dtype["key"]), ("offset", "<u8")])
    out.write(struct.pack("<4IQ8x", 0x78CA8C91, _FAN, width, dtype.itemsize - width, count))
    levels = _levels(out.tell(), count, dtype.itemsize, branch.itemsize)
    firsts, done = [], 0
    for batch in items:
        levels[0].write(out, batch)
        firsts.append(batch["key"][-done % _FAN :: _FAN].copy())
        done += len(batch)
    keys = np.concatenate(firsts)
    for below, level in pairwise(levels):
        level.write(out, records(branch, keys, below.node_offsets))
        keys = keys[::_FAN]
    out.seek(levels[0].end)


def write_locus_tree(out: IO[bytes], start: Ints, end: Ints, offsets: Ints, sizes: Ints) -> None:
    """Of the sections that were just written, sorted by `start`."""
    bounds = _split(start[0], end.max())
    out.write(struct.pack("<2IQ4IQI4x", 0x2468ACE0, _FAN, len(start), *bounds, out.tell(), 1))
    levels = _levels(out.tell(), len(start), _R_LEAF.itemsize, _R_BRANCH.itemsize)
    levels[0].write(out, records(_R_LEAF, *_split(start, end), offsets, sizes))
    for below, level in pairwise(levels):
        # A long item may end after those that follow it.
        start, end = start[::_FAN], np.maximum.reduceat(end, np.arange(0, len(end), _FAN))
        level.write(out, records(_R_BRANCH, *_split(start, end), below.node_offsets))
    out.seek(levels[0].end)


def _split(start: NDArray[Any], end: NDArray[Any]) -> list[NDArray[Any]]:
    return [start >> 32, start & 0xFFFFFFFF, end >> 32, end & 0xFFFFFFFF]
