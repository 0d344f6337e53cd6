"""gzip and zip. What they unpack to is measured before it is kept."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.parts import named_part
from clusterdeck.engine.reading.unpack import DAMAGED, EMPTY_FILE, OTHER_FORMAT, stream_bytes

LOCKED = Problem("{name} is {how} in the zip archive. Unpack it, and load the file itself.")
AN_ANALYSIS = Problem(
    "This is a saved analysis, not data. Give it to assign or replay, or drop it on the dashboard."
)

MANIFEST, _ANALYSIS = "analysis.json", b'{"format": "clusterdeck analysis"'
GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")

# More than this is counted before it is kept, so that a bomb never fills the memory.
_UNPACKED_ON_TRUST = 2**26
_CLUTTER = re.compile(r"(?i)(?:^|/)(?:__MACOSX/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)|/$").search
_PAPERS = re.compile(
    r"(?i)(?:^|/)(?:read_?me|licen[cs]e|index$)[^/]*$|\.(?:md|pdf|docx?|html?|names|py|r|ipynb)$"
).search
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif)$").search


@contextmanager
def _unpacking(format: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        ValueError,
        OverflowError,
        NotImplementedError,
    ) as error:
        raise DAMAGED.error(format=format, reason=error) from error


def gunzipped(raw: bytes) -> bytes:
    with _unpacking("gzip"), gzip.GzipFile(fileobj=io.BytesIO(raw)) as stream:
        head = stream.read(_UNPACKED_ON_TRUST)
        size = len(head)
        while size <= limits.MAX_BYTES and (block := stream.read(2**20)):
            size += len(block)
        limits.check_bytes(size, "unpacks to")
        stream.seek(len(head))
        return head + stream.read(size - len(head))


def opened_zip(raw: bytes) -> zipfile.ZipFile:
    limits.check_count(raw.count(b"PK\x01\x02"), "files in one archive", limits.MAX_MEMBERS)
    with _unpacking("zip or Excel"):
        return zipfile.ZipFile(io.BytesIO(raw))


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = {name.replace("\\", "/").lower() for name in archive.namelist()}
    if names & {"word/document.xml", "ppt/presentation.xml", "index/document.iwa"}:
        raise OTHER_FORMAT.error(format="a Word, PowerPoint or Numbers document")
    excel = names & {"xl/workbook.xml", "xl/workbook.bin"}
    return bool(excel) or names >= {"mimetype", "content.xml"}


def chosen_member(archive: zipfile.ZipFile, sheet: str | None) -> tuple[str, list[str], str | None]:
    """The member to read, all that could be, and what is left of `sheet` for that member."""
    sizes = {m.filename: m.file_size for m in archive.infolist() if not _CLUTTER(m.filename)}
    names = list(sizes)
    if MANIFEST in sizes and member_bytes(archive, MANIFEST).startswith(_ANALYSIS):
        raise AN_ANALYSIS.error()
    if not names:
        raise EMPTY_FILE.error()
    usual = max(names, key=lambda name: (not _PAPERS(name), not _PICTURE(name), sizes[name]))
    if sheet is None:
        return usual, names, None
    for name in names:
        if sheet.startswith(f"{name}/"):
            return name, names, sheet.removeprefix(f"{name}/")
    if found := [name for name in names if name.endswith(f"/{sheet}") and sheet not in sizes]:
        return found[0], names, None
    if sheet not in sizes and (len(names) == 1 or "." not in sheet) and _has_sheets(usual):
        return usual, names, sheet
    return named_part(sheet, names, "member"), names, None


def _has_sheets(name: str) -> bool:
    return bool(re.search(r"(?i)\.(?:xls.?|ods|json|zip)$", name))


def may_have_merged_cells(archive: zipfile.ZipFile) -> bool:
    """A search of an .xlsx file takes a third of the time in which calamine finds none."""
    sheets = [name for name in archive.namelist() if name.lower().endswith(".xml")]
    with suppress(InputError):  # Whoever reads the workbook will say what is wrong.
        if "xl/workbook.xml" in sheets:
            return any(b"mergeCell" in member_bytes(archive, name) for name in sheets)
    return True


def member_bytes(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.flag_bits & 1:
        raise LOCKED.error(name=name, how="locked with a password")
    # zipfile unpacks the other methods without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise LOCKED.error(name=name, how="packed in an unusual way")
    limits.check_bytes(member.file_size, "unpacks to")
    with _unpacking("zip"), archive.open(member) as stream:
        return stream_bytes(stream, "unpacks to")
