"""The first lines of a file as they stand, for a user who has to say how it is read."""

import zlib
from pathlib import Path

from clusterdeck.engine.reading.archives import GZIP, ZIP

_BYTES = 2**17
_LINES = 100
_LONGEST_LINE = 300


def first_lines(path: Path, encoding: str | None) -> list[str]:
    """Numbered as the setting `header` counts them. None at all unless the file is text."""
    with path.open("rb") as file:
        raw = file.read(_BYTES)
    if raw.startswith(GZIP):
        try:
            raw = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(raw, _BYTES)
        except zlib.error:
            return []
    text = raw.decode(encoding or "utf-8", errors="replace")
    if raw.startswith(ZIP) or "\0" in text:
        return []
    lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    return [line[:_LONGEST_LINE] for line in lines[:_LINES]]
