"""What the checks share: the problems found so far, and what is known to be unreadable."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trackgen.hub.index import Index

_MAGIC = {"2bit": 0x1A412743, "bigWig": 0x888FFC26, "bigBed": 0x8789F2EB}

Sizes = dict[str, int]


class Problem(NamedTuple):
    path: str  # in the hub
    cause: str

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@dataclass
class Inspection:
    hub: Path
    index: Index
    problems: dict[Problem, None] = field(default_factory=dict)  # an ordered set
    sizes: dict[str, Sizes] = field(default_factory=dict)  # by folder, where readable
    schemas: dict[tuple[str, str], str] = field(default_factory=dict)  # by path and folder
    _condemned: set[str] = field(default_factory=set)

    def report(self, path: str, cause: str) -> None:
        self.problems[Problem(path, cause)] = None

    def condemn(self, path: str, cause: str) -> None:
        """No later check opens the file: the C readers can crash on a damaged one."""
        self._condemned.add(path)
        self.report(path, cause)

    def readable(self, path: str, format: str = "") -> bool:
        """Reports why not, once for each file."""
        if path in self._condemned:
            return False
        file = self.hub / path
        if not file.is_file():
            self.condemn(path, "is missing")
        elif not file.resolve().is_relative_to(self.hub):
            self.condemn(path, "lies outside the hub, so it will not be served")
        elif format in _MAGIC:
            magic = _MAGIC[format].to_bytes(4, "little")
            with file.open("rb") as handle:
                if handle.read(4) != magic:
                    self.report(path, f"is used as a {format} file, but is not one")
                    return False
                handle.seek(-4, os.SEEK_END)
                if format != "2bit" and handle.read() != magic:
                    self.condemn(path, "is truncated")
        return path not in self._condemned

    def compare(self, path: str, contigs: Sizes, folder: str, whole: bool = False) -> bool:
        """Whether a file's contigs are the assembly's: all that have bases, if `whole`."""
        known = self.sizes.get(folder)
        if known is None:
            return False
        if contigs == known:  # the usual case, without a loop over many contigs
            return True
        for name, size in contigs.items():
            if name not in known:
                self.report(path, f"has the contig {name!r}, which {folder} lacks")
                return False
            if size != known[name]:
                cause = f"gives {name!r} {size:,} bases, but in {folder} it has {known[name]:,}"
                self.report(path, cause)
                return False
        if whole and (absent := [name for name in known.keys() - contigs.keys() if known[name]]):
            self.report(path, f"lacks the contig {min(absent)!r}")
            return False
        return True
