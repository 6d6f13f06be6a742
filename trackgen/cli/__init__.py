"""The `trackgen` command: parse, call the library, print.

Each command has its own module, and imports the library inside its function so that
`--help` stays quick.
"""

import gc
import logging
import os
import signal
import sys

import typer

from trackgen.cli.build import build, fit
from trackgen.cli.check import check
from trackgen.cli.cluster import cluster
from trackgen.cli.convert import convert
from trackgen.cli.evaluate import evaluate
from trackgen.cli.hub import hub
from trackgen.cli.index import index
from trackgen.cli.serve import serve
from trackgen.cli.simulate import simulate
from trackgen.errors import InputError

app = typer.Typer(
    help="Ancestral genomes from a genome alignment, as a UCSC and IGV track hub.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(build)
app.command()(cluster)
app.command()(convert)
app.command()(serve)
app.command()(check)
app.command()(hub)
app.command()(fit)
app.command()(index)
app.command()(simulate)
app.command()(evaluate)


@app.callback()
def _group() -> None:
    pass


def main() -> None:
    # Our matrices are tiny, and idle BLAS threads spin on the cores that shards need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    logging.getLogger("trackgen").addHandler(logging.StreamHandler())
    logging.getLogger("trackgen").setLevel(logging.INFO)
    # A scheduler's stop, or a closed terminal, clears up as Ctrl-C does.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_DFL:  # not under nohup
            signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    try:
        app()
    except InputError as error:
        sys.exit(f"trackgen: {error}")
    except OSError as error:
        about = f"{error.filename}: " if error.filename else ""
        sys.exit(f"trackgen: {about}{error.strerror or error}")
    except MemoryError:
        sys.exit("trackgen: out of memory")
    finally:
        gc.freeze()  # or Python goes through them all on its way out
