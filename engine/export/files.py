"""One writer for every table. The file's suffix chooses the format."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from clusterdeck.engine.export.delimited import csv_text
from clusterdeck.engine.export.tables import Table, chunks_of
from clusterdeck.engine.export.workbook import write_workbook
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.table import unique_names
from clusterdeck.engine.writing import written

OTHER_FORMAT = Problem("A table cannot be written as {suffix}. Use .csv, .xlsx or .parquet.")

# A name with one of these promises something that would not be in the file.
_NOT_WRITTEN = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".tsv", ".feather", ".arrow", ".pq"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".png", ".jpg", ".jpeg", ".svg", ".pdf", ".html"),
)


@dataclass(frozen=True, slots=True)
class Format:
    media_type: str
    write: Callable[[Table, IO[bytes]], None]


def write_table(table: Table, path: str | os.PathLike[str]) -> None:
    """The file appears whole or not at all."""
    chosen = format_of(path)
    with written(path, "table") as out:
        chosen.write(table, out)


def format_of(path: str | os.PathLike[str]) -> Format:
    """A name that says nothing, such as `out.txt`, gets CSV."""
    if (suffix := Path(path).suffix.lower()) in _NOT_WRITTEN:
        raise OTHER_FORMAT.error(suffix=suffix)
    return FORMATS.get(suffix[1:], FORMATS["csv"])


def _write_csv(table: Table, out: IO[bytes]) -> None:
    out.writelines(text.encode() for text in csv_text(chunks_of(table)))


def _write_xlsx(table: Table, out: IO[bytes]) -> None:
    write_workbook(chunks_of(table), out)


def _write_parquet(table: Table, out: IO[bytes]) -> None:
    import pyarrow.parquet as pq  # Deferred to keep start-up fast.

    # A column's type must be found from all of its cells.
    frames: Iterable[pd.DataFrame] = [table] if isinstance(table, pd.DataFrame) else table
    parts = [
        pa.table([_column(cells) for _, cells in frame.items()], unique_names(frame.columns))
        for frame in frames
    ]
    pq.write_table(pa.concat_tables(parts, promote_options="permissive"), out)


def _column(cells: "pd.Series[Any]") -> Any:
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        return pa.array(cells.astype("str"))  # Cells of several types.


FORMATS = {
    "csv": Format("text/csv", _write_csv),
    "xlsx": Format(
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _write_xlsx
    ),
    "parquet": Format("application/vnd.apache.parquet", _write_parquet),
}
