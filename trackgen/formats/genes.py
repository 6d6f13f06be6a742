"""The coding parts of transcripts, from GFF3, GTF, older GFF, or genePred."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from xopen import xopen

from trackgen.errors import InputError
from trackgen.formats.maf_stream import DAMAGE

MAX_LINE = 1_000_000
MAX_POSITION = 2**40

_STRANDS = ("+", "-")
_ATTRIBUTE = re.compile(r"""(?:^|;)\s*(\w+)(?:=|\s+)("[^"]*"|[^;]*)""")
# What ties the parts of a transcript together, best first: GFF3, GTF, JGI, then last resorts.
_TRANSCRIPT_KEYS = ("Parent", "transcript_id", "proteinId", "transcriptId", "ID", "name", "gene_id")


@dataclass
class Transcript:
    name: str
    chrom: str
    minus: bool
    # Coding exons, ascending: zero-based start, end, and bases to skip to reach a whole codon.
    exons: list[tuple[int, int, int]] = field(default_factory=list)

    @property
    def phase(self) -> int:
        return self.exons[-1 if self.minus else 0][2]


def read_genes(path: Path) -> list[Transcript]:
    """Transcripts with no coding part are left out."""
    transcripts: dict[tuple[str, str, bool], Transcript] = {}
    coding = []
    for number, fields in _rows(path):
        try:
            if len(fields) >= 8 and fields[6] in ("+", "-", ".", "?") and fields[3] not in _STRANDS:
                for part in _gff(fields):
                    whole = transcripts.setdefault((part.name, part.chrom, part.minus), part)
                    if whole is part:
                        coding.append(part)
                    else:
                        whole.exons += part.exons
            elif (transcript := _gene_pred(fields)).exons:
                coding.append(transcript)
        except ValueError as error:
            raise InputError.at(path, number, str(error)) from None
    if not coding:
        raise InputError(f"{path}: no coding sequence (CDS) in this annotation")
    for transcript in coding:
        transcript.exons = sorted(set(transcript.exons))
    return coding


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    number = 0
    with xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0) as handle:
        try:
            while (line := handle.readline(MAX_LINE)) and not line.startswith(("##FASTA", ">")):
                number += 1
                if len(line) == MAX_LINE:
                    raise InputError.at(path, number, f"over {MAX_LINE:,} characters in a line")
                if line.strip() and not line.lstrip().startswith(("#", "track ", "browser ")):
                    yield number, [text.strip() for text in line.strip().split("\t")]
        except DAMAGE as error:
            raise InputError.at(path, number + 1, f"the file is damaged ({error})") from None


def _gff(fields: list[str]) -> Iterator[Transcript]:
    """One exon, for each transcript that it belongs to."""
    chrom, _, kind, start, end, _, strand, phase, group = [*fields, ""][:9]
    if kind.upper() != "CDS":
        return
    if strand not in _STRANDS or phase not in ("0", "1", "2", "."):
        raise ValueError(f"a CDS has the strand {strand!r} and the phase {phase[:20]!r}")
    if not 0 < _position(start) <= _position(end):
        raise ValueError(f"a CDS cannot run from {start} to {end}")
    if not group.strip("."):
        raise ValueError("this CDS names no transcript")
    attributes = {key: value.strip('" ') for key, value in _ATTRIBUTE.findall(group)}
    key = next((key for key in _TRANSCRIPT_KEYS if attributes.get(key)), "")
    value = attributes.get(key, group)
    exon = (_position(start) - 1, _position(end), 0 if phase == "." else int(phase))
    for name in value.split(",") if key == "Parent" else [value]:
        yield Transcript(unquote(name), unquote(chrom), strand == "-", [exon])


def _gene_pred(fields: list[str]) -> Transcript:
    if len(fields) > 3 and fields[3] in _STRANDS:
        fields = fields[1:]  # a bin, or refFlat's gene name
    if len(fields) < 10 or fields[2] not in _STRANDS:
        raise ValueError("not GFF, GTF or genePred, with tabs between the columns")
    name, chrom, strand, _, _, cds_start, cds_end, count, starts, ends = fields[:10]
    lists = [text.strip('",').split(",") for text in (starts, ends, *fields[14:15])]
    if any(len(values) != _position(count) for values in lists[:2]):
        raise ValueError(f"expected the starts and ends of {count} exons")
    frames = dict(enumerate(lists[2])) if len(lists) > 2 else {}
    transcript = Transcript(name, chrom, strand == "-")
    for exon, (start, end) in enumerate(zip(*lists[:2], strict=True)):
        low = max(_position(start), _position(cds_start))
        high = min(_position(end), _position(cds_end))
        if low < high:
            transcript.exons.append((low, high, {"1": 2, "2": 1}.get(frames.get(exon, ""), 0)))
    return transcript


def _position(text: str) -> int:
    if not text.strip().isdecimal() or len(text) > 20 or int(text) > MAX_POSITION:
        raise ValueError(f"{text[:40]!r} is not a position")
    return int(text)
