"""Flags likely gene conversion: a zone of a duplicated pair that is far younger than the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trackgen.clusters.atoms import Atoms
from trackgen.clusters.history import Event, History, Place
from trackgen.jit import Bools, Floats, Ints

_WINDOWS, _SMALLEST_WINDOW = 120, 50  # along a pair; sites in each
_EVIDENCE = 15.0  # log-likelihood ratio of two rates against one
_CONTRAST = 3.0  # how many times the zone's divergence the rest must have
_FEWEST_OUTSIDE = 300  # sites


class Conversion(NamedTuple):
    event: Event  # the duplication that made the pair
    target: Place
    source: Place
    identity: float  # in the zone
    background: float  # in the rest of the pair


def find_conversions(history: History) -> Iterator[Conversion]:
    """At most one for each duplication in each species."""
    atoms = history.evidence.atoms
    for event in history.events:
        for species in sorted(event.targets.keys() & event.sources.keys()):
            copies = [
                (made.heirs[species], model.heirs[species])
                for made, model in event.pairs
                if species in made.heirs and species in model.heirs
            ]
            # Along the target, whichever way the species was read.
            sites = np.hstack([np.empty((3, 0), int), *(_sites(atoms, *p) for p in sorted(copies))])
            differs = sites[2].astype(np.bool_)
            if zone := youngest_zone(differs):
                target, source = (
                    Place(species, int(side.min()), int(side.max()) + 1) for side in sites[:2, zone]
                )
                rates = float(differs[zone].mean()), float(np.delete(differs, zone).mean())
                yield Conversion(event, target, source, 1 - rates[0], 1 - rates[1])


def _sites(atoms: Atoms, one: int, other: int) -> Ints:
    """For each site known in both copies: its position in each, and whether they differ."""
    (bases, here), (others, there) = atoms.row(one), atoms.row(other)
    sites = np.array([here, there, bases != others])[:, (here >= 0) & (there >= 0)]
    return sites[:, ::-1] if atoms.copies["signed"][one] & 1 else sites


def youngest_zone(differs: Bools) -> slice | None:
    """The run of sites whose own, lower rate of differences best explains the pair."""
    window = max(len(differs) // _WINDOWS, _SMALLEST_WINDOW)
    edges = np.append(np.arange(0, len(differs), window), len(differs))
    before = np.append(0, np.cumsum(differs))[edges]
    first, last = np.triu_indices(len(edges), 1)
    sites, inside = edges[last] - edges[first], before[last] - before[first]
    others, outside = len(differs) - sites, before[-1] - inside
    ratio = _fit(inside, sites) + _fit(outside, others) - _fit(before[-1:], edges[-1:])
    ratio[(others < _FEWEST_OUTSIDE) | (_CONTRAST * inside * others > outside * sites)] = 0
    if ratio.max(initial=0) < _EVIDENCE:
        return None
    return slice(edges[first[ratio.argmax()]], edges[last[ratio.argmax()]])


def _fit(differing: Ints, sites: Ints) -> Floats:
    """The binomial log-likelihood at its best rate."""
    counts = np.array([differing, sites - differing])
    fit: Floats = (counts * np.log(counts.clip(1) / sites.clip(1))).sum(axis=0)
    return fit
