"""How often the verdict finds clusters that are not there, and whether it finds those that are.

The thresholds were set on `TUNED`, and on generated data other than the seeds from 5,000 on.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from sklearn.datasets import make_blobs, make_moons

import clusterdeck as cd
from benchmarks.clouds import SMOOTH, STEPPED, Cloud, clouds
from benchmarks.timing import SHARED_DATA, Row, timed

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
# File, method and parameters.
TUNED = (
    ("shapes/s1.csv", "kmeans", {"k": 15}),
    ("shapes/r15.csv", "kmeans", {"k": 15}),
    ("shapes/hepta.csv", "kmeans", {"k": 7}),
    ("tables/penguins.csv", "kmeans", {"k": 3}),
    ("shapes/a3.csv", "kmeans", {"k": 50}),
    ("shapes/aggregation.csv", "spectral", {"k": 7}),
    ("shapes/chainlink.csv", "dbscan", {}),
    ("shapes/chameleon_t4_8k.csv", "dbscan", {}),
    ("shapes/hdbscan.csv", "hdbscan", {}),
    ("shapes/jain.csv", "spectral", {"k": 2}),
    ("shapes/lsun.csv", "gmm", {"k": 3}),
    ("shapes/spiral.csv", "hierarchical", {"k": 3, "linkage": "single"}),
    ("tables/iris.csv", "kmeans", {"k": 3}),
)
UNSEEN = (
    ("shapes/birch1.csv.gz", "kmeans", {"k": 100}),
    ("shapes/engytime.csv", "gmm", {"k": 2}),
    ("tables/faithful.csv", "kmeans", {"k": 2}),
)


def tally(work: str, levels: Iterable[str], target: str) -> Row:
    seconds, counts = timed(partial(Counter, levels))
    said = ", ".join(f"{counts[level]} {level}" for level in ("none", "weak", "strong"))
    return Row(f"{work}: {counts.total()} data sets", seconds, target=target, quality=said)


def levels(tried: Iterable[Cloud]) -> Iterator[str]:
    return (cd.load(each.table).verdict(each.method, **each.params).level for each in tried)


def blob_levels(seeds: range) -> Iterator[str]:
    for seed in seeds:
        rows, width, k = (100, 500, 2000)[seed % 3], (5, 10, 20, 100)[seed % 4], 2 + seed % 5
        points = make_blobs(rows, width, centers=k, random_state=seed)[0]
        yield cd.load(points).verdict("kmeans", k=k).level


def moon_levels(seeds: range) -> Iterator[str]:
    for seed in seeds:
        points = make_moons((300, 1000, 3000)[seed % 3], noise=0.06, random_state=seed)[0]
        yield cd.load(points).verdict("dbscan").level


def measure() -> Iterator[Row]:
    target = "none ≥ 95%, no strong"
    yield tally("no clusters, tuning seeds", levels(clouds(SMOOTH, range(50), 1000)), target)
    yield tally("no clusters, unseen seeds", levels(clouds(SMOOTH, range(5000, 5120))), target)
    stepped = levels(clouds(STEPPED, range(5000, 5040)))
    yield tally("no clusters: scores, counts and categories, unseen seeds", stepped, target)
    yield tally("blobs, unseen seeds", blob_levels(range(5000, 5020)), "strong")
    yield tally("moons with DBSCAN, unseen seeds", moon_levels(range(5000, 5012)), "strong")
    for part, files in {"tuning": TUNED, "unseen": UNSEEN}.items():
        for name, method, params in files if SHARED_DATA.is_dir() else ():
            data = cd.load(SHARED_DATA / name, columns=MEASUREMENTS if "penguins" in name else None)
            seconds, found = timed(partial(data.verdict, method, **params))
            settings = "".join(f", {key} = {value}" for key, value in params.items())
            yield Row(f"{name} ({part}), {method}{settings}", seconds, quality=found.title)
