"""Settles the names that a user gave for species and ancestors."""

import csv
from collections.abc import Sequence
from pathlib import Path

from trackgen.alignment.species import IGNORE, listing, near_matches
from trackgen.errors import InputError
from trackgen.phylo.tree import Tree
from trackgen.trees import read_text

MAX_RENAME_LINE = 10_000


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
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip(" \t,;") or line.lstrip().startswith("#"):
            continue
        if len(line) > MAX_RENAME_LINE:
            raise InputError.at(path, number, f"over the limit of {MAX_RENAME_LINE:,} characters")
        delimiter = next((mark for mark in "\t,;" if mark in line), None)
        fields = next(csv.reader([line], delimiter=delimiter)) if delimiter else line.split(None, 1)
        fields = [field.strip() for field in fields if field.strip()]
        if len(fields) != 2:
            raise InputError.at(path, number, "expected the alignment's name, then the tree's")
        old, new = fields
        if new not in tree.number and new.replace("_", " ") in tree.number:
            new = new.replace("_", " ")
        if new != IGNORE and new not in tree.number:
            raise InputError.at(
                path, number, f"the tree has no {new}{near_matches(new, tree.names)}"
            )
        if renames.setdefault(old, new) != new:
            raise InputError.at(path, number, f"{old} already has another new name")
    return renames
