"""Where a conversion goes. A file is made beside its place, and moved there once it is whole."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pysam

from trackgen.errors import InputError
from trackgen.hub.convert.request import Text

STDOUT = Path("-")


def file_name(contig: str, suffix: str) -> str:
    """Percent-encoded, so that it is one visible name, and no other contig's."""
    name = quote(contig, safe="")
    return ("%2E" + name[1:] if name.startswith(".") else name) + suffix


@contextmanager
def staged_file(path: Path, force: bool) -> Iterator[Path]:
    """The path to write. Standard output, a pipe or a device is written directly."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file, or use --split")
    if path in (STDOUT, Path("/dev/stdout")):
        yield STDOUT
    elif path.exists() and not path.is_file():
        yield path
    else:
        with staged_files(path.parent, [path.name], force) as stage:
            yield stage / path.name


@contextmanager
def staged_files(folder: Path, names: Sequence[str], force: bool) -> Iterator[Path]:
    """The folder to write them in. No other file in `folder` is touched."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    targets = [folder / name for name in names]
    _require_free(targets, force)
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.is_dir())
    with TemporaryDirectory(prefix=".trackgen-", dir=nearest) as stage:
        yield Path(stage)
        _require_free(targets, force)
        folder.mkdir(parents=True, exist_ok=True)
        for target in targets:
            if target.exists():
                shutil.copymode(target, Path(stage, target.name))
            Path(stage, target.name).replace(target)


def _require_free(targets: list[Path], force: bool) -> None:
    for target in targets:
        if target.is_dir():
            raise InputError(f"{target} is a folder")
        if os.path.lexists(target) and not force:
            raise InputError(f"{target} exists: --force would replace it")


def write_text(path: Path, text: Text) -> None:
    """As BGZF if the name asks for compression: gzip reads that, and samtools indexes it."""
    if path == STDOUT:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(text)
        sys.stdout.buffer.flush()
    elif path.suffix in (".gz", ".bgz", ".bcf"):
        with pysam.BGZFile(str(path.absolute()), "wb", None) as packed:
            for part in text:
                packed.write(bytes(part))
    else:
        with path.open("wb") as plain:
            plain.writelines(text)
