"""HKY85 against REV, with and without rates that vary across sites."""

import time

import numpy as np

from tests.benchmarks.accuracy import sets
from tests.benchmarks.accuracy.cases import TARGET, built, error_cell, own_cases, score
from tests.benchmarks.accuracy.page import write_table
from tests.benchmarks.accuracy.prequel import all_columns
from trackgen.dna import EVIDENCE
from trackgen.phylo.fit import fit_model
from trackgen.phylo.patterns import distinct_columns
from trackgen.phylo.pruning import log_likelihoods

MODELS = {
    f"{name}{', 4 rates' * (rates > 1)}": {"substitution_model": name, "rate_categories": rates}
    for rates in (1, 4)
    for name in ("HKY85", "REV")
}
SHAPES = {"Equal rates": None, "Gamma shape 2": 2, "Gamma shape 0.5": 0.5}
WINDOW, ONE_IN = 1000, 16
FEWEST_SPECIES = 4


def simulated():
    cases = own_cases(map(sets.site_rates, SHAPES.values()), "true")
    rows = [
        [label, *(error_cell([score(case, **options).errors]) for case in cases)]
        for label, options in MODELS.items()
    ]
    write_table("models", ["Model", *SHAPES], rows)


def real(folder):
    maf, newick = folder / "human.maf.gz", folder / "tree.nwk"
    tree, text = all_columns(maf, newick, "human")
    windows = np.arange(text.shape[1]) // WINDOW % ONE_IN
    training, held_out = (_sites(text[:, windows == part]) for part in (0, ONE_IN // 2))
    _build(maf, newick, {})  # so that no timed build loads the kernels
    builds = {label: _build(maf, newick, options) for label, options in MODELS.items()}
    rows, (usual, usual_time) = [], builds["HKY85"]
    for label, options in MODELS.items():
        wrong, bits = _predict_leaves(*fit_model(tree, *training, *options.values()), *held_out)
        bases, seconds = builds[label]
        both = np.isin([bases, usual], list(b"ACGT")).all(axis=0)
        changed = 100 * (bases != usual)[both].mean()
        cells = f"{100 * wrong:.2f}", f"{bits:.4f}", f"{changed:.2f}", f"{seconds / usual_time:.1f}"
        rows.append([label, *cells])
    header = ["Model", "Hidden bases wrong, %", "Bits per hidden base", "Boreoeutheria changed, %"]
    write_table("real-models", [*header, "Relative CPU time"], rows)


def _sites(text):
    patterns, sites = distinct_columns(np.ascontiguousarray(text), EVIDENCE)
    return sites, np.bincount(patterns).astype(float)


def _build(maf, tree, options):
    """The ancestor's letter at each base of human, and the CPU time of the whole hub."""
    start = time.process_time()
    with built(maf, tree, **options) as hub:
        seconds = time.process_time() - start
        (contig,) = hub.contigs
        letters = hub.ancestor(TARGET).aligned(contig).upper()
    return np.frombuffer(letters.encode(), np.uint8), seconds


def _predict_leaves(tree, model, sites, weights):
    """Hides each base in turn: how often the best guess is wrong, and the mean surprise."""
    bases, process = 1 << np.arange(4), model.process(tree.lengths)
    known = np.isin(sites, bases)
    outcomes = []
    for leaf in tree.leaves:
        used = known[leaf] & (known.sum(axis=0) >= FEWEST_SPECIES)
        guess, logs = np.ascontiguousarray(sites[:, used]), []
        for base in bases:
            guess[leaf] = base
            logs.append(log_likelihoods(tree, process, guess[None]))
        logs, true = np.array(logs), np.searchsorted(bases, sites[leaf, used])
        surprise = np.logaddexp.reduce(logs) - np.choose(true, logs)
        outcomes.append([logs.argmax(axis=0) != true, surprise / np.log(2), weights[used]])
    *measures, counts = np.hstack(outcomes)
    return np.average(measures, axis=1, weights=counts)
