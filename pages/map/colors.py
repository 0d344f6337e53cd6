"""What the Map page colours by: a column, a clustering or a score."""

from dataclasses import replace
from typing import cast

import numpy as np

from clusterdeck.components import controls, palette, readouts
from clusterdeck.components.controls import Control
from clusterdeck.engine import registry
from clusterdeck.engine.results import ClusterResult, MapResult, known_classes, run
from clusterdeck.engine.validation.map_quality import rival_count
from clusterdeck.pages import cluster
from clusterdeck.pages.shared import coloring
from clusterdeck.pages.shared.carried import carried
from clusterdeck.pages.shared.color_matching import COLORS, row_slots
from clusterdeck.pages.shared.coloring import Coloring
from clusterdeck.pages.view import Settings, View

_NONE, _CLUSTER, _SILHOUETTE = "(none)", "(cluster)", "(silhouette)"
_DISTORTION, _OUTLIER = "(distortion)", "(outlier)"
_COMPUTED = {
    _NONE: "One colour",
    _CLUSTER: "Cluster",
    _DISTORTION: "Distortion",
    _SILHOUETTE: "Silhouette",
    _OUTLIER: "Outlier score",
}
_LAST, _PREFIX = "last", "cluster_"
_DISTORTION_EDGES, _SILHOUETTE_EDGES = (0.005, 0.02, 0.05, 0.15), (0, 0.25, 0.5, 0.7)


class Colors:
    def __init__(self, view: View, method: str, demo: str) -> None:
        self._view, self._method = view, method
        self._columns = [c.name for c in view.data.columns if c.name not in _COMPUTED]
        usual = known_classes(view.data) or _NONE
        self._choice = view.option("color", [usual, *_COMPUTED, *self._columns])
        self._methods = {name: registry.find(name).title for name in self._clusterings()}
        # With no data named, each page shows a demo of its own.
        same_data = "data" in view.query or view.data_id != demo
        if self._methods and same_data and "clustering" in view.query:
            self._methods = {_LAST: "As on the Cluster page", **self._methods}
        self._clusters = view.option("clusters", list(self._methods) or [_LAST])

    def controls(self) -> list[Control]:
        options = _COMPUTED | {name: name for name in self._columns}
        groups = {"Computed": list(_COMPUTED), "Columns": self._columns}
        shown = [controls.choice("color", "Colour by", options, self._choice, groups=groups)]
        if self._methods:
            own = self._settings().controls()
            outdated = tuple(control.name for control in own)
            by = controls.choice(
                "clusters", "Clusters", self._methods, self._clusters, "", outdated
            )
            shown += [by, *own]
        return shown

    def coloring(self, view: View) -> Coloring:
        """`view` is the page's own, or one that only reads the cache."""
        if self._choice == _NONE:
            return coloring.plain(len(view.data))
        if self._choice == _DISTORTION:
            return _by_distortion(view.result(self._method))
        if self._choice == _OUTLIER:
            scores = run(view.job, view.data, "anomalies", {}).outcome.row_values["outlier_score"]
            banded = coloring.by_fifths(_COMPUTED[_OUTLIER], scores)
            return replace(banded, hint="distance to the bulk of the rows")
        if not self._methods:
            return coloring.by_column(view.job, view.data, self._choice)
        if self._clusters == _LAST and (shown := carried(view, "cluster")):
            found, spelled = cluster.result(shown), shown.query.get("colors", "")
        else:
            found, spelled = cast("ClusterResult", view.result(self._clusters, _PREFIX)), ""
        return _by_cluster(found, spelled) if self._choice == _CLUSTER else _by_silhouette(found)

    @property
    def is_slow(self) -> bool:
        return self._choice in _COMPUTED and self._choice != _NONE

    def show_values(self) -> None:
        if self._methods:
            self._view.show_values(self._settings())

    def _clusterings(self) -> list[str]:
        return registry.names("clusters") if self._choice in (_CLUSTER, _SILHOUETTE) else []

    def _settings(self) -> Settings:
        """The clustering's main slider. Its other settings are for the Cluster page."""
        params = {} if self._clusters == _LAST else registry.find(self._clusters).params
        whole = self._view.settings(params, self._view.data.take("features"), _PREFIX)
        sliders = [(name, spec) for name, spec in whole.shown.items() if spec.slider]
        return replace(whole, params=dict(sliders[:1]))


def _by_distortion(found: MapResult) -> Coloring:
    rivals, hint = rival_count(found.measure), "high: its neighbours here are false"
    hint = f"estimated against {rivals:,} sampled rows" if rivals < found.count else hint
    banded = coloring.by_bands("Distortion", found.distortions, _DISTORTION_EDGES, palette.BANDS)
    return replace(banded, hint=hint)


def _by_cluster(found: ClusterResult, spelled: str) -> Coloring:
    method, slots = registry.find(found.method), palette.slots_from(spelled, found.count)
    sizes = found.outcome.sizes[: readouts.LEGEND_ROWS].tolist()
    groups = [(str(label), COLORS[slots[label]], size) for label, size in enumerate(sizes)]
    groups += [(method.strays, palette.GREY, found.noise)] * bool(found.noise)
    of_rows = row_slots(slots, found.outcome.labels)
    return Coloring("Cluster", of_rows, COLORS, groups, f"{found.count:,} by {method.title}")


def _by_silhouette(found: ClusterResult) -> Coloring:
    widths = np.full(len(found.input), np.nan)
    if found.separation:
        widths[found.separation.rows] = found.separation.widths
    banded = coloring.by_bands("Silhouette", widths, _SILHOUETTE_EDGES, palette.BANDS[::-1])
    return replace(banded, hint=f"in the clusters of {registry.find(found.method).title}")
