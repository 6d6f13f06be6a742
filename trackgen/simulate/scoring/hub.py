"""A hub's contents in the forms that scoring takes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.fields import text_of
from trackgen.hub.index import NAME
from trackgen.hub.reader import Hub
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Bytes, Ints
from trackgen.names import safe_names
from trackgen.simulate.scoring.bases import Genome
from trackgen.simulate.scoring.coding import Row
from trackgen.simulate.scoring.events import Indel
from trackgen.trees import parse_tree


class ScoredHub(Hub):
    """Genomes go by their names in the tree."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if not self.ancestors or not self.index.tree:
            raise InputError(f"{folder} holds no ancestors to evaluate")
        self.tree = parse_tree(self.index.tree, str(folder / NAME))
        self._names = dict(zip(safe_names(self.tree.names), self.tree.names, strict=True))
        self._names |= {each.id: each.name for each in self.index.assemblies}

    def has(self, kind: str) -> bool:
        return any(file.kind == kind for file in self.index.files)

    def genome(self, ancestor: str) -> Genome:
        own = self._genomes[ancestor]
        return Genome(own.assembly.contigs, own.whole.edges, own.bases(own.whole))

    def confidence(self, ancestor: str) -> Bytes | None:
        source = self.ancestor(ancestor).source
        return source.confidence(source.own.whole) if self.has("confidence") else None

    def indels(self, ancestor: str) -> Iterator[tuple[Indel, int]]:
        """Those of the branches that meet there, each with its end, as positions in `genome`."""
        own = self._genomes[ancestor]
        rows = own.rows("indels.bb", own.whole)
        # Linear coordinates skip a position after each contig.
        starts, ends = (np.array(rows[:2]) - own.assembly.contig_of(rows.start)).tolist()
        for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
            kind, branch, length = text_of(rows.rest, row).split("\t")[6:9]
            yield Indel(self._names.get(branch, branch), kind, int(length), start), end

    def blocks(self, contig: str, starts: Ints, ends: Ints) -> Iterator[list[Row]]:
        """Those of the alignment that touch these intervals of the reference."""
        source = self.ancestor(self.ancestors[0]).source
        source.require("alignment")
        assembly = source.reference.assembly
        origin = assembly.offsets[assembly.contigs.index(contig)]
        found = source.reference.rows("alignment.bb", Spans.forward(origin + starts, origin + ends))
        return (self._rows(text_of(found.rest, block)) for block in range(len(found.start)))

    def _rows(self, block: str) -> list[Row]:
        rows: list[Row] = []
        for line in block.split(";"):
            if line.startswith("s "):
                _, source, start, _, strand, _, text = line.split()
                # Only the reference, which is first, may have a dot in its name.
                genome = self._names.get(source.partition(".")[0]) if rows else self.reference
                rows.append(Row(genome or source, source, int(start), strand, text))
        return rows
