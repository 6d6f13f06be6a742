"""What the leaves under each node show, segment by segment."""

import numpy as np

from trackgen.alignment.states import BASE, GAP, UNALIGNED, UNKNOWN
from trackgen.jit import Bools, Bytes, Ints32, kernel

# Bits. TWO_BASES and TWO_GAPS say that at least two children have such a leaf.
HAS_BASE, HAS_GAP, HAS_UNALIGNED, TWO_BASES, TWO_GAPS = 1, 2, 4, 8, 16


@kernel
def evidence_below(state: Bytes, parent: Ints32) -> tuple[Bytes, Bools]:
    """Bits by [node, segment], and the segments in which some leaf has a letter other than N.

    N is missing data beside such a letter. With none, it shows that there was sequence.
    """
    below, lettered = (
        np.zeros((len(parent), state.shape[1]), np.uint8),
        np.zeros(state.shape[1], np.bool_),
    )
    for leaf in range(len(state)):
        row = state[leaf]
        for i in range(len(row)):
            lettered[i] |= row[i] == BASE
    for node in range(len(parent) - 1):
        mine, above = below[node], below[parent[node]]
        if node < len(state):
            row = state[node]
            for i in range(len(row)):
                has_base = (row[i] == BASE) | ((row[i] == UNKNOWN) & (not lettered[i]))
                mine[i] = has_base | (row[i] == GAP) << 1 | (row[i] == UNALIGNED) << 2
        for i in range(len(mine)):
            above[i] |= (mine[i] & 7) | (mine[i] & above[i] & 3) << 3
    return below, lettered


@kernel
def node_states(state: Bytes, below: Bytes, lettered: Bools, present: Bools) -> Bytes:
    """The leaves' states, followed by those of the ancestors, given where these had a base."""
    out = np.empty(below.shape, np.uint8)
    for node in range(len(out)):
        target = out[node]
        if node < len(state):
            row = state[node]
            for i in range(len(row)):
                target[i] = row[i]
        else:
            bits, there = below[node], present[node]
            for i in range(len(bits)):
                called = (bits[i] & (HAS_BASE | HAS_GAP) != 0) & lettered[i]
                target[i] = (BASE if called else UNKNOWN) if there[i] else GAP
    return out
