"""What stays fixed while histories are sampled: the atoms, their clock, and the tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from trackgen.clusters.assembly_gaps import fill_gaps
from trackgen.clusters.atoms import Atoms
from trackgen.clusters.divergence import GHOST, Age, Divergence
from trackgen.clusters.orthologs import find_orthologs
from trackgen.clusters.phylogeny import Phylogeny
from trackgen.clusters.state import END, Genome, State, turned

# Rates differ among lineages and along a cluster, so divergence overrules structure only when it
# is this far from a speciation's, and then by four standard errors more.
_FAR_OLDER, _MUCH_OLDER, _MUCH_YOUNGER, _ERRORS = 1.5, 1.25, 0.5, 4


@dataclass(frozen=True, eq=False)
class Evidence:
    atoms: Atoms
    divergence: Divergence
    phylogeny: Phylogeny
    min_length: int

    @cached_property
    def _weights(self) -> list[int]:
        weights: list[int] = self.atoms.weights.tolist()
        return weights

    @cached_property
    def _lengths(self) -> list[int]:
        lengths: list[int] = self.atoms.lengths.tolist()
        return lengths

    def weight(self, atoms: Sequence[int]) -> int:
        return sum(self._weights[atom >> 1] for atom in atoms)

    def length(self, atoms: Sequence[int]) -> int:
        return sum(self._lengths[atom >> 1] for atom in atoms)

    def has_unread(self, atoms: Sequence[int]) -> bool:
        return any(self.atoms.unread[atom >> 1] for atom in atoms)

    def is_minor(self, atoms: Sequence[int]) -> bool:
        return self.weight(atoms) < self.min_length

    def predates(self, age: Age, branch: int, clean: bool = False) -> bool:
        """Whether two copies had surely parted before the branch began.

        Of a `clean` insertion, whose empty site is seen elsewhere, that takes more to believe.
        """
        parent = self.phylogeny.parent(branch)
        limit = (_FAR_OLDER if clean else _MUCH_OLDER) * self.phylogeny.split[parent]
        return parent >= 0 and age.value - _ERRORS * age.error > limit

    def postdates(self, age: Age, branch: int) -> bool:
        """Whether they surely parted after it began."""
        limit = _MUCH_YOUNGER * self.phylogeny.split[self.phylogeny.parent(branch)]
        return age.value + _ERRORS * age.error < limit

    @cached_property
    def leaves(self) -> list[Genome]:
        """Today's genomes, each read along the strand that suits the first species."""
        genomes = []
        for species in range(len(self.phylogeny.species)):
            copies = self.atoms.string(species)
            atoms = (END, *self.atoms.copies["signed"][copies].tolist(), END)
            genomes.append(Genome(atoms, (GHOST, *copies.tolist(), GHOST)))
        first, *others = (fill_gaps(genome, genomes, self.divergence) for genome in genomes)
        genomes = [first, *(self._best_strand(genome, first) for genome in others)]
        return [genomes[species] for species in self.phylogeny.species]

    def _best_strand(self, genome: Genome, guide: Genome) -> Genome:
        options = genome, Genome(turned(genome.atoms), genome.copies[::-1])
        return max(options, key=lambda way: find_orthologs(guide, way, self.divergence, 1).score)

    def present(self) -> State:
        return State(dict(enumerate(self.leaves)), len(self.atoms))
