import csv
from collections import Counter
from dataclasses import asdict

import pytest
from Bio import SeqIO
from typer.testing import CliRunner

from tests.docs import run_page
from trackgen.cli import app
from trackgen.formats.genes import read_genes
from trackgen.simulate.clusters import ClusterProtocol, simulate_cluster
from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.mammals import random_tree
from trackgen.simulate.protocol import Protocol


def run(folder, options):
    return CliRunner().invoke(app, ["simulate", "-o", str(folder), *options.split()]).exit_code


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_every_option_reaches_the_simulation(tmp_path):
    protocol = Protocol(
        length=3000,
        chromosomes=2,
        cpg_factor=4,
        indel_scale=2,
        transposon_scale=0.5,
        rate_scale=0.5,
        gamma_shape=1,
        inversions=3,
        translocations=1,
        seed=9,
    )
    options = " ".join(f"--{name.replace('_', '-')} {n}" for name, n in asdict(protocol).items())
    assert run(tmp_path / "command", f"--species 4 --reference sp2 {options}") == 0
    simulation = simulate(random_tree(4, 9), protocol)
    write_simulation(simulation, tmp_path / "call", "sp2")
    assert contents(tmp_path / "command") == contents(tmp_path / "call")


@pytest.mark.parametrize("species", [1, 3])
def test_clusters(tmp_path, species):
    assert run(tmp_path, f"--clusters --species {species} --events 4 --length 50000") == 0
    truth = simulate_cluster(ClusterProtocol(species, 4, 50_000))
    for name in truth.species:
        record = SeqIO.read(tmp_path / "genomes" / f"{name}.fa", "fasta")
        assert bytes(record.seq) == truth.genomes[name]["base"].tobytes()
    with (tmp_path / "events.tsv").open() as handle:
        types = Counter(row["type"] for row in csv.DictReader(handle, delimiter="\t"))
    assert (types["speciation"], types.total()) == (species - 1, {1: 4, 3: 26}[species])
    genes = [(gene.chrom, gene.exons[0][0] + 150) for gene in read_genes(tmp_path / "genes.gff3")]
    assert genes == list(truth.genes().values())


@pytest.mark.parametrize(
    "options",
    ["--tree t --species 3", "--events 3", "--clusters --tree t", "--clusters --inversions 2"],
)
def test_options_that_do_not_go_together(tmp_path, options):
    assert run(tmp_path / "out", options) == 2
    assert not (tmp_path / "out").exists()


def test_the_manual(tmp_path):
    table = run_page("docs/simulate.md", tmp_path)
    error = next(line.split()[2] for line in table.splitlines() if line.startswith("boreoeutheria"))
    assert float(error) < 2
