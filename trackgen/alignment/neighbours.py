"""Places blocks that lack the reference by their neighbours in the other genomes."""

import numpy as np

from trackgen.alignment.species import Contigs
from trackgen.alignment.spool import Spool, slabs
from trackgen.formats.maf import ALIGNED
from trackgen.jit import Bools, Ints, Records, kernel

MAX_JUMP = 100_000  # a genome that skips more than this has been rearranged, not left unaligned
ROUNDS = 4  # blocks placed in one round are neighbours in the next

# A row, in a list sorted along the genomes. `falling` is as the block is flipped, if it is placed.
_SITE = np.dtype(
    [
        ("start", np.int64),
        ("block", np.int64),
        ("size", np.uint32),
        ("source", np.int32),
        ("falling", np.bool_),
    ],
    align=True,
)
# Between which placed blocks a loose one may go. Placed block `i` is at 3 * i + 1, with a slot on
# each side of it, so that the end of one scaffold differs from the start of the next.
_CLAIM = np.dtype(
    [("low", np.int64), ("high", np.int64), ("doubt", np.int64), ("flip", np.bool_)], align=True
)
_ONE_SIDED = 1 << 40
_NO_CLAIM = 1 << 62


def place_by_neighbours(
    spool: Spool, placed: Records, scaffolds: Ints, loose: Records, contigs: Contigs, enclosed: bool
) -> tuple[Records, Ints]:
    """Returns the longer order and its scaffolds. `enclosed` asks for neighbours on both sides."""
    for _ in range(ROUNDS):
        blocks = np.concatenate([placed, loose]).astype(placed.dtype)
        sites = _sites(spool, blocks, len(placed), contigs)
        columns = np.cumsum(placed["width"], dtype=np.int64)
        claims = _agree(sites, _claims(sites, scaffolds, columns), len(placed), len(loose))
        found = claims["doubt"] < (_ONE_SIDED if enclosed else _NO_CLAIM)
        if not found.any():
            break
        blocks["flip"][len(placed) :] = claims["flip"]
        sequence = _sequence(sites, claims, found, len(placed), scaffolds)
        slots = np.concatenate([3 * np.arange(len(placed)) + 1, claims["low"][sequence]])
        order = np.argsort(slots, kind="stable")
        taken = np.concatenate([np.arange(len(placed)), len(placed) + sequence])[order]
        placed, scaffolds, loose = blocks[taken], scaffolds[slots[order] // 3], loose[~found]
        if not len(loose):
            break
    return placed, scaffolds


def _sites(spool: Spool, blocks: Records, n_placed: int, contigs: Contigs) -> Records:
    """Every loose row, and the placed rows next to one in its genome."""
    origins = np.concatenate(
        [[0], np.cumsum([sizes.sum() + len(sizes) for sizes in contigs.sizes])]
    )

    def read(first: int, table: Records) -> Records:
        loaded = spool.load(table)
        rows, owner = loaded.rows, loaded.row_blocks
        # An empty reference row has no base to sort its block by, but does say where it goes.
        pointing = (rows["leaf"] == spool.reference) & (first >= n_placed)
        usable = (rows["kind"] == ALIGNED) & ((rows["size"] > 0) | pointing)
        rows, owner = rows[usable], owner[usable]
        sites = np.empty(len(rows), _SITE)
        sites["start"] = origins[rows["leaf"]] + contigs.offset[rows["source"]] + rows["start"]
        sites["block"], sites["size"], sites["source"] = first + owner, rows["size"], rows["source"]
        sites["falling"] = rows["reverse"] != table["flip"][owner]
        return _sorted(sites, blocks)

    loose, placed = blocks[n_placed:], blocks[:n_placed]
    found = _sorted(_join([read(n_placed + s.start, loose[s]) for s in slabs(loose)]), blocks)
    parts, marks = [found], _position(found)
    for slab in slabs(placed):
        sites = read(slab.start, placed[slab])
        # Of the rows between two loose ones, only the outer two can be anyone's neighbour.
        gap = np.searchsorted(marks, _position(sites))
        parts.append(sites[(np.diff(gap, prepend=-1) != 0) | (np.diff(gap, append=-1) != 0)])
    return _sorted(_join(parts), blocks)


def _join(parts: list[Records]) -> Records:
    return np.concatenate(parts, dtype=_SITE)


def _position(sites: Records) -> Ints:
    position: Ints = 2 * sites["start"] + (sites["size"] > 0)
    return position


def _sorted(sites: Records, blocks: Records) -> Records:
    return sites[np.lexsort((blocks["key"][sites["block"]], _position(sites)))]


@kernel
def _claims(sites: Records, scaffolds: Ints, columns: Ints) -> Records:
    """What each loose row says, from the nearest placed rows on its contig."""
    claims = np.zeros(len(sites), _CLAIM)
    left, right = -1, 0
    for index in range(len(sites)):
        site, claim = sites[index], claims[index]
        claim["doubt"] = _NO_CLAIM
        if site["block"] < len(scaffolds):
            left = index
            continue
        while right < len(sites) and (right < index or sites[right]["block"] >= len(scaffolds)):
            right += 1
        a, b = sites[left], sites[min(right, len(sites) - 1)]
        has_a = left >= 0 and a["source"] == site["source"]
        has_b = right < len(sites) and b["source"] == site["source"]
        if has_a and has_b and a["falling"] == b["falling"]:
            first, last = (b["block"], a["block"]) if a["falling"] else (a["block"], b["block"])
            between = columns[last - 1] - columns[first]
            if first < last and scaffolds[first] == scaffolds[last] and between <= MAX_JUMP:
                claim["low"], claim["high"], claim["doubt"] = 3 * first + 2, 3 * last, between
                claim["flip"] = site["falling"] != a["falling"]
                continue
        to_a = site["start"] - a["start"] - a["size"] if has_a else _NO_CLAIM
        to_b = b["start"] - site["start"] - site["size"] if has_b else _NO_CLAIM
        if min(to_a, to_b) <= MAX_JUMP:
            near = a if to_a <= to_b else b
            after = (to_a <= to_b) != near["falling"]
            claim["low"] = claim["high"] = 3 * near["block"] + 2 * after
            claim["doubt"] = _ONE_SIDED + min(to_a, to_b)
            claim["flip"] = site["falling"] != near["falling"]
    return claims


@kernel
def _agree(sites: Records, claims: Records, n_placed: int, n_loose: int) -> Records:
    """Each loose block takes its surest row's claim, narrowed by the others that allow it."""
    agreed = np.zeros(n_loose, _CLAIM)
    for block in range(n_loose):
        agreed[block]["doubt"] = _NO_CLAIM
    for sweep in range(2):
        for index in range(len(sites)):
            claim = claims[index]
            if claim["doubt"] == _NO_CLAIM:
                continue
            best = agreed[sites[index]["block"] - n_placed]
            low, high = max(best["low"], claim["low"]), min(best["high"], claim["high"])
            if not sweep and claim["doubt"] < best["doubt"]:
                agreed[sites[index]["block"] - n_placed] = claim
            elif sweep and claim["flip"] == best["flip"] and low <= high:
                best["low"], best["high"] = low, high
    return agreed


def _sequence(
    sites: Records, claims: Records, found: Bools, n_placed: int, scaffolds: Ints
) -> Ints:
    """Found blocks, each after those that precede it in any genome. Raises `low` to match."""
    sites = sites[(sites["size"] > 0) | (sites["block"] < n_placed)]
    block = sites["block"] - n_placed
    usable = (block >= 0) & found[np.maximum(block, 0)]
    falling = sites["falling"] != claims["flip"][np.maximum(block, 0)]
    linked = usable[:-1] & usable[1:] & (falling[:-1] == falling[1:])
    pairs = np.flatnonzero(linked & (np.diff(sites["source"]) == 0) & (np.diff(block) != 0))
    before, after = block[pairs + falling[pairs]], block[pairs + ~falling[pairs]]
    low, high = claims["low"], claims["high"]
    possible = (low[before] // 3 <= high[after] // 3) & (
        scaffolds[low[before] // 3] == scaffolds[low[after] // 3]
    )
    order = np.argsort(after[possible], kind="stable")
    before, after = before[possible][order], after[possible][order]
    first_site = np.full(len(found), len(sites))
    np.minimum.at(first_site, block[usable], np.flatnonzero(usable))
    by_genome = np.argsort(first_site, kind="stable")
    first_edge = np.searchsorted(after, np.arange(len(found) + 1))
    return _topological(by_genome[found[by_genome]], first_edge, before, claims)


@kernel
def _topological(blocks: Ints, first_edge: Ints, before: Ints, claims: Records) -> Ints:
    """Depth first, so that a lineage's insertion stays together and a cycle costs one edge."""
    sequence, stack = np.empty(len(blocks), np.int64), np.empty(len(blocks), np.int64)
    followed, count = np.full(len(claims), -1, np.int64), 0
    for seed in blocks:
        depth = 0
        if followed[seed] < 0:
            stack[0], followed[seed], depth = seed, 0, 1
        while depth:
            block = stack[depth - 1]
            edge = first_edge[block] + followed[block]
            if edge == first_edge[block + 1]:
                sequence[count], count, depth = block, count + 1, depth - 1
            elif followed[before[edge]] < 0:
                stack[depth], followed[before[edge]], depth = before[edge], 0, depth + 1
            else:
                claims[block]["low"] = max(claims[block]["low"], claims[before[edge]]["low"])
                followed[block] += 1
    return sequence
