"""index.json: what a hub holds and how it was made. Hub text and pages are written from it alone.

Paths are relative to the hub folder, and nothing here depends on the time or the machine.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from trackgen import __version__
from trackgen.errors import InputError
from trackgen.tracks.base import DataFile

if TYPE_CHECKING:
    from trackgen.alignment.assembly import Assembly

NAME = "index.json"
FORMAT = "trackgen-hub"
FORMAT_VERSION = 1
TEXT_KIND = "hub"  # the kind of the files that `trackgen hub` rewrites

Role = Literal["reference", "ancestor", "leaf"]


@dataclass(frozen=True)
class Input:
    role: str  # alignment, tree, model, genome, ...
    name: str  # without its folder
    size: int
    sha256: str

    @classmethod
    def of(cls, role: str, path: Path) -> Self:
        with path.open("rb") as handle:
            digest = hashlib.file_digest(handle, "sha256").hexdigest()
            return cls(role, path.name.encode(errors="replace").decode(), handle.tell(), digest)


@dataclass(frozen=True)
class Genome:
    """One assembly of the hub."""

    name: str  # as in the tree
    folder: str
    role: Role
    hosted: bool  # UCSC serves it, under `name`
    contigs: int
    size: int
    position: str  # the opening view: contig:first-last, counted from 1
    confidence: float | None = None  # an ancestor's mean Phred value

    @classmethod
    def of(cls, assembly: "Assembly", role: Role) -> Self:
        """Opens on the longest contig; `write_hub` finds a better view for all but leaves."""
        sizes = assembly.sizes
        position = f"{assembly.contigs[sizes.argmax()]}:1-{sizes.max()}" if len(sizes) else ""
        total = int(sizes.sum())
        return cls(
            assembly.name, assembly.folder, role, assembly.hosted, len(sizes), total, position
        )

    @property
    def id(self) -> str:
        """Its name in genomes.txt."""
        return self.name if self.hosted else self.folder


@dataclass(frozen=True)
class HubFile(DataFile):
    """Files of `TEXT_KIND` have neither size nor checksum: their owner may edit them."""

    size: int | None = None
    crc32: int | None = None


@dataclass(frozen=True)
class Skipped:
    count: int
    description: str  # a sentence on what was counted, and why it was left out


@dataclass(frozen=True)
class Exhibit:
    """A file of the hub that the front page shows: an image, or the head of a TSV table."""

    path: str
    title: str
    caption: str = ""


@dataclass(frozen=True)
class Labels:
    """What the hub's owner may change without recomputing. Empty means the default."""

    short_label: str = ""
    long_label: str = ""
    email: str = ""
    url: str = ""  # the public address of the hub folder
    igv_js: str = ""  # the address of a copy of igv.min.js, absolute or from the hub folder


@dataclass(frozen=True, kw_only=True)
class Index:
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    trackgen_version: str = __version__
    command: str = "build"
    labels: Labels = Labels()
    inputs: list[Input] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    tree: str | None = None  # Newick
    reference: str | None = None  # as in the tree
    assemblies: list[Genome]
    skipped: dict[str, Skipped] = field(default_factory=dict)
    refined: dict[str, Skipped] = field(default_factory=dict)  # what was added or realigned
    figures: list[Exhibit] = field(default_factory=list)
    tables: list[Exhibit] = field(default_factory=list)
    files: list[HubFile] = field(default_factory=list)

    @classmethod
    def read(cls, hub: Path) -> Self:
        path = hub / NAME
        if not path.is_file():
            raise InputError(f"{hub} is not a hub made by trackgen: it has no {NAME}")
        try:
            fields = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict)
            if fields.get("format") != FORMAT:
                raise InputError(f"{path} was not written by trackgen")
            if (version := msgspec.convert(fields.get("format_version"), int)) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and trackgen {__version__} reads up "
                    f"to version {FORMAT_VERSION}: upgrade trackgen"
                )
            index = msgspec.convert(fields, cls)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{path} is damaged: {error}") from None
        index._require_safe_paths(path)
        return index

    def _require_safe_paths(self, source: Path) -> None:
        # A hub may come from someone else, and we read, write and delete by these paths.
        paths = [file.path for file in self.files] + [e.path for e in self.figures + self.tables]
        for path in paths:
            if "\0" in path or {"", ".", ".."} & set(path.split("/")):
                raise InputError(f"{source} is damaged: {path!r} is not a path inside the hub")
        names = [genome.folder for genome in self.assemblies]
        for name in names + [file.stanza.name for file in self.files if file.stanza]:
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                raise InputError(f"{source} is damaged: {name!r} cannot name a folder or track")

    def to_json(self) -> bytes:
        """Checked and converted as `read` would, so that what is written can be read."""
        index = msgspec.convert(msgspec.to_builtins(self), Index)
        index._require_safe_paths(Path(NAME))
        return msgspec.json.format(msgspec.json.encode(index), indent=1) + b"\n"

    def files_by_assembly(self) -> dict[str, list[HubFile]]:
        """By folder name; files that belong to no assembly are under ""."""
        found = {genome.folder: list[HubFile]() for genome in self.assemblies}
        for file in self.files:
            found.setdefault(file.assembly, []).append(file)
        return found


def find_file(files: Iterable[HubFile], format: str, kind: str | None = None) -> HubFile | None:
    """The first of a format, and of a kind if one is given."""
    return next((f for f in files if f.format == format and kind in (None, f.kind)), None)
