"""k-modes and k-prototypes against the kmodes package, and latent classes against StepMix."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from kmodes.kmodes import KModes
from kmodes.kprototypes import KPrototypes
from sklearn.metrics import adjusted_rand_score
from stepmix import StepMix

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine import dataset, registry
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.categories.levels import parted
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job

K = 4
METHODS = "kmodes", "kprototypes", "latent_class"


def planted(rows: int, categories: int, numbers: int) -> tuple[Features, Indices]:
    random = np.random.default_rng(0)
    classes, shape = random.integers(K, size=rows), (rows, categories)
    modes = random.integers(4, size=(K, categories))[classes]
    codes = np.where(random.random(shape) < 0.5, random.integers(4, size=shape), modes)
    frame = pd.DataFrame(np.array(["ash", "elm", "fir", "oak"])[codes]).add_prefix("tree")
    for at in range(numbers):
        frame[f"size{at}"] = random.normal(size=K)[classes] + random.normal(size=rows)
    return dataset.load(frame, Recipe()).take("features"), classes


def ours(name: str, data: Features, score: str) -> tuple[float, float]:
    """The time for one k, and its score."""
    method = registry.find(name)

    def run() -> float:
        job = Job()
        params = method.resolve(method.context(job, data, {"k": K}))
        method.solve(job, data, params)
        return method.scores[score].compute(job, data, params)

    return timed(run, repeats=3)


def compare(name: str, data: Features) -> Iterator[Row]:
    size = f"k = {K}, {name}, {len(data):,} × {len(data.sources)}"
    codes = np.ascontiguousarray(parted(Job(), data, "all").codes)
    # One start each, where clusterdeck tries ten.
    seconds, cost = ours("kmodes", data, "cost")
    peer_seconds, peer = timed(lambda: KModes(K, n_init=1, random_state=0).fit(codes))
    quality = f"cost {cost / peer.cost_ - 1:+.2%}"
    yield Row(f"k-modes, {size}", seconds, "kmodes, one start", peer_seconds, "≥ 2x", quality)

    seconds, likelihood = ours("latent_class", data, "log_likelihood")
    model = StepMix(K, measurement="categorical", random_state=0, verbose=0, progress_bar=0)
    peer_seconds, _ = timed(lambda: model.fit(codes))
    quality = f"log-likelihood {likelihood - model.score(codes) * len(codes):+,.2f}"
    yield Row(
        f"Latent classes, {size}", seconds, "StepMix, one start", peer_seconds, "≥ 2x", quality
    )

    parts = parted(Job(), data, "flags")
    if len(parts.numbers):
        table = np.hstack([data.values[:, parts.numbers], parts.codes])
        levels = list(range(len(parts.numbers), table.shape[1]))
        seconds, cost = ours("kprototypes", data, "cost")
        prototypes = KPrototypes(K, gamma=0.5, n_init=1, random_state=0)
        peer_seconds, _ = timed(lambda: prototypes.fit(table, categorical=levels))
        work, quality = f"k-prototypes, {size}", f"cost {cost / prototypes.cost_ - 1:+.2%}"
        yield Row(work, seconds, "kmodes, one start", peer_seconds, "≥ 2x", quality)


def measure() -> Iterator[Row]:
    for name in METHODS:
        registry.find(name).run(Job(), planted(200, 3, 1)[0])
    yield from compare("planted", planted(20_000, 10, 4)[0])
    for path in "tables/telco_churn.csv", "baskets/income_survey.csv.gz":
        if (file := SHARED_DATA / path).exists():
            yield from compare(
                file.name.partition(".")[0], dataset.load(file, Recipe()).take("features")
            )

    data, classes = planted(100_000, 10, 4)
    for method in map(registry.find, METHODS):
        seconds, found = timed(lambda method=method: method.run(Job(), data))
        match = adjusted_rand_score(classes, found.labels)
        quality = f"finds {len(found.sizes)} of {K} classes, adjusted Rand {match:.2f}"
        yield Row(f"{method.title}, default k, 100,000 × 14", seconds, quality=quality)
