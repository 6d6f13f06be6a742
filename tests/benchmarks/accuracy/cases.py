"""Builds hubs from alignments whose ancestors are known, and scores them by plain edit distance."""

import re
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import edlib
import numpy as np

from tests.benchmarks.accuracy.events import score_events
from tests.benchmarks.simulated import reference_of
from trackgen import build
from trackgen.simulate.scoring.calibration import Calibration
from trackgen.simulate.scoring.hub import ScoredHub
from trackgen.simulate.scoring.truth import read_fasta
from trackgen.trees import read_tree

TARGET = "boreoeutheria"
ALIGNMENTS = ("true", "TBA", "projected")
METHODS = ("default", "--indels greedy", "--refine", "--genomes")


@dataclass(frozen=True)
class Case:
    folder: Path  # with ancestors.fa.gz and genomes/
    maf: Path
    tree: Path
    reference: str

    def truth(self):
        """All but the root, where a gain on one branch looks like a loss on the other."""
        ancestors = read_fasta(self.folder / "ancestors.fa.gz")
        del ancestors[read_tree(self.tree).names[-1]]
        return {name: bases.upper() for name, bases in ancestors.items()}


def own_cases(folders, alignment):
    name = f"{alignment.lower()}.maf.gz"
    return [Case(each, each / name, each / "tree.nwk", reference_of(each)) for each in folders]


def independent_cases(folder, alignment):
    name = "human.maf.gz" if alignment == "projected" else f"{alignment.lower()}.maf.gz"
    mafs = sorted(folder.glob(f"*/{name}"))
    if not mafs:
        raise SystemExit(f"{folder} has no folder with a {name}")
    return [Case(maf.parent, maf, folder / "tree.nwk", "human") for maf in mafs]


def method_options(method, folder):
    options = [{}, {"indels": "greedy"}, {"refine": True}, {"genomes": folder / "genomes"}]
    return options[METHODS.index(method)]


@contextmanager
def built(maf, tree, reference="human", **options):
    """An open hub that lasts for the `with` block."""
    with tempfile.TemporaryDirectory() as scratch:
        hub = Path(scratch, "hub")
        build(maf, hub, tree=tree, reference=reference, threads=1, **options)
        with ScoredHub(hub) as opened:
            yield opened


class Score(NamedTuple):
    errors: dict  # in percent, by ancestor
    calibration: dict  # of bases and, where the true events are known, of each kind of event
    indels: dict  # Matches by type


@cache
def score(case, method="default", **options):
    """Contigs are joined in the order of the file, and N counts as no base."""
    rated = method in ("default", "--genomes") and not options
    events = (case.folder / "events.tsv").exists() and not options
    tracks = ["fasta", *["confidence"] * rated, *["indels", "substitutions"] * events]
    options |= {"ancestors": "all", "tracks": tracks} | method_options(method, case.folder)
    errors, bases = {}, []
    with built(case.maf, case.tree, case.reference, **options) as hub:
        for name, true in case.truth().items():
            letters = np.frombuffer(hub.genome(name).bases.tobytes().upper(), np.uint8)
            called = letters != ord("N")
            task = "path" if rated else "distance"
            found = edlib.align(letters[called].tobytes(), true.encode(), task=task)
            errors[name] = 100 * found["editDistance"] / len(true)
            if rated:
                phred = hub.confidence(name)[called]
                bases.append(Calibration.of(phred, _wrong(found["cigar"])))
        calibration, indels = score_events(hub, case.folder) if events else ({}, {})
    if rated:
        calibration["bases"] = pooled(bases)
    return Score(errors, calibration, indels)


def _wrong(cigar):
    """Mismatched or added, for each base of the query."""
    lengths, steps = zip(*re.findall(r"(\d+)([=XI])", cigar), strict=True)
    return np.repeat(np.array(steps) != "=", np.array(lengths, int))


def pooled(calibrations):
    return sum(calibrations[1:], calibrations[0])


def error_cell(errors):
    """Boreoeutheria / mean of ancestors, each averaged over the sets."""
    pairs = [(some[TARGET], np.mean(list(some.values()))) for some in errors]
    return "{:.2f} / {:.2f}".format(*np.mean(pairs, axis=0))
