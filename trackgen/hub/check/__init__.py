"""Verifies a hub: its files against index.json, its data files against each other, and its text
against the data. UCSC's hubCheck reads the text and opens the tracks, but compares little."""

from os import PathLike
from pathlib import Path

from trackgen.formats.checksum import checksum
from trackgen.hub.check.data import check_data
from trackgen.hub.check.inspection import Inspection, Problem
from trackgen.hub.check.text import check_text
from trackgen.hub.index import Index

__all__ = ["Problem", "check_hub"]


def check_hub(hub: str | PathLike[str]) -> list[Problem]:
    """All that is wrong with a hub. Raises InputError if index.json cannot be read."""
    inspection = Inspection(Path(hub).resolve(), Index.read(Path(hub)))
    _check_listed(inspection)
    check_data(inspection)
    check_text(inspection)
    return list(inspection.problems)


def _check_listed(inspection: Inspection) -> None:
    for file in inspection.index.files:
        path = inspection.hub / file.path
        if not inspection.readable(file.path) or file.size is None:
            continue
        if (size := path.stat().st_size) != file.size:
            cause = "is truncated or was replaced" if size < file.size else "was changed"
            cause += f": it has {size:,} bytes, and index.json says {file.size:,}"
            inspection.condemn(file.path, cause)
        elif file.crc32 not in (None, checksum(path)):
            inspection.condemn(file.path, "was changed: its checksum is not that in index.json")
