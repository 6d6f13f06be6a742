"""Hub text as browsers read it, and the settings that they know."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches

from trackgen.hub.check.inspection import Inspection
from trackgen.hub.labels import LONG, SHORT

_SETTINGS = {
    "hub": "hub shortLabel longLabel genomesFile email descriptionUrl useOneFile",
    "genome": """genome trackDb groups twoBitPath twoBitBptUrl chromSizes chromAlias chromAliasBb
        chromAuthority htmlPath defaultPos organism scientificName description orderKey taxId blat
        transBlat isPcr metaDb metaTab codonTable""",
    "name": "name label priority defaultIsClosed",
    "track": """track type shortLabel longLabel bigDataUrl bigDataIndex html group priority
        visibility color altColor colorByStrand itemRgb spectrum useScore scoreMin scoreMax
        scoreFilter scoreFilterLimits scoreLabel noScoreFilter minGrayLevel url urls urlLabel
        mouseOver mouseOverField mouseOverFunction labelFields defaultLabelFields labelSeparator
        labelOnFeature bedNameLabel searchIndex searchTrix skipFields skipEmptyFields sepFields
        maxItems maxWindowToDraw maxWindowCoverage denseCoverage exonArrows exonArrowsDense
        exonNumbers thickDrawItem mergeSpannedItems onlyVisibility boxedCfg chromosomes
        darkerLabels dataVersion directUrl downloadUrl iframeUrl iframeOptions otherDb
        otherTwoBitUrl pennantIcon tableBrowser meta metadata autoScale maxHeightPixels viewLimits
        viewLimitsMax alwaysZero graphTypeDefault maxWindowToQuery negateValues smoothingWindow
        transformFunc windowingFunction yLineMark yLineOnOff gridDefault linkDataUrl summary frames
        speciesOrder speciesGroups speciesDefaultOff speciesCodonDefault speciesLabels irows
        itemFirstCharCase pairwiseHeight interactDirectional interactUp interactMultiRegion
        baseColorDefault baseColorUseCds baseColorUseSequence showDiffBasesAllScales
        showDiffBasesMaxZoom indelDoubleInsert indelQueryInsert indelPolyA bamColorMode
        bamGrayMode pairEndsByName showNames refUrl doWiggle hapClusterEnabled parent superTrack
        compositeTrack container aggregate showSubtrackColorOnUi view viewUi subGroups dimensions
        sortOrder filterComposite allButtonPair centerLabelsDense dragAndDrop hideEmptySubtracks
        configurable noInherit filterBy highlightColor filter filterText filterType filterValues
        filterValuesDefault filterByRange filterLimits filterLabel filterPriority highlight
        highlightText highlightType highlightValues highlightByRange decorator""",
}
_MAX_TEXT = 200_000_000  # bytes


@dataclass
class Record:
    """A stanza as it stands in a file."""

    inspection: Inspection
    path: str
    settings: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return next(iter(self.settings))

    @property
    def name(self) -> str:
        return self.settings[self.kind]

    def report(self, setting: str, cause: str) -> None:
        line = self.lines.get(setting, self.lines[self.kind])
        self.inspection.report(self.path, f"line {line}: {cause}")

    def require(self, settings: str) -> None:
        for setting in settings.split():
            if not self.settings.get(setting):
                self.report(setting, f"{self.kind} {self.name} has no {setting}")

    def file(self, setting: str) -> str | None:
        """The path in the hub that a setting names, if it is there. Addresses are not followed."""
        value = self.settings.get(setting)
        if not value or "://" in value:
            return None
        if setting == "html" and not value.endswith(".html"):
            value += ".html"
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), value))
        if path.startswith(("/", "../")):
            self.report(setting, f"{setting} names {value}, which is outside the hub")
        elif not (self.inspection.hub / path).is_file():
            self.report(setting, f"{setting} names {value}, which is missing")
        else:
            return path
        return None


def read_records(inspection: Inspection, path: str | None, kinds: Collection[str]) -> list[Record]:
    """The stanzas of these kinds. Reports any other, and settings that no browser would use."""
    if not path or not inspection.readable(path):
        return []
    if (inspection.hub / path).stat().st_size > _MAX_TEXT:
        inspection.condemn(path, "is too large to be hub text")
        return []
    text = (inspection.hub / path).read_text("utf-8-sig", errors="replace")
    records, start = [Record(inspection, path)], ""
    for number, line in enumerate(text.split("\n"), 1):
        line, start = start + line.strip(), ""
        if not line:
            records.append(Record(inspection, path))
        elif line.endswith("\\"):
            start = line[:-1]
        elif not line.startswith("#"):
            (setting, *value), record = line.split(None, 1), records[-1]
            if setting in record.settings:
                inspection.report(path, f"line {number}: {setting} is set twice in one stanza")
            record.settings[setting], record.lines[setting] = "".join(value), number
    records = [record for record in records if record.settings]
    for record in records:
        if record.kind in kinds:
            _check_settings(record)
        elif record.kind != "include":
            record.report("", f"a stanza cannot start with {record.kind[:40]!r} here")
    return [record for record in records if record.kind in kinds]


def _check_settings(record: Record) -> None:
    known = _SETTINGS[record.kind].split()
    for setting in record.settings:
        stem = setting.partition(".")[0]
        if stem not in known and not stem.startswith(("subGroup", "sGroup_")):
            guesses = "".join(f": is it {guess}?" for guess in get_close_matches(stem, known, 1))
            record.report(setting, f"unknown setting {setting[:40]}{guesses}")
    for setting, limit in (("shortLabel", SHORT), ("longLabel", LONG)):
        if len(record.settings.get(setting, "")) > limit:
            record.report(setting, f"{setting} is longer than {limit} characters")
