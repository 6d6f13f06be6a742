"""The parts of a hub that scoring reads."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyBigWig

from trackgen.errors import InputError
from trackgen.hub.index import NAME, Index
from trackgen.jit import Bytes
from trackgen.names import safe_names
from trackgen.simulate.scoring.bases import Genome
from trackgen.simulate.scoring.calibration import TOP
from trackgen.simulate.scoring.coding import Row
from trackgen.simulate.scoring.events import Indel
from trackgen.simulate.scoring.truth import read_fasta
from trackgen.trees import parse_tree


class ScoredHub:
    """Genomes go by their names in the tree."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._index = folder, Index.read(folder)
        self.ancestors = [each.name for each in self._index.assemblies if each.role == "ancestor"]
        if not self.ancestors or not self._index.tree:
            raise InputError(f"{folder} holds no ancestors to evaluate")
        self.tree = parse_tree(self._index.tree, str(folder / NAME))
        self._folders = {each.name: each.folder for each in self._index.assemblies}
        self._names = dict(zip(safe_names(self.tree.names), self.tree.names, strict=True))
        self._names |= {each.id: each.name for each in self._index.assemblies}

    def _file(self, genome: str | None, name: str) -> Path | None:
        path = f"{self._folders.get(genome or '')}/{name}"
        return self.folder / path if any(f.path == path for f in self._index.files) else None

    def has(self, kind: str) -> bool:
        return any(file.kind == kind for file in self._index.files)

    def sequence(self, ancestor: str) -> Genome:
        if not self.has("fasta"):
            raise InputError(f"{self.folder} has no sequences: build it with the fasta track")
        path = self._file(ancestor, f"{self._folders[ancestor]}.fa")
        return Genome.of(read_fasta(path) if path else {})

    def confidence(self, ancestor: str, genome: Genome) -> Bytes | None:
        if not (path := self._file(ancestor, "confidence.bw")):
            return None
        phred = np.zeros(len(genome.bases), np.uint8)
        with _open(path) as track:
            for contig, size in track.chroms().items():
                values = np.nan_to_num(track.values(contig, 0, size))
                phred[genome.starts[contig] :][:size] = values.clip(0, TOP)
        return phred

    def indels(self, ancestor: str, genome: Genome) -> Iterator[tuple[Indel, int]]:
        """Those of the branches that meet there, each with its end, as positions in `genome`."""
        if not (path := self._file(ancestor, "indels.bb")):
            return
        with _open(path) as track:
            for contig, size in track.chroms().items():
                offset = genome.starts[contig]
                for start, end, rest in track.entries(contig, 0, size) or ():
                    kind, branch, length = rest.split("\t")[6:9]
                    name = self._names.get(branch, branch)
                    yield Indel(name, kind, int(length), offset + start), offset + end

    @contextmanager
    def alignment(self) -> Iterator[Any]:
        """The bigMaf on the reference, whose entries `rows` reads."""
        if not (path := self._file(self._index.reference, "alignment.bb")):
            raise InputError(f"{self.folder} has no alignment: build it with the alignment track")
        with _open(path) as track:
            yield track

    def rows(self, block: str) -> list[Row]:
        rows: list[Row] = []
        for line in block.split(";"):
            if line.startswith("s "):
                _, source, start, _, strand, _, text = line.split()
                # Only the reference, which is first, may have a dot in its name.
                genome = (
                    self._names.get(source.partition(".")[0]) if rows else self._index.reference
                )
                rows.append(Row(genome or source, source, int(start), strand, text))
        return rows


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    try:
        with closing(pyBigWig.open(str(path.resolve()))) as track:
            yield track
    except (RuntimeError, KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}): run `trackgen check`") from None
