"""What encoders hand to the writer: compressed sections, and where each lies on the genome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackgen.formats.compression import zlib_stream
from trackgen.formats.table import Strings, format_rows
from trackgen.jit import Bytes, Ints, Records, kernel

# Each contig needs sections of its own. Under this many bytes, one gains little by deflate and
# is not worth a Python call.
_TINY = 256
_FEW = 32  # up to this many sections, calls are quicker than array operations


class Contigs:
    """Callers number contigs as they list them. The file must number them in order of name,
    or UCSC's search by name reports the wrong contig."""

    def __init__(self, names: Sequence[str], sizes: Ints) -> None:
        keys = np.array([name.encode() for name in names])
        order = np.argsort(keys, kind="stable")
        dtype = np.dtype([("key", keys.dtype), ("id", "<u4"), ("size", "<u4")])
        self.by_name = records(dtype, keys[order], np.arange(len(keys)), sizes[order])
        self.ids: Ints = np.argsort(order)
        self.longest = int(sizes.max())


def records(dtype: np.dtype[np.void], *columns: NDArray[Any]) -> Records:
    table = np.empty(len(columns[0]), dtype)
    for name, column in zip(dtype.names or (), columns, strict=True):
        table[name] = column
    return table


def locus(contig: NDArray[Any], position: NDArray[Any]) -> Ints:
    """One number that sorts as (contig, position) does."""
    loci: Ints = contig.astype(np.int64) << 32 | position.astype(np.int64)
    return loci


@dataclass(frozen=True, eq=False)
class Sections:
    data: Bytes
    sizes: Ints  # of each section in `data`
    start: Ints  # loci
    end: Ints
    count: int  # what the file counts: bigBed rows, bigWig sections or zoom records
    widest: int  # bytes of the largest section before compression

    @classmethod
    def compress(cls, raw: Strings, start: Ints, end: Ints, count: int) -> "Sections":
        widths = raw.end - raw.start
        is_tiny = (widths < _TINY) & (len(raw) > _FEW)
        view, large = raw.data.data, raw[np.flatnonzero(~is_tiny)]
        ranges = zip(large.start.tolist(), large.end.tolist(), strict=True)
        packed = Strings.joined([zlib_stream(view[a:b]) for a, b in ranges])
        if is_tiny.any():
            stored = _store(raw[np.flatnonzero(is_tiny)])
            packed = format_rows("{}{}", packed.spread(~is_tiny), stored.spread(is_tiny))
        return cls(packed.data, packed.end - packed.start, start, end, count, int(widths.max()))


def _store(raw: Strings) -> Strings:
    """As zlib streams of one uncompressed block."""
    head = np.empty((len(raw), 7), np.uint8)
    head[:] = 0x78, 1, 1, 0, 0, 0, 0xFF  # zlib's header; last block; its length, and inverted
    head[:, 3] = raw.end - raw.start
    head[:, 5] = ~head[:, 3]
    checksums = _adler32(raw.data, raw.start, raw.end).astype(">u4")
    return format_rows("{}{}{}", Strings.raw(head), raw, Strings.raw(checksums))


@kernel
def _adler32(data: Bytes, start: Ints, end: Ints) -> Ints:
    checksums = np.empty(len(start), np.int64)
    for row in range(len(start)):
        low, high = 1, 0
        for at in range(start[row], end[row]):
            low += data[at]
            high += low
        checksums[row] = (high % 65521) << 16 | low % 65521
    return checksums


class Totals(NamedTuple):
    bases: int
    least: float
    most: float
    sum: float
    squares: float


@dataclass(frozen=True, eq=False)
class Part:
    """An encoder gives parts of data, and last one with the summaries of all of them."""

    data: Sections | None = None
    names: NDArray[np.bytes_] | None = None  # of bigBed rows, to be indexed
    named_sections: Ints | None = None  # the section of `data` that holds each name
    zooms: list[Sections] = field(default_factory=list)
    totals: Totals | None = None
