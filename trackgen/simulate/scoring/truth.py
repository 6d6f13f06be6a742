"""What is known to be true: a simulation's folder, or just a FASTA of its ancestors."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from Bio.SeqIO.FastaIO import SimpleFastaParser
from xopen import xopen

from trackgen.errors import InputError
from trackgen.formats.maf_stream import DAMAGE
from trackgen.jit import Ints
from trackgen.phylo.tree import Tree
from trackgen.simulate import folder
from trackgen.simulate.scoring.bases import Genome
from trackgen.simulate.scoring.events import Indel
from trackgen.trees import read_tree

_UNREADABLE: Any = (*DAMAGE, UnicodeError)


@dataclass(frozen=True)
class Truth:
    """Tables go by true names. Positions count through chromosomes joined end to end."""

    names: dict[str, str]  # the true name of each node of the hub's tree that has one
    parents: dict[str, str]  # empty if the truth has no tree
    ancestors: dict[str, Genome]
    breakpoints: dict[str, Ints]
    indels: dict[str, list[Indel]] | None  # by branch, in the coordinates of its parent


def read_truth(path: Path, hub_tree: Tree) -> Truth:
    own = read_tree(path / folder.TREE) if (path / folder.TREE).is_file() else None
    tree = own or hub_tree
    fasta = path / folder.ANCESTORS if path.is_dir() else path
    ancestors = _read_ancestors(fasta, tree.names[tree.n_leaves :])
    parents = {own.names[n]: own.names[own.parent[n]] for n in range(own.root)} if own else {}

    starts: dict[str, list[int]] = {name: [] for name in ancestors}
    for row in _table(path / folder.SYNTENY):
        if (name := row.text("genome")) in ancestors:
            starts[name].append(row.position(ancestors[name], "chrom", "start"))
    breakpoints = {name: np.array(some, int) for name, some in starts.items()}

    # A gene cluster's folder has events of another kind, and no synteny.
    has_events = own and all((path / name).is_file() for name in (folder.EVENTS, folder.SYNTENY))
    indels: dict[str, list[Indel]] = {branch: [] for branch in parents}
    for row in _table(path / folder.EVENTS) if has_events else ():
        kind, branch = row.text("type"), row.text("branch")
        if kind in ("insertion", "deletion") and (parent := parents.get(branch)) in ancestors:
            start = row.position(ancestors[parent], "parent_chrom", "parent_start")
            indels[branch].append(Indel(branch, kind, row.number("length"), start))
    names = _true_names(hub_tree, tree)
    return Truth(names, parents, ancestors, breakpoints, indels if has_events else None)


def _true_names(tree: Tree, true: Tree) -> dict[str, str]:
    """An ancestor whose name the truth lacks stands for the common ancestor of its leaves."""
    names = {name: name for name in tree.names if name in true.number}
    for node in tree.ancestors:
        leaves = tree.names[slice(*tree.spans[node])]
        if tree.names[node] not in names and true.number.keys() >= set(leaves):
            clade = true.common_ancestor(true.number[leaf] for leaf in leaves)
            names[tree.names[node]] = true.names[clade]
    return names


def read_fasta(path: Path) -> dict[str, str]:
    with xopen(path, "rt", encoding="utf-8-sig", threads=0) as handle:
        try:
            records = [
                ("".join(title.split()[:1]), bases) for title, bases in SimpleFastaParser(handle)
            ]
        except _UNREADABLE as error:
            raise InputError(f"{path}: not FASTA, or damaged ({error})") from None
    if len(dict(records)) < len(records):
        raise InputError(f"{path}: two records have the same name")
    return dict(records)


def _read_ancestors(path: Path, names: Collection[str]) -> dict[str, Genome]:
    """A record is named `ancestor`, or `ancestor.chromosome`."""
    contigs: dict[str, dict[str, str]] = defaultdict(dict)
    for title, bases in read_fasta(path).items():
        owners = [name for name in names if f"{title}.".startswith(f"{name}.")]
        if owner := max(owners, key=len, default=None):
            contigs[owner][title[len(owner) + 1 :] or "chr1"] = bases
    return {name: Genome.of(some) for name, some in contigs.items()}


@dataclass(frozen=True)
class _Row:
    path: Path
    line: int
    fields: dict[str, str]

    def text(self, column: str) -> str:
        if not (value := self.fields.get(column)):
            raise InputError.at(self.path, self.line, f"no value for {column}")
        return value

    def number(self, column: str) -> int:
        if not (value := self.text(column)).isdecimal():
            raise InputError.at(self.path, self.line, f"{column} is not a whole number")
        return int(value)

    def position(self, genome: Genome, chrom: str, start: str) -> int:
        # A chromosome that has lost all its bases has no record.
        return min(genome.starts.get(self.text(chrom), 0) + self.number(start), len(genome.bases))


def _table(path: Path) -> Iterator[_Row]:
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as handle:
            rows = csv.DictReader(handle, delimiter="\t")
            yield from (_Row(path, rows.line_num, row) for row in rows)
