import numpy as np
import pytest

import trackgen
from tests.hub.convert.truth import INTERVALS, records
from tests.tracks.toy import REFERENCE


@pytest.mark.parametrize("given, threshold", [(None, 20), (0, 0), (45, 45)])
def test_aligned_fasta_has_the_true_character_at_each_base(convert, truth, given, threshold):
    found = records(convert("aligned-fasta", min_confidence=given))
    assert found == [
        (contig, "".join(truth.character(at, threshold) for at in truth.positions(contig)))
        for contig in truth.reference.contigs
    ]
    assert set("".join(bases for _, bases in found)) >= set("ACGTN-." + "acgt" * bool(threshold))


def test_aligned_fasta_of_a_bed_file_keeps_its_order(convert, truth, tmp_path):
    (tmp_path / "r.bed").write_text("".join(f"{c[3:]}\t{a}\t{b}\n" for c, a, b in INTERVALS))
    assert records(convert("aligned-fasta", region=tmp_path / "r.bed")) == [
        (f"{c}:{a + 1}-{b}", "".join(truth.character(at, 20) for at in truth.positions(c, a, b)))
        for c, a, b in INTERVALS
    ]


def test_whole_fasta_is_the_hubs_own(convert, truth, toy_hub):
    assert convert("fasta") == (toy_hub / truth.name / f"{truth.name}.fa").read_text()


def test_fasta_on_the_ancestors_coordinates_is_masked(convert, truth):
    contig = truth.own.contigs[1]
    text = convert("fasta", region=f"{contig}:11-1,200", coordinates="ancestor", min_confidence=30)
    positions = truth.positions(contig, 10, 1200, on=truth.node)
    masked = "".join(truth.genome[at] if truth.phred[at] >= 30 else "N" for at in positions)
    assert records(text) == [(f"{contig}:11-1200", masked)]


def test_fasta_of_reference_intervals_restores_losses_and_follows_inversions(convert, truth):
    gained = int(min(truth.gained))
    nothing = ("chr2", gained, gained + 1)
    intervals = [nothing, *INTERVALS[:2], nothing, *INTERVALS[2:], ("chr1", 0, 900), nothing]
    expected = [truth.descent(*interval) for interval in intervals]
    assert [bases for _, bases in records(convert("fasta", region=intervals))] == [
        "".join(truth.base(*place) for place in places) for places in expected
    ]
    assert {reverse for places in expected for _, reverse in places} == {True, False}
    assert set(expected[4]) - set(truth.match.values())


def test_probs_has_a_row_for_each_base_of_the_fasta(convert, truth, toy):
    node = truth.node
    turned = np.where(toy.reverse[node], toy.posteriors[node, ::-1], toy.posteriors[node])
    own = np.array([toy.along(node, row) for row in turned]).T / 65535

    def table(rows):
        lines = ["\t".join(f"{value:.6f}" for value in row) + "\n" for row in rows]
        return "#p(A)\tp(C)\tp(G)\tp(T)\n" + "".join(lines)

    assert convert("probs") == table(own[~np.isnan(own[:, 0])])
    assert convert("probs", region="chr2", min_confidence=10) == table(
        own[at, :: -1 if reverse else 1] if truth.phred[at] >= 10 else [0.25] * 4
        for at, reverse in truth.descent("chr2")
    )


@pytest.mark.parametrize("coordinates", ["reference", "ancestor"])
def test_bedgraph_has_the_longest_runs_of_each_confidence(convert, truth, toy, coordinates):
    on = REFERENCE if coordinates == "reference" else truth.node
    expected = toy.along(on, toy.phred[truth.node], toy.has[truth.node])
    expected[expected < 5] = np.nan
    found, last = np.full(len(expected), np.nan), None
    for line in convert("bedgraph", coordinates=coordinates, min_confidence=5).splitlines():
        contig, start, end, value = line.split("\t")
        assert last != (contig, start, value)
        found[truth.positions(contig, int(start), int(end), on)] = int(value)
        last = contig, end, value
    np.testing.assert_array_equal(found, expected)


def test_python_gives_the_same_as_strings_and_arrays(toy_hub, truth):
    places, positions = truth.descent("chr2", 100, 4000), truth.positions("chr2", 100, 4000)
    with trackgen.open_hub(toy_hub) as hub:
        ancestor = hub.ancestor(truth.name)
        assert hub.contigs == dict(zip(truth.reference.contigs, truth.reference.sizes, strict=True))
        assert list(ancestor.contigs) == truth.own.contigs
        assert ancestor.sequence("chr2:101-4000") == "".join(truth.base(*at) for at in places)
        assert [*ancestor.confidence(("2", 100, 4000))] == [truth.phred[at] for at, _ in places]
        assert ancestor.posteriors("chr2:101-4000").shape == (len(places), 4)
        assert ancestor.aligned("chr2:101-4000") == "".join(
            truth.character(p, 20) for p in positions
        )
        np.testing.assert_array_equal(
            ancestor.aligned_confidence("chr2:101-4000"),
            [truth.phred[truth.match[at][0]] if at in truth.match else np.nan for at in positions],
        )
        nothing = ("chr2", 7, 7)
        assert ancestor.sequence(nothing) == ancestor.aligned(nothing) == ""
        assert len(ancestor.confidence(nothing)) == len(ancestor.events(nothing)) == 0
        with pytest.raises(trackgen.InputError, match="ref has no chrX"):
            ancestor.sequence([("chr2", 0, 9), ("chrX", 0, 9)])
