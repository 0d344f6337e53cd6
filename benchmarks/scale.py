"""Every clustering method at its defaults on 100,000 rows, as a fresh command with all scores."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from benchmarks.command import command
from benchmarks.timing import Row
from clusterdeck.engine import registry
from clusterdeck.engine.warm import warm

ROWS = 100_000
GROUPS = 5


def measure() -> Iterator[Row]:
    warm()
    with tempfile.TemporaryDirectory() as folder:
        for title, table in _tables():
            path = Path(folder, "table.parquet")
            table.to_parquet(path)
            for method in registry.names("clusters"):
                seconds, peak, printed = command("run", method, str(path), "--json")
                scores = json.loads(printed)["scores"]
                found = f"clusters: {scores['clusters']}, ARI {scores['adjusted_rand']:.2f}"
                yield Row(
                    f"{method}, {title}",
                    seconds,
                    target="2 GB",
                    quality=f"peak {peak:,} MB; {found}",
                )


def _tables() -> Iterator[tuple[str, pd.DataFrame]]:
    values, groups = make_blobs(ROWS, 10, centers=GROUPS, cluster_std=2, random_state=11)
    numbers = pd.DataFrame(values).add_prefix("x").assign(label=groups)
    yield "10 numbers", numbers
    random = np.random.default_rng(11)
    # Each group has a usual level in each category, which seven in ten of its rows take.
    usual = random.integers(4, size=(GROUPS, 6))[groups]
    codes = np.where(random.random(usual.shape) < 0.7, usual, random.integers(4, size=usual.shape))
    levels = pd.DataFrame(np.array(["north", "east", "south", "west"])[codes]).add_prefix("c")
    yield "4 numbers and 6 categories", levels.join(numbers.iloc[:, 6:])
