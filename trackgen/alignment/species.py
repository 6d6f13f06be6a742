"""Matches the names on MAF rows to the tree's species, and numbers their contigs."""

import difflib
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from trackgen.alignment.assembly import Assembly, linear_offsets
from trackgen.formats.maf import RESIZED, MafError, row_name
from trackgen.jit import Ints, Ints32
from trackgen.names import is_hosted
from trackgen.phylo.tree import Tree

ANCESTRAL = -1  # in place of a leaf
IGNORED = -2
IGNORE = "-"  # as a new name

_NOT_TEXT = re.compile("[\x7f-\x9f\u2028\u2029\udc80-\udcff]")
_ANCESTOR_ROW = re.compile(r"(Anc\d+|ancestral_sequences)([.|]|$)")


def near_matches(name: str, known: Iterable[str]) -> str:
    by_case = {other.lower(): other for other in known}
    close = difflib.get_close_matches(name.lower(), by_case, n=2)
    return f" (did you mean {' or '.join(by_case[match] for match in close)}?)" if close else ""


def listing(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


class Sources:
    """A source is one contig of one species. Threads may add sources at the same time."""

    def __init__(self, tree: Tree, renames: Mapping[str, str], ancestors: Iterable[str]) -> None:
        self.tree = tree
        self.leaves: list[int] = []
        self.contigs: list[str] = []
        self.sizes: list[int] = []
        self._numbers: dict[tuple[int, str], int] = {}
        self._rows: dict[bytes, int] = {}
        self._lock = threading.Lock()
        # A row's name cannot hold a space, and Newick writes one as an underscore.
        spelt = {name.replace(" ", "_"): node for node, name in enumerate(tree.names)} | tree.number
        self._genomes = dict.fromkeys(ancestors, ANCESTRAL)
        self._genomes |= {n: i if i < tree.n_leaves else ANCESTRAL for n, i in spelt.items()}
        self._genomes |= {
            old: IGNORED if new == IGNORE else self._genomes[new] for old, new in renames.items()
        }
        self._spellings: dict[int, list[str]] = {}
        for genome, leaf in self._genomes.items():
            self._spellings.setdefault(leaf, []).append(genome)

    def number(self, names: list[bytes], sizes: Ints, lines: Ints) -> tuple[Ints32, Ints32]:
        """The source and the leaf of each row name. A size of -1 is not known."""
        numbers, unknown = [], []
        named = zip(names, sizes.tolist(), strict=True)
        with self._lock:
            for index, (name, size) in enumerate(named):
                number = self._rows.get(name)
                if number is None:
                    number = self._add(name, int(lines[index]))
                if number is None:
                    unknown.append(index)
                    continue
                if self.leaves[number] >= 0 and size >= 0 and self.sizes[number] != size:
                    if self.sizes[number] >= 0:
                        raise MafError(int(lines[index]), RESIZED)
                    self.sizes[number] = size
                numbers.append(number)
            if unknown:
                strangers = [names[index].decode(errors="replace") for index in unknown]
                raise MafError(int(lines[unknown[0]]), self._mismatch(strangers))
            return np.array(numbers, np.int32), np.array(
                [self.leaves[n] for n in numbers], np.int32
            )

    def leaf_named(self, genome: str) -> int:
        """By its name in the tree or in the alignment; negative if there is none."""
        return self._genomes.get(genome, IGNORED)

    def leaf_of(self, row: str) -> int:
        return max((self._genomes[row[:cut]] for cut in self._cuts(row)), default=IGNORED)

    def spellings(self, leaf: int, contig: str) -> list[str]:
        """The row names that would stand for a contig."""
        genomes = self._spellings.get(leaf, [])
        bare = [contig, f"{contig}.", f"{contig}|"] if contig in genomes else []
        return bare + [genome + mark + contig for genome in genomes for mark in ".|"]

    def sort(self) -> Ints32:
        """Number the sources by leaf and name, and return the new number of each.

        Later stages settle ties by number, which must not depend on what a thread saw first.
        """
        order = [self._numbers[key] for key in sorted(self._numbers)]
        self.leaves, self.contigs = (
            [self.leaves[n] for n in order],
            [self.contigs[n] for n in order],
        )
        self.sizes, self._rows = [self.sizes[n] for n in order], {}
        self._numbers = {
            key: n for n, key in enumerate(zip(self.leaves, self.contigs, strict=True))
        }
        return np.argsort(order).astype(np.int32)

    def keep_only(self, used: Ints) -> None:
        """Forget the sizes of other sources, which leaves them out of their assemblies."""
        sizes = np.full(len(self.sizes), -1)
        sizes[used] = np.array(self.sizes)[used]
        self.sizes = sizes.tolist()

    def _cuts(self, name: str) -> list[int]:
        """Where a row's name may part into a known genome and a contig."""
        return [
            m.start() for m in re.finditer(r"[.|]|$", name) if name[: m.start()] in self._genomes
        ]

    def _add(self, raw: bytes, line: int) -> int | None:
        name = row_name(raw)
        if _NOT_TEXT.search(name):
            raise MafError(line, f"the name {raw!r} is not printable UTF-8 text")
        cuts = self._cuts(name)
        if len(cuts) > 1:
            genomes = " or ".join(name[:cut] for cut in cuts)
            raise MafError(line, f"{name} could belong to {genomes}; give one of them another name")
        if cuts:
            key = self._genomes[name[: cuts[0]]], name[cuts[0] + 1 :] or name[: cuts[0]]
        elif _ANCESTOR_ROW.match(name):
            key = ANCESTRAL, ""
        else:
            return None
        if key not in self._numbers:
            self._numbers[key] = len(self.leaves)
            self.leaves.append(key[0])
            self.contigs.append(key[1])
            self.sizes.append(-1)
        self._rows[raw] = self._numbers[key]
        return self._rows[raw]

    def _mismatch(self, rows: list[str]) -> str:
        seen = set(self.leaves)
        unused = [self.tree.names[leaf] for leaf in self.tree.leaves if leaf not in seen]
        genomes = dict.fromkeys(re.split(r"\.(?!\d+\.)|\|", row)[0] for row in rows)
        strangers = [name + near_matches(name, unused) for name in list(genomes)[:20]]
        return (
            "names in the alignment do not match the tree.\n"
            f"  Not in the tree: {listing(strangers + list(genomes)[20:])}\n"
            f"  In the tree, not seen so far: {listing(unused) or 'none'}\n"
            "  Map them with --rename FILE: on each line the alignment's name, then the tree's "
            f"name or {IGNORE} to leave the species out."
        )


@dataclass(frozen=True, eq=False)
class Contigs:
    """The leaves' assemblies, as far as the alignment or their genomes show them."""

    names: list[list[str]]  # by leaf
    sizes: list[Ints]
    index: Ints  # by source: its place in its assembly
    offset: Ints  # by source: its linear start

    @classmethod
    def of(cls, sources: Sources, genomes: Mapping[int, Mapping[str, int]]) -> "Contigs":
        """Contigs follow a leaf's genome, if given, or else the natural order of their names."""
        found: list[dict[str, int]] = [{} for _ in sources.tree.leaves]
        for source, leaf in enumerate(sources.leaves):
            if leaf >= 0 and sources.sizes[source] >= 0:
                found[leaf][sources.contigs[source]] = source
        names, sizes = [], []
        index, offset = np.zeros((2, len(sources.leaves)), np.int64)
        for leaf, numbers in enumerate(found):
            listed = genomes.get(leaf) or {
                name: sources.sizes[numbers[name]] for name in sorted(numbers, key=_natural)
            }
            names.append(list(listed))
            sizes.append(np.array(list(listed.values()), np.int64))
            places = [place for place, name in enumerate(listed) if name in numbers]
            used = [numbers[names[leaf][place]] for place in places]
            index[used], offset[used] = places, linear_offsets(sizes[leaf])[places]
        return cls(names, sizes, index, offset)

    def assembly(self, leaf: int, name: str, folder: str) -> Assembly:
        return Assembly(name, folder, self.names[leaf], self.sizes[leaf], is_hosted(name))


_DIGITS = re.compile(r"\d+")


def _natural(name: str) -> tuple[str, str]:
    """Sorts chr2 before chr10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name
