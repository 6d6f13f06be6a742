"""Substitutions, deletions and insertions along the branches of a tree."""

import math

import numpy as np

from trackgen.dna import LOWER_CASE
from trackgen.jit import Bytes, Floats, Ints, Ints32, kernel
from trackgen.phylo.tree import Tree
from trackgen.simulate import protocol, transposons
from trackgen.simulate.protocol import Protocol
from trackgen.simulate.segment import Segment

# Indels and substitutions take turns in steps no longer than this, so that new sequence ages.
_STEP = 0.03


class Evolution:
    """The processes that all segments of one simulation share."""

    def __init__(self, tree: Tree, options: Protocol, rng: np.random.Generator) -> None:
        self.tree = tree
        self.indel_scale, self.transposon_scale = options.indel_scale, options.transposon_scale
        self.library = transposons.Library(rng)
        self.transposition = transposons.branch_rates(rng, tree)
        self.site_rates = protocol.site_rates(rng, options.gamma_shape)
        self.cumulative_rates = protocol.substitution_rates(options.cpg_factor).cumsum(axis=2)
        self.fastest = float(self.cumulative_rates.max() * self.site_rates.max())

    def burnt_in(self, rng: np.random.Generator, length: int) -> Bytes:
        """Random sequence of this length, aged until it has old repeats and few CpGs."""
        bases, sites = protocol.random_bases(rng, length), _Sites(length)
        return self._branch(
            rng, sites, bases, sites.first, protocol.BURN_IN, transposons.BURN_IN_RATES
        )[0]

    def descend(self, rng: np.random.Generator, number: int, root: Bytes) -> Segment:
        tree, sites = self.tree, _Sites(len(root))
        bases, ids = [root] * len(tree), [sites.first] * len(tree)
        for node in reversed(range(tree.root)):
            parent = tree.parent[node]
            bases[node], ids[node] = self._branch(
                rng, sites, bases[parent], ids[parent], tree.lengths[node], self.transposition[node]
            )
        column, family = sites.columns()
        return Segment(number, bases, [column.take(some) for some in ids], family)

    def _branch(
        self,
        rng: np.random.Generator,
        sites: "_Sites",
        bases: Bytes,
        ids: Ints32,
        time: float,
        transposition: Floats,
    ) -> tuple[Bytes, Ints32]:
        steps = math.ceil(time / _STEP)
        for _ in range(steps):
            bases, ids = self._indels(rng, sites, bases, ids, time / steps, transposition)
            draws = rng.random(rng.poisson(len(bases) * time / steps * self.fastest))
            _substitute(bases, ids, draws, self.cumulative_rates, self.site_rates, self.fastest)
        return bases, ids

    def _indels(
        self,
        rng: np.random.Generator,
        sites: "_Sites",
        bases: Bytes,
        ids: Ints32,
        time: float,
        transposition: Floats,
    ) -> tuple[Bytes, Ints32]:
        """New arrays, after a time short enough for all events to be taken as simultaneous."""
        exposure = len(bases) * time * self.indel_scale
        deletions = rng.poisson(exposure * protocol.DELETION_RATE)
        small = protocol.INSERTION_LENGTHS.draw(
            rng, rng.poisson(exposure * protocol.INSERTION_RATE)
        )
        copies = rng.poisson(exposure * self.transposon_scale * transposition)
        families = np.arange(len(transposition)).repeat(copies)
        copy_starts, copy_lengths = self.library.draw(rng, families)
        fresh = protocol.random_bases(rng, small.sum())

        change = np.concatenate(
            [-protocol.DELETION_LENGTHS.draw(rng, deletions), small, copy_lengths]
        )
        source = np.concatenate(
            [
                np.zeros(deletions, int),
                len(self.library.bases) + small.cumsum() - small,
                copy_starts,
            ]
        )
        family = np.concatenate([np.full(deletions + len(small), -1), families])
        order = rng.permutation(len(change))
        change, source, family = change[order], source[order], family[order]
        at = np.sort((rng.random(len(change)) * len(bases)).astype(int))

        pool = np.concatenate([self.library.bases, fresh])
        bases, ids, left = _splice(bases, ids, at, change, source, pool, sites.count)
        inserted = change > 0
        sites.add(left[inserted], change[inserted], family[inserted])
        return bases, ids


class _Sites:
    """Numbers each site of a segment as it arises, and in the end puts all in one order."""

    def __init__(self, count: int) -> None:
        self.first = np.arange(count, dtype=np.int32)
        self.count = count
        self._insertions = [np.array([[-1], [count], [-1]])]

    def add(self, left: Ints, lengths: Ints, families: Ints) -> None:
        self._insertions.append(np.array([left, lengths, families]))
        self.count += int(lengths.sum())

    def columns(self) -> tuple[Ints32, Ints32]:
        """The column of each site, and the transposon family of each column."""
        left, lengths, families = np.concatenate(self._insertions, axis=1)
        column = _thread(left, lengths, self.count)
        family = np.empty(self.count, np.int32)
        family[column] = families.repeat(lengths)
        return column, family


@kernel
def _substitute(
    bases: Bytes, ids: Ints32, draws: Floats, cumulative: Floats, site_rates: Floats, fastest: float
) -> None:
    """Exact in continuous time: each draw picks a site, and changes it with chance rate/fastest."""
    for draw in draws:
        at = int(draw * len(bases))
        level = (draw * len(bases) - at) * fastest
        old = (bases[at] >> 1) & 3
        cpg = (old == 1 and at + 1 < len(bases) and (bases[at + 1] >> 1) & 3 == 3) or (
            old == 3 and at > 0 and (bases[at - 1] >> 1) & 3 == 1
        )
        rate = site_rates[ids[at] & (len(site_rates) - 1)]
        if level < rate * cumulative[int(cpg), old, 3]:
            new = 0
            while level >= rate * cumulative[int(cpg), old, new]:
                new += 1
            bases[at] = protocol.LETTERS[new] | (bases[at] & LOWER_CASE)


@kernel
def _splice(
    bases: Bytes, ids: Ints32, at: Ints, change: Ints, source: Ints, pool: Bytes, next_id: int
) -> tuple[Bytes, Ints32, Ints]:
    """At each ascending place delete -change bases, or insert that many from pool[source:].

    Also gives the site to the left of each event, -1 at the start.
    """
    room = len(bases)
    for size in change:
        room += max(size, 0)
    new_bases, new_ids = np.empty(room, np.uint8), np.empty(room, np.int32)
    left = np.empty(len(at), np.int64)
    read = written = 0
    for event in range(len(at) + 1):
        kept = (at[event] if event < len(at) else len(bases)) - read
        if kept > 0:
            _copy(bases[read:], ids[read:], new_bases[written:], new_ids[written:], kept)
            read += kept
            written += kept
        if event < len(at):
            left[event] = new_ids[written - 1] if written else -1
            read = max(read, at[event] - change[event])
            for offset in range(change[event]):
                new_bases[written], new_ids[written] = pool[source[event] + offset], next_id
                written += 1
                next_id += 1
    return new_bases[:written], new_ids[:written], left


@kernel
def _copy(bases: Bytes, ids: Ints32, new_bases: Bytes, new_ids: Ints32, count: int) -> None:
    for at in range(count):
        new_bases[at], new_ids[at] = bases[at], ids[at]


@kernel
def _thread(left: Ints, lengths: Ints, count: int) -> Ints32:
    """The rank of each site, when each run of new sites is linked in after its left neighbour."""
    following = np.empty(count + 1, np.int64)  # the last entry is for site -1
    following[-1] = -1
    site = 0
    for run in range(len(left)):
        previous = left[run]
        for _ in range(lengths[run]):
            following[site] = following[previous]
            following[previous] = site
            previous = site
            site += 1
    column = np.empty(count, np.int32)
    site = -1
    for rank in range(count):
        site = following[site]
        column[site] = rank
    return column
