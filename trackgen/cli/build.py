"""`trackgen build` and `trackgen fit`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from trackgen.cli.progress import progress_bar
from trackgen.errors import InputError

if TYPE_CHECKING:
    from trackgen.pipeline.build import Built

Alignments = Annotated[
    list[Path],
    Argument(metavar="MAF...", help="Alignments, compressed or not; - for standard input."),
]
TreeFile = Annotated[
    Path | None, Option(help="Newick species tree. Default: the model's, or the MAF header's.")
]
Reference = Annotated[
    str | None, Option(help="The species whose coordinates to follow. Default: the first row's.")
]
Region = Annotated[
    str | None, Option(help="Part of the reference: CHROM, CHROM:START-END or a BED file.")
]
Rename = Annotated[
    Path | None,
    Option(help="Two columns: a name in the MAF, and its name in the tree or - to drop it."),
]
Outgroup = Annotated[str | None, Option(help="Root the tree on this species, or on a clade a+b.")]
Strict = Annotated[
    bool, Option("--strict", help="Stop at a row whose size or strand is wrong, not count it.")
]
SubstitutionModel = Annotated[Literal["HKY85", "REV"], Option(help="The model to fit.")]
RateCategories = Annotated[
    int, Option(min=1, help="Fit this many gamma-distributed rates across sites.")
]
Threads = Annotated[int | None, Option(min=1, help="Default: all cores.")]


def build(
    alignments: Alignments,
    output: Annotated[Path, Option("--output", "-o", help="A new or empty folder for the hub.")],
    tree: TreeFile = None,
    reference: Reference = None,
    ancestors: Annotated[
        str,
        Option(help="lineage (the reference's), all, or names with commas; a+b is their ancestor."),
    ] = "lineage",
    model: Annotated[
        Path | None, Option(help="A PHAST .mod file. Default: fit one to the alignment.")
    ] = None,
    tracks: Annotated[
        str,
        Option(
            help="Kinds with commas: fasta, confidence, indels, substitutions, chains, age, "
            "alignment and rearrangements make up default; posteriors is extra. fasta alone is "
            "fastest."
        ),
    ] = "default",
    region: Region = None,
    genomes: Annotated[
        Path | None, Option(help="A folder of FASTA or 2bit files, named by species.")
    ] = None,
    refine: Annotated[
        bool | None,
        Option(
            "--refine/--no-refine",
            help="Recover what the MAF lacks from the genomes, and realign. Slower, and more "
            "accurate. Default: on with --genomes.",
            show_default=False,
        ),
    ] = None,
    clusters: Annotated[
        list[Path] | None,
        Option(
            metavar="HUB",
            help="A hub from `trackgen cluster`, whose orthologs replace the MAF's in its region. "
            "Repeat it for several.",
        ),
    ] = None,
    rename: Rename = None,
    outgroup: Outgroup = None,
    strict: Strict = False,
    indels: Annotated[
        Literal["probabilistic", "greedy"], Option(help="greedy is the method of Blanchette et al.")
    ] = "probabilistic",
    order: Annotated[
        Literal["inferred", "reference"],
        Option(help="reference leaves the reference's rearrangements in every ancestor."),
    ] = "inferred",
    substitution_model: SubstitutionModel = "HKY85",
    rate_categories: RateCategories = 1,
    cpg: Annotated[
        float | None,
        Option(min=1, help="How much faster CpG transitions are; 1 is off. Default: fitted."),
    ] = None,
    shard_width: Annotated[
        int | None, Option(min=1, help="Columns in one unit of work. Default: by the tree's size.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace a hub that trackgen made, once the new one is whole.")
    ] = False,
    threads: Threads = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="A Dask scheduler whose workers see these files."),
    ] = None,
) -> None:
    """Reconstruct ancestral genomes and write them as a track hub."""
    arguments = dict(locals())
    from trackgen.pipeline import build as library

    with progress_bar() as progress:
        built = library.build(**arguments, progress=progress)
    typer.echo("\n".join(_summary(built)), err=True)


def _summary(built: "Built") -> list[str]:
    ancestors = [genome for genome in built.index.assemblies if genome.role == "ancestor"]
    bases, count = sum(genome.size for genome in ancestors), len(ancestors)
    return [
        *built.notes,
        *(f"{each.count:,} {each.description}" for each in built.index.skipped.values()),
        *(f"{each.count:,} {each.description}" for each in built.index.refined.values()),
        f"Wrote {count} ancestor{'s' * (count != 1)}, {bases:,} bases in all, to {built.folder}",
        f"To open it here:    trackgen serve {shlex.quote(str(built.folder))}",
        "To open it at UCSC: put the folder on a web server and load its hub.txt",
    ]


def fit(
    alignments: Alignments,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .mod file to write. Default: standard output."),
    ] = None,
    tree: TreeFile = None,
    reference: Reference = None,
    region: Region = None,
    rename: Rename = None,
    outgroup: Outgroup = None,
    strict: Strict = False,
    substitution_model: SubstitutionModel = "HKY85",
    rate_categories: RateCategories = 1,
    force: Annotated[bool, Option("--force", help="Replace the output file.")] = False,
    threads: Threads = None,
) -> None:
    """Fit branch lengths and a substitution model, and write a PHAST .mod file."""
    arguments = {key: value for key, value in locals().items() if key not in ("output", "force")}
    from trackgen.pipeline import fit as library

    if output and output.is_file() and output.stat().st_size and not force:
        raise InputError(f"{output} exists: --force would replace it")
    with progress_bar() as progress:
        fitted = library.fit(**arguments, progress=progress)
    for note in fitted.notes:
        typer.echo(note, err=True)
    if output:
        output.write_text(fitted.mod, "utf-8")
    else:
        typer.echo(fitted.mod, nl=False)
