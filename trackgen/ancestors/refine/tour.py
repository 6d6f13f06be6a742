"""Aligns the sequences of one window: up the tree, then each clade again to all the rest.

An alignment is held as one path for each inner node, between the columns of its two children.
"""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np

from trackgen.ancestors.refine.join import join
from trackgen.ancestors.refine.model import Guide
from trackgen.ancestors.refine.pair import align
from trackgen.ancestors.refine.profile import (
    BOTH,
    FIRST,
    SECOND,
    Profile,
    carry,
    site_columns,
)
from trackgen.jit import Bytes, Ints, kernel

TOURS = 2  # a third gains little
_SWAP = np.array([0, SECOND, FIRST, BOTH], np.uint8)  # a path, with its sides exchanged


def score_columns(
    guide: Guide, leaves: Sequence[Profile], columns: list[Ints]
) -> tuple[float, float]:
    """The log likelihood of a history with each base in these columns, and its indels."""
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
    return score, events


def realign(guide: Guide, leaves: Sequence[Profile]) -> list[Ints]:
    """The column of each base, by leaf."""
    tour = _Tour(guide, leaves)
    for count in range(TOURS):
        tour.revisit(search=not count)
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
        """Align every clade again, in turn. `search` looks beyond the present path."""
        for turn in range(2):
            clade, other = self.guide.children[-1][:: -1 if turn else 1]
            # A stack of our own, as a tree can be deeper than Python's.
            stack, path = [self._visit(clade, self.inside[other], self.paths[-1], search)], None
            while stack:
                try:
                    stack.append(self._visit(*stack[-1].send(path), search))
                    path = None
                except StopIteration as done:
                    stack.pop()
                    path = done.value
            self.paths[-1] = _SWAP[path]

    def _visit(
        self, node: int, outside: Profile, path: Bytes, search: bool
    ) -> Generator[tuple[int, Profile, Bytes], Any, Bytes]:
        """Improve a clade, and return a new path from it to all other species.

        It yields a visit to each child, and is sent that visit's path.
        """
        guide, index, inside = self.guide, node - self.guide.n_leaves, self.inside[node]
        if not len(inside.sites):
            return path
        if index >= 0:
            above = carry(outside, guide, node, down=True)
            for turn in range(2):
                child, sibling = guide.children[index][:: -1 if turn else 1]
                rest, path = _rotate(self.paths[index], path, False)
                path = yield child, join(self.inside[sibling], above, rest, guide).profile, path
                inner, path = _rotate(rest, path, True)
                self.paths[index] = _SWAP[inner]
            inside = self.inside[node] = self._clade(node)
        mine, theirs = (
            site_columns(inside.sites, path, FIRST),
            site_columns(outside.sites, path, SECOND),
        )
        return align(inside, outside, _partners(mine[:-1], theirs[:-1]), guide, search)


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
