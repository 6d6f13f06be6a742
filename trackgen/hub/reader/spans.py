"""Many intervals of one genome at once, in the linear coordinates of its `Assembly`.

All reading of a hub goes by these, so that a chromosome, the lines of a BED file and the sites of
a VCF take the same path. What is read of them comes back end to end in one array.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgen.formats.table import edges_of, expand
from trackgen.jit import Bools, Ints, kernel

CHUNK = 1 << 20  # bases that are held at once


@dataclass(frozen=True, eq=False)
class Spans:
    """Half-open, in any order. Each lies on one contig, and may be read backwards."""

    start: Ints
    end: Ints
    reverse: Bools

    @classmethod
    def forward(cls, start: Ints, end: Ints) -> "Spans":
        return cls(start, end, np.zeros(len(start), np.bool_))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: NDArray[Any] | slice) -> "Spans":
        return Spans(self.start[which], self.end[which], self.reverse[which])

    @property
    def sizes(self) -> Ints:
        return self.end - self.start

    @cached_property
    def edges(self) -> Ints:
        """Where each starts when they are laid end to end, and last their total."""
        return edges_of(self.sizes)

    def within(self, low: Ints | int, high: Ints | int) -> "Spans":
        """A range of each, counted in the direction in which it is read."""
        start = np.where(self.reverse, self.end - high, self.start + low)
        return Spans(start, start + (high - low), self.reverse)

    def chunks(self, size: int | None = None) -> Iterator[tuple[int, "Spans"]]:
        """All in order, `size` bases at a time, each time with the number of the first span."""
        edges, size = self.edges, size or CHUNK
        for low in range(0, edges[-1], size):
            first = int(np.searchsorted(edges, low, "right")) - 1
            stop = min(int(np.searchsorted(edges, low + size)), len(self))
            some, skipped = self[first:stop], low - edges[first:stop]
            yield first, some.within(skipped.clip(0), np.minimum(skipped + size, some.sizes))

    def merged(self) -> "Spans":
        """The same bases once each, sorted and forward."""
        some = self[self.end > self.start]
        start, end = np.sort(some.start), np.sort(some.end)
        apart = np.ones(len(start) + 1, np.bool_)
        apart[1:-1] = start[1:] > end[:-1]
        return Spans.forward(start[apart[:-1]], end[apart[1:]])

    def meeting(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """Among sorted, separate intervals: the first that each span overlaps, and how many."""
        first = np.searchsorted(end, self.start, "right")
        return first, (np.searchsorted(start, self.end) - first) * (self.end > self.start)

    def overlaps(self, start: Ints, end: Ints) -> tuple[Ints, Ints, "Spans"]:
        """With sorted, separate intervals. For each pair: the span, the interval, their overlap."""
        first, count = self.meeting(start, end)
        span, number = expand(count)
        other = first[span] + number
        low, high = np.maximum(start[other], self.start[span]), self.end[span]
        return span, other, Spans.forward(low, np.minimum(end[other], high))

    def offsets(self, span: Ints, position: Ints) -> Ints:
        """Where positions of forward spans come, when these are laid end to end."""
        return self.edges[span] + position - self.start[span]


def copy_spans(source: NDArray[Any], spans: Spans, target: NDArray[Any], at: Ints) -> None:
    """Each span of `source` goes to its place in `target`."""
    _copy(source, spans.start, spans.end, spans.reverse, target, at)


def covered(size: int, start: Ints, end: Ints) -> Bools:
    """Which of `size` positions lie in some sorted, separate intervals."""
    edges = np.concatenate([[0], np.stack([start, end], axis=1).ravel(), [size]])
    inside: Bools = np.arange(len(edges) - 1) % 2 == 1
    return inside.repeat(np.diff(edges))


@kernel
def _copy(
    source: NDArray[Any], start: Ints, end: Ints, reverse: Bools, target: NDArray[Any], at: Ints
) -> None:
    for span in range(len(start)):
        own, out = source[start[span] : end[span]], target[at[span] :]
        if reverse[span]:
            for i in range(len(own)):
                out[i] = own[len(own) - 1 - i]
        else:
            for i in range(len(own)):
                out[i] = own[i]
