"""From a file to what a method takes, against reading the same file and nothing more."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.dataset import load
from clusterdeck.engine.recipe import Recipe


def _table(path: Path, repeats: int, target: str = "") -> Row:
    peer_seconds, frame = timed(lambda: pd.read_csv(path), repeats)
    seconds, features = timed(lambda: load(path, Recipe()).take("features"), repeats)
    restored = features.values * features.factor + features.offset
    error = np.abs(restored - frame[list(features.names)].to_numpy()).max()
    work = f"CSV of {len(frame):,} × {frame.shape[1]} to scaled features"
    return Row(work, seconds, "pandas.read_csv", peer_seconds, target, f"cells within {error:.0e}")


def _lists(path: Path) -> Row:
    def split() -> list[list[str]]:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            return [line.split() for line in file]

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
        for rows, repeats in ((150, 10), (100_000, 3), (1_000_000, 2)):
            path = Path(folder) / f"{rows}.csv"
            values = np.random.default_rng(0).normal(size=(rows, 10))
            np.savetxt(path, values, "%.6f", ",", header=",".join("abcdefghij"), comments="")
            yield _table(path, repeats, "≥ 0.67x" if rows == 1_000_000 else "")
    for name in (
        "baskets/retail.dat.gz",
        "baskets/chess.dat",
        "baskets/bms1.dat",
        "sequences/bike.spmf.txt",
    ):
        yield _lists(SHARED_DATA / name)
