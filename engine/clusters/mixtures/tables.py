"""What a mixture hands over, in the user's own units and words."""

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.categories.naming import level_names
from clusterdeck.engine.clusters.mixtures.mixture import Mixture
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.features.own_columns import led_by
from clusterdeck.engine.running.jobs import Job


def memberships(mixture: Mixture) -> pd.DataFrame:
    """A row per input row, and its probability of having come from each component."""
    return pd.DataFrame(mixture.shares().T, columns=_titles(mixture))


def level_probabilities(job: Job, features: Features, mixture: Mixture) -> pd.DataFrame:
    """A row per level of each column, with its share overall and within each component."""
    variables, names = mixture.model.variables, level_names(job, features, mixture.model.form.cut)
    chances = np.hstack(
        [np.empty((len(mixture.weights), 0)), *map(mixture.probabilities, range(len(names)))]
    )
    columns = {
        "column": [each.name for each in variables for _ in range(len(each))],
        "level": [level for levels in names for level in levels],
        "overall": mixture.weights @ chances,
    }
    return pd.DataFrame(columns | dict(zip(_titles(mixture), chances, strict=True)))


def most_telling(levels: pd.DataFrame, sizes: Indices, count: int) -> pd.DataFrame:
    """The rows of `level_probabilities` in which the clusters differ most, in their own order."""
    chances = levels[[f"cluster_{number}" for number in range(len(sizes))]].to_numpy()
    differences = np.square(chances - levels[["overall"]].to_numpy()) @ sizes
    return levels.iloc[np.sort(np.argsort(-differences, kind="stable")[:count])]


def components(features: Features, mixture: Mixture) -> pd.DataFrame:
    """A row per component: its weight, each column's mean or likeliest level, and the spreads."""
    model, means = mixture.model, mixture.means()
    table = features.units.restore(means)
    # Half the distance between the points one deviation up and down, so that logarithms are undone.
    steps = np.zeros_like(means)
    steps[:, model.numbers.columns] = mixture.deviations()
    above, below = features.units.restore(means + steps), features.units.restore(means - steps)
    varied = {features.names[at] for at in model.numbers.columns}
    spreads = {
        f"{name} (spread)": (above[name] - below[name]).abs() / 2
        for source in features.sources
        if source.type == "number" and features.names[source.start] in varied
        if (name := source.name) in table and table[name].dtype.kind in "fiM"
    }
    table = pd.concat([table, pd.DataFrame(spreads)], axis=1).reindex(range(len(mixture.weights)))
    numbers = [*range(len(mixture)), NOISE][: len(table)]
    return led_by({"cluster": numbers, "weight": mixture.weights}, table)


def samples(features: Features, mixture: Mixture, count: int, seed: int) -> pd.DataFrame:
    rows, origins = mixture.sample(count, seed)
    return led_by({"cluster": origins}, features.units.restore(rows))


def _titles(mixture: Mixture) -> list[str]:
    return [*(f"cluster_{number}" for number in range(len(mixture))), "noise"][
        : len(mixture.weights)
    ]
