"""Writing labelled rows against pandas' writers, and the time of the full rows and the report."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import clusterdeck as cd
from benchmarks.timing import Row, timed

# The format, its rows, pandas' writer, and a reader.
CASES = (
    ("csv", 300_000, pd.DataFrame.to_csv, partial(pd.read_csv, float_precision="round_trip")),
    ("xlsx", 20_000, pd.DataFrame.to_excel, partial(pd.read_excel, engine="calamine")),
    ("parquet", 300_000, pd.DataFrame.to_parquet, pd.read_parquet),
)


def customers(rows: int) -> pd.DataFrame:
    values, groups = make_blobs(rows, 8, centers=5, random_state=0)[:2]
    frame = pd.DataFrame(values.round(4)).add_prefix("x")
    frame.insert(0, "id", [f"C{row:07}" for row in range(rows)])
    return frame.assign(plan=np.take(["basic", "plus", "family, large"], groups % 3))


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for suffix, rows, peer, read in CASES:
            frame, path = customers(rows), Path(folder, f"rows.{suffix}")
            cd.write(frame[:10], path)
            peer_seconds, _ = timed(partial(peer, frame, path, index=False))
            seconds, _ = timed(partial(cd.write, frame, path))
            quality = f"{(read(path) == frame).mean(axis=None):.2%} of cells read back equal"
            work = f"write {rows:,} × {frame.shape[1]} as {suffix}"
            yield Row(work, seconds, f"pandas {peer.__name__}", peer_seconds, quality=quality)

        report = Path(folder, "report.html")
        cd.Analysis(cd.load(customers(500)).run("kmeans", k=5)).report(report)
        for rows in 10_000, 100_000:
            analysis = cd.Analysis(cd.load(customers(rows)).run("kmeans", k=5))
            seconds, _ = timed(partial(analysis.report, report))
            size = f"{report.stat().st_size / 1000:.0f} kB"
            yield Row(f"report with its verdict, {rows:,} rows", seconds, quality=size)
