"""`trackgen hub`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

HubFolder = Annotated[Path, Argument(metavar="HUB", help="A folder that trackgen made.")]


def hub(
    folder: HubFolder,
    short_label: Annotated[
        str | None, Option(help="The hub's name in menus, which show 17 characters.")
    ] = None,
    long_label: Annotated[
        str | None, Option(help="Its title; browsers show 76 characters.")
    ] = None,
    email: Annotated[str | None, Option(help="Whom to ask about the hub.")] = None,
    url: Annotated[
        str | None, Option(help="The folder's public address, for links that open UCSC.")
    ] = None,
    igv_js: Annotated[
        str | None,
        Option(
            metavar="FILE|URL",
            help="The igv.min.js for the front page. A file is copied into the hub.",
        ),
    ] = None,
) -> None:
    """Rewrite a hub's text and pages from its index.json, without recomputing.

    Settings are kept for next time, and '' restores a default. Edits made by hand to the hub's
    text are replaced.
    """
    from trackgen.hub.rewrite import rewrite_hub

    index = rewrite_hub(
        folder, short_label=short_label, long_label=long_label, email=email, url=url, igv_js=igv_js
    )
    typer.echo(f"Rewrote the text and pages of {folder}", err=True)
    if index.labels.url:
        typer.echo(f"Once it is uploaded, give UCSC {index.labels.url}hub.txt", err=True)
