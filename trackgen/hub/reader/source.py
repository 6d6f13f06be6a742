"""All that a hub says of one ancestor, as arrays. The Python API and `convert` both read this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.dna import GAP_LETTER, LOWER_CASE
from trackgen.errors import InputError
from trackgen.hub.index import Index
from trackgen.hub.reader.files import Files
from trackgen.hub.reader.lift import Lift
from trackgen.hub.reader.selection import Coordinates, Region, Selection, select
from trackgen.hub.reader.spans import Spans, copy_spans, covered
from trackgen.jit import Bytes, Floats32, Ints
from trackgen.tracks import DEFAULT
from trackgen.trees import parse_tree

CONFIDENT = 20  # Phred; less is lower case in Ensembl's characters
UNKNOWN, NO_COVERAGE = b"N."

_ROWS_TIMES_BASES = 1 << 23  # held at once of a track that has data for every node


@dataclass(frozen=True, eq=False)
class Source:
    index: Index
    genomes: Mapping[str, Files]  # by name in the tree
    name: str

    @property
    def own(self) -> Files:
        return self.genomes[self.name]

    @property
    def reference(self) -> Files:
        if self.index.reference is None:
            raise InputError("this hub has no reference: use the ancestor's own coordinates")
        return self.genomes[self.index.reference]

    @cached_property
    def branches(self) -> list[str]:
        """Those directly below the ancestor, as the filters of its event tracks name them."""
        own = self.own.genome.folder
        stanzas = (file.stanza for file in self.index.files if file.assembly == own)
        lists = (stanza.settings.get("filterValues.branch", "") for stanza in stanzas if stanza)
        return sorted({name for each in lists for name in each.split(",")} - {"", own})

    @cached_property
    def window(self) -> int:
        """How many bases to read at once of events, or of the alignment."""
        return max(_ROWS_TIMES_BASES // len(parse_tree(self.index.tree or "")), 1)

    def require(self, *kinds: str) -> None:
        # A kind that was built has no file if it had nothing to show.
        built = {*self.index.options.get("tracks", ()), *(file.kind for file in self.index.files)}
        if lacking := [kind for kind in kinds if kind not in built]:
            tracks = ",".join(["default", *(kind for kind in kinds if kind not in DEFAULT)])
            raise InputError(
                f"this needs the hub's {' and '.join(lacking)}, which it was built without: "
                f"build it again with --tracks {tracks}"
            )

    def select(self, region: Region | None, coordinates: Coordinates | None) -> Selection:
        """By default on the reference, unless only the ancestor has the region's contigs."""
        if coordinates not in (None, "reference", "ancestor"):
            raise InputError(f"coordinates are reference or ancestor, not {coordinates}")
        if coordinates == "reference":
            return select(region, [self.reference])
        if coordinates == "ancestor" or self.index.reference is None:
            return select(region, [self.own])
        return select(region, [self.reference, self.own])

    def lift(self, target: Files) -> Lift:
        """From the reference to the ancestor, or from the ancestor to the reference."""
        self.require("chains")
        return Lift(target, self.reference if target is self.own else self.own)

    def pieces(self, selection: Selection) -> Iterator[tuple[Ints, Spans]]:
        """The ancestor's own spans that make up the selected ones, and which each belongs to."""
        if selection.on is self.own:
            return iter([(np.arange(len(selection.spans)), selection.spans)])
        return self.lift(self.reference).descent(selection.spans)

    def chunks(self, selection: Selection) -> Iterator[Spans]:
        """The same, a bounded number of bases at a time."""
        return (part for _, pieces in self.pieces(selection) for _, part in pieces.chunks())

    def bases(self, spans: Spans, min_confidence: int = 0) -> Bytes:
        """Of the ancestor's own spans, like the next two. Less confident bases become N."""
        bases = self.own.bases(spans)
        if min_confidence:
            bases[self.confidence(spans) < min_confidence] = UNKNOWN
        return bases

    def confidence(self, spans: Spans) -> Bytes:
        return np.fmax(self.confidence_on(self.own, spans), 0).astype(np.uint8)

    def posteriors(self, spans: Spans) -> Floats32:
        """By [base of ACGT, position]."""
        self.require("posteriors")
        values = np.stack([self.own.values(f"posteriors.{base}.bw", spans) for base in "ACGT"])
        if spans.reverse.any():
            return np.where(spans.reverse.repeat(spans.sizes), values[::-1], values)
        return values

    def confidence_on(self, genome: Files, spans: Spans) -> Floats32:
        """At positions of the ancestor or the reference; NaN where the ancestor has no base."""
        self.require("confidence")
        prefix = "" if genome is self.own else f"{self.own.genome.folder}."
        return genome.values(f"{prefix}confidence.bw", spans)

    def aligned(self, spans: Spans) -> Bytes:
        """At each position of the reference: the ancestor's base in upper case, `-` if the
        ancestor lacked it, or `.` if the alignment is silent."""
        matches = self.lift(self.reference).matches(spans)
        gains = self.reference.rows(f"{self.own.genome.folder}.gains.bb", spans)
        span, _, gained = spans.overlaps(gains.start, gains.end)
        at = spans.offsets(span, gained.start)
        letters = np.full(spans.edges[-1], NO_COVERAGE, np.uint8)
        letters[covered(len(letters), at, at + gained.sizes)] = GAP_LETTER
        bases, edges = self.own.bases(matches.query) & (255 - LOWER_CASE), matches.query.edges
        at = spans.offsets(matches.span, matches.target.start)
        copy_spans(bases, Spans.forward(edges[:-1], edges[1:]), letters, at)
        return letters

    def ensembl(self, spans: Spans, min_confidence: int) -> Bytes:
        """`aligned`, with less confident bases in lower case."""
        self.require("chains", "confidence")
        letters = self.aligned(spans)
        doubtful = self.confidence_on(self.reference, spans) < min_confidence
        letters |= (doubtful & (letters != UNKNOWN)) * np.uint8(LOWER_CASE)
        return letters
