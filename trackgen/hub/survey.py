"""What the index says of the data files, read from them once: sizes, checksums, and for each
assembly its mean confidence and an opening view. Only the checksums read a whole file."""

import struct
from bisect import bisect_left
from dataclasses import replace
from pathlib import Path

import py2bit
import pyBigWig

from trackgen.formats.checksum import checksum
from trackgen.hub.index import Genome, HubFile, find_file
from trackgen.tracks.base import DataFile

VIEW = 600  # bases: few enough for browsers to draw the sequence
_ENOUGH = 20  # events in a view; the densest places are more likely to be misaligned
_SEARCHED = 100_000  # bases

Place = tuple[str, int, int]  # a contig, its size, and a position on it


def measure(hub: Path, file: DataFile) -> HubFile:
    """Tracks come measured by their workers, so that no one machine reads the whole hub."""
    if isinstance(file, HubFile):
        return file
    path = hub / file.path
    return HubFile(**vars(file), size=path.stat().st_size, crc32=checksum(path))


def survey(hub: Path, genome: Genome, files: list[HubFile]) -> Genome:
    hub, place = hub.absolute(), None
    if genome.role == "leaf":
        return genome
    if genome.role == "ancestor" and (confidence := find_file(files, "bigWig", "confidence")):
        with pyBigWig.open(str(hub / confidence.path)) as values:
            header = values.header()
        genome = replace(genome, confidence=round(header["sumData"] / header["nBasesCovered"], 1))
    if events := find_file(files, "bigBed", "indels"):
        place = _among_events(hub / events.path)
    elif sequence := find_file(files, "2bit"):
        place = _in_known_sequence(hub / sequence.path)
    if not place:
        return genome
    contig, size, middle = place
    start = max(0, min(middle - VIEW // 2, size - VIEW))
    return replace(genome, position=f"{contig}:{start + 1}-{min(start + VIEW, size)}")


def _among_events(path: Path) -> Place | None:
    number, first = _middle_section(path)
    with pyBigWig.open(str(path)) as events:
        contig, size = list(events.chroms().items())[number]
        if not size:
            return None
        low, high = max(first - 1, 0), min(first + _SEARCHED, size)
        rows = events.entries(contig, low, high, withString=False) or []
    starts = sorted(start for start, _ in rows if start >= first) or [first]
    ends = [bisect_left(starts, start + VIEW * 9 // 10) for start in starts]
    best = max(range(len(starts)), key=lambda i: min(ends[i] - i, _ENOUGH))
    return contig, size, (starts[best] + starts[ends[best] - 1]) // 2


def _middle_section(path: Path) -> tuple[int, int]:
    """The contig number and start of a section in the middle of a bigBed's index.

    pyBigWig cannot say where the rows are without reading them all.
    """
    with path.open("rb") as handle:
        (index_at,) = struct.unpack("<24xQ", handle.read(32))
        node, is_leaf = index_at + 48, False
        while not is_leaf:
            handle.seek(node)
            is_leaf, count = struct.unpack("<?xH", handle.read(4))
            handle.seek(node + 4 + (count - 1) // 2 * (32 if is_leaf else 24))
            contig, start, node = struct.unpack("<2I8xQ", handle.read(24))
    return contig, start


def _in_known_sequence(path: Path) -> Place | None:
    """The middle of the longest stretch without N, on the longest contig that has one."""
    with py2bit.open(str(path)) as sequence:
        for contig, size in sorted(sequence.chroms().items(), key=lambda item: -item[1]):
            edges = [0, *(edge for run in sequence.hardMaskedBlocks(contig) for edge in run), size]
            stretches = zip(edges[::2], edges[1::2], strict=True)
            start, end = max(stretches, key=lambda stretch: stretch[1] - stretch[0])
            if end > start:
                return contig, size, (start + end) // 2
    return None
