"""The last step of making a hub: index.json, hub text and pages, around the data files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from isal.isal_zlib import crc32

from trackgen.hub.index import NAME, TEXT_KIND, HubFile, Index
from trackgen.hub.text import hub_text
from trackgen.tracks.base import DataFile


def write_hub(hub: Path, index: Index, files: Iterable[DataFile]) -> Index:
    """Finishes a folder that holds `files`, and returns `index` with all files filled in.

    hub.txt is written last, so that an unfinished folder is no hub.
    """
    index = replace(index, files=[_measured(hub, file) for file in files])
    texts = hub_text(index)
    listed = [HubFile(path, TEXT_KIND, Path(path).suffix[1:], "") for path in [NAME, *texts]]
    index = replace(index, files=[*index.files, *listed])
    (hub / NAME).write_bytes(index.to_json())
    for path in sorted(texts, key=lambda path: path == "hub.txt"):
        (hub / path).write_text(texts[path], "utf-8")
    return index


def _measured(hub: Path, file: DataFile) -> HubFile:
    path = hub / file.path
    return HubFile(**vars(file), size=path.stat().st_size, crc32=checksum(path))


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb", buffering=0) as handle:
        while chunk := handle.read(1 << 18):
            value = crc32(chunk, value)
    return value
