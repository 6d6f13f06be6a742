"""Signs that a segment was misaligned or misjudged. Each is a small whole number, below BINS."""

from functools import cached_property

import numpy as np

from trackgen.alignment.columns import Columns
from trackgen.alignment.shards import MARGIN
from trackgen.ancestors.indels.evidence import HAS_BASE, HAS_GAP
from trackgen.ancestors.indels.history import Presence
from trackgen.ancestors.indels.lattice import CERTAIN
from trackgen.jit import Bools, Bytes, Floats, Ints, Ints16, Ints32, kernel
from trackgen.phylo.tree import Tree

BINS = 16
SHARED = (
    "spanning indels",
    "nearby indels",
    "length and masking",
    "distance to strays",
    "distance to a jump",
)
OF_BASES = ("doubt of presence", "sides", "distance to doubt", "distance to a gap", "remoteness")
OF_EVENTS = ("doubt of the event", "kind", "branch length")

_NEARBY = 12  # columns
_USUAL_TREE = 2.5  # substitutions per site; longer trees have more indels without more error


def _octaves(values: Floats | Ints, steps: float = 1) -> Bytes:
    bins: Bytes = np.minimum(steps * np.log2(1 + values), BINS - 1).astype(np.uint8)
    return bins


_LOG = _octaves(np.arange(1024))
_DOUBT = _octaves(np.arange(CERTAIN, -1, -1))  # by chance


class Signs:
    """Arrays are by [sign, segment], and follow the names above."""

    def __init__(self, tree: Tree, columns: Columns, presence: Presence) -> None:
        self.tree, self.columns, self.presence = tree, columns, presence

    @cached_property
    def shared(self) -> Bytes:
        edges, presence = self.columns.edges, self.presence
        crowding = max(self.tree.lengths.sum() / _USUAL_TREE, 1)
        spanning, nearby = _count_indels(self.tree.parent, presence.state, edges)
        # A shard may see only part of a very long segment, so its far end must not count.
        short = self.columns.sizes < MARGIN
        masked, nearby = (
            (2 * self.columns.masked_sizes > self.columns.sizes) & short,
            nearby * short,
        )
        length = np.minimum(_LOG[np.minimum(np.diff(edges) - 1, 1023)], 7)
        jumps = np.zeros(len(length), np.bool_)  # in a species' coordinates
        jumps[self.columns.anchors[1]] = True
        return np.stack(
            [
                _octaves(np.arange(spanning.max() + 1) / crowding, 2)[spanning],
                _octaves(np.arange(nearby.max() + 1) / crowding, 2)[nearby],
                length + np.uint8(8) * masked,
                _distances(presence.several_origins > 0.2, edges, _LOG),
                _distances(jumps & short, edges, _LOG),
            ]
        )

    def of_bases(self, node: int) -> Bytes:
        edges, below = self.columns.edges, self.presence.below
        chance = self.presence.chance[node].clip(0, CERTAIN)
        # Whether bases are in none, one or two of its children, and what the other species show.
        sides = (below[node] & HAS_BASE) + (below[node] >> 3 & 1) + 3 * self._outside[node]
        return np.stack(
            [
                _DOUBT.take(chance),
                sides,
                _distances(
                    (chance > CERTAIN // 50) & (chance < CERTAIN - CERTAIN // 50), edges, _LOG
                ),
                _distances(self.presence.state[node] & 1 == 0, edges, _LOG),
                np.full(len(chance), _octaves(1000 * self._remoteness[node], 1.5)),
            ]
        )

    def of_events(self, branch: int) -> tuple[Ints, Bytes]:
        """The segments where a branch changes state, and their signs."""
        parent, state, chance = self.tree.parent[branch], self.presence.state, self.presence.chance
        at = np.flatnonzero((state[parent] ^ state[branch]) & 1)
        change = np.abs(chance[parent, at] - chance[branch, at]).clip(0, CERTAIN)
        kind = (state[branch, at] & 1) + np.uint8(2 * (branch < self.tree.n_leaves))
        length = np.full(len(at), _octaves(1000 * self.tree.lengths[branch], 1.5))
        return at, np.stack([_DOUBT.take(change), kind, length])

    @cached_property
    def _outside(self) -> Bytes:
        """HAS_BASE and HAS_GAP for the leaves that are not under each node."""
        return _evidence_outside(self.tree.parent, self.tree.n_leaves, self.presence.below)

    @cached_property
    def _remoteness(self) -> Floats:
        """How far each node is from the leaves, with branches as resistors in parallel."""
        parent, lengths = self.tree.parent, self.tree.lengths + 1e-6
        down = np.where(np.arange(len(parent)) < self.tree.n_leaves, 1e9, 0)
        for node in range(self.tree.root):
            down[parent[node]] += 1 / (lengths[node] + 1 / down[node])
        total = down.copy()
        for node in reversed(self.tree.ancestors[:-1]):
            others = total[parent[node]] - 1 / (lengths[node] + 1 / down[node])
            total[node] += 1 / (lengths[node] + 1 / others)
        remoteness: Floats = 1 / total
        return remoteness


@kernel
def _count_indels(parent: Ints32, state: Bytes, edges: Ints32) -> tuple[Ints16, Ints]:
    """By segment: the events that span it, and the segments that start near it."""
    spanning, nearby = np.zeros(state.shape[1], np.int16), np.empty(state.shape[1], np.int64)
    for branch in range(len(parent) - 1):
        above, below = state[parent[branch]], state[branch]
        for i in range(len(above)):
            spanning[i] += (above[i] ^ below[i]) & 1
    first = last = 0
    for i in range(len(nearby)):
        while edges[first] < edges[i] - _NEARBY:
            first += 1
        while last < len(edges) and edges[last] <= edges[i + 1] + _NEARBY:
            last += 1
        nearby[i] = last - first - 2
    return spanning, nearby


@kernel
def _evidence_outside(parent: Ints32, leaves: int, below: Bytes) -> Bytes:
    outside = np.zeros(below.shape, np.uint8)
    for node in range(len(parent) - 2, leaves - 1, -1):
        mine, above, bits, family = (
            outside[node],
            outside[parent[node]],
            below[node],
            below[parent[node]],
        )
        for i in range(len(mine)):
            mine[i] = (above[i] | family[i] >> 3 | family[i] & ~bits[i]) & (HAS_BASE | HAS_GAP)
    return outside


@kernel
def _distances(marked: Bools, edges: Ints32, bins: Bytes) -> Bytes:
    """From the middle of each segment to the nearest other that is marked; 0 if it is itself."""
    out, far = np.empty(len(marked), np.uint8), len(bins) - 1
    edge = -far
    for i in range(len(marked)):
        edge = edges[i + 1] if marked[i] else edge
        out[i] = bins[np.uint64(max(min((edges[i] + edges[i + 1]) // 2 + 1 - edge, far), 0))]
    edge = edges[len(marked)] + far
    for i in range(len(marked) - 1, -1, -1):
        edge = edges[i] if marked[i] else edge
        out[i] = min(
            out[i], bins[np.uint64(max(min(edge - (edges[i] + edges[i + 1]) // 2, far), 0))]
        )
    return out
