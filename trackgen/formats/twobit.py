"""Writes UCSC's 2bit: an encoder packs whole contigs, and the writer joins what encoders give."""

import struct
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgen.errors import InputError
from trackgen.formats.fasta import Cursor
from trackgen.formats.table import Strings, edges_of, format_rows, group_edges
from trackgen.jit import Bytes, Ints, kernel

# The format's later version has 64-bit offsets, but igv.js misreads it.
MAX_BYTES = 2**32
MAX_NAME_BYTES = 255

_UNKNOWN, _MASKED = 4, 8  # flags above a base's two bits


class TwoBitEncoder:
    """Takes the contigs' bases in pieces of any size. Any letter but ACGT becomes N."""

    def __init__(self, sizes: Ints) -> None:
        self._sizes, self._cursor = sizes, Cursor(sizes)
        self._packed_edges = edges_of((sizes + 3) // 4)
        self._packed = np.zeros(self._packed_edges[-1], np.uint8)
        self._changes = [np.empty(0, np.int64)]  # where each run of equal flags starts
        self._flags = [np.empty(0, np.uint8)]

    def add(self, bases: Bytes) -> None:
        done, flags = self._cursor.done, np.empty(len(bases), np.uint8)
        contig, low, high = self._cursor.advance(len(bases))
        _pack(bases, 4 * self._packed_edges[contig] + low, high - low, self._packed, flags)
        changes = group_edges(flags)[:-1]
        self._changes.append(done + changes)
        self._flags.append(flags[changes])

    def finish(self) -> Strings:
        """The record of each contig."""
        changes, edges = np.concatenate(self._changes), self._cursor.edges
        starts = np.sort(np.append(changes, edges[edges < edges[-1]]))
        flags = np.concatenate(self._flags)[np.searchsorted(changes, starts, "right") - 1]
        contig = np.searchsorted(edges, starts, "right") - 1
        blocks = [
            column
            for flag in (_UNKNOWN, _MASKED)
            for column in self._blocks(contig, np.append(starts, edges[-1]), flags & flag)
        ]
        packed = Strings.cut(self._packed, self._packed_edges)
        return format_rows("{}" * 7 + "\0\0\0\0{}", _words(self._sizes), *blocks, packed)

    def _blocks(self, contig: Ints, edges: Ints, flagged: NDArray[Any]) -> list[Strings]:
        """By contig: the count, starts and sizes of its flagged blocks."""
        runs = group_edges(contig * 2 * _MASKED + flagged)
        kept = np.flatnonzero(flagged[runs[:-1]])
        contig, start, end = contig[runs[kept]], edges[runs[kept]], edges[runs[kept + 1]]
        counts = np.bincount(contig, minlength=len(self._sizes))
        lists = (start - self._cursor.edges[contig], end - start)
        return [_words(counts), *(_words(words).grouped(edges_of(counts)) for words in lists)]


def _words(numbers: Ints) -> Strings:
    return Strings.raw(numbers.astype("<u4"))


class TwoBitWriter(ExitStack):
    """Use it in a `with` block: `add` the encoders' records in order, then `finish`."""

    def __init__(self, path: Path, contigs: Sequence[str], sizes: Ints) -> None:
        super().__init__()
        self._path, self._names = path, Strings.of(contigs)
        self._name_sizes = self._names.end - self._names.start
        if self._name_sizes.max() > MAX_NAME_BYTES:
            raise InputError(
                f"contig {contigs[int(self._name_sizes.argmax())]}: "
                f"2bit files hold names of at most {MAX_NAME_BYTES} bytes"
            )
        index_end = 16 + int((self._name_sizes + 5).sum())
        self._check_size(index_end + int(sizes.sum()) // 4)
        self._offsets: list[Ints] = []
        self._out = self.enter_context(path.open("wb"))
        self._out.seek(index_end)

    def _check_size(self, size: int) -> None:
        if size > MAX_BYTES:
            raise InputError(
                f"{self._path.name} would pass 4 GiB, the limit of a 2bit file "
                "(about 16 billion bases); build fewer chromosomes into one hub"
            )

    def add(self, records: Strings) -> None:
        self._check_size(self._out.tell() + len(records.data))
        self._offsets.append(self._out.tell() + records.start)
        self._out.write(records.data.data)

    def finish(self) -> bool:
        lengths = Strings.raw(self._name_sizes.astype(np.uint8))
        index = format_rows("{}{}{}", lengths, self._names, _words(np.concatenate(self._offsets)))
        self._out.seek(0)
        self._out.write(struct.pack("<4I", 0x1A412743, 0, len(index), 0) + index.data.data)
        return True


@kernel
def _pack(bases: Bytes, targets: Ints, counts: Ints, packed: Bytes, flags: Bytes) -> None:
    """Each run of `counts` bases goes to its target, which is counted in quarters of a byte."""
    for i in range(len(bases)):
        letter = bases[i] | 32
        code = (letter == 99) + 2 * (letter == 97) + 3 * (letter == 103)  # T, C, A, G
        unknown = (code == 0) & (letter != 116)
        flags[i] = code + _UNKNOWN * unknown + _MASKED * (bases[i] >= 97)
    done = 0
    for piece in range(len(counts)):
        target, stop = targets[piece], done + counts[piece]
        while done < stop:
            whole = 0 if target & 3 else (stop - done) >> 2
            source, out = flags[done:], packed[target >> 2 :]
            for i in range(whole):
                high = (source[4 * i] & 3) << 6 | (source[4 * i + 1] & 3) << 4
                out[i] = high | (source[4 * i + 2] & 3) << 2 | source[4 * i + 3] & 3
            if not whole:
                out[0] |= (source[0] & 3) << (6 - 2 * (target & 3))
            done, target = done + max(4 * whole, 1), target + max(4 * whole, 1)
    for i in range(len(flags)):
        flags[i] &= _UNKNOWN | _MASKED
