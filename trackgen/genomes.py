"""A folder of genomes, one FASTA or 2bit file for each species and named after it."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import py2bit
import pysam
from pysam.utils import SamtoolsError
from xopen import xopen

from trackgen.errors import InputError
from trackgen.jit import Bytes

FASTA_SUFFIXES = (".fa", ".fasta", ".fna", ".fas")
SUFFIXES = (
    ".2bit",
    *(a + b for a in FASTA_SUFFIXES for b in ("", ".gz", ".bgz", ".bz2", ".xz", ".zst")),
)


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

    @classmethod
    def open(cls, path: Path, scratch: Path) -> "Genome":
        """`scratch` is a path prefix for the copy and the index."""
        if path.suffix.lower() == ".2bit":
            return cls(path, path, None)
        plain, index = path, scratch.with_name(scratch.name + ".fai")
        with _blaming(path):
            if path.suffix.lower() not in FASTA_SUFFIXES:
                plain = scratch.with_name(scratch.name + ".fa")
                with xopen(path, "rb", threads=0) as source, plain.open("wb") as target:
                    shutil.copyfileobj(source, target)
            pysam.faidx(str(plain), "--fai-idx", str(index))
        return cls(path, plain, index)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Of each contig, in the file's order."""
        handle = _handle(self)
        return dict(
            zip(handle.references, handle.lengths, strict=True) if self.index else handle.chroms()
        )

    def fetch(self, contig: str, start: int, end: int) -> Bytes:
        handle = _handle(self)
        with _blaming(self.path):
            text = (handle.fetch if self.index else handle.sequence)(contig, start, end)
        return np.frombuffer(bytearray(text, "ascii", "replace"), np.uint8)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, RuntimeError, ValueError, SamtoolsError) as error:
        raise InputError(f"{path} cannot be read as a genome: {error}") from error


def _handle(genome: Genome) -> Any:
    return _open(genome, threading.get_ident())


@lru_cache(maxsize=256)
def _open(genome: Genome, thread: int) -> Any:
    """A handle has a position in its file, so threads do not share one."""
    with _blaming(genome.path):
        if genome.index:
            return pysam.FastaFile(str(genome.plain), str(genome.index))
        return py2bit.open(str(genome.plain), True)
