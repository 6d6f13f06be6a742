"""From the working order, in which shards are computed, to an ancestor's own contigs.

The working order is cut into pieces: at the end of each reference contig, and wherever some
ancestor's order differs from it. An ancestor's contigs are lists of oriented pieces.
"""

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
    def of(cls, arrangement: Arrangement, sizes: Ints, called: Ints, homes: list[str]) -> "Layout":
        """`called` counts bases other than N, and `homes` names each piece's reference contig."""
        has_bases = np.bincount(arrangement.contig, called[arrangement.pieces]) > 0
        kept = has_bases[arrangement.contig]
        order = arrangement.pieces[kept]
        contig = (np.cumsum(has_bases) - 1)[arrangement.contig[kept]]
        start, reverse = np.full(len(sizes), -1), np.zeros(len(sizes), np.bool_)
        start[order] = np.cumsum(sizes[order]) - sizes[order] + contig
        reverse[order] = arrangement.reverse[kept]
        contig_sizes = np.bincount(contig, sizes[order]).astype(np.int64)
        names = _name_contigs(contig, [homes[piece] for piece in order.tolist()], sizes[order])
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


def _name_contigs(contig: Ints, homes: list[str], sizes: Ints) -> list[str]:
    """After the reference contig that each mostly descends to; all but the largest get a suffix."""
    if len(homes) == len(set(homes)) and not (np.diff(contig) == 0).any():
        return homes
    shares: list[dict[str, int]] = [{} for _ in range(contig[-1] + 1)]
    for number, home, size in zip(contig.tolist(), homes, sizes.tolist(), strict=True):
        shares[number][home] = shares[number].get(home, 0) + size
    names = [max(share, key=share.__getitem__) for share in shares]
    taken, copies = set(homes), dict[str, int]()
    for number in sorted(range(len(names)), key=lambda n: -shares[n][names[n]]):
        home = names[number]
        if home in copies:
            while names[number] in taken:
                copies[home] += 1
                names[number] = f"{home}_{copies[home]}"
            taken.add(names[number])
        copies.setdefault(home, 1)
    return names
