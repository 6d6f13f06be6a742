"""The binary tree along which species are coalesced, given or estimated."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trackgen.errors import InputError
from trackgen.jit import Floats
from trackgen.phylo.tree import Tree


@dataclass(frozen=True, eq=False)
class Phylogeny:
    """Like a `Tree`, it numbers leaves first and each ancestor after its children; but it may be
    one species alone."""

    tree: Tree | None
    names: tuple[str, ...]
    species: list[int]  # by leaf: its number among the sequences
    children: list[list[int]]
    split: list[float]  # by node: the divergence of its two sides

    @property
    def root(self) -> int:
        return len(self.names) - 1

    def parent(self, node: int) -> int:
        return int(self.tree.parent[node]) if self.tree else -1

    def leaves(self, node: int) -> range:
        return range(*self.tree.spans[node]) if self.tree else range(1)


def resolve(names: list[str], distances: Floats, given: Tree | None) -> Phylogeny:
    """Average linkage joins the children of each polytomy, or all species if no tree is given."""
    if len(names) == 1:
        return Phylogeny(None, tuple(names), [0], [[]], [0.0])
    for name, row in zip(names, distances, strict=True):
        if np.isfinite(row).sum() == 1:
            raise InputError(
                f"nothing in {name} aligns to another species at this identity: "
                "leave it out, or lower --identity"
            )
    distances = np.nan_to_num(distances, nan=np.nanmax(distances))
    star = [len(names)] * len(names) + [-1]
    tree = given or Tree.from_nodes([*names, ""], star, [math.nan] * len(star))
    labels, parents = list(tree.names) if given else [*names, ""], tree.parent.tolist()
    below = [[names.index(tree.names[leaf]) for leaf in range(*span)] for span in tree.spans]

    def apart(pair: tuple[int, ...] | list[int]) -> float:
        return float(distances[np.ix_(below[pair[0]], below[pair[1]])].mean())

    for node in tree.ancestors:
        children = list(tree.children[node])
        while len(children) > 2:
            one, other = min(combinations(children, 2), key=apart)
            parents[one] = parents[other] = len(labels)
            children = [*(c for c in children if c not in (one, other)), len(labels)]
            labels.append("")
            parents.append(node)
            below.append(below[one] + below[other])
    tree = Tree.from_nodes(labels, parents, [math.nan] * len(labels))
    below = [[names.index(tree.names[leaf]) for leaf in range(*span)] for span in tree.spans]
    split = [apart(children) if children else 0.0 for children in tree.children]
    heights = np.array(split) / 2
    tree = tree.with_lengths((heights[tree.parent] - heights).clip(0))
    return Phylogeny(
        tree, tree.names, [below[leaf][0] for leaf in tree.leaves], tree.children, split
    )
