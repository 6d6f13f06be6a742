"""Encodes a value for each base as bigWig sections: one value a base, or one a run of bases."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trackgen.formats.bbi.sections import Contigs, Part, Sections, locus
from trackgen.formats.bbi.zoom import STEP, WIG_BIN, Zooms
from trackgen.formats.table import edges_of, group_edges
from trackgen.jit import Bytes, Floats32, Ints, Records, kernel

_BED_GRAPH, _FIXED_STEP = 1, 3
_ITEMS = {_BED_GRAPH: 8192, _FIXED_STEP: 32768}  # in a section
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
        bounds: list[tuple[int, int, int]] = []
        sections = list(_sections(wig._replace(contig=self._ids[wig.contig]), steps, edges, bounds))
        contig, start, end = np.array(bounds).T
        return Part(
            Sections.compress(sections, locus(contig, start), locus(contig, end), len(bounds))
        )

    def finish(self) -> Part:
        return self._zooms.finish()


def _sections(
    wig: WigValues, steps: Records, edges: Ints, bounds: list[tuple[int, int, int]]
) -> Iterator[bytes]:
    """An interval gets fixedStep sections if that is cheaper; the others share bedGraph ones."""
    sizes = wig.end - wig.start
    offsets = edges_of(sizes)
    fixed = _SECTION_COST + sizes // _BASES_PER_ITEM < np.diff(edges)
    groups = group_edges(np.where(fixed, -1 - np.arange(len(fixed)), wig.contig)).tolist()
    for first, last in pairwise(groups):
        kind, contig = _FIXED_STEP if fixed[first] else _BED_GRAPH, int(wig.contig[first])
        if kind == _FIXED_STEP:
            items = wig.values[offsets[first] : offsets[last]]
        else:
            items = steps[edges[first] : edges[last]]
        for at in range(0, len(items), _ITEMS[kind]):
            body = items[at : at + _ITEMS[kind]]
            if kind == _FIXED_STEP:
                start = int(wig.start[first]) + at
                end, body = start + len(body), body.astype("<f4")
            else:
                start, end = int(body[0]["start"]), int(body[-1]["end"])
            step = kind == _FIXED_STEP
            bounds.append((contig, start, end))
            yield _HEADER.pack(contig, start, end, step, step, kind, 0, len(body)) + body.data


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
