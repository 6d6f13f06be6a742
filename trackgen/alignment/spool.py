"""Parsed blocks on disk, so that input in any order and of any size is read only once."""

import os
from dataclasses import dataclass
from itertools import pairwise
from mmap import mmap
from pathlib import Path
from threading import Lock

import numpy as np

from trackgen.alignment.blocks import ranges, take_rows
from trackgen.formats.maf import ALIGNED, ROW, UNPLACED, Blocks
from trackgen.jit import Bytes, Ints, Ints32, Records, kernel

# One entry for each block. `source`, `start`, `size` and `flip` are the reference row's, with
# source -1 if it has no base there. `placed` is false where that row's start is only a hint.
# `key` depends on neither strand nor row order, and settles ties.
BLOCK = np.dtype(
    [
        ("first_row", np.int64),
        ("key", np.uint64),
        ("rows", np.int32),
        ("width", np.int32),
        ("source", np.int32),
        ("start", np.uint32),
        ("size", np.uint32),
        ("flip", np.bool_),
        ("placed", np.bool_),
    ],
    align=True,
)

_appending = Lock()


@dataclass(frozen=True)
class Spool:
    """Two files that only grow: rows, and their text."""

    folder: Path
    reference: int  # a leaf of the tree that numbers the rows

    @classmethod
    def create(cls, folder: Path, reference: int) -> "Spool":
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("rows", "text"):
            (folder / name).write_bytes(b"")
        return cls(folder, reference)

    def append(self, blocks: Blocks) -> Records:
        """Store compact blocks, each with one reference row at most, and return their entries."""
        table = _describe(blocks.first_row, blocks.rows, blocks.widths, self.reference)
        blocks.rows["text"] += self._write("text", blocks.text)
        table["first_row"] += self._write("rows", blocks.rows.view(np.uint8)) // ROW.itemsize
        return table

    def _write(self, name: str, data: Bytes) -> int:
        with (self.folder / name).open("r+b") as handle:
            with _appending:
                offset = handle.seek(0, os.SEEK_END)
                handle.truncate(offset + len(data))
            handle.write(data.data)
        return offset

    def rows(self) -> Records:
        """All of them, mapped so that they can be changed."""
        return self._map("rows").view(ROW)

    def load(self, table: Records) -> Blocks:
        """The text is mapped: it takes memory only where it is read, and only while it is held."""
        stored = Blocks(table["width"], table["first_row"], self.rows(), self._map("text"))
        counts, widths = table["rows"].astype(np.int64), table["width"].astype(np.int64)
        return take_rows(stored, row_numbers(table), counts, widths)

    def renumber(self, table: Records, numbers: Ints32) -> None:
        """Give every source its new number, in the rows and in a table."""
        table["source"] = np.append(numbers, -1)[table["source"]]
        for start in range(0, len(self.rows()), 1 << 20):
            sources = self.rows()["source"][start : start + (1 << 20)]
            sources[:] = numbers[sources]

    def sources(self, table: Records) -> Ints:
        """Those that have a row with text in these blocks."""
        found = [np.empty(0, np.int64)]
        for slab in slabs(table):
            rows = self.load(table[slab]).rows
            found.append(np.unique(rows["source"][rows["kind"] <= UNPLACED]))
        return np.unique(np.concatenate(found))

    def _map(self, name: str) -> Bytes:
        with (self.folder / name).open("r+b", buffering=0) as handle:
            return np.frombuffer(mmap(handle.fileno(), 0), np.uint8)


def row_numbers(table: Records) -> Ints:
    return ranges(table["first_row"], table["rows"].astype(np.int64))


def slabs(table: Records, rows: int = 1 << 19) -> list[slice]:
    """Ranges of a table with about so many rows each, for passes in bounded memory."""
    # Reading a little of a row maps the pages around it, so wide rows count for more.
    ends = np.cumsum(table["rows"] * (1 + table["width"].astype(np.int64) // 128))
    starts = np.unique(np.searchsorted(ends, np.arange(0, ends[-1:].sum(), rows), "right")).tolist()
    return [slice(*pair) for pair in pairwise([*starts, len(table)])]


@kernel
def _describe(first_row: Ints, rows: Records, widths: Ints, reference: int) -> Records:
    table = np.zeros(len(widths), BLOCK)
    for index in range(len(widths)):
        block = table[index]
        block["first_row"], block["rows"] = (
            first_row[index],
            first_row[index + 1] - first_row[index],
        )
        block["width"], block["source"] = widths[index], -1
        for number in range(first_row[index], first_row[index + 1]):
            row = rows[number]
            if row["kind"] > UNPLACED or not row["size"]:
                continue
            place = np.uint64(row["start"]) << np.uint64(16) | np.uint64(row["leaf"])
            mixed = (place + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            block["key"] += mixed ^ (mixed >> np.uint64(29))
            if row["leaf"] == reference:
                block["source"], block["start"] = row["source"], row["start"]
                block["size"], block["flip"] = row["size"], row["reverse"]
                block["placed"] = row["kind"] == ALIGNED
    return table
