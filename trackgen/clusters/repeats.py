"""Tells tandem and interspersed repeats from duplications, whether or not they were masked."""

import numpy as np

from trackgen.clusters.dotplot import UNKNOWN, DotPlot, Sequences
from trackgen.dna import LOWER_CASE
from trackgen.formats.table import edges_of
from trackgen.jit import Bools, Bytes, Floats, Ints, kernel

LONGEST_PERIOD = 150  # of a short tandem repeat
SHORT = 2000  # alignments of interspersed repeats are mostly shorter than this
OTHER_LOCI = 2.5  # a stretch that short alignments tie to more loci than this is a repeat
FEWEST_BASES, ENOUGH_BASES = 30, 400  # outside repeats, on each side of an alignment

_WORD = 10
_ALREADY_MASKED = 0.05  # the share of lower case at which a species' own masking is trusted


def set_repeats_aside(sequences: Sequences, plot: DotPlot) -> tuple[DotPlot, Bools]:
    """The alignments that are more than repeats; and by position, what is a repeat."""
    repeats: Bools = (sequences.letters & LOWER_CASE) != 0
    masked = np.add.reduceat(repeats, sequences.offsets[:-1], dtype=np.int64)
    unmasked = masked < _ALREADY_MASKED * np.diff(sequences.offsets)
    arrays = _tandem_arrays(sequences, plot)
    _mark_recurring(sequences.codes, arrays, repeats)
    middles = plot.spans.sum(axis=1) // 2
    breaks = np.flatnonzero(arrays[1:] != arrays[:-1])
    plot = plot.where(~arrays[middles[0]] | np.not_equal(*np.searchsorted(breaks, middles)))
    # Two copies of an array align at every shift, and would outvote all else.
    in_arrays = arrays[plot.spans].any(axis=1).all(axis=0)
    voters = plot.where(plot.within_species(sequences) & ~in_arrays)
    repeats |= _interspersed(len(repeats), voters) & np.repeat(unmasked, np.diff(sequences.offsets))

    plain_before = edges_of(~repeats)
    starts, ends = plot.spans.transpose(1, 0, 2)
    plain = (plain_before[ends] - plain_before[starts]).min(axis=0)
    needed = np.clip((ends[0] - starts[0]) // 3, FEWEST_BASES, ENOUGH_BASES)
    return plot.where(plain >= needed), repeats | arrays


def _tandem_arrays(sequences: Sequences, plot: DotPlot) -> Bools:
    """Where a species aligns to itself just off the diagonal."""
    starts, ends = plot.spans.transpose(1, 0, 2)
    near = ~plot.reverse & (abs(starts[0] - starts[1]) <= LONGEST_PERIOD)
    near &= plot.within_species(sequences)
    size = len(sequences.letters)
    return _covered(size, starts[:, near].min(axis=0), ends[:, near].max(axis=0), 1, 0)


@kernel
def _mark_recurring(codes: Bytes, arrays: Bools, repeats: Bools) -> None:
    """An alignment can run on from one array to the next, across an exon. Words cannot."""
    seen, word = np.full(4**_WORD, -LONGEST_PERIOD - 1, np.int64), 0
    for position in range(_WORD, len(codes)):
        if arrays[position] and codes[position] != UNKNOWN:
            word = (4 * word + codes[position]) % 4**_WORD
            if position - seen[word] <= LONGEST_PERIOD:
                for inside in range(seen[word] - _WORD + 1, position + 1):
                    repeats[inside] = True
            seen[word] = position


def _interspersed(size: int, plot: DotPlot) -> Bools:
    """Copies that long alignments tie together share one vote: they are one locus, duplicated."""
    starts, ends = plot.spans.transpose(1, 0, 2)
    short = ends[0] - starts[0] < SHORT
    long_starts, long_ends = np.sort(starts[:, ~short], None), np.sort(ends[:, ~short], None)
    middles = (starts[:, short] + ends[:, short]) // 2
    copies = 1 + np.searchsorted(long_starts, middles) - np.searchsorted(long_ends, middles)
    return _covered(size, starts[:, short], ends[:, short], 1 / copies[::-1], OTHER_LOCI)


def _covered(size: int, starts: Ints, ends: Ints, votes: Floats | int, least: float) -> Bools:
    """Positions where the intervals' votes add up to more than `least`."""
    places = np.concatenate([[0], starts.ravel(), ends.ravel()])
    each = np.broadcast_to(votes, starts.shape).ravel()
    order = np.argsort(places, kind="stable")
    depth = np.cumsum(np.concatenate([[0], each, -each])[order])
    return np.repeat(depth > least + 1e-6, np.diff(places[order], append=size))
