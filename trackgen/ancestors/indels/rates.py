"""Rates and lengths of insertions and deletions: the paper's to begin with, then the data's."""

from dataclasses import dataclass

import numpy as np

from trackgen.ancestors.indels.lattice import REPEAT, STRAY, STRAY_REPEAT, Costs
from trackgen.ancestors.indels.scenarios import DELETION, INSERTION, UNALIGNED_CLADE
from trackgen.ancestors.indels.tally import LONGEST, Events
from trackgen.jit import Floats, Ints
from trackgen.phylo.tree import Tree

PER_SUBSTITUTION = np.array([0.056, 0.028])  # deletions and insertions, from Blanchette et al.
UNALIGNED_COST = 2.0  # of a clade that has sequence, but none that the aligner could place

# Aligners put unrelated bases in one column; simulated truth does not. The first pass finds only
# the plain cases, and their number sets the cost. With TBA they are about this share of events.
_PLAIN_STRAY_COST, _USUAL_STRAYS, _USUAL_STRAY_COST, _STRAY_EXPONENT = 8.0, 0.02, -3.0, 1.4
_STRAY_PER_COLUMN = 0.3  # only repeats look alike for long without being related

_LENGTHS = np.arange(1, LONGEST + 1)
_BINS = np.floor(2 * np.log2(_LENGTHS)).astype(np.int64)  # half octaves
_LEAST_BRANCH = 1e-3
# How many events the starting values count for: on a branch, in all, and among lengths.
_BRANCH_WEIGHT, _TOTAL_WEIGHT, _LENGTH_WEIGHT = 5.0, 50.0, 300.0


@dataclass(frozen=True, eq=False)
class Survey:
    """What a history of some columns holds."""

    events: Events
    exposure: Ints  # by branch: bases of its parent whose fate is known
    masked_share: float
    strays: float  # stretches where unrelated bases plainly share columns

    @property
    def noise(self) -> float:
        """Strays for each event: how far the alignment can be trusted."""
        return float((self.strays + 0.05) / (self.events.counts.sum() + 200))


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


def indel_costs(tree: Tree, survey: Survey | None = None) -> Costs:
    """With no survey, the starting values. With one, a compromise that the data soon decide."""
    rates = np.outer(np.maximum(tree.lengths, _LEAST_BRANCH), PER_SUBSTITUTION)
    chances, masked, stray = _prior_lengths(), 0.3, _PLAIN_STRAY_COST
    if survey:
        expected = rates * survey.exposure[:, None]
        rates *= (survey.events.counts.sum(axis=0) + _TOTAL_WEIGHT) / (
            expected.sum(axis=0) + _TOTAL_WEIGHT
        )
        expected = rates * survey.exposure[:, None]
        directed = ~tree.undirected
        rates[directed] *= ((survey.events.counts + _BRANCH_WEIGHT) / (expected + _BRANCH_WEIGHT))[
            directed
        ]
        for kinds in ([DELETION], [INSERTION, REPEAT]):
            total = survey.events.lengths[kinds].sum() + _LENGTH_WEIGHT
            for kind in kinds:
                prior = np.bincount(_BINS, chances[kind])[_BINS]
                seen = np.bincount(_BINS, survey.events.lengths[kind])[_BINS]
                chances[kind] *= (seen / prior + _LENGTH_WEIGHT) / total
        masked = float(np.clip(survey.masked_share, 0.05, 0.95))
        rarity = max(_USUAL_STRAYS / survey.noise, 1)
        stray = _USUAL_STRAY_COST + 1.5 * np.log(rarity) + rarity / 20
    # Old sequence is masked by chance too, so only the excess speaks for an insertion.
    chances[INSERTION] /= 1 - masked
    chances[REPEAT] /= masked
    chances[UNALIGNED_CLADE] = 1
    chances[[STRAY, STRAY_REPEAT]] = _LENGTHS**-_STRAY_EXPONENT
    opening = np.zeros((len(tree), 4))
    opening[:, [DELETION, INSERTION]], opening[:, UNALIGNED_CLADE] = -np.log(rates), UNALIGNED_COST
    lengths = np.pad(-np.log(chances), ((0, 0), (1, 0)))
    lengths[STRAY] += _STRAY_PER_COLUMN * np.arange(LONGEST + 1)
    return Costs(np.vstack([opening, np.full(4, stray)]), lengths)
