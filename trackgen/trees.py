"""Trees to and from files."""

from pathlib import Path

from trackgen.formats.newick import MAX_TEXT, format_newick, parse_newick
from trackgen.phylo.tree import Tree


def parse_tree(text: str, source: str = "tree", first_line: int = 1) -> Tree:
    return Tree.from_nodes(*parse_newick(text, source, first_line))


def read_tree(path: Path) -> Tree:
    return parse_tree(read_text(path, MAX_TEXT + 1), str(path))


def format_tree(tree: Tree) -> str:
    return format_newick(tree.names, tree.children, tree.lengths.tolist())


def read_text(path: Path, limit: int) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as handle:
        return handle.read(limit)
