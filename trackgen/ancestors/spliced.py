"""Several stretches of one shard as one History, so that tracks pay by shard and not by piece."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgen.ancestors.history import History, Places
from trackgen.dna import complement
from trackgen.jit import Bytes, Ints32

Stretch = tuple[int, int, bool]  # start, end, and whether it is reversed


@dataclass(frozen=True, eq=False)
class Spliced(History):
    """Reversed stretches are turned round, so the columns run forward along the ancestor."""

    stretches: list[Stretch] = field(default_factory=list)  # in segments of the shard

    @cached_property
    def _whole(self) -> History:
        return History(
            self.arrays, self.first, self.last, self.n_leaves, self.rows, self.chosen,
            self.layout, self.bases_before,
        )  # fmt: skip

    @cached_property
    def _segments(self) -> list[Stretch]:
        return [(a - self.first, b - self.first, turned) for a, b, turned in self.stretches]

    @cached_property
    def _column_stretches(self) -> list[Stretch]:
        edges = self._whole.edges
        return [(int(edges[a]), int(edges[b]), turned) for a, b, turned in self._segments]

    @cached_property
    def edges(self) -> Ints32:
        sizes = _splice(np.diff(self._whole.edges), self._segments)
        return np.append(np.int32(0), sizes.cumsum(dtype=np.int32))

    @cached_property
    def pieces(self) -> Ints32:
        return _splice(self._whole.pieces, self._segments)

    def text(self, node: int) -> Bytes:
        return _splice(self._whole.text(node), self._column_stretches, complement)

    def phred(self, ancestor: int) -> Bytes:
        return _splice(self._whole.phred(ancestor), self._column_stretches)

    def posteriors(self, ancestor: int, base: int) -> NDArray[np.uint16]:
        both = np.stack([self._whole.posteriors(ancestor, each) for each in (base, 3 - base)], 1)
        return _splice(both, self._column_stretches, np.fliplr)[:, 0].copy()

    def state(self, node: int) -> Bytes:
        return _splice(self._whole.state(node), self._segments)

    def event_phred(self, branch: int) -> Bytes:
        return _splice(self._whole.event_phred(branch), self._segments)

    def _locate(self, node: int) -> Places:
        start, reverse = self._whole._locate(node)
        return Places(_splice(start, self._segments), _splice(reverse, self._segments, np.invert))


def _splice(
    values: NDArray[Any],
    stretches: list[Stretch],
    other_strand: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray,
) -> NDArray[Any]:
    return np.concatenate(
        [other_strand(values[a:b])[::-1] if turned else values[a:b] for a, b, turned in stretches]
    )
