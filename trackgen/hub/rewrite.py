"""Changing the labels and addresses of a finished hub, without touching its data."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from isal.isal_zlib import crc32

from trackgen.errors import InputError
from trackgen.hub.index import TEXT_KIND, HubFile, Index, Labels
from trackgen.hub.write import render_hub

_STAGE = ".trackgen-rewrite"
_IGV_COPY = "igv.min.js"
_ADDRESS = re.compile(r"""https?://[^\s/<>"?#]+(/[^\s<>"?#]*)?""")
_EMAIL = re.compile(r"""[^\s@<>"\\]+@[^\s@<>"\\]+""")


def rewrite_hub(
    hub: str | os.PathLike[str],
    *,
    short_label: str | None = None,
    long_label: str | None = None,
    email: str | None = None,
    url: str | None = None,
    igv_js: str | os.PathLike[str] | None = None,
) -> Index:
    """Write hub text and pages again from index.json. Arguments are those of `trackgen hub`.

    None keeps a setting, and "" restores its default.
    """
    hub = Path(hub)
    Index.read(hub)
    with _stage(hub) as stage:
        old = Index.read(hub)  # another rewrite may have just finished
        given = {"short_label": short_label, "long_label": long_label, "email": email, "url": url}
        changes = {key: value.strip() for key, value in given.items() if value is not None}
        index = replace(old, labels=_checked(replace(old.labels, **changes)))
        copied: dict[str, bytes] = {}
        if igv_js is not None:
            index, copied = _with_igv(index, os.fspath(igv_js))
        index, texts = render_hub(hub, index)
        contents, ours = copied | texts, {file.path for file in old.files}
        for number, (path, content) in enumerate(contents.items()):
            if path not in ours and os.path.lexists(hub / path) and not _holds(hub / path, content):
                raise InputError(f"{hub / path} is not trackgen's, which needs that name: move it")
            (stage / str(number)).write_bytes(content)
            if (hub / path).is_file():
                shutil.copymode(hub / path, stage / str(number))
        # Renames need no room on the disk, and between any two of them the hub is valid.
        for number, path in enumerate(contents):
            (stage / str(number)).replace(hub / path)
        listed = {file.path for file in index.files}
        for file in old.files:
            if file.kind in (TEXT_KIND, "igv") and file.path not in listed:
                _remove(hub, file.path)
    return index


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _remove(hub: Path, path: str) -> None:
    if (hub / path).parent.resolve().is_relative_to(hub.resolve()):
        (hub / path).unlink(missing_ok=True)


@contextmanager
def _stage(hub: Path) -> Iterator[Path]:
    lock, stage = os.open(hub, os.O_RDONLY), hub / _STAGE
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(stage, ignore_errors=True)  # left by a kill
        stage.mkdir()
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        os.close(lock)


def _checked(labels: Labels) -> Labels:
    if labels.email and not _EMAIL.fullmatch(labels.email):
        raise InputError(f"{labels.email!r} is not an e-mail address")
    if not labels.url:
        return labels
    if not _ADDRESS.fullmatch(labels.url):
        raise InputError(
            f"{labels.url!r} is not the address of a folder, such as https://example.org/hub/"
        )
    folder = re.sub(r"/(hub\.txt|index\.html)$", "", labels.url)
    return replace(labels, url=folder.rstrip("/") + "/")


def _with_igv(index: Index, source: str) -> tuple[Index, dict[str, bytes]]:
    """A file is copied into the hub; an address is only recorded."""
    files, copied = [file for file in index.files if file.kind != "igv"], {}
    if source and not _ADDRESS.fullmatch(source):
        if not Path(source).is_file():
            raise InputError(f"{source} is neither a file nor an http address")
        content = copied[_IGV_COPY] = Path(source).read_bytes()
        files.append(HubFile(_IGV_COPY, "igv", "js", "", size=len(content), crc32=crc32(content)))
        source = _IGV_COPY
    return replace(index, files=files, labels=replace(index.labels, igv_js=source)), copied
