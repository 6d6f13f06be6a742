"""A reconstruction's order against the true one.

Base errors and order errors are counted apart. So a reconstruction is first cut where it changes
strand or passes from one of the truth's synteny blocks to another, and put in the true order.
Positions here count through a genome's contigs joined end to end.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trackgen.dna import LOWER_CASE
from trackgen.jit import Bools, Bytes, Ints
from trackgen.simulate.scoring.anchors import WORD, Anchors, find_anchors

# A run of anchors must weigh 1. Those in repeats weigh less, as they may match another copy.
_WEIGHT, _WEIGHT_IN_REPEAT = 1 / 2, 1 / 16


class Adjacencies(NamedTuple):
    """Joins between synteny blocks, passing over those not found in the reconstruction."""

    true: int
    right: int  # true joins that it has
    false: int  # joins that it has and the truth does not
    blocks_not_found: int


@dataclass(frozen=True)
class Pieces:
    """They cover the reconstruction, in its own order."""

    edges: Ints  # the start of each, and last the end
    contig: Ints
    block: Ints  # or -1 for a contig that matches nothing
    reverse: Bools
    place: Ints  # in the truth

    def arranged(self) -> tuple[Ints, Bools]:
        """The reconstruction's positions in the true order, and which are on the other strand."""
        order = np.argsort(self.place, kind="stable")
        parts = [
            np.arange(self.edges[piece], self.edges[piece + 1])[:: -1 if self.reverse[piece] else 1]
            for piece in order
        ]
        sizes = np.diff(self.edges)[order]
        return np.concatenate([np.empty(0, int), *parts]), self.reverse[order].repeat(sizes)

    def adjacencies(self, block_chrom: Ints) -> Adjacencies:
        known = self.block >= 0
        found, rank = np.unique(self.block[known], return_inverse=True)
        contig, reverse = self.contig[known], self.reverse[known]
        true = np.diff(block_chrom[found]) == 0
        joined = (np.diff(contig) == 0) & (np.diff(rank) != 0)
        follows = (reverse[1:] == reverse[:-1]) & (np.diff(rank) == np.where(reverse[1:], -1, 1))
        right = joined & follows & (np.diff(block_chrom[found[rank]]) == 0)
        distinct = np.unique(np.minimum(rank[1:], rank[:-1])[right])
        false = int((joined & ~right).sum())
        return Adjacencies(int(true.sum()), len(distinct), false, len(block_chrom) - len(found))


def cut_into_pieces(bases: Bytes, contig_edges: Ints, truth: Bytes, block_edges: Ints) -> Pieces:
    anchors = find_anchors(bases, truth)
    anchors = anchors.where(
        _within_one(anchors.query, contig_edges) & _within_one(anchors.target, block_edges)
    )
    anchors = _weighty(anchors, _runs(anchors, contig_edges, block_edges), truth)
    anchors = _uncontested(anchors, _runs(anchors, contig_edges, block_edges), len(truth))
    bounds = _runs(anchors, contig_edges, block_edges)
    first, last = anchors.where(bounds[:-1]), anchors.where(bounds[1:] - 1)
    contig, block = _part(first.query, contig_edges), _part(first.target, block_edges)

    # A piece ends where its last anchor says that its block does, or at the next piece's first.
    left_over = np.where(
        last.reverse, last.target - block_edges[block], block_edges[block + 1] - last.target - WORD
    )
    starts = contig_edges[contig]
    inner = np.flatnonzero(np.diff(contig) == 0)
    starts[inner + 1] = np.minimum((last.query + WORD + left_over)[inner], first.query[inner + 1])
    place = anchors.target[(bounds[:-1] + bounds[1:]) // 2]

    # A contig without anchors stays after the piece that it follows.
    lost = np.setdiff1d(np.arange(len(contig_edges) - 1), contig)
    at = np.searchsorted(contig, lost)
    return Pieces(
        np.append(np.insert(starts, at, contig_edges[lost]), len(bases)),
        np.insert(contig, at, lost),
        np.insert(block, at, -1),
        np.insert(first.reverse, at, False),
        np.insert(place, at, np.append(-1, place)[at]),
    )


def _weighty(anchors: Anchors, bounds: Ints, truth: Bytes) -> Anchors:
    weights = np.where(truth[anchors.target] & LOWER_CASE, _WEIGHT_IN_REPEAT, _WEIGHT)
    totals = np.diff(np.append(0, weights.cumsum())[bounds])
    return anchors.where((totals >= 1).repeat(np.diff(bounds)))


def _uncontested(anchors: Anchors, bounds: Ints, true_length: int) -> Anchors:
    """Drop runs that lie where a larger one does in the truth."""
    sizes = np.diff(bounds)
    kept, taken = np.zeros(len(sizes), bool), np.zeros(true_length, bool)
    for run in np.argsort(-sizes, kind="stable"):
        targets = anchors.target[bounds[run] : bounds[run + 1]]
        if taken[targets].mean() < 0.5:
            low, high = sorted(targets[[0, -1]])
            kept[run] = taken[low:high] = True
    return anchors.where(kept.repeat(sizes))


def _part(positions: Ints, edges: Ints) -> Ints:
    return np.searchsorted(edges, positions, "right") - 1


def _within_one(starts: Ints, edges: Ints) -> Bools:
    within: Bools = _part(starts, edges) == _part(starts + WORD - 1, edges)
    return within


def _runs(anchors: Anchors, contig_edges: Ints, block_edges: Ints) -> Ints:
    """The bounds of runs of anchors with one contig, block and strand."""
    labels = [
        _part(anchors.query, contig_edges),
        _part(anchors.target, block_edges),
        anchors.reverse,
    ]
    return np.flatnonzero(np.diff(labels, prepend=-1, append=-1).any(axis=0))
