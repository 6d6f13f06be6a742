"""Rates and lengths of insertions and deletions: the paper's to begin with, then the data's."""

from dataclasses import dataclass

import numpy as np

from trackgen.ancestors.indels.evidence import HAS_BASE, HAS_GAP, TWO_BASES
from trackgen.ancestors.indels.lattice import REPEAT, REPEAT_SHARE, STRAY, STRAY_REPEAT, Costs
from trackgen.ancestors.indels.scenarios import DELETION, INSERTION, UNALIGNED_CLADE
from trackgen.jit import Bools, Bytes, Floats, Ints, Ints32, kernel
from trackgen.phylo.tree import Tree

LONGEST = 8192  # all longer events cost the same
PER_SUBSTITUTION = np.array([0.056, 0.028])  # deletions and insertions, from Blanchette et al.
UNALIGNED_COST = 2.0  # of a clade that has sequence, but none that the aligner could place

# Aligners put unrelated bases in one column; simulated truth does not. The first pass finds only
# the plain cases, and their number sets the cost. With TBA they are about this share of events.
_PLAIN_STRAY_COST, _USUAL_STRAYS, _USUAL_STRAY_COST, _STRAY_EXPONENT = 8.0, 0.02, -0.5, 1.4

_LENGTHS = np.arange(1, LONGEST + 1)
_BINS = np.floor(2 * np.log2(_LENGTHS)).astype(np.int64)  # half octaves
_LEAST_BRANCH = 1e-3
# How many events the starting values count for: on a branch, in all, and among lengths.
_BRANCH_WEIGHT, _TOTAL_WEIGHT, _LENGTH_WEIGHT = 5.0, 50.0, 300.0


@dataclass(frozen=True, eq=False)
class Tally:
    """What a history of some columns holds."""

    events: Floats  # [branch, deletion or insertion]
    lengths: Floats  # [kind or REPEAT, length - 1]
    exposure: Floats  # by branch: bases of its parent whose fate is known
    masked_share: float
    strays: float  # stretches where unrelated bases plainly share columns

    @property
    def noise(self) -> float:
        """Strays for each event: how far the alignment can be trusted."""
        return float((self.strays + 0.2) / (self.events.sum() + 200))


def _prior_lengths() -> Floats:
    def power_law(exponent: float) -> Floats:
        chances: Floats = _LENGTHS**-exponent / (_LENGTHS**-exponent).sum()
        return chances

    transposon = np.exp(-0.5 * (np.log(_LENGTHS / 300) / 1.0) ** 2) / _LENGTHS
    chances = np.zeros((6, LONGEST))
    chances[DELETION] = power_law(1.7)
    chances[INSERTION] = 0.7 * power_law(1.9)
    chances[REPEAT] = 0.25 * power_law(1.9) + 0.05 * transposon / transposon.sum()
    return chances


def indel_costs(tree: Tree, tally: Tally | None = None) -> Costs:
    """With no tally, the starting values. With one, a compromise that the data soon decide."""
    rates = np.outer(np.maximum(tree.lengths, _LEAST_BRANCH), PER_SUBSTITUTION)
    chances, masked, stray = _prior_lengths(), 0.3, _PLAIN_STRAY_COST
    if tally:
        expected = rates * tally.exposure[:, None]
        rates *= (tally.events.sum(axis=0) + _TOTAL_WEIGHT) / (expected.sum(axis=0) + _TOTAL_WEIGHT)
        expected = rates * tally.exposure[:, None]
        directed = ~tree.undirected
        rates[directed] *= ((tally.events + _BRANCH_WEIGHT) / (expected + _BRANCH_WEIGHT))[directed]
        for kinds in ([DELETION], [INSERTION, REPEAT]):
            total = tally.lengths[kinds].sum() + _LENGTH_WEIGHT
            for kind in kinds:
                prior = np.bincount(_BINS, chances[kind])[_BINS]
                seen = np.bincount(_BINS, tally.lengths[kind])[_BINS]
                chances[kind] *= (seen / prior + _LENGTH_WEIGHT) / total
        masked = float(np.clip(tally.masked_share, 0.05, 0.95))
        stray = _USUAL_STRAY_COST - 2 * np.log(min(tally.noise / _USUAL_STRAYS, 1.5))
    # Old sequence is masked by chance too, so only the excess speaks for an insertion.
    chances[INSERTION] /= 1 - masked
    chances[REPEAT] /= masked
    chances[UNALIGNED_CLADE] = 1
    chances[[STRAY, STRAY_REPEAT]] = _LENGTHS**-_STRAY_EXPONENT
    opening = np.zeros((len(tree), 4))
    opening[:, [DELETION, INSERTION]], opening[:, UNALIGNED_CLADE] = -np.log(rates), UNALIGNED_COST
    return Costs(
        np.vstack([opening, np.full(4, stray)]), np.pad(-np.log(chances), ((0, 0), (1, 0)))
    )


def tally_events(
    tree: Tree,
    present: Bools,
    several: Floats,
    below: Bytes,
    sizes: Ints,
    masked: Ints,
    fresh: Bools,
) -> Tally:
    """`present` and `below` are by [node, segment]; `several` is the chance of several origins."""
    known = below & (HAS_BASE | HAS_GAP) != 0
    shared = (below & TWO_BASES).any(axis=0)
    strays = np.maximum(np.diff(several[shared]), 0).sum()
    events, lengths, exposure = (
        np.zeros((len(tree), 2)),
        np.zeros((4, LONGEST)),
        np.zeros(len(tree)),
    )
    _tally(tree.parent, present, known, sizes, masked, fresh, events, lengths, exposure)
    old = present[tree.root]
    return Tally(events, lengths, exposure, masked[old].sum() / max(sizes[old].sum(), 1), strays)


@kernel
def _tally(
    parent: Ints32,
    present: Bools,
    known: Bools,
    sizes: Ints,
    masked: Ints,
    fresh: Bools,
    events: Floats,
    lengths: Floats,
    exposure: Floats,
) -> None:
    for branch in range(len(parent) - 1):
        above, below = present[parent[branch]], present[branch]
        kind, length, lower = -1, 0, 0
        for segment in range(len(sizes)):
            if not (above[segment] or below[segment] or fresh[segment]):
                continue
            now = (
                -1
                if above[segment] == below[segment]
                else DELETION
                if above[segment]
                else INSERTION
            )
            if length and (now != kind or fresh[segment]):
                repeat = kind == INSERTION and lower >= REPEAT_SHARE * length
                events[branch, kind] += 1
                lengths[REPEAT if repeat else kind, min(length, LONGEST) - 1] += 1
                length = lower = 0
            kind = now
            if kind >= 0:
                length, lower = length + sizes[segment], lower + masked[segment]
            exposure[branch] += sizes[segment] * (above[segment] and known[branch, segment])
