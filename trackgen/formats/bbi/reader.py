"""Reads the rows of a bigBed as arrays.

pyBigWig makes a tuple and a string of each row, and misses empty rows at a contig's ends.
"""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from isal import isal_zlib

from trackgen.formats.table import Strings
from trackgen.jit import Bytes, Ints, Records, kernel

_BOUNDS = [(name, "<u4") for name in ("contig", "start", "last_contig", "end")]
_SECTION = np.dtype([*_BOUNDS, ("offset", "<u8"), ("size", "<u8")])


class Rows(NamedTuple):
    start: Ints
    end: Ints
    rest: Strings  # the fields after chromEnd, with their tabs

    def take(self, which: Ints) -> "Rows":
        return Rows(self.start[which], self.end[which], self.rest[which])


NO_ROWS = Rows(np.empty(0, np.int64), np.empty(0, np.int64), Strings.of([]))


class BigBedReader:
    """For compressed, little-endian files, as `BbiWriter` makes them. Positions are on one axis,
    on which each contig starts at its origin."""

    def __init__(self, path: Path, origins: Mapping[str, int]) -> None:
        self._path = path
        with path.open("rb") as handle:
            names_at, index_at = struct.unpack("<8xQ8xQ", handle.read(32))
            handle.seek(names_at)
            (width,) = struct.unpack("<8xI", handle.read(12))
            named = np.dtype([("key", f"S{width}"), ("id", "<u4"), ("size", "<u4")])
            contigs = np.concatenate(_leaves(handle, names_at + 32, named, width))
            sections = np.concatenate(_leaves(handle, index_at + 48, _SECTION, 16))
        self._origins = np.empty(len(contigs), np.int64)
        self._origins[contigs["id"]] = [origins[key.decode()] for key in contigs["key"]]
        start = self._origins[sections["contig"]] + sections["start"]
        order = np.argsort(start, kind="stable")
        self._sections, self._start = sections[order], start[order]
        self._end = (self._origins[sections["last_contig"]] + sections["end"])[order]
        self._reach = np.maximum.accumulate(self._end)

    def rows(self, start: Ints, end: Ints) -> Rows:
        """Those that overlap or touch any of some sorted, separate intervals, by start."""
        if not len(start):
            return NO_ROWS
        first = int(np.searchsorted(self._reach, start[0]))
        near = slice(first, np.searchsorted(self._start, end[-1], "right"))
        wanted = self._sections[near][_touching(self._start[near], self._end[near], start, end)]
        data = bytearray()
        with self._path.open("rb") as handle:
            for offset, size in zip(wanted["offset"], wanted["size"], strict=True):
                handle.seek(offset)
                data += isal_zlib.decompress(handle.read(size))
        raw = np.frombuffer(data, np.uint8)
        low, high, *text = _decode(raw, self._origins)
        return Rows(low, high, Strings(raw, *text)).take(_touching(low, high, start, end))


def _touching(low: Ints, high: Ints, start: Ints, end: Ints) -> Ints:
    return np.flatnonzero(np.searchsorted(end, low) < np.searchsorted(start, high, "right"))


def _leaves(handle: IO[bytes], node: int, leaf: np.dtype[Any], key_size: int) -> list[Records]:
    """Of a B+ tree or an R tree, whose inner items are both a key and then a child's offset."""
    handle.seek(node)
    is_leaf, count = struct.unpack("<?xH", handle.read(4))
    item = leaf if is_leaf else np.dtype([("key", f"V{key_size}"), ("child", "<u8")])
    items = np.frombuffer(handle.read(count * item.itemsize), item)
    if is_leaf:
        return [items]
    return [each for child in items["child"] for each in _leaves(handle, child, leaf, key_size)]


@kernel
def _word(data: Bytes, at: int) -> int:
    value = 0
    for i in range(4):
        value |= data[at + i] << 8 * i
    return value


@kernel
def _decode(data: Bytes, origins: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """A row is three words, and text that ends in a zero byte."""
    most = len(data) // 13
    start, end = np.empty(most, np.int64), np.empty(most, np.int64)
    text_start, text_end = np.empty(most, np.int64), np.empty(most, np.int64)
    count = at = 0
    while at < len(data):
        origin = origins[_word(data, at)]
        start[count], end[count] = origin + _word(data, at + 4), origin + _word(data, at + 8)
        at += 12
        text_start[count] = at
        while data[np.uint64(at)]:
            at += 1
        text_end[count] = at
        count, at = count + 1, at + 1
    return start[:count], end[:count], text_start[:count], text_end[:count]
