"""The hub's bigMaf as MAF: the species and one ancestor, cut to the region."""

from typing import NamedTuple

import numpy as np

from trackgen.dna import GAP_LETTER
from trackgen.formats.bbi.reader import Rows
from trackgen.formats.fields import distinct, numbers, split, split_all
from trackgen.formats.maf_writer import HEADER
from trackgen.formats.table import STRANDS, Strings, expand, format_rows
from trackgen.hub.convert.request import Request, Text
from trackgen.hub.reader.selection import ContigNames
from trackgen.hub.reader.source import UNKNOWN, Source
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Bools, Bytes, Ints, kernel

_OPENINGS = Strings.of(["", "\na score=0\n"])


class _Lines(NamedTuple):
    source: Strings
    start: Ints
    size: Ints
    reverse: Bools
    source_size: Ints
    text: Strings


def maf(request: Request) -> Text:
    source, regions = request.source, request.selection.spans.merged()
    others = {each.folder for each in source.index.assemblies if each.role == "ancestor"}
    others.remove(source.own.genome.folder)
    contigs = ContigNames([name.replace(";", "_") for name in source.own.assembly.contigs])
    yield HEADER
    for blocks in source.reference.sweep("alignment.bb", regions, source.window):
        lines, opens = _parse(blocks, regions)
        names, which = distinct(lines.source)
        genomes = [name.partition(".")[0] for name in names]
        if request.min_confidence:
            own = np.array([genome == source.own.genome.folder for genome in genomes], bool)
            rows = np.flatnonzero(own[which])
            contig = contigs.numbers(name.partition(".")[2] for name in names)[which[rows]]
            _mask(source, lines, rows, contig, request.min_confidence)
        shown = np.array([genome not in others for genome in genomes], bool)[which]
        kept = np.flatnonzero(opens | (shown & (lines.size > 0)))
        yield format_rows(
            "{}s {} {} {} {} {} {}\n",
            _OPENINGS[opens[kept]],
            lines.source[kept],
            lines.start[kept],
            lines.size[kept],
            STRANDS[lines.reverse[kept]],
            lines.source_size[kept],
            lines.text[kept],
        ).data
    yield b"\n"


def _parse(blocks: Rows, regions: Spans) -> tuple[_Lines, Bools]:
    """The lines of each block's overlap with each region, and which of them are the first."""
    block, _, shared = Spans.forward(blocks.start, blocks.end).overlaps(regions.start, regions.end)
    fields, edges = split_all(blocks.rest, ";")  # an `a` line, `s` lines, and nothing
    piece, number = expand(np.diff(edges)[block] - 2)
    _, source, *counts, strand, source_size, text = split(
        fields[edges[block][piece] + number + 1], " ", 7
    )
    (start, size), opens = map(numbers, counts), number == 0
    before, after = shared.start - blocks.start[block], blocks.end[block] - shared.end
    _trim(text.data, text.start, text.end, start, size, opens, before, after)
    reverse = strand.data[strand.start] == ord("-")
    return _Lines(source, start, size, reverse, numbers(source_size), text), opens


def _mask(source: Source, lines: _Lines, rows: Ints, contig: Ints, min_confidence: int) -> None:
    """Turns the less confident bases of the ancestor's rows into N."""
    whole, start, text = source.own.whole[contig], lines.start[rows], lines.text[rows]
    strand = Spans(whole.start, whole.end, lines.reverse[rows])
    confidence = source.confidence(strand.within(start, start + lines.size[rows]))
    row, column = expand(text.end - text.start)
    at = text.start[row] + column
    text.data[at[text.data[at] != GAP_LETTER][confidence < min_confidence]] = UNKNOWN


@kernel
def _trim(
    data: Bytes,
    low: Ints,
    high: Ints,
    start: Ints,
    size: Ints,
    opens: Bools,
    before: Ints,
    after: Ints,
) -> None:
    """Takes off each block's columns that lie with so many first and last reference bases."""
    block, left, right = -1, 0, 0
    for row in range(len(low)):
        text = data[low[row] : high[row]]
        if opens[row]:
            block += 1
            left = _columns(text, before[block], 0, 1)
            right = _columns(text, after[block], len(text) - 1, -1)
        for i in range(left):
            start[row] += text[i] != GAP_LETTER
            size[row] -= text[i] != GAP_LETTER
        for i in range(len(text) - right, len(text)):
            size[row] -= text[i] != GAP_LETTER
        low[row] += left
        high[row] -= right


@kernel
def _columns(text: Bytes, bases: int, first: int, step: int) -> int:
    """How many hold so many bases from one end, with the gaps that follow them."""
    count, left = 0, bases
    while bases and (left or text[first + step * count] == GAP_LETTER):
        left -= text[first + step * count] != GAP_LETTER
        count += 1
    return count
