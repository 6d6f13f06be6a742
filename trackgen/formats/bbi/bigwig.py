"""Encodes a value for each base as bigWig sections: one value a base, or one a run of bases."""

from typing import NamedTuple

import numpy as np

from trackgen.formats.bbi.sections import Contigs, Part, Sections, locus
from trackgen.formats.bbi.zoom import STEP, WIG_BIN, Zooms
from trackgen.formats.table import Strings, edges_of, expand, format_rows, group_edges
from trackgen.jit import Bytes, Floats32, Ints, Records, kernel

_BED_GRAPH, _FIXED_STEP = 1, 3
_GRAPH_ITEMS, _FIXED_ITEMS = 8192, 32768  # in a section

# A fixedStep section cannot skip a base. Counted in bedGraph items, it costs about this much
# in compression time and file size.
_SECTION_COST = 200
_BASES_PER_ITEM = 10


class WigValues(NamedTuple):
    """Sorted intervals, none empty or overlapping, and their values end to end."""

    contig: Ints
    start: Ints
    end: Ints
    values: Bytes | Floats32


class BigWigEncoder:
    def __init__(self, contigs: Contigs) -> None:
        self._zooms, self._ids = Zooms(WIG_BIN, contigs), contigs.ids

    def add(self, wig: WigValues) -> Part:
        if not len(wig.values):
            return Part()
        steps, edges = np.empty(len(wig.values), STEP), np.zeros(len(wig.start) + 1, np.int64)
        _find_steps(wig.start, wig.end, wig.values, steps, edges)
        contigs = group_edges(wig.contig)
        self._zooms.add(wig.contig[contigs[:-1]], edges[contigs], steps)
        return Part(_sections(wig._replace(contig=self._ids[wig.contig]), steps, edges))

    def finish(self) -> Part:
        return self._zooms.finish()


def _sections(wig: WigValues, steps: Records, edges: Ints) -> Sections:
    """An interval gets fixedStep sections if that is cheaper; the others share bedGraph ones."""
    sizes = wig.end - wig.start
    offsets = edges_of(sizes)
    cheaper = _SECTION_COST + sizes // _BASES_PER_ITEM < np.diff(edges)
    groups = group_edges(np.where(cheaper, -1 - np.arange(len(sizes)), wig.contig))
    fixed = cheaper[groups[:-1]]
    items = np.where(fixed, np.diff(offsets[groups]), np.diff(edges[groups]))
    most = np.where(fixed, _FIXED_ITEMS, _GRAPH_ITEMS)
    group, number = expand(-(-items // most))

    interval, fixed, skipped = groups[group], fixed[group], number * most[group]
    count = np.minimum(items[group] - skipped, most[group])
    value, step = offsets[interval] + skipped * fixed, edges[interval] + skipped * ~fixed
    contig = wig.contig[interval]
    start = np.where(fixed, wig.start[interval] + skipped, steps["start"][step])
    end = np.where(fixed, start + count, steps["end"][step + (count - 1) * ~fixed])
    kind = np.where(fixed, _FIXED_STEP, _BED_GRAPH)
    headers = np.stack([contig, start, end, fixed, fixed, kind | count << 16], axis=1)
    floats = wig.values[: (value + count)[fixed].max(initial=0)].astype("<f4")
    raw = format_rows(
        "{}{}{}",
        Strings.raw(headers.astype("<u4")),
        _items(floats, value * fixed, count * fixed),
        _items(steps, step, count * ~fixed),
    )
    return Sections.compress(raw, locus(contig, start), locus(contig, end), len(raw))


def _items(array: Records, first: Ints, count: Ints) -> Strings:
    return Strings(array.view(np.uint8), first * array.itemsize, (first + count) * array.itemsize)


@kernel
def _find_steps(
    start: Ints, end: Ints, values: Bytes | Floats32, steps: Records, edges: Ints
) -> None:
    """Runs of equal values. `edges` gets the first of each interval."""
    count = at = 0
    for interval in range(len(start)):
        low, first = start[interval], count
        own = values[at : at + end[interval] - low]
        at += len(own)
        # Runs are short and irregular, so this loop writes always and branches never.
        for i in range(len(own) - 1):
            steps[np.uint64(count)]["end"] = i
            count += own[i] != own[i + 1]
        steps[count]["end"] = len(own) - 1
        count += 1
        position = low
        for index in range(first, count):
            step = steps[np.uint64(index)]
            step["start"], step["value"] = position, own[step["end"]]
            position = low + step["end"] + 1
            step["end"] = position
        edges[interval + 1] = count
