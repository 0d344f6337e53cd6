"""From a file to loaded data, against reading the same file and nothing more."""

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import clusterdeck as cd
from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.dataset import load, read
from clusterdeck.engine.recipe import Recipe

_ROWS = 1_000_000
_COLUMNS = {
    "decimals": lambda random, rows: random.normal(size=rows).round(6),
    "whole numbers": lambda random, rows: random.integers(10_000, size=rows),
    "categories": lambda random, rows: random.choice(["north", "south", "east", "west"], rows),
    "17-digit decimals": lambda random, rows: random.normal(size=rows),
}
_MIXED = ("decimals", "whole numbers", "categories")
# The first, smaller file loads the libraries and the compiled code.
_PEAK = """
import pathlib, sys
import clusterdeck as cd
from benchmarks.timing import peak_megabytes

cd.load(sys.argv[1])
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = peak_megabytes()
cd.load(sys.argv[2])
print(peak_megabytes() - before)
"""


def _frame(rows: int, sorts: tuple[str, ...]) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame({f"v{n}": _COLUMNS[sorts[n % len(sorts)]](random, rows) for n in range(10)})


def _csv(path: Path, frame: pd.DataFrame) -> Path:
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path, options)
    return path


def _table(
    work: str, path: Path, frame: pd.DataFrame, peer: Callable[[Path], object], target: str = ""
) -> Row:
    cells = read(path).frame
    equal = sum(int((cells[name] == frame[name]).sum()) for name in frame) / frame.size
    peer_seconds, seconds = (timed(partial(each, path), 3)[0] for each in (peer, cd.load))
    name = f"pandas.{getattr(peer, 'func', peer).__name__}"
    work = f"{work}, {len(frame):,} × {frame.shape[1]}"
    return Row(work, seconds, name, peer_seconds, target, f"{equal:.2%} of cells exact")


def _growth(folder: Path) -> Iterator[Row]:
    first = _csv(folder / "first.csv", _frame(_ROWS // 20, ("decimals",)))
    for rows in (_ROWS // 10, _ROWS):
        path = _csv(folder / "table.csv", _frame(rows, ("decimals",)))
        seconds, data = timed(partial(cd.load, path), 5)
        quality = f"{len(data):,} rows"
        if sys.platform == "linux":
            peak = float(subprocess.check_output([sys.executable, "-c", _PEAK, first, path]))
            quality = f"peak of {peak:,.0f} MB for a file of {path.stat().st_size / 1e6:,.0f} MB"
        yield Row(f"Growth: CSV of {rows:,} × 10", seconds, target="linear", quality=quality)


def _tables(folder: Path) -> Iterator[Row]:
    path = folder / "table"
    small = _frame(150, _MIXED)
    yield _table("CSV, mixed", _csv(path, small), small, pd.read_csv)
    for sorts in (("decimals",), ("17-digit decimals",), ("whole numbers",), _MIXED):
        frame = _frame(_ROWS, sorts)
        work = f"CSV of {sorts[0]}" if len(sorts) == 1 else "CSV, mixed"
        yield _table(work, _csv(path, frame), frame, pd.read_csv, "≥ 0.67x")
    frame.to_parquet(path)
    yield _table("Parquet, mixed", path, frame, pd.read_parquet)
    frame = frame[:100_000]
    frame.to_json(path, orient="records", lines=True)
    yield _table("JSON Lines, mixed", path, frame, partial(pd.read_json, lines=True))
    frame, path = frame[:20_000], path.with_suffix(".xlsx")
    frame.to_excel(path, index=False)
    yield _table("Excel, mixed", path, frame, partial(pd.read_excel, engine="calamine"))


def _lists(path: Path, separator: str | None = None) -> Row:
    def split() -> list[list[str]]:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            return [line.strip().split(separator) for line in file]

    def packed():
        data = load(path, Recipe())
        return data.take(data.offers[0])

    peer_seconds, lines = timed(split, 3)
    seconds, lists = timed(packed, 3)
    ends = {"-1", "-2"}
    count = sum(
        sum(w not in ends for w in line) if "-2" in line else len(set(line)) for line in lines
    )
    quality = f"{len(lists.items):,} of {count:,} items"
    return Row(f"{path.name} to packed arrays", seconds, "str.split", peer_seconds, "", quality)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _tables(Path(folder))
        yield from _growth(Path(folder))
    yield _lists(SHARED_DATA / "baskets/groceries.csv", ",")
    for name in (
        "baskets/retail.dat.gz",
        "baskets/chess.dat",
        "baskets/bms1.dat",
        "sequences/bike.spmf.txt",
    ):
        yield _lists(SHARED_DATA / name)
