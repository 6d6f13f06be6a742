"""Where a build's time goes, through the Python API, beside what cannot be avoided."""

import time
from collections import Counter
from unittest.mock import patch

import trackgen
from tests.benchmarks import inputs
from tests.benchmarks.timing import OUT, clear, seconds
from trackgen.formats.bbi import sections
from trackgen.formats.maf_stream import MafStream
from trackgen.phylo import pruning
from trackgen.pipeline import build


def stages():
    """Seconds by stage, on one thread, with each one's floor"""
    yield (
        "Input",
        "Reading",
        "decompression, checksum",
        "Fitting, order",
        "Shards",
        "pruning",
        "Tracks",
        "deflate",
    )
    wide, contigs = inputs.mammals(100, 3_000_000), inputs.many_contigs(100_000)
    for name, maf, tree, ancestors in (
        (
            "example",
            inputs.ROOT / "hub" / "alignment.maf.gz",
            inputs.ROOT / "hub" / "tree.nwk",
            "all",
        ),
        ("chr_1", inputs.chr_1(), inputs.tree(), "all"),
        ("whole genome, .gz", inputs.genome(), inputs.tree(), "all"),
        ("100 species", wide[0], wide[2], "lineage"),
        ("100,000 contigs", contigs[0], contigs[2], "lineage"),
    ):
        for _ in range(2 if name == "example" else 1):  # the first loads the kernels
            spent = timed_build(maf, tree=tree, ancestors=ancestors)
        floor = seconds(lambda maf=maf: sum(map(len, MafStream(maf))), repeats=1)
        times = [
            spent["read_alignment"],
            floor,
            spent["plan"],
            spent["run_shards"],
            spent["_prune"],
        ]
        yield name, *(f"{value:.2f}" for value in (*times, spent["publish"], spent["zlib_stream"]))


def timed_build(maf, **options):
    spent = Counter()

    def timer(module, name):
        function = getattr(module, name)

        def timed(*arguments):
            if name == "run_shards":
                spent["_prune"] = 0  # what came before was fitting
            start = time.perf_counter()
            result = function(*arguments)
            spent[name] += time.perf_counter() - start
            return result

        return patch.object(module, name, timed)

    clear()
    with (
        timer(build, "read_alignment"),
        timer(build, "plan"),
        timer(build, "run_shards"),
        timer(build, "publish"),
        timer(pruning, "_prune"),
        timer(sections, "zlib_stream"),
    ):
        trackgen.build(maf, OUT, threads=1, **options)
    return spent
