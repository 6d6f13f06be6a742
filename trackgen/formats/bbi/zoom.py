"""Zoom levels: summaries of a bigWig's values, or a bigBed's depth, over ever wider bins."""

from itertools import pairwise

import numpy as np

from trackgen.formats.bbi.sections import Contigs, Part, Sections, Totals, locus
from trackgen.formats.table import group_edges
from trackgen.jit import Floats, Ints, Records, kernel

STEP = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])  # also a bedGraph item

WIG_BIN = 256
BED_BIN = 2048
_FACTOR = 8
_RECORDS_PER_SECTION = 1024

# The rows of a summary table, in the order of a zoom record's fields.
_CONTIG, _START, _END, _BASES, _LEAST, _MOST, _SUM, _SQUARES = range(8)
_MERGE = (np.minimum, np.minimum, np.maximum, np.add, np.minimum, np.maximum, np.add, np.add)


def bin_widths(finest: int, contigs: Contigs) -> list[int]:
    widths = [finest]
    while widths[-1] * _FACTOR < contigs.longest:
        widths.append(widths[-1] * _FACTOR)
    return widths


class Zooms:
    """Collects the finest level, and derives the others from it at the end."""

    def __init__(self, finest: int, contigs: Contigs) -> None:
        self._widths, self._ids = bin_widths(finest, contigs), contigs.ids
        self._tables = [np.empty((0, 8))]

    def add(self, contigs: Ints, edges: Ints, steps: Records) -> None:
        """Sorted steps that do not overlap, in groups between `edges`, each on one contig."""
        width = self._widths[0]
        spans = steps["end"][edges[1:] - 1] - steps["start"][edges[:-1]]
        table = np.empty((int((spans // width + 2).sum()), 8))
        count = _summarise(self._ids[contigs], edges, steps, width, table)
        self._tables.append(table[:count].copy())

    def finish(self) -> Part:
        table, levels = np.concatenate(self._tables).T, []
        if not table.size:
            return Part()
        table = table[:, np.argsort(table[_CONTIG], kind="stable")]
        for width in self._widths:
            edges = group_edges(locus(table[_CONTIG], table[_START].astype(np.int64) // width))
            table = np.array(
                [merge.reduceat(row, edges[:-1]) for merge, row in zip(_MERGE, table, strict=True)]
            )
            levels.append(_compress(table))
        bases, *rest = (_MERGE[row].reduce(table[row]) for row in range(_BASES, 8))
        return Part(zooms=levels, totals=Totals(int(bases), *rest))


def _compress(table: Floats) -> Sections:
    count = table.shape[1]
    records = np.empty((count, 8), "<u4")
    records[:, :_LEAST] = table[:_LEAST].T
    records.view("<f4")[:, _LEAST:] = table[_LEAST:].T
    edges = np.append(np.arange(0, count, _RECORDS_PER_SECTION), count)
    first, last = records[edges[:-1]], records[edges[1:] - 1]
    return Sections.compress(
        (records[a:b].data.cast("B") for a, b in pairwise(edges.tolist())),
        locus(first[:, _CONTIG], first[:, _START]),
        locus(last[:, _CONTIG], last[:, _END]),
        count,
    )


@kernel
def _summarise(contigs: Ints, edges: Ints, steps: Records, width: int, table: Floats) -> int:
    count = 0
    for group in range(len(contigs)):
        step, stop, end = edges[group], edges[group + 1], 0
        while step < stop:
            start = max(steps[step]["start"], end)
            limit = start - start % width + width
            bases, least, most, total, squares = 0, np.inf, -np.inf, 0.0, 0.0
            while step < stop and steps[step]["start"] < limit:
                item = steps[step]
                end, value = min(item["end"], limit), 1.0 * item["value"]
                size = end - max(item["start"], start)
                bases += size
                least, most = min(least, value), max(most, value)
                total += size * value
                squares += size * value * value
                if item["end"] > limit:
                    break
                step += 1
            table[count, _CONTIG], table[count, _START] = contigs[group], start
            table[count, _END], table[count, _BASES] = end, bases
            table[count, _LEAST], table[count, _MOST] = least, most
            table[count, _SUM], table[count, _SQUARES] = total, squares
            count += 1
    return count
