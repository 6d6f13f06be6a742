"""Alignments of strings of atoms: local ones within a genome, and the global one between two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trackgen.clusters.state import END
from trackgen.formats.table import expand
from trackgen.jit import Floats, Ints, kernel


class Match(NamedTuple):
    """A maximal self-alignment: `size` atoms from `first` and, further on, from `second`."""

    first: int
    second: int
    size: int
    reverse: int


def self_matches(atoms: Sequence[int]) -> list[Match]:
    string = np.array(atoms, np.int64)
    order = np.argsort(string >> 1, kind="stable")
    return [Match(*match) for match in _self_matches(string, order)]


@kernel
def _self_matches(atoms: Ints, order: Ints) -> list[tuple[int, int, int, int]]:
    found = []
    for rank in range(2, len(order)):  # the two ENDs sort first
        first = order[rank]
        for second in order[rank + 1 :]:
            reverse = atoms[first] ^ atoms[second]
            if reverse > 1:
                break
            step, size = 1 - 2 * reverse, 1
            if atoms[first - 1] != END and atoms[first - 1] == atoms[second - step] ^ reverse:
                continue
            while (
                atoms[first + size] == atoms[second + step * size] ^ reverse
                and first + size < second + step * size
            ):
                size += 1
            found.append((first, second - reverse * (size - 1), size, reverse))
    return found


def equal_pairs(one: Ints, other: Ints) -> tuple[Ints, Ints]:
    """All (i, j) with `one[i] == other[j]`, by ascending i and then descending j."""
    order = np.argsort(other, kind="stable")
    ordered = other[order]
    low, high = np.searchsorted(ordered, one), np.searchsorted(ordered, one, "right")
    rows, rank = expand(high - low)
    return rows, order[high[rows] - 1 - rank]


def best_chain(rows: Ints, columns: Ints, scores: Floats, bonus: float = 0.0) -> Ints:
    """The pairs, of those from `equal_pairs`, on the best path that rises in both strings.

    Gaps are free, as in the paper. `bonus` rewards each step that skips nothing.
    """
    return _best_chain(rows, columns, scores, bonus, int(columns.max(initial=0)) + 2)[::-1]


@kernel
def _best_chain(rows: Ints, columns: Ints, scores: Floats, bonus: float, width: int) -> Ints:
    count = len(rows)  # also stands for the empty chain
    total, previous = np.zeros(count + 1), np.empty(count, np.int64)
    best_before = np.full(width + 1, count, np.int64)  # a Fenwick tree over columns
    latest, last = np.full(width, count, np.int64), count
    for pair in range(count):
        best, node = count, columns[pair]
        while node > 0:
            if total[best_before[node]] > total[best]:
                best = best_before[node]
            node &= node - 1
        score, diagonal = total[best], latest[columns[pair]]
        if (
            diagonal < count
            and rows[diagonal] == rows[pair] - 1
            and total[diagonal] + bonus > score
        ):
            best, score = diagonal, total[diagonal] + bonus
        total[pair], previous[pair] = score + scores[pair], best
        node = columns[pair] + 1
        latest[node] = pair
        while node <= width:
            if total[pair] > total[best_before[node]]:
                best_before[node] = pair
            node += node & -node
        if total[pair] > total[last]:
            last = pair
    chain, size = np.empty(count, np.int64), 0
    while last < count:
        chain[size], last = last, previous[last]
        size += 1
    return chain[:size]
