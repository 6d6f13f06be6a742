"""What the species on one side of a branch say of the sequence at its end."""

import math
from typing import NamedTuple

import numpy as np

from trackgen.ancestors.refine.model import Guide
from trackgen.dna import EVIDENCE, LOWER_CASE
from trackgen.jit import Bools, Bytes, Floats, Floats32, Ints, Records, inner_kernel, kernel

# A path aligns two sides, with one of these for each column.
FIRST, SECOND, BOTH = 1, 2, 3

# `column` counts all columns of the side, dropped ones too. `origin` is the column that the input
# had it in, or -1. `masked` is the share of soft-masked bases.
SITE = np.dtype([("column", np.int32), ("origin", np.int32), ("masked", np.float32)])
# Sites that may be absent together, with the log odds of that if the options around them are
# present. Options nest, and are sorted by end, inner ones first.
OPTION = np.dtype([("start", np.int32), ("end", np.int32), ("odds", np.float64)])


class Profile(NamedTuple):
    bases: Floats32  # [site, base]: likelihoods, over that of the site alone
    sites: Records
    options: Records
    breaks: Bools  # before each site, and after the last: unknown sequence may lie here
    rates: Floats  # [(has more, has less), kind]: events on the branch that it was carried along
    distance: float  # to its leaves, as if they were one
    width: int


def leaf_profile(letters: Bytes, origins: Ints, breaks: Bools, guide: Guide) -> Profile:
    allowed = (EVIDENCE[:, None] >> np.arange(4) & 1).astype(np.float32)
    allowed /= (allowed @ guide.frequencies)[:, None]
    sites = np.empty(len(letters), SITE)
    sites["column"], sites["origin"] = np.arange(len(letters)), origins
    sites["masked"] = letters & LOWER_CASE > 0
    bases = allowed.take(letters, axis=0)
    return Profile(bases, sites, np.empty(0, OPTION), breaks, np.zeros((2, 2)), 0.0, len(letters))


def carry(profile: Profile, guide: Guide, branch: int, down: bool = False) -> Profile:
    """To the other end of a branch. Seen from below, a deletion is what gives a side more."""
    rates = np.diag(guide.rates[branch])
    return profile._replace(
        bases=_carry(profile.bases, guide.transitions[branch]),
        rates=profile.rates + (rates if down else rates[::-1]),
        distance=profile.distance + float(guide.lengths[branch]),
    )


@kernel
def _carry(bases: Floats32, transitions: Floats32) -> Floats32:
    out = np.empty((len(bases), 4), np.float32)
    for site in range(len(bases)):
        a, c, g, t = bases[site, 0], bases[site, 1], bases[site, 2], bases[site, 3]
        for base in range(4):
            row = transitions[base]
            out[site, base] = row[0] * a + row[1] * c + row[2] * g + row[3] * t
    return out


@kernel
def site_columns(sites: Records, path: Bytes, side: int) -> Ints:
    """Where a path has the sites of one side, and last its own length."""
    columns, count = np.empty(len(path) + 1, np.int64), 0
    for column in range(len(path)):
        columns[count] = column
        count += path[column] & side != 0
    for site in range(len(sites)):
        columns[site] = columns[sites[site]["column"]]
    columns[len(sites)] = len(path)
    return columns[: len(sites) + 1]


@inner_kernel
def log_chance(odds: float) -> float:
    return min(odds, 0.0) - math.log1p(math.exp(-abs(odds)))
