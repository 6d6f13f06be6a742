"""The few ways of explaining one segment that the lattice chooses among.

A scenario says which nodes had a base, and so what happened on each branch. Nodes are numbered
in preorder. An event's code is 4 * its branch + its kind; a base at the root counts as an
insertion on the root's own branch, which is free. A column with several origins is the aligner's
mistake, which counts as an insertion on one more branch, past the last.
"""

from typing import NamedTuple

import numpy as np

from trackgen.ancestors.indels.evidence import HAS_BASE, HAS_GAP, HAS_UNALIGNED, TWO_BASES, TWO_GAPS
from trackgen.jit import Bytes, Floats, Ints, Ints32, inner_kernel, kernel

# What a branch does with a segment. UNALIGNED_CLADE keeps it, though no leaf below was aligned;
# a branch with no base at either end does not see it.
DELETION, INSERTION, UNALIGNED_CLADE, KEPT, UNSEEN = range(5)

MAX_SCENARIOS = 16
_REACH = 17.0  # an older origin is not offered if its new events would cost this many nats
_ORIGIN_COST, _LOSS_COST = 5, 4  # for the parsimony that offers several origins

# Where a clade's gap is put: as high as it goes; as the best state has it; or as low as any has.
_HIGH, _AS_BEST, _LOW = range(3)


class Topology(NamedTuple):
    parent: Ints
    end: Ints  # of each node's subtree


class Beam(NamedTuple):
    """States, best first."""

    events: Ints  # [state, event, (code, length, masked bases)]
    counts: Ints
    forward: Floats


class Scenarios(NamedTuple):
    kinds: Bytes  # [scenario, branch]
    codes: Ints32  # [scenario, event]
    counts: Ints
    keys: Ints  # the sum of `event_key` over the codes
    # Scratch by node. An entry holds only while it equals the stamp of the segment.
    open_in: Ints  # [(any state, best state), code]
    deletion_under: Ints  # [(any state, best state), node]
    cleared: Ints  # the node has no base, though a leaf below it has
    strayed: Ints  # at or above an origin in the last scenario that had several
    path: Ints
    parsimony: Ints


@kernel
def new_scenarios(nodes: int) -> Scenarios:
    each = np.zeros((2, MAX_SCENARIOS), np.int64)
    return Scenarios(
        np.empty((MAX_SCENARIOS, nodes + 1), np.uint8),
        np.empty((MAX_SCENARIOS, nodes + 1), np.int32),
        each[0],
        each[1],
        np.zeros((2, 4 * nodes + 4), np.int64),
        np.zeros((2, nodes), np.int64),
        np.zeros((1, nodes), np.int64)[0],
        np.zeros((1, nodes), np.int64)[0],
        np.zeros((1, nodes), np.int64)[0],
        np.zeros((2, nodes), np.int64),
    )


@inner_kernel
def event_key(code: int) -> int:
    mixed = (code + 1) * 0x2545F4914F6CDD1D
    return (mixed ^ (mixed >> 29)) * 0x2545F4914F6CDD1D


@inner_kernel
def propose(
    tree: Topology,
    below: Bytes,
    beam: Beam,
    states: int,
    opening: Floats,
    stamp: int,
    out: Scenarios,
) -> int:
    """Fill `out` and return how many scenarios it holds. `stamp` is new for every segment."""
    for state in range(states):
        for i in range(beam.counts[state]):
            code = beam.events[state, i, 0]
            for whose in range(1 if state else 2):
                out.open_in[whose, code] = stamp
                node = tree.parent[code >> 2] if code & 3 == DELETION else 0
                while node and out.deletion_under[whose, node] != stamp:
                    out.deletion_under[whose, node] = stamp
                    node = tree.parent[node]

    # One origin: at the common ancestor of the bases, or anywhere above it.
    depth = origin = 0
    while tree.end[origin] > origin + 1 and not below[origin] & TWO_BASES:
        out.path[depth], out.cleared[origin] = origin, stamp
        depth += 1
        origin += 1
        while not below[origin] & HAS_BASE:
            origin = tree.end[origin]
    count, lowest, losses = 0, 0.0, 0
    for level in range(depth, -1, -1):
        if level < depth:
            out.cleared[out.path[level]] = 0
        first = count
        count = _offer(tree, below, stamp, out, count)
        novelty = 0.0
        for i in range(out.counts[first]):
            code = out.codes[first, i]
            losses += level == depth and code & 3 != INSERTION
            if code & 3 != INSERTION and out.open_in[0, code] != stamp:
                novelty += opening[code]
        lowest = novelty if level == depth else lowest
        if novelty > lowest + _REACH:
            count = first
            break
        if count > MAX_SCENARIOS - 9 and level > 1:
            # The beam has no room for every level, so go straight to the root.
            for skipped in range(level):
                out.cleared[out.path[skipped]] = 0
            count = _offer(tree, below, stamp, out, count)
            break

    # Several origins: the aligner put unrelated sequence in one column.
    if losses and below[origin] & TWO_BASES:
        for level in range(depth):
            out.cleared[out.path[level]] = stamp
        if _clear_by_parsimony(tree, below, origin, stamp, out):
            count = _offer(tree, below, stamp, out, count)
    return count


@inner_kernel
def _offer(tree: Topology, below: Bytes, stamp: int, out: Scenarios, count: int) -> int:
    """Add the distinct scenarios that agree with `cleared`."""
    first = count
    for depth in (_HIGH, _LOW, _AS_BEST):
        open_question = _describe(tree, below, stamp, depth, out, count)
        novel = True
        for other in range(first, count):
            novel &= out.keys[other] != out.keys[count]
        count += novel
        if not open_question:
            break
    return count


@inner_kernel
def _describe(
    tree: Topology, below: Bytes, stamp: int, depth: int, out: Scenarios, index: int
) -> bool:
    """Write one scenario. Returns whether another `depth` could give a different one."""
    kinds, node, count, key, origins, open_question = out.kinds[index], 0, 0, 0, 0, False
    origin = 0
    while node < len(below):
        bits, inherits = below[node], False
        if node:
            inherits = kinds[tree.parent[node]] == KEPT or kinds[tree.parent[node]] == INSERTION
        kind, rest = KEPT, -1  # `rest` settles the whole subtree
        if bits & HAS_BASE and out.cleared[node] == stamp:
            kind = DELETION if inherits else UNSEEN
        elif bits & HAS_BASE:
            kind = KEPT if inherits else INSERTION
            rest = -1 if bits & (HAS_GAP | HAS_UNALIGNED) else KEPT
        elif not inherits:
            kind = rest = UNSEEN
        elif not bits & HAS_GAP:
            kind, rest = UNALIGNED_CLADE if bits & HAS_UNALIGNED else KEPT, KEPT
        else:
            single = tree.end[node] > node + 1 and not bits & TWO_GAPS
            lower = single or out.deletion_under[0, node] == stamp
            open_question |= lower
            if depth == _AS_BEST:
                continues = out.open_in[1, 4 * node + DELETION] == stamp
                lower = not continues and (single or out.deletion_under[1, node] == stamp)
            if depth == _HIGH or not lower:
                kind, rest = DELETION, UNSEEN
        kinds[node], origin = kind, node if kind == INSERTION else origin
        if kind < KEPT:
            out.codes[index, count] = 4 * node + kind
            count, key, origins = (
                count + 1,
                key + event_key(4 * node + kind),
                origins + (kind == INSERTION),
            )
        if rest >= 0:
            for inner in range(node + 1, tree.end[node]):
                kinds[np.uint64(inner)] = rest
        node = tree.end[node] if rest >= 0 else node + 1
    # Only an insertion in some other lineage goes by without interrupting a stray stretch.
    kinds[node] = KEPT if out.strayed[origin] == out.strayed[0] else UNSEEN
    if origins > 1:
        for i in range(count):
            above = out.codes[index, i] >> 2 if out.codes[index, i] & 3 == INSERTION else 0
            while above:
                out.strayed[above], above = stamp, tree.parent[above]
        out.strayed[0], kinds[node], out.codes[index, count] = (
            stamp,
            INSERTION,
            4 * node + INSERTION,
        )
        count, key = count + 1, key + event_key(4 * node + INSERTION)
    out.counts[index], out.keys[index] = count, key
    return open_question


@inner_kernel
def _clear_by_parsimony(tree: Topology, below: Bytes, top: int, stamp: int, out: Scenarios) -> bool:
    """Allowing repeated gain, clear nodes under `top` that had no base. Returns whether any."""
    without, having = out.parsimony[0], out.parsimony[1]
    for node in range(top, tree.end[top]):
        without[node] = having[node] = 0
    for node in range(tree.end[top] - 1, top, -1):
        bits, parent = below[node], tree.parent[node]
        if not bits & HAS_BASE:
            having[parent] += (
                _LOSS_COST if bits & HAS_GAP else bits & HAS_UNALIGNED and _LOSS_COST // 2
            )
            continue
        if tree.end[node] == node + 1:
            without[node] = 1 << 30
        having[parent] += min(having[node], without[node] + _LOSS_COST)
        without[parent] += min(without[node], having[node] + _ORIGIN_COST)
    found = False
    for node in range(top, tree.end[top]):
        if below[node] & HAS_BASE:
            # The top is let go readily: the lattice has the other scenarios to weigh it against.
            lean = -_LOSS_COST
            if node == top or out.cleared[tree.parent[node]] == stamp:
                lean = _ORIGIN_COST + (_LOSS_COST // 2 if node == top else 0)
            if without[node] < having[node] + lean:
                out.cleared[node], found = stamp, True
    return found
