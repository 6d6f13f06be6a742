"""Remakes the tables and figures of docs/accuracy.md: `make accuracy`."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.benchmarks.accuracy import cftr, genes, methods, models, paper, sets


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks.accuracy", description=__doc__
    )
    parser.add_argument("--independent", type=Path, help="the independent simulator's sets")
    parser.add_argument("--data", type=Path, help="holds cftr/, encode-enr334/ and zymoseptoria/")
    parser.add_argument(
        "--maffilter", type=Path, help="the Ztritici folder of MafFilter's examples"
    )
    parser.add_argument("--jobs", type=int, default=2, help="parts to make at once")
    parser.add_argument("parts", nargs="*", help="default: all whose inputs are given")
    given = parser.parse_args()
    parts = {}  # the slowest first
    if given.independent:
        parts["independent"] = partial(methods.independent, given.independent)
    if given.data:
        parts["cftr"] = partial(cftr.lineages, given.data / "cftr")
        parts["real-models"] = partial(models.real, given.data / "cftr")
        parts["encode"] = partial(genes.encode, given.data / "encode-enr334")
    if given.data and given.maffilter:
        tree = given.data / "zymoseptoria" / "tree.nwk"
        parts["zymoseptoria"] = partial(genes.zymoseptoria, given.maffilter, tree)
    parts |= {
        "simulated": methods.simulated,
        "paper": paper.experiments,
        "triangle": paper.triangle,
        "models": models.simulated,
    }
    if unknown := set(given.parts) - parts.keys():
        parser.error(f"{min(unknown)} is not one of the parts that can be made: {', '.join(parts)}")
    # Several parts use these, and must not make them at once.
    sets.mammals()
    sets.experiment()
    with ProcessPoolExecutor(given.jobs) as pool:
        for job in [pool.submit(parts[name]) for name in given.parts or parts]:
            job.result()


if __name__ == "__main__":
    main()
