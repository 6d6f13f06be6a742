"""Newick text to and from flat lists of nodes.

Bio.Phylo is not used to read: it recurses, gives no line for an error, and accepts text such as
`(a b,c)` by silently dropping a name.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from trackgen.errors import InputError

MAX_NAME = 255
MAX_LEAVES = 10_000
MAX_DEPTH = 10_000

_TOKEN = re.compile(
    r"""(?P<skip>\s+|\[[^\]]*\])
      | (?P<mark>[(),:;])
      | '(?P<single>(?:[^']|'')*+)'
      | "(?P<double>[^"]*)"
      | (?P<word>[^\s(),:;\[\]'"][^\s(),:;\[\]]*(?:\ +[^\s(),:;\[\]]+)*+)
      | (?P<stray>.)""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"""[^\s(),:;\[\]'"]+""")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_SUPPORT = re.compile(r"[-+]?\.?\d[.\d]*+(?:[eE][-+]?\d+)?(?:/\.?\d[.\d]*+)*")


class Nodes(NamedTuple):
    """Each node comes after its parent. Absent names are empty, and absent lengths NaN."""

    names: list[str]
    parents: list[int]
    lengths: list[float]


def parse_newick(text: str, source: str, first_line: int = 1) -> Nodes:
    if text.lstrip()[:6].upper() == "#NEXUS":
        raise InputError(f"{source} is a NEXUS file: export its tree as Newick")
    names, parents, lengths, offsets, inner = [""], [-1], [math.nan], [0], [False]
    node = depth = leaves = 0
    wants_length = ended = False

    def error(offset: int, cause: str) -> InputError:
        return InputError.at(source, first_line + text.count("\n", 0, offset), cause)

    for token in _TOKEN.finditer(text):
        kind, at = token.lastgroup or "", token.start()
        value = token[kind]
        if kind == "skip":
            continue
        untouched = not names[node] and math.isnan(lengths[node])
        if ended:
            raise error(at, "text follows the tree's ';': give one tree only")
        if kind == "stray":
            raise error(at, f"unmatched {value} in the tree")
        if wants_length:
            if not _is_length(value):
                raise error(at, f"{value[:40]!r} is not a branch length")
            # Distance methods give slightly negative lengths.
            lengths[node], wants_length = max(float(value), 0.0), False
        elif value == ":" and kind == "mark" and math.isnan(lengths[node]):
            wants_length = True
        elif kind != "mark" and untouched:
            names[node] = value.replace("''", "'") if kind == "single" else value
            offsets[node] = at
        elif kind == "mark" and (
            (value == "(" and untouched and not inner[node]) or (value == "," and depth)
        ):
            parents.append(node if value == "(" else parents[node])
            inner[parents[-1]] = True
            depth += value == "("
            leaves += value == ","
            node = len(names)
            names.append("")
            lengths.append(math.nan)
            offsets.append(at)
            inner.append(False)
            if depth > MAX_DEPTH or leaves >= MAX_LEAVES or node > 4 * MAX_LEAVES:
                raise error(at, f"over the limit of {MAX_LEAVES:,} species or levels in a tree")
        elif value == ")" and kind == "mark" and depth:
            node, depth = parents[node], depth - 1
        elif value == ";" and kind == "mark" and not depth:
            ended = True
        elif value == ";":
            break
        else:
            raise error(at, f"unexpected {value[:40]!r}: this is not a Newick tree")
    if depth or wants_length:
        raise error(len(text.rstrip()), "the tree ends before its last ')'")
    if not leaves:
        raise error(0, "expected a Newick tree of at least two species, such as ((a,b),c);")

    seen: set[str] = set()
    for node, name in enumerate(names):
        if inner[node] and _SUPPORT.fullmatch(name):
            names[node] = ""
        elif not name and not inner[node]:
            raise error(offsets[node], "a leaf of the tree has no name")
        elif _CONTROL.search(name):
            raise error(offsets[node], f"the name {name[:40]!r} has a control character")
        elif len(name) > MAX_NAME:
            raise error(offsets[node], f"a name is over the limit of {MAX_NAME} characters")
        elif name and name in seen:
            raise error(offsets[node], f"the tree uses the name {name!r} twice")
        seen.add(names[node])
    return Nodes(names, parents, lengths)


def _is_length(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def format_newick(
    names: Sequence[str], children: Sequence[Sequence[int]], lengths: Sequence[float]
) -> str:
    """Children come before their parents, and the root is last."""
    texts: dict[int, str] = {}
    for node, name in enumerate(names):
        if name and not _PLAIN.fullmatch(name):
            name = "'" + name.replace("'", "''") + "'"
        below = ",".join(texts.pop(child) for child in children[node])
        unmeasured = node == len(names) - 1 or math.isnan(lengths[node])
        length = "" if unmeasured else f":{lengths[node]:.6g}"
        texts[node] = f"({below}){name}{length}" if below else name + length
    return texts[len(names) - 1] + ";"
