"""A whole simulated history: the Python entry point, and the truth in memory.

The root is cut into segments that evolve independently, each from its own seed. Only their
sizes are kept: a segment is evolved again whenever it is wanted, so memory stays small.
Coordinates are zero-based and half-open, on the plus strand of each node's own chromosomes.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trackgen.errors import InputError
from trackgen.jit import Bytes, Ints, Records
from trackgen.phylo.tree import Tree
from trackgen.simulate.evolve import Evolution
from trackgen.simulate.mammals import placental_tree
from trackgen.simulate.protocol import Protocol
from trackgen.simulate.rearrange import Piece, rearrange
from trackgen.simulate.segment import Segment, reverse_complement, runs

SEGMENT_LENGTH = 50_000
MAX_BRANCH = 5.0

EVENT_TYPES = ("insertion", "deletion", "inversion", "translocation")
# The net change between the two ends of a branch. An insertion has no length in the parent and a
# deletion none in the child. `family` indexes transposons.FAMILIES, or is -1.
EVENT = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("branch", "type", "length"),
            *("parent_chrom", "parent_start", "parent_end"),
            *("chrom", "start", "end", "family"),
        )
    ]
)


def simulate(tree: Tree | None = None, protocol: Protocol | None = None) -> "Simulation":
    """Evolve a genome down `tree`, by default twenty placental mammals."""
    protocol = protocol or Protocol()
    return Simulation(_prepared(tree or placental_tree(), protocol.rate_scale), protocol)


def _prepared(tree: Tree, rate_scale: float) -> Tree:
    """With scaled lengths, and names that can stand in a MAF row and as a file's name."""
    tree = tree.with_lengths(tree.lengths * rate_scale)
    for name, length in zip(tree.names, tree.lengths, strict=True):
        if np.isnan(length):
            raise InputError(f"the tree gives no length for the branch above {name}")
        if length > MAX_BRANCH:
            raise InputError(
                f"the branch above {name} is {length:g} substitutions per site, over the limit "
                f"of {MAX_BRANCH:g}: if the tree is in years, convert it with --rate-scale"
            )
    plain: dict[str, str] = {}
    for name in tree.names:
        if (other := plain.setdefault(re.sub(r"[\s/\\\0]", "_", name), name)) != name:
            raise InputError(f"the tree's {name!r} and {other!r} would have one name in a MAF")
    return replace(tree, names=tuple(plain))


class Simulation:
    """`chrom`, `start`, `size` and `flipped` place each [node, segment] in that node's genome."""

    def __init__(self, tree: Tree, protocol: Protocol) -> None:
        self.tree, self.protocol = tree, protocol
        self.chromosomes = [f"chr{number + 1}" for number in range(protocol.chromosomes)]
        self._evolution = Evolution(tree, protocol, self._rng(0))
        self._root = self._burn_in(self._rng(1))
        self._karyotypes = rearrange(self._rng(2), tree, protocol)

        breakpoints = self._karyotypes.breakpoints()
        self._cuts = np.union1d(breakpoints, np.arange(0, protocol.length, SEGMENT_LENGTH))
        # Segments between the same two breakpoints are neighbours in every genome.
        self.synteny_block = np.searchsorted(breakpoints, self._cuts[:-1], "right") - 1
        segments = map(self.segment, range(len(self._cuts) - 1))
        self.size: Ints = np.array([[len(b) for b in segment.bases] for segment in segments]).T

        self.chrom, self.start = np.zeros_like(self.size), np.zeros_like(self.size)
        self.flipped = np.zeros(self.size.shape, bool)
        self.chrom_sizes = np.zeros((len(tree), protocol.chromosomes), np.int64)
        for node, genome in enumerate(self._karyotypes.genomes):
            for chrom, pieces in enumerate(genome):
                for piece in pieces:
                    some = self._segments_of(piece)
                    sizes = self.size[node, some]
                    self.chrom[node, some], self.flipped[node, some] = chrom, piece[0] > piece[1]
                    self.start[node, some] = self.chrom_sizes[node, chrom] + sizes.cumsum() - sizes
                    self.chrom_sizes[node, chrom] += sizes.sum()

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.protocol.seed, spawn_key=stream))

    def _burn_in(self, rng: np.random.Generator) -> Bytes:
        parts, wanted = [], self.protocol.length
        while wanted > 0:
            parts.append(self._evolution.burnt_in(rng, SEGMENT_LENGTH)[:wanted])
            wanted -= len(parts[-1])
        return np.concatenate(parts)

    def _segments_of(self, piece: Piece) -> Ints:
        first, last = np.searchsorted(self._cuts, sorted(piece))
        return np.arange(first, last)[:: 1 if piece[0] < piece[1] else -1]

    def segment(self, number: int) -> Segment:
        """On the root's strand."""
        root = self._root[self._cuts[number] : self._cuts[number + 1]]
        return self._evolution.descend(self._rng(3, number), number, root)

    def segments(self, along: int | None = None) -> Iterator[Segment]:
        """All of them, on the root's strand, in the order of a node: by default the root."""
        node = self.tree.root if along is None else along
        return map(self.segment, np.lexsort((self.start[node], self.chrom[node])).tolist())

    def alignment(self, nodes: Sequence[int] | None = None) -> Bytes:
        """The true alignment by [node, column], in the root's order; by default of all nodes."""
        return np.hstack([segment.alignment(nodes) for segment in self.segments()])

    def genomes(self) -> dict[str, dict[str, str]]:
        """Every leaf and ancestor, by name and chromosome."""
        genomes = Genomes(self, np.empty(self.size.sum(), np.uint8))
        for segment in self.segments():
            genomes.add(segment)
        return {
            name: {chrom: bases.tobytes().decode() for chrom, bases in genomes.of(node)}
            for node, name in enumerate(self.tree.names)
        }

    def events(self) -> Records:
        """Every event, as `EVENT` records."""
        return np.concatenate([self.rearrangements(), *map(self.indels, self.segments())])

    def indels(self, segment: Segment) -> Records:
        found = []
        for node, parent in enumerate(self.tree.parent[:-1].tolist()):
            for kind, holder, other in (("insertion", node, parent), ("deletion", parent, node)):
                columns = segment.columns[holder]
                starts, ends = runs(~segment.occupied([other]).take(columns))
                point = np.searchsorted(segment.columns[other], columns[starts])
                spans = {holder: (starts, ends), other: (point, point)}
                family = segment.family[columns[(starts + ends) // 2]] if holder == node else -1
                fields = (
                    *(node, EVENT_TYPES.index(kind), ends - starts),
                    *self._placed(parent, segment.number, *spans[parent]),
                    *self._placed(node, segment.number, *spans[node]),
                    family,
                )
                found.append(np.column_stack(np.broadcast_arrays(*fields)))
        return np.concatenate(found).view(EVENT).ravel()

    def _placed(self, node: int, segment: int, starts: Ints, ends: Ints) -> tuple[int, Ints, Ints]:
        at = node, segment
        if self.flipped[at]:
            starts, ends = self.size[at] - ends, self.size[at] - starts
        return self.chrom[at], self.start[at] + starts, self.start[at] + ends

    def rearrangements(self) -> Records:
        """Each spans the stretch that moved, with whatever came into it on the same branch."""

        def span(node: int, segments: Ints) -> tuple[int, int, int]:
            chrom = self.chrom[node, segments[0]]
            at = node, segments[self.chrom[node, segments] == chrom]
            return chrom, self.start[at].min(), (self.start[at] + self.size[at]).max()

        found = []
        for node, kind, moved in self._karyotypes.events:
            segments = np.concatenate([self._segments_of(piece) for piece in moved])
            before, after = span(self.tree.parent[node], segments), span(node, segments)
            length = self.size[node, segments].sum()
            found.append((node, EVENT_TYPES.index(kind), length, *before, *after, -1))
        return np.array(found, EVENT)


class Genomes:
    """Gathers segments into chromosomes, in a buffer that may be on disk."""

    def __init__(self, simulation: Simulation, buffer: Bytes) -> None:
        self._simulation, self._buffer = simulation, buffer
        sizes = simulation.chrom_sizes
        self._offsets = sizes.cumsum().reshape(sizes.shape) - sizes

    def add(self, segment: Segment) -> None:
        simulation = self._simulation
        for node, bases in enumerate(segment.bases):
            at = node, segment.number
            start = self._offsets[node, simulation.chrom[at]] + simulation.start[at]
            oriented = reverse_complement(bases) if simulation.flipped[at] else bases
            self._buffer[start : start + len(bases)] = oriented

    def of(self, node: int) -> Iterator[tuple[str, Bytes]]:
        for chrom, name in enumerate(self._simulation.chromosomes):
            if size := self._simulation.chrom_sizes[node, chrom]:
                yield name, self._buffer[self._offsets[node, chrom] :][:size]
