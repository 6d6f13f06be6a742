"""Cuts the working order into shards that can be computed apart from each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trackgen.alignment.order import Order
from trackgen.alignment.spool import Spool
from trackgen.formats.maf import ALIGNED, UNPLACED
from trackgen.jit import Bools, Ints, Records, inner_kernel, kernel

MARGIN = 4096  # columns read on each side, so that indels and context reach over the edge

# Where a leaf's row starts or ends, facing along the working order. `source` is NO_ROW where the
# leaf has none, and UNTRACED for a row without coordinates.
FLANK = np.dtype(
    [(name, np.int64) for name in ("column", "span", "scaffold", "source", "position", "falling")]
)
NO_ROW, UNTRACED = -1, -2
_COLUMN, _SPAN, _SCAFFOLD = range(3)


@dataclass(frozen=True, eq=False)
class Shard:
    """All that a worker needs to read its columns. Columns are counted along the whole order."""

    spool: Spool
    leaf_numbers: Ints  # from the spool's leaves to those of the pruned tree
    offsets: Ints  # the linear start of each source
    core: tuple[int, int]  # the columns that it answers for
    window: tuple[int, int]  # with margins
    blocks: Records
    places: Ints  # [block, (column, span, scaffold)], with a last row for the end
    before: Records  # by leaf: its last row ahead of these blocks
    after: Records  # and its first row past them
    first_piece: int
    piece_starts: Ints  # of the pieces after the first


def shard_width(nodes: int) -> int:
    """Columns in a shard, so that its matrices are of a similar size for any tree."""
    return min(max(1 << (24 - nodes.bit_length()), 1 << 15), 1 << 19)


def plan_shards(
    spool: Spool,
    order: Order,
    leaf_numbers: Ints,
    offsets: Ints,
    piece_starts: Ints,
    cores: Sequence[tuple[int, int]],
    margin: int = MARGIN,
) -> list[Shard]:
    windows = np.clip(np.array(cores) + np.array([-margin, margin]), 0, order.columns[-1])
    firsts = np.searchsorted(order.columns, windows[:, 0], "right") - 1
    lasts = np.searchsorted(order.columns, windows[:, 1])
    places = np.stack([order.columns, order.spans, np.append(order.scaffolds, -1)], axis=1)
    marks = np.unique([0, *firsts, *lasts, len(order.blocks)])
    before, after = _flanks(spool, order, places, marks, leaf_numbers)
    shards = []
    for core, window, first, last in zip(cores, windows.tolist(), firsts, lasts, strict=True):
        low, high = np.searchsorted(piece_starts, [window[0] + 1, window[1]]).tolist()
        shards.append(
            Shard(
                spool,
                leaf_numbers,
                offsets,
                core,
                (window[0], window[1]),
                order.blocks[first:last],
                places[first : last + 1],
                before[np.searchsorted(marks, first)],
                after[np.searchsorted(marks, last)],
                low - 1,
                piece_starts[low:high],
            )
        )
    return shards


def _flanks(
    spool: Spool, order: Order, places: Ints, marks: Ints, leaf_numbers: Ints
) -> tuple[Records, Records]:
    """At each marked block, every leaf's nearest row on the left and on the right."""
    before, after = np.full((2, len(marks), leaf_numbers.max() + 1), NO_ROW, FLANK)
    for index, (first, last) in enumerate(pairwise(marks.tolist())):
        before[index + 1] = before[index]
        for start in range(first, last, 1 << 12):
            table = order.blocks[start : min(start + (1 << 12), last)]
            loaded = spool.load(table)
            _outer_rows(
                loaded.first_row,
                loaded.rows,
                table["flip"].copy(),
                places[start:],
                leaf_numbers,
                after[index],
                before[index + 1],
            )
    for index in reversed(range(len(marks) - 1)):
        np.copyto(after[index], after[index + 1], where=after[index]["source"] == NO_ROW)
    return before, after


@inner_kernel
def mark_flank(
    flanks: Records,
    leaf: int,
    rows: Records,
    index: int,
    flip: bool,
    places: Ints,
    block: int,
    end: int,
) -> None:
    """Describe the left edge of a row or, with `end` 1, its right edge."""
    flank, row = flanks[leaf], rows[index]
    flank["column"], flank["span"] = places[block + end, _COLUMN], places[block + end, _SPAN]
    flank["scaffold"], flank["falling"] = places[block, _SCAFFOLD], row["reverse"] != flip
    flank["source"] = row["source"] if row["kind"] == ALIGNED else UNTRACED
    flank["position"] = int(row["start"]) + int(row["size"]) * (flank["falling"] != end)


@kernel
def _outer_rows(
    first_row: Ints,
    rows: Records,
    flip: Bools,
    places: Ints,
    leaf_numbers: Ints,
    first: Records,
    last: Records,
) -> None:
    for block in range(len(flip)):
        for index in range(first_row[block], first_row[block + 1]):
            leaf = leaf_numbers[rows[index]["leaf"]]
            if rows[index]["kind"] <= UNPLACED and leaf >= 0:
                if first[leaf]["source"] == NO_ROW:
                    mark_flank(first, leaf, rows, index, flip[block], places, block, 0)
                mark_flank(last, leaf, rows, index, flip[block], places, block, 1)
