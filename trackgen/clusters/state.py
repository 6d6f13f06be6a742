"""The cluster part-way back in time, and the moves that take it one event further."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar

from trackgen.clusters.divergence import GHOST, Age

T = TypeVar("T")
Kind = Literal["duplication", "deletion", "inversion", "speciation", "insertion", "padding"]
Junction = tuple[int, int]

END = -1  # stands before and after the atoms of every string


class Genome(NamedTuple):
    """Signed atoms between two ENDs, and for each a present-day copy that descends from it."""

    atoms: tuple[int, ...]
    copies: tuple[int, ...]


def turned(atoms: Sequence[int]) -> tuple[int, ...]:
    return tuple(atom if atom == END else atom ^ 1 for atom in reversed(atoms))


def junction(left: int, right: int) -> Junction:
    """The two atom ends that meet. A signed atom also numbers the end at which it is entered."""
    return (left ^ 1, right) if left ^ 1 < right else (right, left ^ 1)


@dataclass(frozen=True, eq=False, slots=True)
class Move:
    """Unwinds one event in the genome of a branch: `atoms[start:end]` becomes `restored`.

    An insertion brought sequence from outside the cluster. Padding is no event: it stands for
    what one species lacks because its sequence stops, is unread, or no longer aligns.
    A speciation merges the two identical genomes below `branch`.
    """

    kind: Kind
    branch: int
    start: int = 0
    end: int = 0
    restored: tuple[int, ...] = ()
    source: Sequence[int] = ()  # of a duplication: where each atom of the target came from
    age: Age | None = None
    reused: int = 0  # breakpoints that are still boundaries afterwards
    healed: int = 0  # how many fewer distinct junctions there are afterwards
    minor: bool = False  # too short to tell from noise

    def carry(self, items: Sequence[T], blank: T) -> list[T]:
        """What becomes of a list that has one item for each atom of the genome."""
        middle = [blank] * len(self.restored)
        if self.kind == "inversion":
            middle = list(items[self.start : self.end])[::-1]
        return [*items[: self.start], *middle, *items[self.end :]]


class State:
    """The genomes not yet coalesced, and the junctions in all of them: the joint dot-plot."""

    def __init__(self, genomes: dict[int, Genome], n_atoms: int) -> None:
        self.genomes = genomes
        self.junctions: Counter[Junction] = Counter()
        self.neighbours = [0] * (2 * n_atoms)  # by atom end: more than one makes it a boundary
        for genome in genomes.values():
            self._count(pairwise(genome.atoms), 1)
        # Deletions are sought only at today's junctions, once each, so that unwinding must end.
        self.unexplained = frozenset(self.junctions)

    def copy(self) -> "State":
        twin = State({}, 0)
        twin.genomes, twin.junctions = self.genomes.copy(), self.junctions.copy()
        twin.neighbours, twin.unexplained = self.neighbours.copy(), self.unexplained
        return twin

    def key(self) -> object:
        return tuple(sorted(self.genomes.items())), self.unexplained

    def uses(self, left: int, right: int) -> int:
        return self.junctions.get(junction(left, right), 0)

    def is_boundary(self, left: int, right: int) -> bool:
        """Whether some alignment ends between these two."""
        return (left != END and self.neighbours[left ^ 1] > 1) or (
            right != END and self.neighbours[right] > 1
        )

    def outcome(
        self,
        broken: list[Junction],
        joined: list[Junction],
        breakpoints: list[Junction],
    ) -> tuple[int, int]:
        """`Move.reused` and `Move.healed` if pairs of atoms were broken apart and others joined."""
        healed = -self._count(broken, -1) - self._count(joined, 1)
        reused = sum(self.is_boundary(*pair) for pair in breakpoints)
        self._count(joined, -1)
        self._count(broken, 1)
        return reused, healed

    def apply(self, move: Move) -> None:
        atoms, copies = self.genomes[move.branch]
        start, end = move.start, move.end
        if move.kind == "deletion":
            self.unexplained -= {junction(atoms[start - 1], atoms[end])}
        self._count(pairwise(atoms[start - 1 : end + 1]), -1)
        self._count(pairwise((atoms[start - 1], *move.restored, atoms[end])), 1)
        heirs = list(copies)
        for target, source in enumerate(move.source, start):
            if heirs[source] == GHOST:
                heirs[source] = copies[target]
        atoms = atoms[:start] + move.restored + atoms[end:]
        self.genomes[move.branch] = Genome(atoms, tuple(move.carry(heirs, GHOST)))

    def coalesce(self, parent: int, children: Sequence[int]) -> None:
        one, other = (self.genomes.pop(child) for child in children)
        self._count(pairwise(other.atoms), -1)
        heirs = (b if a == GHOST else a for a, b in zip(one.copies, other.copies, strict=True))
        self.genomes[parent] = Genome(one.atoms, tuple(heirs))

    def _count(self, pairs: Iterable[Junction], change: int) -> int:
        """Returns the change in the number of distinct junctions."""
        distinct = 0
        for left, right in pairs:
            if left == END or right == END:
                continue
            ends = junction(left, right)
            before = self.junctions.get(ends, 0)
            self.junctions[ends] = before + change
            if not before or not before + change:
                distinct += change
                self.neighbours[ends[0]] += change
                self.neighbours[ends[1]] += change
        return distinct
