"""What conversions of the toy should give, worked out from its columns, base by base."""

import numpy as np

from tests.tracks.toy import REFERENCE, TREE
from trackgen.alignment.states import GAP

INTERVALS = [("chr10", 100, 1500), ("chr2", 5, 6), ("chr2", 0, 3000), ("chr2", 2500, 3500)]


def records(fasta):
    entries = (entry.partition("\n") for entry in ("\n" + fasta).split("\n>")[1:])
    return [(name, bases.replace("\n", "")) for name, _, bases in entries]


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


class Truth:
    def __init__(self, toy, name):
        self.toy, self.name, self.node = toy, name, TREE.number[name]
        self.reference, self.own = toy.assemblies[REFERENCE], toy.assemblies[self.node]
        self.genome, self.reference_genome = toy.genome(self.node), toy.genome(REFERENCE)
        self.phred = toy.along(self.node, toy.phred[self.node], fill=0)
        both = toy.has[self.node] & toy.has[REFERENCE]
        # Linear positions: the reference's to the ancestor's, and whether strands differ there.
        pairs = zip(toy.at[self.node, both], toy.reverse[self.node, both], strict=True)
        self.match = dict(zip(toy.at[REFERENCE, both].tolist(), pairs, strict=True))
        self.gained = set(toy.at[REFERENCE, toy.has[REFERENCE] & (toy.state[self.node] == GAP)])

    def positions(self, contig, start=0, end=None, on=REFERENCE):
        assembly = self.toy.assemblies[on]
        end = assembly.sizes[assembly.contigs.index(contig)] if end is None else end
        return range(self.toy.linear(on, contig, start), self.toy.linear(on, contig, end))

    def base(self, position, reverse):
        return reverse_complement(self.genome[position]) if reverse else self.genome[position]

    def character(self, position, threshold):
        if position not in self.match:
            return "-" if position in self.gained else "."
        base = self.base(*self.match[position]).upper()
        return (
            base
            if base == "N" or self.phred[self.match[position][0]] >= threshold
            else base.lower()
        )

    def descent(self, *interval):
        """The ancestor's positions and strands for an interval of the reference."""
        found, matched = [], {position for position, _ in self.match.values()}
        for position, reverse in filter(None, map(self.match.get, self.positions(*interval))):
            step = -1 if reverse else 1
            if found and found[-1][1] == reverse:
                between = range(found[-1][0] + step, position, step)
                contigs = self.own.contig_of(np.array([found[-1][0], position]))
                if contigs[0] == contigs[1] and matched.isdisjoint(between):
                    found += [(each, reverse) for each in between]
            found.append((position, reverse))
        return found
