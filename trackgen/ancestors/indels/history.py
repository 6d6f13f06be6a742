"""Settles who had a base in each segment, by either method."""

from dataclasses import dataclass

import numpy as np

from trackgen.alignment.columns import Columns
from trackgen.ancestors.indels.evidence import evidence_below, node_states
from trackgen.ancestors.indels.greedy import greedy_presence
from trackgen.ancestors.indels.lattice import CERTAIN, Costs, presence
from trackgen.ancestors.indels.rates import Tally, indel_costs, tally_events
from trackgen.jit import Bools, Bytes, Floats, Ints, Ints16, Ints32, kernel
from trackgen.phylo.tree import Tree

METHODS = ("probabilistic", "greedy")


@dataclass(frozen=True, eq=False)
class Presence:
    state: Bytes  # [node, segment]
    chance: Ints16  # [node, segment]: that the node had a base, out of CERTAIN
    several_origins: Floats  # by segment: the chance that its bases are not all related
    below: Bytes  # [node, segment]: from `evidence_below`


def infer_presence(tree: Tree, columns: Columns, costs: Costs, method: str) -> Presence:
    """The greedy method decides for itself, but its confidence too comes from the lattice."""
    sizes, masked = _segment_sizes(columns.edges, columns.masked)
    below, lettered = evidence_below(columns.state, tree.parent)
    chance, several = presence(tree, below, sizes, masked, columns.fresh, costs)
    present = chance > CERTAIN // 2
    if method == "greedy":
        greedy = greedy_presence(tree, columns.state, sizes, masked, columns.fresh, lettered)
        present = np.where(lettered, greedy, present)
    return Presence(node_states(columns.state, below, lettered, present), chance, several, below)


def survey_indels(tree: Tree, columns: Columns) -> Tally:
    """The events of a sample under the starting costs, from which the costs are then set."""
    sizes, masked = _segment_sizes(columns.edges, columns.masked)
    below, _ = evidence_below(columns.state, tree.parent)
    chance, several = presence(tree, below, sizes, masked, columns.fresh, indel_costs(tree))
    return tally_events(tree, chance > CERTAIN // 2, several, below, sizes, masked, columns.fresh)


@kernel
def _segment_sizes(edges: Ints32, masked: Bools) -> tuple[Ints, Ints]:
    """Columns, and masked columns."""
    sizes, lower = np.empty(len(edges) - 1, np.int64), np.zeros(len(edges) - 1, np.int64)
    for segment in range(len(sizes)):
        part, count = masked[edges[segment] : edges[segment + 1]], 0
        for i in range(len(part)):
            count += part[i]
        sizes[segment], lower[segment] = len(part), count
    return sizes, lower
