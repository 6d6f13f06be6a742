"""Lookup tables over DNA letters."""

import numpy as np
from numpy.typing import NDArray

GAP_LETTER = ord("-")
LOWER_CASE = 32  # the bit that soft-masks a letter

# The index of a code is its set of bases: A 1, C 2, G 4, T 8.
IUPAC = b"-ACMGRSVTWYHKDBN"
ANY_BASE = 15

BASE_SETS = np.zeros(256, np.uint8)
for _bases, _letter in enumerate(IUPAC[1:], 1):
    BASE_SETS[[_letter, _letter | LOWER_CASE]] = _bases

_PAIRED = bytes.maketrans(b"ACGTMKRYVBHDacgtmkryvbhd", b"TGCAKMYRBVDHtgcakmyrbvdh")
COMPLEMENT = np.frombuffer(_PAIRED, np.uint8).copy()

# The same, for pruning: no letter says nothing of the base.
EVIDENCE = np.where(BASE_SETS == 0, np.uint8(ANY_BASE), BASE_SETS)


def complement(letters: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Several times faster than indexing the table, which widens every letter to eight bytes."""
    return np.frombuffer(bytearray(letters).translate(_PAIRED), np.uint8)
