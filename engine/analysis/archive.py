"""An analysis as one file: a zip of JSON, NumPy arrays without objects, and perhaps the data."""

import io
import json
import zipfile
from typing import IO, Any

import numpy as np
from pydantic import ValidationError

from clusterdeck.engine.analysis.record import FORMAT, VERSION, Record
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import archives, limits
from clusterdeck.engine.reading.archives import MANIFEST
from clusterdeck.engine.reading.npy import npy_array

NOT_AN_ANALYSIS = Problem(
    "{name} is not a saved analysis. Use a file that save, --save or the Segments page wrote."
)
DAMAGED_ANALYSIS = Problem(
    "{name} is damaged or cut short ({reason}). Copy it again, or save the analysis anew."
)
NEWER_ANALYSIS = Problem(
    "{name} was saved by a newer clusterdeck, in version {version} of the format. Upgrade to "
    "open it."
)
TOO_LARGE_ANALYSIS = Problem(
    "{name} unpacks to {size:,} bytes, and the limit is {limit:,}. Save it without the rows, or "
    "from a sample of them."
)

DATA = "data"
MOST_MANIFEST_BYTES = 2**27


def write(out: IO[bytes], record: Record, data: bytes | None) -> None:
    """The same analysis gives the same bytes. The browser knows it by its first member."""
    arrays: dict[str, Array] = {}
    manifest = json.dumps(record.model_dump(context=arrays), allow_nan=False).encode()
    size = len(manifest) + len(data or b"") + sum(each.nbytes + 256 for each in arrays.values())
    _check_sizes("The analysis", len(manifest), size)
    with zipfile.ZipFile(out, "w") as archive:

        def add(name: str, content: bytes | memoryview, packed: bool = True) -> None:
            how = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, how, compresslevel=1)

        add(MANIFEST, manifest)
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            # Measurements hardly shrink.
            add(name, buffer.getbuffer(), packed=array.dtype.kind != "f")
        if data is not None:
            add(DATA, data)


def read(raw: bytes, name: str) -> tuple[Record, bytes | None]:
    """The record, and the data if it is included."""
    if not raw.startswith(archives.ZIP):
        raise NOT_AN_ANALYSIS.error(name=name)
    try:
        return _read(archives.opened_zip(raw), name)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or MANIFEST
        reason = f"at {place:.80}: {first['msg'].removeprefix('Value error, '):.200}"
        raise DAMAGED_ANALYSIS.error(name=name, reason=reason) from error
    except (ValueError, RecursionError) as error:
        if getattr(error, "problem", None) in (NOT_AN_ANALYSIS, NEWER_ANALYSIS, TOO_LARGE_ANALYSIS):
            raise
        cause = error.__cause__ if isinstance(error, InputError) and error.__cause__ else error
        raise DAMAGED_ANALYSIS.error(name=name, reason=str(cause)[:200].rstrip(".")) from error


def _read(archive: zipfile.ZipFile, name: str) -> tuple[Record, bytes | None]:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if MANIFEST not in sizes:
        raise NOT_AN_ANALYSIS.error(name=name)
    _check_sizes(name, sizes[MANIFEST], sum(sizes.values()))

    def take(member: object) -> bytes:
        # Each only once, so that the sizes bound the memory.
        if not isinstance(member, str) or sizes.pop(member, None) is None:
            raise ValueError("a part of the file is missing")
        return archives.member_bytes(archive, member)

    manifest: Any = json.loads(take(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise NOT_AN_ANALYSIS.error(name=name)
    if type(version := manifest.get("version")) is int and version > VERSION:
        raise NEWER_ANALYSIS.error(name=name, version=version)
    record = Record.model_validate(manifest, context=lambda member: npy_array(take(member)))
    return record, take(DATA) if DATA in sizes else None


def _check_sizes(name: str, manifest: int, whole: int) -> None:
    for size, limit in (manifest, MOST_MANIFEST_BYTES), (whole, limits.MAX_BYTES):
        if size > limit:
            raise TOO_LARGE_ANALYSIS.error(name=name, size=size, limit=limit)
