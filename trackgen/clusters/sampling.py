"""Sequential importance sampling of histories, toward exp(-5(T + r)).

T counts events and r reused breakpoints. Divergence sets the order: a certain duplication is
unwound as soon as it is the youngest on its branch, which is the paper's basic algorithm with
its random choice replaced. Chance enters only where rival moves would change the same atoms.
Samples that reach the same state share the work of finding its moves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trackgen.clusters.coalescence import coalesce, gap_inversions, sibling_orthologs
from trackgen.clusters.evidence import Evidence
from trackgen.clusters.moves import Moves
from trackgen.clusters.state import END, Move, State
from trackgen.jit import Floats

PENALTY = 5.0
_MINOR_COST = 0.4  # in events, of a move too short to report
_SHARPNESS = 2.5  # of the trial distribution, below PENALTY so that it looks past the next move
_LIKELY_LOSS = 30_000  # bases: the trial distribution's scale for deletions seen in a paralog
_MOST_LATENESS = 4.0


class Step(NamedTuple):
    """A move that was made. Steps of different histories are the same event if `event` agrees."""

    move: Move
    event: object
    site: object  # where it happened, which for a duplication tells its target from its source

    @property
    def counts(self) -> bool:
        return self.move.kind not in ("insertion", "padding") and not self.move.minor

    @property
    def cost(self) -> float:
        return 1 + self.move.reused if self.counts else _MINOR_COST * self.move.minor


@dataclass(frozen=True, eq=False)
class Samples:
    histories: list[list[Step]]  # each from the present back
    costs: Floats  # T + r, with the penalties for order
    weights: Floats  # adding up to 1
    effective_size: float  # the lowest after any speciation, before resampling


def sample(evidence: Evidence, count: int, seed: int) -> Samples:
    """All samples are taken back through one speciation, and resampled if few carry the weight."""
    rng, phylogeny = np.random.default_rng(seed), evidence.phylogeny
    states, histories = [evidence.present()] * count, [list[Step]() for _ in range(count)]
    costs, log_weights, lowest = np.zeros(count), np.zeros(count), float(count)
    for parent in [*range(len(phylogeny.species), len(phylogeny.names)), None]:
        stage = _Stage(evidence, parent)
        for index in range(count):
            walk = stage.walk(states[index], rng)
            states[index], histories[index] = walk.state, histories[index] + walk.steps
            costs[index] += walk.cost
            log_weights[index] -= PENALTY * walk.cost + walk.log_chance
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        effective = float(1 / (weights @ weights))
        lowest = min(lowest, effective)
        if parent is not None and effective < count / 2:
            marks = (rng.random() + np.arange(count)) / count
            kept = np.searchsorted(np.cumsum(weights)[:-1], marks).tolist()
            states, histories = [states[i] for i in kept], [histories[i] for i in kept]
            costs, log_weights = costs[kept], np.zeros(count)
    return Samples(histories, costs, weights, lowest)


@dataclass(eq=False)
class _Walk:
    state: State
    steps: list[Step] = field(default_factory=list)
    cost: float = 0.0
    log_chance: float = 0.0


@dataclass(eq=False)
class _Fork:
    """Steps that are forced, the state that they lead to, and the rival moves there."""

    forced: list[Step]
    state: State
    rivals: list[Move]
    chances: Floats
    lateness: Floats
    onward: dict[int, tuple[Step, "_Fork"]] = field(default_factory=dict)


class _Stage:
    """Unwinds two siblings back into `parent`; or, given none, the root to its progenitor."""

    def __init__(self, evidence: Evidence, parent: int | None) -> None:
        self.evidence, self.parent = evidence, parent
        self.forks: dict[object, _Fork] = {}

    def walk(self, state: State, rng: np.random.Generator) -> _Walk:
        walk, fork = _Walk(state), self._fork(state.copy())
        while fork.rivals:
            choice = int(np.searchsorted(np.cumsum(fork.chances)[:-1], rng.random()))
            if choice not in fork.onward:
                after = fork.state.copy()
                fork.onward[choice] = _make(after, fork.rivals[choice]), self._fork(after)
            walk.cost += fork.lateness[choice] / PENALTY
            walk.log_chance += np.log(fork.chances[choice])
            step, onward = fork.onward[choice]
            walk.steps += [*fork.forced, step]
            fork = onward
        walk.steps += fork.forced
        walk.state, walk.cost = fork.state, walk.cost + sum(step.cost for step in walk.steps)
        return walk

    def _fork(self, state: State) -> _Fork:
        """Takes `state` as its own."""
        key = state.key()
        if key not in self.forks:
            forced: list[Step] = []
            while len(rivals := self._certain(state, forced) or self._doubtful(state)) == 1:
                forced.append(_make(state, rivals[0]))
            if not rivals and self.parent is not None:
                before = state.copy()
                *closing, speciation = coalesce(self.evidence, state, self.parent)
                forced += [_make(before, move) for move in closing]
                forced.append(Step(speciation, self.parent, None))
            lateness = _lateness(rivals)
            scores = np.array([self._score(state, move) for move in rivals])
            chances = np.exp(-_SHARPNESS * scores - lateness)
            self.forks[key] = _Fork(forced, state, rivals, chances / chances.sum(), lateness)
        return self.forks[key]

    def _certain(self, state: State, forced: list[Step]) -> list[Move]:
        """The basic algorithm. Stops at a duplication that could have gone either way."""
        while True:
            done = len(forced)
            for branch in state.genomes:
                while moves := Moves(self.evidence, state, branch).certain():
                    youngest = min(moves, key=lambda move: move.age or ())
                    pair = [move for move in moves if _places(move) == _places(youngest)]
                    most = max(move.healed for move in pair)
                    pair = [move for move in pair if move.healed == most]
                    if len(pair) > 1:
                        return pair
                    forced.append(_make(state, pair[0]))
            if len(forced) == done:
                return []

    def _doubtful(self, state: State) -> list[Move]:
        """The most promising move, and all that compete with it for an atom."""
        moves = self._candidates(state)
        if not moves:
            return []
        scores = [self._score(state, move) for move in moves]
        best = min(range(len(moves)), key=lambda at: (scores[at], moves[at].age or ()))
        touched = _touched(state, moves[best])
        return [
            move
            for move, score in zip(moves, scores, strict=True)
            if score <= scores[best] + 2 and not touched.isdisjoint(_touched(state, move))
        ]

    def _candidates(self, state: State) -> list[Move]:
        evidence, found = self.evidence, list[Move]()
        if self.parent is None:
            siblings, orthologs = [Moves(evidence, state, evidence.phylogeny.root)], None
        else:
            children = evidence.phylogeny.children[self.parent]
            siblings = [Moves(evidence, state, child) for child in children]
            orthologs = sibling_orthologs(evidence, state, self.parent)
        for side, moves in enumerate(siblings):
            found += moves.duplications(orthologs, side)
            found += moves.deletions_by_paralog()
            found += moves.inversions()
            if orthologs:
                found += moves.deletions_by_sibling(orthologs, side, siblings[1 - side].atoms)
        if orthologs and not found:
            found += gap_inversions(evidence, siblings, orthologs)
        distinct = {(m.branch, m.start, m.end, m.restored, tuple(m.source)): m for m in found}
        return list(distinct.values())

    def _score(self, state: State, move: Move) -> float:
        """About how many events and reuses the move wastes, now and later."""
        score = float(move.reused - move.healed)
        if move.kind == "deletion":
            # What it brings back should not hold the mark of an event that is still to unwind.
            fresh = (state.is_boundary(*p) and state.uses(*p) == 1 for p in pairwise(move.restored))
            score += (
                any(fresh) / 2 + self.evidence.length(move.restored) / _LIKELY_LOSS / _SHARPNESS
            )
        return score


def _lateness(rivals: Sequence[Move]) -> Floats:
    """A log penalty for unwinding a duplication before a rival that is clearly younger.

    It can outweigh an event only if the younger lies within the older's two copies, as when four
    tandem units arose one by one and not by doubling.
    """
    aged = [(m.branch, m.age, {*range(m.start, m.end), *m.source}) for m in rivals]
    lateness = np.zeros(len(rivals))
    for at, (branch, age, atoms) in enumerate(aged):
        for other_branch, other, inside in aged:
            if age and other and branch == other_branch and age.value > other.value:
                most = 2 * PENALTY if inside < atoms else _MOST_LATENESS
                lateness[at] = max(lateness[at], min(age.lead(other) ** 2 / 2, most))
    return lateness


def _places(move: Move) -> set[int]:
    return {move.start, move.end - 1, move.source[0], move.source[-1]}


def _touched(state: State, move: Move) -> set[int]:
    atoms = state.genomes[move.branch].atoms[move.start - 1 : move.end + 1]
    return {atom >> 1 for atom in (*atoms, *move.restored) if atom != END}


def _make(state: State, move: Move) -> Step:
    atoms = state.genomes[move.branch].atoms
    span = move.restored or atoms[move.start : move.end]
    event = move.kind, move.branch, frozenset((span[0], span[-1] ^ 1))
    site = frozenset((atoms[move.start - 1] ^ 1, atoms[move.end]))
    state.apply(move)
    return Step(move, event, site)
