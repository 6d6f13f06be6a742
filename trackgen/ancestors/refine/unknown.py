"""Marks sequence that several species have and the alignment lacks, with columns of N.

Their rows have no coordinates, so they are in no chain. Which ancestors had the sequence is then
inferred as for any other column.
"""

import numpy as np

from trackgen.alignment.blocks import ranges
from trackgen.alignment.order import Order
from trackgen.alignment.spool import Spool
from trackgen.ancestors.refine.holes import Holes
from trackgen.formats.maf import ROW, UNPLACED, Blocks
from trackgen.formats.table import edges_of, group_edges
from trackgen.jit import Ints, kernel

SHORTEST = 5
_ALIKE = 1.5  # the greatest ratio of lengths that may be those of one ancestral stretch


def mark_unknown(spool: Spool, order: Order, holes: Holes) -> Order:
    """The order with a block of N wherever species jump by like amounts."""
    holes = holes.take(holes.bridged(order))
    below, above, falling = holes.below, holes.above, holes.below["falling"]
    between = np.where(falling, -1, 1) * (above["column"] - below["column"]) - 1
    excess = holes.sizes - between
    after = np.maximum(below["block"], above["block"])
    which = np.flatnonzero((between >= 0) & (excess >= np.maximum(between // 2, SHORTEST)))
    which = which[np.argsort(after[which], kind="stable")]
    places = _shared_places(np.minimum(below["block"], above["block"])[which], after[which])

    ranked = np.unique(places << 16 | below["leaf"][which], return_index=True)[1]
    ranked = ranked[np.argsort((places << 32 | excess[which])[ranked], kind="stable")]
    which, places, lengths = which[ranked], places[ranked], excess[which[ranked]]
    limits = places << 32 | (_ALIKE * lengths).astype(np.int64)
    alike = np.searchsorted(places << 32 | lengths, limits, "right") - np.arange(len(places))
    firsts = np.lexsort((-alike, places))[group_edges(places)[:-1]]
    firsts = firsts[alike[firsts] > 1]
    if not len(firsts):
        return order
    counts = alike[firsts]
    widths, witnesses = lengths[firsts + (counts - 1) // 2], below[which[ranges(firsts, counts)]]

    rows = np.zeros(len(witnesses), ROW)
    rows["leaf"], rows["source"], rows["kind"] = witnesses["leaf"], witnesses["source"], UNPLACED
    rows["start"], rows["size"] = witnesses["position"], np.repeat(widths, counts)
    # The reference counts as a witness, but gets no N of its own. All rows share one text.
    others = rows["leaf"] != spool.reference
    first_row = edges_of(others)[edges_of(counts)]
    text = np.full(widths.max(), ord("N"), np.uint8)
    table, at = spool.append(Blocks(widths, first_row, rows[others], text)), places[firsts]
    scaffolds = np.insert(order.scaffolds, at, order.scaffolds[at])
    return Order(np.insert(order.blocks, at, table), scaffolds, order.contigs)


@kernel
def _shared_places(before: Ints, after: Ints) -> Ints:
    """The fewest blocks such that each jump crosses the start of one. `after` is sorted."""
    places, place = np.empty(len(after), np.int64), -1
    for jump in range(len(after)):
        places[jump] = place = place if place > before[jump] else after[jump]
    return places
