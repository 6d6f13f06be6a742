"""The last step of making a hub: index.json, hub text and pages, around the data files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from trackgen.hub.front_page import front_page
from trackgen.hub.index import NAME, TEXT_KIND, HubFile, Index
from trackgen.hub.survey import measure, survey
from trackgen.hub.text import hub_text
from trackgen.tracks.base import DataFile


def write_hub(hub: Path, index: Index, files: Iterable[DataFile]) -> Index:
    """Finishes a folder that holds `files`, and returns `index` with all files filled in.

    hub.txt is written last, so that an unfinished folder is no hub.
    """
    index = replace(index, files=[measure(hub, file) for file in files])
    own = index.files_by_assembly()
    index = replace(index, assemblies=[survey(hub, g, own[g.folder]) for g in index.assemblies])
    index, contents = render_hub(hub, index)
    for genome in index.assemblies:
        (hub / genome.folder).mkdir(exist_ok=True)
    for path, content in contents.items():
        (hub / path).write_bytes(content)
    return index


def render_hub(hub: Path, index: Index) -> tuple[Index, dict[str, bytes]]:
    """The index with its text files listed afresh, and their contents in the order of writing."""
    index = replace(index, files=[file for file in index.files if file.kind != TEXT_KIND])
    texts = {"index.html": front_page(hub, index), **dict(hub_text(index))}
    listed = [HubFile(path, TEXT_KIND, path.rpartition(".")[2], "") for path in [NAME, *texts]]
    index = replace(index, files=[*index.files, *listed])
    return index, {NAME: index.to_json()} | {path: text.encode() for path, text in texts.items()}
