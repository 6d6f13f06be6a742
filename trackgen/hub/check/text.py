"""hub.txt, genomes.txt and each one-file hub, against the index and the data."""

import re

from trackgen.hub.check.data import check_twobit, read_sizes
from trackgen.hub.check.inspection import Inspection
from trackgen.hub.check.stanzas import Record, read_records
from trackgen.hub.check.tracks import check_tracks
from trackgen.hub.index import HubFile


def check_text(inspection: Inspection) -> None:
    index = inspection.index
    files = index.files_by_assembly()
    head = _head(inspection, "hub.txt", read_records(inspection, "hub.txt", ["hub"]), "genomesFile")
    if head and (path := head.file("genomesFile")):
        genomes = read_records(inspection, path, ["genome"])
        folders = {genome.id: genome.folder for genome in index.assemblies}
        hosted = {genome.id for genome in index.assemblies if genome.hosted}
        for name in sorted(folders.keys() - {genome.name for genome in genomes}):
            inspection.report(path, f"lacks the assembly {name}")
        for genome in genomes:
            folder = folders.get(genome.name, "")  # empty if its owner added it
            genome.require("trackDb")
            groups = _check_genome(genome, folder, bool(folder) and genome.name not in hosted)
            if track_db := genome.file("trackDb"):
                tracks = read_records(inspection, track_db, ["track"])
                check_tracks(tracks, folder, groups)
                _check_complete(inspection, track_db, tracks, files[folder] if folder else [])
    for assembly in index.assemblies:
        _check_one_file(inspection, assembly.folder, files[assembly.folder])


def _check_one_file(inspection: Inspection, folder: str, files: list[HubFile]) -> None:
    path = f"{folder}/hub.txt"
    records = read_records(inspection, path, ["hub", "genome", "track"])
    if not _head(inspection, path, records, "useOneFile"):
        return
    if [record.kind for record in records[1:]] != ["genome"] + ["track"] * (len(records) - 2):
        inspection.report(path, "must have one genome stanza, between the hub's and the tracks'")
        return
    check_tracks(records[2:], folder, _check_genome(records[1], folder, is_own=True))
    _check_complete(inspection, path, records[2:], files)


def _head(inspection: Inspection, path: str, records: list[Record], needs: str) -> Record | None:
    if not records or records[0].kind != "hub":
        if inspection.readable(path):
            inspection.report(path, "does not start with a hub stanza")
        return None
    records[0].require(f"hub shortLabel longLabel email {needs}")
    records[0].file("descriptionUrl")
    return records[0]


def _check_genome(genome: Record, folder: str, is_own: bool) -> set[str] | None:
    """Returns its groups, or None if UCSC may have others."""
    inspection = genome.inspection
    if is_own:
        genome.require("twoBitPath organism defaultPos htmlPath description scientificName")
    genome.file("htmlPath")
    if path := genome.file("twoBitPath"):
        check_twobit(inspection, path, folder)
    if (path := genome.file("chromSizes")) and (sizes := read_sizes(inspection, path)) is not None:
        inspection.compare(path, sizes, folder, whole=True)
    if (position := genome.settings.get("defaultPos")) and folder in inspection.sizes:
        match = re.fullmatch(r"(.+):(\d[\d,]{0,20})-(\d[\d,]{0,20})", position)
        first, last = (int(n.replace(",", "")) for n in match.groups()[1:]) if match else (0, 0)
        if not match or not 0 < first <= last <= inspection.sizes[folder].get(match[1], 0):
            genome.report("defaultPos", f"defaultPos {position} is not a place in {folder}")
    groups = read_records(inspection, genome.file("groups"), ["name"])
    return {group.name for group in groups} if is_own else None


def _check_complete(
    inspection: Inspection, path: str, tracks: list[Record], files: list[HubFile]
) -> None:
    by_name = {track.name: track for track in tracks}
    for file in files:
        if not file.stanza:
            continue
        if not (track := by_name.get(file.stanza.name)):
            inspection.report(path, f"lacks the track {file.stanza.name}")
            continue
        for setting, wanted in {"bigDataUrl": file.path, **file.stanza.companions}.items():
            track.require(setting)
            if (found := track.file(setting)) and found != wanted:
                track.report(setting, f"{setting} names {found}, but index.json says {wanted}")
