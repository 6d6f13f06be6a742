"""A stretch of the alignment with its ancestors filled in: what every track is made from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from trackgen.alignment.states import MISSING
from trackgen.ancestors.layout import Layout
from trackgen.jit import Bools, Bytes, Ints, Ints32, kernel

POSTERIOR_SCALE = 65535


class Arrays(Protocol):
    """Where a shard's arrays are kept."""

    def read(self, name: str) -> NDArray[Any]: ...
    def read_part(self, name: str, row: int, start: int, end: int) -> NDArray[Any]: ...


class Places(NamedTuple):
    """Where each segment lies in one node, in linear coordinates.

    `start` is the lowest position of the segment's bases. Where the node has none, it is the
    point between its neighbours. It is negative if not known, as it may be even for a leaf's
    bases, when their row gave no coordinates. On a `reverse` segment the columns run down from
    the highest position, and the text is the complement of the node's sequence.
    """

    start: Ints
    reverse: Bools


class Stretches(NamedTuple):
    """Values along sorted linear intervals of one node, joined in that node's forward order."""

    start: Ints
    end: Ints
    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class History:
    """Columns come in segments, within which no node changes state or jumps in its coordinates.

    Columns run either way along a node: see `is_reversed`. Rows are read when they are asked for.
    """

    arrays: Arrays
    first: int  # segments of the shard; the first starts a piece, or the shard
    last: int
    n_leaves: int
    rows: dict[int, int]  # the nodes whose text is kept -> row
    chosen: dict[int, int]  # the ancestors whose confidence is kept -> row
    layout: Callable[[int], Layout]
    bases_before: Ints  # of each ancestor, in all earlier shards
    _places: dict[int, Places] = field(default_factory=dict)

    @cached_property
    def _shard_edges(self) -> Ints32:
        return self.arrays.read_part("edges", 0, self.first, self.last + 1)

    @cached_property
    def edges(self) -> Ints32:
        """The first column of each segment, and last the number of columns."""
        edges: Ints32 = self._shard_edges - self._shard_edges[0]
        return edges

    @cached_property
    def pieces(self) -> Ints32:
        """By segment."""
        return self.arrays.read_part("pieces", 0, self.first, self.last)

    def _columns(self, name: str, row: int) -> NDArray[Any]:
        return self.arrays.read_part(
            name, row, int(self._shard_edges[0]), int(self._shard_edges[-1])
        )

    def text(self, node: int) -> Bytes:
        """By column: soft-masked letters, and `-` wherever the node has no position."""
        return self._columns("text", self.rows[node])

    def phred(self, ancestor: int) -> Bytes:
        """By column: confidence in a chosen ancestor's base, 0 to 60; 0 for N and for no base."""
        return self._columns("phred", self.chosen[ancestor])

    def posteriors(self, ancestor: int, base: int) -> NDArray[np.uint16]:
        """By column: the probability of A, C, G or T (0 to 3), out of POSTERIOR_SCALE."""
        return self._columns("posteriors", 4 * self.chosen[ancestor] + base)

    def state(self, node: int) -> Bytes:
        """By segment: one of `alignment.states`."""
        state = self.arrays.read_part("state", node, self.first, self.last)
        if node >= self.n_leaves and self.layout(node).drops:
            return np.where(self.layout(node).start[self.pieces] < 0, np.uint8(MISSING), state)
        return state

    def event_phred(self, branch: int) -> Bytes:
        """By segment: confidence in a gain or loss on the branch above a kept node."""
        return self.arrays.read_part("event_phred", self.rows[branch], self.first, self.last)

    def places(self, node: int) -> Places:
        if node not in self._places:
            self._places[node] = self._locate(node)
        return self._places[node]

    def _locate(self, node: int) -> Places:
        if node < self.n_leaves:
            return self._locate_leaf(node)
        before = int(self.bases_before[node - self.n_leaves])
        anchors = self.layout(node).anchors(self.pieces, before)
        return Places(*follow_anchors(self.edges, self.state(node), *anchors))

    def _locate_leaf(self, node: int) -> Places:
        """Followed from the leaf's last anchor ahead of this history."""
        span = self.arrays.read_part("anchor_rows", 0, node, node + 2).tolist()
        segments, *anchors = (self.arrays.read_part("anchors", row, *span) for row in range(3))
        since = int(segments[segments.searchsorted(self.first, "right") - 1])
        edges = self.edges
        if since < self.first:
            edges = self.arrays.read_part("edges", 0, since, self.last + 1)
        state = self.arrays.read_part("state", node, since, self.last)
        start, reverse = follow_anchors(edges, state, segments - since, *anchors)
        return Places(start[self.first - since :], reverse[self.first - since :])

    def project(self, values: NDArray[Any], on: int, where: Bools | None = None) -> Stretches:
        """Take values by column to the positions of node `on`, from segments `where` or all.

        `on` is the node that this history was walked along, so that it has one direction here.
        Reversed values are not complemented: see `is_reversed`.
        """
        keep = (self.state(on) & 1).view(np.bool_) & (self.places(on).start >= 0)
        keep = keep if where is None else keep & where
        start, end, joined = _gather(
            self.edges, keep, self.places(on).start, values.view(np.uint8), values.itemsize
        )
        joined = joined.view(values.dtype)
        if self.is_reversed(on):
            return Stretches(start[::-1].copy(), end[::-1].copy(), joined[::-1].copy())
        return Stretches(start, end, joined)

    def is_reversed(self, on: int) -> bool:
        return bool(self.places(on).reverse[0])


@kernel
def follow_anchors(
    edges: Ints32, state: Bytes, segments: Ints, positions: Ints, reversals: Ints
) -> tuple[Ints, Bools]:
    """An anchor gives a node's position and direction at the left edge of a segment."""
    start, reverse = np.empty(len(state), np.int64), np.empty(len(state), np.bool_)
    position, backward, anchor = -1, False, 0
    for segment in range(len(state)):
        while anchor < len(segments) and segments[anchor] <= segment:
            position, backward = positions[anchor], reversals[anchor] != 0
            anchor += 1
        size = (edges[segment + 1] - edges[segment]) * (state[segment] & 1) * (position != -1)
        start[segment] = position - size if backward else position
        reverse[segment] = backward
        position += -size if backward else size
    return start, reverse


@kernel
def _gather(
    edges: Ints32, keep: Bools, places: Ints, values: Bytes, width: int
) -> tuple[Ints, Ints, Bytes]:
    start, end = np.empty(len(keep), np.int64), np.empty(len(keep), np.int64)
    out = np.empty(len(values), np.uint8)
    count = filled = pending = 0
    for segment in range(len(keep) + 1):
        if segment < len(keep) and keep[segment]:
            low = places[segment]
            high = low + edges[segment + 1] - edges[segment]
            if count and end[count - 1] == low:
                end[count - 1] = high
            elif count and start[count - 1] == high:
                start[count - 1] = low
            else:
                start[count], end[count] = low, high
                count += 1
            continue
        if pending < segment:
            source = values[edges[pending] * width : edges[segment] * width]
            target = out[filled:]
            for i in range(len(source)):
                target[i] = source[i]
            filled += len(source)
        pending = segment + 1
    return start[:count], end[:count], out[:filled]
