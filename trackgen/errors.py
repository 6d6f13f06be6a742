"""The one exception that users are meant to see."""

from os import PathLike


class InputError(Exception):
    """Bad input or a failed check. The command line prints the message and exits with 1."""

    @classmethod
    def at(cls, path: str | PathLike[str], line: int, cause: str) -> "InputError":
        return cls(f"{path}, line {line}: {cause}")
