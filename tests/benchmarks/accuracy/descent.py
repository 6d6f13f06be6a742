"""What became of an ancestor's bases in each species, read from a hub's chains."""

import gzip
from functools import cache

import numpy as np

from trackgen.dna import LOWER_CASE
from trackgen.simulate.scoring.bases import Genome
from trackgen.simulate.scoring.truth import read_fasta
from trackgen.simulate.segment import reverse_complement

LONG = 100  # bases between two matches; a longer stretch is no small indel
FARTHEST = 100_000  # a longer jump is a rearrangement


class Descent:
    """Positions count through each genome's contigs joined end to end."""

    def __init__(self, hub, genomes, ancestor):
        self._hub, self._genomes = hub, genomes
        self.tree = self._hub.tree
        self._genome, self._lift = cache(self._genome), cache(self._lift)
        self._top = self.tree.number[ancestor]
        self.ancestor = self._genome(self._top)

    def _genome(self, node):
        name = self.tree.names[node]
        if node in self.tree.ancestors:
            return self._hub.genome(name)
        return Genome.of(read_fasta(self._genomes / f"{name}.fa.gz"))

    def _lift(self, child):
        """The position in the child of each base of its parent, or -1."""
        parent = int(self.tree.parent[child])
        above, below = self._genome(parent), self._genome(child)
        name = f"{self.tree.names[parent]}To{self.tree.names[child].capitalize()}.over.chain.gz"
        places, positions = np.full(len(above.bases), -1), np.arange(len(below.bases))
        with gzip.open(self._hub.folder / "chains" / name, "rt") as lines:
            for fields in map(str.split, lines):
                if fields and fields[0] == "chain":
                    at = above.starts[fields[2]] + int(fields[5])
                    contig = positions[below.starts[fields[7]] :][: int(fields[8])]
                    strand, to = contig[:: 1 if fields[9] == "+" else -1], int(fields[10])
                elif fields:
                    size, lost, gained = map(int, [*fields, 0, 0][:3])
                    places[at : at + size] = strand[to : to + size]
                    at, to = at + size + lost, to + size + gained
        return places

    def of(self, leaf):
        """The way to a species, which need not descend from the ancestor."""
        turn = self.tree.common_ancestor([leaf, self._top])
        up, down = ([node, *self.tree.lineage(node)] for node in (self._top, leaf))
        places = np.arange(len(self.ancestor.bases))
        for child in up[: up.index(turn)]:
            lift, back = self._lift(child), np.full(len(self._genome(child).bases) + 1, -1)
            back[lift[lift >= 0]] = np.flatnonzero(lift >= 0)
            places = back[places]
        for child in reversed(down[: down.index(turn)]):
            places = np.append(self._lift(child), -1)[places]
        return Lineage(self.ancestor, self._genome(leaf), places)


class Lineage:
    """Steps from each base that a species kept to the next. Those over its N are not sequenced."""

    def __init__(self, ancestor, species, places):
        self._ancestor, self._species = ancestor.bases, species.bases
        self._at = np.flatnonzero(places >= 0)
        self._to = places[self._at]
        contig = np.searchsorted(species.edges, self._to, "right")
        if np.median(np.diff(self._to)) < 0:  # it was sequenced on the other strand
            self._species = reverse_complement(species.bases)
            self._to = len(species.bases) - 1 - self._to
        onward = (np.diff(self._to) > 0) & (np.diff(self._to) <= FARTHEST) & (np.diff(contig) == 0)
        self._sequenced = onward & (_between(_is_n(self._species), self._to) == 0)

    def covered(self):
        """By base of the ancestor."""
        covered = np.zeros(len(self._ancestor), bool)
        covered[self._at[0] : self._at[-1]] = self._sequenced.repeat(np.diff(self._at))
        return covered

    def changes(self, region):
        """Counts of bases, over the steps that lie wholly in a region of the ancestor."""
        inside = self._sequenced & region[self._at[:-1]] & (_between(~region, self._at) == 0)
        lost, gained = (np.diff(ends)[inside] - 1 for ends in (self._at, self._to))
        differ = (self._ancestor[self._at] | LOWER_CASE) != (self._species[self._to] | LOWER_CASE)
        masked = _between(self._species & LOWER_CASE > 0, self._to)[inside]
        both = (lost >= LONG) & (gained >= LONG)
        return {
            "ancestor": inside.sum() + lost.sum(),
            "species": inside.sum() + gained.sum(),
            "substituted": differ[:-1][inside].sum(),
            "inserted": gained.sum(),
            "deleted": lost.sum(),
            "inserted in repeats": masked.sum(),
            "inserted opposite": gained[both].sum(),
            "deleted opposite": lost[both].sum(),
        }


def _is_n(bases):
    return bases | LOWER_CASE == ord("n")


def _between(mask, places):
    """How many are set strictly between each place and the next."""
    total = mask.cumsum()
    return total[places[1:]] - mask[places[1:]] - total[places[:-1]]
