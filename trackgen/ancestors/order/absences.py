"""Tells the indel history what a species lacks at its breakpoints.

Between two rows that are not collinear a species has no data. But if each row runs straight on
into another strip, it has no room for the columns between them: they are a gap, and are written
to the spool as `e` lines. Otherwise the reference's insertions there would be in every ancestor.
"""

import numpy as np

from trackgen.alignment.blocks import cut, ranges
from trackgen.alignment.order import Order
from trackgen.alignment.spool import Spool, slabs
from trackgen.ancestors.order.strips import SOURCE_SHIFT, in_line, room_at_tips
from trackgen.formats.maf import DELETED, ROW, Blocks
from trackgen.jit import Records

_TOO_SHORT = 4  # a species lacks a stretch that has so many columns for each base it could offer


def mark_absences(strips: Records, spool: Spool, order: Order) -> None:
    """Points the blocks concerned, in `order`, to new copies with the added rows."""
    room = room_at_tips(strips, int(order.columns[-1]))
    before = np.flatnonzero(in_line(strips))
    gap = strips["start"][before + 1] - strips["end"][before]
    before = before[_TOO_SHORT * (room[2 * before + 1] + room[2 * before + 2]) < gap]
    counts = np.maximum(strips["first"][before + 1] - strips["last"][before] - 1, 0)
    blocks = ranges(strips["last"][before] + 1, counts)
    by_block = np.argsort(blocks, kind="stable")
    blocks, owners = blocks[by_block], before.repeat(counts)[by_block]
    added = np.zeros(len(blocks), ROW)
    added["leaf"], added["kind"] = strips["leaf"][owners], DELETED
    added["source"] = strips["low"][owners] >> SOURCE_SHIFT

    changed = blocks[np.diff(blocks, prepend=-1) != 0]
    for slab in slabs(order.blocks[changed]):
        which = changed[slab]
        old = spool.load(order.blocks[which])
        old = cut(old, np.arange(len(which)), np.zeros(len(which), np.int64), old.widths)
        edges = np.searchsorted(blocks, np.append(which, which[-1] + 1))
        places = old.first_row[1:].repeat(np.diff(edges))
        rows = np.insert(old.rows, places, added[edges[0] : edges[-1]])
        new = spool.append(Blocks(old.widths, old.first_row + edges - edges[0], rows, old.text))
        for field in ("first_row", "rows"):
            order.blocks[field][which] = new[field]
