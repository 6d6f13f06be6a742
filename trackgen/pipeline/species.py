"""Settles the tree, the model and the names that a user gave."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trackgen.alignment.species import IGNORE, listing, near_matches
from trackgen.errors import InputError
from trackgen.formats.mod import Mod, format_mod, parse_mod
from trackgen.formats.newick import MAX_TEXT
from trackgen.phylo.models import Model
from trackgen.phylo.tree import Tree
from trackgen.trees import format_tree, parse_tree, read_text

MAX_MODEL_LENGTH = 100


def read_model(path: Path) -> tuple[Tree, Model]:
    mod = parse_mod(read_text(path, MAX_TEXT + 1), str(path))
    tree = parse_tree(mod.tree, str(path), mod.tree_line)
    if not (tree.lengths <= MAX_MODEL_LENGTH).all():
        cause = "a model's tree needs every branch length, in substitutions per site"
        raise InputError.at(path, mod.tree_line, cause)
    return tree, Model(mod.name, mod.frequencies, mod.rates, mod.categories, mod.alpha)


def format_model(tree: Tree, model: Model) -> str:
    parts = model.name, model.frequencies, model.rates, model.categories, model.alpha
    return format_mod(Mod(*parts, format_tree(tree)))


def with_lengths_of(tree: Tree, measured: Tree, source: Path) -> Tree:
    """Branch lengths from a model's tree, which may be rooted elsewhere or hold more species."""
    species = tree.names[: tree.n_leaves]
    if absent := [name for name in species if name not in measured.number]:
        raise InputError(f"{source}: the model's tree lacks {listing(absent)}")
    measured = measured.pruned(set(species))
    lengths: dict[int, float] = {}
    for node, split in enumerate(_splits(measured, tree)):
        lengths[split] = lengths.get(split, 0.0) + measured.lengths[node]
    splits = _splits(tree, tree)
    if not lengths.keys() <= set(splits):
        raise InputError(f"{source}: the model's tree has another shape than the species tree")
    found = np.array([lengths.get(split, 0.0) for split in splits])
    sides = {
        _clade(measured, node, tree): node for node in np.flatnonzero(measured.undirected).tolist()
    }
    for node in np.flatnonzero(tree.undirected).tolist():
        twin = sides.get(_clade(tree, node, tree))
        found[node] = found[node] / 2 if twin is None else measured.lengths[twin]
    return tree.with_lengths(found)


def _clade(tree: Tree, node: int, numbering: Tree) -> int:
    return sum(1 << numbering.number[name] for name in tree.names[slice(*tree.spans[node])])


def _splits(tree: Tree, numbering: Tree) -> list[int]:
    """For each branch, the side without the first leaf, as bits."""
    clades = [_clade(tree, node, numbering) for node in range(len(tree))]
    return [clades[-1] ^ clade if clade & 1 else clade for clade in clades[:-1]]


def find_node(tree: Tree, name: str, option: str) -> int:
    """A node by its name, or `a+b` for the common ancestor of some."""
    parts = [name] if name in tree.number else [part.strip() for part in name.split("+")]
    for part in parts:
        if part not in tree.number:
            raise InputError(
                f"{option}: the tree has no {part}{near_matches(part, tree.names)}. "
                f"It has {listing(tree.names, 50)}"
            )
    return tree.common_ancestor(tree.number[part] for part in parts)


def choose_ancestors(full: Tree, tree: Tree, reference: int, names: Sequence[str]) -> list[int]:
    """Nodes of `tree`, which is `full` without the species that have no data; oldest first."""
    chosen: set[int] = set()
    for name in names:
        if name == "all":
            chosen.update(tree.ancestors)
        elif name == "lineage":
            chosen.update(tree.lineage(reference))
        else:
            node = find_node(full, name, "--ancestors")
            if node < full.n_leaves:
                raise InputError(f"--ancestors: {name} is a species; a+b names the ancestor of two")
            if full.names[node] not in tree.number:
                raise InputError(f"--ancestors: {name} has data on fewer than two of its sides")
            chosen.add(tree.number[full.names[node]])
    return sorted(chosen, reverse=True)


def read_renames(path: Path, tree: Tree) -> dict[str, str]:
    """Each line has a name in the alignment, then its name in the tree."""
    renames: dict[str, str] = {}
    for number, line in enumerate(read_text(path, MAX_TEXT).splitlines(), 1):
        if not line.strip(" \t,;") or line.lstrip().startswith("#"):
            continue
        delimiter = next((mark for mark in "\t,;" if mark in line), None)
        fields = next(csv.reader([line], delimiter=delimiter)) if delimiter else line.split(None, 1)
        fields = [field.strip() for field in fields if field.strip()]
        if len(fields) != 2:
            raise InputError.at(path, number, "expected the alignment's name, then the tree's")
        old, new = fields
        if new != IGNORE and new not in tree.number:
            raise InputError.at(
                path, number, f"the tree has no {new}{near_matches(new, tree.names)}"
            )
        if renames.setdefault(old, new) != new:
            raise InputError.at(path, number, f"{old} already has another new name")
    return renames
