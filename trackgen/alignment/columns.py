"""A shard's blocks as one matrix of species by columns, with gaps told from missing data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.alignment.blocks import count_bases
from trackgen.alignment.shards import FLANK, NO_ROW, Shard, mark_flank
from trackgen.alignment.states import BASE, GAP, MISSING, UNALIGNED, UNKNOWN
from trackgen.dna import COMPLEMENT, LOWER_CASE
from trackgen.formats.maf import DELETED, NO_DATA, SKIPPED, UNPLACED
from trackgen.jit import Bools, Bytes, Ints, Ints32, Records, inner_kernel, kernel

# While a matrix is painted, these stand where a species has no base. Letters sort above them.
_UNALIGNED, _LOST, _GAP, _MISSING = b"+,-."
_N = ord("n")
_NOWHERE = -(1 << 50)  # the position of a row without coordinates

# An unaligned stretch is far too short if the reference's is this many times as long, and by
# this many bases.
SHORT_RATIO, SHORT_BY = 2, 5
MAX_SLIP = 100  # multiz leaves a few bases out of order here and there; they are no rearrangement


@dataclass(frozen=True, eq=False)
class Columns:
    """Segments are runs of columns in which no leaf changes state or jumps in its coordinates."""

    text: Bytes  # [leaf, column]: letters as on the reference's strand, and `-` for no base
    masked: Bools  # by column: at least half of its bases are soft-masked
    edges: Ints32  # the first column of each segment, and last the number of columns
    state: Bytes  # [leaf, segment]
    fresh: Bools  # by segment: it starts a scaffold
    pieces: Ints32  # by segment
    core: slice  # the columns that are not margin
    anchors: Ints  # [(leaf, segment, position, falling), anchor], by leaf and then segment

    @cached_property
    def core_segments(self) -> slice:
        """Those that reach into the core. The outer two may reach out of it as well."""
        first = np.searchsorted(self.edges, np.int32(self.core.start), "right") - 1
        return slice(int(first), int(np.searchsorted(self.edges, np.int32(self.core.stop))))

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.edges).astype(np.int64)

    @cached_property
    def masked_sizes(self) -> Ints:
        sizes: Ints = np.add.reduceat(self.masked, self.edges[:-1], dtype=np.int64)
        return sizes


def load_columns(shard: Shard) -> Columns:
    origin, width = shard.window[0], shard.window[1] - shard.window[0]
    blocks = shard.spool.load(shard.blocks)
    text = np.full((len(shard.before), width), _MISSING, np.uint8)
    anchors = np.empty((len(blocks.rows) + len(blocks) + len(text), 4), np.int64)
    flip, numbers = shard.blocks["flip"].copy(), shard.leaf_numbers
    count = _paint(
        text, origin, blocks.text, blocks.first_row, blocks.rows, flip, shard.places, numbers,
        numbers[shard.spool.reference], shard.offsets, shard.before.copy(), shard.after,
        anchors, COMPLEMENT,
    )  # fmt: skip
    _paint_absences(text, origin, blocks.first_row, blocks.rows, shard.places, numbers)
    anchors = anchors[np.argsort(anchors[:count, 0], kind="stable")].T.copy()

    starts = shard.places[1:-1, 0][np.diff(shard.places[:-1, 2]) != 0] - origin
    breaks = np.zeros(width + 1, np.bool_)
    breaks[np.concatenate([[0, width], anchors[1], shard.piece_starts - origin])] = True
    masked = _scan(text, breaks)
    edges = np.flatnonzero(breaks).astype(np.int32)
    state = _take_states(text, edges)
    anchors[1] = np.searchsorted(edges, anchors[1])
    fresh = np.zeros(len(edges) - 1, np.bool_)
    fresh[np.searchsorted(edges, starts)] = True
    pieces = shard.first_piece + np.searchsorted(shard.piece_starts - origin, edges[:-1], "right")
    core = slice(shard.core[0] - origin, shard.core[1] - origin)
    return Columns(text, masked, edges, state, fresh, pieces.astype(np.int32), core, anchors)


def join_columns(parts: list[Columns]) -> Columns:
    """Windows side by side, as if each were a scaffold, and without their coordinates."""
    edges = np.cumsum(
        np.concatenate([[0], *(np.diff(part.edges) for part in parts)]), dtype=np.int32
    )
    return Columns(
        np.hstack([part.text for part in parts]),
        np.concatenate([part.masked for part in parts]),
        edges,
        np.hstack([part.state for part in parts]),
        np.concatenate([np.append(True, part.fresh[1:]) for part in parts]),
        np.zeros(len(edges) - 1, np.int32),
        slice(0, int(edges[-1])),
        np.empty((4, 0), np.int64),
    )


@kernel
def _paint(
    out: Bytes,
    origin: int,
    text: Bytes,
    first_row: Ints,
    rows: Records,
    flip: Bools,
    places: Ints,
    leaf_numbers: Ints,
    reference: int,
    offsets: Ints,
    last: Records,
    after: Records,
    anchors: Ints,
    complement: Bytes,
) -> int:
    """Copy rows in, fill in between them, and note each place where a leaf's coordinates jump."""
    count, width = 0, out.shape[1]
    here = np.empty(len(out), FLANK)
    for leaf in range(len(out)):
        row, position = last[leaf], -1
        if row["source"] >= 0 and row["scaffold"] == places[0, 2]:
            position = offsets[row["source"]] + row["position"]
        count = _anchor(anchors, count, leaf, 0, position, row["falling"] > 0)
    for block in range(len(flip)):
        start, end = places[block, 0] - origin, places[block + 1, 0] - origin
        low, high = max(start, 0), min(end, width)
        if block and places[block, 2] != places[block - 1, 2]:
            count = _anchor(anchors, count, reference, low, -1, False)
        for index in range(first_row[block], first_row[block + 1]):
            leaf = leaf_numbers[rows[index]["leaf"]]
            if rows[index]["kind"] > UNPLACED or leaf < 0:
                continue
            source = text[rows[index]["text"] : rows[index]["text"] + end - start]
            target = out[leaf, low:high]
            if flip[block]:
                part, passed = source[end - high : end - low], source[end - low :]
                for i in range(len(part)):
                    target[i] = complement[part[len(part) - 1 - i]]
            else:
                part, passed = source[low - start : high - start], source[: low - start]
                for i in range(len(part)):
                    target[i] = part[i]
            mark_flank(here, leaf, rows, index, flip[block], places, block, 0)
            jump = _bridge(out, origin, leaf, last, here)
            if jump or len(passed):
                row, position = here[leaf], _NOWHERE
                if row["source"] >= 0:
                    moved = count_bases(passed) * (-1 if row["falling"] else 1)
                    position = offsets[row["source"]] + row["position"] + moved
                count = _anchor(anchors, count, leaf, low, position, row["falling"] > 0)
            mark_flank(last, leaf, rows, index, flip[block], places, block, 1)
    for leaf in range(len(out)):
        _bridge(out, origin, leaf, last, after)
    return count


@inner_kernel
def _anchor(anchors: Ints, count: int, leaf: int, column: int, position: int, falling: bool) -> int:
    anchors[count, 0], anchors[count, 1] = leaf, column
    anchors[count, 2], anchors[count, 3] = position, falling
    return count + 1


@inner_kernel
def _bridge(out: Bytes, origin: int, leaf: int, last: Records, following: Records) -> int:
    """Fill the columns between two rows of a leaf. Returns the bases skipped, or -1 if unknown."""
    a, b = last[leaf], following[leaf]
    if a["source"] <= NO_ROW or a["source"] != b["source"] or a["scaffold"] != b["scaffold"]:
        return -1
    jump = a["position"] - b["position"] if a["falling"] else b["position"] - a["position"]
    if a["falling"] != b["falling"] or jump < -MAX_SLIP:
        return -1
    jump = abs(jump)
    start, span = a["column"] - origin, b["span"] - a["span"]
    short = SHORT_RATIO * jump <= span and jump + SHORT_BY <= span
    for column in range(max(start, 0), min(b["column"] - origin, out.shape[1])):
        lost = short and column - start >= jump
        out[leaf, column] = _GAP if not jump else _LOST if lost else _UNALIGNED
    return int(jump)


@kernel
def _paint_absences(
    out: Bytes, origin: int, first_row: Ints, rows: Records, places: Ints, leaf_numbers: Ints
) -> None:
    """What `e` lines say outranks what coordinates suggest."""
    with_text = np.full(len(out), -1, np.int64)
    for block in range(len(first_row) - 1):
        low, high = max(places[block, 0] - origin, 0), places[block + 1, 0] - origin
        for sweep in range(2):
            for index in range(first_row[block], first_row[block + 1]):
                leaf, kind = leaf_numbers[rows[index]["leaf"]], rows[index]["kind"]
                if leaf >= 0 and kind <= UNPLACED:
                    with_text[leaf] = block
                elif sweep and leaf >= 0 and kind <= NO_DATA and with_text[leaf] != block:
                    target = out[leaf, low:high]
                    mark = _GAP if kind == DELETED else _UNALIGNED if kind == SKIPPED else _MISSING
                    for i in range(len(target)):
                        target[i] = _LOST if kind == SKIPPED and target[i] == _LOST else mark


@inner_kernel
def _state(letter: np.uint8) -> np.uint8:
    if letter > _MISSING:
        return np.uint8(UNKNOWN if np.uint8(letter | LOWER_CASE) == _N else BASE)
    return np.uint8(MISSING if letter == _MISSING else UNALIGNED if letter == _UNALIGNED else GAP)


@kernel
def _scan(text: Bytes, breaks: Bools) -> Bools:
    """Mark where any leaf changes state, and return which columns are masked."""
    balance = np.zeros(text.shape[1], np.int16)
    for leaf in range(len(text)):
        row, following, marks = text[leaf], text[leaf, 1:], breaks[1:]
        for i in range(len(following)):
            marks[i] |= _state(row[i]) != _state(following[i])
        for i in range(len(row)):
            balance[i] += np.int16(1 if row[i] > 96 else -1 if row[i] > _MISSING else 0)
    masked = np.empty(len(balance), np.bool_)
    for i in range(len(balance)):
        masked[i] = balance[i] >= 0
    return masked


@kernel
def _take_states(text: Bytes, edges: Ints32) -> Bytes:
    """Also leaves `-` wherever the text has no letter."""
    state = np.empty((len(text), len(edges) - 1), np.uint8)
    for leaf in range(len(text)):
        row, states = text[leaf], state[leaf]
        for segment in range(len(states)):
            states[segment] = row[np.uint32(edges[segment])]
        for segment in range(len(states)):
            states[segment] = _state(states[segment])
        for i in range(len(row)):
            row[i] = row[i] if row[i] > _MISSING else _GAP
    return state
