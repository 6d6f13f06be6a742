"""A rooted species tree as arrays that kernels can walk."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np

from trackgen.errors import InputError
from trackgen.jit import Bools, Floats, Ints32


@dataclass(frozen=True, eq=False)
class Tree:
    """Leaves come first, left to right; then inner nodes, each after its children.

    The root is last, with parent -1. A branch goes by the number and name of the node below it.
    Every inner node has two or more children.
    """

    names: tuple[str, ...]
    parent: Ints32
    lengths: Floats  # substitutions per site; NaN where unknown

    @classmethod
    def from_nodes(
        cls, names: Sequence[str], parents: Sequence[int], lengths: Sequence[float]
    ) -> "Tree":
        """From nodes in any order. Unary nodes are removed and unnamed ancestors named."""
        children: list[list[int]] = [[] for _ in names]
        for node, parent in enumerate(parents):
            if parent >= 0:
                children[parent].append(node)
        leaves, inner, stack = [], [], [(list(parents).index(-1), -1, 0.0)]
        while stack:
            node, parent, length = stack.pop()
            length += lengths[node]
            if len(children[node]) == 1:
                stack.append((children[node][0], parent, length))
            elif children[node]:
                inner.append((node, parent, length))
                stack.extend((child, node, 0.0) for child in children[node])
            else:
                leaves.append((node, parent, length))
        kept = leaves[::-1] + inner[::-1]
        number = {old: new for new, (old, _, _) in enumerate(kept)} | {-1: -1}
        tree = cls(
            tuple(names[old] for old, _, _ in kept),
            np.array([number[parent] for _, parent, _ in kept], np.int32),
            np.array([length if parent >= 0 else 0.0 for _, parent, length in kept]),
        )
        return tree._with_ancestors_named()

    def _with_ancestors_named(self) -> "Tree":
        # The alphabetically first leaf on each of two sides does not depend on how the tree
        # is drawn, and no other node has the same two.
        names, first, taken = list(self.names), list(self.names), set(self.names)
        for node in self.ancestors:
            sides = sorted(first[child] for child in self.children[node])
            first[node] = sides[0]
            if not names[node]:
                names[node] = f"{sides[0]}_{sides[1]}"
                while names[node] in taken:
                    names[node] += "_anc"
                taken.add(names[node])
        return replace(self, names=tuple(names))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def root(self) -> int:
        return len(self) - 1

    @cached_property
    def n_leaves(self) -> int:
        return int(self.parent[:-1].min())

    @property
    def leaves(self) -> range:
        return range(self.n_leaves)

    @property
    def ancestors(self) -> range:
        return range(self.n_leaves, len(self))

    @cached_property
    def children(self) -> list[list[int]]:
        """Of each node, left to right."""
        children: list[list[int]] = [[] for _ in self.names]
        for node in np.argsort(self.spans[:-1, 0], kind="stable").tolist():
            children[self.parent[node]].append(node)
        return children

    @cached_property
    def spans(self) -> Ints32:
        """The leaves under each node are `range(*spans[node])`."""
        spans = [[node, node + 1] for node in self.leaves] + [
            [len(self), 0] for _ in self.ancestors
        ]
        for node, parent in enumerate(self.parent[:-1].tolist()):
            spans[parent][0] = min(spans[parent][0], spans[node][0])
            spans[parent][1] = max(spans[parent][1], spans[node][1])
        return np.array(spans, np.int32)

    @cached_property
    def number(self) -> dict[str, int]:
        return {name: node for node, name in enumerate(self.names)}

    @cached_property
    def undirected(self) -> Bools:
        """The two branches of a two-way root: a gain on one looks like a loss on the other."""
        at_root: Bools = self.parent == self.root
        return at_root & bool(at_root.sum() == 2)

    def lineage(self, node: int) -> list[int]:
        """The ancestors of a node, nearest first."""
        path = []
        while (node := int(self.parent[node])) >= 0:
            path.append(node)
        return path

    def common_ancestor(self, nodes: Iterable[int]) -> int:
        def join(a: int, b: int) -> int:
            while a != b:
                a, b = int(self.parent[min(a, b)]), max(a, b)
            return a

        return reduce(join, nodes)

    def with_lengths(self, lengths: Floats) -> "Tree":
        return replace(self, lengths=np.append(lengths[: self.root], 0.0))

    def pruned(self, species: Collection[str]) -> "Tree":
        """The tree of these leaves, two at least. Ancestors that remain keep their names."""
        kept = [self.names[leaf] in species for leaf in self.leaves] + [False] * len(self.ancestors)
        for node in range(self.root):
            kept[self.parent[node]] |= kept[node]
        parents = [int(parent) if kept[node] else -2 for node, parent in enumerate(self.parent)]
        return self._rewired(self.names, parents, self.lengths.tolist())

    def rooted_on(self, outgroup: int) -> "Tree":
        """The same unrooted tree, with its root halfway along the branch above `outgroup`."""
        if self.undirected[outgroup]:
            return self
        if outgroup == self.root:
            raise InputError("--outgroup: no one branch parts these species from all the others")
        path = self.lineage(outgroup)
        names, parents = [*self.names, ""], [*self.parent.tolist(), -1]
        lengths = [*self.lengths.tolist(), math.nan]
        for below, node in pairwise(path):
            parents[node], lengths[node] = below, self.lengths[below]
        for node in path:
            names[node] = ""  # it no longer stands for the same clade
        parents[outgroup] = parents[path[0]] = len(self)
        lengths[outgroup] = lengths[path[0]] = self.lengths[outgroup] / 2
        return self._rewired(names, parents, lengths)

    def _rewired(self, names: Sequence[str], parents: list[int], lengths: list[float]) -> "Tree":
        # Listing nodes left to right keeps the order of the leaves.
        order = np.argsort([*self.spans[:, 0], 0][: len(names)], kind="stable").tolist()
        number = {old: new for new, old in enumerate(order)} | {-1: -1, -2: -2}
        return Tree.from_nodes(
            [names[old] for old in order],
            [number[parents[old]] for old in order],
            [lengths[old] for old in order],
        )
