"""The Cluster page's choice of map: two of the columns, or any map method."""

from dataclasses import replace
from typing import cast

import numpy as np

from clusterdeck.components import controls
from clusterdeck.components.controls import Control
from clusterdeck.components.scatter import Points
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.results import MapResult
from clusterdeck.engine.results.maps import positions
from clusterdeck.pages.shared.row_map import frame_points, points_of
from clusterdeck.pages.view import Settings, View

_COLUMNS = "columns"
_PREFIX = "map_"
_ON_MAP = "map"
_SPACES = {"features": "All features", _ON_MAP: "The map’s coordinates"}


class ClusterMap:
    def __init__(self, view: View) -> None:
        self._view = view
        self._features = cast("Features", view.data.take("features"))
        self._titles = {name: registry.find(name).title for name in registry.names("maps")}
        self._titles[_COLUMNS] = "Two columns"
        names = self._features.names
        self._kind = view.option("map", [_COLUMNS if len(names) <= 2 else "pca", *self._titles])
        self._on_map = self._kind != _COLUMNS and view.query.get("on") == _ON_MAP
        chosen = view.option("x", names), view.option("y", [*names[1:], names[0]])
        self._columns = [names.index(name) for name in chosen[: len(names)]]
        params = {} if self._kind == _COLUMNS else registry.find(self._kind).params
        self._settings = view.settings(params, self._features, _PREFIX)

    def controls(self, lengths: tuple[str, ...]) -> list[Control]:
        """`lengths` are the clustering's parameters that lose their unit with the space."""
        zoom, names = ("zoom", *(lengths if self._on_map else ())), self._features.names
        shown = [controls.choice("map", "Map", self._titles, self._kind, "", zoom)]
        if self._kind != _COLUMNS:
            about = "A map can invent gaps: check the scores in the features." * self._on_map
            space = _ON_MAP if self._on_map else "features"
            shown.append(controls.choice("on", "Cluster on", _SPACES, space, about, lengths))
        if self._kind == _COLUMNS:
            options = {name: name for name in names}
            axes = zip("xy", ("Across", "Up"), self._columns, strict=False)
            shown += [
                controls.choice(a, label, options, names[c], "", zoom) for a, label, c in axes
            ]
        own = self._settings.controls(zoom)
        return shown + [each for each in own if not each.folded or each.name in self._view.query]

    def show_values(self) -> None:
        self._view.show_values(self._settings)

    def mapped(self) -> list[tuple[MapResult, Settings]]:
        """The map and its settings, unless it is two of the columns."""
        if self._kind == _COLUMNS:
            return []
        return [(self._view.result(self._kind, _PREFIX), self._settings)]

    def basis(self) -> MapResult | None:
        """The map, if its coordinates are what is clustered."""
        return self._view.result(self._kind, _PREFIX) if self._on_map else None

    def clustered(self) -> Features:
        return self._features if (mapped := self.basis()) is None else mapped.features

    def stand_in(self) -> Features:
        """Of the same kind as `clustered`, to offer choices by before the map is there."""
        if not self._on_map:
            return self._features
        blank = Features.of(f"{self._features.key}:blank", np.zeros((len(self._features), 2)))
        return replace(blank, classes=self._features.classes)

    def points(self) -> Points:
        if self._kind != _COLUMNS:
            embedding = self._embedding()
            return points_of(embedding.coordinates, embedding.axes)
        titles = tuple(self._features.names[column] for column in self._columns)
        return points_of(self._in_own_units(self._features.values), titles, same_unit=False)

    def frame_points(self, frame: Matrix) -> Points:
        return frame_points(frame, self._titles[self._kind])

    def notices(self) -> list[str]:
        return [] if self._kind == _COLUMNS else list(self._embedding().notices)

    def place(self, centers: Matrix) -> tuple[Vector, Vector]:
        """Where points of the feature space lie."""
        if self._kind == _COLUMNS:
            placed = self._in_own_units(centers)
        elif self._on_map:
            placed = centers
        else:
            placed = positions(self._view.result(self._kind, _PREFIX), centers)
        if placed.shape[1] == 1:
            return placed[:, 0], np.full(len(placed), (len(self._features) + 1) / 2)
        return placed[:, 0], placed[:, 1]

    def plane(self) -> tuple[Vector, Matrix] | None:
        """(origin, basis) if a point lies at `(point - origin) @ basis` on a map with two axes."""
        if self._on_map:
            width = self._embedding().coordinates.shape[1]
            return (np.zeros(width), np.eye(width, 2)) if width > 1 else None
        if self._kind != _COLUMNS:
            projection = self._embedding().projection
            flat = projection is not None and projection[1].shape[1] > 1
            return (projection[0], projection[1][:, :2]) if projection and flat else None
        factor, offset = self._features.factor, self._features.offset
        basis = np.zeros((len(factor), 2))
        basis[self._columns, range(len(self._columns))] = factor[self._columns]
        return (-offset / factor, basis) if len(set(self._columns)) == 2 else None

    def _embedding(self) -> Embedding:
        embedding: Embedding = self._view.result(self._kind, _PREFIX).outcome
        return embedding

    def _in_own_units(self, values: Matrix) -> Matrix:
        factor, offset = self._features.factor, self._features.offset
        return np.array([values[:, c] * factor[c] + offset[c] for c in self._columns]).T
