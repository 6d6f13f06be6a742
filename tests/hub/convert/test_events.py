import csv

import pyBigWig
import pytest

import trackgen
from tests.hub.convert.truth import INTERVALS
from tests.tracks.toy import REFERENCE, TREE


def table(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


@pytest.mark.parametrize("coordinates", ["reference", "ancestor"])
def test_substitutions_are_the_true_ones(convert, truth, toy, coordinates):
    on = REFERENCE if coordinates == "reference" else truth.node
    expected = [
        (toy.at[on, column], TREE.names[child], old, new)
        for child in TREE.children[truth.node]
        for texts in [[toy.letters(n, on).tobytes().decode().upper() for n in (truth.node, child)]]
        for column, (old, new) in enumerate(zip(*texts, strict=True))
        if old != new and {old, new} <= set("ACGT") and toy.has[on, column]
    ]
    rows = table(convert("tsv", events="substitutions", coordinates=coordinates))
    found = [
        (toy.linear(on, r["chrom"], r["start"]), r["branch"], r["from"], r["to"]) for r in rows
    ]
    assert sorted(found) == sorted(expected)


def test_indels_are_those_that_pybigwig_reads(convert, truth, toy_hub):
    below = {TREE.names[child] for child in TREE.children[truth.node]}
    with pyBigWig.open(str(toy_hub / "ref" / "indels.bb")) as track:
        expected = [
            [contig, str(start), str(end), *rest.split("\t")[6:10], ".", ".", "."]
            for contig in truth.reference.contigs
            for start, end, rest in track.entries(contig, 0, track.chroms(contig))
            if rest.split("\t")[7] in below
        ]
    sizes = dict(zip(truth.reference.contigs, truth.reference.sizes, strict=True))
    found = [
        list(row.values())
        for row in table(convert("tsv", events="indels"))
        if int(row["end"]) > 0 and int(row["start"]) < sizes[row["chrom"]]  # pyBigWig misses these
    ]
    assert found == expected != []


def test_a_region_has_each_overlapping_event_once_in_order(convert, truth, toy):
    whole = table(convert("tsv"))
    starts = [toy.linear(REFERENCE, row["chrom"], row["start"]) for row in whole]
    assert starts == sorted(starts)
    assert table(convert("tsv", region=INTERVALS, min_confidence=9)) == [
        row
        for row in whole
        for start, end in [(int(row["start"]), int(row["end"]))]
        if int(row["confidence"]) >= 9
        and any(
            row["chrom"] == c and start < b and max(end, start + 1) > a for c, a, b in INTERVALS
        )
    ]


def test_bed_and_python_have_the_tables_events(convert, truth, toy_hub):
    rows = table(convert("tsv", region="chr10"))
    assert convert("bed", region="chr10").splitlines() == [
        "{chrom}\t{start}\t{end}\t{branch}:{type}:".format(**row)
        + (row["length"] if row["to"] == "." else "{from}>{to}".format(**row))
        + f"\t{int(row['confidence']) * 1000 // 60}\t."
        for row in rows
    ]
    events = trackgen.open_hub(toy_hub).ancestor(truth.name).events("chr10")
    assert events.dtype.names == tuple(rows[0])
    assert [[str(value) or "." for value in event[:-1]] for event in events.tolist()] == [
        list(row.values())[:-1] for row in rows
    ]
    assert events["cpg"].tolist() == [row["cpg"] == "1" for row in rows]
