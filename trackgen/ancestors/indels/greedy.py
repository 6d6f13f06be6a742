"""The greedy indel history of Blanchette et al. 2004.

An event lies on one branch and spans as many columns as it can: a deletion, those where the clade
below has a gap and no base; an insertion, those where all other species have. The event that
explains the most gaps for its cost is taken, until all gaps are explained. Taking an event can
only lower the worth of others, so a heap with lazy updates finds each in near-constant time.
"""

import heapq

import numpy as np

from trackgen.alignment.states import BASE, GAP, UNALIGNED
from trackgen.jit import Bools, Bytes, Floats, Ints, Ints16, Ints32, inner_kernel, kernel
from trackgen.phylo.tree import Tree

REPEAT_SHARE, REPEAT_BONUS = 0.9, 0.5
LEAST_REPEAT = 100  # a masked stretch this long, in one clade only, is lineage-specific
LEAST_LEAVES, LEAST_SHARE = 6, 0.2


def greedy_presence(
    tree: Tree, state: Bytes, sizes: Ints, masked: Ints, fresh: Bools, occupied: Bools
) -> Bools:
    """By [node, segment]. `occupied` says which segments hold any sequence."""
    bases, gaps, unaligned = (_tally(state, tree.parent, what) for what in (BASE, GAP, UNALIGNED))
    absent = np.zeros((2, *bases.shape), np.bool_)  # by a deletion above a node, or an insertion
    unexplained = (state == GAP) & occupied
    left = gaps * occupied
    arrays = tree.parent, tree.spans, unexplained, left, absent
    repeats = _spans(bases, gaps + unaligned, sizes, masked, fresh, occupied)
    repeats = repeats[(repeats[:, 1] == 1) & (repeats[:, 4] >= LEAST_REPEAT)]
    for event in repeats[_is_repeat(repeats) & ~tree.undirected[repeats[:, 0]]]:
        _take(event, *arrays)

    events = _spans(bases, gaps, sizes, masked, fresh, occupied)
    costs = 1 + 0.01 * np.log(events[:, 4]) - 0.01 * tree.lengths[events[:, 0]]
    costs -= REPEAT_BONUS * ((events[:, 1] == 1) & _is_repeat(events))
    _explain(events, np.maximum(costs, 0.01), sizes, *arrays)

    known = bases + gaps
    present: Bools = _survivors(tree.parent, absent) & occupied
    present &= ~((known >= LEAST_LEAVES) & (bases < LEAST_SHARE * known))
    return present


def _is_repeat(events: Ints) -> Bools:
    repeat: Bools = events[:, 5] > REPEAT_SHARE * events[:, 4]
    return repeat


def _survivors(parent: Ints32, absent: Bools) -> Bools:
    deleted, inserted = absent
    for node in reversed(range(len(parent) - 1)):
        deleted[node] |= deleted[parent[node]]
    # A node had the base if every insertion of that column is on its own branch or above.
    above = inserted.astype(np.int16)
    for node in reversed(range(len(parent) - 1)):
        above[node] += above[parent[node]]
    survivors: Bools = ~deleted & (above == inserted.sum(axis=0))
    return survivors


def _tally(state: Bytes, parent: Ints32, what: int) -> Ints16:
    """How many leaves under each node are in a state."""
    counts = np.zeros((len(parent), state.shape[1]), np.int16)
    counts[: len(state)] = state == what
    for node in range(len(parent) - 1):
        counts[parent[node]] += counts[node]
    return counts


@kernel
def _spans(
    bases: Ints16, gaps: Ints16, sizes: Ints, masked: Ints, fresh: Bools, occupied: Bools
) -> Ints:
    """Rows of (branch, is insertion, first segment, end, columns, masked columns)."""
    events, count = np.empty((0, 6), np.int64), 0
    for sweep in range(2):  # the first only counts
        events, count = np.zeros((count, 6), np.int64), 0
        for branch in range(len(bases) - 1):
            for insertion in range(2):
                running = False
                for segment in range(len(sizes)):
                    running &= not fresh[segment]
                    if not occupied[segment]:
                        continue
                    n_bases = _on_side(bases, branch, insertion, segment)
                    fits = not n_bases and _on_side(gaps, branch, insertion, segment) > 0
                    count += fits and not running
                    if fits and sweep:
                        event = events[count - 1]
                        if not running:
                            event[0], event[1], event[2] = branch, insertion, segment
                        event[3] = segment + 1
                        event[4] += sizes[segment]
                        event[5] += masked[segment]
                    running = fits
    return events


@inner_kernel
def _on_side(counts: Ints16, branch: int, insertion: int, segment: int) -> int:
    """The count for the clade under a deletion, or for all outside an insertion."""
    inside = int(counts[branch, segment])
    return int(counts[len(counts) - 1, segment]) - inside if insertion else inside


@kernel
def _explain(
    events: Ints,
    costs: Floats,
    sizes: Ints,
    parent: Ints32,
    spans: Ints32,
    unexplained: Bools,
    left: Ints16,
    absent: Bools,
) -> None:
    heap = [(-np.inf, index) for index in range(len(events))]
    while len(heap):
        claimed, index = heapq.heappop(heap)
        event, gaps = events[index], 0
        for segment in range(event[2], event[3]):
            gaps += sizes[segment] * _on_side(left, event[0], event[1], segment)
        if gaps and -gaps / costs[index] == claimed:
            _take(event, parent, spans, unexplained, left, absent)
        elif gaps:
            heapq.heappush(heap, (-gaps / costs[index], index))


@kernel
def _take(
    event: Ints, parent: Ints32, spans: Ints32, unexplained: Bools, left: Ints16, absent: Bools
) -> None:
    branch, insertion = event[0], event[1]
    for segment in range(event[2], event[3]):
        absent[insertion, branch, segment] = True
        for leaf in range(len(unexplained) if _on_side(left, branch, insertion, segment) else 0):
            if (
                unexplained[leaf, segment]
                and (spans[branch, 0] <= leaf < spans[branch, 1]) != insertion
            ):
                unexplained[leaf, segment], node = False, leaf
                while node >= 0:
                    left[node, segment] -= 1
                    node = parent[node]
