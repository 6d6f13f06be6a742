import gzip

import numpy as np
import pytest
from cmmodule.utils import map_coordinates, read_chain_file

from tests.tracks.toy import TREE
from trackgen.alignment.states import GAP

PAIRS = [
    *[("ref", ancestor) for ancestor in ("root", "aside", "young")],
    *[("root", "ref"), ("root", "aside"), ("young", "ref"), ("young", "b")],
    *[("aside", "ref"), ("aside", "d"), ("aside", "e")],
]
EACH_PAIR = pytest.mark.parametrize(
    ("target", "query"), [(TREE.number[a], TREE.number[b]) for a, b in PAIRS]
)


def chain_path(hub, target, query):
    return hub.path / "chains" / f"{TREE.names[target]}To{TREE.names[query].title()}.over.chain.gz"


def test_which_pairs_have_chains(hub):
    assert sorted(file.about for file in hub.files if file.format == "chain") == sorted(PAIRS)


@EACH_PAIR
def test_crossmap_lifts_every_base_to_its_own_column(toy, hub, target, query):
    mapping = read_chain_file(str(chain_path(hub, target, query)))[0]
    assembly, got = toy.assemblies[target], {}
    for contig, size in zip(assembly.contigs, assembly.sizes.tolist(), strict=True):
        found = map_coordinates(mapping, contig, 0, size, "+")
        for (_, start, end, _), (name, low, high, strand) in zip(*[iter(found)] * 2, strict=True):
            here, there = toy.linear(target, contig, 0), toy.linear(query, name, 0)
            lifted = range(there + low, there + high)[:: -1 if strand == "-" else 1]
            for a, b in zip(range(here + start, here + end), lifted, strict=True):
                got[a] = b, strand == "-"
    both = toy.has[target] & toy.has[query]
    reverse = (toy.reverse[target] != toy.reverse[query])[both]
    assert 0 < reverse.mean() < 1
    lifts = zip(toy.at[query, both], reverse, strict=True)
    assert got == dict(zip(toy.at[target, both], lifts, strict=True))


@EACH_PAIR
def test_bigchain_holds_the_same_chains(toy, hub, target, query):
    links = hub.rows(target, f"{TREE.names[query]}.link.bb")
    chains = hub.rows(target, f"{TREE.names[query]}.chain.bb")
    texts = gzip.decompress(chain_path(hub, target, query).read_bytes()).decode().split("\n\n")
    assert len(chains) <= 25, "a chain ends only where one genome is rearranged"
    for row, text in zip(chains, texts[:-1], strict=True):
        header, *lines = (line.split() for line in text.splitlines())
        keys = "chainScore", "tSize", "qName", "qSize", "strand", "qStart", "qEnd", "name"
        assert [row[key] for key in keys] == [header[1], header[3], *header[7:]]
        here, there, want = toy.linear(target, header[2], header[5]), int(header[10]), []
        assert row["start"] == here
        for line in lines:
            size, gap_here, gap_there = map(int, [*line, 0, 0][:3])
            want.append(
                {"name": header[12], "qStart": str(there), "start": here, "end": here + size}
            )
            here, there = here + size + gap_here, there + size + gap_there
        assert (row["end"], int(row["qEnd"])) == (here, there)
        assert [link for link in links if link["name"] == row["name"]] == want
        assert int(row["chainScore"]) == sum(int(line[0]) for line in lines)


@EACH_PAIR
def test_unmatched_bases_are_gained_lost_or_unaligned(toy, hub, target, query):
    def covered(name):
        rows = hub.rows(target, f"{TREE.names[query]}.{name}.bb")
        return [at for row in rows for at in range(row["start"], row["end"])]

    alone, absent = toy.has[target] & ~toy.has[query], toy.state[query] == GAP
    extents, points = ("losses", "gains") if target > query else ("gains", "losses")
    assert covered(extents) == sorted(toy.at[target, alone & absent])
    assert not covered(points)
    in_columns = np.intersect1d(covered("unaligned"), toy.at[target, toy.has[target]])
    assert in_columns.tolist() == sorted(toy.at[target, alone & ~absent])


def test_a_jump_in_a_leaf_is_unaligned(toy, hub):
    young, b = TREE.number["young"], TREE.number["b"]
    columns = np.flatnonzero(toy.has[b])
    jumps = (np.abs(np.diff(toy.at[b, columns])) == 10) & (np.diff(toy.piece[columns]) == 0)
    rows = hub.rows(young, "b.unaligned.bb")
    points = {row["start"] for row in rows if (row["name"], row["length"]) == ("b", "9")}
    assert jumps.sum() > 20
    for before, after in zip(columns[:-1][jumps], columns[1:][jumps], strict=True):
        low, high = sorted(toy.left[young, [before, after]])
        assert points & set(range(low, high + 1))
