"""Finds the stretches of each genome that the alignment has nowhere."""

from typing import NamedTuple

import numpy as np

from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.alignment.order import Order
from trackgen.alignment.species import Sources
from trackgen.alignment.spool import Spool, slabs
from trackgen.formats.maf import ALIGNED, UNPLACED
from trackgen.jit import Bools, Bytes, Ints, Records, inner_kernel, kernel

# One end of a run of rows that follow each other in both the genome and the working order.
# `position` is between bases on the forward strand, and `column` that of the base inside it.
END = np.dtype(
    [
        ("position", np.int64),
        ("column", np.int64),
        ("block", np.int64),
        ("source", np.int32),
        ("leaf", np.int16),
        ("falling", np.bool_),
        ("placed", np.bool_),
    ]
)
_OPAQUE = np.dtype((np.void, END.itemsize))
_DOT = ord(".")


class Holes(NamedTuple):
    """The run ends below and above each. One that is not `placed` holds on to nothing."""

    below: Records
    above: Records

    @property
    def sizes(self) -> Ints:
        sizes: Ints = self.above["position"] - self.below["position"]
        return sizes

    def bridged(self, order: Order) -> Bools:
        """Whether the runs on both sides are near each other, and on one strand."""
        below, above = self
        bridged: Bools = (
            below["placed"] & above["placed"] & (below["falling"] == above["falling"])
            & (order.scaffolds[below["block"]] == order.scaffolds[above["block"]])
            & (np.maximum(self.sizes, np.abs(above["column"] - below["column"])) <= MAX_JUMP)
        )  # fmt: skip
        return bridged

    def take(self, which: Bools) -> "Holes":
        return Holes(self.below[which], self.above[which])


def find_holes(spool: Spool, order: Order, sources: Sources, shortest: int) -> Holes:
    """Of `shortest` bases or more, with those at the ends of contigs."""
    leaves, sizes = sources.tree.n_leaves, np.array(sources.sizes, np.int64)
    current, last_text, parts = np.zeros((leaves, 2), END), np.zeros((leaves, 2), np.int64), []
    for slab in slabs(order.blocks):
        loaded, flip = spool.load(order.blocks[slab]), order.blocks["flip"][slab].copy()
        ended = np.empty((len(loaded.rows) + leaves, 2), END)
        count = _follow(
            loaded.text, loaded.first_row, loaded.rows, flip, slab.start, order.columns,
            order.scaffolds, shortest, current, last_text, ended,
        )  # fmt: skip
        parts.append(ended[:count].view(_OPAQUE).copy())
    runs = np.concatenate(parts).view(END)
    falling = runs["falling"][:, 0]
    lows = runs["position"].min(axis=1) + (runs["source"][:, 0].astype(np.int64) << 34)
    ranked = np.argsort(lows, kind="stable")
    return Holes(*_between(runs, ranked, falling.copy(), sizes, shortest))


@inner_kernel
def _gaps_from(text: Bytes, at: int, step: int) -> int:
    count = 0
    while text[at + step * count] <= _DOT:
        count += 1
    return count


@kernel
def _follow(
    text: Bytes,
    first_row: Ints,
    rows: Records,
    flip: Bools,
    first_block: int,
    columns: Ints,
    scaffolds: Ints,
    shortest: int,
    current: Records,
    last_text: Ints,
    ended: Records,
) -> int:
    """Fill `ended` with runs, as their first and last ends in working order.

    By leaf, `current` is its open run, and `last_text` the way back from that run's last column.
    """
    count = 0
    for block in range(first_block, first_block + len(flip)):
        turned, width = flip[block - first_block], columns[block + 1] - columns[block]
        for index in range(first_row[block - first_block], first_row[block - first_block + 1]):
            row = rows[index]
            if row["kind"] > UNPLACED or not row["size"]:
                continue
            leaf, falling, step = row["leaf"], row["reverse"] != turned, -1 if turned else 1
            last, size = current[leaf, 1], -np.int64(row["size"]) if falling else row["size"]
            position = row["start"] - size * falling
            jump = last["position"] - position if falling else position - last["position"]
            if not (
                0 <= jump < shortest
                and last["placed"] & (row["kind"] == ALIGNED) & (last["falling"] == falling)
                and last["source"] == row["source"]
                and scaffolds[last["block"]] == scaffolds[block]
            ):
                count = _close(text, current, last_text, leaf, ended, count)
                last["source"], last["leaf"], last["falling"] = row["source"], leaf, falling
                last["position"], last["block"] = position, block
                last["placed"] = row["kind"] == ALIGNED
                last["column"] = columns[block] + _gaps_from(
                    text, row["text"] + turned * (width - 1), step
                )
                current[leaf, 0] = last
            last["position"], last["block"] = position + size, block
            last["column"] = columns[block + 1] - 1
            last_text[leaf, 0], last_text[leaf, 1] = row["text"] + (1 - turned) * (width - 1), -step
    for each in range(len(current) if first_block + len(flip) == len(scaffolds) else 0):
        count = _close(text, current, last_text, each, ended, count)
    return count


@inner_kernel
def _close(
    text: Bytes, current: Records, last_text: Ints, leaf: int, ended: Records, count: int
) -> int:
    if not last_text[leaf, 1]:
        return count
    ended[count, 0], ended[count, 1] = current[leaf, 0], current[leaf, 1]
    ended[count, 1]["column"] -= _gaps_from(text, last_text[leaf, 0], last_text[leaf, 1])
    return count + 1


@kernel
def _between(
    runs: Records, ranked: Ints, falling: Bools, sizes: Ints, shortest: int
) -> tuple[Records, Records]:
    below, above = np.empty(2 * len(runs) + 1, END), np.empty(2 * len(runs), END)
    count, fresh = 0, True
    for rank in range(len(ranked)):
        run = ranked[rank]
        low, high = runs[run, int(falling[run])], runs[run, 1 - falling[run]]
        if fresh:
            below[count] = low
            below[count]["position"], below[count]["placed"] = 0, False
        if low["position"] - below[count]["position"] >= shortest:
            above[count] = low
            count += 1
            below[count] = high
        elif fresh or high["position"] > below[count]["position"]:
            below[count] = high
        fresh = rank + 1 == len(ranked) or runs[ranked[rank + 1], 0]["source"] != low["source"]
        if fresh and sizes[low["source"]] - below[count]["position"] >= shortest:
            above[count] = below[count]
            above[count]["position"], above[count]["placed"] = sizes[low["source"]], False
            count += 1
    return below[:count], above[:count]
