"""PHAST's .mod files, which hold a substitution model and a tree."""

import re
from dataclasses import dataclass

import numpy as np

from trackgen.errors import InputError
from trackgen.jit import Floats

MODELS = ("JC69", "K80", "F81", "HKY85", "REV", "SSREV", "UNREST")
MAX_CATEGORIES = 64

_ENTRY = re.compile(r"^[ \t]*([A-Z_]+):", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Mod:
    name: str
    frequencies: Floats
    rates: Floats
    categories: int
    alpha: float
    tree: str
    tree_line: int = 1


def parse_mod(text: str, source: str) -> Mod:
    marks = list(_ENTRY.finditer(text))
    entries, line, done = {}, 1, 0
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        line, done = line + text.count("\n", done, mark.start()), mark.start()
        entries[mark[1]] = text[mark.end() : following.start() if following else None].strip(), line

    def entry(key: str, default: str | None = None) -> str:
        if key not in entries and default is None:
            raise InputError(f"{source}: no {key} line, so this is not a whole PHAST .mod file")
        return entries.get(key, (default or "", 0))[0]

    def refuse(key: str, cause: str) -> InputError:
        return InputError.at(source, entries[key][1], cause)

    def numbers(key: str, count: int, default: str | None = None) -> Floats:
        try:
            values = np.array(entry(key, default).split(), float)
        except ValueError:
            values = np.empty(0)
        if len(values) != count or not np.isfinite(values).all():
            raise refuse(key, f"{key} needs {count} number{'s' * (count > 1)}")
        return values

    if entry("ALPHABET", "ACGT").replace(" ", "").upper() != "ACGT":
        raise refuse("ALPHABET", "the ALPHABET must be A C G T: a model with gaps cannot be used")
    if entry("ORDER", "0") != "0":
        raise refuse("ORDER", "a model of ORDER above 0 cannot be used; CpG context is built in")
    if entry("SUBST_MOD") not in MODELS:
        raise refuse("SUBST_MOD", f"SUBST_MOD must be one of {', '.join(MODELS)}")
    for key in ("RATE_CONSTS", "ALT_MODEL"):
        if key in entries:
            raise refuse(key, f"a model with {key} cannot be used")
    frequencies, rates = numbers("BACKGROUND", 4), numbers("RATE_MAT", 16).reshape(4, 4)
    if frequencies.min() <= 0 or abs(frequencies.sum() - 1) > 0.01:
        raise refuse("BACKGROUND", "the BACKGROUND frequencies must be above 0 and sum to 1")
    changes = rates * (1 - np.eye(4))
    if not 0 <= changes.min() < changes.max() < 1e3 or np.abs(rates.sum(axis=1)).max() > 0.01:
        raise refuse("RATE_MAT", "each row of RATE_MAT must sum to 0, with positive rates")
    categories = int(numbers("NRATECATS", 1, "1")[0])
    if not 1 <= categories <= MAX_CATEGORIES:
        raise refuse("NRATECATS", f"NRATECATS must be from 1 to {MAX_CATEGORIES}")
    alpha = float(numbers("ALPHA", 1)[0]) if categories > 1 else 1.0
    if alpha <= 0:
        raise refuse("ALPHA", "ALPHA must be above 0")
    return Mod(
        entry("SUBST_MOD"),
        frequencies / frequencies.sum(),
        changes - np.diag(changes.sum(axis=1)),
        categories,
        alpha,
        entry("TREE"),
        entries["TREE"][1],
    )


def format_mod(mod: Mod) -> str:
    def row(values: Floats) -> str:
        return " ".join(f"{value:.8f}" for value in values)

    gamma = f"NRATECATS: {mod.categories}\nALPHA: {mod.alpha:.6f}\n" if mod.categories > 1 else ""
    matrix = "".join(f"  {row(rates)}\n" for rates in mod.rates)
    return (
        f"ALPHABET: A C G T\nORDER: 0\nSUBST_MOD: {mod.name}\n{gamma}"
        f"BACKGROUND: {row(mod.frequencies)}\nRATE_MAT:\n{matrix}TREE: {mod.tree}\n"
    )
