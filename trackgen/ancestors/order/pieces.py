"""Cuts the working order at the breakpoints that species share, and spells each species in pieces.

Piece `p` has two ends: `2 * p` on the left in the working order, and `2 * p + 1` on the right.
A genome gives each end its mate: the end that it is joined to, or TELOMERE, or UNKNOWN.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from trackgen.alignment.blocks import count_bases, ranges
from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.alignment.order import Order
from trackgen.alignment.spool import Spool, slabs
from trackgen.ancestors.order.strips import LEAST, in_line, neighbours, room_at_tips, tips_between
from trackgen.formats.maf import ALIGNED
from trackgen.jit import Bools, Bytes, Ints, Ints32, Records, inner_kernel, kernel

TELOMERE, UNKNOWN = -1, -2

OVERRUN = 60  # columns by which an aligner may run on past a breakpoint
MAX_CHROMOSOMES = 100
REPEAT = 10_000  # bases in a long transposon
_ENOUGH = 200  # bases that show that a species has a piece, however long


class Genomes(NamedTuple):
    """A mate may be an end of a piece that the genome lacks, which is then passed through."""

    mates: Ints32  # [genome, end]
    has: Bools  # [genome, piece]
    finished: Bools  # its contigs are chromosomes; a draft's end anywhere


def finished_assemblies(sizes: Sequence[Ints], reference: int) -> Bools:
    """By leaf: its contigs are few and about as long as the reference's: chromosomes."""
    totals = np.array([max(each.sum(), 1) for each in sizes])
    typical = np.array([np.square(each, dtype=np.float64).sum() for each in sizes]) / totals
    finished: Bools = (4 * typical >= typical[reference]) & (totals <= MAX_CHROMOSOMES * typical)
    return finished


def cut_columns(strips: Records, copies: Records, finished: Bools, order: Order) -> Ints:
    """The first column of each piece: as few as give every breakpoint a cut.

    A breakpoint lies somewhere between two strips. Where both end a contig of a draft, there is
    nothing to learn and no cut.
    """
    telling = np.repeat(finished[strips["leaf"]], 2)
    telling[np.concatenate(_joined_tips(strips, finished, order))] = True
    before = np.flatnonzero(in_line(strips) & (telling[1:-1:2] | telling[2::2]))
    (head, tail), room = _cores(strips), room_at_tips(strips, 0)
    # With nothing left unaligned on any side, the aligner has found the breakpoint itself.
    exact = before[strips["end"][before] == strips["start"][before + 1]]
    exact = exact[(room[2 * exact + 1] == 0) & (room[2 * exact + 2] == 0)]
    tail[exact] = np.maximum(tail[exact], strips["end"][exact] - LEAST // 2)
    head[exact + 1] = np.minimum(head[exact + 1], strips["end"][exact] + LEAST // 2)
    edges = np.concatenate([copies["start"], copies["end"]])
    slack = np.tile(_cores(copies)[0] - copies["start"], 2)
    left = np.concatenate([strips["end"][before], edges])
    right = np.concatenate([strips["start"][before + 1], edges])
    low = np.concatenate([tail[before], edges - slack])
    high = np.concatenate([head[before + 1], edges + slack])
    fixed = np.append(order.scaffold_columns, order.columns[-1])
    needed = np.flatnonzero(np.searchsorted(fixed, low) == np.searchsorted(fixed, high, "right"))
    if not len(needed):
        return order.scaffold_columns
    needed = needed[np.argsort(high[needed], kind="stable")]
    left, right, low, high = left[needed], right[needed], low[needed], high[needed]
    group = _share_cuts(low, high)
    heads = np.flatnonzero(np.diff(group, prepend=-1))
    # The median of a group's edges is as near as can be to all of its breakpoints.
    points = np.concatenate([left, right])
    points = points[np.lexsort((points, np.tile(group, 2)))]
    middle = heads + np.append(heads[1:], len(group))
    cuts = (points[middle - 1] + points[middle]) // 2
    return np.union1d(fixed[:-1], cuts.clip(np.maximum.reduceat(low, heads), high[heads]))


def _cores(stretches: Records) -> tuple[Ints, Ints]:
    """The columns of each, without the edges that may have overrun a breakpoint."""
    slack = np.minimum((stretches["end"] - stretches["start"]) // 4, OVERRUN)
    return stretches["start"] + slack, stretches["end"] - slack


def pieces_under(stretches: Records, edges: Ints) -> tuple[Ints, Ints]:
    """The first and the last of each: those under its core, and any that it mostly covers."""
    (first, last), middles = _pieces_of_cores(stretches, edges), edges[:-1] + edges[1:]
    return (
        np.minimum(first, np.searchsorted(middles, 2 * stretches["start"], "right")),
        np.maximum(last, np.searchsorted(middles, 2 * stretches["end"]) - 1),
    )


def _pieces_of_cores(stretches: Records, edges: Ints) -> tuple[Ints, Ints]:
    head, tail = _cores(stretches)
    return np.searchsorted(edges, head, "right") - 1, np.searchsorted(edges, tail) - 1


def _share_out(strips: Records, edges: Ints) -> tuple[Ints, Ints]:
    """Like `pieces_under`, but a strip gives up a piece that its neighbour's core is on."""
    (first, last), (inner_first, inner_last) = (
        pieces_under(strips, edges),
        _pieces_of_cores(strips, edges),
    )
    before = np.flatnonzero(in_line(strips))
    last[before] = np.maximum(
        np.minimum(last[before], inner_first[before + 1] - 1), inner_last[before]
    )
    first[before + 1] = np.minimum(
        np.maximum(first[before + 1], last[before] + 1), inner_first[before + 1]
    )
    return first, last


def spell_species(
    strips: Records, finished: Bools, starts: Ints, spool: Spool, order: Order
) -> Genomes:
    edges = np.append(starts, order.columns[-1])
    leaf, (first, last) = strips["leaf"], _share_out(strips, edges)
    mates = np.full((len(finished), 2 * len(starts)), UNKNOWN, np.int32)
    mates[finished] = TELOMERE
    owner, inner = leaf.repeat(last - first), 2 * ranges(first, last - first) + 1
    mates[owner, inner], mates[owner, inner + 1] = inner + 1, inner
    ends, (one, other) = (
        np.stack([2 * first, 2 * last + 1], axis=1).ravel(),
        _joined_tips(strips, finished, order),
    )
    mates[leaf[one // 2], ends[one]] = ends[other]
    mates[leaf[one // 2], ends[other]] = ends[one]

    bases = np.zeros((len(finished), len(starts)), np.uint8)
    for slab in slabs(order.blocks):
        text = spool.load(order.blocks[:0]).text
        _count(order.blocks, slab.start, slab.stop, order.columns, spool.rows(), text, edges, bases)
    has = np.zeros(bases.shape, np.bool_)
    has[leaf, last] = has[owner, inner // 2] = True
    return Genomes(mates, has & (bases > bases.max(axis=0) // 4), finished)


def _joined_tips(strips: Records, finished: Bools, order: Order) -> tuple[Ints, Ints]:
    """The ends of strips that meet in their species."""
    lower, upper = neighbours(strips)
    together = strips["scaffold"][lower] == strips["scaffold"][upper]
    # Scaffolds that lie far apart may have sequence between them that was not given.
    near = together | (strips["low"][upper] - strips["high"][lower] <= MAX_JUMP)
    # Drafts break in repeats, all in the same ones, so a contig's tip may be aligned anywhere.
    gap = np.maximum(
        *(strips["start"][a] - strips["end"][b] for a, b in permutations([lower, upper]))
    )
    local = together & (gap <= MAX_JUMP)
    inland = _bases_to_tip(strips, lower, upper) >= min(REPEAT, order.columns[-1] // 100)
    kept = near & (local | inland | finished[strips["leaf"][lower]])
    return tips_between(strips, lower[kept], upper[kept])


def _bases_to_tip(strips: Records, lower: Ints, upper: Ints) -> Ints:
    """From between each pair of neighbours to the nearer end of their contig."""
    opens, closes = lower != np.append(-1, upper[:-1]), upper != np.append(lower[1:], -1)
    contig = np.cumsum(opens) - 1
    below, above = strips["bases"][lower], strips["bases"][upper]
    rising, falling = np.cumsum(below), np.cumsum(above[::-1])[::-1]
    bases: Ints = np.minimum(
        rising - (rising - below)[opens][contig], falling - (falling - above)[closes][contig]
    )
    return bases


@inner_kernel
def next_end(mates: Ints32, has: Bools, wanted: Bools, end: int) -> int:
    """The mate of an end, if only pieces that the genome has and that are wanted are counted."""
    mate = mates[end]
    while mate >= 0 and not (has[mate >> 1] and wanted[mate >> 1]):
        mate = mates[mate ^ 1]
    return int(mate)


@kernel
def _share_cuts(low: Ints, high: Ints) -> Ints:
    """Group ranges, sorted by `high`, so that each group has a column in common."""
    group, count, limit = np.empty(len(low), np.int64), -1, -1
    for i in range(len(low)):
        if low[i] > limit:
            count, limit = count + 1, high[i]
        group[i] = count
    return group


@kernel
def _count(
    blocks: Records,
    first: int,
    stop: int,
    columns: Ints,
    rows: Records,
    text: Bytes,
    edges: Ints,
    bases: Bytes,
) -> None:
    """Each leaf's bases in each piece, as far as _ENOUGH."""
    piece = 0
    for block in range(first, stop):
        entry, done = blocks[block], 0
        while done < entry["width"]:
            while edges[piece + 1] <= columns[block] + done:
                piece += 1
            size = min(edges[piece + 1] - columns[block], entry["width"]) - done
            offset = entry["width"] - done - size if entry["flip"] else done
            for index in range(entry["first_row"], entry["first_row"] + entry["rows"]):
                row = rows[index]
                if row["kind"] == ALIGNED and bases[row["leaf"], piece] < _ENOUGH:
                    count = int(row["size"])
                    if size < entry["width"]:
                        count = count_bases(
                            text[row["text"] + offset : row["text"] + offset + size]
                        )
                    bases[row["leaf"], piece] = min(bases[row["leaf"], piece] + count, _ENOUGH)
            done += size
