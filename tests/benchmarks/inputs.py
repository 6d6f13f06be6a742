"""Benchmark inputs, made once and kept in build/bench."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from xopen import xopen

import trackgen
from trackgen.formats.maf_stream import MafStream, header_tree
from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.mammals import random_tree
from trackgen.simulate.protocol import Protocol
from trackgen.trees import parse_tree

ROOT = Path(__file__).parents[2]
WORK = ROOT / "build" / "bench"
REFERENCE = "Ztritici_IPO323"


def made(name, make):
    """`make` writes a file or folder at the path that it is given."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        make(partial := WORK / f"partial-{name}")
        partial.rename(path)
    return path


@cache
def genome():
    """Thirteen Zymoseptoria genomes aligned by TBA, from Debian's maffilter-examples."""
    listed = subprocess.run(["dpkg", "-L", "maffilter-examples"], capture_output=True, text=True)
    if not (found := re.search(r".*/tba_refIPO323\.maf\.gz", listed.stdout)):
        raise SystemExit("install Debian's maffilter-examples, which holds the real input")
    return Path(found[0])


def genes():
    return next(genome().parent.glob("*.gff.gz"))


def chr_1():
    def make(path):
        with xopen(genome(), "rt") as handle:
            blocks = re.sub(r"(?m)^#.*\n", "", handle.read()).split("\n\n")
        kept = [block.strip() for block in blocks if f"{REFERENCE}.chr_1 " in block]
        path.write_text("##maf version=1\n" + "\n\n".join(kept) + "\n\n")

    return made("chr_1.maf", make)


def chr_1_times(copies):
    """Each copy is on contigs of its own."""

    def make(path):
        text = chr_1().read_text()
        with path.open("w") as out:
            for copy in range(copies):
                out.write(re.sub(r"(?m)^(s \S+)", rf"\1_{copy}", text))

    return made(f"chr_1x{copies}.maf", make)


def tree():
    """The tree in the alignment's header, with polytomies resolved, as PHAST needs."""

    def make(path):
        written = parse_tree(header_tree(next(iter(MafStream(genome()))))[0])

        def ladder(nodes):
            first, *rest = nodes
            text = (
                ladder(written.children[first]) if written.children[first] else written.names[first]
            )
            return f"({text},{ladder(rest)})" if rest else text

        path.write_text(ladder([written.root]) + ";\n")

    return made("zymoseptoria.nwk", make)


def model():
    return made("chr_1.mod", lambda path: path.write_text(trackgen.fit(chr_1(), tree=tree()).mod))


def mammals(species, length):
    """The arguments that build a simulated alignment in the style of multiz."""

    def make(path):
        tree = random_tree(species)
        deepest = max(tree.leaves, key=lambda leaf: len(tree.lineage(leaf)))  # as human is deep
        simulation = simulate(tree, Protocol(length=length))
        write_simulation(simulation, path, tree.names[deepest], multiz_only=True)

    folder = made(f"mammals{species}x{length}", make)
    return folder / "multiz.maf", "--tree", folder / "tree.nwk"


def many_contigs(count):
    """The example's rows in pieces, each on contigs of its own."""

    def make(path):
        with xopen(ROOT / "hub" / "alignment.maf.gz", "rt") as handle:
            blocks = [
                re.findall(r"(?m)^s (\w+)\S* +\d+ +(\d+) .* (\S+)$", b)
                for b in handle.read().split("\n\n")
            ]
        blocks = [rows for rows in blocks if len(rows) > 1]
        with path.open("w") as out:
            for number in range(count):
                out.write("a\n")
                for name, size, text in blocks[number % len(blocks)]:
                    out.write(f"s {name}.c{number} 0 {size} + {size} {text}\n")

    return made(f"contigs{count}.maf", make), "--tree", ROOT / "hub" / "tree.nwk"


def whole_plain():
    def make(path):
        with xopen(genome(), "rb") as source, path.open("wb") as out:
            shutil.copyfileobj(source, out)

    return made("genome.maf", make)
