"""A file's bytes: unpacked, told apart by content, and decoded."""

import gzip
import io
import re
import zlib
from pathlib import Path

import chardet
import numpy as np

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits

UNREADABLE = Problem("Cannot open {path}: {reason}. Check the path.")
DAMAGED = Problem("The {format} file is damaged or cut short ({reason}). Export it again.")
EMPTY_FILE = Problem("The file is empty. Check that the export finished, and load it again.")
OTHER_FORMAT = Problem(
    "This looks like {format}, which clusterdeck does not read. Save it as CSV or Parquet."
)
NOT_TEXT = Problem("The file is not text in a known encoding. Save it as UTF-8 CSV, or Parquet.")

_ENCODINGS = "utf-8 utf-8-sig utf-16 cp1252 cp1251 cp932 gb18030 big5 cp949"
_GZIP = b"\x1f\x8b"
# More than this is counted before it is kept, so that a bomb never fills the memory.
_UNPACKED_ON_TRUST = 2**26
_HEAD = 2**16

_BINARY_FORMATS = {
    rb"PK\x03\x04": "an Excel workbook or a zip archive",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"ARROW1": "a Feather file",
    rb"%PDF": "a PDF",
    rb"SQLite format": "an SQLite database",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|\x1f\x8b|(?s:.{257})ustar[\0 ]": (
        "an archive other than plain gzip"
    ),
}
_TEXT_FORMATS = {
    rb'\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"]|[-\d.]+\s*,))': "JSON",
    rb"(?i)\s*<(?:\?xml|!doctype|html|table|log\b)": "XML or HTML",
    rb"(?i)(?:%.*\n|\s)*@relation\b": "ARFF",
    rb".*+\n(?>(?:.*\t)?(?:[cd]|continuous|discrete)\t.*\n)(?:\t|class|meta|ignore)+\n": (
        "an Orange table"
    ),
    rb'(?:"[^"\n]+"=[\d.]+[,|]){2}': "an Orange basket file",
}


def file_bytes(path: Path) -> bytes:
    if "\0" in str(path):
        raise UNREADABLE.error(path=repr(str(path)), reason="no file has such a name")
    try:
        limits.check_bytes(path.stat().st_size, "holds")
        with path.open("rb") as file:
            # A pipe or a device has no size, so its bytes are counted as they come.
            raw = file.read() if path.is_file() else file.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise UNREADABLE.error(path=path, reason=str(error.strerror).lower()) from error
    limits.check_bytes(len(raw), "holds")
    return raw


def unpacked(raw: bytes) -> bytes:
    if not raw.startswith(_GZIP):
        return raw
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(raw)) as stream:
            head = stream.read(_UNPACKED_ON_TRUST)
            size = len(head)
            while size <= limits.MAX_BYTES and (block := stream.read(2**20)):
                size += len(block)
            limits.check_bytes(size, "unpacks to")
            stream.seek(len(head))
            return head + stream.read(size - len(head))
    except (OSError, EOFError, zlib.error) as error:
        raise DAMAGED.error(format="gzip", reason=error) from error


def utf8_lines(raw: bytes) -> bytes:
    """The text as UTF-8, with one kind of line end, and without the NULs that pad some exports."""
    _refuse(raw, _BINARY_FORMATS)
    if not raw:
        raise EMPTY_FILE.error()
    encoding = chardet.detect(
        raw, max_bytes=len(raw), prefer_superset=True, include_encodings=_ENCODINGS.split()
    )["encoding"]
    if encoding is None:
        raise NOT_TEXT.error()
    try:
        # ASCII text is UTF-8 as it stands, which spares a large file two copies.
        as_it_stands = raw.isascii() and b"\0" not in raw
        data = raw if as_it_stands else raw.decode(encoding).encode().replace(b"\0", b"")
    except UnicodeError as error:
        raise NOT_TEXT.error() from error
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):
        data = data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    _refuse(data, _TEXT_FORMATS)
    return data


def count_lines(data: bytes) -> int:
    """Several times faster than `bytes.count`."""
    codes, step = np.frombuffer(data, np.uint8), 2**18
    ends = (np.count_nonzero(codes[at : at + step] == 10) for at in range(0, len(data), step))
    return int(sum(ends)) + (not data.endswith(b"\n"))


def _refuse(data: bytes, formats: dict[bytes, str]) -> None:
    for pattern, name in formats.items():
        if re.match(pattern, data[:_HEAD]):
            raise OTHER_FORMAT.error(format=name)
