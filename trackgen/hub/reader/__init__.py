"""Reads a finished hub: `trackgen.open_hub`. Only its standard files and index.json are used."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgen.alignment.species import listing, near_matches
from trackgen.errors import InputError
from trackgen.hub.index import NAME, Index
from trackgen.hub.reader.events import ABSENT, TYPES, Events, Kinds, read_events
from trackgen.hub.reader.files import Files
from trackgen.hub.reader.selection import Coordinates, Region, Selection
from trackgen.hub.reader.source import CONFIDENT, Source
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Bytes, Floats32, Records
from trackgen.trees import parse_tree


class Ancestor:
    """One reconstructed genome.

    A region is a contig, a browser's range such as "chr1:101-200", a BED file, or one or a list of
    tuples such as ("chr1", 100, 200). It is on the reference, unless `coordinates` is "ancestor"
    or only the ancestor has its contigs. The results for several intervals are joined.
    """

    def __init__(self, source: Source) -> None:
        self.source, self.name = source, source.name

    @property
    def contigs(self) -> dict[str, int]:
        """The lengths of the ancestor's own contigs."""
        return _contigs(self.source.own)

    def sequence(
        self, region: Region, *, coordinates: Coordinates | None = None, min_confidence: int = 0
    ) -> str:
        """With what the reference has lost since, and without what it has gained."""
        parts = self.source.chunks(self._select(region, coordinates))
        return _text(self.source.bases(part, min_confidence) for part in parts)

    def confidence(self, region: Region, *, coordinates: Coordinates | None = None) -> Bytes:
        """The Phred value of each base of `sequence`."""
        return self._by_base(self.source.confidence, region, coordinates)

    def posteriors(self, region: Region, *, coordinates: Coordinates | None = None) -> Floats32:
        """For each base of `sequence`, a row with the probabilities of A, C, G and T."""
        return self._by_base(self.source.posteriors, region, coordinates).T

    def aligned(self, region: Region, *, min_confidence: int = CONFIDENT) -> str:
        """One of Ensembl's characters for each base of a region of the reference."""
        chunks = self._select(region, "reference").spans.chunks()
        return _text(self.source.ensembl(part, min_confidence) for _, part in chunks)

    def aligned_confidence(self, region: Region) -> Floats32:
        """The Phred value at each character of `aligned`; NaN where the ancestor has no base."""
        spans = self._select(region, "reference").spans
        return self.source.confidence_on(self.source.reference, spans)

    def events(
        self,
        region: Region,
        *,
        coordinates: Coordinates | None = None,
        kinds: Kinds = "all",
        min_confidence: int = 0,
    ) -> Records:
        """Those on the branches below the ancestor, with the columns of `convert --to tsv`."""
        selection = self._select(region, coordinates)
        batches = read_events(self.source, selection, kinds, min_confidence)
        events = Events(*np.hstack([np.empty((len(Events._fields), 0), np.int64), *batches]))
        contig, start = selection.on.assembly.local(events.start)
        columns: dict[str, NDArray[Any]] = {
            "chrom": np.array(selection.on.assembly.contigs, object)[contig],
            "start": start,
            "end": start + events.end - events.start,
            "type": np.array(TYPES, object)[events.type],
            "branch": np.array(self.source.branches, object)[events.branch],
            "length": events.length,
            "confidence": events.confidence,
            "from": np.where(events.old == ABSENT, 0, events.old).astype(np.uint32).view("U1"),
            "to": np.where(events.new == ABSENT, 0, events.new).astype(np.uint32).view("U1"),
            "cpg": events.cpg == ord("1"),
        }
        fields = [(name, column.dtype) for name, column in columns.items()]
        return np.asarray(np.rec.fromarrays(columns.values(), fields))

    def _select(self, region: Region, coordinates: Coordinates | None) -> Selection:
        selection = self.source.select(region, coordinates)
        if selection.lacking:
            raise InputError(f"{selection.on.genome.name} has no {listing(selection.lacking, 5)}")
        return selection

    def _by_base(
        self, read: Callable[[Spans], NDArray[Any]], region: Region, where: Coordinates | None
    ) -> NDArray[Any]:
        parts = [self.source.own.whole[:0], *self.source.chunks(self._select(region, where))]
        return np.concatenate([read(part) for part in parts], axis=-1)


class Hub(ExitStack):
    """Files open as they are needed; `close` or a `with` block closes them."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.index = folder, Index.read(folder)
        self.reference = self.index.reference
        self.ancestors = [each.name for each in self.index.assemblies if each.role == "ancestor"]
        self._genomes = {
            genome.name: self.enter_context(Files(folder, self.index, genome))
            for genome in self.index.assemblies
        }

    @property
    def contigs(self) -> dict[str, int]:
        """The lengths of the reference's contigs."""
        return _contigs(self._genomes[self.reference]) if self.reference else {}

    def ancestor(self, name: str | None = None) -> Ancestor:
        """By its name or its folder's, or `a+b` for the common ancestor of some species. No name
        is needed if the hub has only one."""
        names = {self._genomes[each].genome.folder: each for each in self.ancestors}
        names |= {each: each for each in self.ancestors}
        known = f"{self.folder} has the ancestors {listing(self.ancestors, 50) or '(none)'}"
        if name is None:
            if len(self.ancestors) != 1:
                raise InputError(f"choose one with --ancestor: {known}")
            name = self.ancestors[0]
        if name not in names and "+" in name and self.index.tree:
            name = self._common_ancestor(name.split("+"), self.index.tree)
        if name not in names:
            raise InputError(
                f"there is no ancestor {name}{near_matches(name, self.ancestors)}: {known}. "
                "`trackgen build --ancestors` chooses them"
            )
        return Ancestor(Source(self.index, self._genomes, names[name]))

    def _common_ancestor(self, names: list[str], newick: str) -> str:
        tree = parse_tree(newick, str(self.folder / NAME))
        for name in map(str.strip, names):
            if name not in tree.number:
                raise InputError(f"the hub's tree has no {name}{near_matches(name, tree.names)}")
        return tree.names[tree.common_ancestor(tree.number[name.strip()] for name in names)]


def open_hub(folder: str | PathLike[str]) -> Hub:
    """Open the result of `trackgen build`, to read sequence, confidence and events from it."""
    return Hub(Path(folder))


def _contigs(genome: Files) -> dict[str, int]:
    return dict(zip(genome.assembly.contigs, genome.assembly.sizes.tolist(), strict=True))


def _text(parts: Iterable[Bytes]) -> str:
    return b"".join(part.data for part in parts).decode()
