"""What a region takes up in each genome. Only there can blocks that lack the reference join it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trackgen.alignment.spool import Spool, slabs
from trackgen.formats.maf import ALIGNED
from trackgen.jit import Ints, Records

MAX_BETWEEN = 1_000_000  # bases between two rows of a region that still count as its own

_SHIFT = 34


@dataclass(frozen=True, eq=False)
class Reach:
    """Closed intervals, sorted on one axis that holds every source."""

    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, spool: Spool, table: Records) -> "Reach":
        parts = [_merged(*_spans(spool, table[slab])[1:]) for slab in slabs(table)]
        return cls(*_merged(*np.concatenate(parts, axis=1)))

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        """Source, start and end."""
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            source, first = divmod(start, 1 << _SHIFT)
            yield source, first, first + end - start

    def keep_near(self, spool: Spool, table: Records) -> Records:
        """The blocks that have the reference, or a row within reach."""
        keep, lacking = table["source"] >= 0, np.flatnonzero(table["source"] < 0)
        for slab in slabs(table[lacking]):
            owner, start, end = _spans(spool, table[lacking[slab]])
            near = np.searchsorted(self.starts, end, "right") > np.searchsorted(self.ends, start)
            keep[lacking[slab][owner[near]]] = True
        kept: Records = table[keep]
        return kept


def _spans(spool: Spool, table: Records) -> tuple[Ints, Ints, Ints]:
    """The block, start and end of each row that has coordinates."""
    blocks = spool.load(table)
    placed = blocks.rows["kind"] == ALIGNED
    rows = blocks.rows[placed]
    start = (rows["source"].astype(np.int64) << _SHIFT) + rows["start"]
    return blocks.row_blocks[placed], start, start + rows["size"]


def _merged(start: Ints, end: Ints) -> Ints:
    start, end = np.sort(start), np.sort(end)
    apart = np.flatnonzero(start[1:] - end[:-1] > MAX_BETWEEN)
    return np.stack([np.append(start[:1], start[apart + 1]), np.append(end[apart], end[-1:])])
