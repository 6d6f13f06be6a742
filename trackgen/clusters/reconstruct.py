"""From a dot-plot to the best history: the whole method in order."""

from dataclasses import dataclass

from trackgen.clusters.atoms import find_atoms
from trackgen.clusters.closure import close
from trackgen.clusters.divergence import Divergence
from trackgen.clusters.dotplot import DotPlot, Sequences
from trackgen.clusters.evidence import Evidence
from trackgen.clusters.history import History, best_history
from trackgen.clusters.phylogeny import resolve
from trackgen.clusters.repeats import set_repeats_aside
from trackgen.clusters.sampling import sample
from trackgen.errors import InputError
from trackgen.phylo.tree import Tree


@dataclass(frozen=True)
class Settings:
    identity: float = 70  # percent: weaker alignments are older than the history
    min_length: int = 200  # bases outside repeats: shorter events are not reported
    samples: int = 100
    seed: int = 1

    def __post_init__(self) -> None:
        limits = {"identity": (50, 100), "min_length": (100, 10**7), "samples": (1, 100_000)}
        for name, (low, high) in (limits | {"seed": (0, 2**64)}).items():
            if not low <= getattr(self, name) <= high:
                raise InputError(f"--{name.replace('_', '-')} must be from {low:,} to {high:,}")


def reconstruct(
    sequences: Sequences, plot: DotPlot, tree: Tree | None, settings: Settings
) -> tuple[History, DotPlot]:
    """The tree's leaves are the species. Also returns the alignments that passed the filters."""
    plot = plot.distinct().trimmed(sequences)
    plot = plot.where(100 * plot.identity(sequences) >= settings.identity)
    plot, repeats = set_repeats_aside(sequences, plot)
    atoms = find_atoms(sequences, close(sequences, plot, repeats), repeats, settings.min_length)
    for species, name in enumerate(sequences.names):
        if len(sequences.names) > 1 and not len(atoms.string(species)):
            raise InputError(f"{name} has too little sequence outside repeats to compare")
    divergence = Divergence(atoms)
    phylogeny = resolve(sequences.names, divergence.between_species(), tree)
    evidence = Evidence(atoms, divergence, phylogeny, settings.min_length)
    return best_history(evidence, sample(evidence, settings.samples, settings.seed)), plot
