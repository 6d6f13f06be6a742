"""The probability that each node had a base, from a hidden Markov model of whole events.

A hidden state is the set of events under way, on all branches at once. An event pays for its
branch and its whole length, and stays open across columns that its branch does not see. There
are far too many states to list, so each segment offers a few likely scenarios, a beam of the best
states is carried along, and forward-backward runs on the lattice that results.

Inside this module nodes are numbered in preorder, so that a subtree is a range.
"""

import math
from typing import NamedTuple

import numpy as np

from trackgen.ancestors.indels.evidence import HAS_BASE
from trackgen.ancestors.indels.scenarios import (
    DELETION,
    INSERTION,
    MAX_SCENARIOS,
    UNSEEN,
    Beam,
    Scenarios,
    Topology,
    event_key,
    new_scenarios,
    propose,
)
from trackgen.jit import Bools, Bytes, Floats, Ints, Ints16, Ints32, inner_kernel, kernel
from trackgen.phylo.tree import Tree

CERTAIN = 1 << 14  # a probability of one
# Lengths go by kind of event, and by these: an insertion that is mostly masked, and a stretch of
# columns with several origins, plain or masked.
REPEAT, STRAY, STRAY_REPEAT = 3, 4, 5
REPEAT_SHARE = 0.8
BEAM = 8
WIDTH = 14.0  # states less likely than the best by this many nats are dropped

_MAX_MOVES = BEAM * MAX_SCENARIOS


class Costs(NamedTuple):
    """Negative logarithms of probabilities."""

    opening: Floats  # [branch, kind of event]; the branch past the last is the aligner
    lengths: Floats  # [kind, length]; longer events cost as the last


class _Moves(NamedTuple):
    """From each state by each scenario, scenario-major; and the states that they lead to."""

    weight: Floats
    key: Ints
    target: Ints
    total: Floats  # by target
    likeliest: Ints
    rank: Ints


class _Lattice(NamedTuple):
    """The moves taken since the beam last held a single state."""

    moves: Ints32  # [move, (segment, from, to, where its scenario is in `codes`)]
    shares: Floats  # the probability of a move, given the state that it leads to
    codes: Ints32  # of each scenario: the number of events, and the events
    belief: Floats  # scratch


def presence(
    tree: Tree, below: Bytes, sizes: Ints, masked: Ints, fresh: Bools, costs: Costs
) -> tuple[Ints16, Floats]:
    """Probabilities by [node, segment], out of CERTAIN; and by segment, of several origins."""
    order = np.lexsort((-tree.spans[:, 1], tree.spans[:, 0]))
    ends = np.searchsorted(tree.spans[order, 0], tree.spans[order, 1])
    topology = Topology(np.argsort(order)[tree.parent[order]], ends)
    opening = costs.opening[np.append(order, len(tree))].ravel()
    opening[:4] = 0
    evidence, costs = below[order].T.copy(), costs._replace(opening=opening)
    room = 1 << 16
    while True:
        change, several = np.zeros(below.shape, np.int16), np.zeros(len(sizes))
        if _walk(topology, order, evidence, sizes, masked, fresh, costs, room, change, several):
            _accumulate(tree.parent, change)
            return change, several
        room *= 16


@kernel
def _walk(
    tree: Topology,
    order: Ints,
    evidence: Bytes,
    sizes: Ints,
    masked: Ints,
    fresh: Bools,
    costs: Costs,
    room: int,
    change: Ints16,
    several: Floats,
) -> bool:
    """Set how the probability of a base changes down each branch. False if `room` is too small."""
    nodes = len(order)
    offered = new_scenarios(nodes)
    events, counts = np.empty((2, BEAM, nodes + 1, 3), np.int64), np.zeros((2, BEAM), np.int64)
    reals, whole = np.ones((4, _MAX_MOVES)), np.zeros((4, _MAX_MOVES), np.int64)
    beams = Beam(events[0], counts[0], reals[0]), Beam(events[1], counts[1], reals[1])
    moves = _Moves(reals[2], whole[0], whole[1], reals[3], whole[2], whole[3])
    lattice = _Lattice(
        np.empty((room, 4), np.int32),
        np.empty(room),
        np.empty((room + 256) * (4 + nodes // 32), np.int32),
        np.ones((2, BEAM)),
    )
    return _forward(
        tree, order, evidence, sizes, masked, fresh, costs, offered, beams, moves, lattice,
        change, several,
    )  # fmt: skip


@inner_kernel
def _forward(
    tree: Topology,
    order: Ints,
    evidence: Bytes,
    sizes: Ints,
    masked: Ints,
    fresh: Bools,
    costs: Costs,
    offered: Scenarios,
    beams: tuple[Beam, Beam],
    moves: _Moves,
    lattice: _Lattice,
    change: Ints16,
    several: Floats,
) -> bool:
    (beam, following), states, n_moves, n_codes = beams, 1, 0, 0
    for segment in range(len(sizes) + 1):
        ended = segment == len(sizes) or fresh[segment]
        if ended or states == 1:
            _backward(lattice, n_moves, beam.forward[:states], order, change, several)
            n_moves = n_codes = 0
        if ended:
            states, beam.counts[0] = 1, 0
        if segment == len(sizes) or not evidence[segment, 0] & HAS_BASE:
            continue
        if n_moves + _MAX_MOVES > len(lattice.shares):
            return False
        size, lower = sizes[segment], masked[segment]
        count = propose(tree, evidence[segment], beam, states, costs.opening, segment + 1, offered)
        _weigh(beam, states, offered, count, costs, size, lower, moves)
        kept = _select(count * states, moves)
        for scenario in range(count):
            stored = n_codes
            for state in range(states):
                move = scenario * states + state
                target = moves.target[move]
                if target < 0 or moves.rank[target] < 0:
                    continue
                rank = moves.rank[target]
                if moves.likeliest[target] == move:
                    following.forward[rank] = moves.total[target]
                    _advance(beam, state, offered, scenario, size, lower, following, rank)
                if stored == n_codes:
                    n_codes += 1 + offered.counts[scenario]
                    if n_codes > len(lattice.codes):
                        return False
                    lattice.codes[stored] = offered.counts[scenario]
                    for i in range(offered.counts[scenario]):
                        lattice.codes[stored + 1 + i] = offered.codes[scenario, i]
                entry = lattice.moves[n_moves]
                entry[0], entry[1], entry[2], entry[3] = segment, state, rank, stored
                lattice.shares[n_moves] = moves.weight[move] / moves.total[target]
                n_moves += 1
        beam, following, states = following, beam, kept
    return True


@inner_kernel
def _length_cost(costs: Costs, code: int, length: int, masked: int) -> float:
    kind, repeat = code & 3, masked >= REPEAT_SHARE * length
    if kind == INSERTION:
        kind = STRAY + repeat if code >= len(costs.opening) - 4 else REPEAT if repeat else kind
    cost: float = costs.lengths[kind, min(length, costs.lengths.shape[1] - 1)] if code >> 2 else 0.0
    return cost


@inner_kernel
def _weigh(
    beam: Beam,
    states: int,
    offered: Scenarios,
    count: int,
    costs: Costs,
    size: int,
    masked: int,
    moves: _Moves,
) -> None:
    """Price every move as if the events that it touches ended with this segment."""
    least = np.inf
    for scenario in range(count):
        alone = 0.0
        for i in range(offered.counts[scenario]):
            code = offered.codes[scenario, i]
            alone += costs.opening[code] + _length_cost(costs, code, size, masked)
        for state in range(states):
            cost, key = alone, offered.keys[scenario]
            for i in range(beam.counts[state]):
                code, kind = (
                    beam.events[state, i, 0],
                    offered.kinds[scenario, beam.events[state, i, 0] >> 2],
                )
                if kind == code & 3:
                    length, lower = beam.events[state, i, 1], beam.events[state, i, 2]
                    cost += _length_cost(costs, code, length + size, lower + masked)
                    cost -= _length_cost(costs, code, length, lower)
                    cost -= costs.opening[code] + _length_cost(costs, code, size, masked)
                elif kind == UNSEEN:
                    key += event_key(code)
            moves.weight[scenario * states + state], moves.key[scenario * states + state] = (
                cost,
                key,
            )
            least = min(least, cost)
    for scenario in range(count):
        for state in range(states):
            excess = moves.weight[scenario * states + state] - least
            weight = 0.0 if excess > 2 * WIDTH else math.exp(-excess) if excess else 1.0
            moves.weight[scenario * states + state] = weight * beam.forward[state]


@inner_kernel
def _select(count: int, moves: _Moves) -> int:
    """Merge moves that leave the same events open, rank the results, and say how many stay."""
    best, targets = 0.0, 0
    for move in range(count):
        best = max(best, moves.weight[move])
    for move in range(count):
        moves.weight[move] /= best
        moves.target[move], target = -1, 0
        if moves.weight[move] < math.exp(-WIDTH):
            continue
        while target < targets and moves.key[moves.likeliest[target]] != moves.key[move]:
            target += 1
        if target == targets:
            moves.total[target], moves.likeliest[target], moves.rank[target] = 0.0, move, -1
            targets += 1
        moves.target[move] = target
        moves.total[target] += moves.weight[move]
        if moves.weight[move] > moves.weight[moves.likeliest[target]]:
            moves.likeliest[target] = move
    for rank in range(min(targets, BEAM)):
        top = -1
        for target in range(targets):
            if moves.rank[target] < 0 and (top < 0 or moves.total[target] > moves.total[top]):
                top = target
        moves.rank[top] = rank
    return min(targets, BEAM)


@inner_kernel
def _advance(
    beam: Beam,
    state: int,
    offered: Scenarios,
    scenario: int,
    size: int,
    masked: int,
    out: Beam,
    rank: int,
) -> None:
    """Merge a state's open events with a scenario's. Both are sorted by code."""
    old, new, i, count = beam.events[state], out.events[rank], 0, 0
    for j in range(offered.counts[scenario] + 1):
        code = offered.codes[scenario, j] if j < offered.counts[scenario] else 1 << 30
        length, lower = size, masked
        while i < beam.counts[state] and old[i, 0] <= code:
            if old[i, 0] == code:
                length, lower = size + old[i, 1], masked + old[i, 2]
            elif offered.kinds[scenario, old[i, 0] >> 2] == UNSEEN:
                new[count, 0], new[count, 1], new[count, 2] = old[i, 0], old[i, 1], old[i, 2]
                count += 1
            i += 1
        if j < offered.counts[scenario]:
            new[count, 0], new[count, 1], new[count, 2] = code, length, lower
            count += 1
    out.counts[rank] = count


@inner_kernel
def _backward(
    lattice: _Lattice, count: int, final: Floats, order: Ints, change: Ints16, several: Floats
) -> None:
    later, earlier, total, chance = lattice.belief[0], lattice.belief[1], 0.0, 0.0
    for state in range(len(final)):
        total += final[state]
    for state in range(BEAM):
        later[state], earlier[state] = final[state] / total if state < len(final) else 0.0, 0.0
    for move in range(count - 1, -1, -1):
        segment, stored = lattice.moves[move, 0], lattice.moves[move, 3]
        share = later[lattice.moves[move, 2]] * lattice.shares[move]
        earlier[lattice.moves[move, 1]] += share
        chance += share
        if not move or lattice.moves[move - 1, 3] != stored:
            step = int(chance * CERTAIN + 0.5)
            for i in range(lattice.codes[stored] if step else 0):
                code = lattice.codes[stored + 1 + i]
                sign = (code & 3 == INSERTION) - (code & 3 == DELETION)
                if code >> 2 < len(order):
                    change[order[code >> 2], segment] += sign * step
                else:
                    several[segment] += chance
            chance = 0.0
        if move and lattice.moves[move - 1, 0] != segment:
            for state in range(BEAM):
                later[state], earlier[state] = earlier[state], 0.0


@kernel
def _accumulate(parent: Ints32, change: Ints16) -> None:
    for node in range(len(parent) - 2, -1, -1):
        mine, above = change[node], change[parent[node]]
        for i in range(len(mine)):
            mine[i] += above[i]
