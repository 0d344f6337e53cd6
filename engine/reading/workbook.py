"""Excel and OpenDocument workbooks. A sheet becomes tab-separated text, and is read as such."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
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
_SCRIPT = Path(__file__).with_name("workbook_process.py")


def read_workbook(
    key: str, name: str, raw: bytes, unpacked_size: int, kind: str | None, how: Reading
) -> Table:
    limits.check_bytes(unpacked_size, "unpacks to")
    about, data = _sheet_text(raw, unpacked_size, how.sheet, how)
    if "name" not in about:
        sheet = named_part(how.sheet or "", about["names"], "sheet")
        about, data = _sheet_text(raw, unpacked_size, sheet, how)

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
    raw: bytes, size: int, sheet: str | None, how: Reading
) -> tuple[dict[str, Any], bytes]:
    # Several times what a full sheet of this size takes.
    memory, seconds = 2**30 + 16 * size, 10 + size // 2**20
    request = json.dumps([sheet, DECIMAL_MARKS[how.decimal or "point"], memory, seconds])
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
