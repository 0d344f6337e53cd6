"""Rows as CSV that a spreadsheet will not run."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# What a spreadsheet takes for a formula. A signed number or a lone sign is harmless.
_FORMULA = r"^[\s\pZ\pC]*[=+\-@]"
_HARMLESS = r"^\s*[+\-][\d.,\s]*([eE][+\-]?\d+)?%?$"
# Where the list separator is a semicolon or a tab, a spreadsheet would start a new cell there.
_NEEDS_QUOTES = '[",;\t\r\n]'


def csv_text(chunks: Iterable[pd.DataFrame]) -> Iterator[str]:
    for at, frame in enumerate(chunks):
        if not at:
            yield (
                ",".join(_quoted(pa.array(map(str, frame.columns), pa.string())).to_pylist())
                + "\r\n"
            )
        if frame.size:
            columns = [_cells(cells).fill_null("") for _, cells in frame.items()]
            lines = pc.binary_join_element_wise(*columns, ",")
            # A reader skips an empty line.
            yield "\r\n".join([*pc.if_else(pc.equal(lines, ""), '""', lines).to_pylist(), ""])


def _cells(cells: "pd.Series[Any]") -> Any:
    if cells.dtype.kind not in "iuf":
        return _quoted(pa.array(cells.astype("str")).cast(pa.string()))
    text = pa.array(cells).cast(pa.string())
    # Whole numbers are floats only because of their gaps.
    if cells.dtype.kind != "f" or (text.null_count and not (cells.dropna() % 1).any()):
        return text
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
    return pc.if_else(is_whole, pc.binary_join_element_wise(text, ".0", ""), text)


def _quoted(text: Any) -> Any:
    """An apostrophe in front makes a spreadsheet show a would-be formula as text."""
    if pc.any(risky := pc.match_substring_regex(text, _FORMULA)).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    if pc.any(special := pc.match_substring_regex(text, _NEEDS_QUOTES)).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(special, quoted, text)
    return text
