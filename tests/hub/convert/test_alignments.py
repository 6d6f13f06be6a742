import gzip
import io
import re

import pytest
from Bio import AlignIO

from tests.hub.convert.truth import INTERVALS, reverse_complement
from tests.tracks.toy import REFERENCE, TREE


def chain_pairs(text, truth):
    for chain in text.split("\n\n")[:-1]:
        header, *lines = map(str.split, chain.splitlines())
        here, there, size = int(header[5]), int(header[10]), int(header[8])
        for length, gap, query_gap in ([*map(int, line), 0, 0][:3] for line in lines):
            for i in range(length):
                own = size - 1 - there - i if header[9] == "-" else there + i
                position = truth.toy.linear(truth.node, header[7], own)
                yield truth.toy.linear(REFERENCE, header[2], here + i), (position, header[9] == "-")
            here, there = here + length + gap, there + length + query_gap
        assert (here, there) == (int(header[6]), int(header[11]))


def paf_pairs(text, truth):
    for fields in map(str.split, text.splitlines()):
        own = list(truth.positions(fields[0], int(fields[2]), int(fields[3]), truth.node))
        reverse = fields[4] == "-"
        query = iter(own[::-1] if reverse else own)
        target = iter(truth.positions(fields[5], int(fields[7]), int(fields[8])))
        steps = "".join(int(n) * op for n, op in re.findall(r"(\d+)([MID])", fields[12]))
        columns = [(op != "I" and next(target), op != "D" and next(query), op) for op in steps]
        pairs = [(here, (there, reverse)) for here, there, op in columns if op == "M"]
        same = [
            truth.reference_genome[a].upper() == truth.base(*b).upper() != "N" for a, b in pairs
        ]
        assert [sum(same), len(steps)] == [int(fields[9]), int(fields[10])]
        assert [*target, *query] == []
        yield from pairs


@pytest.mark.parametrize("to, pairs", [("chain", chain_pairs), ("paf", paf_pairs)])
def test_the_true_bases_are_paired(convert, truth, to, pairs):
    assert list(pairs(convert(to), truth)) == sorted(truth.match.items())
    inside = {at for interval in INTERVALS for at in truth.positions(*interval)}
    assert list(pairs(convert(to, region=INTERVALS, min_confidence=15), truth)) == [
        (at, own)
        for at, own in sorted(truth.match.items())
        if at in inside and truth.phred[own[0]] >= 15
    ]


def test_whole_chains_are_the_hubs_own(convert, truth, toy_hub):
    for coordinates, name in (
        ("reference", f"refTo{truth.name.title()}"),
        ("ancestor", f"{truth.name}ToRef"),
    ):
        stored = gzip.decompress((toy_hub / "chains" / f"{name}.over.chain.gz").read_bytes())
        assert convert("chain", coordinates=coordinates) == stored.decode()


def test_maf_covers_the_region_with_rows_that_are_their_genomes(convert, truth, toy):
    genomes = {TREE.names[node]: toy.genome(node) for node in TREE.leaves}
    masked = zip(truth.genome, truth.phred, strict=True)
    genomes[truth.name] = "".join(base if phred >= 25 else "N" for base, phred in masked)
    covered, seen = [], set()
    text = convert("maf", region=INTERVALS, min_confidence=25)
    for block in AlignIO.parse(io.StringIO(text), "maf"):
        for row in block:
            (name, contig), place = row.id.split("."), row.annotations
            at = toy.linear(TREE.number[name], contig, 0)
            whole = genomes[name][at : at + place["srcSize"]]
            whole = whole if place["strand"] == 1 else reverse_complement(whole)
            assert row.seq.replace("-", "") == whole[place["start"] :][: place["size"]] != ""
            seen.add(name)
            if row is block[0]:
                covered += truth.positions(contig, place["start"], place["start"] + place["size"])
    inside = {at for interval in INTERVALS for at in truth.positions(*interval)}
    assert covered == sorted(inside & set(toy.at[REFERENCE, toy.has[REFERENCE]]))
    assert seen == set(genomes)
