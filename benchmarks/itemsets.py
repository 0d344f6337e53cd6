"""Itemsets and rules, from the file to their number, against pyfim's faster algorithm."""

import gzip
import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fim
import numpy as np

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.dataset import load
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.registry import find

# File, minsup and, for rules, minconf.
PUBLIC = (
    ("chess.dat", 0.6, None),
    ("chess.dat", 0.5, None),
    ("retail.dat.gz", 0.001, None),
    ("retail.dat.gz", 0.0005, None),
    ("bms1.dat", 0.001, None),
    ("bms1.dat", 0.0006, None),
    ("groceries.csv", 0.001, None),
    ("chess.dat", 0.7, 0.9),
    ("retail.dat.gz", 0.0005, 0.5),
    ("groceries.csv", 0.001, 0.5),
)
# Baskets, items, planted sets a basket, and minsup.
GENERATED = ((100_000, 1000, 3, 0.0005), (50_000, 300, 8, 0.004), (20_000, 60, 8, 0.02))


def write_baskets(path: Path, baskets: int, items: int, sets_each: int) -> None:
    """Each basket is a few planted sets, with a quarter of their items lost."""
    random = np.random.default_rng(0)
    planted = random.integers(items, size=(2 * items, 5))
    weights = random.exponential(size=len(planted))
    chosen = random.choice(len(planted), (baskets, sets_each), p=weights / weights.sum())
    drawn = planted[chosen].reshape(baskets, -1)
    kept = random.random(drawn.shape) < 0.75
    kept[:, 0] = True
    lines = (
        " ".join(map(str, np.unique(row[keep]))) for row, keep in zip(drawn, kept, strict=True)
    )
    path.write_text("\n".join(lines) + "\n")


def ours(path: Path, minsup: float, minconf: float | None) -> int:
    baskets = load(path, Recipe(kind="baskets")).take("baskets")
    if minconf is None:
        return len(find("itemsets").run(Job(), baskets, minsup=minsup))
    return len(find("rules").run(Job(), baskets, minsup=minsup, minconf=minconf))


def pyfim(algorithm: str, path: Path, minsup: float, minconf: float | None) -> int:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        separator = "," if path.suffix == ".csv" else None
        baskets = [line.rstrip("\n").split(separator) for line in file]
    mine = partial(getattr(fim, algorithm), baskets, supp=-math.ceil(minsup * len(baskets) - 1e-9))
    if minconf is None:
        return len(mine())
    # Mode "o" takes a rule's support from both its sides, as everyone else does.
    return len(mine(target="r", conf=100 * minconf - 1e-9, zmin=2, zmax=10, mode="o"))


def compare(path: Path, minsup: float, minconf: float | None) -> Row:
    setting = path, minsup, minconf
    ours(*setting)
    seconds, count = timed(partial(ours, *setting), 5)
    peers = {name: timed(partial(pyfim, name, *setting), 2) for name in ("eclat", "fpgrowth")}
    best = min(peers, key=peers.__getitem__)
    peer_seconds, peer_count = peers[best]
    what = "itemsets" if minconf is None else f"rules at confidence {minconf}"
    work = f"{what}, {path.name} at {minsup}"
    quality = f"{count:,} found, pyfim {peer_count:,}"
    return Row(work, seconds, f"pyfim {best}", peer_seconds, "2x", quality)


def measure() -> Iterator[Row]:
    for name, minsup, minconf in PUBLIC:
        yield compare(SHARED_DATA / "baskets" / name, minsup, minconf)
    with tempfile.TemporaryDirectory() as folder:
        for baskets, items, sets_each, minsup in GENERATED:
            path = Path(folder) / f"generated-{baskets}x{items}.dat"
            write_baskets(path, baskets, items, sets_each)
            yield compare(path, minsup, None)
    seconds, count = timed(partial(ours, SHARED_DATA / "baskets" / "chess.dat", 0.0001, None))
    yield Row("itemsets, chess.dat at 0.0001", seconds, target="10 s", quality=f"cut at {count:,}")
