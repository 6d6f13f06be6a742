"""Remakes the figures of docs/clusters.md: the accuracy grid, then time and memory.

    python -m tests.benchmarks.clusters [--runs 20] [--cache FOLDER] [--only grid|cost]

Nearly all the time goes to LASTZ: over an hour for the whole grid.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from trackgen.clusters.dotplot import DotPlot
from trackgen.clusters.reconstruct import Settings, reconstruct
from trackgen.pipeline.cluster.lastz import align
from trackgen.simulate.clusters import ClusterProtocol, simulate_cluster
from trackgen.simulate.folder import write_cluster
from trackgen.simulate.scoring.clusters import counts_below, score, sequences_of

CELLS = list(product((2, 3, 4), (5, 10, 15, 20)))

# The whole command in one process, so that its children's CPU time is LASTZ's alone.
MEASURED = """
import resource, sys, time, trackgen.pipeline.cluster.run as job
method = job.reconstruct
def timed(*arguments):
    start = time.process_time()
    result = method(*arguments)
    print(time.process_time() - start)
    return result
job.reconstruct = timed
job.cluster(sys.argv[2:], sys.argv[1], threads=1)
own, lastz = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(own.ru_utime + own.ru_stime, lastz.ru_utime + lastz.ru_stime, own.ru_maxrss)
"""


def aligned(species, events, run, cache):
    protocol = ClusterProtocol(species, events, seed=100_000 * species + 1000 * events + run)
    truth, path = simulate_cluster(protocol), cache / f"{protocol.seed}.npz"
    if not path.exists():
        plot = align(sequences_of(truth), threads=1)
        np.savez(cache / f"{os.getpid()}.npz", blocks=plot.blocks, edges=plot.edges)
        (cache / f"{os.getpid()}.npz").rename(path)
    with np.load(path) as stored:
        return truth, DotPlot(stored["blocks"], stored["edges"])


def errors(counts):
    """The mean count against the true one, and the mean absolute error of a run."""
    true, found = np.array(counts).T
    return f"{found.sum() / true.sum() - 1:+.1%} | {np.mean(abs(found - true) / true):.1%}"


def grid(runs, cache):
    """Each run starts from sequences alone, without the tree."""
    print("| Species | Events a branch | Runs | All events: bias | error", end=" ")
    print("| After speciations: bias | error | Found |\n" + "| --- " * 8 + "|")
    every, below, tally = [], [], Counter()
    for species, events in CELLS:
        counts, cell = [], Counter()
        for run in range(runs):
            truth, plot = aligned(species, events, run, cache)
            history, _ = reconstruct(sequences_of(truth), plot, None, Settings())
            counts.append(counts_below(truth, history))
            cell.update(score(truth, history))
        totals, after = [each[0] for each in counts], [c for each in counts for c in each[1:]]
        print(
            f"| {species} | {events} | {len(counts)} | {errors(totals)} | {errors(after)}", end=" "
        )
        print(f"| {cell['found'] / cell['events']:.1%} |", flush=True)
        every, below, tally = every + totals, below + after, tally + cell
    print(f"| All | | {len(every)} | {errors(every)} | {errors(below)}", end=" ")
    print(f"| {tally['found'] / tally['events']:.1%} |\n")
    for kind in ("distant", "root"):
        print(f"Target told from source, {kind}: {tally[f'{kind} directed']} of {tally[kind]}")
    print(f"Gene trees right: {tally['right gene trees']} of {tally['gene trees']}")


def cost(label, protocol):
    with tempfile.TemporaryDirectory() as scratch:
        folder, truth = Path(scratch, "truth"), simulate_cluster(protocol)
        write_cluster(truth, folder)
        command = [
            sys.executable,
            "-c",
            MEASURED,
            f"{scratch}/hub",
            *sorted(folder.glob("genomes/*.fa")),
        ]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    method, whole, lastz, memory = map(float, output.split())
    print(
        f"{label}, {len(truth.events)} events: the history takes {method / lastz:.2f} of LASTZ's "
        f"CPU time, and all but LASTZ {whole / lastz:.2f}; {memory / 2**20:.2f} GB at most"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="in each cell of the grid")
    parser.add_argument("--cache", type=Path, help="keeps LASTZ's results for the grid")
    parser.add_argument("--only", choices=("grid", "cost"))
    options = parser.parse_args()
    if options.only != "cost":
        with tempfile.TemporaryDirectory() as scratch:
            (cache := options.cache or Path(scratch)).mkdir(exist_ok=True)
            grid(options.runs, cache)
    if options.only != "grid":
        cost("500 kb in 4 species", ClusterProtocol(4, 10))
        cost("2 Mb in 8 species", ClusterProtocol(8, 3, 2_000_000))


if __name__ == "__main__":
    main()
