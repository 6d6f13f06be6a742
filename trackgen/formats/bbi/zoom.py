"""Zoom levels: summaries of a bigWig's values, or a bigBed's depth, over ever wider bins."""

import numpy as np

from trackgen.formats.bbi.sections import Contigs, Part, Sections, Totals, locus
from trackgen.formats.table import Strings
from trackgen.jit import Floats, Ints, Records, kernel

STEP = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])  # also a bedGraph item

WIG_BIN = 256
BED_BIN = 2048
_FACTOR = 8
_RECORDS_PER_SECTION = 1024

# The rows of a summary table, in the order of a zoom record's fields.
_CONTIG, _START, _END, _BASES, _LEAST, _MOST, _SUM, _SQUARES = range(8)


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
        table, levels = np.concatenate(self._tables), []
        if not len(table):
            return Part()
        table = table.take(np.argsort(table[:, _CONTIG], kind="stable"), axis=0)
        for width in self._widths:
            table = table[: _coarsen(table, width)]
            levels.append(_compress(table))
        bases, least, most, sums, squares = table[:, _BASES:].T
        totals = Totals(int(bases.sum()), least.min(), most.max(), sums.sum(), squares.sum())
        return Part(zooms=levels, totals=totals)


def _compress(table: Floats) -> Sections:
    records = np.empty(table.shape, "<u4")
    records[:, :_LEAST], records.view("<f4")[:, _LEAST:] = table[:, :_LEAST], table[:, _LEAST:]
    edges = np.append(np.arange(0, len(table), _RECORDS_PER_SECTION), len(table))
    first, last = records[edges[:-1]].T, records[edges[1:] - 1].T
    raw = Strings.cut(records.reshape(-1).view(np.uint8), edges * records[0].nbytes)
    start, end = locus(first[_CONTIG], first[_START]), locus(last[_CONTIG], last[_END])
    return Sections.compress(raw, start, end, len(table))


@kernel
def _coarsen(table: Floats, width: int) -> int:
    """Merge the rows that start in one bin, in place. Returns how many are left."""
    last, limit = -1, 0
    for row in range(len(table)):
        if last < 0 or table[row, _CONTIG] != table[last, _CONTIG] or table[row, _START] >= limit:
            last, limit = last + 1, (int(table[row, _START]) // width + 1) * width
            for field in range(8):
                table[last, field] = table[row, field]
            continue
        table[last, _END] = table[row, _END]
        table[last, _LEAST] = min(table[last, _LEAST], table[row, _LEAST])
        table[last, _MOST] = max(table[last, _MOST], table[row, _MOST])
        for field in (_BASES, _SUM, _SQUARES):
            table[last, field] += table[row, field]
    return last + 1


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
