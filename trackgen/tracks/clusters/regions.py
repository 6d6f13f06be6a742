"""Where each species' cluster lies on its genome, and what the hub calls it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.clusters.dotplot import UNSEEN
from trackgen.clusters.history import Event, History, Place
from trackgen.jit import Bytes
from trackgen.names import safe_names


@dataclass(frozen=True)
class Region:
    species: str
    chrom: str
    start: int  # counted from 0
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def label(self) -> str:
        return f"{self.chrom}:{self.start + 1}-{self.end}"

    @property
    def contig(self) -> str:
        """Its name in the hub, where it is a whole assembly. Browsers take a colon for a range."""
        name = re.sub(r"[^A-Za-z0-9_.]", "_", self.chrom)[:64]
        return f"{name}_{self.start + 1}_{self.end}" if self.start else name

    @property
    def source(self) -> str:
        """Its name on a MAF row."""
        return f"{self.species.replace(' ', '_')}.{self.contig}"


@dataclass(frozen=True, eq=False)
class Cluster:
    """A history with the names and coordinates of its hub."""

    history: History
    regions: list[Region]  # by species

    @cached_property
    def assemblies(self) -> list[Assembly]:
        """By species, in the folders that a build on the same tree would use."""
        names = self.history.evidence.phylogeny.names
        folders = dict(zip(names, safe_names(names), strict=True))
        return [
            Assembly(r.species, folders[r.species], [r.contig], np.array([r.size]))
            for r in self.regions
        ]

    def origin(self, species: int) -> int:
        return int(self.history.evidence.atoms.sequences.offsets[species])

    def local(self, place: Place) -> tuple[int, int]:
        return place.start - self.origin(place.species), place.end - self.origin(place.species)

    def on_genome(self, place: Place) -> str:
        """Counted from 1. An empty place is given by the bases on either side of it."""
        region, (start, end) = self.regions[place.species], self.local(place)
        first, last = (start + 1, end) if start < end else (start, start + 1)
        return f"{region.species}:{region.chrom}:{region.start + first}-{region.start + last}"

    def branch(self, event: Event) -> str:
        return self.history.evidence.phylogeny.names[event.branch]

    def name(self, event: Event) -> str:
        return self._names[event]

    @cached_property
    def _names(self) -> dict[Event, str]:
        # In upper case, since igv.js finds no other.
        events = enumerate(self.history.events, 1)
        return {event: f"{event.type[:3].upper()}{number}" for number, event in events}


def shown(letters: Bytes) -> Bytes:
    return np.where(letters == UNSEEN, np.uint8(ord("N")), letters)
