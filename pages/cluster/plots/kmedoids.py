"""The pictures that explain k-medoids. The medoids are on the map as the clusters' centres."""

from markupsafe import Markup

from clusterdeck.components.curves import elbow_plot
from clusterdeck.components.figure import Figure
from clusterdeck.components.small_table import small_table, swatch
from clusterdeck.engine.clusters import kmedoids
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Plot
from clusterdeck.pages.shared.row_map import cell_text

_MEDOIDS, _COLUMNS = 30, 60


def _elbow(scene: Scene) -> Figure:
    found, settings = scene.found, scene.found.settings
    elbow = kmedoids.elbow(found.job, ruler(found.job, found.input, settings.metric), settings.seed)
    return elbow_plot(elbow, settings.k, "Cost")


def _medoids(scene: Scene) -> Markup:
    data, rows = scene.found.data, kmedoids.medoid_rows(scene.found.outcome)
    ids = [column.name for column in data.columns if column.role == "id"]
    # The other columns of a distance matrix are only more distances.
    others = data.frame.columns.tolist() if scene.found.input.distances is None else []
    names = list(dict.fromkeys([*ids, *others]))
    shown = data.frame.iloc[rows[:_MEDOIDS]]
    heads = [swatch(scene.color(label), label) for label in range(len(shown))]
    lines = [["row", *(f"{row + 1:,}" for row in rows[:_MEDOIDS])]]
    lines += [[name, *map(cell_text, shown[name])] for name in names[:_COLUMNS]]
    more = len(rows) > _MEDOIDS or len(names) > _COLUMNS
    return small_table(["", *heads], lines, caption="The download has all of them." * more)


PLOTS = (
    Plot("elbow", "Elbow", "click to set k", _elbow),
    Plot("medoids", "Medoids", "the row that leads each cluster", _medoids),
)
