"""Ancestral genomes from a genome alignment, as a UCSC and IGV track hub."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trackgen.errors import InputError as InputError

if TYPE_CHECKING:
    from trackgen.pipeline.build import build as build
    from trackgen.pipeline.fit import fit as fit

__version__ = "0.1.0"

# Imported on first use, so that the command line starts quickly.
_PUBLIC = {
    "build": "trackgen.pipeline.build",
    "fit": "trackgen.pipeline.fit",
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'trackgen' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
