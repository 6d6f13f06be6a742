"""Which base each ancestor had: marginal posteriors, with CpG context.

Every distinct column is pruned alone. Where two neighbours in an ancestor look like a decayed
CpG, they are also pruned together as a dinucleotide. A base with such a neighbour on each side
takes left pair * right pair / alone, as for a Markov chain.
"""

from dataclasses import dataclass

import numpy as np

from trackgen.alignment.columns import Columns
from trackgen.dna import EVIDENCE
from trackgen.jit import Bools, Bytes, Floats32, Ints, Ints32, inner_kernel, kernel
from trackgen.phylo.models import Process
from trackgen.phylo.patterns import distinct, distinct_columns, distinct_pairs
from trackgen.phylo.pruning import posteriors
from trackgen.phylo.tree import Tree

# A call is one byte: its base (A, C, G, T) + 4 * its doubt. A step of doubt is about a decibel:
# DOUBT_ERRORS gives the chance of another base.
_ONE, _STEPS, _OCTAVE = 0x3F800000, 3, 23  # of a float32's bits
DOUBT_ERRORS = (
    (_ONE - (2 * np.arange(64) + 1 << _OCTAVE) // (2 * _STEPS)).astype(np.int32).view(np.float32)
)

RARE = 0.04  # a C or G in fewer of a column's leaves is no sign of an ancestral CpG
_CELLS = 1 << 22  # ancestors * columns at a time
_MAY_BE_C, _MAY_BE_G, _HAS_T, _HAS_A = 1, 2, 4, 8


@dataclass(frozen=True, eq=False)
class Calls:
    """By [ancestor, core column]. They mean nothing where the ancestor had no base."""

    calls: Bytes
    posteriors: Floats32  # [wanted ancestor, base, core column]


def call_bases(
    tree: Tree,
    alone: Process,
    paired: Process | None,
    columns: Columns,
    state: Bytes,
    wanted: list[int],
) -> Calls:
    """`state` is by [ancestor, segment]. Full posteriors are kept for the `wanted` nodes."""
    core = columns.core
    patterns, sites = distinct_columns(columns.text, EVIDENCE)
    signs = _cpg_signs(sites)
    calls = np.empty((len(state), core.stop - core.start), np.uint8)
    full = np.empty((len(wanted), 4, calls.shape[1]), np.float32)
    rows = np.full(len(state), -1)
    rows[np.array(wanted, np.int64) - tree.n_leaves] = range(len(wanted))
    step = _CELLS // len(state) if sites.shape[1] * len(state) > _CELLS else len(patterns)
    for start in range(core.start, core.stop, step):
        end = min(start + step, core.stop)
        local, used = patterns[start:end], sites
        if step < len(patterns):
            local, firsts = distinct(local.astype(np.int64))
            used = sites.take(patterns[start + firsts], axis=1)
        single = double = posteriors(tree, alone, used[None])
        links, owners = np.empty((2, 0), np.int32), np.zeros(len(state) + 1, np.int64)
        pairs = links[0]
        if paired:
            links, owners = _links(patterns, signs, columns.edges, state, columns.fresh, start, end)
            pairs, pair_sites = distinct_pairs(sites, patterns[links[0]], patterns[links[1]])
            double = posteriors(tree, paired, pair_sites)
        _call(single, local, double, links, pairs, owners, start, core.start, rows, calls, full)
    return Calls(calls, full)


@kernel
def _cpg_signs(sites: Bytes) -> Bytes:
    counts = np.zeros((4, sites.shape[1]), np.int16)
    for leaf in range(len(sites)):
        for base in range(4):
            row, tally = sites[leaf], counts[base]
            for i in range(len(row)):
                tally[i] += row[i] == 1 << base
    signs = np.empty(sites.shape[1], np.uint8)
    for i in range(len(signs)):
        a, c, g, t = counts[0, i], counts[1, i], counts[2, i], counts[3, i]
        least = RARE * (a + c + g + t)
        signs[i] = (c > least) * _MAY_BE_C | (g > least) * _MAY_BE_G
        signs[i] |= (t > least) * _HAS_T | (a > least) * _HAS_A
    return signs


@inner_kernel
def _decayed(left: int, right: int) -> bool:
    return bool(
        (left & _MAY_BE_C != 0) & (right & _MAY_BE_G != 0) & (left & _HAS_T | right & _HAS_A != 0)
    )


@kernel
def _links(
    patterns: Ints32, signs: Bytes, edges: Ints32, state: Bytes, fresh: Bools, start: int, end: int
) -> tuple[Ints32, Ints]:
    """Neighbours to prune together that touch some columns, as [(left, right), link].

    Those inside a segment hold for all ancestors and come first. Those of ancestor `a` alone,
    from one of its segments to its next, are `owners[a]` to `owners[a + 1]`.
    """
    first = last = 0
    for segment in range(len(fresh)):
        first += edges[segment + 1] <= start
        last += edges[segment] < end
    links = np.empty((end - start + 2 + len(state) * (last - first + 1), 2), np.int32)
    owners, count = np.empty(len(state) + 1, np.int64), 0
    for segment in range(first, last):
        for left in range(max(edges[segment], start - 1), min(edges[segment + 1] - 1, end)):
            links[count, 0], links[count, 1] = left, left + 1
            at = np.uint64(left)
            count += _decayed(
                signs[np.uint32(patterns[at])], signs[np.uint32(patterns[at + np.uint64(1)])]
            )
    for ancestor in range(len(state)):
        owners[ancestor], row, left, segment = count, state[ancestor], -1, max(first - 1, 0)
        while segment and not row[segment] & 1:
            segment -= 1
        while segment < len(row) and left < end:
            left = -1 if fresh[segment] else left
            if row[segment] & 1:
                right = edges[segment]
                if left >= 0 and right >= start:
                    links[count, 0], links[count, 1] = left, right
                    count += _decayed(signs[patterns[left]], signs[patterns[right]])
                left = edges[segment + 1] - 1
            segment += 1
            if left < 0 and segment >= last:
                break
    owners[len(state)] = count
    out = np.empty((2, count), np.int32)
    for link in range(count):
        out[0, link], out[1, link] = links[link, 0], links[link, 1]
    return out, owners


@kernel
def _call(
    single: Floats32,
    patterns: Ints32,
    double: Floats32,
    links: Ints32,
    pairs: Ints32,
    owners: Ints,
    start: int,
    origin: int,
    rows: Ints,
    calls: Bytes,
    full: Floats32,
) -> None:
    """Fill the columns from `start` that `patterns` covers. The outputs begin at `origin`."""
    table = np.empty(single.shape[2], np.uint8)
    for ancestor in range(len(single)):
        alone, paired, row = single[ancestor], double[ancestor], rows[ancestor]
        out = calls[ancestor, start - origin :]
        for i in range(len(table)):
            table[i] = _pack(alone[0, i], alone[1, i], alone[2, i], alone[3, i])
        for i in range(len(patterns)):
            out[i] = table[np.uint32(patterns[i])]
        for base in range(4 if row >= 0 else 0):
            for i in range(len(patterns)):
                full[row, base, start - origin + i] = alone[base, patterns[i]]

        shared, own, waiting, before = 0, owners[ancestor], -1, -1
        while shared < owners[0] or own < owners[ancestor + 1] or waiting >= 0:
            link = shared if shared < owners[0] else -1
            if own < owners[ancestor + 1] and (link < 0 or links[0, own] < links[0, link]):
                link = own
            # Settle one column: the right side of the last link, the left side of this, or both.
            column, after = waiting, -1
            if link >= 0 and (waiting < 0 or waiting == links[0, link]):
                column, after = links[0, link], pairs[link]
                shared, own = shared + (link < owners[0]), own + (link >= owners[0])
            i = column - start
            if 0 <= i < len(patterns):
                a = _chance(alone, paired, 0, patterns[i], before, after)
                c = _chance(alone, paired, 1, patterns[i], before, after)
                g = _chance(alone, paired, 2, patterns[i], before, after)
                t = _chance(alone, paired, 3, patterns[i], before, after)
                scale = np.float32(1) / (a + c + g + t)
                chances = a * scale, c * scale, g * scale, t * scale
                out[i] = _pack(*chances)
                for base in range(4 if row >= 0 else 0):
                    full[row, base, column - origin] = chances[base]
            waiting, before = links[1, link] if after >= 0 else -1, after


@inner_kernel
def _chance(
    alone: Floats32, paired: Floats32, base: int, pattern: int, before: int, after: int
) -> np.float32:
    chance: np.float32 = paired[4 + base, before] if before >= 0 else paired[base, after]
    if before >= 0 and after >= 0:
        chance *= paired[base, after] / max(alone[base, pattern], np.float32(1e-20))
    return chance


@inner_kernel
def _pack(a: np.float32, c: np.float32, g: np.float32, t: np.float32) -> int:
    low, high = max(a, c), max(g, t)
    base = 2 + (t > g) if high > low else int(c > a)
    error = np.float32(min(a, c) + min(g, t) + min(low, high))
    return int(base + 4 * min((_ONE - int(error.view(np.int32))) * _STEPS >> _OCTAVE, 63))
