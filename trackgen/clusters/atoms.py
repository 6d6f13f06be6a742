"""Cuts the species into atoms: stretches that no breakpoint divides, in any of their copies.

A species is then a short string of signed atoms: `2 * atom`, plus 1 if that copy is inverted.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from trackgen.clusters.dotplot import UNKNOWN, Sequences
from trackgen.clusters.pieces import Piece, find_pieces
from trackgen.errors import InputError
from trackgen.formats.table import edges_of
from trackgen.jit import Bools, Bytes, Ints, Ints32, Records

SNAP = 25  # breakpoints this close are one
SHORTEST = 80  # of an atom in a string
LONGEST_INDEL = 500  # bases outside repeats
MAX_COPIES = 2000  # of one atom, over all species

COPY = np.dtype([(name, np.int64) for name in ("start", "end", "signed", "species")])


@dataclass(frozen=True, eq=False)
class Atoms:
    sequences: Sequences
    columns: Ints32  # of each base
    bounds: Ints  # atom `a` has the columns from bounds[a] to bounds[a + 1]
    weights: Ints  # by atom: its bases outside repeats and assembly gaps
    unread: Bools  # by atom: it has an assembly gap
    copies: Records  # in order of position

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def members(self) -> list[Ints]:
        """The copies of each atom."""
        atom = self.copies["signed"] >> 1
        edges = edges_of(np.bincount(atom, minlength=len(self)))
        return np.split(np.argsort(atom, kind="stable"), edges[1:-1])

    def string(self, species: int) -> Ints:
        """The copies in a species, but for slivers."""
        return np.flatnonzero((self.copies["species"] == species) & ~self.slivers)

    @cached_property
    def slivers(self) -> Bools:
        """By copy: those that strings leave out.

        Aligners find the shortest atoms in some places and miss them in others. And a short atom
        that some copies skip, and that is found nowhere else, is an indel: often a lone repeat.
        """
        slivers: Bools = self.lengths[self.copies["signed"] >> 1] < SHORTEST
        neighbours: dict[int, set[int]] = defaultdict(set)  # by atom end
        for species in range(len(self.sequences.names)):
            string = self.copies["signed"][(self.copies["species"] == species) & ~slivers]
            for left, right in pairwise(string.tolist()):
                neighbours[left ^ 1].add(right)
                neighbours[right].add(left ^ 1)
        for atom in np.flatnonzero((self.weights < LONGEST_INDEL) & ~self.unread).tolist():
            before, after = neighbours[2 * atom], neighbours[2 * atom + 1]
            if len(before) == len(after) == 1 and after <= neighbours[min(before)]:
                slivers[self.members[atom]] = True
        return slivers

    def row(self, copy: int) -> tuple[Bytes, Ints]:
        """By column of its atom: a copy's base on the atom's strand, and its position or -1."""
        start, end, signed, _ = self.copies[copy].tolist()
        length, codes = self.lengths[signed >> 1], self.sequences.codes[start:end]
        column = self.columns[start:end]
        column = (~column if signed & 1 else column) - self.bounds[signed >> 1]
        inside = np.flatnonzero((column >= 0) & (column < length) & (codes != UNKNOWN))
        row, positions = np.full(length, UNKNOWN, np.uint8), np.full(length, -1)
        row[column[inside]] = 3 - codes[inside] if signed & 1 else codes[inside]
        positions[column[inside]] = start + inside
        return row, positions


def find_atoms(sequences: Sequences, columns: Ints32, repeats: Bools, min_length: int) -> Atoms:
    pieces = find_pieces(sequences, columns, repeats, min_length)
    ends = np.array([end for some in pieces for piece in some for end in piece.columns] or [0])
    ends.sort()
    groups = np.split(ends, np.flatnonzero(np.diff(ends) > SNAP) + 1)
    firsts = np.array([group[0] for group in groups])
    bounds = np.array([group[len(group) // 2] for group in groups])
    rows = [
        (*row, species)
        for species, some in enumerate(pieces)
        for piece in some
        for row in _cut(piece, firsts, bounds)
    ]
    copies = np.array(rows, COPY)
    atom = copies["signed"] >> 1
    weights = np.diff(edges_of(~repeats & ~sequences.assembly_gaps)[bounds])
    unread = np.diff(edges_of(sequences.assembly_gaps)[bounds]) > SNAP
    counts = np.bincount(atom, minlength=len(weights))
    if counts.max(initial=0) > MAX_COPIES:
        raise InputError(
            f"one stretch has {counts.max():,} copies, over the limit of {MAX_COPIES:,}: "
            "soft-mask the repeats"
        )
    # A scrap that nothing aligns to would only hide that its neighbours meet.
    kept = (counts > 1) | (weights >= min_length) | unread
    return Atoms(sequences, columns, bounds, weights, unread, copies[kept[atom]])


def _cut(piece: Piece, firsts: Ints, bounds: Ints) -> list[tuple[int, int, int]]:
    """The start, end and signed atom of each copy in a piece."""
    low, high = (np.searchsorted(firsts, piece.columns, "right") - 1).tolist()
    if piece.low >= 0:
        signed, cuts = range(2 * low, 2 * high, 2), bounds[low + 1 : high]
    else:
        signed, cuts = range(2 * high - 1, 2 * low, -2), -bounds[low + 1 : high][::-1]
    if not signed:
        return []
    column, position = np.array(piece.anchors).T
    inner = np.interp(cuts, np.maximum.accumulate(column), position).astype(np.int64).tolist()
    return list(zip([piece.start, *inner], [*inner, piece.end], signed, strict=True))
