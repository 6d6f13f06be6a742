"""The whole job for a gene cluster: from sequences or alignments to a hub of its history."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from trackgen.clusters.alignment import align_orthologs
from trackgen.clusters.conversion import find_conversions
from trackgen.clusters.gene_trees import gene_trees
from trackgen.clusters.history import History
from trackgen.clusters.reconstruct import Settings, reconstruct
from trackgen.hub.index import TEXT_KIND, Exhibit, Genome, Index, Input
from trackgen.phylo.tree import Tree
from trackgen.pipeline.build import build
from trackgen.pipeline.cluster.inputs import as_paths, fit_tree, locate_genes, read_loci
from trackgen.pipeline.cluster.lastz import align
from trackgen.pipeline.executors import thread_count
from trackgen.pipeline.folder import Workspace, staged
from trackgen.pipeline.options import PathName, Progress, no_progress
from trackgen.tracks.base import DataFile
from trackgen.tracks.clusters import KIND, figures, orthologs, tables
from trackgen.tracks.clusters.regions import Cluster
from trackgen.tracks.clusters.species import write_species
from trackgen.trees import format_tree, read_tree

_FIGURES = [
    Exhibit(
        figures.HISTORY,
        "History",
        "The best history, oldest on the left. Each branch has its number of events; a larger "
        "mark is a longer event.",
    ),
    Exhibit(
        figures.DOT_PLOT,
        "Dot-plots",
        "Each species against itself and every other, without repeats and weak alignments. "
        "Falling lines are inverted.",
    ),
]
_TABLES = [
    Exhibit(tables.SUMMARY, "Estimates", "Counts in the best history, and over all samples."),
    Exhibit(tables.EVENTS, "Events", "From the root down, and the oldest first on each branch."),
]


@dataclass(frozen=True)
class BuiltCluster:
    folder: Path
    index: Index
    history: History
    notes: list[str]  # for the user to read


def cluster(
    inputs: PathName | Sequence[PathName],
    output: PathName,
    *,
    tree: PathName | None = None,
    genes: PathName | None = None,
    identity: float = Settings.identity,
    min_length: int = Settings.min_length,
    samples: int = Settings.samples,
    seed: int = Settings.seed,
    force: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> BuiltCluster:
    """Reconstruct a cluster's history as a hub. Arguments are those of `trackgen cluster`.

    Raises InputError for bad input, and then leaves `output` as it was.
    """
    paths = as_paths(inputs)
    extras = {role: Path(name) for role, name in (("tree", tree), ("genes", genes)) if name}
    settings, threads = Settings(identity, min_length, samples, seed), thread_count(threads)
    given = read_tree(extras["tree"]) if tree else None
    loci = read_loci(paths, given)
    given = given and fit_tree(given, extras["tree"], loci.sequences.names)
    located = locate_genes(extras["genes"], loci) if genes else None
    with staged(Path(output), force, [*paths, *extras.values()]) as work:
        progress("Aligning", 0, 0)
        plot = align(loci.sequences, threads) if loci.plot is None else loci.plot
        notes = _notes(
            given, loci.plot is not None and not plot.within_species(loci.sequences).any()
        )
        progress("Sampling histories", 0, 0)
        history, plot = reconstruct(loci.sequences, plot, given, settings)
        named, hub = Cluster(history, loci.regions), work.hub
        (hub / KIND).mkdir()
        alignment, conversions = align_orthologs(history), list(find_conversions(history))
        index = Index(
            command="cluster",
            inputs=loci.files + [Input.of(role, p) for role, p in extras.items() if p.is_file()],
            options=asdict(settings),
            assemblies=[Genome.of(assembly, "leaf") for assembly in named.assemblies],
            figures=_FIGURES,
            tables=_TABLES,
        )
        files: list[DataFile] = []
        if species_tree := history.evidence.phylogeny.tree:
            files += orthologs.write_orthologs(hub, named, alignment)
            index = _add_ancestors(work, species_tree, index, files, threads, progress)
        for species in range(len(loci.regions)):
            files += write_species(hub, named, species, conversions)
        files += tables.write_tables(hub, named, conversions)
        files += orthologs.write_chains(hub, named, alignment, plot)
        files += figures.write_figures(hub, named, plot)
        if located:
            files.append(tables.write_gene_trees(hub, named, gene_trees(history, located)))
        index = work.finish(index, files)
    return BuiltCluster(Path(output), index, history, notes)


def _notes(tree: Tree | None, no_self_alignments: bool) -> list[str]:
    notes = []
    if no_self_alignments:
        notes.append("The MAF has no self-alignments; without them some duplications are missed.")
    if tree and max(map(len, tree.children)) > 2:
        notes.append("The tree has a node with more than two branches; divergence resolved it.")
    return notes


def _add_ancestors(
    work: Workspace,
    tree: Tree,
    index: Index,
    files: list[DataFile],
    threads: int,
    progress: Progress,
) -> Index:
    """Runs the ordinary build on the orthologs, and takes its data files into this hub."""
    reference, newick = index.assemblies[0], work.scratch / "tree.nwk"
    newick.write_text(format_tree(tree), "utf-8")
    built = build(
        work.hub / orthologs.MAF,
        work.scratch / "ancestors",
        tree=newick,
        reference=reference.name,
        ancestors="all",
        clusters=[work.hub],
        threads=threads,
        progress=progress,
    )
    for file in built.index.files:
        # Every species gets its whole sequence anyway, hosted at UCSC or not.
        if file.kind != TEXT_KIND and (file.kind, file.assembly) != ("fasta", reference.folder):
            (work.hub / file.path).parent.mkdir(exist_ok=True)
            (built.folder / file.path).rename(work.hub / file.path)
            files.append(DataFile(*(getattr(file, field.name) for field in fields(DataFile))))
    ancestors = [genome for genome in built.index.assemblies if genome.role == "ancestor"]
    return replace(
        index,
        tree=built.index.tree,
        reference=reference.name,
        assemblies=index.assemblies + ancestors,
        skipped=built.index.skipped,
    )
