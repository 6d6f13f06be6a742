"""Parts of the reference that a user asks for."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from xopen import xopen

from trackgen.errors import InputError
from trackgen.formats.maf import MAX_CONTIG
from trackgen.formats.maf_stream import DAMAGE
from trackgen.jit import Ints

MAX_BED_LINE = 1 << 20

_SHIFT = 34
_RANGE = re.compile(r"(.+?)\s*:\s*(\d[\d,]*)(?:\s*(?:[-\u2013]|\.\.)\s*(\d[\d,]*))?")

# A contig, and a half-open range counted from zero.
Interval = tuple[str, int, int]


def parse_intervals(region: str) -> list[Interval]:
    """A BED file, a contig, or `chr7:115,000,001-116,000,000`, counted from 1 as browsers do."""
    if os.access(region, os.F_OK) and not Path(region).is_dir():
        return read_bed(Path(region))
    if region.endswith((".bed", ".bed.gz")):
        raise InputError(f"--region: there is no file {region}")
    found = _RANGE.fullmatch(region.strip())
    if not found:
        return [(region.strip(), 0, MAX_CONTIG)]
    first, last = (int(text.replace(",", "")[:20]) for text in (found[2], found[3] or found[2]))
    if last < max(first, 1):
        raise InputError(f"--region {region}: the end is before the start")
    # Some contigs have names such as HLA-A*01:01 or chr16:100001-200000.
    start, end = min(max(first - 1, 0), MAX_CONTIG - 1), min(last, MAX_CONTIG)
    return [(found[1], start, end), (found[0], 0, MAX_CONTIG)]


def read_bed(path: Path) -> list[Interval]:
    intervals = []
    for number, line in enumerate(_lines(path), 1):
        fields = line.split(maxsplit=3)
        if len(line) > MAX_BED_LINE:
            raise InputError.at(path, number, f"over the limit of {MAX_BED_LINE:,} characters")
        if not fields or fields[0].startswith("#") or fields[0] in ("track", "browser"):
            continue
        if len(fields) < 3 or not all(re.fullmatch(r"[0-9]{1,19}", f) for f in fields[1:3]):
            raise InputError.at(path, number, "expected BED: a contig, a start and an end")
        start, end = (min(int(field), MAX_CONTIG) for field in fields[1:3])
        if end < start:
            raise InputError.at(path, number, "the end is before the start")
        intervals.append((fields[0], start, end))
    if not any(start < end for _, start, end in intervals):
        raise InputError(f"{path} has no interval that holds a base")
    return intervals


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as raw:
        try:
            with xopen(raw, "rt", encoding="utf-8-sig", errors="replace", threads=0) as text:
                yield from iter(partial(text.readline, MAX_BED_LINE + 1), "")
        except DAMAGE as error:
            raise InputError(f"{path} is cut off or damaged ({error})") from None


@dataclass(frozen=True, eq=False)
class Regions:
    """Merged intervals, sorted on one axis that holds every contig named."""

    contigs: Mapping[str, int]
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, intervals: Iterable[Interval]) -> "Regions":
        contigs: dict[str, int] = {}
        starts: list[int] = []
        ends: list[int] = []
        for contig, start, end in sorted(each for each in intervals if each[1] < each[2]):
            origin = contigs.setdefault(contig, len(contigs)) << _SHIFT
            if ends and origin + start <= ends[-1]:
                ends[-1] = max(ends[-1], origin + end)
            else:
                starts.append(origin + start)
                ends.append(origin + end)
        return cls(contigs, np.array(starts, np.int64), np.array(ends, np.int64))

    def __iter__(self) -> Iterator[Interval]:
        names = list(self.contigs)
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            contig, first = divmod(start, 1 << _SHIFT)
            yield names[contig], first, first + end - start

    def origins(self, contigs: Iterable[str]) -> Ints:
        """Where each contig starts on the axis; far below zero for one that was not named."""
        return np.array([self.contigs.get(name, -1) << _SHIFT for name in contigs], np.int64)

    def overlapping(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """For ranges on the axis: the first interval that each meets, and how many it does."""
        first = np.searchsorted(self.ends, start, "right")
        return first, np.searchsorted(self.starts, end) - first
