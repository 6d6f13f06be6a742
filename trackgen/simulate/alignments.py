"""A segment's leaves as MAF blocks: the whole truth, or as much as multiz would show."""

import numpy as np

from trackgen.dna import GAP_LETTER
from trackgen.formats.maf_writer import NOTHING, Blocks
from trackgen.formats.table import expand
from trackgen.jit import Bools, Ints, Ints32
from trackgen.simulate.history import Simulation
from trackgen.simulate.segment import Segment

MAX_BLOCK_CELLS = 1 << 25
# multiz keeps a gap of up to some tens of bases inside a block, and ends the block at a longer one.
LONGEST_GAP = 30


class Aligner:
    """Puts the reference first in every block that has it, and on its plus strand."""

    def __init__(self, simulation: Simulation, segment: Segment, reference: int) -> None:
        self.simulation = simulation
        self.rows = [reference, *(leaf for leaf in simulation.tree.leaves if leaf != reference)]
        flipped = simulation.flipped[:, segment.number]
        self.segment = segment.flipped() if flipped[reference] else segment
        self.minus = flipped[self.rows] != flipped[reference]

    def true_blocks(self) -> Blocks:
        """Every base of every leaf, in one block unless that would be huge."""
        aligned = [np.arange(len(self.segment.columns[leaf])) for leaf in self.rows]
        columns = np.flatnonzero(self.segment.occupied(self.rows))
        return self._blocks(aligned, columns[:: MAX_BLOCK_CELLS // len(self.rows)])

    def multiz_blocks(self) -> Blocks:
        """Only what aligns to the reference, in blocks that end wherever any row has a long gap."""
        reference = self.segment.columns[self.rows[0]]
        position = np.full(self.segment.width, -1, np.int32)
        position[reference] = np.arange(len(reference))
        aligned, starts_block = [], np.zeros(len(reference) + 1, bool)
        for leaf in self.rows:
            partner = position.take(self.segment.columns[leaf])
            own = np.flatnonzero(partner >= 0)
            partner = partner[own]
            breaks = np.ones(len(own) + 1, bool)
            breaks[1:-1] = np.maximum(np.diff(own), np.diff(partner)) > LONGEST_GAP + 1
            first, last = np.flatnonzero(breaks[:-1]), np.flatnonzero(breaks[1:])
            starts_block[partner[first]] = starts_block[partner[last] + 1] = True
            run, offset = expand(own[last] + 1 - own[first])
            aligned.append(own[first][run] + offset)
        return self._blocks(aligned, reference[starts_block[:-1]])

    def _blocks(self, aligned: list[Ints], first_columns: Ints | Ints32) -> Blocks:
        """`aligned` gives the bases of each row to show."""
        simulation, segment = self.simulation, self.segment
        at = self.rows, segment.number
        source_sizes = simulation.chrom_sizes[self.rows, simulation.chrom[at]]
        offsets = np.where(
            self.minus,
            source_sizes - simulation.start[at] - simulation.size[at],
            simulation.start[at],
        )
        columns = [
            segment.columns[leaf].take(a) for leaf, a in zip(self.rows, aligned, strict=True)
        ]
        shown: Bools = np.zeros(segment.width, bool)
        for some in columns:
            shown[some] = True
        place = np.append(0, shown.cumsum())
        edges = np.append(first_columns, segment.width).astype(np.int32)

        text = np.full((len(self.rows), place[-1]), GAP_LETTER, np.uint8)
        starts, sizes, before, after = np.empty((4, len(self.rows), len(first_columns)), np.int64)
        for row, leaf in enumerate(self.rows):
            text[row][place.take(columns[row])] = segment.bases[leaf].take(aligned[row])
            index = np.searchsorted(columns[row], edges)
            # The last entry serves both for no base before the first and none after the last.
            position = np.append(offsets[row] + aligned[row], NOTHING)
            starts[row], after[row] = position[index[:-1]], position[index[1:]]
            before[row] = position[index[:-1] - 1] + (index[:-1] > 0)
            sizes[row] = np.diff(index)
        sources = [
            f"{simulation.tree.names[leaf]}.{simulation.chromosomes[chrom]}"
            for leaf, chrom in zip(self.rows, simulation.chrom[at], strict=True)
        ]
        return Blocks(
            sources,
            source_sizes,
            self.minus,
            text,
            place[edges],
            starts.T,
            sizes.T,
            before.T,
            after.T,
        )
