"""Orthologs between two sibling genomes by the paper's chaining, and what lies between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.clusters.divergence import Divergence
from trackgen.clusters.matches import best_chain, equal_pairs
from trackgen.clusters.state import Genome
from trackgen.jit import Bools, Ints

_CONTIGUITY = 100.0  # bases: keeps a small atom with its neighbours when another copy would fit
_PARALOG_PENALTY = 3.0  # for each difference beyond what the speciation explains

Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Orthologs:
    pairs: Ints  # [side, pair]: positions in the two genomes, with both ENDs
    score: float

    @cached_property
    def gaps(self) -> list[tuple[Span, Span]]:
        """Stretches between orthologs, on each side, of which one at least is not empty."""
        starts, ends = self.pairs[:, :-1] + 1, self.pairs[:, 1:]
        found = np.array([starts, ends])[:, :, (ends > starts).any(axis=0)]
        return [((a, b), (c, d)) for (a, b), (c, d) in found.T.tolist()]

    def unmatched(self, side: int) -> Bools:
        lone = np.ones(self.pairs[side, -1] + 1, np.bool_)
        lone[self.pairs[side]] = False
        return lone


def find_orthologs(one: Genome, other: Genome, divergence: Divergence, split: float) -> Orthologs:
    """Forward matches score by their length, less where they are older than the speciation."""
    atoms = np.array(one.atoms[1:-1], np.int64)
    rows, columns = equal_pairs(atoms, np.array(other.atoms[1:-1], np.int64))
    copies = np.array(one.copies)[rows + 1], np.array(other.copies)[columns + 1]
    differing, compared = divergence.counts(*copies).T
    lengths = divergence.atoms.lengths[atoms[rows] >> 1]
    excess = (differing - split * compared).clip(0)
    scores = np.maximum(lengths - _PARALOG_PENALTY * excess, lengths / 10)
    chain = best_chain(rows, columns, scores, _CONTIGUITY)
    last = [[len(one.atoms) - 1], [len(other.atoms) - 1]]
    pairs = np.hstack([[[0], [0]], np.array([rows[chain], columns[chain]]) + 1, last])
    return Orthologs(pairs, float(scores[chain].sum()))
