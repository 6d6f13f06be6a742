"""The contigs of one genome, and the linear coordinates that stand for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.jit import Ints, kernel


def linear_offsets(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes + 1)])


@dataclass(frozen=True, eq=False)
class Assembly:
    """Linear coordinates lay the contigs end to end, with one unused position after each.

    They count from zero, and intervals are half-open. The unused position keeps the end of one
    contig apart from the start of the next: intervals that touch are on the same contig.
    """

    name: str  # as in the tree
    folder: str  # the name made safe for paths and hub identifiers
    contigs: list[str]
    sizes: Ints
    hosted: bool = False  # UCSC serves it, under `name`

    @cached_property
    def offsets(self) -> Ints:
        """The linear start of each contig, and last the end of the assembly."""
        return linear_offsets(self.sizes)

    def contig_of(self, linear: Ints) -> Ints:
        return self.local(linear)[0]

    def local(self, linear: Ints) -> tuple[Ints, Ints]:
        """Contig numbers, and positions on those contigs."""
        contig, position = _locate(self.offsets, np.array(linear, np.int64).reshape(-1))
        return contig.reshape(np.shape(linear)), position.reshape(np.shape(linear))

    def windows(self, size: int) -> list[tuple[int, int]]:
        """Linear ranges of whole contigs that cover the assembly, of about `size` or one contig."""
        marks = np.searchsorted(self.offsets, np.arange(0, self.offsets[-1], size))
        edges = self.offsets[np.unique(np.append(marks, len(self.sizes)))].tolist()
        return [(edges[i], edges[i + 1]) for i in range(len(edges) - 1)]


@kernel
def _locate(offsets: Ints, positions: Ints) -> tuple[Ints, Ints]:
    """In place. Most positions are on the same contig as the one before, and need no search."""
    contigs, contig, start, end = np.empty_like(positions), 0, 0, 0
    for i in range(len(positions)):
        if not start <= positions[i] < end:
            contig = np.searchsorted(offsets, positions[i], "right") - 1
            start, end = offsets[contig], offsets[min(contig + 1, len(offsets) - 1)]
            end = end if contig >= 0 else start
        contigs[i], positions[i] = contig, positions[i] - start
    return contigs, positions
