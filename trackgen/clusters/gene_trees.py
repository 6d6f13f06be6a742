"""Gene trees, read off the history of the atom that each family of genes lies on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trackgen.clusters.history import History, Lineage

_PROBES = 21  # columns of a gene that are tried; the one in the most genes gives the tree


class Gene(NamedTuple):
    name: str
    start: int  # linear
    end: int


class GeneNode(NamedTuple):
    """A leaf is a copy of today, with a `gene` if one was annotated there."""

    children: list["GeneNode"]
    kind: str  # duplication or speciation; empty for a leaf
    branch: int
    position: int  # of a leaf
    gene: Gene | None


def gene_trees(history: History, genes: Sequence[Gene]) -> list[GeneNode]:
    """One for each family with two copies or more, in the order of the genes."""
    finder, done, trees = _Finder(history, genes), set[Gene](), []
    for gene in genes:
        if gene in done:
            continue
        probes = np.linspace(gene.start, gene.end - 1, _PROBES).astype(int).tolist()
        probes.sort(key=lambda probe: abs(2 * probe - gene.start - gene.end))
        leaves = max(
            (finder.homologs(probe) for probe in probes),
            key=lambda found: len({leaf.gene for leaf in found.values()} - {None} - done),
        )
        done |= {leaf.gene for leaf in leaves.values() if leaf.gene}
        if len(leaves) > 1:
            atom = history.evidence.atoms.copies["signed"][next(iter(leaves))] >> 1
            roots = (_prune(root, leaves) for root in history.gene_trees.get(atom, ()))
            trees += [root for root in roots if root and root.children]
    return trees


def _prune(lineage: Lineage, leaves: dict[int, GeneNode]) -> GeneNode | None:
    if not lineage.children:
        return next((leaves.get(copy) for copy in lineage.heirs.values()), None)
    children = [node for child in lineage.children if (node := _prune(child, leaves))]
    if len(children) > 1:
        return GeneNode(children, lineage.kind, lineage.branch, -1, None)
    return children[0] if children else None


class _Finder:
    def __init__(self, history: History, genes: Sequence[Gene]) -> None:
        self.atoms, self.genes = history.evidence.atoms, genes
        self.starts, self.ends = np.array([gene[1:] for gene in genes], int).reshape(-1, 2).T

    def homologs(self, position: int) -> dict[int, GeneNode]:
        """A leaf for each copy of the atom that holds a position, at about the same column."""
        copies = self.atoms.copies
        copy = int(np.searchsorted(copies["end"], position, "right"))
        if copy == len(copies) or copies["start"][copy] > position:
            return {}
        signed, column = copies["signed"][copy], int(self.atoms.columns[position])
        leaves = {}
        for other in self.atoms.members[signed >> 1].tolist():
            start, end, strand, _ = copies[other].tolist()
            if start < end:
                wanted = column if strand == signed else ~column
                at = start + int(abs(self.atoms.columns[start:end] - wanted).argmin())
                over = np.flatnonzero((self.starts <= at) & (at < self.ends))
                leaves[other] = GeneNode([], "", -1, at, self.genes[over[0]] if len(over) else None)
        return leaves
