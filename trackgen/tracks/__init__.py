"""One module for each kind of track: its data files and their stanzas.

A kind is a function from a `Reconstruction` to `Job`s. Other packages add kinds through the
entry point group `trackgen.tracks`. Kinds are imported only when they are used.
"""

from collections.abc import Callable, Iterable
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from trackgen.errors import InputError

if TYPE_CHECKING:
    from trackgen.ancestors.reconstruction import Reconstruction
    from trackgen.tracks.base import Job

GROUP = "trackgen.tracks"
DEFAULT = (
    "fasta",
    "confidence",
    "indels",
    "substitutions",
    "chains",
    "age",
    "alignment",
    "rearrangements",
)
BUILT_IN = (*DEFAULT, "posteriors")


def _registry() -> dict[str, EntryPoint]:
    own = {kind: EntryPoint(kind, f"{__name__}.{kind}:jobs", GROUP) for kind in BUILT_IN}
    added = sorted(entry_points(group=GROUP), key=lambda point: point.name)
    return own | {point.name: point for point in added if point.name not in own}


def choose_kinds(names: Iterable[str] | None = None) -> list[str]:
    """The kinds that `--tracks` asks for, in a fixed order. `fasta` is always among them."""
    asked = {"default"} if names is None else {name.strip() for name in names} - {""}
    known = list(_registry())
    if unknown := sorted(asked - {"default", *known}):
        raise InputError(
            f"no kind of track is called {', '.join(unknown)}; "
            f"choose from default, {', '.join(known)}"
        )
    asked |= set(DEFAULT) if "default" in asked else {"fasta"}
    return [kind for kind in known if kind in asked]


def load_kind(kind: str) -> "Callable[[Reconstruction], Iterable[Job]]":
    jobs: Callable[[Reconstruction], Iterable[Job]] = _registry()[kind].load()
    return jobs
