"""`trackgen convert`"""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

Format = Literal[
    "aligned-fasta", "vcf", "fasta", "probs", "bedgraph", "bed", "tsv", "maf", "chain", "paf"
]


def convert(
    hub: Annotated[Path, Argument(help="A folder that trackgen built.")],
    to: Annotated[
        Format,
        Option(
            case_sensitive=False,
            help="aligned-fasta is the ancestor in the reference's coordinates; vcf adds AA to "
            "--vcf; bedgraph has confidence; bed and tsv have events.",
        ),
    ],
    ancestor: Annotated[
        str | None,
        Option(help="Its name, or a+b for the ancestor of two species. Default: the only one."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Compressed if .gz or .bcf. Default: standard output."),
    ] = None,
    region: Annotated[
        str | None, Option(help="CHROM, CHROM:START-END or a BED file, on the reference.")
    ] = None,
    coordinates: Annotated[
        Literal["reference", "ancestor"] | None,
        Option(help="Whose positions the region and the output use. Default: the reference's."),
    ] = None,
    min_confidence: Annotated[
        int | None,
        Option(
            metavar="PHRED",
            help="Mask or leave out what is less sure, from 0 to 60. In aligned-fasta it is "
            "lower case, by default below 20.",
        ),
    ] = None,
    events: Annotated[
        Literal["all", "indels", "substitutions"], Option(help="For bed and tsv.")
    ] = "all",
    vcf: Annotated[
        Path | None, Option(help="The VCF or BCF to polarise; - for standard input.")
    ] = None,
    split: Annotated[
        bool, Option("--split", help="Write a file for each chromosome into the folder -o.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace the output.")] = False,
) -> None:
    """Write one ancestor as FASTA, VCF annotations, MAF, chains or tables."""
    arguments = dict(locals())
    from trackgen.hub import convert as library

    problem = library.misuse(to, output, coordinates, min_confidence, events, bool(vcf), split)
    if problem:
        raise typer.BadParameter(problem)
    try:
        notes = library.convert(**arguments)
    except BrokenPipeError:  # the reader has all that it wants, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    for note in notes:
        typer.echo(note, err=True)
