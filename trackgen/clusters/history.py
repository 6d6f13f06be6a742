"""One sampled history, replayed to learn which of today's copies each event gave rise to."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from trackgen.clusters.divergence import GHOST
from trackgen.clusters.evidence import Evidence
from trackgen.clusters.sampling import Samples, Step
from trackgen.clusters.state import Move

_NEARBY = 3  # atoms: a species with no heir this near a deletion does not show its site
_DRIFT = 200  # bases: how far small indels move the length of a copy


@dataclass(frozen=True, eq=False)
class Lineage:
    """One copy of an atom at some time: a node of that atom's gene tree."""

    heirs: dict[int, int]  # species -> today's copy that stayed in its place; never a later target
    children: tuple["Lineage", ...] = ()  # of a duplication, the source first
    kind: str = ""
    branch: int = -1


LOST = Lineage({})


class Place(NamedTuple):
    """Linear positions in a species of today."""

    species: int
    start: int
    end: int


@dataclass(eq=False)
class Event:
    """`targets` and `sources` are by species below the branch. A deletion's target is empty."""

    type: str
    branch: int
    length: int
    order: int = 0  # on its branch, from 1 for the oldest; the speciation comes last
    orientation: str = "."
    tandem: bool = False
    identity: float | None = None
    support: float = 1.0  # the weight of the sampled histories that have it
    direction_support: float | None = None  # that of those with the same target
    reused: int = 0
    targets: dict[int, Place] = field(default_factory=dict)
    sources: dict[int, Place] = field(default_factory=dict)
    pairs: list[tuple[Lineage, Lineage]] = field(default_factory=list)  # target, source; by atom


@dataclass(frozen=True, eq=False)
class History:
    evidence: Evidence
    events: list[Event]  # from the root down, each branch's oldest first
    genomes: dict[int, list[tuple[int, Lineage]]]  # by node: its signed atoms
    gene_trees: dict[int, list[Lineage]]  # by atom: its lineages in the progenitor
    expected: Mapping[str, float]  # weighted means over all samples, by type, and of reuses
    effective_size: float
    samples: int


def best_history(evidence: Evidence, samples: Samples) -> History:
    """The most probable sample; among equals, the one that the others agree with most."""
    events, sites, expected = Counter[object](), Counter[object](), Counter[str]()
    for steps, weight in zip(samples.histories, samples.weights.tolist(), strict=True):
        counted = [step for step in steps if step.counts]
        events.update(dict.fromkeys((step.event for step in counted), weight))
        sites.update(dict.fromkeys(((step.event, step.site) for step in counted), weight))
        for step in counted:
            expected.update({step.move.kind: weight, "reuse": weight * step.move.reused})
    cheapest = np.flatnonzero(samples.costs < samples.costs.min() + 1e-6).tolist()
    best = max(
        (samples.histories[index] for index in cheapest),
        key=lambda steps: sum(sites[step.event, step.site] for step in steps),
    )
    replay, found = _Replay(evidence), []
    for step in best:
        event = replay.unwind(step)
        if step.counts:
            event.support = min(events[step.event], 1)
            if event.type == "duplication":
                agreed = sites[step.event, step.site] / events[step.event] if event.support else 0
                event.direction_support = 0.5 if event.tandem else agreed
            found.append(event)
    found.reverse()
    found.sort(key=lambda event: -event.branch)
    orders = Counter[int]()
    for event in found:
        orders[event.branch] += 1
        event.order = orders[event.branch]
    trees: dict[int, list[Lineage]] = {}
    for atom, lineage in replay.genome(evidence.phylogeny.root):
        trees.setdefault(atom >> 1, []).append(lineage)
    return History(
        evidence, found, replay.genomes, trees, expected, samples.effective_size, len(samples.costs)
    )


def _merged(one: Lineage, other: Lineage, move: Move) -> Lineage:
    if other is LOST:
        return one
    heirs = one.heirs | other.heirs if move.kind == "speciation" else one.heirs
    return Lineage(
        heirs, tuple(side for side in (one, other) if side is not LOST), move.kind, move.branch
    )


class _Replay:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.state = evidence, evidence.present()
        self.copies = evidence.atoms.copies.tolist()
        self.slivers = [*evidence.atoms.slivers.tolist(), False]  # the last stands past either end
        self.lineages = {
            leaf: [LOST if copy == GHOST else Lineage({species: copy}) for copy in genome.copies]
            for leaf, (species, genome) in enumerate(
                zip(evidence.phylogeny.species, evidence.leaves, strict=True)
            )
        }
        self.genomes = {leaf: self.genome(leaf) for leaf in self.lineages}

    def genome(self, node: int) -> list[tuple[int, Lineage]]:
        return list(zip(self.state.genomes[node].atoms, self.lineages[node], strict=True))[1:-1]

    def unwind(self, step: Step) -> Event:
        move = step.move
        if move.kind == "speciation":
            return self._coalesce(move)
        atoms, lineages = self.state.genomes[move.branch].atoms, self.lineages[move.branch]
        target = lineages[move.start : move.end]
        event = Event(move.kind, move.branch, 0, reused=move.reused, targets=self._places(target))
        if move.kind == "deletion":
            event.length = self.evidence.length(move.restored)
            event.targets = self._site(move.branch, move.start)
        elif move.kind == "inversion":
            event.length, event.orientation = (
                self._length(atoms[move.start : move.end], target),
                "-",
            )
        elif move.age:
            source = [lineages[at] for at in move.source]
            event.length = self._length(atoms[move.start : move.end], target, source)
            event.sources = self._places(source)
            event.identity = 1 - move.age.value if move.age.is_known else None
            event.orientation = "+-"[atoms[move.start] != atoms[move.source[0]]]
            event.tandem = move.source == range(move.start - len(source), move.start)
            event.pairs = list(zip(target, source, strict=True))
            self._widen(event, atoms[move.start : move.end])
            for at, (made, model) in zip(move.source, event.pairs, strict=True):
                lineages[at] = _merged(model, made, move)
        self.lineages[move.branch] = move.carry(lineages, LOST)
        self.state.apply(move)
        return event

    def _coalesce(self, move: Move) -> Event:
        children = self.evidence.phylogeny.children[move.branch]
        sides = zip(*(self.lineages.pop(child) for child in children), strict=True)
        self.lineages[move.branch] = [_merged(one, other, move) for one, other in sides]
        self.state.coalesce(move.branch, children)
        genome = self.genomes[move.branch] = self.genome(move.branch)
        length = self._length([atom for atom, _ in genome], [lineage for _, lineage in genome])
        identity = 1 - self.evidence.phylogeny.split[move.branch]
        return Event("speciation", move.branch, length, identity=identity)

    def _length(self, atoms: Sequence[int], *sides: Sequence[Lineage]) -> int:
        """Each atom's length in its heirs on any side, and the scraps that lie between them."""
        total = 0.0
        for at, atom in enumerate(atoms):
            heirs = [self.copies[copy] for side in sides for copy in side[at].heirs.values()]
            sizes = [end - start for start, end, _, _ in heirs] or [self.evidence.length([atom])]
            # A copy far longer than another has gained a repeat since.
            total += fmean(size for size in sizes if size <= min(sizes) + _DRIFT)
            if at:
                scraps = (size for side in sides for size in self._scraps(side[at - 1], side[at]))
                total += min(scraps, default=0)
        return round(total)

    def _scraps(self, left: Lineage, right: Lineage) -> Iterator[int]:
        for species in left.heirs.keys() & right.heirs.keys():
            low, high = sorted((left.heirs[species], right.heirs[species]))
            if all(self.slivers[low + 1 : high]):
                yield self.copies[high][0] - self.copies[low][1]

    def _widen(self, event: Event, atoms: Sequence[int]) -> None:
        """Take in the slivers beyond each end that the target shares with its source."""
        widened = 0
        for end, outward in ((0, -1), (-1, 1)):
            made, model = event.pairs[end]
            gains = Counter[int]()
            for species in made.heirs.keys() & model.heirs.keys():
                sides = (
                    self._slivers_past(s.heirs[species], atoms[end], outward) for s in (made, model)
                )
                for (atom, target), (other, source) in zip(*sides, strict=False):
                    if atom != other:
                        break
                    for places, copy in ((event.targets, target), (event.sources, source)):
                        edges = *places[species][1:], *self.copies[copy][:2]
                        places[species] = Place(species, min(edges), max(edges))
                    gains[species] += self.copies[target][1] - self.copies[target][0]
            widened += max(gains.values(), default=0)
        if event.tandem:  # whatever lies between the two copies belongs to one of them
            widened = min(self._scraps(event.pairs[-1][1], event.pairs[0][0]), default=widened)
        event.length += widened

    def _slivers_past(self, copy: int, atom: int, outward: int) -> list[tuple[int, int]]:
        """Their signed atoms, on the strand where `copy` reads as `atom`, and their copies."""
        _, _, signed, species = self.copies[copy]
        step, found = outward if signed == atom else -outward, []
        while self.slivers[copy := copy + step] and self.copies[copy][3] == species:
            found.append((self.copies[copy][2] ^ signed ^ atom, copy))
        return found

    def _places(self, lineages: Sequence[Lineage]) -> dict[int, Place]:
        """From the first heir to the last, with whatever came between them later."""
        heirs: dict[int, list[int]] = {}
        for lineage in lineages:
            for species, copy in lineage.heirs.items():
                heirs.setdefault(species, []).append(copy)
        return {
            species: Place(species, self.copies[min(copies)][0], self.copies[max(copies)][1])
            for species, copies in sorted(heirs.items())
        }

    def _site(self, branch: int, at: int) -> dict[int, Place]:
        """The point just past the nearest heir on the left, or else before that on the right."""
        atoms, sites = self.state.genomes[branch].atoms, dict[int, Place]()
        for place in [*range(at - 1, 0, -1)[:_NEARBY], *range(at, len(atoms))[:_NEARBY]]:
            for species, copy in self.lineages[branch][place].heirs.items():
                start, end, signed, _ = self.copies[copy]
                point = end if (signed == atoms[place]) == (place < at) else start
                sites.setdefault(species, Place(species, point, point))
        return dict(sorted(sites.items()))
