"""Models to and from .mod files, whose trees must suit PHAST: binary, and with no quoted name."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackgen.alignment.species import listing
from trackgen.errors import InputError
from trackgen.formats.mod import Mod, format_mod, parse_mod
from trackgen.formats.newick import format_newick, parse_newick
from trackgen.names import safe_names
from trackgen.phylo.models import Model
from trackgen.phylo.tree import Tree
from trackgen.trees import read_text

MAX_MODEL_LENGTH = 100

_NOT_FOR_PHAST = re.compile(r"""[\s(),:;\[\]'"#!]""")


def read_model(path: Path) -> tuple[Tree, Model]:
    """An unnamed node at no distance from a named one is part of that node's polytomy."""
    mod = parse_mod(read_text(path), str(path))
    names, parents, lengths = parse_newick(mod.tree, str(path), mod.tree_line)
    stands_for = list(range(len(names)))
    for node in range(1, len(names)):
        parents[node] = stands_for[parents[node]]
        if not names[node] and lengths[node] == 0 and names[parents[node]]:
            stands_for[node], parents[node] = parents[node], -2
    tree = Tree.from_nodes(names, parents, lengths)
    if not (tree.lengths <= MAX_MODEL_LENGTH).all():
        cause = "a model's tree needs every branch length, in substitutions per site"
        raise InputError.at(path, mod.tree_line, cause)
    return tree, Model(mod.name, mod.frequencies, mod.rates, mod.categories, mod.alpha)


def format_model(tree: Tree, model: Model) -> str:
    """Polytomies are resolved by unnamed nodes on branches of no length."""
    names, children, lengths = list[str](), list[list[int]](), list[float]()
    numbers: list[int] = []

    def add(name: str, below: list[int], length: float) -> int:
        names.append(name)
        children.append(below)
        lengths.append(length)
        return len(names) - 1

    for node, name in enumerate(_phast_names(tree)):
        below = [numbers[child] for child in tree.children[node]]
        while len(below) > 2:
            below[:2] = [add("", below[:2], 0.0)]
        numbers.append(add(name, below, float(tree.lengths[node])))
    parts = model.name, model.frequencies, model.rates, model.categories, model.alpha
    return format_mod(Mod(*parts, format_newick(names, children, lengths)))


def _phast_names(tree: Tree) -> list[str]:
    """Species are spelt as in a MAF where they can be. prequel names files after ancestors."""
    names = [name.replace(" ", "_") for name in tree.names[: tree.n_leaves]]
    names += [name.replace("/", " ") for name in tree.names[tree.n_leaves :]]
    kept: set[str] = set()
    for node, (name, safe) in enumerate(zip(names, safe_names(tree.names), strict=True)):
        names[node] = safe if _NOT_FOR_PHAST.search(name) else name
        while names[node] in kept:
            names[node] += "_"
        kept.add(names[node])
    return names


def with_lengths_of(tree: Tree, measured: Tree, source: Path) -> Tree:
    """Branch lengths from a model's tree, which may be rooted elsewhere or hold more species."""
    species, known = tree.names[: tree.n_leaves], measured.names[: measured.n_leaves]
    if not set(species) <= set(known):
        spelt = dict(zip(_phast_names(tree), species, strict=False))
        known = tuple(spelt.get(name, name) for name in known)
        measured = replace(measured, names=known + measured.names[len(known) :])
    if absent := sorted(set(species) - set(known)):
        raise InputError(f"{source}: the model's tree lacks {listing(absent)}")
    measured = measured.pruned(set(species))
    ours, theirs = _clades(tree, tree), _clades(measured, tree)
    lengths: dict[int, float] = {}
    for split, length in zip(_splits(theirs), measured.lengths.tolist(), strict=False):
        lengths[split] = lengths.get(split, 0.0) + length
    if not {split for split, length in lengths.items() if length} <= set(_splits(ours)):
        raise InputError(f"{source}: the model's tree has another shape than the species tree")
    found = np.array([lengths.get(split, 0.0) for split in _splits(ours)])
    sides = {theirs[node]: node for node in np.flatnonzero(measured.undirected).tolist()}
    for node in np.flatnonzero(tree.undirected).tolist():
        twin = sides.get(ours[node])
        found[node] = found[node] / 2 if twin is None else measured.lengths[twin]
    return tree.with_lengths(found)


def _clades(tree: Tree, numbering: Tree) -> list[int]:
    """The leaves under each node, as bits."""
    clades = [1 << numbering.number[name] for name in tree.names[: tree.n_leaves]]
    for node in tree.ancestors:
        clades.append(sum(clades[child] for child in tree.children[node]))
    return clades


def _splits(clades: list[int]) -> list[int]:
    """For each branch, the side without the first leaf."""
    return [clades[-1] ^ clade if clade & 1 else clade for clade in clades[:-1]]
