"""The files in one assembly's folder, read by `Spans`."""

import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import py2bit
import pyBigWig
import pysam
from numpy.typing import NDArray

from trackgen.alignment.assembly import Assembly
from trackgen.dna import complement
from trackgen.errors import InputError
from trackgen.formats.bbi.reader import NO_ROWS, BigBedReader, Rows
from trackgen.formats.maf_stream import DAMAGE
from trackgen.hub.index import Genome, Index
from trackgen.hub.reader.spans import CHUNK, Spans, copy_spans
from trackgen.jit import Bytes, Floats32

_FAULTS: Any = (*DAMAGE, LookupError, RuntimeError, ValueError, struct.error)
_WORTH_SKIPPING = 1 << 16  # bases between two spans; fewer are read through


class Files(ExitStack):
    """Names are those within the folder. A file that the hub left out, for being empty, reads
    as one without data."""

    def __init__(self, hub: Path, index: Index, genome: Genome) -> None:
        super().__init__()
        self.genome, self._folder = genome, hub.absolute() / genome.folder
        own = (file for file in index.files if file.assembly == genome.folder)
        self._sizes = {file.path.removeprefix(f"{genome.folder}/"): file.size for file in own}
        self._opened: dict[str, Any] = {}

    @cached_property
    def assembly(self) -> Assembly:
        with self._reading("chrom.sizes") as path:
            lines = [line.split("\t") for line in path.read_text("utf-8").split("\n") if line]
            sizes = np.array([int(size) for _, size in lines], np.int64)
        return Assembly(self.genome.name, self.genome.folder, [name for name, _ in lines], sizes)

    @cached_property
    def whole(self) -> Spans:
        """Each contig."""
        return Spans.forward(self.assembly.offsets[:-1], self.assembly.offsets[1:] - 1)

    def bases(self, spans: Spans) -> Bytes:
        """Reverse spans are complemented too."""
        # FASTA finds a contig by hashing, and 2bit by looking at each; but a reference that
        # UCSC hosts has no FASTA.
        fasta, twobit = f"{self.genome.folder}.fa", f"{self.genome.folder}.2bit"
        name = fasta if fasta in self._sizes else twobit
        with self._reading(name):
            if name == fasta:
                fetch = self._open(name, lambda path: pysam.FastaFile(path)).fetch
            else:
                fetch = self._open(name, lambda path: py2bit.open(path, True)).sequence
            bases = self._gather(
                spans, lambda *at: np.frombuffer(bytearray(fetch(*at), "ascii"), np.uint8)
            )
        if spans.reverse.any():
            backwards = spans.reverse.repeat(spans.sizes)
            bases[backwards] = complement(bases[backwards])
        return bases

    def values(self, name: str, spans: Spans) -> Floats32:
        """Of a bigWig; NaN where it has none."""
        if name not in self._sizes:
            return np.full(spans.edges[-1], np.nan, np.float32)
        with self._reading(name):
            track = self._open(name, pyBigWig.open)
            return self._gather(spans, lambda *at: track.values(*at, numpy=True), np.float32)

    def rows(self, name: str, spans: Spans) -> Rows:
        """Those of a bigBed that overlap or touch a span, each once, by start."""
        if name not in self._sizes:
            return NO_ROWS
        assembly, merged = self.assembly, spans.merged()
        with self._reading(name) as path:
            if name not in self._opened:
                origins = dict(zip(assembly.contigs, assembly.offsets.tolist(), strict=False))
                self._opened[name] = BigBedReader(path, origins)
            rows: Rows = self._opened[name].rows(merged.start, merged.end)
        return rows

    def sweep(self, name: str, regions: Spans, size: int | None = None) -> Iterator[Rows]:
        """The rows in merged regions, each once, `size` bases at a time. An empty row goes with
        the base after it, or with the last of its contig."""
        regions = Spans.forward(regions.start, regions.end + np.isin(regions.end, self.whole.end))
        done = 0
        for _, part in regions.chunks(size):
            rows = self.rows(name, part)
            padded = Spans.forward(rows.start, np.maximum(rows.end, rows.start + 1))
            _, count = padded.meeting(part.start, part.end)
            yield rows.take(np.flatnonzero((count > 0) & (rows.start >= done)))
            done = part.end[-1]

    def _gather(
        self, spans: Spans, read: Callable[[str, int, int], NDArray[Any]], dtype: type = np.uint8
    ) -> NDArray[Any]:
        """One `read` serves all spans that lie close together."""
        out: NDArray[Any] = np.empty(spans.edges[-1], dtype)
        order = np.flatnonzero(spans.sizes)
        order = order[np.argsort(spans.start[order], kind="stable")]
        ordered, at = spans[order], spans.edges[order]
        (contig, local), reach = self.assembly.local(ordered.start), ordered.end
        reach = np.maximum.accumulate(reach)
        apart = np.ones(len(order) + 1, np.bool_)
        apart[1:-1] = ordered.start[1:] - reach[:-1] > _WORTH_SKIPPING
        apart[1:-1] |= (np.diff(contig) > 0) | (np.diff(ordered.start // (2 * CHUNK)) > 0)
        for first, stop in pairwise(np.flatnonzero(apart).tolist()):
            near, start = ordered[first:stop], int(local[first])
            low, size = near.start[0], int(near.end.max() - near.start[0])
            data = read(self.assembly.contigs[contig[first]], start, start + size)
            if len(data) != size:
                raise ValueError("it is shorter than chrom.sizes says")
            copy_spans(
                data, Spans(near.start - low, near.end - low, near.reverse), out, at[first:stop]
            )
        return out

    def _open(self, name: str, opener: Callable[[str], Any]) -> Any:
        if name not in self._opened:
            self._opened[name] = self.enter_context(closing(opener(str(self._folder / name))))
        return self._opened[name]

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        path = self._folder / name
        try:
            if path.stat().st_size != self._sizes.get(name):
                raise ValueError("its size is not that in index.json")
            yield path
        except _FAULTS as error:
            raise InputError(f"{path} cannot be read ({error}): run `trackgen check`") from None
