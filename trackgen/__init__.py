"""Ancestral genomes from a genome alignment, as a UCSC and IGV track hub."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trackgen.errors import InputError as InputError

if TYPE_CHECKING:
    from trackgen.hub.check import check_hub as check_hub
    from trackgen.hub.convert import convert as convert
    from trackgen.hub.reader import open_hub as open_hub
    from trackgen.hub.rewrite import rewrite_hub as rewrite_hub
    from trackgen.hub.serve import serve_hub as serve_hub
    from trackgen.pipeline.build import build as build
    from trackgen.pipeline.cluster.run import cluster as cluster
    from trackgen.pipeline.fit import fit as fit
    from trackgen.pipeline.index import index as index
    from trackgen.simulate.scoring.evaluate import evaluate as evaluate
    from trackgen.simulate.scoring.evaluate import evaluate_genes as evaluate_genes

__version__ = "0.1.0"

# Imported on first use, so that the command line starts quickly.
_PUBLIC = {
    "build": "trackgen.pipeline.build",
    "cluster": "trackgen.pipeline.cluster.run",
    "fit": "trackgen.pipeline.fit",
    "index": "trackgen.pipeline.index",
    "open_hub": "trackgen.hub.reader",
    "convert": "trackgen.hub.convert",
    "check_hub": "trackgen.hub.check",
    "rewrite_hub": "trackgen.hub.rewrite",
    "serve_hub": "trackgen.hub.serve",
    "evaluate": "trackgen.simulate.scoring.evaluate",
    "evaluate_genes": "trackgen.simulate.scoring.evaluate",
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'trackgen' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
