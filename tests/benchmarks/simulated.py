"""Simulated histories aligned by LASTZ and TBA, taken from PATH. Sets are kept in build/."""

import gzip
import re
import subprocess
import tempfile
from pathlib import Path

from Bio import SeqIO

from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.protocol import Protocol
from trackgen.trees import format_tree, read_tree

CACHE = Path(__file__).parents[2] / "build" / "simulated"


def simulated(name, tree=None, **protocol):
    """The folder of a simulation."""
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=CACHE))
        write_simulation(simulate(tree, Protocol(**protocol)), partial)
        partial.rename(folder)
    return folder


def reference_of(folder):
    names = read_tree(folder / "tree.nwk").names
    return "human" if "human" in names else names[0]


def aligned(folder):
    """Adds tba.maf.gz, and projected.maf.gz with only the blocks that hold the reference."""
    if (folder / "projected.maf.gz").exists():
        return folder
    tree = re.sub(r":[^(),;]+|(?<=\))[^(),;]+|;", "", format_tree(read_tree(folder / "tree.nwk")))
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command):
            return subprocess.run(command, cwd=scratch, check=True, capture_output=True).stdout

        for path in (folder / "genomes").iterdir():
            name = path.name.removesuffix(".fa.gz")
            with gzip.open(path, "rt") as handle:
                records = [(r.id, r.seq) for r in SeqIO.parse(handle, "fasta")]
            Path(scratch, name).write_text(
                "".join(f">{name}:{contig}:1:+:{len(seq)}\n{seq}\n" for contig, seq in records)
            )
        run("all_bz", tree.replace(",", " "))
        pairs = sorted(path.name for path in Path(scratch).glob("*.sing.maf"))
        run("tba", tree.replace(",", " "), *pairs, "tba.maf")
        projected = run("maf_project", "tba.maf", reference_of(folder))
        (folder / "tba.maf.gz").write_bytes(gzip.compress(Path(scratch, "tba.maf").read_bytes()))
        (folder / "projected.maf.gz").write_bytes(gzip.compress(projected))
    return folder
