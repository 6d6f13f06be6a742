"""Cuts the columns along the reference into MAF blocks, for the alignment track."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trackgen.alignment.states import GAP
from trackgen.ancestors.history import History
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.table import expand
from trackgen.jit import Bools, Bytes, Ints, Ints32, kernel

WIDTH = 1024  # a block also ends before each linear position of the reference that this divides
_MOST_HELD = 1 << 18  # columns; only a huge insertion in another genome makes a block so wide


class Blocks(NamedTuple):
    """Within a block no row jumps, turns, or starts or stops having data.

    Tables go by [row, block]. The reference is the first row.
    """

    text: Bytes  # by [row, column]
    edges: Ints
    left: Ints  # the row's linear position at the block's left edge
    right: Ints
    direction: Ints  # 1 or -1; 0 without data


def stream_blocks(
    reconstruction: Reconstruction, nodes: list[int], start: int, end: int
) -> Iterator[Blocks]:
    """Whole across shards: the last block of each is held back, as it may go on in the next."""
    held_text, held = np.empty((len(nodes), 0), np.uint8), np.empty((3, len(nodes), 0), np.int64)
    for history in reconstruction.histories(nodes[0], start, end):
        edges, marks = _cut(history, nodes)
        tables = np.empty((3, len(nodes), len(edges) - 1), np.int64)
        before = held_text.shape[1]
        text = np.empty((len(nodes), before + edges[-1]), np.uint8)
        text[:, :before] = held_text
        for row, node in enumerate(nodes):
            text[row, before:] = history.text(node)
            _locate(history.edges, history.state(node), *history.places(node), edges, tables, row)
        edges += before
        if (
            0 < before < _MOST_HELD
            and 0 not in marks
            and _continues(held[:, :, 0], tables[:, :, 0])
        ):
            edges[0], tables[0, :, 0] = 0, held[0, :, 0]
        elif before:
            edges, tables = np.append(0, edges), np.concatenate([held, tables], axis=2)
        held_text, held = text[:, edges[-2] :].copy(), tables[:, :, -1:]
        yield Blocks(text, edges[:-1], *tables[:, :, :-1])
    if held_text.size:
        yield Blocks(held_text, np.array([0, held_text.shape[1]]), *held)


def _continues(first: Ints, second: Ints) -> bool:
    (_, right, direction), (left, _, then) = first, second
    return bool(((direction == then) & ((right == left) | (direction == 0))).all())


def _cut(history: History, nodes: list[int]) -> tuple[Ints, Ints]:
    """The columns between blocks, and those of them that WIDTH asks for."""
    opens = np.zeros(len(history.edges), np.bool_)
    opens[[0, -1]] = True
    for node in nodes:
        _mark_breaks(history.edges, history.state(node), *history.places(node), opens)
    start = history.places(nodes[0]).start
    sizes = np.diff(history.edges) * (history.state(nodes[0]) & 1) * (start >= 0)
    segment, number = expand((start + sizes - 1) // WIDTH - (start - 1) // WIDTH)
    marks = history.edges[segment] + -start[segment] % WIDTH + number * WIDTH
    return np.union1d(history.edges[opens], marks), marks


@kernel
def _direction(state: int, start: int, reverse: bool) -> int:
    return ((state & 1) | (state == GAP)) * (start >= 0) * (1 - 2 * reverse)


@kernel
def _mark_breaks(edges: Ints32, state: Bytes, start: Ints, reverse: Bools, opens: Bools) -> None:
    right = heading = 0
    for segment in range(len(state)):
        size = (edges[segment + 1] - edges[segment]) * (state[segment] & 1)
        direction = _direction(state[segment], start[segment], reverse[segment])
        left = start[segment] + size * reverse[segment]
        opens[segment] |= (direction != heading) | ((direction != 0) & (left != right))
        right, heading = left + size * direction, direction


@kernel
def _locate(
    edges: Ints32, state: Bytes, start: Ints, reverse: Bools, cuts: Ints, tables: Ints, row: int
) -> None:
    segment = 0
    for block in range(len(cuts) - 1):
        for side in range(2):
            column = cuts[block + side]
            while edges[segment + 1] <= column - side:
                segment += 1
            offset = edges[segment + 1] - column if reverse[segment] else column - edges[segment]
            tables[side, row, block] = start[segment] + offset * (state[segment] & 1)
        tables[2, row, block] = _direction(state[segment], start[segment], reverse[segment])
