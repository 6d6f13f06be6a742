"""What encoders hand to the writer: compressed sections, and where each lies on the genome."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from trackgen.jit import Ints

# First contig and start, last contig and end, and content.
Section = tuple[int, int, int, int, bytes | memoryview]


class Contigs:
    """Callers number contigs as they list them. The file must number them in order of name,
    or UCSC's search by name reports the wrong contig."""

    def __init__(self, names: Sequence[str], sizes: Ints) -> None:
        keys = np.array([name.encode() for name in names])
        order = np.argsort(keys, kind="stable")
        dtype = np.dtype([("key", keys.dtype), ("id", "<u4"), ("size", "<u4")])
        self.by_name = np.rec.fromarrays([keys[order], range(len(keys)), sizes[order]], dtype=dtype)
        self.ids: Ints = np.argsort(order)
        self.longest = int(sizes.max())


def locus(contig: NDArray[Any], position: NDArray[Any]) -> Ints:
    """One number that sorts as (contig, position) does."""
    loci: Ints = contig.astype(np.int64) << 32 | position.astype(np.int64)
    return loci


@dataclass(frozen=True, eq=False)
class Sections:
    data: bytes
    sizes: Ints  # of each section in `data`
    start: Ints  # loci
    end: Ints
    count: int  # what the file counts: bigBed rows, bigWig sections or zoom records
    widest: int  # bytes of the largest section before compression

    @classmethod
    def compress(cls, sections: Iterable[Section], count: int | None = None) -> "Sections":
        packed, table = [], []
        for contig, start, last_contig, end, data in sections:
            packed.append(isal_zlib.compress(data, 1))
            table.append(
                (contig << 32 | start, last_contig << 32 | end, len(packed[-1]), len(data))
            )
        starts, ends, sizes, widths = np.array(table).T
        return cls(b"".join(packed), sizes, starts, ends, count or len(table), int(widths.max()))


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
