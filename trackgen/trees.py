"""Trees to and from files."""

from pathlib import Path

from trackgen.errors import InputError
from trackgen.formats.newick import format_newick, parse_newick
from trackgen.phylo.tree import Tree

MAX_TEXT = 20_000_000


def parse_tree(text: str, source: str = "tree", first_line: int = 1) -> Tree:
    return Tree.from_nodes(*parse_newick(text, source, first_line))


def read_tree(path: Path) -> Tree:
    return parse_tree(read_text(path), str(path))


def format_tree(tree: Tree) -> str:
    return format_newick(tree.names, tree.children, tree.lengths.tolist())


def read_text(path: Path) -> str:
    """Of a file as small as a tree, a model or a list of names."""
    with path.open(encoding="utf-8-sig", errors="replace") as handle:
        text = handle.read(MAX_TEXT + 1)
    if len(text) > MAX_TEXT:
        raise InputError(f"{path} is over the limit of {MAX_TEXT:,} characters for such a file")
    return text
