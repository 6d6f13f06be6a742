"""One ancestor of a hub, in the format that the next tool reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from trackgen.alignment.species import listing
from trackgen.ancestors.confidence import MAX_PHRED
from trackgen.errors import InputError
from trackgen.formats.table import group_edges
from trackgen.hub.convert import events as event_formats
from trackgen.hub.convert import maf, pairwise, sequence
from trackgen.hub.convert.output import STDOUT, file_name, staged_file, staged_files, write_text
from trackgen.hub.convert.request import Request, Writer
from trackgen.hub.convert.vcf import annotate_vcf
from trackgen.hub.reader import open_hub
from trackgen.hub.reader.events import Kinds
from trackgen.hub.reader.selection import Coordinates, Region, Selection
from trackgen.hub.reader.source import CONFIDENT


@dataclass(frozen=True)
class Format:
    write: Writer | None  # a VCF is not made but annotated
    suffix: str
    needs: tuple[str, ...] = ()  # kinds of track, whatever the options
    whole: Coordinates | None = None  # whose contigs it has, if there is no region
    reference_only: bool = False
    min_confidence: int = 0


FORMATS = {
    "aligned-fasta": Format(
        sequence.aligned_fasta,
        ".fa",
        ("chains", "confidence"),
        reference_only=True,
        min_confidence=CONFIDENT,
    ),
    "vcf": Format(None, ".vcf", ("chains", "confidence"), reference_only=True),
    "fasta": Format(sequence.fasta, ".fa", whole="ancestor"),
    "probs": Format(sequence.probs, ".probs", ("posteriors",), whole="ancestor"),
    "bedgraph": Format(sequence.bedgraph, ".bedGraph", ("confidence",)),
    "bed": Format(event_formats.bed, ".bed"),
    "tsv": Format(event_formats.tsv, ".tsv"),
    "maf": Format(maf.maf, ".maf", ("alignment",), reference_only=True),
    "chain": Format(pairwise.chain, ".chain", ("chains",)),
    "paf": Format(pairwise.paf, ".paf", ("chains",)),
}


def convert(
    hub: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    to: str,
    ancestor: str | None = None,
    region: Region | None = None,
    coordinates: Coordinates | None = None,
    min_confidence: int | None = None,
    events: Kinds = "all",
    vcf: str | PathLike[str] | None = None,
    split: bool = False,
    force: bool = False,
) -> list[str]:
    """Write a file, or standard output. Arguments are those of `trackgen convert`.

    Returns notes for the user. Raises InputError for bad input, and leaves `output` as it was.
    """
    path = STDOUT if output is None else Path(output)
    if problem := misuse(to, path, coordinates, min_confidence, events, vcf is not None, split):
        raise InputError(problem)
    form = FORMATS[to]
    threshold = form.min_confidence if min_confidence is None else min_confidence
    if form.reference_only:
        coordinates = "reference"
    elif region is None:
        coordinates = coordinates or form.whole
    with open_hub(hub) as opened:
        source = opened.ancestor(ancestor).source
        source.require(*dict.fromkeys([*form.needs, *["confidence"] * (threshold > 0)]))
        request = Request(source, source.select(region, coordinates), threshold, events)
        notes = _notes(request.selection)
        if form.write is None:
            with staged_file(path, force) as stage:
                notes += annotate_vcf(request, Path(vcf or ""), stage, region is None)
        elif split:
            parts = {file_name(name, form.suffix): part for name, part in _split(request.selection)}
            with staged_files(path, list(parts), force) as stage:
                for name, part in parts.items():
                    write_text(stage / name, form.write(replace(request, selection=part)))
        else:
            with staged_file(path, force) as stage:
                write_text(stage, form.write(request))
    return notes


def misuse(
    to: str,
    output: Path | None,
    coordinates: Coordinates | None,
    min_confidence: int | None,
    events: Kinds,
    has_vcf: bool,
    split: bool,
) -> str | None:
    """What is wrong with options that do not go together."""
    if to not in FORMATS:
        return f"no format is called {to}; choose from {', '.join(FORMATS)}"
    problems = {
        "--to vcf and --vcf FILE go together": has_vcf != (to == "vcf"),
        "--split needs -o FOLDER": split and output in (None, STDOUT),
        "a VCF cannot be split: use --region for each chromosome": split and has_vcf,
        "--events goes with bed and tsv": events != "all" and to not in ("bed", "tsv"),
        f"{to} is always on the reference": coordinates == "ancestor"
        and FORMATS[to].reference_only,
        f"confidence runs from 0 to {MAX_PHRED}": not 0 <= (min_confidence or 0) <= MAX_PHRED,
    }
    return next((problem for problem, found in problems.items() if found), None)


def _notes(selection: Selection) -> list[str]:
    genome, lacking = selection.on.genome.name, listing(selection.lacking, 5)
    return [f"Left out the region's intervals on {lacking}, which {genome} lacks."] * bool(lacking)


def _split(selection: Selection) -> Iterator[tuple[str, Selection]]:
    contig = selection.on.assembly.contig_of(selection.spans.start)
    order = np.argsort(contig, kind="stable")
    for rows in np.split(order, group_edges(contig[order])[1:-1]):
        name = selection.on.assembly.contigs[contig[rows[0]]]
        yield name, Selection(selection.on, selection.spans[rows])
