"""Hub text and description pages, from the index.

UCSC reads hub.txt and genomes.txt at the top. IGV loads an assembly only from a one-file hub, so
each assembly's folder has one too, over the same data files.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from trackgen.hub.index import Genome, HubFile, Index, find_file
from trackgen.hub.labels import LONG, SHORT, distinct_labels, label
from trackgen.hub.templates import render
from trackgen.names import safe_names
from trackgen.tracks.base import Stanza

MAX_OPEN = 10
NO_EMAIL = "nobody@example.invalid"  # UCSC requires an address


@dataclass(frozen=True)
class _Track:
    """A stanza as trackDb has it: labels cut, and paths relative to the assembly's folder."""

    stanza: Stanza
    data: str
    page: str


def titles(index: Index) -> tuple[str, str]:
    """The hub's short and long label, uncut."""
    subject = index.reference or ", ".join(genome.name for genome in index.assemblies[:4])
    if index.command == "cluster":
        short, long = "Gene cluster", f"History of a gene cluster in {subject}"
    else:
        short, long = f"{subject} ancestors", f"Ancestral genomes from an alignment to {subject}"
        short = short if label(short, SHORT) == short else "Ancestral genomes"
    return index.labels.short_label or short, index.labels.long_label or long


def describe(genome: Genome) -> str:
    roles = {"ancestor": "Reconstructed ancestor", "reference": "Reference", "leaf": "Sequence of"}
    return f"{roles[genome.role]} {genome.name}"


def hub_text(index: Index) -> Iterator[tuple[str, str]]:
    """Paths and their text, ending with hub.txt."""
    short, long = titles(index)
    name, email = safe_names([f"trackgen_{short}"])[0], index.labels.email or NO_EMAIL
    genomes, files = list[str](), index.files_by_assembly()
    for number, genome in enumerate(index.assemblies, 1):
        folder, own = genome.folder, files[genome.folder]
        shown = sorted(
            ((file.stanza, file.path) for file in own if file.stanza),
            key=lambda pair: pair[0].priority,
        )
        headings = list(dict.fromkeys(stanza.group for stanza, _ in shown))
        groups = dict(zip(headings, safe_names([f"trackgen {h}" for h in headings]), strict=True))
        tracks = _tracks(folder, shown)
        track_db = render("trackDb.txt", tracks=tracks, groups=groups)
        yield f"{folder}/trackDb.txt", track_db
        if groups:
            yield f"{folder}/groups.txt", render("groups.txt", groups=groups)
        for (stanza, _), track in zip(shown, tracks, strict=True):
            yield f"{folder}/{track.page}", _page("track.html", stanza=stanza, index=index)
        yield f"{folder}/description.html", _page("assembly.html", genome=genome, index=index)

        genomes.append(_genome_stanza(genome, own, number, bool(groups), one_file=False))
        alone = _genome_stanza(genome, own, number, bool(groups), one_file=True)
        head = render(
            "hub.txt",
            name=f"{name}_{folder}",
            short=label(genome.name, SHORT),
            long=describe(genome),
            email=email,
            one_file=True,
        )
        yield f"{folder}/hub.txt", f"{head}\n{alone}{track_db}"
    yield "genomes.txt", "".join(genomes)
    top = {"name": name, "short": label(short, SHORT), "long": long, "email": email}
    yield "hub.txt", render("hub.txt", **top, one_file=False)


def _tracks(folder: str, shown: list[tuple[Stanza, str]]) -> list[_Track]:
    shorts = distinct_labels((stanza.short_label for stanza, _ in shown), SHORT)
    longs = distinct_labels((stanza.long_label for stanza, _ in shown), LONG)
    opened = [stanza.name for stanza, _ in shown if stanza.visibility != "hide"][:MAX_OPEN]
    tracks = []
    for (stanza, path), short, long in zip(shown, shorts, longs, strict=True):
        fitted = replace(
            stanza,
            short_label=short,
            long_label=long,
            visibility=stanza.visibility if stanza.name in opened else "hide",
            companions={key: _from(folder, each) for key, each in stanza.companions.items()},
        )
        tracks.append(_Track(fitted, _from(folder, path), f"{stanza.name}.track.html"))
    return tracks


def _genome_stanza(
    genome: Genome, files: list[HubFile], order: int, has_groups: bool, one_file: bool
) -> str:
    """IGV cannot fetch a genome from UCSC by name, so a one-file hub always brings its own."""
    sequence, sizes = find_file(files, "2bit"), find_file(files, "sizes")
    by_name = not sequence or (genome.hosted and not one_file)
    paths = {
        "trackDb": None if one_file else f"{genome.folder}/trackDb.txt",
        "groups": f"{genome.folder}/groups.txt" if has_groups else None,
    }
    if not by_name:
        paths["twoBitPath"] = sequence.path if sequence else None
        paths["chromSizes"] = sizes.path if sizes else None
        paths["htmlPath"] = f"{genome.folder}/description.html"
    base = genome.folder if one_file else "."
    return render(
        "genome.txt",
        genome=genome,
        by_name=by_name,
        description=describe(genome),
        order=order,
        paths={key: _from(base, path) for key, path in paths.items() if path},
    )


def _from(folder: str, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def _page(template: str, **values: object) -> str:
    # UCSC pastes these into pages of its own encoding, and fills in words that start with $.
    return re.sub(r"[^\0-\x7f]|\$", lambda match: f"&#{ord(match[0])};", render(template, **values))
