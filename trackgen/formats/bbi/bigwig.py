"""Encodes a value for each base as bigWig sections: one value a base, or one a run of bases."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trackgen.formats.bbi.sections import Contigs, Part, Section, Sections
from trackgen.formats.bbi.zoom import STEP, WIG_BIN, Zooms
from trackgen.formats.table import edges_of, group_edges
from trackgen.jit import Bytes, Floats32, Ints, Records, kernel

_BED_GRAPH, _FIXED_STEP = 1, 3
_GRAPH_ITEMS, _FIXED_ITEMS = 8192, 32768  # in a section
_HEADER = struct.Struct("<5I2BH")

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
        sections = _sections(wig._replace(contig=self._ids[wig.contig]), steps, edges)
        return Part(Sections.compress(sections))

    def finish(self) -> Part:
        return self._zooms.finish()


def _sections(wig: WigValues, steps: Records, edges: Ints) -> Iterator[Section]:
    """An interval gets fixedStep sections if that is cheaper; the others share bedGraph ones."""
    sizes = wig.end - wig.start
    fixed = _SECTION_COST + sizes // _BASES_PER_ITEM < np.diff(edges)
    groups = group_edges(np.where(fixed, -1 - np.arange(len(fixed)), wig.contig))
    heads = (column[groups[:-1]].tolist() for column in (fixed, wig.contig, wig.start))
    value_ranges, step_ranges = (
        pairwise(each[groups].tolist()) for each in (edges_of(sizes), edges)
    )
    starts, ends = steps["start"], steps["end"]
    for is_fixed, contig, origin, (low, high), (first, last) in zip(
        *heads, value_ranges, step_ranges, strict=True
    ):
        if is_fixed:
            for at in range(low, high, _FIXED_ITEMS):
                values = wig.values[at : min(at + _FIXED_ITEMS, high)].astype("<f4")
                start = origin + at - low
                yield _section(_FIXED_STEP, contig, start, start + len(values), values)
        else:
            for at in range(first, last, _GRAPH_ITEMS):
                stop = min(at + _GRAPH_ITEMS, last)
                yield _section(
                    _BED_GRAPH, contig, starts.item(at), ends.item(stop - 1), steps[at:stop]
                )


def _section(kind: int, contig: int, start: int, end: int, items: Records) -> Section:
    step = kind == _FIXED_STEP
    header = _HEADER.pack(contig, start, end, step, step, kind, 0, len(items))
    return contig, start, contig, end, header + items.view(np.uint8).data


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
