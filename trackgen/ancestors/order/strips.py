"""First step to ancestral order: the strips along which a species follows the working order."""

import numpy as np

from trackgen.alignment.order import Order
from trackgen.alignment.spool import Spool, slabs
from trackgen.formats.maf import ALIGNED
from trackgen.jit import Bools, Bytes, Ints, Records, inner_kernel, kernel

LEAST = 12  # bases: a shorter strip or overlap is a slip of the aligner
SURE = 300  # a shorter strip counts only if it fits snugly between its neighbours
REPEAT_DISCOUNT = 10  # so many soft-masked bases weigh as one
SOURCE_SHIFT = 33
_PASSES = 5
FIRST_LETTER, _FIRST_LOWER = b"Aa"

# `low` and `high` are places in the species: its contig's source number, shifted, plus a position.
# `start` and `end` are columns, and `first` and `last` blocks. Tables go by leaf, then column.
_HEAD, _TAIL = ("leaf", "falling", "scaffold", "first", "start"), ("last", "end", "reached")
STRIP = np.dtype([(name, np.int64) for name in (*_HEAD, *_TAIL, "low", "high", "bases")])
_OPAQUE = np.dtype((np.void, STRIP.itemsize))


def find_strips(spool: Spool, order: Order, leaves: int) -> Records:
    """A strip may jump over any stretch of its species, unless another strip lies there.

    That is known only once all are found, so the rows are read again while strips nest.
    """
    obstacles = tips = np.empty(0, np.int64)
    for _ in range(_PASSES):
        strips = _scan(spool, order, leaves, obstacles)
        if np.array_equal(_tips(strips), tips) or not len(overlaps(strips)[0]):
            break
        tips = _tips(strips)
        obstacles = np.sort(np.append(obstacles, tips))
    return _merged(strips)


def overlaps(strips: Records) -> tuple[Ints, Ints]:
    """Pairs that share a stretch of their species. The first of each starts no later there."""
    by_place = np.lexsort((-strips["high"], strips["low"]))
    low, high = strips["low"][by_place], strips["high"][by_place]
    reach = np.maximum.accumulate(high)
    holder = np.maximum.accumulate(np.where(high == reach, np.arange(len(high)), 0))
    later = np.flatnonzero(np.minimum(reach[:-1], high[1:]) - low[1:] >= LEAST)
    return by_place[holder[later]], by_place[later + 1]


def without_noise(strips: Records, spool: Spool, order: Order, leaves: int) -> Records:
    """Drop short matches out of place, and those of like transposons at different sites."""
    sure = min(SURE, max(int(order.columns[-1]) // 200, LEAST))
    for start in range(0, len(strips), 128):  # a few at a time, or the whole spool gets mapped in
        text = spool.load(order.blocks[:0]).text
        _trim(strips[start : start + 128], order.blocks, order.columns, spool.rows(), text)
    masked = _masked_bases(strips, sure, spool, order, leaves)
    weight = strips["bases"] - masked + masked // REPEAT_DISCOUNT
    # Aligners shuffle short rows, but do not turn them round.
    turns = np.concatenate([[False], in_line(strips) & (np.diff(strips["falling"]) != 0), [False]])
    plausible = (turns[1:] | turns[:-1])[: len(strips)] | (3 * strips["bases"] >= sure)
    plausible &= (2 * masked < strips["bases"]) | ~_may_be_inserted(strips)
    return _merged(_take(strips, (weight >= sure) | (plausible & _snug(strips))))


def neighbours(strips: Records) -> tuple[Ints, Ints]:
    """Pairs that follow each other on a contig of their species."""
    by_place = np.argsort(strips["low"], kind="stable")
    pairs = np.flatnonzero(np.diff(strips["low"][by_place] >> SOURCE_SHIFT) == 0)
    return by_place[pairs], by_place[pairs + 1]


def tips_between(strips: Records, lower: Ints, upper: Ints) -> tuple[Ints, Ints]:
    """The ends by which neighbours meet. Strip `s` has `2 * s` on its left and `2 * s + 1`."""
    return 2 * lower + 1 - strips["falling"][lower], 2 * upper + strips["falling"][upper]


def room_at_tips(strips: Records, at_contig_end: int) -> Ints:
    """By end of a strip: its species' bases from there to the next strip."""
    (lower, upper), room = neighbours(strips), np.full(2 * len(strips), at_contig_end)
    for tips in tips_between(strips, lower, upper):
        room[tips] = strips["low"][upper] - strips["high"][lower]
    return room


def in_line(strips: Records) -> Bools:
    """For each but the last, whether the next is of the same species and scaffold."""
    same: Bools = (np.diff(strips["leaf"]) == 0) & (np.diff(strips["scaffold"]) == 0)
    return same


def _take(strips: Records, which: Bools | Ints) -> Records:
    return strips.view(_OPAQUE)[which].view(STRIP)


def _tips(strips: Records) -> Ints:
    return np.concatenate([strips["low"], strips["high"] - 1])


def _scan(spool: Spool, order: Order, leaves: int, obstacles: Ints) -> Records:
    current, parts = np.zeros(leaves, STRIP), []
    for slab in slabs(order.blocks):
        closed = np.empty(order.blocks["rows"][slab].sum(), STRIP)
        count = _extend(
            order.blocks, slab.start, slab.stop, order.scaffolds, order.columns, spool.rows(),
            obstacles, current, closed,
        )  # fmt: skip
        parts.append(closed[:count].view(_OPAQUE).copy())
    parts.append(current.view(_OPAQUE)[current["bases"] >= LEAST])
    strips = np.concatenate(parts).view(STRIP)
    return _take(strips, np.argsort(strips["leaf"], kind="stable"))


def _merged(strips: Records) -> Records:
    """Rejoin strips that were parted by something that has since been dropped."""
    if not len(strips):
        return strips
    low, high, falling = strips["low"], strips["high"], strips["falling"] > 0
    left, right = np.where(falling[1:], (high[1:], low[:-1]), (high[:-1], low[1:]))
    tips = np.sort(_tips(strips))
    joined = in_line(strips) & (falling[1:] == falling[:-1]) & (right - left > -LEAST)
    joined &= left >> SOURCE_SHIFT == right >> SOURCE_SHIFT
    joined &= np.searchsorted(tips, left) >= np.searchsorted(tips, right)
    heads = np.flatnonzero(np.append(True, ~joined))
    merged, tails = _take(strips, heads), np.append(heads[1:], len(strips)) - 1
    for name in _TAIL:
        merged[name] = strips[name][tails]
    for name, gather in (("low", np.minimum), ("high", np.maximum), ("bases", np.add)):
        merged[name] = gather.reduceat(strips[name], heads)
    return merged


def _masked_bases(strips: Records, sure: int, spool: Spool, order: Order, leaves: int) -> Ints:
    """Counted only until a strip is sure to weigh enough."""
    masked, wanted = np.zeros(len(strips), np.int64), np.full(len(strips), sure)
    wanted[strips["bases"] >= sure * REPEAT_DISCOUNT] = 0
    current = np.searchsorted(strips["leaf"], np.arange(leaves))
    for slab in slabs(order.blocks) if wanted.any() else []:
        text = spool.load(order.blocks[:0]).text
        _count_masked(
            order.blocks, slab.start, slab.stop, spool.rows(), text, strips, current, wanted, masked
        )
    return masked


def _may_be_inserted(strips: Records) -> Bools:
    """In its species it ends a contig, or parts two strips that would otherwise be one."""
    (lower, upper), sides = neighbours(strips), np.full((2, len(strips)), -1)
    sides[0, upper], sides[1, lower] = lower, upper
    inserted: Bools = (sides.min(axis=0) < 0) | (np.abs(sides[0] - sides[1]) == 1)
    return inserted


def _snug(strips: Records) -> Bools:
    """No neighbour, in the species or in the working order, is over half its length away."""
    snug, width = np.ones(len(strips), np.bool_), strips["end"] - strips["start"]
    lower, upper = neighbours(strips)
    before = np.flatnonzero(in_line(strips))
    for sides, gap, size in (
        ((lower, upper), strips["low"][upper] - strips["high"][lower], strips["bases"]),
        ((before, before + 1), strips["start"][before + 1] - strips["end"][before], width),
    ):
        for side in sides:
            snug[side] &= 2 * gap <= size[side]
    return snug


@kernel
def _extend(
    blocks: Records,
    first: int,
    stop: int,
    scaffolds: Ints,
    columns: Ints,
    rows: Records,
    obstacles: Ints,
    current: Records,
    closed: Records,
) -> int:
    count = 0
    for block in range(first, stop):
        entry = blocks[block]
        for index in range(entry["first_row"], entry["first_row"] + entry["rows"]):
            row = rows[index]
            if row["kind"] != ALIGNED or not row["size"]:
                continue
            strip, falling = current[row["leaf"]], row["reverse"] != entry["flip"]
            low = (np.int64(row["source"]) << SOURCE_SHIFT) + np.int64(row["start"])
            high = low + np.int64(row["size"])
            left, right = (high, strip["reached"]) if falling else (strip["reached"], low)
            if not (
                strip["bases"]
                and strip["scaffold"] == scaffolds[block]
                and strip["falling"] == falling
                and left >> SOURCE_SHIFT == right >> SOURCE_SHIFT
                and right - left > -LEAST
                and (right <= left or _clear(obstacles, int(left), int(right)))
            ):
                if strip["bases"] >= LEAST:
                    closed[count] = strip
                    count += 1
                strip["leaf"], strip["falling"] = row["leaf"], falling
                strip["scaffold"], strip["first"] = scaffolds[block], block
                strip["start"], strip["bases"] = columns[block], 0
                strip["low"], strip["high"] = low, high
            strip["low"], strip["high"] = min(strip["low"], low), max(strip["high"], high)
            strip["last"], strip["end"] = block, columns[block + 1]
            strip["reached"] = low if falling else high
            strip["bases"] += row["size"]
    return count


@inner_kernel
def _clear(obstacles: Ints, left: int, right: int) -> bool:
    low, high = 0, len(obstacles)
    while low < high:
        middle = (low + high) // 2
        if obstacles[middle] < left:
            low = middle + 1
        else:
            high = middle
    return low == len(obstacles) or bool(obstacles[low] >= right)


@inner_kernel
def row_in(blocks: Records, block: int, rows: Records, strips: Records, number: int) -> int:
    """A strip's row in a block, or -1."""
    entry, strip = blocks[block], strips[number]
    for index in range(entry["first_row"], entry["first_row"] + entry["rows"]):
        row = rows[index]
        if row["leaf"] == strip["leaf"] and row["kind"] == ALIGNED and row["size"]:
            low = (np.int64(row["source"]) << SOURCE_SHIFT) + np.int64(row["start"])
            if strip["low"] <= low < strip["high"]:
                return index
    return -1


@kernel
def _trim(strips: Records, blocks: Records, columns: Ints, rows: Records, text: Bytes) -> None:
    """To the columns of their outer bases, which do not depend on how blocks were cut."""
    for number in range(len(strips)):
        strip = strips[number]
        for side in range(2):
            block = strip["last"] if side else strip["first"]
            at, gaps = rows[row_in(blocks, block, rows, strips, number)]["text"], 0
            width, backward = blocks[block]["width"], blocks[block]["flip"] != side
            while text[at + (width - 1 - gaps if backward else gaps)] < FIRST_LETTER:
                gaps += 1
            if side:
                strip["end"] = columns[block + 1] - gaps
            else:
                strip["start"] = columns[block] + gaps


@kernel
def _count_masked(
    blocks: Records,
    first: int,
    stop: int,
    rows: Records,
    text: Bytes,
    strips: Records,
    current: Ints,
    wanted: Ints,
    masked: Ints,
) -> None:
    for block in range(first, stop):
        entry = blocks[block]
        for index in range(entry["first_row"], entry["first_row"] + entry["rows"]):
            row = rows[index]
            number = current[row["leaf"]]
            if row["kind"] != ALIGNED or number == len(strips):
                continue
            strip = strips[number]
            if strip["leaf"] != row["leaf"] or block < strip["first"]:
                continue
            current[row["leaf"]] += block == strip["last"]
            if wanted[number] > 0:
                letters, count = text[row["text"] : row["text"] + entry["width"]], 0
                for i in range(len(letters)):
                    count += letters[i] >= _FIRST_LOWER
                masked[number] += count
                wanted[number] -= row["size"] - count
