"""One stretch of the root and all that descends from it: the unit in which truth is held."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trackgen.dna import GAP_LETTER, complement
from trackgen.jit import Bools, Bytes, Ints, Ints32


def reverse_complement(bases: Bytes) -> Bytes:
    return complement(bases[::-1])


def runs(mask: Bools) -> tuple[Ints, Ints]:
    """The starts and ends of the runs of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


@dataclass(frozen=True)
class Segment:
    """The true alignment of every node, without its gaps. No indel or breakpoint crosses it.

    Two bases share a column when they descend from one base.
    """

    number: int  # in the order of the root
    bases: list[Bytes]  # by node: letters, in lower case where they came from a transposon
    columns: list[Ints32]  # by node: the column of each base, ascending
    family: Ints32  # by column: the transposon family that brought it in after the root, or -1

    @property
    def width(self) -> int:
        return len(self.family)

    def flipped(self) -> "Segment":
        """The same, read from the other strand."""
        return Segment(
            self.number,
            [reverse_complement(bases) for bases in self.bases],
            [self.width - 1 - columns[::-1] for columns in self.columns],
            self.family[::-1],
        )

    def occupied(self, nodes: Sequence[int]) -> Bools:
        """The columns in which any of these nodes has a base."""
        occupied = np.zeros(self.width, bool)
        for node in nodes:
            occupied[self.columns[node]] = True
        return occupied

    def alignment(self, nodes: Sequence[int] | None = None) -> Bytes:
        """Letters and gaps by [node, column], for these nodes or all, without empty columns."""
        nodes = range(len(self.bases)) if nodes is None else nodes
        occupied = self.occupied(nodes)
        place = np.cumsum(occupied) - 1
        text = np.full((len(nodes), occupied.sum()), GAP_LETTER, np.uint8)
        for row, node in zip(text, nodes, strict=True):
            row[place[self.columns[node]]] = self.bases[node]
        return text
