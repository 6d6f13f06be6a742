"""One reconstructed ancestor against the true one, base by base."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import edlib
import numpy as np

from trackgen.dna import LOWER_CASE, complement
from trackgen.jit import Bools, Bytes, Ints
from trackgen.simulate.scoring.anchors import WORD, collinear, find_anchors
from trackgen.simulate.scoring.order import Adjacencies, cut_into_pieces
from trackgen.simulate.segment import runs

RIGHT, MISMATCHED, ADDED, MISSING, UNCALLED = b"=XIDN"

# Up to this length the edit distance is exact. Longer genomes are aligned in windows.
EXACT_UP_TO = 300_000
WINDOW = 20_000


@dataclass(frozen=True)
class Genome:
    """Contigs joined end to end, which is how positions are counted in scoring."""

    contigs: list[str]
    edges: Ints  # the start of each contig, and last the end
    bases: Bytes

    @classmethod
    def of(cls, contigs: Mapping[str, str]) -> "Genome":
        edges = np.cumsum([0, *map(len, contigs.values())])
        return cls(list(contigs), edges, np.array(bytearray("".join(contigs.values()), "utf-8")))

    @cached_property
    def starts(self) -> dict[str, int]:
        return dict(zip(self.contigs, self.edges.tolist(), strict=False))


class Errors(NamedTuple):
    """Counts of bases."""

    true: int
    missing: int
    added: int
    mismatched: int

    @property
    def wrong(self) -> int:
        return self.missing + self.added + self.mismatched

    @property
    def percent(self) -> float:
        return 100 * self.wrong / self.true if self.true else float("nan")


class Comparison:
    """An alignment of least edit distance, once the reconstruction is in the true order.

    N counts as no base. `breakpoints` are the true positions at which order may differ, besides
    the ends of chromosomes.
    """

    def __init__(self, reconstruction: Genome, truth: Genome, breakpoints: Ints | None = None):
        self.reconstruction, self.truth = reconstruction, truth
        upper = reconstruction.bases & ~np.uint8(LOWER_CASE)
        called = np.flatnonzero(upper != UNCALLED)
        self._target = truth.bases & ~np.uint8(LOWER_CASE)
        blocks = truth.edges if breakpoints is None else np.union1d(truth.edges, breakpoints)
        contigs = np.searchsorted(called, reconstruction.edges)
        pieces = cut_into_pieces(upper[called], contigs, truth.bases, blocks)
        self.adjacencies: Adjacencies = pieces.adjacencies(
            np.searchsorted(truth.edges, blocks[:-1], "right")
        )
        order, reverse = pieces.arranged()
        self._positions = called[order]
        self._query = upper[self._positions]
        self._query[reverse] = complement(self._query[reverse])

    @cached_property
    def _steps(self) -> Bytes:
        if max(len(self._query), len(self._target)) <= EXACT_UP_TO:
            return _align(self._query.tobytes(), self._target.tobytes())
        query, target = self._chain
        first = np.flatnonzero(np.diff((query + target) // (2 * WINDOW)))
        return self._aligned_through(query[first], target[first])

    @cached_property
    def _chain(self) -> tuple[Ints, Ints]:
        anchors = collinear(find_anchors(self._query, self._target))
        return anchors.query + WORD // 2, anchors.target + WORD // 2

    def _aligned_through(self, query: Ints, target: Ints) -> Bytes:
        ours, theirs = self._query.tobytes(), self._target.tobytes()
        points = [(0, 0), *zip(query, target, strict=True), (len(ours), len(theirs))]
        return np.concatenate(
            [_align(ours[a:b], theirs[c:d]) for (a, c), (b, d) in pairwise(points)]
        )

    def _by_base(self, steps: Bytes) -> Bytes:
        labels = np.full(len(self.reconstruction.bases), UNCALLED, np.uint8)
        labels[self._positions] = steps[steps != MISSING]
        return labels

    @cached_property
    def labels(self) -> Bytes:
        """RIGHT, MISMATCHED, ADDED or UNCALLED, for each position of the reconstruction."""
        return self._by_base(self._steps)

    @property
    def wrong(self) -> Bools:
        """Mismatched or added, for each position of the reconstruction."""
        wrong: Bools = (self.labels == MISMATCHED) | (self.labels == ADDED)
        return wrong

    @cached_property
    def _anchored_steps(self) -> Bytes:
        query, target = self._chain
        shifts = np.diff(query - target, prepend=0, append=len(self._query) - len(self._target))
        corners = (shifts[:-1] != 0) | (shifts[1:] != 0)
        return self._aligned_through(query[corners], target[corners])

    @property
    def anchored_labels(self) -> Bytes:
        """Like `labels`, from an alignment that is held to the words the two genomes share.

        Least edit distance scatters the bases beside a long gap over chance matches within it.
        This alignment has a few more errors, but has them where they are.
        """
        return self._by_base(self._anchored_steps)

    def true_positions(self) -> Ints:
        """Where each position of the reconstruction lies in the truth; -1 for N."""
        steps = self._anchored_steps
        in_truth = steps != ADDED
        positions = np.full(len(self.reconstruction.bases), -1)
        positions[self._positions] = (in_truth.cumsum() - in_truth)[steps != MISSING]
        return positions

    def errors(self, repeats: bool | None = None) -> Errors:
        """In soft-masked sequence, outside it, or in all. An added base goes by its own case."""
        true, added = self._steps[self._steps != ADDED], self.labels == ADDED
        if repeats is not None:
            true = true[(self.truth.bases & LOWER_CASE > 0) == repeats]
            added &= (self.reconstruction.bases & LOWER_CASE > 0) == repeats
        missing, mismatched = int((true == MISSING).sum()), int((true == MISMATCHED).sum())
        return Errors(len(true), missing, int(added.sum()), mismatched)

    def error_free_runs(self) -> Ints:
        """Their lengths, longest first."""
        starts, ends = runs(self._anchored_steps == RIGHT)
        return np.sort(ends - starts)[::-1]


def _align(query: bytes, target: bytes) -> Bytes:
    """One of RIGHT, MISMATCHED, ADDED and MISSING for each column."""
    if not query or not target:
        return np.array([ADDED, MISSING], np.uint8).repeat([len(query), len(target)])
    cigar = edlib.align(query, target, task="path")["cigar"]
    steps = np.frombuffer(re.sub(r"\d", "", cigar).encode(), np.uint8)
    return steps.repeat(np.array(re.findall(r"\d+", cigar), int))
