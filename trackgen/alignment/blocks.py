"""Selects, cuts and copies blocks. Text stays on the strand that the file gave it."""

import numpy as np

from trackgen.formats.maf import ROW, UNPLACED, Blocks
from trackgen.jit import Bools, Bytes, Ints, Records, inner_kernel, kernel

_DOT = ord(".")  # letters are above it, and the gap below
_OPAQUE_ROW = np.dtype((np.void, ROW.itemsize))


def take_rows(blocks: Blocks, rows: Ints, counts: Ints, widths: Ints) -> Blocks:
    """New blocks of `counts` rows each, sharing the old text."""
    taken = blocks.rows.view(_OPAQUE_ROW)[rows].view(ROW)
    return Blocks(widths, np.append(0, np.cumsum(counts)), taken, blocks.text)


def keep_rows(blocks: Blocks, keep: Bools) -> Blocks:
    """Blocks that are left with no text are dropped."""
    owner = blocks.row_blocks
    alive = np.zeros(len(blocks), np.bool_)
    alive[owner[keep & (blocks.rows["kind"] <= UNPLACED)]] = True
    keep = keep & alive[owner]
    if keep.all() and alive.all():
        return blocks
    counts = np.bincount(owner[keep], minlength=len(blocks))
    return take_rows(blocks, np.flatnonzero(keep), counts[alive], blocks.widths[alive])


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Every `range(start, start + count)`, joined."""
    joined: Ints = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    return joined


def cut(blocks: Blocks, which: Ints, start: Ints, end: Ints) -> Blocks:
    """Columns `start` to `end` of blocks `which`, with compact text of their own.

    Parts of one block are cheapest in ascending order.
    """
    counts = np.diff(blocks.first_row)[which]
    parts = take_rows(blocks, ranges(blocks.first_row[which], counts), counts, end - start)
    text = _cut(blocks.text, parts.first_row, parts.rows, which, start, end, blocks.widths[which])
    return Blocks(parts.widths, parts.first_row, parts.rows, text)


def cut_at(blocks: Blocks, which: Ints, columns: Ints) -> Blocks:
    """All blocks, with those named parted before the given columns."""
    which = np.concatenate([np.arange(len(blocks)), which])
    start = np.concatenate([np.zeros(len(blocks), np.int64), columns])
    which, start = np.divmod(np.unique(which << 32 | start), 1 << 32)
    end = np.where(np.diff(which, append=-1) == 0, np.roll(start, -1), blocks.widths[which])
    return cut(blocks, which, start, end)


def clip(blocks: Blocks, which: Ints, rows: Ints, start: Ints, end: Ints) -> Blocks:
    """Of each block, the part where a row runs from `start` to `end` on its forward strand.

    Columns where the row has a gap go with the base before them on that strand.
    """
    widths = blocks.widths[which]
    low = _columns_at(blocks.text, blocks.rows, rows, widths, start)
    high = _columns_at(blocks.text, blocks.rows, rows, widths, end)
    reverse = blocks.rows["reverse"][rows]
    return cut(
        blocks, which, np.where(reverse, widths - high, low), np.where(reverse, widths - low, high)
    )


@inner_kernel
def count_bases(text: Bytes) -> int:
    count = 0
    for i in range(len(text)):
        count += text[i] > _DOT
    return count


@kernel
def _columns_at(text: Bytes, rows: Records, which: Ints, widths: Ints, positions: Ints) -> Ints:
    """How many columns come before each position, along the row's forward strand."""
    columns = np.zeros(len(which), np.int64)
    for i in range(len(which)):
        row, width = rows[which[i]], widths[i]
        bases = positions[i] - row["start"]
        if bases >= max(row["size"], 1):
            columns[i] = width
        elif bases > 0:
            column = -1
            while bases >= 0:
                column += 1
                bases -= (
                    text[row["text"] + (width - 1 - column if row["reverse"] else column)] > _DOT
                )
            columns[i] = column
    return columns


@kernel
def _cut(
    text: Bytes, first_row: Ints, rows: Records, which: Ints, start: Ints, end: Ints, widths: Ints
) -> Bytes:
    total = 0
    for part in range(len(which)):
        for index in range(first_row[part], first_row[part + 1]):
            total += (end[part] - start[part]) * (rows[index]["kind"] <= UNPLACED)
    out, filled = np.empty(total, np.uint8), 0
    passed = np.zeros(len(rows), np.int64)  # bases up to the end of each part
    for part in range(len(which)):
        follows = part > 0 and which[part] == which[part - 1] and start[part] >= end[part - 1]
        count = first_row[part + 1] - first_row[part]
        for index in range(first_row[part], first_row[part + 1]):
            row = rows[index]
            if row["kind"] > UNPLACED:
                continue
            source = text[row["text"] + start[part] : row["text"] + end[part]]
            target = out[filled:]
            for i in range(len(source)):
                target[i] = source[i]
            if len(source) < widths[part]:
                since, before = (end[part - 1], passed[index - count]) if follows else (0, 0)
                before += count_bases(text[row["text"] + since : row["text"] + start[part]])
                size = count_bases(source)
                passed[index] = before + size
                row["start"] += row["size"] - passed[index] if row["reverse"] else before
                row["size"] = size
            row["text"] = filled
            filled += len(source)
    return out
