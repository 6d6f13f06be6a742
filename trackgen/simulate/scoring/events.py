"""Inferred insertions and deletions against the true ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# A gap can slide within a repeated run of bases, and aligners misplace it by a little more.
SLACK = 10


class Indel(NamedTuple):
    branch: str
    type: str
    length: int
    start: int  # in the true ancestor at the top of the branch


class Matches(NamedTuple):
    true: int
    inferred: int
    right: int

    @property
    def precision(self) -> float:
        return self.right / self.inferred if self.inferred else float("nan")

    @property
    def recall(self) -> float:
        return self.right / self.true if self.true else float("nan")


def match_indels(
    true: Iterable[Indel], inferred: Iterable[Indel]
) -> dict[tuple[str, str], Matches]:
    """By branch and type. A pair has the same length and nearly the same start."""
    starts: dict[tuple[str, str, int], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, indels in enumerate((true, inferred)):
        for indel in sorted(indels):
            starts[indel[:3]][side].append(indel.start)
    counts: tuple[Counter[tuple[str, str]], ...] = Counter(), Counter(), Counter()
    for (branch, kind, _), (theirs, ours) in starts.items():
        for count, more in zip(counts, (len(theirs), len(ours), _pairs(theirs, ours)), strict=True):
            count[branch, kind] += more
    return {key: Matches(*(count[key] for count in counts)) for key in counts[0]}


def _pairs(first: list[int], second: list[int]) -> int:
    """The most pairs within SLACK that two ascending lists can form, each item used once."""
    pairs = 0
    while first and second:
        if abs(first[-1] - second[-1]) <= SLACK:
            pairs += 1
            del first[-1], second[-1]
        else:
            del (first if first[-1] > second[-1] else second)[-1]
    return pairs
