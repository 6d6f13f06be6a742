"""What a user's region means: on which genome it lies, and which intervals of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Literal

import numpy as np

from trackgen.alignment.regions import Interval, parse_intervals
from trackgen.alignment.species import listing
from trackgen.errors import InputError
from trackgen.formats.maf import MAX_CONTIG
from trackgen.hub.reader.files import Files
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Ints

# A contig, a browser's range, a BED file, or intervals counted from zero.
Region = str | PathLike[str] | Interval | list[Interval]
Coordinates = Literal["reference", "ancestor"]


class ContigNames:
    """Finds a genome's contigs by their names, or else by another style of them: 1 for chr1."""

    def __init__(self, contigs: Sequence[str]) -> None:
        self._exact = {name: number for number, name in enumerate(contigs)}
        self._bare: dict[str, int] = {}
        for number, bare in enumerate(map(_bare, contigs)):
            self._bare[bare] = -1 if bare in self._bare else number

    def numbers(self, names: Iterable[str]) -> Ints:
        """-1 where there is none, or several."""
        exact = self._exact
        found = [exact[n] if n in exact else self._bare.get(_bare(n), -1) for n in names]
        return np.array(found, np.int64)


def _bare(name: str) -> str:
    bare = re.sub(r"^chr_?", "", name.lower())
    return "m" if bare == "mt" else bare


@dataclass(frozen=True)
class Selection:
    on: Files
    spans: Spans  # in the user's order
    lacking: list[str] = field(default_factory=list)  # contigs asked for, and left out

    @property
    def labels(self) -> list[str]:
        """As samtools names them: the contig, with a range counted from 1 unless it is whole."""
        names, sizes = self.on.assembly.contigs, self.on.assembly.sizes
        return [
            names[contig] + (f":{start + 1}-{start + size}" if size < sizes[contig] else "")
            for contig, start, size in zip(
                *self.on.assembly.local(self.spans.start), self.spans.sizes, strict=True
            )
        ]


def select(region: Region | None, genomes: Sequence[Files]) -> Selection:
    """On the first genome that has a contig of the region. No region is all of the first."""
    if region is None:
        return Selection(genomes[0], genomes[0].whole)
    if isinstance(region, tuple | list):
        intervals = [region] if isinstance(region, tuple) else region
    elif any(region in genome.assembly.contigs for genome in genomes):
        intervals = [(fspath(region), 0, MAX_CONTIG)]  # even if it looks like a range or a file
    else:
        intervals = parse_intervals(fspath(region))
        if len(intervals) > 1 and intervals[-1][0] == fspath(region).strip():
            intervals.pop()  # a range read as a contig's name, which it is not
    names = [name for name, _, _ in intervals]
    for genome in genomes:
        contig = ContigNames(genome.assembly.contigs).numbers(names)
        if (contig >= 0).any():
            return _on(genome, intervals, contig)
    assembly = genomes[0].assembly
    raise InputError(
        f"the region names {listing(list(dict.fromkeys(names)), 5) or 'no contig'}, but "
        f"{assembly.name} has {listing(assembly.contigs, 10)}"
    )


def _on(genome: Files, intervals: list[Interval], contig: Ints) -> Selection:
    """An interval that runs past its contig's end is cut there."""
    known = np.flatnonzero(contig >= 0)
    start, end = np.array([interval[1:] for interval in intervals], np.int64)[known].T
    whole = genome.whole[contig[known]]
    wrong = (start < 0) | (end < start) | ((start >= whole.sizes) & (end > whole.sizes))
    if wrong.any():
        name, low, high = intervals[known[wrong.argmax()]]
        raise InputError(
            f"the region {name}:{low + 1:,}-{high:,} is not on {name} of {genome.genome.name}, "
            f"which has {whole.sizes[wrong.argmax()]:,} bases"
        )
    lacking = list(dict.fromkeys(intervals[row][0] for row in np.flatnonzero(contig < 0)))
    return Selection(genome, whole.within(start, np.minimum(end, whole.sizes)), lacking)
