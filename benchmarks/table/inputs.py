"""Seeded files of each kind, of a make that no other suite and no test uses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1_000, 100_000, 1_000_000
SHAPES = "narrow", "wide"
GROUPS = 6
_LATENT = 8
Random = np.random.Generator


@dataclass(frozen=True)
class Input:
    kind: str
    rows: int
    # "narrow" or "wide".
    shape: str

    @property
    def width(self) -> int:
        """Columns, or distinct items, events or labels."""
        return _KINDS[self.kind][1 + (self.shape == "wide")]

    def path(self, folder: Path) -> Path:
        path = folder / f"{self.kind}-{self.rows}-{self.shape}.parquet"
        if not path.exists():
            random = np.random.default_rng([2027, self.rows, self.width])
            _KINDS[self.kind][0](random, self.rows, self.width).to_parquet(path)
        return path


def _numbers(random: Random, rows: int, width: int) -> pd.DataFrame:
    """Unequal, tilted groups with heavy tails, near a subspace as measurements usually are."""
    depth = min(width, _LATENT)
    groups = random.choice(GROUPS, rows, p=random.dirichlet([3] * GROUPS))
    latent = random.standard_t(6, (rows, depth)).astype(np.float32)
    for group in range(GROUPS):
        tilt = np.linalg.qr(random.normal(size=(depth, depth)))[0] * random.uniform(0.3, 1, depth)
        latent[groups == group] = latent[groups == group] @ tilt.T + random.normal(0, 4, depth)
    values = latent @ random.normal(size=(depth, width)).astype(np.float32)
    values += 0.3 * random.standard_normal(values.shape, np.float32)
    return pd.DataFrame(values).add_prefix("x").assign(label=groups)


def _mixed(random: Random, rows: int, width: int) -> pd.DataFrame:
    """Half numbers, and half categories in which each group has a usual level."""
    table = _numbers(random, rows, width // 2)
    for at in range(width - width // 2):
        usual = random.integers(5, size=GROUPS)[table["label"]]
        codes = np.where(random.random(rows) < 0.6, usual, random.integers(5, size=rows))
        table[f"c{at}"] = pd.Categorical.from_codes(codes, ["ash", "elm", "fir", "oak", "yew"])
    return table


def _named(prefix: str, codes: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, [f"{prefix}{n}" for n in range(codes.max() + 1)])


def _popular(random: Random, kinds: int, size: int | tuple[int, int]) -> np.ndarray:
    shares = 1 / np.arange(3, kinds + 3)
    return random.choice(kinds, size, p=shares / shares.sum())


def _baskets(random: Random, rows: int, items: int) -> pd.DataFrame:
    """Till lines. Half of a basket's items come from one of a few recipes."""
    baskets = np.sort(random.integers(rows // 8, size=rows))
    recipes = _popular(random, items, (max(items // 10, 8), 6))
    recipe = _popular(random, len(recipes), rows // 8)[baskets]
    usual = recipes[recipe, random.integers(6, size=rows)]
    item = np.where(random.random(rows) < 0.5, usual, _popular(random, items, rows))
    return pd.DataFrame({"basket": baskets, "item": _named("item ", item)})


def _events(random: Random, rows: int, kinds: int) -> pd.DataFrame:
    """A log in which an event often has its usual successor."""
    cases, events = np.sort(random.integers(rows // 10, size=rows)), _popular(random, kinds, rows)
    follows = np.flatnonzero(random.random(rows - 1) < 0.4)
    events[follows + 1] = _popular(random, kinds, kinds)[events[follows]]
    seconds = 1.7e9 + random.exponential(20, rows).cumsum().round()
    times = pd.to_datetime(seconds, unit="s")
    return pd.DataFrame({"case": cases, "event": _named("page ", events), "time": times})


def _stream(random: Random, rows: int, kinds: int) -> pd.DataFrame:
    return _events(random, rows, kinds).drop(columns="case")


def _prices(random: Random, cells: int, series: int) -> pd.DataFrame:
    """As many prices in all as another input has rows."""
    days = max(cells // series, 50)
    sectors = random.normal(size=(days, GROUPS))[:, random.integers(GROUPS, size=series)]
    moves = 0.002 * (sectors + random.normal(size=(days, 1)) + random.normal(size=(days, series)))
    prices = pd.DataFrame(100 * np.exp(moves.cumsum(axis=0))).add_prefix("stock ")
    return prices.assign(date=pd.date_range("2020-01-01", periods=days, freq="h"))


def _graphs(random: Random, links: int, labels: int) -> pd.DataFrame:
    """Trees of 12 links."""
    count = links // 12
    graph, target = np.arange(count).repeat(12), np.tile(np.arange(1, 13), count)
    source = np.maximum(target - random.integers(1, 4, len(target)), 0)
    label = _popular(random, labels, (count, 13))
    ends = {"source_label": label[graph, source], "target_label": label[graph, target]}
    return pd.DataFrame({"graph": graph, "source": source, "target": target, **ends})


# What makes each kind, and its narrow and wide widths.
_KINDS: dict[str, tuple[Callable[[Random, int, int], pd.DataFrame], int, int]] = {
    "numbers": (_numbers, 3, 40),
    "mixed": (_mixed, 6, 30),
    "baskets": (_baskets, 60, 5000),
    "events": (_events, 15, 2000),
    "stream": (_stream, 15, 2000),
    "prices": (_prices, 20, 300),
    "graphs": (_graphs, 4, 40),
}
