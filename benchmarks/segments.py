"""Profiles, names and rules for every group, against pandas and one tree of scikit-learn."""

from collections.abc import Iterator
from math import ceil, log2

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine import dataset, results
from clusterdeck.engine.arrays import Codes, Mask
from clusterdeck.engine.explanation.rules import held_out_split
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job

# The peer's tree is as much deeper than it takes to give each group a leaf.
SPARE_DEPTH = 2


def tables() -> Iterator[tuple[str, pd.DataFrame, int]]:
    def blobs(rows: int, columns: int, groups: int) -> pd.DataFrame:
        values = make_blobs(rows, columns, centers=groups, cluster_std=3, random_state=0)[0]
        return pd.DataFrame(values).add_prefix("x")

    yield "digits", pd.DataFrame(load_digits().data).add_prefix("x"), 10
    yield "blobs", blobs(100_000, 10, 8), 8
    yield "blobs", blobs(100_000, 10, 40), 40
    yield "blobs", blobs(20_000, 500, 8), 8
    for name in ("telco_churn.csv", "diamonds.csv.gz"):
        if (path := SHARED_DATA / "tables" / name).exists():
            table = pd.read_csv(path, na_values=" ")
            yield name.partition(".")[0], table.drop(columns="customerID", errors="ignore"), 5


def described(result: results.ClusterResult) -> Segments:
    result.job = Job()
    found = Segments(result)
    found.describe()
    return found


def peer(table: pd.DataFrame, labels: Codes, held: Mask) -> tuple[Codes, float]:
    """The held-out rows' groups by the tree, and the conditions in its leaves' paths per group."""
    numbers, count = pd.get_dummies(table, dtype=float), int(labels.max()) + 1
    numbers.groupby(labels).agg(["mean", "median"])
    tree = DecisionTreeClassifier(max_depth=ceil(log2(count)) + SPARE_DEPTH, random_state=0)
    nodes = tree.fit(numbers[~held], labels[~held]).tree_
    depths = nodes.compute_node_depths()[nodes.children_left < 0] - 1
    return tree.predict(numbers[held]), depths.sum() / count


def compare(name: str, table: pd.DataFrame, k: int) -> Row:
    result = results.run(Job(), dataset.load(table, Recipe()), "kmeans", {"k": k})
    assert isinstance(result, results.ClusterResult)
    seconds, found = timed(lambda: described(result), repeats=2)
    labels, held = found.labels, held_out_split(list(map(found.rows, found.sizes)))[1]
    their_seconds, (theirs, their_length) = timed(lambda: peer(table, labels, held))
    judged = np.unique(labels[held]).tolist()
    ours = [f1_score(labels[held] == n, found.rule_rows(n)[held]) for n in judged]
    length = np.mean([sum(map(len, found.rule(n).clauses)) for n in found.sizes])
    their_score = f1_score(labels[held], theirs, labels=judged, average="macro")
    quality = (
        f"held-out F1 {np.mean(ours):.3f} with {length:.1f} conditions a group, "
        f"peer {their_score:.3f} with {their_length:.0f}"
    )
    work = f"profiles, names, rules and SQL, {name}, {len(table):,} × {table.shape[1]}, k = {k}"
    return Row(work, seconds, "pandas and scikit-learn", their_seconds, "≥ 2x", quality)


def measure() -> Iterator[Row]:
    compare("", pd.DataFrame(np.random.default_rng(0).random((50, 2))).add_prefix("x"), 2)
    yield from (compare(*each) for each in tables())
