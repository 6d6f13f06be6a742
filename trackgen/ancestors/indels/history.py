"""Settles who had a base in each segment, by either method."""

from dataclasses import dataclass

import numpy as np

from trackgen.alignment.columns import Columns
from trackgen.ancestors.indels.evidence import (
    HAS_BASE,
    HAS_GAP,
    TWO_BASES,
    evidence_below,
    node_states,
)
from trackgen.ancestors.indels.greedy import greedy_presence
from trackgen.ancestors.indels.lattice import CERTAIN, Costs, presence
from trackgen.ancestors.indels.rates import Survey, indel_costs
from trackgen.ancestors.indels.tally import count_events
from trackgen.jit import Bytes, Floats, Ints16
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
    sizes, masked = columns.sizes, columns.masked_sizes
    below, lettered = evidence_below(columns.state, tree.parent)
    chance, several = presence(tree, below, sizes, masked, columns.fresh, costs)
    present = chance > CERTAIN // 2
    if method == "greedy":
        greedy = greedy_presence(tree, columns.state, sizes, masked, columns.fresh, lettered)
        present = np.where(lettered, greedy, present)
    return Presence(node_states(columns.state, below, lettered, present), chance, several, below)


def survey_indels(tree: Tree, columns: Columns) -> Survey:
    """The history of a sample under the starting costs, from which the costs are then set."""
    found = infer_presence(tree, columns, indel_costs(tree), METHODS[0])
    present, known = found.state & 1, found.below & (HAS_BASE | HAS_GAP) != 0
    old, shared = present[tree.root] > 0, (found.below & TWO_BASES).any(axis=0)
    return Survey(
        count_events(tree, columns, found.state),
        np.einsum("bs,s->b", present[tree.parent] & known, columns.sizes),
        columns.masked_sizes[old].sum() / max(columns.sizes[old].sum(), 1),
        np.maximum(np.diff(found.several_origins[shared]), 0).sum(),
    )
