"""A folder of genomes, one FASTA or 2bit file for each species and named after it."""

import os
import re
import struct
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import pysam
from pysam.utils import SamtoolsError
from xopen import xopen

from trackgen.errors import InputError
from trackgen.formats.bgzf import HEADER_SIZE, is_bgzf
from trackgen.formats.maf import MAX_CONTIG, MAX_NAME
from trackgen.formats.maf_stream import CHUNK, DAMAGE
from trackgen.formats.twobit_reader import TwoBitReader
from trackgen.jit import Bytes

FASTA_SUFFIXES = (".fa", ".fasta", ".fna", ".fas")
SUFFIXES = (
    ".2bit",
    *(a + b for a in FASTA_SUFFIXES for b in ("", ".gz", ".bgz", ".bz2", ".xz", ".zst")),
)


_TITLE = re.compile(rb">(?<![^\n]>)")  # a > that starts a line


def species_of(path: Path) -> str | None:
    """The species that a genome file is named after; None for any other file."""
    suffix = next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)
    return path.name[: -len(suffix)] if suffix else None


def find_genomes(folder: Path) -> dict[str, Path]:
    """By species. Of several files for one, the 2bit or the uncompressed one is taken."""
    if not folder.is_dir():
        raise InputError(f"--genomes: {folder} is not a folder")
    paths = sorted(
        folder.iterdir(), key=lambda path: (path.suffix != ".2bit", len(path.name), path)
    )
    return {name: path for path in reversed(paths) if (name := species_of(path))}


@dataclass(frozen=True)
class Genome:
    """Random access to one genome. Nothing is written beside the user's file."""

    path: Path  # as the user gave it
    plain: Path  # the same, or an uncompressed copy
    index: Path | None  # of a FASTA
    # Handles are cached by genome, and a path may hold another file in the next build.
    opening: bytes = field(default_factory=lambda: os.urandom(8))

    @classmethod
    def open(cls, path: Path, scratch: Path) -> "Genome":
        """`scratch` is a path prefix for the index, and for a copy if the file needs one."""
        if path.suffix.lower() == ".2bit":
            return cls(path, path, None)
        plain, index = _beside(scratch, ".fa"), _beside(scratch, ".fa.fai")
        with path.open("rb") as handle:
            start = handle.read(HEADER_SIZE)
        pysam.set_verbosity(0)
        if start.startswith(b">") or is_bgzf(start):
            plain.symlink_to(path.absolute())
            if _borrow_indexes(path, plain, (".fai", ".gzi") if is_bgzf(start) else (".fai",)):
                return cls(path, plain, index)
            with suppress(SamtoolsError):  # its lines are uneven, or the copy will say what else
                pysam.faidx(str(plain))
                return cls(path, plain, index)
            plain.unlink()
        with plain.open("wb") as target, index.open("wb") as table:
            _copy_fasta(path, target, table)
        return cls(path, plain, index)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Of each contig that has any base, in the file's order."""
        handle = _handle(self)
        with _blaming(self.path):
            listed = (
                zip(handle.references, handle.lengths, strict=True)
                if self.index
                else handle.sizes.items()
            )
            sizes = {name: size for name, size in listed if size}
        if not sizes:
            raise InputError(f"{self.path} has no sequence. Is it empty, or do lines end in CR?")
        if max(sizes.values()) > MAX_CONTIG:
            raise InputError(f"{self.path}: a contig is over the limit of {MAX_CONTIG:,} bases")
        return sizes

    def fetch(self, contig: str, start: int, end: int) -> Bytes:
        handle = _handle(self)
        with _blaming(self.path):
            found = handle.fetch(contig, start, end)
            bases = np.frombuffer(bytearray(found, "ascii"), np.uint8) if self.index else found
            if len(bases) != min(end, self.sizes[contig]) - start:
                raise ValueError(f"{contig} is cut short")
        return bases


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _borrow_indexes(path: Path, link: Path, suffixes: tuple[str, ...]) -> bool:
    """Link to samtools' indexes, if the user has them and the FASTA has not changed since."""
    theirs = [_beside(path, suffix) for suffix in suffixes]
    if not all(each.is_file() and each.stat().st_mtime > path.stat().st_mtime for each in theirs):
        return False
    for each in theirs:
        _beside(link, each.suffix).symlink_to(each.absolute())
    return True


def _copy_fasta(path: Path, target: IO[bytes], table: IO[bytes]) -> None:
    """Writes the bases alone, and an index that reads them as lines with no ends."""
    starts: dict[bytes, int] = {}
    for part in _parts(path):
        for number, record in enumerate(_TITLE.split(part)):
            if number:
                title, _, record = record.partition(b"\n")
                name = b"".join(title.split()[:1])
                if name in starts or not 0 < len(name) <= MAX_NAME:
                    raise InputError(
                        f"{path}: each contig needs a name of its own, of up to {MAX_NAME} bytes, "
                        f"unlike {name[:40].decode(errors='replace')!r}"
                    )
                starts[name] = target.tell()
            if target.write(record.translate(None, b" \t\r\n")) and not starts:
                raise InputError(f"{path} is not FASTA: it does not start with '>'")
    for name, (start, end) in zip(starts, pairwise([*starts.values(), target.tell()]), strict=True):
        table.write(b"%s\t%d\t%d\t%d\t%d\n" % (name, end - start, start, CHUNK, CHUNK))


def _parts(path: Path) -> Iterator[bytes]:
    """No part ends inside a title."""
    with _blaming(path), xopen(path, "rb", threads=0) as source:
        while part := source.read(CHUNK) + source.readline(CHUNK):
            yield part.removeprefix(BOM_UTF8)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, ValueError, struct.error) as error:
        raise InputError(f"{path} cannot be read as a genome: {error}") from error


def _handle(genome: Genome) -> Any:
    """A FASTA's handle has a position in its file, so threads and forks do not share one."""
    return _open(genome, (os.getpid(), threading.get_ident()) if genome.index else None)


@lru_cache(maxsize=256)
def _open(genome: Genome, owner: tuple[int, int] | None) -> Any:
    with _blaming(genome.path):
        return pysam.FastaFile(str(genome.plain)) if genome.index else TwoBitReader(genome.plain)
