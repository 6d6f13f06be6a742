"""Aligns two profiles, by the posterior probabilities of a pair hidden Markov model in a band.

The path that is taken has the most pairs right on average, which the likeliest path has not.
"""

import math
from typing import NamedTuple

import numpy as np

from trackgen.ancestors.refine.band import find_band, odds
from trackgen.ancestors.refine.model import LANE_EXTENSION, LANE_SHARE, Guide, information
from trackgen.ancestors.refine.profile import BOTH, FIRST, SECOND, Profile, log_chance
from trackgen.jit import (
    Bools,
    Bytes,
    Floats,
    Floats32,
    Ints,
    Records,
    float_kernel,
    inner_kernel,
    kernel,
)

_LEAST_POSTERIOR = 0.15
_AT_BREAK = 0.05  # the chance of opening a long gap where a side's sequence is unknown
# Copies of a transposon are alike wherever they were inserted. So a repeat that is probably
# absent loses a share of what orthologous sites earn by matching, which grows with those odds.
_DOUBT = 0.25
_DOUBT_PER_NAT = 0.06
_SHORTEST_REPEAT = 50
# Real DNA is not random, so unrelated stretches are more alike than the model expects.
_LIKENESS = 0.08  # nats that each pair forfeits for it
# Genes have far fewer indels than neutral DNA, and gaps at the neutral rate break their frames.
# Neutral DNA is aligned as well with this share of it.
_GAP_SHARE = 0.25
_FLOOR = 1e-200  # keeps clear of denormal numbers, which are slow


class _Side(NamedTuple):
    """A profile as the model reads it, in one direction."""

    bases: Floats32
    breaks: Bools
    suspect: Bools  # by site: in a repeat that is probably absent
    opening: Floats  # by lane: of a gap that holds this side's sites
    first_skip: Ints  # by the count of sites at which skips end
    skip_starts: Ints
    skip_chances: Floats


def align(a: Profile, b: Profile, partners: Ints, guide: Guide, search: bool) -> Bytes:
    """A path. `partners` and `search` are as for `find_band`."""
    rows = columns = np.empty(0, np.int64)
    if len(a.sites) and len(b.sites):
        ahead_a, back_a = _sides(a, b, guide.frequencies)
        ahead_b, back_b = _sides(b, a, np.full(4, math.exp(-_LIKENESS), np.float32))
        low, high = find_band(
            ahead_a.bases, ahead_b.bases, (ahead_a.suspect, ahead_b.suspect), partners, search
        )
        end = len(b.sites) + 1
        forward = _sweep(ahead_a, ahead_b, low, high, LANE_EXTENSION)
        backward = _sweep(back_a, back_b, end - high[::-1], end - low[::-1], LANE_EXTENSION)
        rows, columns = _decode(ahead_a.bases, ahead_b.bases, low, high, *forward, *backward)
    return _path(a, b, rows, columns)


def _sides(profile: Profile, other: Profile, weights: Floats32) -> tuple[_Side, _Side]:
    earning = information(profile.distance + other.distance)
    bases, mirrored, suspect, chances = _weigh(
        profile.bases, profile.sites, profile.options, weights, earning
    )
    opening = _GAP_SHARE * (profile.rates[0] + other.rates[1]) @ LANE_SHARE * (1 - LANE_EXTENSION)
    size, options = len(bases), profile.options
    starts, ends = options["start"].astype(np.int64), options["end"].astype(np.int64)
    order = np.argsort(-starts, kind="stable")

    def by_end(ends: Ints) -> Ints:
        return np.bincount(ends + 1, minlength=size + 2).cumsum()

    breaks = profile.breaks[::-1].copy()
    return (
        _Side(bases, profile.breaks, suspect, opening, by_end(ends), starts, chances),
        _Side(
            mirrored,
            breaks,
            suspect,
            opening,
            by_end(size - starts),
            size - ends[order],
            chances[order],
        ),
    )


@kernel
def _weigh(
    bases: Floats32, sites: Records, options: Records, weights: Floats32, earning: float
) -> tuple[Floats32, Floats32, Bools, Floats]:
    """Spread the chance that an option is present over its sites, which pay it by matching.

    Returns the sites in both directions, the suspect ones, and the chance of skipping each option.
    """
    shares, chances = np.ones(len(sites)), np.empty(len(options))
    for index in range(len(options) - 1, -1, -1):
        option = options[index]
        start, end = option["start"], option["end"]
        chances[index] = math.exp(log_chance(option["odds"]))
        share = math.exp(log_chance(-option["odds"]) / (end - start))
        for site in range(start, end):
            shares[site] *= share
    doubts = np.zeros(len(sites))
    for index in range(len(options)):
        start, end = options[index]["start"], options[index]["end"]
        doubt = _DOUBT + _DOUBT_PER_NAT * options[index]["odds"]
        for site in range(
            start, end if end - start >= _SHORTEST_REPEAT and doubt > _DOUBT else start
        ):
            doubts[site] = max(doubts[site], doubt)
    last, discount, suspect = 0.0, 1.0, np.empty(len(sites), np.bool_)
    for site in range(len(sites)):
        if doubts[site] != last:
            last, discount = doubts[site], math.exp(-doubts[site] * earning)
        shares[site] *= 1 - (1 - discount) * sites[site]["masked"]
        suspect[site] = doubts[site] > 0 and sites[site]["masked"] > 0.5
    out, mirrored = np.empty((len(sites), 4), np.float32), np.empty((len(sites), 4), np.float32)
    for site in range(len(sites)):
        for base in range(4):
            out[site, base] = bases[site, base] * weights[base] * shares[site]
            mirrored[len(sites) - 1 - site, base] = out[site, base]
    return out, mirrored, suspect, chances


@float_kernel
def _sweep(a: _Side, b: _Side, low: Ints, high: Ints, extension: Floats) -> tuple[Floats, Floats]:
    """The odds of all paths to each cell of the band, row after row; and each row's log scale."""
    starts = np.zeros(len(low) + 1, np.int64)
    for i in range(len(low)):
        starts[i + 1] = starts[i] + high[i] - low[i]
    cells, scales = np.empty(starts[-1]), np.zeros(len(low))
    # By column: the row above, its three lanes of gap, and what skips bring.
    state = np.zeros((len(b.breaks), 5))
    state[0, 4], scale = 1.0, 0.0
    e0, e1, e2 = extension[0], extension[1], extension[2]
    down0, down1, down2 = a.opening[0], a.opening[1], a.opening[2]
    across0, across1 = b.opening[0], b.opening[1]
    bases, breaks, first_skip, one = b.bases, b.breaks, b.first_skip, np.uint64(1)
    for i in range(len(low)):
        for skip in range(a.first_skip[i], a.first_skip[i + 1]):
            row = a.skip_starts[skip]
            chance = a.skip_chances[skip] * math.exp(min(scales[row] - scale, 400.0))
            for column in range(low[i], high[row]):
                state[column, 4] += chance * cells[starts[row] + column - low[row]]
        site = max(i - 1, 0)
        a0, a1, a2, a3 = a.bases[site, 0], a.bases[site, 1], a.bases[site, 2], a.bases[site, 3]
        across2 = _AT_BREAK if a.breaks[i] else b.opening[2]
        diagonal = state[low[i] - 1, 0] if i and low[i] > low[i - 1] else 0.0
        h0 = h1 = h2 = most = 0.0
        cell = np.uint64(starts[i])
        for j in range(np.uint64(low[i]), np.uint64(high[i])):
            above, k = state[j, 0], j - np.uint64(j > 0)
            v0 = state[j, 1] * e0 + above * down0
            v1 = state[j, 2] * e1 + above * down1
            v2 = state[j, 3] * e2 + above * (_AT_BREAK if breaks[j] else down2)
            match = (a0 * bases[k, 0] + a1 * bases[k, 1]) + (a2 * bases[k, 2] + a3 * bases[k, 3])
            here = (diagonal * match + state[j, 4]) + (v0 + v1) + (v2 + _FLOOR)
            for skip in range(first_skip[j], first_skip[j + one]):
                if b.skip_starts[skip] >= low[i]:
                    here += b.skip_chances[skip] * state[b.skip_starts[skip], 0]
            total = here + (h0 + h1 + h2)
            h0, h1, h2 = (
                h0 * e0 + here * across0,
                h1 * e1 + here * across1,
                h2 * e2 + here * across2,
            )
            state[j, 0], state[j, 1], state[j, 2], state[j, 3], state[j, 4] = total, v0, v1, v2, 0.0
            cells[cell], diagonal, most = total, above, max(most, total)
            cell += one
        scales[i] = scale
        if not 1e-20 < most < 1e20:
            scale += math.log(most)
            for column in range(low[i], high[i]):
                for lane in range(4):
                    state[column, lane] /= most
    return cells, scales


@kernel
def _decode(
    a: Floats32,
    b: Floats32,
    low: Ints,
    high: Ints,
    forward: Floats,
    forward_scales: Floats,
    backward: Floats,
    backward_scales: Floats,
) -> tuple[Ints, Ints]:
    """The collinear pairs of sites with the greatest sum of posteriors, last first."""
    evidence = math.log(forward[-1]) + forward_scales[-1]
    room = int(len(a) / _LEAST_POSTERIOR) + 1
    pairs, count = np.empty((room, 3), np.int32), 0  # two sites, and the pair before
    # The best chain within each count of `b`'s sites. Past `top` it is the same as there.
    sums, ends, top = np.zeros(len(b) + 1), np.full(len(b) + 1, -1, np.int64), 0
    start, exponent, factor = 0, 0.0, 1.0
    for i in range(len(a)):
        following = start + high[i] - low[i]
        wanted = forward_scales[i] + backward_scales[len(a) - 1 - i] - evidence
        if wanted != exponent:
            exponent, factor = wanted, math.exp(min(wanted, 600.0))
        ahead, back = start - low[i], len(backward) - 2 - following + low[i + 1]
        for j in range(min(high[i], high[i + 1] - 1) - 1, max(low[i], low[i + 1] - 1) - 1, -1):
            chance = forward[np.uint64(ahead + j)] * factor * backward[np.uint64(back - j)]
            if chance < _LEAST_POSTERIOR / 16:
                continue
            chance = min(chance * odds(a, i, b, j), 1.0)
            if chance < _LEAST_POSTERIOR or count == room:
                continue
            while top <= j:
                sums[top + 1], ends[top + 1] = sums[top], ends[top]
                top += 1
            pairs[count, 0], pairs[count, 1], pairs[count, 2] = i, j, ends[j]
            total, reach = sums[j] + chance, j + 1
            while reach <= top and sums[reach] < total:
                sums[reach], ends[reach] = total, count
                reach += 1
            count += 1
        start = following
    rows, columns = np.empty(len(a), np.int64), np.empty(len(a), np.int64)
    pair, count = ends[top], 0
    while pair >= 0:
        rows[count], columns[count], pair = pairs[pair, 0], pairs[pair, 1], pairs[pair, 2]
        count += 1
    return rows[:count], columns[:count]


@kernel
def _path(a: Profile, b: Profile, rows: Ints, columns: Ints) -> Bytes:
    """Between pairs, one side's columns go where the other has a break, or else after it."""
    path, filled = np.empty(a.width + b.width - len(rows), np.uint8), 0
    i = j = a_done = b_done = 0
    for pair in range(len(rows) - 1, -2, -1):
        row, column = (rows[pair], columns[pair]) if pair >= 0 else (len(a.sites), len(b.sites))
        a_count, b_count = _column(a, row) - a_done, _column(b, column) - b_done
        while i <= row and not a.breaks[i]:
            i += 1
        while j <= column and not b.breaks[j]:
            j += 1
        outer, split, size = FIRST, _column(a, min(i, row)) - a_done, b_count
        if i > row and j <= column:
            outer, split, size = SECOND, _column(b, j) - b_done, a_count
        for step in range(a_count + b_count):
            path[filled + step] = BOTH - outer if split <= step < split + size else outer
        filled += a_count + b_count + 1
        if pair >= 0:
            path[filled - 1] = BOTH
        i, j, a_done, b_done = row + 1, column + 1, a_done + a_count + 1, b_done + b_count + 1
    return path


@inner_kernel
def _column(profile: Profile, site: int) -> int:
    return int(profile.sites[site]["column"]) if site < len(profile.sites) else profile.width
