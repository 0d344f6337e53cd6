"""Each cluster's prototype in the user's own units and level names, and how typical it is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.categories.levels import Cut, parted
from clusterdeck.engine.clusters.categories.naming import level_names
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.features.own_columns import led_by
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

# A mean so many deviations from that of all rows has the full contrast.
_FULL_CONTRAST = 2
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, slots=True, eq=False)
class Profile:
    """A row per cluster, and a column for each of the user's."""

    cells: pd.DataFrame
    # For a level, the share of the cluster's rows that have it, and else NaN.
    shares: Matrix
    # Against all rows, from -1 to 1: the shift of a mean, or the rise in a level's share.
    contrasts: Matrix

    def most_telling(self, count: int) -> "Profile":
        """The columns in which the clusters differ most, in their own order."""
        kept = np.sort(np.argsort(-np.abs(self.contrasts).sum(axis=0), kind="stable")[:count])
        return Profile(self.cells.iloc[:, kept], self.shares[:, kept], self.contrasts[:, kept])


def profile(job: Job, features: Features, cut: Cut, clustering: Clustering) -> Profile:
    parts, sizes, centers = parted(job, features, cut), clustering.sizes, clustering.centers
    assert centers is not None
    cells, shares = dict(features.units.restore(centers).items()), {}
    means, spreads = _overall(job, features)
    contrasts = {
        source.name: (centers[:, at] - means[at]) / spreads[at] / _FULL_CONTRAST
        for source in features.sources
        if source.type == "number" and spreads[at := source.start] > 0
    }
    names = level_names(job, features, cut)
    for each, levels, codes in zip(parts.variables, names, parts.codes.T, strict=True):
        pairs = clustering.labels * len(each) + codes
        counts = np.bincount(pairs, minlength=len(sizes) * len(each)).reshape(len(sizes), -1)
        modes = counts.argmax(axis=1)
        cells[each.name] = pd.Series([levels[mode] for mode in modes])
        shares[each.name] = counts.max(axis=1) / sizes
        contrasts.setdefault(each.name, shares[each.name] - counts.sum(axis=0)[modes] / len(codes))
    table = pd.DataFrame(cells)
    shared, shaded = (
        pd.DataFrame(found, table.index, table.columns, float) for found in (shares, contrasts)
    )
    return Profile(table, shared.to_numpy(), shaded.fillna(0).clip(-1, 1).to_numpy())


def prototype_table(job: Job, features: Features, cut: Cut, clustering: Clustering) -> pd.DataFrame:
    leading = {"cluster": np.arange(len(clustering.sizes)), "rows": clustering.sizes}
    return led_by(leading, profile(job, features, cut, clustering).cells)


@stage
def _overall(job: Job, features: Features) -> Matrix:
    values, means = features.values, features.values.mean(axis=0)
    gaps = (values[slice(*span)] - means for span in blocks(len(values), _ROWS_AT_ONCE))
    return np.array([means, np.sqrt(sum(np.square(it).sum(axis=0) for it in gaps) / len(values))])
