"""Users' text made fit for hub files, which have no way to escape it."""

from collections.abc import Iterable

SHORT, LONG = 17, 76  # bytes in a shortLabel and a longLabel

# Browsers paste labels into HTML, and a backslash joins a line to the next.
_DEFUSED = str.maketrans('<>"\\', "()'/")


def one_line(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(printable.split()).rstrip("\\ ")


def label(text: str, limit: int = LONG) -> str:
    """Cut in the middle if too long: ancestors' names differ at both ends."""
    data = (one_line(text.translate(_DEFUSED)) or "unnamed").encode()
    if len(data) > limit:
        tail = (limit - 2) * 2 // 5
        data = data[: limit - 2 - tail] + b".." + data[-tail:]
    return data.decode(errors="ignore")


def distinct_labels(texts: Iterable[str], limit: int) -> list[str]:
    labels: dict[str, None] = {}
    copies: dict[str, int] = {}
    for text in texts:
        chosen = first = label(text, limit)
        while chosen in labels:
            copies[first] = copies.get(first, 1) + 1
            suffix = f" {copies[first]}"
            chosen = label(text, limit - len(suffix)) + suffix
        labels[chosen] = None
    return list(labels)
