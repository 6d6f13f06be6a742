"""index.html: one file that needs the network only for its embedded genome browser."""

import csv
import hashlib
from base64 import b64encode
from itertools import islice
from pathlib import Path
from urllib.parse import quote, urlencode

from trackgen.errors import InputError
from trackgen.hub.index import Genome, Index
from trackgen.hub.templates import render
from trackgen.hub.text import titles
from trackgen.hub.tree_layout import lay_out
from trackgen.trees import parse_tree

IGV_VERSION = "3.8.10"
IGV_URL = f"https://cdn.jsdelivr.net/npm/igv@{IGV_VERSION}/dist/igv.min.js"
IGV_INTEGRITY = "sha384-b/GRD1DJ3Dgldpe6xYBLC9PzuduzTcS8Mm+lklLhsxW/fSCZgZnEyZib80jgh1li"

_BRANCHES = "branches.tsv"
_COUNTS = ("substitutions", "insertions", "inserted_bases", "deletions", "deleted_bases")
_TABLE_ROWS = 50
_MAIN_DOWNLOADS = {"fasta": "FASTA", "2bit": "2bit"}


def front_page(hub: Path, index: Index) -> str:
    script, files = render("index.js"), index.files_by_assembly()
    has_branches = any(file.path == _BRANCHES for file in index.files)
    return render(
        "index.html",
        index=index,
        title=titles(index)[1],
        files=files,
        folders={genome.name: genome.folder for genome in index.assemblies},
        main_downloads=_MAIN_DOWNLOADS,
        nodes=lay_out(parse_tree(index.tree, "index.json's tree")) if index.tree else [],
        branches=_branches(hub / _BRANCHES) if has_branches else {},
        tables=[(table, _rows(hub / table.path, _TABLE_ROWS + 2)) for table in index.tables],
        table_rows=_TABLE_ROWS,
        links={genome.folder: _links(genome, index.labels.url) for genome in index.assemblies},
        igv_js=index.labels.igv_js or IGV_URL,
        igv_integrity="" if index.labels.igv_js else IGV_INTEGRITY,
        style=render("index.css"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _rows(path: Path, limit: int | None = None) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as handle:
        try:
            return list(islice(csv.reader(handle, delimiter="\t"), limit))
        except csv.Error as error:
            raise InputError(f"{path} is damaged: {error}") from None


def _branches(path: Path) -> dict[str, dict[str, int]]:
    """By name: the counts, and whether their direction is known."""
    try:
        header, *rows = _rows(path)
        records = [dict(zip(header, row, strict=True)) for row in rows]
        return {
            record["branch"]: {key: int(record[key]) for key in _COUNTS}
            | {"known": record["direction"] == "known"}
            for record in records
        }
    except (ValueError, KeyError):
        raise InputError(f"{path} is not as trackgen wrote it") from None


def _links(genome: Genome, public: str) -> dict[str, dict[str, str]]:
    """Each is a start that the address of a hub file completes: here if the hub's public address
    is known, and otherwise in the page's script."""
    key = "db" if genome.hosted and not genome.name.startswith("GC") else "genome"
    query = urlencode({key: genome.id, "position": genome.position})
    starts = {
        "UCSC": (f"https://genome.ucsc.edu/cgi-bin/hgTracks?{query}&hubUrl=", "hub.txt"),
        "IGV desktop": ("http://localhost:60151/load?genome=", f"{genome.folder}/hub.txt"),
    }
    return {
        name: {"href": start + quote(public + path, safe="")}
        if public
        else {"data-start": start, "data-path": path}
        for name, (start, path) in starts.items()
    }
