"""Duplications in the reference, which show as a species' bases aligned at two places.

The bases stay at the syntenic place and are erased from the spool at the other. The species then
has a gap there, and the indel history makes that copy a gain.
"""

import numpy as np

from trackgen.alignment.order import Order
from trackgen.alignment.spool import Spool
from trackgen.ancestors.order.strips import (
    FIRST_LETTER,
    LEAST,
    SOURCE_SHIFT,
    find_strips,
    overlaps,
    row_in,
)
from trackgen.dna import GAP_LETTER
from trackgen.formats.maf import DELETED
from trackgen.jit import Bytes, Ints, Records, kernel

COPY = np.dtype([(name, np.int64) for name in ("leaf", "start", "end", "bases")])  # in columns
_ROUNDS = 4


def single_copy_strips(spool: Spool, order: Order, leaves: int) -> tuple[Records, Records]:
    """The strips that are left, and the copies that were erased."""
    strips, copies = find_strips(spool, order, leaves), [np.empty(0, COPY)]
    for _ in range(_ROUNDS):
        first, second = overlaps(strips)
        if not len(first):
            break
        low, high = strips["low"][second], np.minimum(strips["high"][first], strips["high"][second])
        # The syntenic copy goes on into its flanks. Of tandem copies, which have a flank each,
        # every species must keep the same one: the earlier.
        below, above = low - strips["low"][first], strips["high"][second] - strips["high"][first]
        tandem = np.minimum(below, above) >= np.maximum(LEAST, (high - low) // 10)
        undecided = tandem | (np.maximum(below, np.abs(above)) < LEAST)
        losers = np.where(
            undecided, np.maximum(first, second), np.where(below < above, first, second)
        )
        text = spool.load(order.blocks[:0]).text
        erased = _erase(strips, losers, low, high, order.blocks, order.columns, spool.rows(), text)
        copies.append(erased[erased["bases"] >= LEAST])
        strips = find_strips(spool, order, leaves)
    return strips, np.concatenate(copies)


@kernel
def _erase(
    strips: Records,
    losers: Ints,
    lows: Ints,
    highs: Ints,
    blocks: Records,
    columns: Ints,
    rows: Records,
    text: Bytes,
) -> Records:
    """Each stretch lies at an end of its strip, so a row loses its start or its end."""
    copies = np.zeros(len(losers), COPY)
    for number in range(len(losers)):
        strip, copy = strips[losers[number]], copies[number]
        copy["leaf"], copy["start"] = strip["leaf"], columns[-1]
        origin = strip["low"] >> SOURCE_SHIFT << SOURCE_SHIFT
        low, high = lows[number] - origin, highs[number] - origin
        for block in range(strip["first"], strip["last"] + 1):
            index = row_in(blocks, block, rows, strips, losers[number])
            row, width = rows[index], blocks[block]["width"]
            start, end = np.int64(row["start"]), np.int64(row["start"]) + np.int64(row["size"])
            if index < 0 or end <= low or start >= high:
                continue
            from_start = start >= low or low - start < end - high
            count = min(high, end) - start if from_start else end - low
            row["start"] += count * from_start
            row["size"] -= count
            row["kind"] = row["kind"] if row["size"] else DELETED
            copy["bases"] += count
            for step in range(width):
                i = width - 1 - step if row["reverse"] == from_start else step
                if count and text[row["text"] + i] >= FIRST_LETTER:
                    text[row["text"] + i], count = GAP_LETTER, count - 1
                    column = columns[block] + (width - 1 - i if blocks[block]["flip"] else i)
                    copy["start"] = min(copy["start"], column)
                    copy["end"] = max(copy["end"], column + 1)
    return copies
