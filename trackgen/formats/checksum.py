"""The quick checksum that tells whether a file is still as it was."""

from pathlib import Path

from isal.isal_zlib import crc32


def checksum(path: Path) -> int:
    """CRC-32, as in gzip."""
    value = 0
    with path.open("rb", buffering=0) as handle:
        while chunk := handle.read(1 << 18):
            value = crc32(chunk, value)
    return value
