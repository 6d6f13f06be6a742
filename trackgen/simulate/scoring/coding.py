"""Stop codons and frameshifts in ancestors, in genes that are intact in every living species.

Such a gene was almost surely intact in the ancestors too, so this measures error on real data.
Every genome is read in the reference's frame, so one frameshift does not bring false stops.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

import numpy as np

from trackgen.dna import GAP_LETTER
from trackgen.formats.genes import Transcript
from trackgen.formats.table import edges_of, expand
from trackgen.jit import Bools, Bytes, Ints

# A longer jump in a genome's coordinates within an exon is a rearrangement, not an indel.
MAX_INDEL = 10_000

_STOPS = (b"TAA", b"TAG", b"TGA")
_MINUS_STOPS = (b"TTA", b"CTA", b"TCA")
_CONTIG_SPACING = 2**36


class Row(NamedTuple):
    """One `s` line of a MAF block."""

    genome: str
    contig: str
    start: int
    strand: str
    text: str


class Damage(NamedTuple):
    """A site that several transcripts share counts once."""

    codons: int
    stops: int
    frameshifts: int


NO_DAMAGE = Damage(0, 0, 0)


@dataclass(frozen=True)
class Survey:
    """How many transcripts or exons there are, and what each ancestor has of the intact ones."""

    aligned: int
    intact: int
    ancestors: dict[str, Damage]

    def __add__(self, other: "Survey") -> "Survey":
        ancestors = dict(self.ancestors)
        for name, damage in other.ancestors.items():
            ancestors[name] = Damage(*map(add, ancestors.get(name, NO_DAMAGE), damage))
        return Survey(self.aligned + other.aligned, self.intact + other.intact, ancestors)


class _Bases(NamedTuple):
    """One genome's bases, in the order of the reference."""

    letters: Bytes
    place: Ints  # consecutive where the genome's own bases are
    reference: Ints  # the position of the reference's base in this column, or else the last one
    aligned: Bools  # the reference has a base in this column


class _Sites(NamedTuple):
    exon: Ints
    place: Ints


class Frames:
    """The coding exons of one chromosome, cut to whole codons and without each last codon."""

    def __init__(self, transcripts: Sequence[Transcript]) -> None:
        rows = []
        for number, transcript in enumerate(transcripts):
            length = sum(end - start for start, end, _ in transcript.exons)
            kept = max((length - transcript.phase) // 3 - 1, 0) * 3
            offset = transcript.phase + kept - length if transcript.minus else -transcript.phase
            for start, end, _ in transcript.exons:
                low, high = max(start, start - offset), min(end, start - offset + kept)
                if low < high:
                    rows.append((number, low, high, offset + low - start))
                offset += end - start
        # `offset` counts the transcript's coding bases to the left of the exon.
        self.transcript, self.start, self.end, self.offset = np.array(rows, int).reshape(-1, 4).T
        self.minus = np.array([transcript.minus for transcript in transcripts])

    def read(self, bases: _Bases) -> tuple[_Sites, _Sites, _Sites]:
        """The codons that a genome has, the stops among them, and its frameshifts."""
        # Each exon runs from its first aligned base to its last.
        aligned = np.flatnonzero(bases.aligned)
        low, high = np.searchsorted(bases.reference[aligned], [self.start, self.end])
        present = np.flatnonzero(low < high)
        first = aligned[low[present]]
        which, offset = expand(aligned[high[present] - 1] + 1 - first)
        exon, index = present[which], first[which] + offset
        letters, place, position, is_aligned = (array[index] for array in bases)
        transcript = self.transcript[exon]

        # An inserted base carries on the frame of the aligned one before it.
        anchor = np.maximum.accumulate(np.arange(len(index)) * is_aligned)
        coding = (self.offset[exon] + position - self.start[exon] - place)[anchor] + place
        shift = np.diff(place - coding)
        same_exon = np.diff(exon) == 0
        shifted = same_exon & (shift % 3 != 0) & (np.abs(shift) <= MAX_INDEL)

        spliced = (np.diff(transcript) == 0) & (np.diff(coding) == 1)
        follows = np.where(same_exon, (np.diff(place) == 1) & (shift % 3 == 0), spliced)
        called = np.isin(letters, list(b"ACGT"))
        follows &= called[:-1] & called[1:]
        codon = np.flatnonzero((coding[:-2] % 3 == 0) & follows[:-1] & follows[1:])
        words = letters[codon[:, None] + np.arange(3)].view("S3").ravel()
        minus = self.minus[transcript[codon]]
        stop = codon[np.where(minus, np.isin(words, _MINUS_STOPS), np.isin(words, _STOPS))]

        def sites(at: Ints) -> _Sites:
            return _Sites(exon[at], place[at])

        return sites(codon), sites(stop), sites(np.flatnonzero(shifted))


def find_damage(
    frames: Frames, blocks: Iterable[Sequence[Row]], ancestors: Collection[str]
) -> tuple[Survey, Survey]:
    """By whole transcripts, and by single exons.

    Blocks ascend on the reference, whose row is first. Intact means that no species has a stop
    or a frameshift in what is aligned of it.
    """
    rows: dict[str, list[tuple[Row, Row]]] = defaultdict(list)
    for block in blocks:
        for row in block:
            rows[row.genome].append((row, block[0]))
    aligned, broken = np.zeros((2, len(frames.start)), bool)
    sites = {}
    for genome, pairs in rows.items():
        codons, stops, frameshifts = found = frames.read(_bases(pairs))
        if genome in ancestors:
            sites[genome] = found
        else:
            aligned[codons.exon] = broken[stops.exon] = broken[frameshifts.exon] = True

    def survey(unit: Ints) -> Survey:
        """`unit` says which exons stand or fall together."""
        intact = np.setdiff1d(unit[aligned], unit[broken])
        counted = np.isin(unit, intact)
        damage = {
            name: Damage(*(len(np.unique(each.place[counted[each.exon]])) for each in found))
            for name, found in sites.items()
        }
        return Survey(len(np.unique(unit[aligned])), len(intact), damage)

    exons = np.unique([frames.start, frames.end], axis=1, return_inverse=True)[1]
    return survey(frames.transcript), survey(exons)


def _bases(pairs: list[tuple[Row, Row]]) -> _Bases:
    own, reference = zip(*pairs, strict=True)
    edges = edges_of(np.array([len(row.text) for row in own]))
    contigs: dict[tuple[str, str], int] = {}
    origins = [
        contigs.setdefault((r.contig, r.strand), len(contigs)) * _CONTIG_SPACING for r in own
    ]

    def laid_out(rows: Sequence[Row], origins: list[int] | int) -> tuple[Bytes, Ints]:
        letters = np.frombuffer("".join(row.text for row in rows).upper().encode(), np.uint8)
        count = edges_of(letters != GAP_LETTER)
        starts = np.array([row.start for row in rows]) + origins
        return letters, count[1:] - 1 + (starts - count[edges[:-1]]).repeat(np.diff(edges))

    (letters, place), (theirs, position) = laid_out(own, origins), laid_out(reference, 0)
    has = letters != GAP_LETTER
    return _Bases(letters[has], place[has], position[has], theirs[has] != GAP_LETTER)
