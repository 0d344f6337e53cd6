"""Each method from file to result at its defaults: in Python, and as a fresh command."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import clusterdeck as cd
from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.warm import warm

TABLES = "tables/faithful.csv", "tables/diamonds.csv.gz"
INPUTS = {
    "kmeans": TABLES,
    "dbscan": TABLES,
    "meanshift": TABLES,
    "hierarchical": TABLES,
    "pca": TABLES,
    "tsne": TABLES,
    "umap": TABLES,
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
    # A child's peak memory starts at its parent's, so a small process stands in between.
    measuring = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measuring, sys.executable, "-m", "clusterdeck", *arguments]
    seconds, peak = timed(lambda: int(subprocess.check_output(command, cwd=os.sep)))
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Row(f"command, {work}", seconds, quality=f"peak {megabytes:,.0f} MB")
