"""The events that could have been the last on a branch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from trackgen.clusters.divergence import Age
from trackgen.clusters.evidence import Evidence
from trackgen.clusters.matches import Match, self_matches
from trackgen.clusters.orthologs import Orthologs
from trackgen.clusters.state import Move, State, junction, turned

LONGEST_DELETION = 200_000  # that only a paralog shows
_SAME_AGE = 4  # standard errors


class Moves:
    """Those of one genome in one state."""

    def __init__(self, evidence: Evidence, state: State, branch: int) -> None:
        self.evidence, self.state, self.branch = evidence, state, branch
        self.atoms, self.copies = state.genomes[branch]
        self.matches = self_matches(self.atoms)

    def certain(self) -> list[Move]:
        """Duplications that the basic algorithm may unwind: no boundary is left at a breakpoint.

        Also those whose target another copy shows to be a clean insertion, wherever it came from.
        """
        atoms, uses, found = self.atoms, self.state.uses, []
        for start, source in self._pairings():
            end = start + len(source)
            # A junction that occurs twice was itself copied later.
            if uses(atoms[start - 1], atoms[start]) > 1 and not self._is_tandem(start, source):
                continue
            if uses(atoms[end - 1], atoms[end]) > 1 and not self._is_tandem(start, source):
                continue
            reused, healed = self._outcome(start, source)
            if healed == 2 or not reused:
                move = self._duplication(start, source)
                if not self._is_old(move):
                    found.append(move)
        # Copying across an older tandem junction leaves a shorter, false match at the new one.
        longest = {move.start: move.end for move in sorted(found, key=lambda move: move.end)}
        return [move for move in found if move.end == longest[move.start]]

    def duplications(self, orthologs: Orthologs | None, side: int) -> Iterator[Move]:
        """Below the root, only those that the sibling lacks, or that are surely young."""
        lone = orthologs.unmatched(side).tolist() if orthologs else []
        for start, source in self._pairings():
            if not orthologs:
                yield self._duplication(start, source)
                continue
            target = range(start, start + len(source))
            # The chain may pass from one tandem copy to the other at any point.
            places = [*target, *source] if self._is_tandem(start, source) else target
            unshared = self.evidence.length([self.atoms[at] for at in places if lone[at]])
            age = self._age(target, source)
            if self.evidence.postdates(age, self.branch) or (
                2 * unshared >= self.evidence.length(self.atoms[start : target.stop])
                and not self.evidence.predates(age, self.branch)
            ):
                yield self._duplication(start, source)

    def deletions_by_paralog(self) -> Iterator[Move]:
        """Two matches that meet in one copy, and have something between them in the other."""
        ending: dict[int, list[tuple[range, range]]] = {}
        starting: dict[int, list[tuple[range, range]]] = {}
        for match in self.matches:
            for here, there in _both_ways(match):
                ending.setdefault(here.stop, []).append((here, there))
                starting.setdefault(here.start, []).append((here, there))
        for site in self._novel_sites():
            for left in ending.get(site, ()):
                for right in starting.get(site, ()):
                    between = range(left[1].stop, right[1].start, left[1].step)
                    if left[1].step != right[1].step or not between:
                        continue
                    if min(between[0], between[-1]) <= site <= max(between[0], between[-1]) + 1:
                        continue
                    lost = tuple(self.atoms[at] ^ (between.step < 0) for at in between)
                    ages = self._age(*left), self._age(*right)
                    if (
                        self.evidence.length(lost) <= LONGEST_DELETION
                        and abs(ages[0].lead(ages[1])) < _SAME_AGE
                        and not any(self.evidence.predates(age, self.branch) for age in ages)
                    ):
                        yield self.deletion(site, lost)

    def deletions_by_sibling(
        self, orthologs: Orthologs, side: int, sibling: Sequence[int]
    ) -> Iterator[Move]:
        """Those of atoms with other copies, which may bear on duplications. The rest can wait."""
        counts = Counter(atom >> 1 for atom in (*self.atoms, *sibling))
        novel = set(self._novel_sites())
        for gap in orthologs.gaps:
            (start, end), lost = gap[side], tuple(sibling[slice(*gap[1 - side])])
            if start == end and start in novel and any(counts[atom >> 1] > 1 for atom in lost):
                yield self.deletion(start, lost)

    def inversions(self) -> Iterator[Move]:
        """Those that trade two junctions found nowhere else for two that are."""
        atoms, uses = self.atoms, self.state.uses
        for start, end in combinations(self._novel_sites(), 2):
            if uses(atoms[start - 1], atoms[end - 1] ^ 1) and uses(atoms[start] ^ 1, atoms[end]):
                move = self.inversion(start, end)
                if move.healed == 2:
                    yield move

    def deletion(self, site: int, lost: tuple[int, ...]) -> Move:
        left, right = self.atoms[site - 1 : site + 1]
        ends = [(left, lost[0]), (lost[-1], right)]
        reused, healed = self.state.outcome([(left, right)], ends, ends)
        minor = self.evidence.is_minor(lost)
        return Move("deletion", self.branch, site, site, lost, (), None, reused, healed, minor)

    def inversion(self, start: int, end: int) -> Move:
        atoms, restored = self.atoms, turned(self.atoms[start:end])
        broken = [(atoms[start - 1], atoms[start]), (atoms[end - 1], atoms[end])]
        joined = [(atoms[start - 1], restored[0]), (restored[-1], atoms[end])]
        reused, healed = self.state.outcome(broken, joined, joined)
        minor = self.evidence.is_minor(restored)
        return Move("inversion", self.branch, start, end, restored, (), None, reused, healed, minor)

    def _novel_sites(self) -> list[int]:
        """Positions that follow a boundary's junction, where no other copy has the same."""
        state = self.state
        return [
            site
            for site, pair in enumerate(pairwise(self.atoms), 1)
            if state.is_boundary(*pair)
            and state.uses(*pair) == 1
            and junction(*pair) in state.unexplained
        ]

    def _pairings(self) -> Iterator[tuple[int, Sequence[int]]]:
        """Where each possible target starts, and where each of its atoms is in the source."""
        starting: dict[int, list[Match]] = {}
        for match in self.matches:
            starting.setdefault(match.first, []).append(match)
        for match in self.matches:
            first, second, size, reverse = match
            period = second - first
            if size >= period and not reverse:
                # In tandem either copy leaves the same string: take the later as the target.
                for start in sorted({*range(second, first + size + 1, period), first + size}):
                    yield start, range(start - period, start)
            else:
                for here, there in _both_ways(match):
                    yield here.start, there
            for other in starting.get(first + size if reverse else second + size, ()):
                yield from _into_own_source(match, other)

    def _is_tandem(self, start: int, source: Sequence[int]) -> bool:
        return source == range(start - len(source), start)

    def _outcome(self, start: int, source: Sequence[int]) -> tuple[int, int]:
        atoms, end = self.atoms, start + len(source)
        low, high = sorted((source[0], source[-1]))
        site = atoms[start - 1], atoms[end]
        # The source's ends, with the neighbours that they have once the target is gone.
        breakpoints = {
            site if low == end else (atoms[low - 1], atoms[low]),
            site if high + 1 == start else (atoms[high], atoms[high + 1]),
            site,
        }
        broken = [(atoms[start - 1], atoms[start]), (atoms[end - 1], atoms[end])]
        return self.state.outcome(broken, [site], list(breakpoints))

    def _duplication(self, start: int, source: Sequence[int]) -> Move:
        end = start + len(source)
        age = self._age(range(start, end), source)
        reused, healed = self._outcome(start, source)
        minor = self.evidence.is_minor(self.atoms[start:end])
        return Move("duplication", self.branch, start, end, (), source, age, reused, healed, minor)

    def _age(self, one: Sequence[int], other: Sequence[int]) -> Age:
        copies = self.copies
        return self.evidence.divergence.age(
            [copies[at] for at in one], [copies[at] for at in other]
        )

    def _is_old(self, move: Move) -> bool:
        return bool(move.age and self.evidence.predates(move.age, self.branch, move.healed == 2))


def _into_own_source(one: Match, other: Match) -> Iterator[tuple[int, list[int]]]:
    """A target inside its own source leaves two matches: ab[abc]c, or inverted ab[CBA]c."""
    start, end = one.first + one.size, other.second
    source = [*range(one.first, start), *range(end, end + other.size)]
    if one.reverse == other.reverse and end - start == len(source):
        if not one.reverse and one.second == start:
            yield start, source
        elif one.reverse and one.second == start + other.size:
            yield start, source[::-1]


def _both_ways(match: Match) -> Iterator[tuple[range, range]]:
    """Each side's positions, ascending, with the positions that they pair with."""
    one, other = (range(start, start + match.size) for start in match[:2])
    for here, there in ((one, other), (other, one)):
        yield here, there[::-1] if match.reverse else there
