"""Encodes sorted rows as bigBed sections, and summarises how deeply they cover the genome."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackgen.formats.bbi.container import BbiWriter
from trackgen.formats.bbi.sections import Contigs, Part, Sections, locus
from trackgen.formats.bbi.zoom import BED_BIN, STEP, Zooms
from trackgen.formats.table import Column, Strings, format_rows, group_edges
from trackgen.jit import Ints

_SECTION_BYTES = 1 << 16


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
        self._last = 0
        self._depth = 0
        self._pending = np.empty(0, np.int64)  # changes of depth: 2 * locus, plus 1 for a rise

    def add(self, rows: BedRows) -> Part:
        if not len(rows.start):
            return Part()
        start, end = locus(rows.contig, rows.start), locus(rows.contig, rows.end)
        if start[0] < self._last or (start[1:] < start[:-1]).any() or (end < start).any():
            raise ValueError("bigBed rows are out of order")
        self._last = int(start[-1])
        # An empty row counts as one base, or it would vanish on zooming out.
        changes = [self._pending, 2 * start + 1, 2 * np.maximum(end, start + 1)]
        self._pending = np.sort(np.concatenate(changes))
        self._summarise(int(np.searchsorted(self._pending, 2 * self._last)))

        ids = self._ids[rows.contig]
        places = Strings.raw(np.stack([ids, *rows[1:3]], axis=1, dtype="<u4", casting="unsafe"))
        template = "{}" + "\t".join(["{}"] * len(rows.fields)) + "\0"
        records = format_rows(template, places, *rows.fields)
        edges = group_edges(locus(rows.contig, records.start // _SECTION_BYTES))
        firsts = edges[:-1]
        cuts = np.append(records.start[firsts], len(records.data)).tolist()
        data = Sections.compress(
            (records.data.data[a:b] for a, b in pairwise(cuts)),
            locus(ids[firsts], rows.start[firsts]),
            locus(ids[firsts], np.maximum.reduceat(rows.end, firsts)),
            len(start),
        )
        if not self._indexed:
            return Part(data)
        names = rows.fields[0]
        assert isinstance(names, Strings)
        return Part(data, names.padded(), np.repeat(np.arange(len(firsts)), np.diff(edges)))

    def finish(self) -> Part:
        self._summarise(len(self._pending) - 1)
        return self._zooms.finish()

    def _summarise(self, count: int) -> None:
        """The depth after each of the first changes, which no later row can alter."""
        if count <= 0:
            return
        depth = self._depth + np.cumsum(2 * (self._pending[:count] & 1) - 1)
        at = self._pending[: count + 1] >> 1
        self._depth, self._pending = int(depth[-1]), self._pending[count:]
        covered = np.flatnonzero((depth > 0) & (at[1:] > at[:-1]))
        start, steps = at[covered], np.empty(len(covered), STEP)
        steps["start"], steps["end"], steps["value"] = start, at[covered + 1], depth[covered]
        edges = group_edges(start >> 32)
        self._zooms.add(start[edges[:-1]] >> 32, edges, steps)


def write_bigbed(
    path: Path, contigs: Contigs, schema: str, rows: BedRows, indexed: bool = False
) -> bool:
    """Both steps at once. Without rows, writes nothing and returns False."""
    encoder = BigBedEncoder(contigs, indexed)
    with BbiWriter(path, contigs, schema) as writer:
        writer.add(encoder.add(rows))
        writer.add(encoder.finish())
        return writer.finish()
