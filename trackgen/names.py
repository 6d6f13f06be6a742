"""Users' names for species and ancestors, made safe for folders, files and hub identifiers."""

import re
from collections.abc import Sequence

MAX_LENGTH = 64

# Folders of the hub itself, and names that Windows keeps for devices.
_RESERVED = re.compile(r"chains|cluster|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
# UCSC's own databases (hg38, panTro6) and GenArk's accessions.
_HOSTED = re.compile(
    r"(hg|mm|rn|dm|ce|ci|cb|dp|fr)\d{1,2}|hs1|[a-z]{3}[A-Z][a-z]{2}\d{1,2}|GC[AF]_\d{9}\.\d+"
)


def safe_names(names: Sequence[str]) -> list[str]:
    """Identifiers matching [A-Za-z][A-Za-z0-9_]*, distinct also where case is ignored.

    A name that is already safe is kept if it can be.
    """
    cleaned = [re.sub(r"[^A-Za-z0-9_]+", "_", name)[:MAX_LENGTH] for name in names]
    safe, taken = [""] * len(names), set[str]()
    for index in sorted(range(len(names)), key=lambda i: (cleaned[i] != names[i], names[i])):
        stem = cleaned[index]
        if not stem[:1].isalpha() or _RESERVED.fullmatch(stem):
            stem = "x_" + stem.lstrip("_")
        name, copy = stem, 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem}_{copy}"
        taken.add(name.lower())
        safe[index] = name
    return safe


def is_hosted(name: str) -> bool:
    """Whether a name has the form of an assembly that UCSC serves."""
    return _HOSTED.fullmatch(name) is not None
