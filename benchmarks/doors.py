"""Each method from file to result at its defaults: in Python, and as a fresh command."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import clusterdeck as cd
from benchmarks.command import command
from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine import registry
from clusterdeck.engine.warm import warm

TABLES = "tables/faithful.csv", "tables/diamonds.csv.gz"
INPUTS = {
    **dict.fromkeys(registry.names("clusters") + registry.names("maps"), TABLES),
    "rules": ("baskets/titanic.csv", "baskets/online_retail.csv.gz"),
    "sequences": ("sequences/sepsis_events.csv.gz", "sequences/bms1.spmf.txt"),
}


def measure() -> Iterator[Row]:
    warm()
    yield _command("--help", "--help")
    with tempfile.TemporaryDirectory() as folder:
        million = Path(folder, "1,000,000 x 10.parquet")
        random = np.random.default_rng(0)
        values = random.normal(size=(10**6, 10)) + 3 * random.normal(size=(8, 10)).repeat(
            125_000, 0
        )
        pd.DataFrame(values).add_prefix("x").to_parquet(million)
        for method, files in INPUTS.items():
            paths = [SHARED_DATA / file for file in files]
            _run(method, paths[0])
            for path in paths + ([million] if method in ("kmeans", "pca") else []):
                work = f"{method}, {path.name}"
                yield Row(f"Python, {work}", timed(partial(_run, method, path))[0])
                yield _command(work, "run", method, str(path), "--json")


def _run(method: str, path: Path) -> object:
    return cd.load(path).run(method)


def _command(work: str, *arguments: str) -> Row:
    seconds, peak, _ = command(*arguments)
    return Row(f"command, {work}", seconds, quality=f"peak {peak:,} MB")
