"""Reads ranges of a 2bit file, touching only the contigs that are asked for.

py2bit searches its whole list of contigs for each request, and Biopython loads every contig's
masks on opening: neither suits a region of a fragmented assembly.
"""

import mmap
import struct
from pathlib import Path

import numpy as np

from trackgen.dna import LOWER_CASE
from trackgen.jit import Bytes

_SIGNATURE = 0x1A412743
_UNPACKED = np.frombuffer(b"TCAG", np.uint8)[np.arange(256)[:, None] >> np.array([6, 4, 2, 0]) & 3]


class TwoBitReader:
    """Raises ValueError or struct.error for a damaged file. Threads may share it."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as handle:
            self._data = data = mmap.mmap(handle.fileno(), 0, access=mmap.ACCESS_READ)
        self._order = ">" if data[:4] == _SIGNATURE.to_bytes(4, "big") else "<"
        signature, version, count = struct.unpack_from(self._order + "3I", data)
        if signature != _SIGNATURE or version > 1:
            raise ValueError("it does not start as a 2bit file does")
        offset, at = struct.Struct(self._order + "IQ"[version]), 16
        self._offsets: dict[str, int] = {}
        for _ in range(count):
            (length,) = struct.unpack_from("B", data, at)
            name = data[at + 1 : at + 1 + length].decode()
            (self._offsets[name],) = offset.unpack_from(data, at + 1 + length)
            at += 1 + length + offset.size
        self.sizes = {name: self._word(offset) for name, offset in self._offsets.items()}

    def _word(self, at: int) -> int:
        word: int = struct.unpack_from(self._order + "I", self._data, min(at, len(self._data)))[0]
        return word

    def fetch(self, contig: str, start: int, end: int) -> Bytes:
        unknown = self._offsets[contig] + 4
        masked = unknown + 4 + 8 * self._word(unknown)
        packed = masked + 8 + 8 * self._word(masked)
        quads = np.frombuffer(self._data, np.uint8, -(-end // 4) - start // 4, packed + start // 4)
        bases: Bytes = _UNPACKED[quads].reshape(-1)[start % 4 :][: end - start]
        if self._word(unknown):
            bases[self._covered(unknown, start, end) > 0] = ord("N")
        if self._word(masked):
            bases |= self._covered(masked, start, end) * np.uint8(LOWER_CASE)
        return bases

    def _covered(self, at: int, start: int, end: int) -> Bytes:
        """1 at each position of a range that is in a list of runs."""
        runs = np.frombuffer(self._data, self._order + "u4", 2 * self._word(at), at + 4)
        low, size = runs.reshape(2, -1).astype(np.int64)
        met = (low < end) & (low + size > start)
        steps = np.zeros(end - start + 1, np.int32)
        np.add.at(steps, np.maximum(low[met] - start, 0), 1)
        np.add.at(steps, np.minimum((low + size)[met], end) - start, -1)
        return (np.cumsum(steps[:-1], dtype=np.int32) > 0).view(np.uint8)
