"""`trackgen check`"""

import typer

from trackgen.cli.hub import HubFolder
from trackgen.errors import InputError


def check(folder: HubFolder) -> None:
    """Verify a hub's files against its index.json and against each other."""
    from trackgen.hub.check import check_hub

    problems = check_hub(folder)
    if problems:
        raise InputError("\n  ".join([f"{folder} fails its check:", *map(str, problems)]))
    typer.echo(f"{folder} is sound", err=True)
