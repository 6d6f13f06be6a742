"""What realignment assumes of evolution: the fitted substitutions, and whole indel events."""

import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.ancestors.indels.rates import PER_SUBSTITUTION
from trackgen.jit import Floats, Floats32
from trackgen.phylo.models import Model
from trackgen.phylo.tree import Tree

LONGEST = 4096  # all longer events are as likely as this
LEAST_BRANCH = 0.005
# Close strains differ far more in places than on average, and should stay aligned there.
_LEAST_LEAF_BRANCH = 0.05
_LEAST_CHANCE = 1e-6
_GAPS_PER_SUBSTITUTION = 0.25  # in nats


def _length_chances() -> Floats:
    lengths = np.maximum(np.arange(LONGEST + 1), 1)
    power_law = lengths**-1.7 / (lengths[1:] ** -1.7).sum()
    transposon = np.exp(-0.5 * np.log(lengths / 300) ** 2) / lengths
    transposon /= transposon.sum()
    # Long insertions are mostly transposons, of about 300 bases; any sequence may be deleted.
    plain = power_law * np.where(lengths > 30, 0.2, 1)
    return np.array([[power_law, plain], [power_law, plain + 0.15 * transposon]])


LENGTH_CHANCES = _length_chances()  # [mostly soft-masked, kind, length]

# A mixture of three geometric lengths stands for the power law where lengths cannot be counted.
LANE_EXTENSION = np.array([0.36, 0.88, 0.998])
LANE_SHARE = np.array([[0.69, 0.26, 0.05], [0.68, 0.26, 0.06]])  # [kind, lane]


def information(distance: float) -> float:
    """About how many nats a site earns by being aligned to its ortholog, after paying for gaps."""
    same = 0.25 + 0.75 * math.exp(-4 / 3 * max(distance, 1e-3))
    bases = same * math.log(4 * same) + (1 - same) * math.log(4 / 3 * (1 - same))
    return max(bases - _GAPS_PER_SUBSTITUTION * distance, 0.0)


@dataclass(frozen=True, eq=False)
class Guide:
    """A binary tree, numbered like `Tree`. A polytomy is resolved by branches of no length."""

    children: list[tuple[int, int]]  # by inner node, counted from the first
    lengths: Floats
    model: Model

    @classmethod
    def of(cls, tree: Tree, model: Model) -> "Guide":
        children: list[tuple[int, int]] = []
        number, lengths = list(range(len(tree))), tree.lengths[: tree.n_leaves].tolist()
        for node in tree.ancestors:
            clades = deque(number[child] for child in tree.children[node])
            while len(clades) > 1:
                children.append((clades.popleft(), clades.popleft()))
                clades.append(len(lengths))
                lengths.append(0.0)
            number[node], lengths[-1] = clades[0], tree.lengths[node]
        return cls(children, np.array(lengths), model)

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1

    @cached_property
    def frequencies(self) -> Floats32:
        return np.maximum(self.model.frequencies, _LEAST_CHANCE).astype(np.float32)

    @cached_property
    def transitions(self) -> Floats32:
        """[branch, from, to]"""
        lengths = np.maximum(self.lengths, LEAST_BRANCH)
        lengths[: self.n_leaves] = np.maximum(lengths[: self.n_leaves], _LEAST_LEAF_BRANCH)
        mean: Floats = self.model.process(lengths).transitions.mean(axis=0)
        return np.maximum(mean, _LEAST_CHANCE).astype(np.float32)

    @cached_property
    def rates(self) -> Floats:
        """Events per site, by [branch, kind]."""
        return np.outer(np.clip(self.lengths, LEAST_BRANCH, 1), PER_SUBSTITUTION)
