"""The pictures that explain latent classes."""

from clusterdeck.components.figure import Figure, blank
from clusterdeck.components.level_grid import CLUSTERS, LINES, probability_grid
from clusterdeck.components.mixtures import criteria_plot
from clusterdeck.engine.clusters import latent_class
from clusterdeck.engine.clusters.mixtures.tables import most_telling
from clusterdeck.pages.cluster.plots.gmm import MEMBERSHIP
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Plot


def _criteria(scene: Scene) -> Figure:
    found = scene.found
    criteria = latent_class.criteria(found.job, found.input, found.settings)
    return criteria_plot(criteria, found.settings.k, latent_class.default_k(scene.context))


def _levels(scene: Scene) -> Figure:
    found = scene.found
    every = found.table("levels")
    if every.empty:
        return blank("All rows are equal.")
    shown = range(min(found.count, CLUSTERS))
    table = most_telling(every, found.outcome.sizes, LINES[scene.enlarged])
    note = f"the {len(table)} most telling of {len(every):,} levels" * (len(table) < len(every))
    return probability_grid(
        list(zip(table["column"], table["level"], strict=True)),
        table[[f"cluster_{at}" for at in shown]].to_numpy(),
        table["overall"].to_numpy(),
        list(map(scene.color, shown)),
        scene.enlarged,
        note,
    )


PLOTS = (
    Plot("bic", "BIC and AIC", "click to set k", _criteria),
    Plot("levels", "Level probabilities", "bars: 0 to 100%", _levels),
)
LAYERS = (MEMBERSHIP,)
