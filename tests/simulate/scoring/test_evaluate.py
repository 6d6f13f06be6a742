"""Real hubs, scored through the Python call and the command."""

import gzip
import re
import shutil

import edlib
import numpy as np
import pyBigWig
import pytest
from Bio import SeqIO
from typer.testing import CliRunner

from trackgen.cli import app
from trackgen.errors import InputError
from trackgen.pipeline.build import build
from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.protocol import Protocol
from trackgen.simulate.scoring.evaluate import compare_ancestors, evaluate, evaluate_genes
from trackgen.trees import parse_tree

TREE = "((((human:.02,chimp:.02)ape:.02,cat:.04)inner:.02,dog:.05)outer:.02,bat:.05)root;"


def simulated_hub(folder, tree=None, tracks="fasta,confidence,indels", **options):
    truth = folder / "truth"
    write_simulation(simulate(parse_tree(TREE), Protocol(length=20_000, **options)), truth)
    (folder / "tree.nwk").write_text(tree or TREE)
    given = {"tree": folder / "tree.nwk", "reference": "human", "ancestors": "all"}
    build(truth / "true.maf.gz", folder / "hub", tracks=tracks, **given)
    return folder / "hub", truth


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return simulated_hub(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def scores(plain):
    return evaluate(*plain)


def test_errors_and_calibration_agree_with_a_plain_alignment(plain, scores):
    hub, truth = plain
    with gzip.open(truth / "ancestors.fa.gz", "rt") as handle:
        true = {record.id: str(record.seq).upper() for record in SeqIO.parse(handle, "fasta")}
    percents, phreds, wrongs = [], [], []
    for name, comparison, phred in compare_ancestors(hub, truth):
        own = str(SeqIO.read(hub / name / f"{name}.fa", "fasta").seq).upper()
        alignment = edlib.align(own.replace("N", ""), true[name], task="path")
        assert scores.ancestors[name].errors.wrong == alignment["editDistance"] > 0
        steps = "".join(op * int(n) for n, op in re.findall(r"(\d+)([=XI])", alignment["cigar"]))
        called = np.array(list(own)) != "N"
        assert comparison.wrong[called].tolist() == [step != "=" for step in steps]
        track = pyBigWig.open(str(hub / name / "confidence.bw"))
        assert phred.tolist() == track.values("chr1", 0, len(own))
        if name != "root":
            percents.append(100 * alignment["editDistance"] / len(true[name]))
            phreds += phred[called].tolist()
            wrongs += comparison.wrong[called].tolist()
    assert scores.mean_error == pytest.approx(np.mean(percents))
    high = np.array(phreds) >= 20
    expected = (
        high.sum(),
        np.mean(10 ** (np.array(phreds)[high] / -10)),
        np.array(wrongs)[high].mean(),
    )
    assert scores.calibration.bands()[-1][1:] == pytest.approx(expected)


def test_a_true_alignment_gives_nearly_all_events(scores):
    assert {branch for branch, _ in scores.indels} == {
        "human",
        "chimp",
        "ape",
        "cat",
        "inner",
        "dog",
    }
    total = scores.indel_total()
    assert total.true > 200
    assert min(total.precision, total.recall) > 0.9


def test_events_in_the_wrong_place_do_not_count(plain, tmp_path):
    shutil.copytree(plain[1], tmp_path / "truth")
    header, *rows = (
        line.split("\t") for line in (plain[1] / "events.tsv").read_text().splitlines()
    )
    moved = [[*row[:4], str(int(row[4]) + 40), *row[5:]] for row in rows]
    (tmp_path / "truth" / "events.tsv").write_text("\n".join(map("\t".join, [header, *moved])))
    assert evaluate(plain[0], tmp_path / "truth").indel_total().recall < 0.05


def test_a_fasta_alone_scores_the_bases(plain, scores):
    alone = evaluate(plain[0], plain[1] / "ancestors.fa.gz")
    assert (alone.mean_error, alone.indels) == (scores.mean_error, {})


def test_unnamed_ancestors_are_known_by_their_clades(scores, tmp_path):
    unnamed = evaluate(*simulated_hub(tmp_path, re.sub(r"\)\w+", ")", TREE), "fasta"))
    assert unnamed.ancestors["chimp_human"].errors == scores.ancestors["ape"].errors
    assert (unnamed.calibration, unnamed.indels) == (None, {})


def test_rearrangements_are_not_counted_as_wrong_bases(tmp_path):
    found = evaluate(*simulated_hub(tmp_path, chromosomes=2, inversions=8, translocations=3))
    assert found.mean_error < 2
    assert found.indel_total().recall > 0.85
    assert found.adjacencies.true + found.adjacencies.blocks_not_found == 3 * (2 * 8 + 2 * 3)


def test_the_wrong_truth(plain, tmp_path):
    (tmp_path / "other.fa").write_text(">someone\nACGT\n")
    with pytest.raises(InputError, match="none of the hub's ancestors"):
        evaluate(plain[0], tmp_path / "other.fa")
    with pytest.raises(InputError, match="none of the hub"):
        evaluate(plain[0], plain[1] / "true.maf.gz")


def test_the_command(plain, scores, tmp_path):
    arguments = ["evaluate", str(plain[0]), "--truth", str(plain[1])]
    result = CliRunner().invoke(app, [*arguments, "--plot", str(tmp_path / "plot.svg")])
    assert re.search(rf"^mean +{scores.mean_error:.2f}$", result.stdout, re.MULTILINE)
    assert re.search(rf"^all +{scores.indel_total().true} ", result.stdout, re.MULTILINE)
    assert "Observed error rate" in (tmp_path / "plot.svg").read_text()
    assert CliRunner().invoke(app, arguments[:2]).exit_code == 2


def test_a_stop_that_no_species_has(plain, tmp_path):
    # Each base of TAA is the majority's, though no species has all three.
    flank = "GCTAGCATCGGATCCATGCA" * 9
    codons = {"a": "CAA", "b": "TCA", "c": "TAC"}
    rows = (f"s {name}.chr1 0 363 + 363 {flank}{codon}{flank}\n" for name, codon in codons.items())
    (tmp_path / "in.maf").write_text("a\n" + "".join(rows))
    (tmp_path / "tree.nwk").write_text("(a,b,c)top;")
    build(tmp_path / "in.maf", tmp_path / "hub", tree=tmp_path / "tree.nwk", reference="a")
    genes = tmp_path / "genes.gff"
    genes.write_text("1\tx\tCDS\t178\t189\t.\t+\t0\tParent=t\n")
    found = evaluate_genes(tmp_path / "hub", genes).transcripts
    assert (found.aligned, found.intact, found.ancestors) == (1, 1, {"top": (3, 1, 0)})
    result = CliRunner().invoke(app, ["evaluate", str(tmp_path / "hub"), "--genes", str(genes)])
    assert re.search(r"^top +3 +1 +0$", result.stdout, re.MULTILINE)

    with pytest.raises(InputError, match="needs the hub's alignment"):
        evaluate_genes(plain[0], genes)
    for line, cause in (("X\tx\tCDS\t1\t9", "named like chr1"), ("1\tx\tCDS\t1\t999", "another")):
        genes.write_text(f"{line}\t.\t+\t0\tParent=t\n")
        with pytest.raises(InputError, match=cause):
            evaluate_genes(tmp_path / "hub", genes)
