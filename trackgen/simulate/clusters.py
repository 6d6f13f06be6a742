"""Gene clusters with a known history, by the protocol of Zhang et al. 2009.

Every living lineage has the same number of events between one speciation and the next, and each
new species is the outgroup of those that split later.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from trackgen.dna import complement
from trackgen.errors import InputError
from trackgen.jit import Records
from trackgen.phylo.tree import Tree
from trackgen.simulate.protocol import LETTERS, PowerLaw, random_bases

NAMES = ("human", "chimp", "orangutan", "rhesus", "marmoset", "tarsier", "galago", "lemur")
SHORTEST_EVENT = 200
MEAN_DISTANCE = 300_000  # from a source to its target, unless they are in tandem
GENE_LENGTH, GENE_SPACING = 300, 20_000

_INDELS = PowerLaw(30)
_NO_GENE = -1
# `origin` is the position in the progenitor. The middle base of a gene carries its `gene` number.
_SITE = np.dtype([("base", np.uint8), ("origin", np.int32), ("gene", np.int32)], align=True)


@dataclass(frozen=True)
class ClusterProtocol:
    """The paper gives the first five defaults, but not its distributions of lengths and places."""

    species: int = 3
    events: int = 10  # in each lineage, between speciations
    length: int = 500_000
    deletions: float = 0.02  # share of events
    mutation: float = 0.002  # per site, between events
    inversions: float = 0.0  # share of events
    mean_length: int = 14_000  # of events, which is exponential
    tandem: float = 0.25  # share of duplications
    inverted: float = 0.4  # share of the other duplications
    indels: float = 0.1  # share of mutations
    seed: int = 1

    def __post_init__(self) -> None:
        limits = {
            "species": (1, len(NAMES)),
            "events": (0, 200),
            "length": (5000, 10_000_000),
            "seed": (0, 2**64),
        }
        for name, (low, high) in limits.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"{name} must be from {low:,} to {high:,}, not {value:,}")


class TrueEvent(NamedTuple):
    """Ends and flanks are positions in the progenitor, where all copies of a base agree."""

    type: str
    branch: str
    length: int
    orientation: str = "+"
    tandem: bool = False
    ends: tuple[int, ...] = ()  # the first and last base that it copied, removed or turned
    flanks: tuple[int, ...] = ()  # the bases on either side of its target


@dataclass(eq=False)
class SimulatedCluster:
    protocol: ClusterProtocol
    tree: Tree | None  # None for one species
    genomes: dict[str, Records] = field(default_factory=dict)  # of ancestors too
    events: list[TrueEvent] = field(default_factory=list)  # oldest first on each branch
    gene_parents: list[int] = field(default_factory=list)  # by gene number

    @property
    def species(self) -> tuple[str, ...]:
        return NAMES[: self.protocol.species]

    def genes(self) -> dict[int, tuple[str, int]]:
        """The species and middle base of each gene number that lives today."""
        return {
            int(self.genomes[name]["gene"][middle]): (name, middle)
            for name in self.species
            for middle in np.flatnonzero(self.genomes[name]["gene"] != _NO_GENE).tolist()
        }

    def gene_clades(self) -> list[set[frozenset[int]]]:
        """Each true gene tree, as the sets of living genes below its nodes."""
        below: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for gene in self.genes():
            path = [gene]
            while self.gene_parents[path[-1]] != _NO_GENE:
                path.append(self.gene_parents[path[-1]])
            for node in path:
                below[path[-1]][node].add(gene)
        return [{frozenset(clade) for clade in tree.values()} for tree in below.values()]


def simulate_cluster(protocol: ClusterProtocol) -> SimulatedCluster:
    return _Simulator(protocol).run()


def _ladder(protocol: ClusterProtocol) -> Tree:
    count, step = protocol.species, protocol.events * protocol.mutation
    parents = [count, *range(count, 2 * count - 1), *range(count + 1, 2 * count - 1), -1]
    lengths = [step * max(leaf, 1) for leaf in range(count)] + [step] * (count - 1)
    return Tree.from_nodes([*NAMES[:count], *[""] * (count - 1)], parents, lengths)


class _Simulator:
    def __init__(self, protocol: ClusterProtocol) -> None:
        self.protocol, self.rng = protocol, np.random.default_rng(protocol.seed)
        self.result = SimulatedCluster(
            protocol, _ladder(protocol) if protocol.species > 1 else None
        )

    def run(self) -> SimulatedCluster:
        length, tree, genomes = self.protocol.length, self.result.tree, self.result.genomes
        genome = np.empty(length, _SITE)
        genome["base"], genome["origin"] = random_bases(self.rng, length), np.arange(length)
        genome["gene"] = _NO_GENE
        middles = np.arange(GENE_SPACING // 2, length - GENE_LENGTH, GENE_SPACING)
        genome["gene"][middles] = np.arange(len(middles))
        self.result.gene_parents += [_NO_GENE] * len(middles)
        top = tree.names[tree.root] if tree else NAMES[0]
        genomes[top] = self._evolve(genome, top, 1)
        if tree:
            for node in reversed(tree.ancestors):
                ancestor = genomes[tree.names[node]]
                self.result.events.append(TrueEvent("speciation", tree.names[node], len(ancestor)))
                for child in tree.children[node]:
                    name = tree.names[child]
                    periods = max(NAMES.index(name), 1) if child in tree.leaves else 1
                    genome = ancestor.copy()
                    self._split_genes(ancestor.copy(), genome)
                    genomes[name] = self._evolve(genome, name, periods)
        return self.result

    def _evolve(self, genome: Records, branch: str, periods: int) -> Records:
        protocol = self.protocol
        for _ in range(periods * protocol.events):
            extra = self.rng.exponential(min(protocol.mean_length, protocol.length / 20))
            size = min(SHORTEST_EVENT + int(extra), len(genome) // 4)
            start = int(self.rng.integers(1, len(genome) - size))
            draw = self.rng.random()
            if draw >= protocol.deletions + protocol.inversions:
                genome = self._duplicate(genome, branch, start, start + size)
            else:
                kind = "deletion" if draw < protocol.deletions else "inversion"
                piece = genome[start : start + size]
                ends = _origins(piece, 0, -1)
                flanks = _origins(genome, start - 1, start + size)
                self.result.events.append(TrueEvent(kind, branch, size, ends=ends, flanks=flanks))
                piece = piece[:0] if kind == "deletion" else _reverse_complement(piece)
                genome = _join(genome[:start], piece, genome[start + size :])
            genome = self._mutate(genome, protocol.mutation)
        return genome

    def _duplicate(self, genome: Records, branch: str, start: int, end: int) -> Records:
        """A distant target may land anywhere, even inside its own source."""
        rng, copy = self.rng, genome[start:end].copy()
        self._split_genes(genome[start:end], copy)
        tandem = bool(rng.random() < self.protocol.tandem)
        inverted = not tandem and rng.random() < self.protocol.inverted
        site = end if tandem else 0
        while not 0 < site < len(genome):
            site = (start + end) // 2 + int(rng.laplace(scale=MEAN_DISTANCE))
        ends, flanks = _origins(copy, 0, -1), _origins(genome, site - 1, site)
        self.result.events.append(
            TrueEvent("duplication", branch, len(copy), "+-"[inverted], tandem, ends, flanks)
        )
        copy = _reverse_complement(copy) if inverted else copy
        return _join(genome[:site], copy, genome[site:])

    def _split_genes(self, one: Records, other: Records) -> None:
        """Give new numbers to both heirs of each gene."""
        parents = self.result.gene_parents
        middles = np.flatnonzero(one["gene"] != _NO_GENE)
        old = one["gene"][middles].tolist()
        for heir in (one, other):
            heir["gene"][middles] = len(parents) + np.arange(len(old))
            parents += old

    def _mutate(self, genome: Records, rate: float) -> Records:
        rng, share = self.rng, self.protocol.indels
        sites = rng.integers(len(genome), size=rng.poisson(len(genome) * rate * (1 - share)))
        # In the order of LETTERS, 3 is a transition.
        change = rng.choice([1, 2, 3], len(sites), p=[1 / 6, 1 / 6, 2 / 3])
        genome["base"][sites] = LETTERS[(genome["base"][sites] >> 1 & 3) ^ change]
        count = rng.poisson(len(genome) * rate * share)
        return self._small_indels(genome, count) if count else genome

    def _small_indels(self, genome: Records, count: int) -> Records:
        """Half are deletions. An inserted base takes the origin of one nearby."""
        rng, pieces, done = self.rng, [], 0
        starts, sizes = np.sort(rng.integers(len(genome), size=count)), _INDELS.draw(rng, count)
        for start, size in zip(starts.tolist(), sizes.tolist(), strict=True):
            pieces.append(genome[done:start])
            done = max(done, start)
            if rng.random() < 0.5:
                done += size
            else:
                new = np.empty(size, _SITE)
                new["base"], new["gene"] = random_bases(rng, size), _NO_GENE
                new["origin"] = genome["origin"][start]
                pieces.append(new)
        return _join(*pieces, genome[done:])


def _join(*pieces: Records) -> Records:
    # As plain bytes: NumPy would copy records field by field, many times slower.
    return np.concatenate([piece.view(np.uint8) for piece in pieces]).view(_SITE)


def _origins(genome: Records, *positions: int) -> tuple[int, ...]:
    return tuple(genome["origin"][list(positions)].tolist())


def _reverse_complement(piece: Records) -> Records:
    turned = piece[::-1].copy()
    turned["base"] = complement(turned["base"])
    return turned
