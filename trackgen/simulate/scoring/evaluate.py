"""A hub's scores: the Python entry points behind `trackgen evaluate`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.genes import Transcript, read_genes
from trackgen.jit import Bytes
from trackgen.simulate.scoring.bases import UNCALLED, Comparison, Errors
from trackgen.simulate.scoring.calibration import Calibration
from trackgen.simulate.scoring.coding import NO_DAMAGE, Frames, Survey, find_damage
from trackgen.simulate.scoring.events import Matches, match_indels
from trackgen.simulate.scoring.hub import ScoredHub
from trackgen.simulate.scoring.order import Adjacencies
from trackgen.simulate.scoring.truth import Truth, read_truth

PathName = str | PathLike[str]


class RunLengths(NamedTuple):
    """Of stretches without an error."""

    mean: float
    n50: int  # half of the right bases lie in runs at least this long
    longest: int


@dataclass(frozen=True)
class AncestorScore:
    errors: Errors
    in_repeats: Errors
    outside_repeats: Errors
    error_free_runs: RunLengths
    adjacencies: Adjacencies
    calibration: Calibration | None  # None without a confidence track


@dataclass(frozen=True)
class Evaluation:
    ancestors: dict[str, AncestorScore]
    root: str
    indels: dict[tuple[str, str], Matches]  # by branch and type; empty if they cannot be scored
    unscored: list[str]  # the hub's ancestors that the truth lacks

    @property
    def pooled(self) -> list[AncestorScore]:
        """All but the root, where a gain on one branch looks like a loss on the other.

        The root stands in if there is no other.
        """
        scores = [score for name, score in self.ancestors.items() if name != self.root]
        return scores or list(self.ancestors.values())

    @property
    def mean_error(self) -> float:
        """In percent."""
        return float(np.mean([score.errors.percent for score in self.pooled]))

    @property
    def calibration(self) -> Calibration | None:
        rated = [score.calibration for score in self.pooled if score.calibration]
        return sum(rated[1:], rated[0]) if rated else None

    @property
    def adjacencies(self) -> Adjacencies:
        return Adjacencies(*np.sum([score.adjacencies for score in self.pooled], axis=0).tolist())

    def indel_total(self, kind: str | None = None) -> Matches:
        """Over all branches: of insertions, of deletions, or of both."""
        some = [matches for (_, type), matches in self.indels.items() if kind in (None, type)]
        return Matches(*np.sum([(0, 0, 0), *some], axis=0).tolist())


class Compared(NamedTuple):
    ancestor: str
    comparison: Comparison
    phred: Bytes | None  # by position, like the comparison's labels


@dataclass(frozen=True)
class GeneEvaluation:
    """Exons that are intact still tell something where one species has lost the whole gene."""

    transcripts: Survey
    exons: Survey


def evaluate(hub: PathName, truth: PathName) -> Evaluation:
    """Score a hub against a simulation's folder, or against a FASTA of the true ancestors."""
    with ScoredHub(Path(hub)) as opened:
        return _evaluate(opened, _truth_of(opened, Path(truth)))


def _evaluate(opened: ScoredHub, known: Truth) -> Evaluation:
    scores = {}
    indels: dict[tuple[str, str], Matches] = {}
    for name, comparison, phred in _compare(opened, known):
        called = comparison.labels != UNCALLED
        scores[name] = AncestorScore(
            comparison.errors(),
            comparison.errors(repeats=True),
            comparison.errors(repeats=False),
            _run_lengths(comparison),
            comparison.adjacencies,
            None if phred is None else Calibration.of(phred[called], comparison.wrong[called]),
        )
        indels |= _score_indels(opened, known, name, comparison)
    unscored = [name for name in opened.ancestors if name not in scores]
    return Evaluation(scores, opened.tree.names[-1], indels, unscored)


def compare_ancestors(hub: PathName, truth: PathName) -> Iterator[Compared]:
    """Each ancestor base by base: which are wrong, beside the confidence that they were given."""
    with ScoredHub(Path(hub)) as opened:
        yield from _compare(opened, _truth_of(opened, Path(truth)))


def _truth_of(opened: ScoredHub, truth: Path) -> Truth:
    known = read_truth(truth, opened.tree)
    if not any(known.names.get(name) in known.ancestors for name in opened.ancestors):
        names = ", ".join(opened.ancestors[:5])
        raise InputError(
            f"{truth} has the sequence of none of the hub's ancestors, such as {names}"
        )
    return known


def _compare(hub: ScoredHub, truth: Truth) -> Iterator[Compared]:
    for name in hub.ancestors:
        if (true := truth.names.get(name)) in truth.ancestors:
            genome = hub.genome(name)
            comparison = Comparison(genome, truth.ancestors[true], truth.breakpoints[true])
            yield Compared(name, comparison, hub.confidence(name))


def _run_lengths(comparison: Comparison) -> RunLengths:
    lengths = comparison.error_free_runs()
    if not len(lengths):
        return RunLengths(0, 0, 0)
    half = np.searchsorted(lengths.cumsum(), lengths.sum() / 2)
    return RunLengths(float(lengths.mean()), int(lengths[half]), int(lengths[0]))


def _score_indels(
    hub: ScoredHub, truth: Truth, ancestor: str, comparison: Comparison
) -> dict[tuple[str, str], Matches]:
    """On those branches below an ancestor that have a direction, and that the true tree has too."""
    if truth.indels is None or not hub.has("indels"):
        return {}
    tree, top = hub.tree, truth.names[ancestor]
    children = [
        tree.names[n] for n in tree.children[tree.number[ancestor]] if not tree.undirected[n]
    ]
    branches = {
        name: truth.names[name]
        for name in children
        if truth.parents.get(truth.names.get(name, "")) == top
    }
    true = (i._replace(branch=name) for name, b in branches.items() for i in truth.indels[b])
    positions = np.append(comparison.true_positions(), len(comparison.truth.bases))
    inferred = (
        # The ends change places if the contig runs the other way.
        indel._replace(start=int(min(positions[indel.start], positions[max(end - 1, indel.start)])))
        for indel, end in hub.indels(ancestor)
        if indel.branch in branches
    )
    return match_indels(true, inferred)


def evaluate_genes(hub: PathName, genes: PathName) -> GeneEvaluation:
    """Count stops and frameshifts in the ancestors. `genes` annotates the hub's reference."""
    with ScoredHub(Path(hub)) as opened:
        transcripts = exons = Survey(0, 0, dict.fromkeys(opened.ancestors, NO_DAMAGE))
        for chrom, some in _by_chromosome(Path(genes), opened.contigs).items():
            frames = Frames(some)
            blocks = opened.blocks(chrom, frames.start, frames.end)
            surveys = find_damage(frames, blocks, opened.ancestors)
            transcripts, exons = transcripts + surveys[0], exons + surveys[1]
    return GeneEvaluation(transcripts, exons)


def _by_chromosome(path: Path, sizes: dict[str, int]) -> dict[str, list[Transcript]]:
    """The transcripts on these chromosomes. Ensembl's 1 is UCSC's chr1."""
    transcripts, found = read_genes(path), defaultdict(list)
    names = {name.removeprefix("chr"): name for name in sizes} | {name: name for name in sizes}
    for transcript in transcripts:
        if chrom := names.get(transcript.chrom) or names.get(transcript.chrom.removeprefix("chr")):
            if (end := transcript.exons[-1][1]) > sizes[chrom]:
                raise InputError(
                    f"{path}: {transcript.name} ends at {end:,} on {chrom}, which has only "
                    f"{sizes[chrom]:,} bases in the hub's reference: is it for another assembly?"
                )
            found[chrom].append(transcript)
    if not found:
        raise InputError(
            f"{path} has genes on sequences such as {transcripts[0].chrom}, and the hub's "
            f"reference has none of them: its own are named like {next(iter(sizes), '')}"
        )
    return found
