"""Runs LASTZ on every species against itself and against every other."""

import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np

from trackgen.clusters.dotplot import DotPlot, Sequences
from trackgen.errors import InputError
from trackgen.formats import maf
from trackgen.pipeline.cluster.maf import plot_of

# Fewer seeds and a narrower band than LASTZ's defaults, which reach far below 70% identity.
# Chaining crosses the longer gaps afterwards.
OPTIONS = ("--notransition", "--ydrop=3400", "--ambiguous=iupac,100", "--format=maf-")


def align(sequences: Sequences, threads: int) -> DotPlot:
    program = shutil.which("lastz")
    if program is None:
        raise InputError(
            "aligning FASTA files needs LASTZ on the PATH: install it with `apt install lastz` or "
            "`conda install -c bioconda lastz`, or give a MAF of self and pairwise alignments"
        )
    species = range(len(sequences.names))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(threads) as pool:
        for one in species:
            letters = sequences.letters[slice(*sequences.span(one))]
            Path(folder, f"{one}.fa").write_bytes(b">%d\n%s\n" % (one, letters.tobytes()))
        pairs = combinations_with_replacement(species, 2)
        return DotPlot.join(list(pool.map(lambda p: _run(program, folder, sequences, p), pairs)))


def _run(program: str, folder: str, sequences: Sequences, pair: tuple[int, int]) -> DotPlot:
    query = ["--self", "--nomirror"] if pair[0] == pair[1] else [f"{pair[1]}.fa"]
    command = [program, f"{pair[0]}.fa", *query, *OPTIONS]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode:
        names = " and ".join(sequences.names[species] for species in pair)
        raise InputError(f"LASTZ failed on {names}: {done.stderr.decode(errors='replace').strip()}")
    parsed = maf.parse(np.frombuffer(bytearray(done.stdout), np.uint8))
    origins = [int(sequences.offsets[int(source)]) for source in parsed.sources]
    return plot_of(parsed.blocks, origins)
