"""Encodes sorted rows as bigBed sections, and summarises how deeply they cover the genome."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackgen.formats.bbi.container import BbiWriter
from trackgen.formats.bbi.sections import Contigs, Part, Sections, locus
from trackgen.formats.bbi.zoom import BED_BIN, STEP, Zooms
from trackgen.formats.table import Column, Strings, format_rows, group_edges
from trackgen.jit import Ints, Records, kernel

_SECTION_BYTES = 1 << 16
_PAST_ALL = 1 << 62
_POSITION = 0xFFFFFFFF  # of a locus


class BedRows(NamedTuple):
    """Sorted by contig and start. Rows may be empty, and may overlap."""

    contig: Ints
    start: Ints
    end: Ints
    fields: Sequence[Column]  # those after chromEnd; no tab or newline in them


class BigBedEncoder:
    def __init__(self, contigs: Contigs, indexed: bool = False) -> None:
        """If `indexed`, rows can be found by their first field, a result of `format_rows`."""
        self._indexed, self._ids = indexed, contigs.ids
        self._zooms = Zooms(BED_BIN, contigs)
        self._last = 0  # the locus of the last row's start
        self._open = np.empty(0, np.int64)  # the ends of the rows that reach past it

    def add(self, rows: BedRows) -> Part:
        if not len(rows.start):
            return Part()
        start, end = locus(rows.contig, rows.start), locus(rows.contig, rows.end)
        if start[0] < self._last or (start[1:] < start[:-1]).any() or (end < start).any():
            raise ValueError("bigBed rows are out of order")
        # An empty row counts as one base, or the index and the zoom levels would lose it.
        end = np.maximum(end, start + 1)
        self._summarise(start, end)

        ids = self._ids[rows.contig]
        places = Strings.raw(np.stack([ids, *rows[1:3]], axis=1, dtype="<u4", casting="unsafe"))
        template = "{}" + "\t".join(["{}"] * len(rows.fields)) + "\0"
        records = format_rows(template, places, *rows.fields)
        edges = group_edges(locus(rows.contig, records.start // _SECTION_BYTES))
        firsts = edges[:-1]
        data = Sections.compress(
            records.grouped(edges),
            locus(ids[firsts], rows.start[firsts]),
            locus(ids[firsts], np.maximum.reduceat(end, firsts) & _POSITION),
            len(start),
        )
        if not self._indexed:
            return Part(data)
        names = rows.fields[0]
        assert isinstance(names, Strings)
        return Part(data, names.padded(), np.repeat(np.arange(len(firsts)), np.diff(edges)))

    def finish(self) -> Part:
        self._summarise(np.array([_PAST_ALL]), np.array([_PAST_ALL + 1]))
        return self._zooms.finish()

    def _summarise(self, start: Ints, end: Ints) -> None:
        """The depth up to the last start, which no later row can alter."""
        depth, ends = len(self._open), np.concatenate([self._open, end])
        if (ends[1:] < ends[:-1]).any():
            ends.sort()
        steps = np.empty(len(start) + len(ends), STEP)
        contig = np.empty(len(steps), np.int64)
        count, closed = _find_depth(start, ends, self._last, depth, steps, contig)
        self._last, self._open = int(start[-1]), ends[closed:].copy()
        edges = group_edges(contig[:count])
        self._zooms.add(contig[edges[:-1]], edges, steps)


@kernel
def _find_depth(
    starts: Ints, ends: Ints, at: int, depth: int, steps: Records, contig: Ints
) -> tuple[int, int]:
    """Returns the number of steps, and of ends that were passed."""
    count = opened = closed = 0
    while opened < len(starts):
        closes = ends[closed] <= starts[opened]
        then = min(ends[closed], starts[opened])
        step, contig[count] = steps[count], at >> 32
        step["start"], step["end"], step["value"] = at & _POSITION, then & _POSITION, depth
        count += (depth > 0) & (then > at)
        at, depth = then, depth + 1 - 2 * closes
        opened, closed = opened + 1 - closes, closed + closes
    return count, closed


def write_bigbed(
    path: Path, contigs: Contigs, schema: str, rows: BedRows, indexed: bool = False
) -> bool:
    """Both steps at once. Without rows, writes nothing and returns False."""
    encoder = BigBedEncoder(contigs, indexed)
    with BbiWriter(path, contigs, schema) as writer:
        writer.add(encoder.add(rows))
        writer.add(encoder.finish())
        return writer.finish()
