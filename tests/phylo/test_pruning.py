import itertools
import re
import subprocess

import numpy as np
import pytest
from scipy.linalg import expm

from tests.programs import needs
from trackgen.dna import EVIDENCE
from trackgen.phylo.models import Model, exponential
from trackgen.phylo.patterns import distinct_columns
from trackgen.phylo.pruning import gradient, log_likelihoods, posteriors
from trackgen.trees import format_tree, parse_tree

FREQUENCIES = np.array([0.3, 0.2, 0.15, 0.35])
HKY = Model.hky(FREQUENCIES, 4.0)
GAMMA = Model("HKY85", FREQUENCIES, HKY.rates, 3, 0.6)
TREES = [
    "((a:0.1,b:0.3):0.05,(c:0.2,d:0.02):0.4);",
    "(((a:0.1,b:0):0.2,c:0.3):0.1,d:0.5,e:0.1);",
    "((a:0.1,b:0.2,c:0.1,d:0.3,e:0.1,f:0.2):0.1,g:0.2);",
]


def enumerate_histories(tree, process, allowed):
    """The joint probability of one site with every state of every ancestor."""
    states = len(process.root)
    joint = np.zeros((states,) * len(tree.ancestors))
    for history in itertools.product(range(states), repeat=len(tree.ancestors)):
        at = dict(zip(tree.ancestors, history, strict=True))
        for transitions in process.transitions:
            chance = process.root[at[tree.root]] / len(process.transitions)
            for node in range(tree.root):
                row = transitions[node, at[tree.parent[node]]]
                chance *= row[at[node]] if node in at else row @ allowed[node]
            joint[history] += chance
    return joint


def marginals(joint):
    axes = range(joint.ndim)
    return np.array([joint.sum(tuple(a for a in axes if a != k)) for k in axes]) / joint.sum()


def members(sets):
    return (sets[:, None] >> np.arange(4)) & 1


@pytest.mark.parametrize("newick", TREES)
@pytest.mark.parametrize("model", [HKY, GAMMA])
def test_single_bases_equal_brute_force(newick, model):
    tree = parse_tree(newick)
    sets = np.array([1, 2, 4, 8, 1, 2, 4, 8, 5, 15], np.uint8)
    sites = np.random.default_rng(1).choice(sets, (1, tree.n_leaves, 140))
    process = model.process(tree.lengths)
    found, logs = posteriors(tree, process, sites), log_likelihoods(tree, process, sites)
    for site in range(0, 140, 7):
        joint = enumerate_histories(tree, process, members(sites[0, :, site]))
        assert found[:, :, site] == pytest.approx(marginals(joint), abs=1e-5)
        assert logs[site] == pytest.approx(np.log(joint.sum()), abs=1e-4)


def test_pairs_equal_brute_force():
    tree = parse_tree(TREES[0])
    sites = np.random.default_rng(2).choice(np.array([1, 2, 4, 8, 15], np.uint8), (2, 4, 4))
    process = HKY.pair_process(tree.lengths, 10)
    found = posteriors(tree, process, sites)
    for site in range(4):
        left, right = (members(side[:, site]) for side in sites)
        allowed = (left[:, :, None] * right[:, None, :]).reshape(4, 16)
        pairs = marginals(enumerate_histories(tree, process, allowed)).reshape(3, 4, 4)
        assert found[:, :, site] == pytest.approx(np.hstack([pairs.sum(2), pairs.sum(1)]), abs=1e-5)


def test_pairs_without_cpg_are_independent():
    tree = parse_tree(TREES[0])
    sites = np.random.default_rng(3).choice(np.array([1, 2, 4, 8], np.uint8), (2, 4, 50))
    alone = [posteriors(tree, HKY.process(tree.lengths), side[None]) for side in sites]
    paired = posteriors(tree, HKY.pair_process(tree.lengths, 1), sites)
    assert paired == pytest.approx(np.concatenate(alone, axis=1), abs=1e-5)


def test_gradient_equals_finite_differences():
    tree = parse_tree(TREES[1])
    sites = np.random.default_rng(4).choice(np.array([1, 1, 1, 4, 2], np.uint8), (1, 5, 200))
    weights, process = np.arange(200) / 50, GAMMA.process(tree.lengths)
    before, slopes = gradient(tree, process, sites, weights)
    process.transitions[1, 2, 0, 2] += 1e-3
    after = log_likelihoods(tree, process, sites) @ weights
    assert (after - before) / 1e-3 == pytest.approx(slopes[1, 2, 0, 2], rel=0.02)


def test_exponential_equals_scipy():
    matrices = np.array([1e-6, 0.1, 3, 90])[:, None, None] * HKY.rates
    assert exponential(matrices) == pytest.approx(expm(matrices), abs=1e-10)


def comb(leaves):
    text = "s0:0.3"
    for leaf in range(1, leaves):
        text = f"({text},s{leaf}:0.3):0.05"
    return text


@pytest.mark.parametrize("newick", [comb(500), f"({','.join(f's{i}:0.05' for i in range(500))})"])
def test_five_hundred_species_do_not_underflow(newick):
    tree = parse_tree(newick)
    sites = (1 << np.random.default_rng(5).integers(0, 4, (1, 500, 3))).astype(np.uint8)
    sites[0, :, 0] = [1] * 230 + [2] * 270
    process = HKY.process(tree.lengths)
    logs = np.zeros((len(tree), 4, 3))
    logs[:500] = np.where(members(sites[0].ravel()).reshape(500, 3, 4).swapaxes(1, 2), 0, -np.inf)
    for node in range(tree.root):
        terms = np.log(process.transitions[0, node])[:, :, None] + logs[node]
        logs[tree.parent[node]] += np.logaddexp.reduce(terms, axis=1)
    joint = logs[-1] + np.log(FREQUENCIES)[:, None]
    total = np.logaddexp.reduce(joint, axis=0)
    assert log_likelihoods(tree, process, sites) == pytest.approx(total, rel=1e-4)
    assert posteriors(tree, process, sites)[-1] == pytest.approx(np.exp(joint - total), abs=2e-3)


@needs("iqtree2")
def test_posteriors_equal_iqtree(tmp_path):
    tree = parse_tree("(((a:0.1,b:0.2)ab:0.1,c:0.3)abc:0.05,d:0.2,e:0.4)top;")
    rng = np.random.default_rng(6)
    text = np.where(rng.random((5, 300)) < 0.3, rng.choice(list(b"ACGT-"), (5, 300)), 0)
    text = np.where(text, text, rng.choice(list(b"ACGT"), 300)).astype(np.uint8)
    rows = zip("abcde", text, strict=True)
    (tmp_path / "in.fa").write_text("".join(f">{n}\n{row.tobytes().decode()}\n" for n, row in rows))
    (tmp_path / "in.nwk").write_text(format_tree(tree))
    model = "HKY{4}+F{0.3,0.2,0.15,0.35}"
    command = ["iqtree2", "-s", "in.fa", "-te", "in.nwk", "-m", model, "-blfix", "-asr", "-nt", "1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    patterns, sites = distinct_columns(text, EVIDENCE)
    ours = posteriors(tree, HKY.process(tree.lengths), sites[None])[:, :, patterns]
    for node in tree.ancestors:
        pattern = rf"^{tree.names[node]}\t\d+\t\S\t(.*)"
        lines = re.findall(pattern, (tmp_path / "in.fa.state").read_text(), re.MULTILINE)
        theirs = np.array([line.split() for line in lines], float)
        assert ours[node - 5] == pytest.approx(theirs.T, abs=1e-4)
