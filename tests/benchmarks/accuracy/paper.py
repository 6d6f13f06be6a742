"""The simulation experiments of Blanchette et al. 2004, on true alignments."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.accuracy import sets
from tests.benchmarks.accuracy.cases import TARGET, built
from tests.benchmarks.accuracy.page import write_table
from trackgen.simulate.history import simulate
from trackgen.simulate.mammals import placental_tree
from trackgen.simulate.protocol import Protocol
from trackgen.simulate.scoring.evaluate import evaluate
from trackgen.simulate.transposons import OLD
from trackgen.trees import format_tree

FIVE = ["human", "lemur", "cat", "horse", "armadillo"]
TEN = [*FIVE, "treeshrew", "rabbit", "pig", "bat", "elephant"]
WRONG_TREE = """
((armadillo,
  ((((cow,pig),((dog,cat),horse)),bat),hedgehog),
  (((((human,chimp),(macaque,baboon)),marmoset),(lemur,galago)),treeshrew))boreoeutheria,
 (((mouse,rat),rabbit),elephant));
"""


def experiments():
    usual = sets.experiment()
    rows = [
        ["20 species", *_errors(usual), "under 2"],
        ["10 species", *_errors(usual, TEN), "3"],
        ["5 species", *_errors(usual, FIVE), "6"],
        ["Early branches times 0", *_errors(sets.experiment(early=0)), "under 1"],
        ["Early branches times 2", *_errors(sets.experiment(early=2)), "3"],
        ["Early branches times 4", *_errors(sets.experiment(early=4)), "6"],
        ["Rates times 0.5", *_errors(sets.experiment(rate=0.5)), "under 0.2"],
        ["Rates times 1.25", *_errors(sets.experiment(rate=1.25)), "2.5"],
        ["Wrong early topology", *_errors(usual, newick=WRONG_TREE), "1.6"],
    ]
    header = ["Experiment", "Error", "Missing / added / mismatched", "Outside repeats", "Paper"]
    write_table("paper", header, rows)


def _errors(folder, species=None, newick=None):
    """Fewer species are a sample of the same history."""
    mammals = placental_tree()
    leaves = mammals.names[: mammals.n_leaves]
    with tempfile.TemporaryDirectory() as scratch:
        tree, rename = Path(scratch, "tree.nwk"), Path(scratch, "rename.tsv")
        tree.write_text(newick or format_tree(mammals))
        rename.write_text(
            "".join(f"{s}\t{s if s in (species or leaves) else '-'}\n" for s in leaves)
        )
        options = {"ancestors": TARGET, "tracks": "fasta", "rename": rename}
        with built(folder / "true.maf.gz", tree, **options) as hub:
            found = evaluate(hub.folder, folder).ancestors[TARGET]
    kinds = " / ".join(f"{100 * count / found.errors.true:.2f}" for count in found.errors[1:])
    return f"{found.errors.percent:.2f}", kinds, f"{found.outside_repeats.percent:.2f}"


def triangle():
    """The true ancestor lies on the way from a repeat's consensus to human. Errors lead off it."""
    rows = []
    for label, folder, protocol in (
        ("true", sets.experiment(), Protocol(**sets.EXPERIMENT)),
        ("TBA", sets.mammals()[0], Protocol(seed=sets.MAMMAL_SEEDS[0])),
    ):
        simulation, maf = simulate(protocol=protocol), f"{label.lower()}.maf.gz"
        nodes = [simulation.tree.number[name] for name in ("human", TARGET)]
        columns = simulation.alignment(nodes)
        human, true = (row.tobytes() for row in columns[:, columns[0] != ord("-")])
        with built(folder / maf, folder / "tree.nwk", ancestors=TARGET) as hub:
            called = hub.ancestor().aligned("chr1").encode()
        texts = _consensus(simulation, human), true, called, human
        sites = np.array([np.frombuffer(text.upper(), np.uint8) for text in texts])
        sites = sites[:, np.isin(sites, list(b"ACGT")).all(axis=0)]
        c, a, r, h = sites
        direct = _kimura(c, h)
        excess = (_kimura(c, via) + _kimura(via, h) - direct for via in (r, a))
        distances = (f"{d:.3f}" for d in (direct, _kimura(c, r), _kimura(r, h), *excess))
        rows.append([label, f"{len(c):,}", *distances, f"{100 * (a != r).mean():.1f}"])
    rows.append(["paper, real CFTR", "", "", "", "", "0.04", "", "2.6, inferred"])
    header = ["Alignment", "Sites", "C to H", "C to A", "A to H", "Excess"]
    write_table("triangle", [*header, "Excess of the true ancestor", "Mismatched, %"], rows)


def _consensus(simulation, human):
    """The consensus base of an old family at each human base that LASTZ finds one for."""
    old = simulation._evolution.library.bases[: sum(family.consensus for family in OLD)]
    with tempfile.TemporaryDirectory() as scratch:
        for name, bases in (("human.fa", human), ("old.fa", old.tobytes())):
            Path(scratch, name).write_bytes(b">one\n" + bases.upper() + b"\n")
        command = ["lastz", "human.fa", "old.fa", "--format=general-:zstart1,text1,text2"]
        hits = subprocess.run(command, cwd=scratch, check=True, capture_output=True).stdout
    consensus = np.full(len(human), ord("-"), np.uint8)
    for start, *texts in map(bytes.split, hits.splitlines()):
        ours, theirs = (np.frombuffer(text, np.uint8) for text in texts)
        opposite = theirs[ours != ord("-")]
        consensus[int(start) :][: len(opposite)] = opposite
    return consensus.tobytes()


def _kimura(first, second):
    purines = [np.isin(bases, list(b"AG")) for bases in (first, second)]
    transversions = (purines[0] != purines[1]).mean()
    transitions = (first != second).mean() - transversions
    return -np.log(1 - 2 * transitions - transversions) / 2 - np.log(1 - 2 * transversions) / 4
