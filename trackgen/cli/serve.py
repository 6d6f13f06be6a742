"""`trackgen serve`"""

from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from trackgen.cli.hub import HubFolder


def serve(
    folder: HubFolder,
    host: Annotated[
        str, Option(help="The address to listen on; 0.0.0.0 lets other machines read the hub.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Serve a hub to your web browser and to IGV."""
    from trackgen.hub.serve import serve_hub

    def ready(url: str) -> None:
        typer.echo(f"Open {url} in a web browser. Ctrl-C stops the server.", err=True)

    with suppress(KeyboardInterrupt):
        serve_hub(folder, host, port, ready)
