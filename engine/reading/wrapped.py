"""Rows that were saved as one quoted cell, by a spreadsheet that expected another separator."""

import re

from clusterdeck.engine.reading.numbers import is_number

_WRAPPED = re.compile(rb'(?m)^"((?:[^"\n]++|"")*+)"$')
_QUOTED = re.compile(rb'"[^"\n]*"')
_LEAST_SHARE = 0.9


def unwrapped(data: bytes, head: bytes) -> bytes | None:
    """Without the quotes around whole lines, if those then have as many cells as all the others."""
    inner = [_inner(found) for found in _WRAPPED.finditer(head)] if b'"' in head else []
    if not inner or all(is_number(line.decode()) for line in inner):
        return None
    lines = [_QUOTED.sub(b"", line) for line in _WRAPPED.sub(_inner, head).split(b"\n") if line]
    inner = [_QUOTED.sub(b"", line) for line in inner]
    for mark in b",", b";", b"\t":
        # A space after it makes it punctuation.
        if lines and (gaps := lines[0].count(mark)) and mark + b" " not in lines[0]:
            regular = sum(line.count(mark) == gaps for line in lines) >= _LEAST_SHARE * len(lines)
            if regular and all(line.count(mark) == gaps for line in inner):
                return _WRAPPED.sub(_inner, data)
    return None


def _inner(found: re.Match[bytes]) -> bytes:
    return found[1].replace(b'""', b'"')
