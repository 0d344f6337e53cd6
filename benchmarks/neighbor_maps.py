"""The data and the quality figures that the t-SNE and UMAP suites share."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import scale

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.running.jobs import Job
from tests.builders import features


def mnist() -> tuple[Matrix, Array]:
    table = pd.read_csv(SHARED_DATA / "tables/mnist_5k.csv.gz")
    pixels = table.drop(columns="digit") / 255
    return PCA(50, random_state=0).fit_transform(pixels), table["digit"].to_numpy()


def diamonds() -> Matrix:
    table = pd.read_csv(SHARED_DATA / "tables/diamonds.csv.gz").select_dtypes("number")
    return scale(table.sample(20_000, random_state=0))


def recall(points: Matrix, coordinates: Matrix) -> float:
    """Over all rows and by scikit-learn's search, so that no side is judged by its own code."""
    true, shown = (
        NearestNeighbors(n_neighbors=10).fit(values).kneighbors(return_distance=False)
        for values in (points, coordinates)
    )
    return float(np.sum(true[:, :, None] == shown[:, None]) / true.size)


def placing(method: Any, pixels: Matrix, digits: Array) -> Row:
    new, known = np.split(np.random.default_rng(0).permutation(len(pixels)), [1000])
    job, data = Job(), features(pixels[known])
    params = method.resolve(method.context(job, data, {}))
    judge = KNeighborsClassifier(1).fit(method.solve(job, data, params).coordinates, digits[known])
    seconds, placed = timed(lambda: method.place(job, data, params, pixels[new]), repeats=2)
    own = np.mean(judge.predict(None) == digits[known])
    quality = (
        f"the nearest point has the same digit for {judge.score(placed, digits[new]):.1%}; "
        f"for {own:.1%} of the map's own"
    )
    work = f"{method.title}, 1,000 MNIST rows placed among {len(known):,}"
    return Row(work, seconds, quality=quality)
