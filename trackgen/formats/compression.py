"""Deflate that gives the same bytes on every run."""

from isal import igzip, isal_zlib

# ISA-L's levels 1 and 2 pack a fifth tighter, but one stream in 500 comes out differently from
# process to process. Level 0 is still a full compressor, and the fastest.
_LEVEL = 0


def zlib_stream(data: bytes | memoryview) -> bytes:
    return isal_zlib.compress(data, _LEVEL)


def gzip_member(data: bytes | memoryview) -> bytes:
    member: bytes = igzip.compress(data, _LEVEL, mtime=0)
    return member
