"""Links ungapped blocks into UCSC chains, as gzip text. The target is the assembly lifted from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trackgen.formats.compression import gzip_member
from trackgen.formats.table import STRANDS, Strings, format_rows
from trackgen.jit import Bytes, Ints

Genome = tuple[Sequence[str], Ints]  # the names and sizes of its contigs


class Blocks(NamedTuple):
    """In order along the target. Where `reverse`, the query counts on its reverse complement."""

    contig: Ints
    start: Ints
    query_contig: Ints
    query_start: Ints
    reverse: Ints
    size: Ints


class Chains(NamedTuple):
    contig: Ints
    start: Ints
    query_contig: Ints
    query_start: Ints
    reverse: Ints
    score: Ints  # aligned bases
    end: Ints
    query_end: Ints
    id: Ints


class Linked(NamedTuple):
    text: bytes  # whole gzip members, to be joined into a file
    chains: Chains  # those that were completed
    ids: Ints  # the chain of each block that was added


class ChainEncoder:
    """A chain goes on while both sides advance on one contig and strand, and the query skips at
    most `max_gap`. Its header needs its end, so its body waits until then, compressed."""

    def __init__(self, target: Genome, query: Genome, max_gap: int, first_id: int = 1) -> None:
        self._target, self._query, self._max_gap, self._id = target, query, max_gap, first_id
        self._block = np.empty((len(Blocks._fields), 0), np.int64)  # the last of the open chain
        self._chain = np.empty((len(Chains._fields), 0), np.int64)
        self._body: list[bytes] = []

    def add(self, blocks: Blocks) -> Linked:
        return self._link(np.hstack([self._block, np.stack(blocks)]), keep_open=True)

    def finish(self) -> Linked:
        return self._link(self._block, keep_open=False)

    def _link(self, table: Ints, keep_open: bool) -> Linked:
        contig, start, query_contig, query_start, reverse, size = table
        end, query_end = start + size, query_start + size
        gap, query_gap = start[1:] - end[:-1], query_start[1:] - query_end[:-1]
        opens = np.ones(len(size) + 1, np.bool_)
        opens[1:-1] = (query_gap < 0) | (query_gap > self._max_gap)
        for column in (contig, query_contig, reverse):
            opens[1:-1] |= column[1:] != column[:-1]
        edges = np.flatnonzero(opens)
        heads, tails = edges[:-1], edges[1:] - 1
        ids = self._id + np.arange(len(heads))
        score = np.add.reduceat(size, heads)
        chains = np.vstack([table[:5, heads], score, end[tails], query_end[tails], ids])
        held = self._block.shape[1]
        if held:
            chains[:5, :1] = self._chain[:5]
            chains[5, 0] += self._chain[5, 0] - size[0]

        inner = ~opens[1:-1]
        lines = format_rows("{}\t{}\t{}\n", size[:-1][inner], gap[inner], query_gap[inner])
        bodies = lines.grouped(edges - np.arange(len(edges)))
        count = max(len(heads) - keep_open, 0)
        done = Chains(*chains[:, :count])
        text = self._close(done, bodies[:count], size[tails[:count]]) if count else b""
        if count < len(heads):
            self._body.append(_gzip(lines.data[bodies.start[-1] :]))
            self._block, self._chain, self._id = table[:, -1:].copy(), chains[:, -1:], ids[-1]
        return Linked(text, done, ids.repeat(np.diff(edges))[held:])

    def _close(self, chains: Chains, bodies: Strings, last_sizes: Ints) -> bytes:
        (names, sizes), (query_names, query_sizes) = self._target, self._query
        headers = format_rows(
            "chain {} {} {} + {} {} {} {} {} {} {} {}\n",
            chains.score,
            Strings.lookup(names.__getitem__, chains.contig),
            sizes[chains.contig],
            chains.start,
            chains.end,
            Strings.lookup(query_names.__getitem__, chains.query_contig),
            query_sizes[chains.query_contig],
            STRANDS[chains.reverse],
            chains.query_start,
            chains.query_end,
            chains.id,
        )
        text, cut = format_rows("{}{}{}\n\n", headers, bodies, last_sizes).data, headers.end[0]
        earlier, self._body = self._body, []
        return b"".join([_gzip(text[:cut]), *earlier, _gzip(text[cut:])])


def _gzip(text: Bytes) -> bytes:
    return gzip_member(text.data) if len(text) else b""
