"""The chance that a base is wrong or was not there, and that an event did not happen."""

import numpy as np

from trackgen.alignment.columns import Columns
from trackgen.alignment.states import BASE
from trackgen.ancestors.bases import DOUBT_ERRORS
from trackgen.ancestors.indels.history import Presence
from trackgen.ancestors.indels.lattice import CERTAIN
from trackgen.jit import Bytes, Floats, Ints16, Ints32, kernel
from trackgen.phylo.tree import Tree

MAX_PHRED = 60


def to_phred(error: Floats) -> Bytes:
    phred: Floats = np.rint(-10 * np.log10(np.maximum(error, 1e-9)))
    return phred.clip(0, MAX_PHRED).astype(np.uint8)


_FROM_CHANCE = to_phred(1 - np.arange(CERTAIN + 1) / CERTAIN + 1e-3)
_COMBINED = to_phred(10 ** (-np.arange(64)[:, None] / 10) + DOUBT_ERRORS)


def base_phred(
    tree: Tree, columns: Columns, presence: Presence, calls: Bytes, chosen: list[int]
) -> Bytes:
    """By [chosen ancestor, core column]."""
    edges = columns.edges[columns.core.start : columns.core.stop + 1] - columns.core_columns.start
    out = np.zeros((len(chosen), calls.shape[1]), np.uint8)
    for row, node in enumerate(chosen):
        state, chance = presence.state[node, columns.core], presence.chance[node, columns.core]
        _fill(edges, state, chance, calls[node - tree.n_leaves], _FROM_CHANCE, _COMBINED, out[row])
    return out


@kernel
def _fill(
    edges: Ints32,
    state: Bytes,
    chance: Ints16,
    calls: Bytes,
    first: Bytes,
    second: Bytes,
    out: Bytes,
) -> None:
    for segment in range(len(state)):
        if state[segment] == BASE:
            table = second[first[min(max(chance[segment], 0), CERTAIN)]]
            source, target = calls[edges[segment] : edges[segment + 1]], out[edges[segment] :]
            for i in range(len(source)):
                target[i] = table[source[i] >> 2]


def event_phred(tree: Tree, columns: Columns, presence: Presence) -> Bytes:
    """By [branch, core segment]."""
    return _event_phred(
        tree.parent, presence.chance, columns.core.start, columns.core.stop, _FROM_CHANCE
    )


@kernel
def _event_phred(parent: Ints32, chance: Ints16, first: int, last: int, table: Bytes) -> Bytes:
    out = np.zeros((len(parent), last - first), np.uint8)
    for branch in range(len(parent) - 1):
        above, below = chance[parent[branch], first:last], chance[branch, first:last]
        for i in range(len(above)):
            out[branch, i] = table[np.uint64(min(abs(above[i] - below[i]), CERTAIN))]
    return out
