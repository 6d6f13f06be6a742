"""Whole builds through the command line, beside peers and beside each other."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks import inputs
from tests.benchmarks.inputs import REFERENCE, ROOT, WORK
from tests.benchmarks.timing import OUT, TRACKGEN, run, trackgen

HEADER = "Work", "trackgen", "Beside", "Result", "Target"
EXAMPLE = ROOT / "hub" / "alignment.maf.gz", "--tree", ROOT / "hub" / "tree.nwk"


def build(*arguments, **options):
    return trackgen("build", *arguments, "-o", OUT, **options)


def zymoseptoria(maf, *arguments, **options):
    return build(maf, "--reference", REFERENCE, "--ancestors", "all", *arguments, **options)


def faster(work, ours, peer, theirs, target):
    if not theirs:
        return work, ours, f"{peer}: not on PATH", "", target
    return (
        work,
        ours,
        f"{peer}: {theirs.seconds:.1f} s",
        f"{theirs.seconds / ours.seconds:.1f} times faster",
        target,
    )


def peers():
    """Against PHAST and gzip"""
    yield HEADER
    maf, tree, model = inputs.chr_1(), inputs.tree(), inputs.model()
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:

        def prequel(*options, repeats):
            command = "prequel", *options, "-i", "MAF", maf, model, f"{scratch}/prequel"
            return shutil.which("prequel") and run(*command, repeats=repeats)

        hub = zymoseptoria(maf, "--model", model, repeats=5)
        ours = zymoseptoria(maf, "--model", model, "--tracks", "fasta", repeats=5)
        yield faster("chr_1, whole hub", hub, "prequel", prequel(repeats=1), "20")
        yield faster(
            "chr_1, `--tracks fasta`", ours, "`prequel -n`", prequel("-n", repeats=5), "2.5"
        )

        phylofit = "phyloFit", "-i", "MAF", maf, "-o", f"{scratch}/fit"
        newick = tree.read_text().strip()
        theirs = shutil.which("phyloFit") and run(
            *phylofit, "--tree", newick, "--subst-mod", "HKY85"
        )
        yield faster("chr_1, `fit`", trackgen("fit", maf, "--tree", tree), "phyloFit", theirs, "40")
        if theirs:
            best = log_likelihood(f"{scratch}/fit.mod")
            run(*phylofit, "--init-model", model, "--lnl")
            fitted = log_likelihood(f"{scratch}/fit.mod")
            result = f"{fitted / best - 1:.3%} lower"
            yield (
                "its log-likelihood on all columns",
                f"{fitted:,.0f}",
                f"phyloFit: {best:,.0f}",
                result,
                "0.05%",
            )

    ours, gzip = (
        zymoseptoria(inputs.genome(), "--tree", tree),
        run("gzip", "-dc", inputs.genome(), repeats=3),
    )
    beside, result = (
        f"`gzip -dc`: {gzip.seconds:.2f} s",
        f"{ours.seconds / gzip.seconds:.1f} times as long",
    )
    yield "whole genome from .gz, with fitting", ours, beside, result, "12; 1.5 GB"


def log_likelihood(path):
    return float(re.search(r"TRAINING_LNL: (\S+)", Path(path).read_text())[1])


def scaling():
    """Wide, long and on two cores"""
    yield HEADER
    tree, plain = inputs.tree(), inputs.whole_plain()
    usual = plain.stat().st_size / 1e6 / zymoseptoria(plain, "--tree", tree, repeats=1).seconds
    for species, length in ((100, 3_000_000), (447, 600_000)):
        arguments = inputs.mammals(species, length)
        ours, size = build(*arguments, repeats=1), arguments[0].stat().st_size / 1e6
        work, speed = f"{species} species, {size:,.0f} MB, lineage", size / ours.seconds
        yield (
            work,
            ours,
            f"Zymoseptoria: {usual:.0f} MB/s",
            f"{speed / usual:.2f} times its MB/s",
            "0.5; 2 GB",
        )

    once, ten = (
        zymoseptoria(inputs.chr_1_times(copies), "--tree", tree, repeats=1 + 2 // copies)
        for copies in (1, 10)
    )
    longer, larger = ten.seconds / once.seconds, ten.gigabytes / once.gigabytes
    result = f"{longer:.1f} times the time, {larger:.2f} the memory"
    yield "ten copies of chr_1", ten, f"one: {once}", result, "11; 1.5"
    one, two = (
        zymoseptoria(plain, "--tree", tree, "--threads", threads, repeats=1) for threads in (1, 2)
    )
    yield faster("whole genome, two threads", two, "one thread", one, "1.7")
    yield "100,000 contigs", build(*inputs.many_contigs(100_000), repeats=1), "", "", ""


def small():
    """Small jobs"""
    yield "Work", "trackgen", "Target"
    yield "`--help`", trackgen("--help", repeats=5), "0.3 s"
    yield "the example hub", build(*EXAMPLE, "--ancestors", "all"), "2 s"
    plain = inputs.whole_plain()
    subprocess.run([TRACKGEN, "index", plain], check=True, capture_output=True)
    region = "--tree", inputs.tree(), "--region", "chr_5:1,000,001-1,100,000"
    yield "100 kb of the indexed whole genome", zymoseptoria(plain, *region), "2 s"
    with tempfile.TemporaryDirectory() as empty:
        yield (
            "the first run, which compiles",
            build(*EXAMPLE, repeats=1, NUMBA_CACHE_DIR=empty),
            "60 s",
        )
