"""Getting a user's file off the disk, or saying why not."""

from __future__ import annotations

import codecs
import os
import unicodedata
from pathlib import Path

from femstring.core.errors import ModelError


def to_path(path: object, owner: str) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise ModelError(f"{owner}: path must be the name of a file, but is {path!r:.60}.", argument="path")
    return Path(os.path.expanduser(path))


def find(path: Path) -> Path:
    """The file that ``path`` means, even if it was typed on a system with other slashes or another form of accents."""
    spellings = (str(path), str(path).replace("\\", "/"))
    for spelling in (*spellings, *(unicodedata.normalize(form, spellings[1]) for form in ("NFC", "NFD"))):
        if os.path.isfile(spelling):
            return Path(spelling)
    cause = "this is not an ordinary file" if os.path.exists(path) else "there is no such file"
    raise ModelError(f"{path}: {cause}. Check the path.", argument="path")


def read_bytes(path: Path, most: float) -> bytes:
    """The content of a file of at most ``most`` bytes."""
    try:
        found = find(path)
        if (size := found.stat().st_size) > most:
            sizes = f"it has {size / 1e6:.4g} MB, and the limit is {most / 1e6:.4g} MB"
            raise ModelError(f"{path}: {sizes}. Check that it is the right file.", argument="path")
        return found.read_bytes()
    except OSError as fault:
        raise ModelError(f"{path}: it can't be read ({fault.strerror}). Check the path.", argument="path") from None


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8 or UTF-16, with or without a byte-order mark, or Windows-1252; any line ends."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
