"""Reads every MAF once: this thread decompresses, and others parse and spool."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from trackgen.alignment.regions import Regions
from trackgen.alignment.species import Sources
from trackgen.alignment.spool import BLOCK, Spool
from trackgen.alignment.tidy import tidy
from trackgen.errors import InputError
from trackgen.formats.maf import MafError, parse
from trackgen.formats.maf_stream import STDIN, MafStream
from trackgen.jit import Ints, Records
from trackgen.pipeline.options import Progress


class Alignments:
    """MAF files to be read in turn. The first chunk can be looked at beforehand."""

    def __init__(self, paths: Sequence[Path]) -> None:
        if not paths:
            raise InputError("give at least one MAF file")
        self.total = sum(path.stat().st_size for path in paths if path != STDIN)
        self.streams = [MafStream(path) for path in paths]
        self._first = iter(self.streams[0])
        try:
            self.head = next(self._first)
        except MafError as error:
            raise InputError.at(self.streams[0].name, error.line, error.cause) from None

    def __iter__(self) -> Iterator[tuple[MafStream, Iterator[bytearray]]]:
        head, self.head = self.head, bytearray()
        yield self.streams[0], chain([head], self._first)
        for stream in self.streams[1:]:
            yield stream, iter(stream)


@dataclass(frozen=True, eq=False)
class Ingested:
    table: Records  # of the spool's blocks
    bases: Ints  # by leaf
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
    def store(chunk: bytearray) -> Ingested:
        parsed = parse(np.frombuffer(chunk, np.uint8))
        if strict and parsed.first_unplaced:
            cause = "the row's size disagrees with its text, or its strand is '?'"
            raise MafError(parsed.first_unplaced, cause)
        blocks, counts = tidy(parsed, sources, spool.reference, regions)
        rows = blocks.rows
        bases = np.bincount(rows["leaf"], rows["size"], sources.tree.n_leaves).astype(np.int64)
        return Ingested(spool.append(blocks), bases, counts, parsed.lines)

    parts: list[Ingested] = []
    with ThreadPoolExecutor(threads) as pool:
        for stream, chunks in alignments:
            lines = 0
            try:
                for part in _in_order(pool, store, chunks, ahead=2 * threads - 1):
                    parts.append(part)
                    lines += part.lines
                    progress("Reading", sum(s.size for s in alignments.streams), alignments.total)
            except MafError as error:
                raise InputError.at(stream.name, lines + error.line, error.cause) from None
    counts = Counter[str]()
    for part in parts:
        counts.update(part.counts)
    table = np.concatenate([part.table for part in parts], dtype=BLOCK)
    return Ingested(table, np.sum([part.bases for part in parts], axis=0), counts)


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
