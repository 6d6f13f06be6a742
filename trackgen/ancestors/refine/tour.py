"""Aligns the sequences of one window: up the tree, then each clade again to all the rest.

An alignment is held as one path for each inner node, between the columns of its two children.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trackgen.ancestors.refine.model import Guide
from trackgen.ancestors.refine.pair import align
from trackgen.ancestors.refine.profile import (
    FIRST,
    SECOND,
    Profile,
    carry,
    join,
    site_columns,
)
from trackgen.jit import Bytes, Ints, kernel

TOURS = 2
SEARCH = 1


@dataclass(frozen=True, eq=False)
class Aligned:
    columns: list[Ints]  # by leaf: the column of each base
    score: float
    events: float


def score_columns(guide: Guide, leaves: Sequence[Profile], columns: list[Ints]) -> Aligned:
    """Weigh an alignment as it is."""
    profiles, held, score, events = _carried(guide, leaves), list(columns), 0.0, 0.0
    width = max(int(each.max(initial=0)) for each in columns) + 1
    for node, (left, right) in enumerate(guide.children, guide.n_leaves):
        sides = np.zeros(width, np.uint8)
        sides[held[left]] = FIRST
        sides[held[right]] |= SECOND
        held.append(np.flatnonzero(sides))
        joined = join(profiles[left], profiles[right], sides[held[node]], guide)
        profiles.append(carry(joined.profile, guide, node))
        score, events = score + joined.score, events + joined.events
    return Aligned(columns, score, events)


def realign(guide: Guide, leaves: Sequence[Profile]) -> list[Ints]:
    """The column of each base, by leaf."""
    tour = _Tour(guide, leaves)
    for count in range(TOURS):
        tour.revisit(count < SEARCH)
    columns = {len(tour.inside) - 1: np.arange(len(tour.paths[-1]))}
    for index in reversed(range(len(tour.paths))):
        mine, path = columns.pop(guide.n_leaves + index), tour.paths[index]
        for child, side in zip(guide.children[index], (FIRST, SECOND), strict=True):
            columns[child] = mine[path & side > 0]
    return [columns[leaf] for leaf in range(guide.n_leaves)]


def _carried(guide: Guide, leaves: Sequence[Profile]) -> list[Profile]:
    return [carry(profile, guide, leaf) for leaf, profile in enumerate(leaves)]


class _Tour:
    """`inside` has each clade's profile at the top of its branch."""

    def __init__(self, guide: Guide, leaves: Sequence[Profile]) -> None:
        self.guide, self.inside = guide, _carried(guide, leaves)
        self.paths: list[Bytes] = []
        for node, (left, right) in enumerate(guide.children, guide.n_leaves):
            a, b = self.inside[left], self.inside[right]
            origins = (side.sites["origin"].astype(np.int64) for side in (a, b))
            self.paths.append(align(a, b, _partners(*origins), guide, True))
            self.inside.append(self._clade(node))

    def _clade(self, node: int) -> Profile:
        index = node - self.guide.n_leaves
        a, b = (self.inside[child] for child in self.guide.children[index])
        return carry(join(a, b, self.paths[index], self.guide).profile, self.guide, node)

    def revisit(self, search: bool) -> None:
        self.search = search
        left, right = self.guide.children[-1]
        path = self._visit(left, self.inside[right], self.paths[-1])
        self.paths[-1] = _SWAP[self._visit(right, self.inside[left], _SWAP[path])]

    def _visit(self, node: int, outside: Profile, path: Bytes) -> Bytes:
        """Improve a clade, and the path that aligns it to all other species."""
        guide, index = self.guide, node - self.guide.n_leaves
        inside = self.inside[node]
        if not len(inside.sites):
            return path
        if index >= 0:
            above = carry(outside, guide, node, down=True)
            for turn in range(2):
                child, sibling = guide.children[index][:: 1 - 2 * turn]
                inner = _SWAP[self.paths[index]] if turn else self.paths[index]
                rest, path = _rotate(inner, path, False)
                others = join(self.inside[sibling], above, rest, guide).profile
                inner, path = _rotate(rest, self._visit(child, others, path), True)
                self.paths[index] = _SWAP[inner] if turn else inner
            inside = self.inside[node] = self._clade(node)
        columns = site_columns(inside.sites, path, FIRST), site_columns(outside.sites, path, SECOND)
        return align(
            inside, outside, _partners(columns[0][:-1], columns[1][:-1]), guide, self.search
        )


_SWAP = np.array([0, SECOND, FIRST, FIRST | SECOND], np.uint8)


@kernel
def _rotate(inner: Bytes, outer: Bytes, back: bool) -> tuple[Bytes, Bytes]:
    """From the paths of ((x, y), z) to those of (x, (y, z)), the inner first; or `back`."""
    new_inner, new_outer = np.empty(len(outer) + 1, np.uint8), np.empty(len(outer), np.uint8)
    read = count = 0
    for column in range(len(outer)):
        sides, pair = outer[column], 0
        if sides & (SECOND if back else FIRST):
            pair = inner[read]
            read += 1
        if back:
            three = sides & FIRST | pair << 1
            new_inner[count], new_outer[column] = three & 3, (three & 3 > 0) | three >> 2 << 1
        else:
            three = pair | (sides & SECOND) << 1
            new_inner[count], new_outer[column] = three >> 1, three & 1 | (three > 1) << 1
        count += new_inner[count] > 0
    return new_inner[:count], new_outer


@kernel
def _partners(a: Ints, b: Ints) -> Ints:
    """For each label of `a`, where `b` has it. Both give -1 for none."""
    size = 0
    for label in b:
        size = max(size, label + 1)
    where, partners = np.full(size + 1, -1, np.int64), np.empty(len(a), np.int64)
    for site in range(len(b)):
        where[b[site]] = site
    for site in range(len(a)):
        partners[site] = where[a[site]] if 0 <= a[site] < size else -1
    return partners
