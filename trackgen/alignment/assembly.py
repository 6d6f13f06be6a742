"""The contigs of one genome, and the linear coordinates that stand for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.jit import Ints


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
        return np.searchsorted(self.offsets, linear, "right") - 1

    def local(self, linear: Ints) -> tuple[Ints, Ints]:
        """Contig numbers, and positions on those contigs."""
        contig = self.contig_of(linear)
        return contig, linear - self.offsets[contig]

    def windows(self, size: int) -> list[tuple[int, int]]:
        """Linear ranges of whole contigs that cover the assembly, of about `size` or one contig."""
        marks = np.searchsorted(self.offsets, np.arange(0, self.offsets[-1], size))
        edges = self.offsets[np.unique(np.append(marks, len(self.sizes)))].tolist()
        return [(edges[i], edges[i + 1]) for i in range(len(edges) - 1)]
