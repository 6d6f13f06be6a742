"""Fifteen made-up transposon families, and the branches on which each is active."""

from typing import NamedTuple

import numpy as np

from trackgen.dna import LOWER_CASE
from trackgen.jit import Bytes, Floats, Ints
from trackgen.phylo.tree import Tree
from trackgen.simulate.protocol import (
    DELETION_LENGTHS,
    DELETION_RATE,
    INSERTION_LENGTHS,
    INSERTION_RATE,
    random_bases,
)
from trackgen.simulate.segment import reverse_complement


class Family(NamedTuple):
    name: str
    consensus: int  # its length
    scale: int  # copies are cut to SHORTEST_COPY plus an exponential length with this mean
    before_root: float  # share of the transposon bases inserted during the burn-in
    after_root: float  # the same on the tree; a lineage-specific family has it in one clade


OLD = (
    Family("oldLINE1", 6000, 600, 0.35, 0.35),
    Family("oldLINE2", 3200, 300, 0.17, 0),
    Family("oldSINE", 260, 200, 0.15, 0),
    Family("oldLTR1", 450, 900, 0.10, 0.10),
    Family("oldLTR2", 5000, 450, 0.08, 0.08),
    Family("oldDNA", 1400, 250, 0.15, 0.07),
)
LINEAGE_SPECIFIC = (
    *(
        Family(f"SINE{number}", length, 1500, 0, 0.4)
        for number, length in enumerate((300, 190, 240, 140, 330, 210, 270), 1)
    ),
    Family("LINE1", 3100, 500, 0, 0.4),
    Family("LINE2", 4200, 400, 0, 0.4),
)
FAMILIES = OLD + LINEAGE_SPECIFIC
SHORTEST_COPY = 30

_CONSENSUS = np.array([family.consensus for family in FAMILIES])
_SCALE = np.array([family.scale for family in FAMILIES])
_MEAN_COPY = SHORTEST_COPY - _SCALE * np.expm1((SHORTEST_COPY - _CONSENSUS) / _SCALE)
# Transposons make up for what deletions take, so that genomes keep their size on average.
_BASES = DELETION_RATE * DELETION_LENGTHS.mean - INSERTION_RATE * INSERTION_LENGTHS.mean

BURN_IN_RATES: Floats = _BASES * np.array([f.before_root for f in FAMILIES]) / _MEAN_COPY


class Library:
    """The families' consensus sequences, in lower case, end to end on both strands."""

    def __init__(self, rng: np.random.Generator) -> None:
        forward = random_bases(rng, _CONSENSUS.sum()) | np.uint8(LOWER_CASE)
        self.bases: Bytes = np.concatenate([forward, reverse_complement(forward)])

    def draw(self, rng: np.random.Generator, families: Ints) -> tuple[Ints, Ints]:
        """A piece of each of these families, on either strand: its start in `bases`, and length."""
        cut, place, strand = rng.random((3, len(families)))
        whole = _CONSENSUS[families]
        lengths = np.minimum(whole, SHORTEST_COPY - _SCALE[families] * np.log1p(-cut)).astype(int)
        starts = np.cumsum(_CONSENSUS)[families] - whole + (place * (whole - lengths)).astype(int)
        return np.where(strand < 0.5, starts, len(self.bases) - starts - lengths), lengths


def branch_rates(rng: np.random.Generator, tree: Tree) -> Floats:
    """Insertions per site for each substitution per site, by branch and family."""
    shares = np.tile([family.after_root for family in FAMILIES], (len(tree), 1))
    family = _lineage_specific_families(tree)
    shares[:, len(OLD) :] *= family[:, None] == np.arange(len(LINEAGE_SPECIFIC))
    activity = rng.gamma(10, 1 / 10, (len(tree), 1))
    rates: Floats = _BASES * activity * shares / shares.sum(axis=1, keepdims=True) / _MEAN_COPY
    return rates


def _lineage_specific_families(tree: Tree) -> Ints:
    """The tree's earliest clades get a family each; the branches above them have -1."""
    depth = {node: tree.lengths[[node, *tree.lineage(node)]].sum() for node in tree.ancestors}
    clades = [tree.root]
    while inner := [node for node in clades if node in depth]:
        oldest = min(inner, key=depth.__getitem__)
        if oldest != tree.root and (
            len(clades) + len(tree.children[oldest]) - 1 > len(LINEAGE_SPECIFIC)
        ):
            break
        clades = [node for node in clades if node != oldest] + tree.children[oldest]
    family = np.full(len(tree), -1)
    family[clades] = np.arange(len(clades)) % len(LINEAGE_SPECIFIC)
    for node in reversed(range(tree.root)):
        family[node] = max(family[node], family[tree.parent[node]])
    return family
