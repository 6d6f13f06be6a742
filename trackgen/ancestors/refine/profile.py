"""What the species on one side of a branch say of the sequence at its end.

A gap between two sides leaves open whether their ancestor had the columns. They stay in its
profile as an option, which later gaps make less likely until it is dropped.
"""

import math
from typing import NamedTuple

import numpy as np

from trackgen.ancestors.refine.model import LENGTH_CHANCES, LONGEST, Guide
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

# An option is dropped at log odds that no match of its length could make up for.
_DROP, _DROP_PER_SITE, _DROP_ANY, _DROP_REPEAT = 8.0, 0.7, 20.0, 12.0
_REPEAT_SHARE = 0.7


class Profile(NamedTuple):
    bases: Floats32  # [site, base]: likelihoods, over that of the site alone
    sites: Records
    options: Records
    breaks: Bools  # before each site, and after the last: unknown sequence may lie here
    rates: Floats  # [(has more, has less), kind]: events on the branch that it was carried along
    width: int


def leaf_profile(letters: Bytes, origins: Ints, breaks: Bools, guide: Guide) -> Profile:
    allowed = (EVIDENCE[:, None] >> np.arange(4) & 1).astype(np.float32)
    allowed /= (allowed @ guide.frequencies)[:, None]
    sites = np.empty(len(letters), SITE)
    sites["column"], sites["origin"] = np.arange(len(letters)), origins
    sites["masked"] = letters & LOWER_CASE > 0
    bases = allowed.take(letters, axis=0)
    return Profile(bases, sites, np.empty(0, OPTION), breaks, np.zeros((2, 2)), len(letters))


def carry(profile: Profile, guide: Guide, branch: int, down: bool = False) -> Profile:
    """To the other end of a branch. Seen from below, a deletion is what gives a side more."""
    rates = np.diag(guide.rates[branch])
    return profile._replace(
        bases=_carry(profile.bases, guide.transitions[branch]),
        rates=profile.rates + (rates if down else rates[::-1]),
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


class Joined(NamedTuple):
    profile: Profile
    score: float  # the log likelihood of the path, over that of unrelated sequences
    events: float  # how many indels it adds


def join(first: Profile, second: Profile, path: Bytes, guide: Guide) -> Joined:
    """The profile of the node at which two sides meet."""
    room = len(first.sites) + len(second.sites)
    out = Profile(
        np.empty((room, 4), np.float32),
        np.empty(room, SITE),
        np.empty(len(first.options) + len(second.options) + room, OPTION),
        np.zeros(room + 1, np.bool_),
        np.zeros((2, 2)),
        len(path),
    )
    places = site_columns(first.sites, path, FIRST), site_columns(second.sites, path, SECOND)
    sites, options, score, events = _join(
        (first, second), places, guide.frequencies, LENGTH_CHANCES, out
    )
    profile = out._replace(
        bases=out.bases[:sites],
        sites=out.sites[:sites],
        options=out.options[:options].copy(),
        breaks=out.breaks[: sites + 1],
    )
    return Joined(profile, score, events)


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


@kernel
def _join(
    sides: tuple[Profile, Profile],
    places: tuple[Ints, Ints],
    frequencies: Floats32,
    chances: Floats,
    out: Profile,
) -> tuple[int, int, float, float]:
    first, second = sides
    at, option = np.zeros(2, np.int64), np.zeros(2, np.int64)
    presence = np.empty(len(out.sites))
    n_sites = n_options = 0
    score, events, product = 0.0, 0.0, 1.0
    while True:
        i, j = at[0], at[1]
        broken = first.breaks[i], second.breaks[j]
        while places[0][i] != places[1][j]:
            if places[0][i] < places[1][j]:
                i += 1
            else:
                j += 1
            broken = broken[0] | first.breaks[i], broken[1] | second.breaks[j]
        out.breaks[n_sites] |= first.breaks[at[0]] & broken[1]
        while at[0] < i or at[1] < j:
            side = int(places[1][at[1]] < places[0][at[0]])
            mine, start, kept = sides[side], at[side], n_options
            while places[side][at[side]] < places[1 - side][at[1 - side]]:
                at[side] += 1
            end = at[side]
            while option[side] < len(mine.options) and mine.options[option[side]]["end"] <= end:
                old = mine.options[option[side]]
                option[side] += 1
                if old["start"] < start:
                    score += log_chance(-old["odds"])
                    continue
                new = out.options[n_options]
                new["start"], new["end"] = (
                    old["start"] - start + n_sites,
                    old["end"] - start + n_sites,
                )
                new["odds"] = old["odds"]
                n_options += 1
            if not broken[1 - side]:
                absent, present, novel, limit = _weigh_gap(
                    mine, start, end, sides[1 - side].rates, out.options[kept:n_options], n_sites,
                    chances, presence,
                )  # fmt: skip
                score += math.log(absent + present)
                events += novel / (absent + present)
                odds = math.log(absent / present)
                if odds > limit:
                    n_options = kept
                    continue
                last = out.options[max(n_options - 1, 0)]
                n_options -= n_options > kept and last["end"] - last["start"] == end - start
                new = out.options[n_options]
                new["start"], new["end"], new["odds"] = n_sites, n_sites + end - start, odds
                n_options += 1
            for site in range(start, end):
                for base in range(4):
                    out.bases[n_sites, base] = mine.bases[site, base]
                out.sites[n_sites] = mine.sites[site]
                out.sites[n_sites]["column"] = places[side][site]
                n_sites += 1
                out.breaks[n_sites] = mine.breaks[site + 1] & broken[1 - side]
        if i == len(first.sites):
            break
        total = np.float32(0)
        for base in range(4):
            total += frequencies[base] * first.bases[i, base] * second.bases[j, base]
        for base in range(4):
            out.bases[n_sites, base] = first.bases[i, base] * second.bases[j, base] / total
        product *= float(total)
        if not 1e-200 < product < 1e200:
            score, product = score + math.log(product), 1.0
        merged, a, b = out.sites[n_sites], first.sites[i], second.sites[j]
        merged["column"], merged["masked"] = places[0][i], (a["masked"] + b["masked"]) / 2
        merged["origin"] = a["origin"] if a["origin"] >= 0 else b["origin"]
        n_sites += 1
        at[0], at[1] = i + 1, j + 1
    for side in range(2):
        for index in range(option[side], len(sides[side].options)):
            score += log_chance(-sides[side].options[index]["odds"])
    return n_sites, n_options, score + math.log(product), events


@inner_kernel
def _weigh_gap(
    side: Profile,
    start: int,
    end: int,
    other_rates: Floats,
    options: Records,
    origin: int,
    chances: Floats,
    presence: Floats,
) -> tuple[float, float, float, float]:
    """For sites that only one side has, with the options among them counted from `origin`.

    Returns the chance of the gap with the sites absent from the node, with them present, and with
    a new event; and the log odds at which to drop them.
    """
    size = end - start
    for site in range(size):
        presence[site] = 1.0
    nothing, tiled = 1.0, size  # the outermost options may cover all, and be absent
    for index in range(len(options) - 1, -1, -1):
        option = options[index]
        low, high = option["start"] - origin, option["end"] - origin
        there = 1 / (1 + math.exp(option["odds"]))
        if high == tiled:
            nothing, tiled = nothing * (1 - there), low
        for site in range(low, high):
            presence[site] *= there
    nothing = 0.0 if tiled else min(nothing, 1 - 1e-14)
    length = masked = 0.0
    for site in range(size):
        length += presence[site]
        masked += presence[site] * side.sites[start + site]["masked"]
    repeat = int(masked > _REPEAT_SHARE * length)
    count = min(max(int(length / (1 - nothing) + 0.5), 1), size, LONGEST)
    gained = lost = 0.0
    for kind in range(2):
        gained += side.rates[0, kind] * chances[repeat, kind, count] * (1 - nothing)
        lost += other_rates[1, kind] * chances[repeat, kind, count] * (1 - nothing)
    limit = min(_DROP + _DROP_PER_SITE * size, _DROP_REPEAT if repeat else _DROP_ANY)
    return nothing + gained, lost, gained + lost, limit
