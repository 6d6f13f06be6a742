"""`trackgen simulate`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

_FOR_CLUSTERS = {"output", "clusters", "species", "events", "length", "seed"}


def simulate(
    context: typer.Context,
    output: Annotated[Path, Option("--output", "-o", help="A new or empty folder.")],
    tree: Annotated[
        Path | None,
        Option(help="Newick tree with branch lengths. Default: 20 placental mammals."),
    ] = None,
    species: Annotated[
        int | None, Option(help="Use a random mammal-like tree with this many leaves.")
    ] = None,
    reference: Annotated[
        str | None,
        Option(help="The species to project on. Default: human, or else the first leaf."),
    ] = None,
    length: Annotated[
        int | None, Option(help="Bases in the root. Default: 50000, or 500000 for a cluster.")
    ] = None,
    chromosomes: Annotated[int, Option(help="Chromosomes that share that length.")] = 1,
    cpg_factor: Annotated[float, Option(help="How much faster transitions are in a CpG.")] = 10,
    indel_scale: Annotated[
        float, Option(help="Multiply the rates of deletions, insertions and transposons.")
    ] = 1,
    transposon_scale: Annotated[float, Option(help="Multiply that of transposons again.")] = 1,
    rate_scale: Annotated[float, Option(help="Multiply every branch length.")] = 1,
    gamma_shape: Annotated[
        float | None,
        Option(help="Vary substitution rates across sites; a smaller shape varies them more."),
    ] = None,
    inversions: Annotated[int, Option(help="Inversions on the whole tree.")] = 0,
    translocations: Annotated[int, Option(help="Translocations on the whole tree.")] = 0,
    seed: Annotated[int, Option(help="The same seed and options give the same files.")] = 1,
    multiz_only: Annotated[
        bool,
        Option("--multiz-only", help="Write only the tree and an uncompressed multiz.maf."),
    ] = False,
    clusters: Annotated[
        bool,
        Option(
            "--clusters", help="Evolve a gene cluster by duplication, in --species species (3)."
        ),
    ] = False,
    events: Annotated[
        int | None,
        Option(help="With --clusters: events in each lineage between speciations. Default: 10."),
    ] = None,
) -> None:
    """Evolve genomes down a tree, and write them with their true history."""
    if tree and species is not None:
        raise typer.BadParameter("give --tree or --species, not both")
    if events is not None and not clusters:
        raise typer.BadParameter("--events needs --clusters")
    for option in context.command.params if clusters else ():
        if option.name not in _FOR_CLUSTERS and context.params[option.name or ""] != option.default:
            raise typer.BadParameter(f"{option.opts[0]} does not go with --clusters")

    from trackgen.simulate import history
    from trackgen.simulate.clusters import ClusterProtocol, simulate_cluster
    from trackgen.simulate.folder import require_empty, write_cluster, write_simulation
    from trackgen.simulate.mammals import random_tree
    from trackgen.simulate.protocol import Protocol
    from trackgen.trees import read_tree

    require_empty(output)
    if clusters:
        wishes = {"species": species, "events": events, "length": length, "seed": seed}
        cluster = simulate_cluster(
            ClusterProtocol(**{name: n for name, n in wishes.items() if n is not None})
        )
        write_cluster(cluster, output)
        typer.echo(f"Simulated a cluster with {len(cluster.events)} events in {output}", err=True)
        return
    protocol = Protocol(
        length=Protocol.length if length is None else length,
        chromosomes=chromosomes,
        cpg_factor=cpg_factor,
        indel_scale=indel_scale,
        transposon_scale=transposon_scale,
        rate_scale=rate_scale,
        gamma_shape=gamma_shape,
        inversions=inversions,
        translocations=translocations,
        seed=seed,
    )
    given = read_tree(tree) if tree else None if species is None else random_tree(species, seed)
    simulation = history.simulate(given, protocol)
    write_simulation(simulation, output, reference, multiz_only)
    typer.echo(f"Simulated {simulation.tree.n_leaves} species in {output}", err=True)
