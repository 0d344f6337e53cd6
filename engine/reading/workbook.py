"""Excel and OpenDocument workbooks. A sheet becomes tab-separated text, and is read as such."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.archives import may_have_merged_cells
from clusterdeck.engine.reading.parts import named_part, read_part
from clusterdeck.engine.reading.sample import SHEET
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.text import read_text
from clusterdeck.engine.reading.unpack import stream_bytes
from clusterdeck.engine.recipe.reading import DECIMAL_MARKS, Reading

BAD_WORKBOOK = Problem(
    "The workbook cannot be read ({reason}): it is damaged, locked with a password or too large. "
    "Save the sheet as CSV."
)
SHEET_TOO_LARGE = Problem(
    "The sheet spans too many cells to be read, as when a stray cell lies far from the table, or "
    "it is damaged. Copy the table to a new workbook, or save it as CSV."
)
EMPTY_SHEET = Problem("The sheet is empty. Check that the export finished.")

OLD_EXCEL = b"\xd0\xcf\x11\xe0"

_JOINED = re.compile(rb"\s*+[^,;\n]*+([,;])\S.*+\n.*\1").match
_MOST_SEARCHED = 2**27
_SCRIPT = Path(__file__).with_name("workbook_process.py")


def read_workbook(
    key: str, name: str, raw: bytes, archive: ZipFile | None, kind: str | None, how: Reading
) -> Table:
    """`archive` is `raw` opened, unless that is an old Excel file."""
    about, data = _sheet_text(raw, archive, how.sheet, how)
    if "name" not in about:
        sheet = named_part(how.sheet or "", about["names"], "sheet")
        about, data = _sheet_text(raw, archive, sheet, how)

    def read_sheet() -> Table:
        if not data.strip():
            raise EMPTY_SHEET.error()
        # A CSV file that Excel opened in another language has whole lines in its first column.
        if about["shape"][1] == 1 and (how.separator or _JOINED(data)):
            return read_text(key, name, data.replace(b"\v", b" "), kind, how)
        table = read_text(key, name, data, kind, how, SHEET)
        return replace(table, guesses=tuple(g for g in table.guesses if g.setting != "separator"))

    return read_part(read_sheet, about["name"], about["names"], "sheet", how.sheet)


def _sheet_text(
    raw: bytes, archive: ZipFile | None, sheet: str | None, how: Reading
) -> tuple[dict[str, Any], bytes]:
    size = sum(member.file_size for member in archive.infolist()) if archive else len(raw)
    limits.check_bytes(size, "unpacks to")
    # Several times what a full sheet of this size takes.
    memory, seconds = 2**30 + 16 * size, 10 + size // 2**20
    mark = DECIMAL_MARKS[how.decimal or "point"]
    pipe = subprocess.PIPE
    # Without -P, the script's neighbours would hide modules of the standard library.
    command = [sys.executable, "-P", str(_SCRIPT)]
    with (
        suppress(BrokenPipeError),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process,
    ):
        assert process.stdin
        assert process.stdout
        try:
            # While the process starts. A long search would take more memory than it is worth.
            merged = not archive or size > _MOST_SEARCHED or may_have_merged_cells(archive)
            request = json.dumps([sheet, mark, merged, memory, seconds])
            process.stdin.writelines([request.encode(), b"\n", raw])
            process.stdin.close()
            about = json.loads(process.stdout.readline() or "{}")
            if "Cell limit" in about.get("error", ""):
                raise SHEET_TOO_LARGE.error()
            if "error" in about:
                raise BAD_WORKBOOK.error(reason=about["error"] or "out of memory")
            limits.check_shape(*about.get("shape", [0]))
            data = stream_bytes(process.stdout, "unpacks to")
            if not process.wait():
                return about, data
        finally:
            process.kill()
    raise SHEET_TOO_LARGE.error()
