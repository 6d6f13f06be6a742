"""Gives each ancestor of a build the copies, and their order, that a cluster's history found."""

from dataclasses import dataclass

import numpy as np

from trackgen.alignment.blocks import ranges
from trackgen.ancestors.layout import Arrangement
from trackgen.ancestors.order.infer import Pieces
from trackgen.formats.table import expand
from trackgen.jit import Bools, Ints
from trackgen.pipeline.read import Alignment
from trackgen.pipeline.reconstruct import Plan
from trackgen.tracks.clusters.orthologs import Layout


@dataclass(frozen=True, eq=False)
class Spliced:
    """A cluster's blocks in the spool, where the wider ones are in several parts."""

    layout: Layout
    leaves: dict[str, int]  # by the cluster's name for a species
    first_rows: Ints  # by part
    parts: dict[int, range]  # by block of the cluster's MAF, numbered from 1


def rearranged(planned: Plan, cluster: Spliced, first_rows: Ints) -> Pieces:
    """Each part becomes a piece. An ancestor gets its own where its first such piece stood.

    `first_rows` tells the blocks of the working order by where they were first stored.
    """
    alignment, old = planned.alignment, planned.pieces
    order = alignment.order
    placed = np.flatnonzero(np.isin(first_rows, cluster.first_rows))
    starts = np.union1d(old.starts, order.columns[np.concatenate([placed, placed + 1])])
    starts = starts[starts < alignment.width]
    part = np.searchsorted(cluster.first_rows, first_rows[placed])
    first, stop = np.zeros((2, len(cluster.first_rows)), np.int64)
    first[part], stop[part] = np.searchsorted(starts, order.columns[[placed, placed + 1]])
    flipped = np.zeros(len(first), np.bool_)
    flipped[part] = order.blocks["flip"][placed]
    ours = np.zeros(len(starts), np.bool_)
    ours[ranges(first, stop - first)] = True
    edges = np.append(np.searchsorted(starts, old.starts), len(starts))
    widths = np.diff(starts, append=alignment.width)

    arrangements = {}
    for node, given in old.arrangements.items():
        which, reverse = _parts_of(alignment, cluster, node)
        pieces, owner = _refine(first[which], stop[which], reverse != flipped[which])
        backward = (reverse != flipped[which])[owner]
        rest, owner = _refine(edges[given.pieces], edges[given.pieces + 1], given.reverse)
        turned, contig, inside = given.reverse[owner], given.contig[owner], ours[rest]
        # The history may read along the other strand.
        stands = np.zeros(len(starts), np.bool_)
        stands[rest] = turned
        if widths[pieces] @ np.where(stands[pieces] == backward, 1, -1) < 0:
            pieces, backward = pieces[::-1], ~backward[::-1]
        at = int(inside.argmax())
        contig = np.insert(contig[~inside], at, np.full(len(pieces), contig[at]))
        arrangements[node] = Arrangement(
            np.insert(rest[~inside], at, pieces),
            np.insert(turned[~inside], at, backward),
            np.unique(contig, return_inverse=True)[1],
        )
    return Pieces(starts, arrangements)


def _refine(first: Ints, stop: Ints, reverse: Bools) -> tuple[Ints, Ints]:
    """Ranges of pieces, each in its direction, joined; and the range that each came from."""
    owner, rank = expand(stop - first)
    return np.where(reverse[owner], stop[owner] - 1 - rank, first[owner] + rank), owner


def _parts_of(alignment: Alignment, cluster: Spliced, node: int) -> tuple[Ints, Bools]:
    """A node that parts none of the cluster's species has the copies of the nearest that does."""
    tree, full = alignment.tree, alignment.full_tree
    leaves = {name: tree.number[full.names[leaf]] for name, leaf in cluster.leaves.items()}
    below = (
        {name for name, leaf in leaves.items() if leaf in range(*tree.spans[above])}
        for above in (node, *tree.lineage(node))
    )
    species = next(names for names in below if len(names) > 1)
    ancestor = next(each for each in cluster.layout.ancestors if species <= set(each.species))
    parts = [
        (part, block < 0)
        for block in ancestor.blocks
        for part in cluster.parts.get(abs(block), range(0))[:: -1 if block < 0 else 1]
    ]
    which, reverse = np.array(parts, np.int64).reshape(-1, 2).T
    return which, reverse.astype(np.bool_)
