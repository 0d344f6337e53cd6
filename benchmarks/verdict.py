"""The time from a result to its verdict, for every method."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import clusterdeck as cd
from benchmarks.timing import Row, timed
from clusterdeck.engine import registry

GROUPS = 6
TARGETS = {10_000: 3, 100_000: 10}
WITH_CATEGORIES = ("kprototypes", "kmodes", "latent_class")


def table(method: str, rows: int, width: int) -> Any:
    points, groups = make_blobs(rows, width, centers=GROUPS, cluster_std=1.5, random_state=3)
    if method not in WITH_CATEGORIES:
        return points
    random = np.random.default_rng(0)
    typical = random.integers(4, size=(GROUPS, width))[groups]
    codes = np.where(
        random.random(typical.shape) < 0.1, random.integers(4, size=typical.shape), typical
    )
    levels = pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("c")
    return levels.join(pd.DataFrame(points).add_prefix("x")) if method == "kprototypes" else levels


def judged(method: str, rows: int, width: int) -> Row:
    data = cd.load(table(method, rows, width))
    result = data.run(method, **{"k": GROUPS} if "k" in registry.find(method).params else {})
    seconds, found = timed(partial(data.verdict, result))
    work, target = f"verdict on {method}, {rows:,} × {width}", f"≤ {TARGETS.get(rows)} s"
    return Row(work, seconds, target=target, quality=f"{GROUPS} planted groups: {found.title}")


def measure() -> Iterator[Row]:
    for method in registry.names("clusters"):
        judged(method, 300, 10)
        for rows in TARGETS:
            yield judged(method, rows, 10)
