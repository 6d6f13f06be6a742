"""`trackgen cluster`"""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trackgen.cli.progress import progress_bar


def cluster(
    inputs: Annotated[
        list[Path],
        Argument(
            metavar="FASTA...|MAF...",
            help="One FASTA for each species, named after it; or self and pairwise alignments.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", help="A new or empty folder for the hub.")],
    tree: Annotated[
        Path | None, Option(help="Rooted Newick species tree. Default: estimate one.")
    ] = None,
    genes: Annotated[
        Path | None, Option(help="GFF3, GTF or genePred: write a tree for each gene family.")
    ] = None,
    identity: Annotated[
        float, Option(min=50, max=100, help="Leave out alignments below this percent identity.")
    ] = 70,
    min_length: Annotated[
        int, Option(min=100, help="Report events with this many bases outside repeats.")
    ] = 200,
    samples: Annotated[int, Option(min=1, max=100_000, help="Histories to sample.")] = 100,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same hub.")] = 1,
    force: Annotated[
        bool, Option("--force", help="Replace a hub that trackgen made, once the new one is whole.")
    ] = False,
    threads: Annotated[int | None, Option(min=1, help="Default: all cores.")] = None,
) -> None:
    """Reconstruct the duplications, deletions and speciations of a gene cluster, as a hub."""
    arguments = dict(locals())
    from trackgen.pipeline.cluster import run as library

    with progress_bar() as progress:
        built = library.cluster(**arguments, progress=progress)
    history, counts = built.history, Counter(event.type for event in built.history.events)
    found = ", ".join(f"{n} {kind}{'s' * (n != 1)}" for kind, n in counts.most_common())
    lines = [
        *built.notes,
        f"The best history has {found or 'no events'}.",
        f"Effective sample size: {history.effective_size:.1f} of {history.samples}.",
        f"Wrote the hub to {built.folder}, with the events in cluster/events.tsv",
        f"To open it here: trackgen serve {shlex.quote(str(built.folder))}",
    ]
    typer.echo("\n".join(lines), err=True)
