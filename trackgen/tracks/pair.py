"""Two genomes that are compared by chains, and seen from the first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trackgen.ancestors import runs
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.jit import Records
from trackgen.tracks import style

_BATCH = 1 << 16  # runs


@dataclass(frozen=True)
class Pair:
    reconstruction: Reconstruction
    target: int  # the assembly on display, and lifted from
    query: int

    # A node's number is higher than those of its descendants, and of every leaf.
    @property
    def upper(self) -> int:
        return max(self.target, self.query)

    @property
    def lower(self) -> int:
        return min(self.target, self.query)

    @property
    def sides(self) -> tuple[str, str]:
        """What the fields of a run call the target and the query."""
        return ("upper", "lower") if self.target == self.upper else ("lower", "upper")

    @property
    def names(self) -> tuple[str, str]:
        names = self.reconstruction.tree.names
        return names[self.target], names[self.query]

    @property
    def folders(self) -> tuple[str, str]:
        folders = self.reconstruction.folders
        return folders[self.target], folders[self.query]

    @property
    def order(self) -> float:
        return style.tree_order(self.reconstruction, self.query)

    def batches(self, start: int, end: int) -> Iterator[Records]:
        """Whole runs of every kind along a window of the target, in bounded memory."""
        parts, count, reference = [], 0, self.reconstruction.reference
        for history in self.reconstruction.histories(self.target, start, end):
            part = runs.compare(history, self.upper, self.lower, reference, runs.EVERY_KIND)
            parts.append(part[::-1] if history.is_reversed(self.target) else part)
            count += len(part)
            if count > _BATCH:
                joined = runs.join(parts, runs.EVERY_KIND)
                parts, count = [joined[-1:]], 0  # the last may go on in the next shard
                yield joined[:-1]
        yield runs.join(parts, runs.EVERY_KIND)


def runs_of(found: Records, kinds: int) -> Records:
    return found.take(np.flatnonzero(found["kind"] & kinds))
