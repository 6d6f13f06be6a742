"""From the working order, in which shards are computed, to an ancestor's own contigs.

The working order is cut into pieces: at the end of each reference contig, and wherever some
genome's order differs from it. An ancestor's contigs are lists of oriented pieces.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.jit import Bools, Ints, Ints32


@dataclass(frozen=True, eq=False)
class Arrangement:
    """An ancestor's pieces, contig by contig, before their sizes are known."""

    pieces: Ints
    reverse: Bools
    contig: Ints  # ascending


@dataclass(frozen=True, eq=False)
class Layout:
    """Arrays go by piece."""

    contigs: list[str]
    sizes: Ints  # of the contigs
    order: Ints  # the pieces that are kept, as the assembly has them
    start: Ints  # lowest linear position; -1 on a contig left out for having no called base
    reverse: Bools
    before: Ints  # the ancestor's bases in all earlier pieces of the working order, and last all

    @classmethod
    def of(
        cls, arrangement: Arrangement, sizes: Ints, called: Ints, homes: Ints, names: list[str]
    ) -> "Layout":
        """`called` counts bases other than N; `homes` places each piece's contig in `names`."""
        has_bases = np.bincount(arrangement.contig, called[arrangement.pieces]) > 0
        kept = has_bases[arrangement.contig]
        order = arrangement.pieces[kept]
        contig = (np.cumsum(has_bases) - 1)[arrangement.contig[kept]]
        start, reverse = np.full(len(sizes), -1), np.zeros(len(sizes), np.bool_)
        start[order] = np.cumsum(sizes[order]) - sizes[order] + contig
        reverse[order] = arrangement.reverse[kept]
        contig_sizes = np.bincount(contig, sizes[order]).astype(np.int64)
        names = _name_contigs(contig, homes[order], sizes[order], names)
        return cls(names, contig_sizes, order, start, reverse, np.append(0, np.cumsum(sizes)))

    @cached_property
    def drops(self) -> bool:
        return len(self.order) < len(self.start)

    def pieces_in(self, start: int, end: int) -> Ints:
        """Those on a linear range of whole contigs, in order."""
        first, last = np.searchsorted(self._ordered_starts, [start, end])
        return self.order[first:last]

    @cached_property
    def _ordered_starts(self) -> Ints:
        return self.start[self.order]

    def anchors(self, pieces: Ints32, before: int) -> list[Ints]:
        """For `follow_anchors`, from a shard's piece by segment and the bases ahead of it."""
        piece = np.arange(pieces[0], pieces[-1] + 1)
        done = np.maximum(before - self.before[piece], 0)
        rest = self.before[piece + 1] - self.before[piece] - done
        position = self.start[piece] + np.where(self.reverse[piece], rest, done)
        return [
            np.searchsorted(pieces, piece.astype(np.int32)),
            np.where(self.start[piece] < 0, -1, position),
            self.reverse[piece].astype(np.int64),
        ]


def _name_contigs(contig: Ints, homes: Ints, sizes: Ints, home_names: list[str]) -> list[str]:
    """After the reference contig that each mostly descends to; all but the largest get a suffix."""
    pairs, pair = np.unique(contig * len(home_names) + homes, return_inverse=True)
    shares, (contig, homes) = np.bincount(pair, sizes), np.divmod(pairs, len(home_names))
    best = np.lexsort((-shares, contig))[np.flatnonzero(np.diff(contig, prepend=-1))]
    names = [home_names[home] for home in homes[best].tolist()]
    ranked = np.lexsort((-shares[best], homes[best]))
    further = ranked[1:][np.diff(homes[best][ranked]) == 0].tolist()
    taken, copies = set(home_names if further else ()), Counter[str]()
    for number in further:
        home = names[number]
        while names[number] in taken:
            copies[home] += 1
            names[number] = f"{home}_{copies[home] + 1}"
        taken.add(names[number])
    return names
