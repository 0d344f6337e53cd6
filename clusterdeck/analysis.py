"""The Python door to what is handed over: saved analyses, rows, scripts and reports."""

import os
from typing import Any

import pandas as pd

from clusterdeck.engine import analysis
from clusterdeck.engine.analysis.analysis import NO_CLUSTERING
from clusterdeck.engine.export.bundle import Bundle
from clusterdeck.engine.export.files import write_table
from clusterdeck.engine.export.rows import full_rows
from clusterdeck.engine.export.script import script
from clusterdeck.engine.export.tables import table_of
from clusterdeck.engine.features.own_columns import led_by
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import Result
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.jobs import Job

__all__ = ["Analysis", "open_analysis", "write"]

NOT_A_TABLE = Problem("write takes a DataFrame, or something with to_frame, not a {type}.")

Place = str | os.PathLike[str]


class Analysis(analysis.Analysis):
    """An opened analysis is computed again first. `data` is for when it cannot be found."""

    _given: tuple[Any, ...] = ()

    def __init__(self, *results: Any, **options: Any) -> None:
        super().__init__(*results, **options)
        self._given = results

    def rows(self, source_rows: bool = False, *, data: object = None) -> pd.DataFrame:
        """The user's rows with cluster, name, confidence, distances and map coordinates.

        With `source_rows`, the file's own lines, such as the till lines behind customers.
        """
        bundle = self.bundle(data)
        if bundle.segments is None:
            raise NO_CLUSTERING.error(held=self._held)
        return full_rows(bundle.segments, bundle.map, source_rows)

    def script(self, path: Place | None = None, *, data: object = None) -> str:
        """Python code that computes the results again. With `path`, it is also written there."""
        text = script(self.bundle(data))
        if path is not None:
            self._write_text(path, "script", text)
        return text

    def report(self, path: Place, rows: bool = False, *, data: object = None) -> None:
        """Write one HTML file that opens offline. Only with `rows` does it show single rows."""
        from clusterdeck.pages.handing.report import report  # Deferred: it imports Dash.

        self._write_text(path, "report", report(self.bundle(data), rows))

    def bundle(self, data: object = None) -> Bundle:
        if self._given:
            return Bundle.of(self._dataset, self.segments, self._given)
        from clusterdeck.pages.analysis.replaying import replayed_bundle  # Deferred likewise.

        return replayed_bundle(Job(), self, self.data(data))

    def _write_text(self, path: Place, what: str, text: str) -> None:
        with self._written(path, what) as out:
            out.write(text.encode())


def open_analysis(path: Place) -> Analysis:
    """Read a file that `Analysis.save`, `--save` or the Segments page wrote."""
    return Analysis.open(path)


def write(table: Any, path: Place) -> None:
    """Write a DataFrame, a result or a shortlist as .csv, .xlsx or .parquet.

    An index that has a name, or that does not hold whole numbers, is written as the first columns.
    """
    if isinstance(table, Result | Shortlist):
        table = table_of(table)
    elif hasattr(table, "to_frame"):
        table = table.to_frame()
    elif not isinstance(table, pd.DataFrame):
        raise NOT_A_TABLE.error(type=type(table).__name__)
    write_table(_with_index(table) if isinstance(table, pd.DataFrame) else table, path)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.index.name is None and frame.index.dtype.kind in "iu":
        return frame
    named = {
        f"index{at or ''}" if name is None else str(name): frame.index.get_level_values(at)
        for at, name in enumerate(frame.index.names)
    }
    return led_by(named, frame.reset_index(drop=True))
