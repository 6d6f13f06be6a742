import gzip
import re
import subprocess

import numpy as np
import pytest

import trackgen
from tests.programs import needs
from tests.support import EXAMPLE_MAF, EXAMPLE_TREE, read
from trackgen.dna import EVIDENCE
from trackgen.phylo.fit import fit_cpg, fit_model
from trackgen.phylo.models import Model
from trackgen.phylo.pruning import log_likelihoods
from trackgen.pipeline.fitting import sample_columns
from trackgen.trees import format_tree, parse_tree, read_tree

TREE = parse_tree("((((a:0.01,b:0.02):0.1,c:0.3):0.05,d:0.1,e:0.2):0.06,f:0.06);")
FREQUENCIES = np.array([0.3, 0.2, 0.15, 0.35])
EXCHANGE = np.array([[0, 1, 5, 0.5], [1, 0, 2, 8], [5, 2, 0, 1], [0.5, 8, 1, 0]])


def evolve(process, count):
    """The leaves' states at independent sites."""
    rng = np.random.default_rng(1)
    category = rng.integers(len(process.transitions), size=count)
    states = {TREE.root: rng.choice(len(process.root), count, p=process.root / process.root.sum())}
    for node in reversed(range(TREE.root)):
        rows = process.transitions[category, node, states[TREE.parent[node]]]
        states[node] = (rows.cumsum(axis=1)[:, :-1] < rng.random((count, 1))).sum(axis=1)
    return np.unique([states[leaf] for leaf in TREE.leaves], axis=1, return_counts=True)


@pytest.mark.parametrize(
    "true",
    [
        Model.hky(FREQUENCIES, 6),
        Model.reversible("REV", FREQUENCIES, EXCHANGE),
        Model("HKY85", FREQUENCIES, Model.hky(FREQUENCIES, 3).rates, 4, 0.7),
    ],
    ids=["HKY85", "REV", "gamma"],
)
def test_recovers_the_model_that_made_the_data(true):
    states, counts = evolve(true.process(TREE.lengths), 200_000)
    sites = (1 << states).astype(np.uint8)
    tree, model = fit_model(TREE, sites, counts.astype(float), true.name, true.categories)
    assert tree.lengths == pytest.approx(TREE.lengths, rel=0.06, abs=0.001)
    assert model.rates == pytest.approx(true.rates, rel=0.06)
    assert model.alpha == pytest.approx(true.alpha, rel=0.08)


@pytest.mark.parametrize("true", [1, 5, 12])
def test_recovers_the_cpg_factor(true):
    model = Model.hky(FREQUENCIES, 4)
    states, counts = evolve(model.pair_process(TREE.lengths, true), 40_000)
    pairs = (1 << np.stack([states // 4, states % 4])).astype(np.uint8)
    assert fit_cpg(TREE, model, pairs, counts.astype(float)) == pytest.approx(true, rel=0.15)


def test_identical_sequences_give_a_usable_model():
    tree, model = fit_model(TREE, np.full((6, 1), 1, np.uint8), np.array([3.0]))
    assert (tree.lengths[:-1] > 0).all()
    assert np.isfinite(model.rates).all()


@needs("phyloFit")
@pytest.mark.parametrize("name", ["HKY85", "REV"])
def test_phylofit_reads_the_model_and_finds_none_better(tmp_path, name):
    fitted = trackgen.fit(EXAMPLE_MAF, tree=EXAMPLE_TREE, substitution_model=name)
    (tmp_path / "ours.mod").write_text(fitted.mod)
    (tmp_path / "in.maf").write_bytes(gzip.decompress(EXAMPLE_MAF.read_bytes()))

    def phylofit(*options):
        command = ["phyloFit", "-i", "MAF", "in.maf", "-o", "out", *options]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return float(re.search(r"TRAINING_LNL: (\S+)", (tmp_path / "out.mod").read_text())[1])

    ours = phylofit("--init-model", "ours.mod", "--lnl")
    theirs = phylofit("--tree", format_tree(read_tree(EXAMPLE_TREE)), "--subst-mod", name)
    assert ours == pytest.approx(theirs, rel=1e-4)

    text = sample_columns(read(tmp_path, EXAMPLE_MAF, EXAMPLE_TREE)).text
    process = fitted.model.process(fitted.tree.lengths)
    assert log_likelihoods(fitted.tree, process, EVIDENCE[text][None]).sum() == pytest.approx(
        ours, rel=1e-5
    )
