"""Every other command, and its Python call, on a small hub and on a whole genome's."""

import shutil
import subprocess
import time
import urllib.request
from functools import partial

import numpy as np
import pysam

import trackgen
from tests.benchmarks import inputs, timing
from tests.benchmarks.inputs import REFERENCE, ROOT, WORK
from tests.benchmarks.timing import OUT, TRACKGEN, seconds
from trackgen.hub.convert import FORMATS

EXAMPLE = ROOT / "hub" / "alignment.maf.gz", ROOT / "hub" / "tree.nwk", "human", "human+dog"


def commands():
    """Seconds for each command, and for its Python call in a running process"""
    yield "Command", "Example", "in Python", "Whole genome", "in Python"
    whole = inputs.genome(), inputs.tree(), REFERENCE, f"Zardabiliae_111+{REFERENCE}"
    for (name, *small), (_, *large) in zip(list(each(*EXAMPLE)), each(*whole), strict=True):
        yield name, *small, *large
    yield (
        "`index`, whole genome",
        "",
        "",
        *both(("index", inputs.whole_plain()), partial(trackgen.index, inputs.whole_plain())),
    )
    truth = WORK / "truth"
    shutil.rmtree(truth, ignore_errors=True)
    yield "`simulate`, 20 species by 50 kb", *both(("simulate", "-o", truth)), "", ""
    hub = WORK / "hub"
    trackgen.build(truth / "true.maf.gz", hub, tree=truth / "tree.nwk", ancestors="all", force=True)
    yield (
        "`evaluate` on that",
        *both(("evaluate", hub, "--truth", truth), partial(trackgen.evaluate, hub, truth)),
        "",
        "",
    )
    refined = (
        "build",
        truth / "multiz.maf.gz",
        "--tree",
        truth / "tree.nwk",
        "--genomes",
        truth / "genomes",
        "-o",
        OUT,
    )
    timing.trackgen(*refined, repeats=1)  # compiles
    yield "`build --genomes` on that", *both(refined), "", ""
    shutil.rmtree(truth)
    shape = "--species", 3, "--events", 3, "--length", 60_000
    timing.trackgen("simulate", "--clusters", *shape, "-o", truth, repeats=1)
    species = sorted(truth.glob("genomes/*.fa"))
    timing.trackgen("cluster", *species, "-o", OUT, repeats=1)  # compiles
    yield (
        "`cluster`, 3 species by 60 kb, with LASTZ",
        *both(("cluster", *species, "-o", OUT), partial(trackgen.cluster, species, OUT)),
        "",
        "",
    )
    large = "simulate", "--species", 100, "--length", 10_000_000, "--multiz-only", "-o", OUT
    yield "`simulate`, 100 species by 10 Mb", "", "", *both(large)


def both(command, call=None):
    """The call comes first, so that neither is timed while compiling."""
    inside = f"{seconds(call, repeats=1):.2f}" if call else ""
    return f"{timing.trackgen(*command, repeats=1).seconds:.2f}", inside


def each(maf, tree, reference, ancestor):
    hub, given = WORK / "hub", {"tree": tree, "reference": reference}
    options = "--tree", tree, "--reference", reference
    build = partial(trackgen.build, maf, ancestors="all", **given)
    yield (
        "`build`",
        *both(("build", maf, *options, "--ancestors", "all", "-o", OUT), partial(build, OUT)),
    )
    yield "`fit`", *both(("fit", maf, *options), partial(trackgen.fit, maf, **given))
    build(hub, tracks="default,posteriors", force=True)
    vcf = variants(hub / reference / f"{reference}.fa")
    for form in FORMATS:
        more = {"vcf": vcf} if form == "vcf" else {}
        command = (
            "convert",
            hub,
            "--ancestor",
            ancestor,
            "--to",
            form,
            "-o",
            WORK / "converted",
            "--force",
        )
        call = partial(
            trackgen.convert,
            hub,
            ancestor=ancestor,
            to=form,
            output=WORK / "converted",
            force=True,
            **more,
        )
        yield f"`convert --to {form}`", *both((*command, *(("--vcf", vcf) if more else ())), call)
    yield "`check`", *both(("check", hub), partial(trackgen.check_hub, hub))
    yield "`hub`", *both(("hub", hub), partial(trackgen.rewrite_hub, hub))
    yield "`serve`, to its first page", f"{first_page(hub):.2f}", ""
    with trackgen.open_hub(hub) as opened:
        read, region = opened.ancestor(ancestor), (next(iter(opened.contigs)), 10_000, 20_000)
        calls = read.sequence, read.confidence, read.events
        yield (
            "`open_hub`: 10 kb of bases, confidence, events",
            "",
            f"{seconds(lambda: [call(region) for call in calls]):.2f}",
        )


def variants(fasta):
    """One in 40 bases; a tenth are deletions."""
    path, rng = WORK / "variants.vcf", np.random.default_rng(1)
    with pysam.FastaFile(str(fasta)) as genome, path.open("w") as out:
        out.write("##fileformat=VCFv4.2\n")
        out.writelines(f"##contig=<ID={contig}>\n" for contig in genome.references)
        out.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n")
        for contig in genome.references:
            bases = genome.fetch(contig).upper()
            for at in np.unique(rng.integers(len(bases) - 3, size=len(bases) // 40)).tolist():
                ref, alt = (
                    (bases[at], "AG"[bases[at] == "A"])
                    if at % 10
                    else (bases[at : at + 3], bases[at])
                )
                out.write(f"{contig}\t{at + 1}\t.\t{ref}\t{alt}\t.\t.\t.\n")
    return path


def first_page(hub, port=8917):
    start = time.perf_counter()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(
        [TRACKGEN, "serve", hub, "--port", str(port)], stderr=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(1000):
                try:
                    direct.open(f"http://127.0.0.1:{port}/index.html").read()
                    return time.perf_counter() - start
                except OSError:
                    time.sleep(0.01)
        finally:
            server.terminate()
    raise SystemExit("trackgen serve did not answer")
