"""Chains each species' columns into pieces, across small indels and later repeat insertions.

What still ends a piece is a breakpoint: the mark of a duplication, deletion or inversion.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trackgen.clusters.dotplot import Sequences
from trackgen.formats.table import edges_of, group_edges
from trackgen.jit import Bools, Ints32

SMALL_GAP = 40
FEWEST_ALIGNED = 30  # bases in a piece
LONGEST_UNALIGNED = 2000  # bridged if both copies have about as much
LONGEST_BRIDGE = 20_000  # over repeats
_LOOK_BACK = 12  # pieces


@dataclass(slots=True)
class Piece:
    """Positions `start` to `end` go with the signed columns `low` to `high`."""

    start: int
    end: int
    low: int
    high: int
    aligned: int
    anchors: list[tuple[int, int]]  # column and position at both ends of each gapless run

    @property
    def columns(self) -> tuple[int, int]:
        return unsigned(self.low, self.high)


def unsigned(low: int, high: int) -> tuple[int, int]:
    """The positions that a range of signed columns stands for."""
    return (low, high) if low + high >= 0 else (-high, -low)


def find_pieces(
    sequences: Sequences, columns: Ints32, repeats: Bools, min_length: int
) -> list[list[Piece]]:
    """For each species, in order."""
    bridges = _Bridges(sequences, columns, repeats, min_length)
    found = []
    for species in range(len(sequences.names)):
        start, end = sequences.span(species)
        edges = start + group_edges(columns[start:end] - np.arange(end - start, dtype=np.int32))
        starts, sizes = edges[:-1], np.diff(edges)
        runs = [
            Piece(at, at + size, low, low + size, size, [(low, at), (low + size, at + size)])
            for at, size, low in zip(
                *(a.tolist() for a in (starts, sizes, columns[starts])), strict=True
            )
        ]
        pieces = _chain(runs, SMALL_GAP, _is_small_indel)
        pieces = [piece for piece in pieces if piece.aligned >= FEWEST_ALIGNED]
        # Within a tandem repeat, a piece may reach past the one before it only once it is chained.
        while len(chained := _chain(pieces, LONGEST_BRIDGE, bridges.cross)) < len(pieces):
            pieces = chained
        found.append(pieces)
    return found


def _chain(
    pieces: list[Piece], reach: int, joins: Callable[[Piece, list[Piece], Piece], bool]
) -> list[Piece]:
    """Extend an earlier piece with each in turn, swallowing those between them."""
    chains: list[Piece] = []
    for piece in pieces:
        for back in range(len(chains) - 1, max(len(chains) - _LOOK_BACK, 0) - 1, -1):
            chain = chains[back]
            if (
                piece.start - chain.end <= reach
                and abs(piece.low - chain.high) <= reach
                and (piece.low < 0) == (chain.low < 0)
                and piece.high > chain.high
                and joins(chain, chains[back + 1 :], piece)
            ):
                del chains[back + 1 :]
                chain.end, chain.high = piece.end, piece.high
                chain.aligned += piece.aligned
                chain.anchors += piece.anchors
                break
        else:
            chains.append(piece)
    return chains


def _is_small_indel(left: Piece, between: list[Piece], right: Piece) -> bool:
    return sum(piece.aligned for piece in between) <= left.aligned + right.aligned


class _Bridges:
    """Decides which longer gaps are no event, and remembers those that it crossed."""

    def __init__(
        self, sequences: Sequences, columns: Ints32, repeats: Bools, min_length: int
    ) -> None:
        plain = ~repeats & ~sequences.assembly_gaps
        self.plain, self.unread = plain, sequences.assembly_gaps
        # Below the shortest event, so that none is crossed in one copy and reported in another.
        self.columns, self.min_length = columns, min_length * 3 // 4
        self.crossed = np.zeros(len(columns), np.bool_)
        self.plain_before = edges_of(plain)

    def cross(self, left: Piece, between: list[Piece], right: Piece) -> bool:
        gaps = (left.end, right.start), unsigned(*sorted((left.high, right.low)))
        plain = max(self.plain_before[end] - self.plain_before[start] for start, end in gaps)
        if plain < self.min_length:
            # An interspersed repeat must not be chained to another across what parts them.
            fine = _is_small_indel(left, between, right) or not any(map(self._is_copy, between))
        else:
            fine = right.low > left.high and self._is_unalignable(gaps, between)
        if fine:
            self.crossed[left.end : right.start] = True
        return fine

    def _is_copy(self, piece: Piece) -> bool:
        return piece.low != piece.start and not self.crossed[sum(piece.columns) // 2]

    def _is_unalignable(self, gaps: tuple[tuple[int, int], ...], between: list[Piece]) -> bool:
        """Whether both gaps hold the same sequence, too changed to align."""
        short, long = sorted(end - start for start, end in gaps)
        unread = any(self.unread[start:end].any() for start, end in gaps)
        if unread or long > min(LONGEST_UNALIGNED, 2 * short):
            return False
        start, end = gaps[1]
        copied = (self.columns[start:end] != np.arange(start, end)) & self.plain[start:end]
        copies = sum(piece.aligned for piece in between if self._is_copy(piece))
        return max(int(copied.sum()), copies) < self.min_length
