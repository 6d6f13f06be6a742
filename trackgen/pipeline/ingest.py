"""Reads every MAF once, or what its index finds of a region: this thread decompresses, and others
parse and spool.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trackgen.alignment.reach import Reach
from trackgen.alignment.regions import Regions
from trackgen.alignment.species import Sources
from trackgen.alignment.spool import BLOCK, Spool
from trackgen.alignment.tidy import tidy
from trackgen.errors import InputError
from trackgen.formats.maf import MafError, parse
from trackgen.formats.maf_stream import STDIN, MafStream
from trackgen.jit import Records
from trackgen.pipeline.options import Progress

if TYPE_CHECKING:
    from trackgen.pipeline.index import Excerpts

_BAD_ROW = "the row's size disagrees with its text, or its strand is '?'"


class Alignments(ExitStack):
    """MAF files to be read in turn, in a `with` block. `head` is how the first one starts."""

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__()
        if not paths:
            raise InputError("give at least one MAF file")
        self.paths = paths
        self.total = sum(path.stat().st_size for path in paths if path != STDIN)
        self.streams: list[MafStream | Excerpts] = [MafStream(path) for path in paths]
        self.excerpts: list[Excerpts] = []
        self._first = iter(self.streams[0])
        self.head: list[bytearray] = []
        try:
            # The header comes alone when the first block is the last, or is very large.
            for chunk in islice(self._first, 2):
                self.head.append(chunk)
                if b"\ns" in chunk:
                    break
        except MafError as error:
            line = sum(chunk.count(b"\n") for chunk in self.head) + error.line
            raise InputError.at(self.streams[0].name, line, error.cause) from None

    def use_indexes(self, notes: list[str]) -> None:
        from trackgen.pipeline.index import Excerpts, open_index

        for number, path in enumerate(self.paths):
            if path != STDIN and (found := open_index(path, notes)):
                self.callback(found.close)
                self.excerpts.append(Excerpts(found))
                self.streams[number] = self.excerpts[-1]

    def chunks(self, stream: "MafStream | Excerpts") -> Iterator[bytearray]:
        if stream is not self.streams[0] or not isinstance(stream, MafStream):
            return iter(stream)
        return chain((self.head.pop(0) for _ in range(len(self.head))), self._first)


@dataclass(frozen=True, eq=False)
class Ingested:
    table: Records  # of the spool's blocks
    counts: Counter[str]
    lines: int = 0


def ingest(
    alignments: Alignments,
    sources: Sources,
    spool: Spool,
    regions: Regions | None,
    strict: bool,
    threads: int,
    progress: Progress,
) -> Ingested:
    """For a region, the result and `sources` are the same whether or not an index was used."""

    def store(chunk: bytearray) -> Ingested:
        parsed = parse(np.frombuffer(chunk, np.uint8))
        if strict and parsed.first_unplaced:
            raise MafError(parsed.first_unplaced, _BAD_ROW)
        batches, counts = tidy(parsed, sources, spool.reference, regions)
        table = np.concatenate([spool.append(blocks) for blocks in batches], dtype=BLOCK)
        return Ingested(table, counts, parsed.lines)

    tables, counts = list[Records](), Counter[str]()

    def read(streams: Iterable["MafStream | Excerpts"]) -> Records:
        with ThreadPoolExecutor(threads) as pool:
            before = 0
            for stream in streams:
                lines = 0
                try:
                    for part in _in_order(pool, store, alignments.chunks(stream), 2 * threads - 1):
                        tables.append(part.table)
                        counts.update(part.counts)
                        lines += part.lines
                        progress("Reading", before + stream.size, alignments.total)
                except MafError as error:
                    line = stream.line_in_file(lines + error.line)
                    raise InputError.at(stream.name, line, error.cause) from None
                before += stream.size
        return np.concatenate(tables, dtype=BLOCK)

    if not regions:
        return Ingested(read(alignments.streams), counts)

    for each in alignments.excerpts:
        if strict and each.index.bad_row_line:
            raise InputError.at(each.name, each.index.bad_row_line, _BAD_ROW)
        wanted = ((spool.reference, *interval) for interval in regions)
        each.select(_spelt(sources, wanted), lambda row: False)
    table = read(alignments.streams)
    if not (table["source"] >= 0).any():
        for each in alignments.excerpts:
            _learn_names(sources, each.index.names())
        return Ingested(table, counts)
    reach = Reach.of(spool, table[table["source"] >= 0])
    for each in alignments.excerpts:
        wanted = ((sources.leaves[s], sources.contigs[s], start, end) for s, start, end in reach)
        each.select(_spelt(sources, wanted), lambda row: sources.leaf_of(row) == spool.reference)
    table = reach.keep_near(spool, read(alignments.excerpts))
    sources.keep_only(spool.sources(table))
    return Ingested(table, counts)


def _spelt(
    sources: Sources, ranges: Iterable[tuple[int, str, int, int]]
) -> Iterator[tuple[str, int, int]]:
    for leaf, contig, start, end in ranges:
        yield from ((name, start, end) for name in sources.spellings(leaf, contig))


def _learn_names(sources: Sources, names: list[bytes]) -> None:
    """So that the message on an empty region can list the contigs that there are."""
    unknown = np.full(len(names), -1)
    with suppress(MafError):
        sources.number(names, unknown, unknown)


def _in_order(
    pool: ThreadPoolExecutor,
    store: Callable[[bytearray], Ingested],
    chunks: Iterator[bytearray],
    ahead: int,
) -> Iterator[Ingested]:
    """Results, and faults, in the order of the file, with only a few chunks in memory."""
    waiting: deque[Future[Ingested]] = deque()
    while True:
        try:
            chunk = next(chunks, None)
        except MafError:
            yield from (future.result() for future in waiting)
            raise
        if chunk is not None:
            waiting.append(pool.submit(store, chunk))
        while len(waiting) >= (1 if chunk is None else ahead):
            yield waiting.popleft().result()
        if chunk is None:
            return
