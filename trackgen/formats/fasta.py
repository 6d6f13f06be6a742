"""Writes FASTA, its .fai index and chrom.sizes. FASTA leaves out an empty contig."""

from collections.abc import Sequence

import numpy as np

from trackgen.formats.table import Strings, edges_of, expand, format_rows
from trackgen.jit import Bytes, Ints

LINE = 60


class Cursor:
    """Follows bases that arrive in pieces through contigs laid end to end."""

    def __init__(self, sizes: Ints) -> None:
        self.edges, self.done = edges_of(sizes), 0

    def advance(self, count: int) -> tuple[Ints, Ints, Ints]:
        """The contigs that the next bases lie on, and the range of each that they cover."""
        start, self.done = self.done, self.done + count
        first = np.searchsorted(self.edges, start, "right") - 1
        contig = np.arange(first, np.searchsorted(self.edges, self.done))
        offset = self.edges[contig]
        low, high = np.maximum(offset, start), np.minimum(self.edges[contig + 1], self.done)
        return contig, low - offset, high - offset


class FastaEncoder:
    """Turns the contigs' bases, in pieces of any size, into the next bytes of the file."""

    def __init__(self, contigs: Sequence[str], sizes: Ints) -> None:
        self._headers = Strings.of(["", *(f">{name}\n" for name in contigs)])
        self._sizes, self._cursor = sizes, Cursor(sizes)

    def add(self, bases: Bytes) -> Bytes:
        if not len(bases):
            return bases
        contig, low, high = self._cursor.advance(len(bases))
        piece, line = expand((high - 1) // LINE + 1 - low // LINE)
        start = np.maximum((line + (low // LINE)[piece]) * LINE, low[piece])
        edges = np.append(start + (edges_of(high - low)[:-1] - low)[piece], len(bases))
        headers = self._headers[np.where(start == 0, contig[piece] + 1, 0)]
        text = format_rows("{}{}\n", headers, Strings.cut(bases, edges)).data
        line_goes_on = high[-1] % LINE and high[-1] < self._sizes[contig[-1]]
        return text[:-1] if line_goes_on else text


def format_fai(contigs: Sequence[str], sizes: Ints) -> Bytes:
    names, sizes = Strings.of(contigs)[np.flatnonzero(sizes)], sizes[sizes > 0]
    width = np.minimum(sizes, LINE)
    body = sizes + (sizes + LINE - 1) // LINE
    offsets = np.cumsum(names.end - names.start + len(">\n") + body) - body
    return format_rows("{}\t{}\t{}\t{}\t{}\n", names, sizes, offsets, width, width + 1).data


def format_sizes(contigs: Sequence[str], sizes: Ints) -> Bytes:
    return format_rows("{}\t{}\n", Strings.of(contigs), sizes).data
