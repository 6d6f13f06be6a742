"""Joins an ancestor's pieces into chains, by the chance of each adjacency that a species shows.

The surest joins are made first. From then on a species is asked about whole chains, and answers
with the outermost piece of each that it has, so the pieces that it lacks do not silence it.
"""

from typing import NamedTuple

import numpy as np

from trackgen.ancestors.order.pieces import TELOMERE, UNKNOWN, Genomes, next_end
from trackgen.ancestors.order.witnesses import Witnesses
from trackgen.jit import Bools, Floats, Ints, Ints32, inner_kernel, kernel

SURE, LIKELY, SILENT, UNLIKELY = 0.95, 0.75, 0.5, 0.1
# Chains that conflict has cut loose are set aside, from the shortest up to this share of their
# contig, so that a dispute about a short stretch does not break a chromosome.
LOOSE_SHARES = (0.001, 0.01, 0.1)

# What a species shows, as the likelihood with an adjacency over the likelihood without it.
_SHOWN, _CONTRADICTED = 1e3, 1e-3
_BOTH_TELOMERES = 0.03  # even a finished assembly has breaks
_ONE_LACKING = 0.2  # the end goes on to something else, but perhaps only past a deletion
_NOVEL = 1 / 3  # prior odds of an adjacency that the guide lacks

# Beside TELOMERE and UNKNOWN, what a chain's end can meet in a species. One that meets the inside
# of a chain has surely changed there since the ancestor, so it cannot outvote the guide.
_INTERIOR, _LACKING = -3, -4


class Chains(NamedTuple):
    """A genome of the pieces that could be placed by evidence."""

    mates: Ints32
    has: Bools
    support: Floats  # by end: the chance of its join
    disputed: Bools  # by piece: it was set aside


def join_pieces(
    species: Genomes, witnesses: Witnesses, guide: Ints32, widths: Ints, contig_widths: Ints
) -> Chains:
    """`guide` has the mates to follow where species are silent, and contigs of `contig_widths`."""
    sides = np.flatnonzero(np.diff(witnesses.sides, prepend=-1))
    shared = (
        sum(part.any(axis=0) for part in np.split(species.has[witnesses.leaves], sides[1:])) > 1
    )
    has = np.array(shared)
    mates, support = np.full(len(guide), UNKNOWN, np.int32), np.full(len(guide), SILENT)
    far, sizes = np.arange(len(guide)) ^ 1, widths.repeat(2)  # of the chain, by its free ends
    tree, finished = (witnesses.toward, witnesses.change), species.finished[witnesses.leaves]

    def join(least: float) -> tuple[Ints, Ints32]:
        """Returns the ends that stay free, and what the witnesses said of them."""
        free = np.flatnonzero((mates < 0) & has.repeat(2))
        met = _meetings(species.mates, species.has, witnesses.leaves, guide, mates, has, free)
        pairs, chances = _candidates(met, finished, *tree, least)
        _link(free[pairs], chances, np.argsort(-chances, kind="stable"), mates, support, far, sizes)
        return free[mates[free] < 0], met[mates[free] < 0]

    join(SURE)
    join(SURE)
    free, met = join(LIKELY)
    for share in LOOSE_SHARES:
        mates[free] = np.where(_telomere_chances(met, *tree) >= LIKELY, TELOMERE, UNKNOWN)
        short = sizes[free] < share * contig_widths[free // 2]
        loose = free[short & (np.minimum(mates[free], mates[far[free]]) == UNKNOWN)]
        if len(loose):
            _set_aside(loose, mates, has)
            free, met = join(LIKELY)
    mates[free] = np.where(_telomere_chances(met, *tree) >= LIKELY, TELOMERE, UNKNOWN)
    return Chains(mates, has, support, shared & ~has)


@kernel
def _meetings(
    species_mates: Ints32,
    species_has: Bools,
    leaves: Ints,
    guide: Ints32,
    mates: Ints32,
    has: Bools,
    free: Ints,
) -> Ints32:
    """[free end, witness]: the free end that it meets there.

    The guide is the last witness. Where its join has given way to another, it offers the join
    that completes that rearrangement, such as the second breakpoint of an inversion.
    """
    met = np.empty((len(free), len(leaves) + 1), np.int32)
    stands_for, outermost = np.full(len(mates), _INTERIOR, np.int32), np.empty(len(free), np.int64)
    for witness in range(len(leaves) + 1):
        own_mates, own = guide, has
        if witness < len(leaves):
            own_mates, own = species_mates[leaves[witness]], species_has[leaves[witness]]
        for i in range(len(free)):
            end = free[i]
            while end >= 0 and not own[end >> 1]:
                end = mates[end ^ 1]
            outermost[i] = end
            if end >= 0:
                stands_for[end] = i
        for i in range(len(free)):
            met[i, witness] = _LACKING
            if outermost[i] >= 0:
                end = next_end(own_mates, own, has, outermost[i])
                while witness == len(leaves) and end >= 0 and mates[end] >= 0:
                    end = next_end(guide, has, has, mates[end])
                met[i, witness] = stands_for[end] if end >= 0 else end
        for end in outermost:
            if end >= 0:
                stands_for[end] = _INTERIOR
    return met


@inner_kernel
def _odds(ratios: Floats, leaves: int, toward: Ints, change: Floats) -> float:
    """Felsenstein's pruning for two states, from the likelihood ratios of the leaves."""
    for node in range(leaves, len(ratios)):
        ratios[node] = 1
    for node in range(len(toward)):
        ratio, chance = ratios[node], change[node]
        passed = (ratio * (1 - chance) + chance) / (ratio * chance + 1 - chance)
        ratios[toward[node]] = min(max(ratios[toward[node]] * passed, 1e-200), 1e200)
    return float(ratios[-1])


@kernel
def _candidates(
    met: Ints32, finished: Bools, toward: Ints, change: Floats, least: float
) -> tuple[Ints, Floats]:
    """The pairs that are likely enough, and after the SURE ones those of the guide that may stand.

    A tie breaks a join only if a finished assembly is against it, as drafts have false joins.
    """
    leaves, count = met.shape[1] - 1, 0
    pairs, chances = np.empty((2 * len(met), 2), np.int64), np.empty(2 * len(met))
    ratios, tried = np.empty(len(toward) + 1), np.full(len(met), -1, np.int64)
    for one in range(len(met)):
        kept = 0
        for proposer in range(leaves, -1, -1):
            other = met[one, proposer]
            if other <= one or tried[other] == one or kept == 2:
                continue
            tried[other], opposed, guided = one, False, proposer == leaves
            for leaf in range(leaves):
                here, there, ratio = met[one, leaf], met[other, leaf], 1.0
                if here == other:
                    ratio = _SHOWN
                elif max(here, there) >= 0 or (not guided and _INTERIOR in (here, there)):
                    ratio = _ONE_LACKING if min(here, there) == _LACKING else _CONTRADICTED
                elif here == TELOMERE and there == TELOMERE:
                    ratio = _BOTH_TELOMERES
                ratios[leaf] = ratio
                opposed |= ratio < _ONE_LACKING and finished[leaf]
            odds = _odds(ratios, leaves, toward, change) * (1 if guided else _NOVEL)
            chance = odds / (1 + odds)
            if chance >= (UNLIKELY if guided and not opposed and least < SURE else least):
                pairs[count, 0], pairs[count, 1], chances[count] = one, other, chance
                count, kept = count + 1, kept + 1
    return pairs[:count], chances[:count]


@kernel
def _telomere_chances(met: Ints32, toward: Ints, change: Floats) -> Floats:
    leaves, ratios, chances = met.shape[1] - 1, np.empty(len(toward) + 1), np.empty(len(met))
    for end in range(len(met)):
        for leaf in range(leaves):
            ratios[leaf] = (
                _CONTRADICTED if met[end, leaf] >= 0 or met[end, leaf] == _INTERIOR else 1
            )
            if met[end, leaf] == TELOMERE:
                ratios[leaf] = 1 / _BOTH_TELOMERES
        odds = _odds(ratios, leaves, toward, change)
        chances[end] = odds / (1 + odds)
    return chances


@kernel
def _link(
    pairs: Ints,
    chances: Floats,
    ranked: Ints,
    mates: Ints32,
    support: Floats,
    far: Ints,
    sizes: Ints,
) -> None:
    """Take each pair whose ends are still free, unless it would close a ring."""
    for pair in ranked:
        one, other = pairs[pair, 0], pairs[pair, 1]
        if mates[one] < 0 and mates[other] < 0 and far[one] != other:
            mates[one], mates[other] = other, one
            support[one] = support[other] = chances[pair]
            head, tail = far[one], far[other]
            far[head], far[tail] = tail, head
            sizes[head] = sizes[tail] = sizes[one] + sizes[other]


@kernel
def _set_aside(ends: Ints, mates: Ints32, has: Bools) -> None:
    for end in ends:
        while end >= 0:
            has[end >> 1], end = False, mates[end ^ 1]
