"""One assembly's track stanzas against the data files that they name."""

import re

from trackgen.hub.check.data import check_bbi
from trackgen.hub.check.stanzas import Record
from trackgen.hub.text import MAX_OPEN

_VISIBILITIES = ("hide", "dense", "squish", "pack", "full")
_OTHER_TYPES = """bigGenePred bigPsl bigNarrowPeak bigBarChart bigLolly bigRmsk bigDbSnp bigMethyl
    bam cram vcfTabix vcfPhasedTrio hic halSnake longTabix"""

# By type and setting: the fields that follow chrom, chromStart and chromEnd.
_SCHEMAS = {
    "bigChain": {
        "bigDataUrl": "name score strand tSize qName qSize qStart qEnd chainScore",
        "linkDataUrl": "name qStart",
    },
    "bigMaf": {"bigDataUrl": "mafBlock", "summary": "src score leftStatus rightStatus"},
    "bigInteract": {
        "bigDataUrl": """name score value exp color sourceChrom sourceStart sourceEnd sourceName
            sourceStrand targetChrom targetStart targetEnd targetName targetStrand"""
    },
}
_FIELD_LISTS = ("labelFields", "defaultLabelFields", "searchIndex", "mouseOverField")


def check_tracks(tracks: list[Record], folder: str, groups: set[str] | None) -> None:
    """`groups` are those that the stanzas may use; None for any."""
    for setting in ("track", "shortLabel", "longLabel"):
        seen = set()
        for track in tracks:
            if (value := track.settings.get(setting)) and value in seen:
                track.report(setting, f"two tracks have the {setting} {value!r}")
            seen.add(value)
    opened = [track for track in tracks if track.settings.get("visibility", "hide") != "hide"]
    if len(opened) > MAX_OPEN:
        cause = f"{len(opened)} tracks are open at first, more than {MAX_OPEN}"
        opened[MAX_OPEN].report("visibility", cause)
    for track in tracks:
        if not re.fullmatch(r"[A-Za-z]\w*", track.name, re.ASCII):
            track.report("track", f"{track.name!r} cannot name a track")
        if (visibility := track.settings.get("visibility", "hide")) not in _VISIBILITIES:
            track.report("visibility", f"{visibility!r} is not a visibility")
        if groups is not None and track.settings.get("group", "") not in {"", *groups}:
            track.report("group", f"the group {track.settings['group']} is not defined")
        track.require("shortLabel longLabel")
        track.file("html")
        if not track.settings.keys() & {"superTrack", "compositeTrack", "container", "view"}:
            track.require("type bigDataUrl")
            _check_files(track, folder)


def _check_files(track: Record, folder: str) -> None:
    kind, *arguments = track.settings.get("type", "").split() or ["bigBed"]
    if kind in _OTHER_TYPES.split():
        track.file("bigDataUrl")
    elif kind == "bigWig":
        _fields(track, "bigDataUrl", kind, folder)
    elif kind == "bigBed":
        if fields := _fields(track, "bigDataUrl", kind, folder):
            _check_field_names(track, fields)
            if arguments and arguments[0].isdecimal() and float(arguments[0]) > len(fields):
                track.report("type", f"the file has {len(fields)} fields, not {arguments[0]}")
    elif kind in _SCHEMAS:
        if kind == "bigChain":
            track.require("linkDataUrl")
        for setting, wanted in _SCHEMAS[kind].items():
            fields = _fields(track, setting, "bigBed", folder)
            if fields is not None and fields[3:] != wanted.split():
                cause = f"{track.settings[setting]} lacks the schema of a {kind}'s {setting}"
                track.report(setting, cause)
    else:
        track.report("type", f"{kind!r} is not a type of track")


def _fields(track: Record, setting: str, format: str, folder: str) -> list[str] | None:
    path = track.file(setting)
    schema = check_bbi(track.inspection, path, format, folder) if path else None
    return None if schema is None else re.findall(r'(\w+)\s*;\s*"', schema)


def _check_field_names(track: Record, fields: list[str]) -> None:
    for setting, value in track.settings.items():
        used = []
        if setting in _FIELD_LISTS:
            used = [name for name in value.split(",") if name != "none"]
        elif setting == "mouseOver":
            used = re.findall(r"\$\{?(\w+)", value)
        elif setting.startswith("filter"):
            used = setting.split(".")[1:]
        for name in used:
            if name not in fields:
                track.report(setting, f"{setting} uses the field {name!r}, which the file lacks")
