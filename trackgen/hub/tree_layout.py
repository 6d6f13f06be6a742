"""Where the front page draws the tree: each node on a row of its own, beside its counts."""

import math
from dataclasses import dataclass

from trackgen.phylo.tree import Tree


@dataclass(frozen=True)
class Node:
    name: str
    is_leaf: bool
    x: float  # from 0 at the root to 1
    parent_x: float
    parent_row: int


def lay_out(tree: Tree) -> list[Node]:
    """Top to bottom, each ancestor after its first child's clade.

    Branches are to scale if all lengths are known.
    """
    lengths, parents = tree.lengths.tolist(), [*tree.parent.tolist()[:-1], tree.root]
    if not 0 < sum(lengths) < math.inf:
        lengths = [1.0] * len(tree)
    depth = [0.0] * len(tree)
    for node in reversed(range(tree.root)):
        depth[node] = depth[parents[node]] + lengths[node]

    def place(node: int) -> float:
        return node if node in tree.leaves else tree.spans[tree.children[node][0], 1] - 0.5

    rows = {node: row for row, node in enumerate(sorted(range(len(tree)), key=place))}
    deepest = max(depth)
    return [
        Node(
            tree.names[node],
            node in tree.leaves,
            depth[node] / deepest,
            depth[parents[node]] / deepest,
            rows[parents[node]],
        )
        for node in rows
    ]
