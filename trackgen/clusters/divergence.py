"""How far the copies of each atom have diverged: the clock that orders events."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trackgen.clusters.atoms import Atoms
from trackgen.clusters.dotplot import UNKNOWN
from trackgen.formats.table import edges_of
from trackgen.jit import Bytes, Floats, Ints, kernel

GHOST = -1  # stands for a copy that was deleted, and has no sequence


class Age(NamedTuple):
    """The share of compared sites that differ, and its standard error."""

    value: float
    error: float

    @property
    def is_known(self) -> bool:
        """Whether any site could be compared."""
        return self.error < 1

    def lead(self, other: "Age") -> float:
        """By how many standard errors it is older."""
        return (self.value - other.value) / math.hypot(self.error, other.error)


class Divergence:
    def __init__(self, atoms: Atoms) -> None:
        self.atoms = atoms
        starts = edges_of(np.array([len(members) ** 2 for members in atoms.members], np.int64))
        # The counts of copies a and b are at `_row[a] + _rank[b]`. The last entries are a ghost's.
        self._row, self._rank = np.zeros((2, len(atoms.copies) + 1), np.int64)
        self._counts = np.zeros((starts[-1] + 1, 2), np.int64)
        for atom, members in enumerate(atoms.members):
            self._rank[members] = np.arange(len(members))
            self._row[members] = starts[atom] + len(members) * self._rank[members]
            if len(members) > 1:
                rows = np.array([atoms.row(copy)[0] for copy in members.tolist()])
                _compare_rows(rows, self._counts[starts[atom] : starts[atom + 1]])

    def counts(self, one: Ints, other: Ints) -> Ints:
        """Differing and compared sites, for each pair of copies of an atom."""
        index = self._row[one] + self._rank[other]
        return self._counts[np.where((one == GHOST) | (other == GHOST), -1, index)]

    def age(self, one: Sequence[int], other: Sequence[int]) -> Age:
        differing, compared = self.counts(np.array(one), np.array(other)).sum(axis=0).tolist()
        return Age((differing + 0.5) / (compared + 1), math.sqrt(differing + 1) / (compared + 1))

    def between_species(self) -> Floats:
        """The median, over sites, of the distance to the other species' closest copy.

        It is NaN for species with nothing in common.
        """
        count, species = len(self.atoms.sequences.names), self.atoms.copies["species"]
        shared = [members for members in self.atoms.members if len(members) > 1]
        values, weights = np.zeros((2, count, count, len(shared) + 1))
        for index, members in enumerate(shared):
            differing, compared = self.counts(members[:, None], members).transpose(2, 0, 1)
            pairs, closest = (species[members, None], species[members]), np.ones((count, count))
            np.minimum.at(closest, pairs, np.where(compared, differing / compared.clip(1), 1))
            np.maximum.at(weights[:, :, index], pairs, compared)
            values[:, :, index] = closest
        distances = np.full((count, count), np.nan)
        for pair in zip(*np.nonzero(weights.any(axis=2)), strict=True):
            distances[pair] = np.quantile(
                values[pair], 0.5, weights=weights[pair], method="inverted_cdf"
            )
        np.fill_diagonal(distances, 0)
        return distances


@kernel
def _compare_rows(rows: Bytes, counts: Ints) -> None:
    for a in range(len(rows)):
        for b in range(a):
            one, other, differing, compared = rows[a], rows[b], 0, 0
            for column in range(len(one)):
                known = (one[column] | other[column]) < UNKNOWN
                differing += known & (one[column] != other[column])
                compared += known
            for pair in (a * len(rows) + b, b * len(rows) + a):
                counts[pair, 0], counts[pair, 1] = differing, compared
