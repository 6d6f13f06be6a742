"""`trackgen index`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from trackgen.cli.progress import progress_bar


def index(
    alignments: Annotated[
        list[Path], Argument(metavar="MAF...", help="Alignments, plain or compressed by bgzip.")
    ],
) -> None:
    """Index alignments, so that --region reads only what it needs."""
    from trackgen.pipeline import index as library

    for alignment in alignments:
        with progress_bar() as progress:
            written = library.index(alignment, progress=progress)
        typer.echo(f"Wrote {written}", err=True)
