"""Two genomes that are compared by chains, and seen from the first."""

from dataclasses import dataclass

from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.tracks import style


@dataclass(frozen=True)
class Pair:
    reconstruction: Reconstruction
    target: int  # the assembly on display, and lifted from
    query: int

    # A node's number is higher than those of its descendants, and of every leaf.
    @property
    def upper(self) -> int:
        return max(self.target, self.query)

    @property
    def lower(self) -> int:
        return min(self.target, self.query)

    @property
    def sides(self) -> tuple[str, str]:
        """What the fields of a run call the target and the query."""
        return ("upper", "lower") if self.target == self.upper else ("lower", "upper")

    @property
    def names(self) -> tuple[str, str]:
        names = self.reconstruction.tree.names
        return names[self.target], names[self.query]

    @property
    def folders(self) -> tuple[str, str]:
        folders = self.reconstruction.folders
        return folders[self.target], folders[self.query]

    @property
    def order(self) -> float:
        return style.tree_order(self.reconstruction, self.query)
