"""How much disk a hub takes, and a build besides."""

from collections import Counter

import trackgen
from tests.benchmarks import inputs
from tests.benchmarks.timing import OUT, clear

KINDS = "fasta", "confidence", "substitutions", "indels", "chains", "alignment"


def size():
    """Bytes for each base of the ancestors, and scratch space against the uncompressed MAF"""
    yield "Input", "Ancestors", "Mb", *(f"`{kind}`" for kind in KINDS), "Whole hub", "Scratch"
    wide = inputs.mammals(100, 3_000_000)
    for name, maf, tree, ancestors in (
        ("Zymoseptoria", inputs.whole_plain(), inputs.tree(), "all"),
        ("100 species", wide[0], wide[2], "lineage"),
    ):
        index, scratch = built(maf, tree=tree, ancestors=ancestors)
        sizes = [genome.size for genome in index.assemblies if genome.role == "ancestor"]
        kinds = Counter()
        for file in index.files:
            kinds[file.kind] += (file.size or 0) / sum(sizes)
        shares = (f"{value:.2f}" for value in (*map(kinds.get, KINDS), kinds.total()))
        against = f"{scratch / maf.stat().st_size:.1f} times"
        yield name, len(sizes), f"{sum(sizes) / 1e6:.0f}", *shares, against


def built(maf, **options):
    """The index, and the bytes in scratch files once all shards are there."""
    scratch = []

    def progress(stage, done, total):
        if stage == "Reconstructing" and done == total:
            files = OUT.with_name(f".{OUT.name}.trackgen").rglob("*")
            scratch.append(sum(file.stat().st_size for file in files))

    clear()
    return trackgen.build(maf, OUT, progress=progress, **options).index, scratch[0]
