import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.clusters.hierarchical import tree_of
from clusterdeck.engine.dataset import load
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.jobs import Job
from clusterdeck.pages.cluster.plots.row_names import GroupNames


def test_every_branch_is_told_by_its_commonest_class():
    random = np.random.default_rng(0)
    labels = pd.Series(random.choice(["ash", "elm", "oak", None], 200, p=[0.4, 0.3, 0.2, 0.1]))
    table = pd.DataFrame({"x": random.normal(size=200), "y": random.normal(size=200)})
    data = load(table.assign(label=labels), Recipe())
    found = ClusterResult(Job(), data, registry.find("hierarchical"), {"k": 2})
    tree = tree_of(found.job, found.input, found.settings)
    names = GroupNames(found, tree)
    for node in range(tree.root + 1):
        rows = tree.rows_of(node)
        counts = labels[rows].value_counts()
        share = counts.max() / len(rows)
        told = [name if share == 1 else f"{share:.0%} {name}" for name in counts.index]
        expected = [[text] for text, n in zip(told, counts, strict=True) if n == counts.max()]
        assert names.facts(rows)[1:] in (expected or [[]])
