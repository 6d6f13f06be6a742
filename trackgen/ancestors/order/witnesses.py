"""The species that speak for an ancestor's order, on the tree as seen from that ancestor."""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from trackgen.jit import Floats, Ints
from trackgen.phylo.tree import Tree

PER_SIDE = 8  # farther species add little, and would make the cost quadratic in the tree
CHANGE = 0.01  # the chance that an adjacency is made or broken on a branch of mean length


class Witnesses(NamedTuple):
    """Nodes are numbered anew: the leaves, then each before its `toward`, and last the ancestor."""

    leaves: Ints  # as the tree numbers them
    sides: Ints  # by leaf: which of the ancestor's branches leads to it
    toward: Ints
    change: Floats  # on the branch from each node to `toward`


def change_chances(tree: Tree) -> Floats:
    """By branch. Rearrangements keep no good clock, so lengths count for little."""
    lengths = tree.lengths.copy()
    if tree.undirected.any():
        lengths[tree.undirected] = lengths[tree.undirected].mean()
    relative = lengths / max(lengths[:-1].mean(), 1e-9)
    chances: Floats = CHANGE * (1 + np.minimum(relative, 4)) / 2
    return chances


def outward(tree: Tree, reference: int) -> Iterator[tuple[int, int]]:
    """Every other node, after and with its neighbour on the way to the reference."""
    stack = [(int(tree.parent[reference]), reference)]
    while stack:
        node, behind = stack.pop()
        yield node, behind
        stack += [(other, node) for other in _around(tree, node) if other != behind]


def find_witnesses(tree: Tree, chances: Floats, ancestor: int) -> Witnesses:
    """The nearest species beyond each of the ancestor's branches."""
    sides, toward, reached = {}, {}, []
    for side, neighbour in enumerate(_around(tree, ancestor)):
        heap, found = [(0.0, "", neighbour, ancestor)], 0
        while heap and found < PER_SIDE:
            distance, _, node, behind = heappop(heap)
            toward[node] = behind
            if node < tree.n_leaves:
                sides[node], found = side, found + 1
                continue
            reached.append(node)
            for other in _around(tree, node):
                if other != behind:
                    step = float(chances[min(node, other)])
                    heappush(heap, (distance + step, tree.names[other], other, node))
    nodes = [*sides, *reversed(reached)]
    number = {node: index for index, node in enumerate([*nodes, ancestor])}
    return Witnesses(
        np.array(list(sides)),
        np.array(list(sides.values())),
        np.array([number[toward[node]] for node in nodes]),
        chances[[min(node, toward[node]) for node in nodes]],
    )


def _around(tree: Tree, node: int) -> list[int]:
    return tree.children[node] + [int(tree.parent[node])] * (node != tree.root)
