"""Inversions and translocations, played out on the root's coordinates before any sequence."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trackgen.jit import Ints
from trackgen.phylo.tree import Tree
from trackgen.simulate.protocol import Protocol

# A stretch of the root, with its chromosomes laid end to end, as (from, to): from > to if flipped.
Piece = tuple[int, int]
Chromosome = list[Piece]

_SHORTEST, _LONGEST = 500, 100_000


class Rearrangement(NamedTuple):
    node: int
    type: str
    moved: Chromosome


@dataclass(frozen=True)
class Karyotypes:
    genomes: list[list[Chromosome]]  # by node
    events: list[Rearrangement]

    def breakpoints(self) -> Ints:
        """Every end of a piece, so the ends of the root's chromosomes too."""
        return np.unique([end for g in self.genomes for c in g for piece in c for end in piece])


def rearrange(rng: np.random.Generator, tree: Tree, options: Protocol) -> Karyotypes:
    """Events fall on branches in proportion to their lengths."""
    types = ["inversion"] * options.inversions + ["translocation"] * options.translocations
    reach = np.cumsum(tree.lengths[: tree.root])
    branches = np.searchsorted(reach, rng.random(len(types)) * reach[-1])
    ends = np.linspace(0, options.length, options.chromosomes + 1).astype(int).tolist()
    genomes = [[[piece] for piece in pairwise(ends)]] * len(tree)
    events = []
    for node in reversed(range(tree.root)):
        genome = genomes[node] = list(genomes[tree.parent[node]])
        for event in rng.permutation(np.flatnonzero(branches == node)):
            if types[event] == "inversion":
                moved = _invert(rng, genome)
            else:
                moved = _exchange(rng, genome) if len(genome) > 1 else _move(rng, genome)
            events.append(Rearrangement(node, types[event], moved))
    return Karyotypes(genomes, events)


def _invert(rng: np.random.Generator, genome: list[Chromosome]) -> Chromosome:
    (which,) = _choose(rng, genome, 1)
    before, moved, after = _excise(rng, genome[which])
    genome[which] = before + [(end, start) for start, end in reversed(moved)] + after
    return moved


def _move(rng: np.random.Generator, genome: list[Chromosome]) -> Chromosome:
    before, moved, after = _excise(rng, genome[0])
    left, right = _cut_anywhere(rng, before + after)
    genome[0] = left + moved + right
    return moved


def _exchange(rng: np.random.Generator, genome: list[Chromosome]) -> Chromosome:
    """A reciprocal translocation: two chromosomes swap their right ends."""
    one, other = _choose(rng, genome, 2)
    (a, b), (c, d) = _cut_anywhere(rng, genome[one]), _cut_anywhere(rng, genome[other])
    genome[one], genome[other] = a + d, c + b
    return min(b, d, key=_size)


def _choose(rng: np.random.Generator, genome: list[Chromosome], count: int) -> list[int]:
    sizes = np.array([_size(chromosome) for chromosome in genome])
    return list(rng.choice(len(genome), count, replace=False, p=sizes / sizes.sum()))


def _excise(
    rng: np.random.Generator, chromosome: Chromosome
) -> tuple[Chromosome, Chromosome, Chromosome]:
    """A stretch of log-uniform length, up to a fifth of the chromosome, between its two flanks."""
    size = _size(chromosome)
    longest = max(min(_LONGEST, size // 5), 1)
    shortest = min(_SHORTEST, longest)
    length = round(shortest * (longest / shortest) ** rng.random())
    before, rest = _cut(chromosome, int(rng.integers(size - length + 1)))
    return before, *_cut(rest, length)


def _cut_anywhere(rng: np.random.Generator, pieces: Chromosome) -> tuple[Chromosome, Chromosome]:
    return _cut(pieces, int(rng.integers(1, _size(pieces))))


def _cut(pieces: Chromosome, at: int) -> tuple[Chromosome, Chromosome]:
    for index, (start, end) in enumerate(pieces):
        if at == 0:
            return pieces[:index], pieces[index:]
        if at < abs(end - start):
            point = start + at if start < end else start - at
            return [*pieces[:index], (start, point)], [(point, end), *pieces[index + 1 :]]
        at -= abs(end - start)
    return pieces, []


def _size(pieces: Chromosome) -> int:
    return sum(abs(end - start) for start, end in pieces)
