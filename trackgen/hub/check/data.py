"""Data files against each other: all must agree on each assembly's contigs and bases."""

import gzip
import heapq
import re
import zlib
from pathlib import Path

import py2bit
import pyBigWig
import pysam

from trackgen.hub.check.inspection import Inspection, Sizes
from trackgen.hub.index import Genome, HubFile, find_file

_COMPARED_CONTIGS = 1000  # py2bit searches its whole list of contigs for each request
_CHUNK = 1 << 22
_AS_2BIT = bytes(letter if letter in b"ACGT" else ord("N") for letter in bytes(range(256)).upper())
_SIZE = re.compile(r"([^\t]+)\t([0-9]{1,18})\s")
_CHAIN = re.compile(rb"^chain \S+ (\S+) (\d+) \S \d+ \d+ (\S+) (\d+) ", re.MULTILINE)


def check_data(inspection: Inspection) -> None:
    index = inspection.index
    files = index.files_by_assembly()
    for genome in index.assemblies:
        _check_sequence(inspection, genome, files[genome.folder])
    folders = {genome.name: genome.folder for genome in index.assemblies}
    for file in index.files:
        if file.format in ("bigWig", "bigBed"):
            check_bbi(inspection, file.path, file.format, file.assembly)
        elif file.format == "chain" and inspection.readable(file.path):
            goal = folders.get(file.about[-1], "") if file.about else ""
            _check_chains(inspection, file.path, (file.assembly, goal))


def check_bbi(inspection: Inspection, path: str, format: str, folder: str) -> str | None:
    """Returns its autoSql schema, empty if it has none, or None if the file is unreadable."""
    if not inspection.readable(path, format):
        return None
    if (path, folder) in inspection.schemas:
        return inspection.schemas[path, folder]
    try:
        with pyBigWig.open(str(inspection.hub / path)) as bbi:
            inspection.compare(path, bbi.chroms(), folder)
            schema: bytes = (format == "bigBed" and bbi.SQL()) or b""
    except RuntimeError:
        inspection.condemn(path, f"is a damaged {format} file")
        return None
    return inspection.schemas.setdefault((path, folder), schema.decode(errors="replace"))


def check_twobit(inspection: Inspection, path: str, folder: str) -> bool:
    if not inspection.readable(path, "2bit"):
        return False
    try:
        with py2bit.open(str(inspection.hub / path)) as sequence:
            contigs = sequence.chroms()
    except RuntimeError:
        inspection.condemn(path, "is a damaged 2bit file")
        return False
    return inspection.compare(path, contigs, folder, whole=True)


def read_sizes(inspection: Inspection, path: str) -> Sizes | None:
    """From a chrom.sizes or a .fai."""
    if not inspection.readable(path):
        return None
    sizes = {}
    with (inspection.hub / path).open(encoding="utf-8", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not (match := _SIZE.match(line)):
                inspection.condemn(path, f"line {number} is not a contig and its size")
                return None
            sizes[match[1]] = int(match[2])
    return sizes


def _check_sequence(inspection: Inspection, genome: Genome, files: list[HubFile]) -> None:
    listed, twobit, fasta, fai = (find_file(files, f) for f in ("sizes", "2bit", "fasta", "fai"))
    if not listed:
        inspection.report("index.json", f"lists no chrom.sizes for {genome.folder}")
    if not listed or (sizes := read_sizes(inspection, listed.path)) is None:
        return
    inspection.sizes[genome.folder] = sizes
    if (len(sizes), sum(sizes.values())) != (genome.contigs, genome.size):
        inspection.report(
            listed.path,
            f"has {sum(sizes.values()):,} bases in {len(sizes):,} contigs, and index.json says "
            f"{genome.size:,} in {genome.contigs:,}",
        )
    packed = twobit and check_twobit(inspection, twobit.path, genome.folder)
    if not fai or (indexed := read_sizes(inspection, fai.path)) is None:
        return
    agrees = inspection.compare(fai.path, indexed, genome.folder, whole=True)
    if twobit and packed and agrees and fasta and inspection.readable(fasta.path):
        hub = inspection.hub
        try:
            if where := _first_difference(
                hub / fasta.path, hub / fai.path, hub / twobit.path, sizes
            ):
                inspection.report(fasta.path, f"differs from {twobit.path} in {where}")
        except (OSError, ValueError, RuntimeError):
            inspection.report(fasta.path, f"cannot be compared with {twobit.path}: one is damaged")


def _first_difference(fasta: Path, fai: Path, twobit: Path, sizes: Sizes) -> str | None:
    with (
        pysam.FastaFile(str(fasta), filepath_index=str(fai)) as plain,
        py2bit.open(str(twobit)) as packed,
    ):
        for name in heapq.nlargest(_COMPARED_CONTIGS, sizes, key=sizes.__getitem__):
            for start in range(0, sizes[name], _CHUNK):
                end = min(start + _CHUNK, sizes[name])
                letters = plain.fetch(name, start, end).encode().translate(_AS_2BIT)
                if letters != packed.sequence(name, start, end).encode():
                    return f"{name}:{start + 1}-{end}"
    return None


def _check_chains(inspection: Inspection, path: str, folders: tuple[str, str]) -> None:
    headers: dict[tuple[bytes, ...], None] = {}
    try:
        with gzip.open(inspection.hub / path) as handle:
            while chunk := handle.read(_CHUNK) + handle.readline():
                headers |= dict.fromkeys(_CHAIN.findall(chunk))
    except (OSError, EOFError, zlib.error):
        inspection.condemn(path, "is truncated, or is not a gzip file")
        return
    if not headers:
        inspection.report(path, "has no chains")
    for column, folder in zip((0, 2), folders, strict=True):
        contigs = {h[column].decode(errors="replace"): int(h[column + 1]) for h in headers}
        inspection.compare(path, contigs, folder)
