"""Users' names for species and ancestors, made safe for folders, files and hub identifiers."""

import re
from collections.abc import Sequence

MAX_LENGTH = 64

# Folders of the hub itself, and names that Windows keeps for devices.
_RESERVED = re.compile(r"chains|cluster|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
# The species of UCSC's own databases (hg38, panTro6), and GenArk's accessions. A name that is
# wrongly left out only becomes an assembly of the hub, so the list errs on that side.
_UCSC_SPECIES = """
    ailMel allMis anoCar anoGam apiMel aplCal aptMan aquChr balAcu bisBis bosTau braFlo caeJap
    caePb caeRem calJac calMil canFam cavPor cb ce cerSim chlSab choHof chrPic ci criGri
    criGriChoV danRer dasNov dipOrd dm dp droAna droEre droGri droMoj droPer droSec droSim droVir
    droYak eboVir echTel enhLutNer equCab eriEur felCat fr gadMor galGal galVar gasAcu geoFor
    gorGor hetGla hg latCha loxAfr macEug macFas manPen melGal melUnd micMur mm monDom musFur
    myoLuc nanPar nasLar neoSch nomLeu ochPri oreNil ornAna oryCun oryLat otoGar oviAri panPan
    panTro papAnu papHam petMar ponAbe priPac proCap pteVam rheMac rhiRox rn sacCer saiBol sarHar
    sorAra speTri strPur susScr taeGut tarSyr tetNig thaSir triMan tupBel turTru vicPac wuhCor
    xenLae xenTro
"""
_HOSTED = re.compile(rf"({'|'.join(_UCSC_SPECIES.split())})\d\d?|hs1|GC[AF]_\d{{9}}\.\d+", re.ASCII)


def safe_names(names: Sequence[str]) -> list[str]:
    """Identifiers matching [A-Za-z][A-Za-z0-9_]*, distinct also where case is ignored.

    A name that is already safe is kept if it can be.
    """
    cleaned = [re.sub(r"[^A-Za-z0-9_]+", "_", name)[:MAX_LENGTH] for name in names]
    safe, taken = [""] * len(names), set[str]()
    copies: dict[str, int] = {}
    for index in sorted(range(len(names)), key=lambda i: (cleaned[i] != names[i], names[i])):
        stem = cleaned[index]
        if not stem[:1].isalpha() or _RESERVED.fullmatch(stem):
            stem = "x_" + stem.lstrip("_")
        name = stem
        while name.lower() in taken:
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        taken.add(name.lower())
        safe[index] = name
    return safe


def is_hosted(name: str) -> bool:
    """Whether a name is that of an assembly that UCSC serves."""
    return _HOSTED.fullmatch(name) is not None
