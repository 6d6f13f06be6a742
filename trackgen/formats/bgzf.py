"""BGZF: gzip in small members that state their own size, so that reading can start at any."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from isal import isal_zlib

from trackgen.errors import InputError

HEADER_SIZE = 18
END_MARKER = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def is_bgzf(start: bytes) -> bool:
    return start[:4] == END_MARKER[:4] and start[12:16] == END_MARKER[12:16]


def bgzf_members(path: Path) -> Iterator[tuple[int, int]]:
    """Where each member with any text starts, in the text and in the file."""
    text_byte = file_byte = 0
    with path.open("rb") as handle:
        while member := _next_member(handle):
            if size := int.from_bytes(member[-4:], "little"):
                yield text_byte, file_byte
            text_byte, file_byte = text_byte + size, file_byte + len(member)


def read_bgzf(handle: IO[bytes], size: int) -> bytes:
    """Whole members, until they give at least `size` bytes of text."""
    parts = []
    while size > 0 and (member := _next_member(handle)):
        try:
            parts.append(isal_zlib.decompress(member, 31))
        except isal_zlib.IsalError as error:  # type: ignore[misc]
            raise InputError(f"{handle.name} is damaged ({error})") from None
        size -= len(parts[-1])
    return b"".join(parts)


def _next_member(handle: IO[bytes]) -> bytes:
    header = handle.read(HEADER_SIZE)
    if header and not is_bgzf(header):
        raise InputError(f"{handle.name} is BGZF only in part: recompress it with bgzip")
    return header + handle.read(max(int.from_bytes(header[16:], "little") + 1 - HEADER_SIZE, 0))
