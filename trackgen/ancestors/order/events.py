"""Rearrangements on a branch: the cycles and paths of the breakpoint graph of its two genomes."""

import numpy as np

from trackgen.alignment.blocks import ranges
from trackgen.ancestors.layout import Arrangement
from trackgen.ancestors.order.joins import Chains
from trackgen.ancestors.order.pieces import UNKNOWN, next_end, pieces_under
from trackgen.jit import Bools, Floats, Ints, Ints32, Records, inner_kernel, kernel
from trackgen.phylo.tree import Tree

KINDS = (
    "inversion",
    "transposition",
    "translocation",
    "fusion",
    "fission",
    "duplication",
    "complex",
)
INVERSION, TRANSPOSITION, TRANSLOCATION, FUSION, FISSION, DUPLICATION, COMPLEX = range(len(KINDS))

# A stretch from one piece's end to another's, or a breakpoint if they are the same. An event has
# one stretch or several breakpoints, and `opens` marks the first of them.
SITE = np.dtype(
    [(name, np.int64) for name in ("branch", "kind", "first", "last")]
    + [("support", np.float64), ("opens", np.bool_)],
    align=True,
)


def rearrangements(
    branch: int, parent: Chains, child: Chains, arrangement: Arrangement, widths: Ints
) -> Records:
    """`arrangement` is the parent's. Only pieces that both genomes have are compared."""
    entries, sizes = 2 * arrangement.pieces + arrangement.reverse, widths[arrangement.pieces]
    places, reached = np.empty((3, 2 * len(entries)), np.int64), np.cumsum(sizes)
    for side in range(2):
        ends = entries ^ side
        places[0, ends], places[1, ends] = arrangement.contig, reached - sizes * (1 - side)
        places[2, ends] = side
    support = np.minimum(
        np.where(parent.mates < 0, 1, parent.support), np.where(child.mates < 0, 1, child.support)
    )
    sites = _trace(parent.mates, parent.has, child.mates, child.has, places, support).copy()
    sites["branch"] = branch
    return sites


def duplications(
    tree: Tree, reference: int, copies: Records, edges: Ints, scaffolds: Ints, has: Bools
) -> Records:
    """A copy arose above the oldest of the reference's ancestors that has it, if a species
    that left the lineage before then has the same bases elsewhere."""
    joins_at = np.full(tree.n_leaves, reference)
    for node in reversed([reference, *tree.lineage(reference)]):
        joins_at[slice(*tree.spans[node]) if node != reference else reference] = node
    first, last = pieces_under(copies, edges)
    pieces, outside = ranges(first, last + 1 - first), np.full(len(scaffolds), -1)
    np.maximum.at(outside, pieces, joins_at[copies["leaf"]].repeat(last + 1 - first))
    pieces = np.flatnonzero((outside >= 0) & has[reference])
    branch = np.where(has[:, pieces], joins_at[:, None], reference).max(axis=0)
    pieces, branch = (each[branch < outside[pieces]] for each in (pieces, branch))
    apart = np.ones(len(pieces) + 1, np.bool_)
    apart[1:-1] = (np.diff(pieces) > 1) | (np.diff(branch) != 0) | (np.diff(scaffolds[pieces]) != 0)
    sites = np.ones(apart.sum() - 1, SITE)
    sites["branch"], sites["kind"] = branch[apart[:-1]], DUPLICATION
    sites["first"], sites["last"] = 2 * pieces[apart[:-1]], 2 * pieces[apart[1:]] + 1
    return sites


@kernel
def _trace(
    old_mates: Ints32,
    old_has: Bools,
    new_mates: Ints32,
    new_has: Bools,
    places: Ints,
    support: Floats,
) -> Records:
    """`places` has the parent's contig, column and side (1 for the far one) of each end."""
    mates, waiting = np.empty((2, len(support)), np.int64), np.zeros(len(support), np.bool_)
    for end in range(len(support)):
        if old_has[end >> 1] and new_has[end >> 1]:
            mates[0, end] = old = next_end(old_mates, old_has, new_has, end)
            mates[1, end] = new = next_end(new_mates, new_has, old_has, end)
            waiting[end] = old != new and max(old, new) >= 0
    sites, ends, count = np.empty(len(support), SITE), np.empty(len(support), np.int64), 0
    for seed in range(len(support)):
        if not waiting[seed]:
            continue
        ends[0], waiting[seed], done, size, chance = seed, False, 0, 1, 1.0
        while done < size:
            for genome in range(2):
                mate = mates[genome, ends[done]]
                if mate >= 0 and waiting[mate]:
                    ends[size], waiting[mate], size = mate, False, size + 1
            chance, done = min(chance, support[ends[done]]), done + 1
        kind, first, last = _classify(ends[:size], mates, places), -1, -1
        if kind in (INVERSION, TRANSPOSITION):
            first, last = _shortest_stretch(ends[:size], places)
        for i in range(0 if kind < 0 else size if first < 0 else 1):
            site = sites[count]
            site["kind"], site["support"], site["opens"] = kind, chance, i == 0
            site["first"], site["last"] = (ends[i], ends[i]) if first < 0 else (first, last)
            count += 1
    return sites[:count]


@inner_kernel
def _classify(ends: Ints, mates: Ints, places: Ints) -> int:
    """Or -1, if the gaps of an assembly are enough to explain the difference."""
    broken = made = 0
    unsure = turned = apart = False
    for end in ends:
        old, new = mates[0, end], mates[1, end]
        broken, made = broken + (old > end), made + (new > end)
        unsure |= min(old, new) == UNKNOWN
        apart |= places[0, end] != places[0, ends[0]]
        turned |= new >= 0 and places[2, new] == places[2, end]
    if not broken or not made:
        return -1 if unsure else FUSION if made else FISSION
    if unsure and (apart or not turned) and made < 2:
        return -1
    if max(broken, made) > 2:
        return TRANSPOSITION if max(broken, made) == 3 else COMPLEX
    if apart:
        return TRANSLOCATION
    return INVERSION if turned or len(ends) == 2 * broken == 2 * made else TRANSPOSITION


@inner_kernel
def _shortest_stretch(ends: Ints, places: Ints) -> tuple[int, int]:
    first, last, least = -1, -1, 1 << 62
    for one in ends:
        for other in ends:
            size = places[1, other] - places[1, one]
            facing = places[0, one] == places[0, other] and places[2, one] < places[2, other]
            if facing and 0 < size < least:
                first, last, least = one, other, size
    return first, last
