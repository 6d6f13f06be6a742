"""Hub text from the index."""

from trackgen.hub.index import Index


def hub_text(index: Index) -> dict[str, str]:
    genomes = "".join(
        f"genome {g.id}\ntwoBitPath {g.folder}/{g.folder}.2bit\ndefaultPos {g.position}\n\n"
        for g in index.assemblies
    )
    return {"genomes.txt": genomes, "hub.txt": "hub trackgen\ngenomesFile genomes.txt\n"}
