"""A file's bytes: taken in within the limit, and decoded."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.table import Guess
from clusterdeck.engine.running.parallel import spread

UNREADABLE = Problem("Cannot open {path}: {reason}. Check the path.")
DAMAGED = Problem("The {format} file is damaged or cut short ({reason}). Export it again.")
EMPTY_FILE = Problem("The file is empty. Check that the export finished, and load it again.")
OTHER_FORMAT = Problem(
    "This looks like {format}, which clusterdeck does not read. Save it as CSV, Excel or Parquet."
)
NOT_TEXT = Problem(
    "The file is not text in a known encoding. Save it as UTF-8 CSV, or set encoding."
)
WRONG_ENCODING = Problem("The file is not in the encoding {encoding}. Set encoding to another.")

_ENCODINGS = "utf-8 utf-8-sig utf-16 cp1252 cp1251 cp932 gb18030 big5 cp949"
_OFFERED_ENCODINGS = (*_ENCODINGS.split(), "cp1250", "cp1253", "cp1254", "cp850", "mac-roman")
_BLOCK = 2**20
_SHARE_BYTES = 2**22
_HEAD = 2**16
_CACHED_BYTES = 2**18

_BINARY_FORMATS = {
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"ARROW1": "a Feather file",
    rb"<stata_dta>": "a Stata file",
    rb"\$FL[23]@\(#\)": "an SPSS file",
    rb"%PDF": "a PDF",
    rb"SQLite format": "an SQLite database",
    rb"\x89HDF": "an HDF5 file",
    rb"(?s:....)ftyp(?:hei|mif)": "a HEIC photo (JPEG and PNG are read)",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|(?s:.{257})ustar[\0 ]": (
        "an archive other than zip or plain gzip"
    ),
}
# These would pass for a table or for baskets. A cell such as 10:30 is taken for a time.
_TEXT_FORMATS = {
    rb"(?i)\s*<(?:\?xml|!doctype|html|table|log\b)": "XML or HTML",
    rb"(?:[@#%].*+\n)*+(?:(?:[\d*]++ )++-3 .* -1 -2 *+\n){2}": "SPMF's multi-dimensional sequences",
    rb"(?i)%%MatrixMarket": "a Matrix Market file",
    rb"(?:#.*+\n)*+(?:[-+]?[\d.]++(?: qid:\d++)?(?: \d++:(?![0-5]\d\s)[-+\d.eE]++)++ *+\n){3}": (
        "a LIBSVM file"
    ),
}


def file_bytes(path: Path) -> bytes:
    with opened(path) as (file, size):
        return content_of(file, size)


@contextmanager
def opened(path: Path) -> Iterator[tuple[io.BufferedReader, int]]:
    """With its size, which is 0 for a pipe or a device."""
    if "\0" in str(path):
        raise UNREADABLE.error(path=repr(str(path)), reason="no file has such a name")
    try:
        with path.open("rb") as file:
            limits.check_bytes(size := os.fstat(file.fileno()).st_size, "holds")
            yield file, size
    except OSError as error:
        raise UNREADABLE.error(path=path, reason=str(error.strerror).lower()) from error


def content_of(file: io.BufferedReader, size: int) -> bytes:
    if size <= 2 * _SHARE_BYTES:
        return file.read() if size else stream_bytes(file, "holds")
    # Reading is mostly the first touch of fresh memory, which threads can share.
    kept = io.BytesIO(bytes(size))
    with kept.getbuffer() as view:

        def fill(start: int) -> int:
            with Path(file.name).open("rb") as own, view[start : start + _SHARE_BYTES] as share:
                own.seek(start)
                return own.readinto(share)

        if sum(spread(fill, range(0, size, _SHARE_BYTES))) < size:
            raise UNREADABLE.error(path=file.name, reason="it changed while it was read")
    return kept.getvalue()


def stream_bytes(stream: IO[Any], verb: str) -> bytes:
    """Counted as they come. A stream of text gives UTF-8."""
    kept = io.BytesIO()
    while block := stream.read(_BLOCK):
        kept.write(block.encode() if isinstance(block, str) else block)
        limits.check_bytes(kept.tell(), verb)
    return kept.getvalue()


def utf8_lines(raw: bytes, encoding: str | None) -> tuple[bytes, Guess]:
    """The text as UTF-8, with one kind of line end, and without the NULs that pad some exports."""
    _refuse(raw, _BINARY_FORMATS)
    if not raw:
        raise EMPTY_FILE.error()
    # ASCII reads the same in every encoding that could be detected.
    if encoding is None and raw.isascii() and b"\0" not in raw:
        data, encoding = raw, "utf-8"
    else:
        encoding = encoding or _detected(raw)
        blocks = (raw[at : at + _BLOCK] for at in range(0, len(raw), _BLOCK))
        try:
            data = b"".join(text.encode() for text in codecs.iterdecode(blocks, encoding))
        except UnicodeError as error:
            raise WRONG_ENCODING.error(encoding=encoding) from error
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
    if b"\r" in data:
        data = _with_line_feeds(data)
    if data.startswith(b"```"):
        data = data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    _refuse(data, _TEXT_FORMATS)
    return data, Guess("encoding", encoding, tuple(dict.fromkeys([*_OFFERED_ENCODINGS, encoding])))


def _refuse(data: bytes, formats: dict[bytes, str]) -> None:
    for pattern, name in formats.items():
        if re.match(pattern, data[:_HEAD]):
            raise OTHER_FORMAT.error(format=name)


def _with_line_feeds(data: bytes) -> bytes:
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[at : at + _CACHED_BYTES + 1] for at in range(0, len(data), _CACHED_BYTES))
    if any(((block[:-1] == ord("\r")) & (block[1:] != ord("\n"))).any() for block in blocks):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Several times faster than replacing the pair.
    return data.replace(b"\r", b"")


def _detected(raw: bytes) -> str:
    import chardet  # Deferred to keep start-up fast.

    encoding = chardet.detect(
        raw, max_bytes=len(raw), prefer_superset=True, include_encodings=_ENCODINGS.split()
    )["encoding"]
    if encoding is None:
        raise NOT_TEXT.error()
    return codecs.lookup(encoding).name


def count_byte(data: bytes, byte: str) -> int:
    """Several times faster than `bytes.count`."""
    codes, step = np.frombuffer(data, np.uint8), _CACHED_BYTES
    found = (
        np.count_nonzero(codes[at : at + step] == ord(byte)) for at in range(0, len(data), step)
    )
    return int(sum(found))


def count_lines(data: bytes) -> int:
    return count_byte(data, "\n") + (not data.endswith(b"\n"))


def line_start(data: bytes, line: int) -> int:
    """The offset of a line, counted from 1; the end of the data if there is no such line."""
    offset = 0
    for _ in range(line - 1):
        if not (offset := data.find(b"\n", offset) + 1):
            return len(data)
    return offset
