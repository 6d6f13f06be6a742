"""Colours and settings that tracks share, so that one thing looks the same everywhere."""

from collections.abc import Iterable

from trackgen.ancestors.reconstruction import Reconstruction

# From Okabe and Ito's palette, whose colours stay apart in colour-blind vision.
GAIN = "0,114,178"
LOSS = "213,94,0"
UNKNOWN = "128,128,128"
CONFIDENCE = "0,158,115"
SUBSTITUTION = "204,121,167"

PHRED_NOTE = (
    "Confidence is a Phred value from 0 to 60: 10 means a chance of error of 1 in 10, "
    "20 of 1 in 100, 30 of 1 in 1000."
)


def tree_order(reconstruction: Reconstruction, node: int) -> float:
    """From 0 to 1: by how recently a node's lineage joins the reference's, then youngest first."""
    tree = reconstruction.tree
    return (tree.common_ancestor([node, reconstruction.reference]) + node / len(tree)) / len(tree)


def branches_phrase(reconstruction: Reconstruction, on: int) -> str:
    """Which branches' events an assembly shows."""
    if on == reconstruction.reference:
        return "below the reconstructed ancestors"
    return f"that meet at {reconstruction.tree.names[on]}"


def choice_filter(field: str, values: Iterable[str]) -> dict[str, str]:
    return {f"filterValues.{field}": ",".join(values), f"filterType.{field}": "multipleListOr"}


def range_filter(field: str, most: int) -> dict[str, str]:
    return {
        f"filter.{field}": f"0:{most}",
        f"filterByRange.{field}": "on",
        f"filterLimits.{field}": f"0:{most}",
    }
