"""From an ancestor's chains to its contigs, which hold every piece and follow the reference."""

import numpy as np

from trackgen.ancestors.layout import Arrangement
from trackgen.ancestors.order.joins import SILENT, Chains
from trackgen.ancestors.order.pieces import UNKNOWN
from trackgen.jit import Bools, Floats, Ints, Ints32, kernel


def mates_of(arrangement: Arrangement) -> Ints32:
    entries = 2 * arrangement.pieces + arrangement.reverse
    joined = np.flatnonzero(np.diff(arrangement.contig) == 0)
    mates = np.full(2 * len(entries), UNKNOWN, np.int32)
    one, other = entries[joined] ^ 1, entries[joined + 1]
    mates[one], mates[other] = other, one
    return mates


def arrange(chains: Chains, guide: Arrangement, widths: Ints) -> tuple[Arrangement, Floats]:
    """A piece that is in no chain stays by its neighbour in the guide.

    Also returns, by piece, the support of the join that leads to it.
    """
    mates, support = chains.mates.copy(), chains.support.copy()
    entries = 2 * guide.pieces + guide.reverse
    _fill_in(entries, guide.contig, chains.has, chains.disputed, mates, support)
    entries, contig = _walk(mates)
    heads = np.flatnonzero(np.diff(contig, prepend=-1))
    sizes = widths[entries // 2]
    backward = np.where(entries & 1, sizes, -sizes)
    # A long inversion should not turn its contig round, so flanks that agree count for more.
    first, last = backward[heads], backward[np.append(heads[1:], len(entries)) - 1]
    flanks = (first + last) * ((first > 0) == (last > 0))
    turned = (np.add.reduceat(backward, heads) + 2 * flanks > 0)[contig]
    longest = np.where(sizes == np.maximum.reduceat(sizes, heads)[contig], entries, len(mates))
    place, along = np.minimum.reduceat(longest, heads)[contig], np.arange(len(entries))
    order = np.lexsort((np.where(turned, -along, along), place))
    entries, contig = (entries ^ turned)[order], np.cumsum(np.diff(place[order], prepend=-1) != 0)
    leading = np.empty(len(entries))
    leading[entries // 2] = support[entries]
    return Arrangement(entries // 2, entries % 2 == 1, contig - 1), leading


@kernel
def _fill_in(
    entries: Ints, contig: Ints, has: Bools, disputed: Bools, mates: Ints32, support: Floats
) -> None:
    """Splice each stretch that no chain holds in after the piece before it, or else before."""
    start = 0
    while start < len(entries):
        stop, doubted = start, False
        while stop < len(entries) and contig[stop] == contig[start] and not has[entries[stop] >> 1]:
            doubted, stop = doubted | disputed[entries[stop] >> 1], stop + 1
        if stop == start:
            start += 1
            continue
        host, inner, outer = -1, entries[start], entries[stop - 1] ^ 1
        if start and contig[start - 1] == contig[start]:
            host = entries[start - 1] ^ 1
        elif stop < len(entries) and contig[stop] == contig[start]:
            host, inner, outer = entries[stop], outer, inner
        beyond = mates[host] if host >= 0 else UNKNOWN
        chance = SILENT if beyond < 0 else min(support[host], SILENT if doubted else 1)
        for i in range(start, stop):
            support[entries[i]] = support[entries[i] ^ 1] = chance
            if i > start:
                mates[entries[i]], mates[entries[i - 1] ^ 1] = entries[i - 1] ^ 1, entries[i]
        mates[inner], mates[outer] = host, beyond
        if host >= 0:
            mates[host], support[host] = inner, chance
        if beyond >= 0:
            mates[beyond], support[beyond] = outer, chance
        start = stop


@kernel
def _walk(mates: Ints32) -> tuple[Ints, Ints]:
    """The end by which each piece is entered, contig by contig, and the contig."""
    entries, contig = np.empty(len(mates) // 2, np.int64), np.empty(len(mates) // 2, np.int64)
    seen, count, number = np.zeros(len(entries), np.bool_), 0, 0
    for end in range(len(mates)):
        if mates[end] < 0 and not seen[end >> 1]:
            while end >= 0:
                entries[count], contig[count], seen[end >> 1] = end, number, True
                end, count = mates[end ^ 1], count + 1
            number += 1
    return entries, contig
