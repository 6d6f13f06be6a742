"""MAFs as plain Python rows: to make them, rewrite them, and see what trackgen read."""

import random
from typing import NamedTuple

import numpy as np

from tests.support import as_file, read
from trackgen import build
from trackgen.alignment.columns import load_columns
from trackgen.alignment.states import MISSING, UNALIGNED
from trackgen.pipeline.options import Report

TREE = "(((human,chimp)hominini,(mouse,rat)murinae)glires,dog)root;"
_COMPLEMENT = str.maketrans("ACGTacgt", "TGCAtgca")


class Row(NamedTuple):
    name: str
    start: int
    strand: str
    total: int
    text: str

    @property
    def size(self):
        return len(self.text) - self.text.count("-")

    def flipped(self):
        start, strand = self.total - self.start - self.size, "+-"[self.strand == "+"]
        return Row(self.name, start, strand, self.total, reverse_complement(self.text))

    def part(self, start, end):
        before = start - self.text.count("-", 0, start)
        return self._replace(start=self.start + before, text=self.text[start:end])

    def __str__(self):
        return f"s {self.name} {self.start} {self.size} {self.strand} {self.total} {self.text}\n"


def reverse_complement(text):
    return text.translate(_COMPLEMENT)[::-1]


def format_maf(blocks):
    body = "".join(f"a score=0\n{''.join(map(str, block))}\n" for block in blocks)
    return "##maf version=1\n" + body


def maf(*blocks):
    """Each block is rows parted by `;`. A row is a whole line, or `name start text` on chr1."""

    def line(row):
        if len(fields := row.split()) != 3:
            return row.strip() + "\n"
        name = fields[0] if "." in fields[0] else fields[0] + ".chr1"
        return Row(name, int(fields[1]), "+", 1000, fields[2])

    return format_maf([[line(row) for row in block.split(";")] for block in blocks])


def bases(count, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=count))


def random_alignment(seed, contigs=2, width=600):
    """One wide block for each contig, with indels on every branch. Rat is on the minus strand."""
    rng, blocks = random.Random(seed), []
    clades = ["human", "chimp", "human chimp", "mouse", "rat", "mouse rat", "dog"]
    species = [clade for clade in clades if " " not in clade]
    for contig in range(1, contigs + 1):
        root = rng.choices("ACGT", k=width)
        texts = {name: list(root) for name in species}
        for clade in clades:
            for column in rng.sample(range(width), width // 25):
                base = rng.choice("ACGT")
                for name in clade.split():
                    texts[name][column] = base
        for start in range(20, width - 50, 40):
            changed, size = rng.choice(clades).split(), rng.randint(1, 25)
            for name in changed if rng.random() < 0.6 else set(species) - set(changed):
                texts[name][start : start + size] = "-" * size
        blocks.append(
            [
                Row(f"{name}.chr{contig}", 7, "+-"[name == "rat"], width + 50, "".join(text))
                for name, text in texts.items()
            ]
        )
    return blocks


def cut_up(blocks, rng, every=12):
    """As a threaded aligner writes it: rows with no base are left out, the reference's too."""
    parts = []
    for block in blocks:
        width = len(block[0].text)
        edges = [0, *sorted(rng.sample(range(1, width), width // every)), width]
        for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
            parts.append([part for row in block if (part := row.part(start, end)).size])
    return parts


def scramble(blocks, rng):
    """Another order of blocks and of rows, and either strand."""
    blocks = [[row.flipped() for row in b] if rng.random() < 0.5 else b for b in blocks]
    return [rng.sample(block, len(block)) for block in rng.sample(blocks, len(blocks))]


def seen(folder, text, tree=TREE, reference="human", **options):
    """Each species' columns, with `?` for no data and `~` for unaligned; and what was skipped."""
    report = Report()
    alignment = read(folder, text, tree, reference, report, **options)
    [shard] = alignment.shards([(0, alignment.width)], np.zeros(1, np.int64))
    columns = load_columns(shard)
    state, letters = np.repeat(columns.state, np.diff(columns.edges), axis=1), columns.text
    letters[state == MISSING], letters[state == UNALIGNED] = b"?~"
    rows = zip(alignment.tree.names, letters, strict=False)
    return {name: row.tobytes().decode() for name, row in rows}, dict(+report.skipped)


def build_hub(folder, text, tree=TREE, output="hub", **options):
    """`text` is a MAF's text, its path, or a list of paths."""
    options = {"reference": "human", "ancestors": "all", "tracks": "fasta", "threads": 1} | options
    alignments, tree = as_file(folder, "in.maf", text), as_file(folder, "in.nwk", tree)
    return build(alignments, folder / output, tree=tree, **options)


def sequences(built):
    """By assembly and contig."""
    found = {}
    for genome in built.index.assemblies:
        for path in (built.folder / genome.folder).glob("*.fa"):
            records = [record.split("\n") for record in path.read_text().split("\n>")]
            records[0][0] = records[0][0][1:]
            found[genome.name] = {lines[0]: "".join(lines[1:]) for lines in records}
    return found


def contents(folder, but=()):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name not in but]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
