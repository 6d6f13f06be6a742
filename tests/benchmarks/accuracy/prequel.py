"""PHAST's prequel on the columns and the model that trackgen starts from."""

import subprocess
import tempfile
from pathlib import Path

import edlib
import numpy as np

from tests.support import read
from trackgen import fit
from trackgen.alignment.columns import load_columns
from trackgen.simulate.scoring.truth import read_fasta


def all_columns(maf, tree, reference):
    """The tree of the species present, and their letters by [leaf, column] in trackgen's order."""
    with tempfile.TemporaryDirectory() as scratch:
        alignment = read(Path(scratch), maf, tree, reference)
        (shard,) = alignment.shards([(0, alignment.width)], np.zeros(1, np.int64))
        return alignment.tree, load_columns(shard).text


def prequel_errors(case):
    """It is given FASTA, since from a MAF it takes only sorted blocks that have the reference."""
    tree, text = all_columns(case.maf, case.tree, case.reference)
    rows = (
        f">{tree.names[leaf]}\n{text[leaf].tobytes().decode().upper()}\n" for leaf in tree.leaves
    )
    model = fit(case.maf, tree=case.tree, reference=case.reference, threads=1).mod
    errors = {}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in.fa").write_text("".join(rows))
        Path(scratch, "in.mod").write_text(model)
        command = ["prequel", "--no-probs", "in.fa", "in.mod", "out"]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        for name, true in case.truth().items():
            (bases,) = read_fasta(Path(scratch, f"out.{name}.fa")).values()
            distance = edlib.align(bases.replace("N", ""), true)["editDistance"]
            errors[name] = 100 * distance / len(true)
    return errors
