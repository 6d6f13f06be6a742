"""Joins two aligned profiles into that of the node where they meet, and weighs their path.

A gap leaves open whether the node had the sites: one side gained them, or the other lost them.
They stay in its profile as an option, which later gaps make less likely until it is dropped. So
an insertion is skipped for free further up the tree, and soon cannot be matched at all.
"""

import math
from typing import NamedTuple

import numpy as np

from trackgen.ancestors.refine.model import LENGTH_CHANCES, LONGEST, Guide
from trackgen.ancestors.refine.profile import (
    FIRST,
    OPTION,
    SECOND,
    SITE,
    Profile,
    log_chance,
    site_columns,
)
from trackgen.jit import Bytes, Floats, Floats32, Ints, Records, inner_kernel, kernel

# An option is dropped at log odds that a match is unlikely to make up for: by its length, for any
# length, and for a repeat, which other copies would match.
_DROP, _DROP_PER_SITE = 8.0, 0.7
_DROP_ANY = 20.0
_DROP_REPEAT = 13.0
_REPEAT_SHARE = 0.7
# When part of an option is matched, a long rest remains one, at the price of one more event.
_SHORTEST_REST = 20
_EVENT = 7.0


class Joined(NamedTuple):
    profile: Profile
    score: float  # the log likelihood of the path, over that of unrelated sequences
    events: float  # how many indels it adds


def join(first: Profile, second: Profile, path: Bytes, guide: Guide) -> Joined:
    places = site_columns(first.sites, path, FIRST), site_columns(second.sites, path, SECOND)
    first, first_cost = _unmatched(first, places[0], places[1])
    second, second_cost = _unmatched(second, places[1], places[0])
    room = len(first.sites) + len(second.sites)
    distances = [side.distance for side in (first, second) if len(side.sites)]
    out = Profile(
        np.empty((room, 4), np.float32),
        np.empty(room, SITE),
        np.empty(len(first.options) + len(second.options) + room, OPTION),
        np.zeros(room + 1, np.bool_),
        np.zeros((2, 2)),
        1 / sum(1 / (distance + 1e-6) for distance in distances or [0.0]),
        len(path),
    )
    sites, options, score, events = _join(
        (first, second), places, guide.frequencies, LENGTH_CHANCES, out
    )
    profile = out._replace(
        bases=out.bases[:sites],
        sites=out.sites[:sites],
        options=out.options[:options].copy(),
        breaks=out.breaks[: sites + 1],
    )
    return Joined(profile, score - first_cost - second_cost, events)


def _unmatched(side: Profile, mine: Ints, theirs: Ints) -> tuple[Profile, float]:
    """With only the options that lie within a gap; and what it costs that the rest are present."""
    options, cost = _within_gaps(side.options, mine, theirs)
    order = np.lexsort((-options["start"], options["end"]))
    return side._replace(options=options[order]), cost


@kernel
def _within_gaps(options: Records, mine: Ints, theirs: Ints) -> tuple[Records, float]:
    ends, other, room = np.empty(len(mine), np.int64), len(theirs) - 1, len(options)
    ends[-1] = len(mine) - 1  # of the gap that each site is in; for a matched site, itself
    for site in range(len(mine) - 2, -1, -1):
        while other and theirs[other - 1] >= mine[site]:
            other -= 1
        alone = theirs[other] > mine[site]
        ends[site] = ends[site + 1] if theirs[other] > mine[site + 1] else site + alone
    for index in range(len(options)):
        room += (options[index]["end"] - options[index]["start"]) // _SHORTEST_REST
    out, count, cost = np.empty(room, OPTION), 0, 0.0
    for index in range(len(options)):
        option = options[index]
        site, whole = int(option["start"]), ends[option["start"]] >= option["end"]
        if not whole:
            cost -= log_chance(-option["odds"])
        while site < option["end"]:
            end = min(ends[site], option["end"])
            if whole or end - site >= _SHORTEST_REST:
                rest = option["end"] - option["start"] - (end - site)
                out[count]["start"], out[count]["end"] = site, end
                out[count]["odds"] = option["odds"] - (_EVENT + math.log(rest) if rest else 0.0)
                cost += 0.0 if whole else log_chance(-out[count]["odds"])
                count += 1
            site = max(end, site + 1)
    return out[:count], cost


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
            mine, start, first_option = sides[side], at[side], option[side]
            while places[side][at[side]] < places[1 - side][at[1 - side]]:
                at[side] += 1
            while (
                option[side] < len(mine.options) and mine.options[option[side]]["end"] <= at[side]
            ):
                option[side] += 1
            inner, end = mine.options[first_option : option[side]], at[side]
            odds = -np.inf
            if not broken[1 - side]:
                odds, gain, novel = _weigh_gap(
                    mine, start, end, sides[1 - side].rates, inner, chances, presence
                )
                score, events = score + gain, events + novel
            n_sites, n_options = _keep(
                mine, start, end, inner, odds, places[side], broken[1 - side], presence, out,
                n_sites, n_options,
            )  # fmt: skip
        if i == len(first.sites):
            return n_sites, n_options, score + math.log(product), events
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


@inner_kernel
def _weigh_gap(
    side: Profile,
    start: int,
    end: int,
    other_rates: Floats,
    options: Records,
    chances: Floats,
    presence: Floats,
) -> tuple[float, float, float]:
    """For sites that only one side has: the log odds that the node lacks them, the gap's log
    chance, and the chance that it is a new event.

    A short event is likelier than a long one, which speaks against the `options` in the gap too.
    """
    for site in range(start, end):
        presence[site] = 1.0
    nothing, tiled = 1.0, end  # the outermost options may cover all, and be absent
    largest, outer = -1, 0
    for index in range(len(options) - 1, -1, -1):
        low, high = options[index]["start"], options[index]["end"]
        if high == tiled:
            nothing, tiled = nothing / (1 + math.exp(-options[index]["odds"])), low
        if outer < high - low < end - start:
            largest, outer = index, high - low
    for index in range(len(options)):
        option = options[index]
        if index != largest and option["end"] - option["start"] < end - start:
            there = 1 / (1 + math.exp(option["odds"]))
            for site in range(option["start"], option["end"]):
                presence[site] *= there
    nothing = min(nothing, 1 - 1e-14) if tiled == start else 0.0
    gained = lost = without = having = 0.0
    for absent in range(1 + (largest >= 0)):
        length = masked = 0.0
        for site in range(start, end):
            if not (absent and options[largest]["start"] <= site < options[largest]["end"]):
                length += presence[site]
                masked += presence[site] * side.sites[site]["masked"]
        repeat, count = int(masked > _REPEAT_SHARE * length), min(int(length + 0.5), LONGEST)
        share = 1 - nothing
        if largest >= 0:
            share /= 1 + math.exp(options[largest]["odds"] * (1 - 2 * absent))
        for kind in range(2):
            gained += side.rates[0, kind] * chances[repeat, kind, count] * share
            lost += other_rates[1, kind] * chances[repeat, kind, count] * share
        having, without = (having, lost - having) if absent else (lost, 0.0)
    if largest >= 0:
        options[largest]["odds"] = math.log(max(without, having * 1e-16) / having)
    total = nothing + gained + lost
    return math.log((nothing + gained) / lost), math.log(total), (gained + lost) / total


@inner_kernel
def _hopeless(sites: Records, start: int, end: int, odds: float) -> bool:
    masked = 0.0
    for site in range(start, end if odds > _DROP_REPEAT else start):
        masked += sites[site]["masked"]
    limit = _DROP_REPEAT if masked > _REPEAT_SHARE * (end - start) else _DROP_ANY
    return odds > min(_DROP + _DROP_PER_SITE * (end - start), limit)


@inner_kernel
def _keep(
    side: Profile,
    start: int,
    end: int,
    options: Records,
    odds: float,
    columns: Ints,
    unknown: bool,
    number: Floats,
    out: Profile,
    n_sites: int,
    n_options: int,
) -> tuple[int, int]:
    """Copy the sites of a gap and their options, with a new one if `odds` is finite.

    `unknown` says that the other side has no data here. `number` is scratch.
    """
    if _hopeless(side.sites, start, end, odds):
        return n_sites, n_options
    for site in range(start, end):
        number[site] = 1
    for index in range(len(options)):
        option = options[index]
        if _hopeless(side.sites, option["start"], option["end"], option["odds"]):
            for site in range(option["start"], option["end"]):
                number[site] = 0
    first = n_sites
    for site in range(start, end):
        kept, number[site] = number[site], n_sites
        if kept:
            for base in range(4):
                out.bases[n_sites, base] = side.bases[site, base]
            out.sites[n_sites] = side.sites[site]
            out.sites[n_sites]["column"] = columns[site]
            n_sites += 1
        out.breaks[n_sites] |= side.breaks[site + 1] & unknown
    for index in range(len(options) + (odds > -np.inf)):
        new = out.options[n_options]
        new["start"], new["end"], new["odds"] = first, n_sites, odds
        if index < len(options):
            option = options[index]
            new["start"], new["odds"] = number[option["start"]], option["odds"]
            new["end"] = number[option["end"]] if option["end"] < end else n_sites
        size = new["end"] - new["start"]
        n_options += size > 0 and (unknown or index == len(options) or size < n_sites - first)
    return n_sites, n_options
