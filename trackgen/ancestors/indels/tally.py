"""Counts the insertions and deletions of a history, branch by branch."""

from typing import NamedTuple

import numpy as np

from trackgen.alignment.columns import Columns
from trackgen.alignment.states import BASE, GAP
from trackgen.ancestors.indels.lattice import REPEAT, REPEAT_SHARE
from trackgen.ancestors.indels.scenarios import DELETION, INSERTION
from trackgen.jit import Bools, Bytes, Ints, Ints32, kernel
from trackgen.phylo.tree import Tree

LONGEST = 8192  # longer events are counted with these


class Events(NamedTuple):
    """Of the core. An event that crosses its edge is counted where it starts."""

    counts: Ints  # [branch, DELETION or INSERTION]
    bases: Ints  # the same
    lengths: Ints  # [kind or REPEAT, length - 1]


def count_events(tree: Tree, columns: Columns, state: Bytes) -> Events:
    counts, bases = np.zeros((2, len(tree), 2), np.int64)
    events = Events(counts, bases, np.zeros((REPEAT + 1, LONGEST), np.int64))
    segments = columns.edges, columns.masked_sizes, columns.fresh
    _count(
        tree.parent,
        state,
        *segments,
        columns.anchors,
        columns.core.start,
        columns.core.stop,
        *events,
    )
    return events


@kernel
def _count(
    parent: Ints32,
    state: Bytes,
    edges: Ints32,
    masked: Ints,
    fresh: Bools,
    anchors: Ints,
    first: int,
    last: int,
    counts: Ints,
    bases: Ints,
    lengths: Ints,
) -> None:
    changes, anchor = np.empty(len(fresh), np.uint8), 0
    for branch in range(len(parent) - 1):
        above, below = state[parent[branch]], state[branch]
        for i in range(len(fresh)):
            lost, gained = (
                (above[i] & 1) & (below[i] == GAP),
                (below[i] == BASE) & (above[i] == GAP),
            )
            changes[i] = lost | gained << 1
        end = 0
        for start in range(len(fresh)):
            if not changes[start] or start < end:
                continue
            kind = DELETION if changes[start] == 1 else INSERTION
            length = lower = 0
            end = start
            while end < len(fresh) and (end == start or not fresh[end]):
                if changes[end] == changes[start]:
                    # Sequence that a leaf's coordinates skip parts one gain from the next.
                    jumped = False
                    while anchor < anchors.shape[1] and (
                        anchors[0, anchor],
                        anchors[1, anchor],
                    ) <= (branch, end):
                        jumped |= anchors[0, anchor] == branch and anchors[1, anchor] > start
                        anchor += 1
                    if jumped and kind == INSERTION:
                        break
                    length, lower = length + edges[end + 1] - edges[end], lower + masked[end]
                    bases[branch, kind] += max(
                        min(edges[end + 1], last) - max(edges[end], first), 0
                    )
                elif (above[end] | below[end]) & 1:
                    break
                end += 1
            if first <= edges[start] < last:
                counts[branch, kind] += 1
                repeat = kind == INSERTION and lower >= REPEAT_SHARE * length
                lengths[REPEAT if repeat else kind, min(length, LONGEST) - 1] += 1
