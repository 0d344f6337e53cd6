"""A network's result."""

from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes, Matrix, Vector
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.networks.drawing.layout import layout
from clusterdeck.engine.networks.network import Network
from clusterdeck.engine.networks.structure import centrality
from clusterdeck.engine.networks.structure.leiden import modularity
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results.classes import Comparison, known_classes
from clusterdeck.engine.results.result import Result, Tables
from clusterdeck.engine.results.scores import Score
from clusterdeck.engine.running.lazy import cached_property

UNKNOWN_CENTRALITY = Problem("There is no centrality called {name!r}. Use {known}.")


class NetworkResult(Result[Network]):
    sweep_scores = ("communities", "modularity", "components", "edges")

    @cached_property
    def labels(self) -> Codes:
        """Each input row's community, in input order. 0 has the most nodes."""
        return self.outcome.per_row(self.outcome.communities.labels).copy()

    @property
    def count(self) -> int:
        return len(self.outcome.communities.sizes)

    @cached_property
    def id_column(self) -> str | None:
        """The first id column that tells all rows apart."""

        def find() -> tuple[str | None]:
            ids = (self.data.frame[c.name] for c in self.data.columns if c.role == "id")
            return (next((str(c.name) for c in ids if c.is_unique and not c.hasnans), None),)

        return self.job.cached(f"{self.data.key}:id column", find)[0]

    @cached_property
    def names(self) -> "pd.Index[Any]":
        """Each node's id, or else the position of its row, from 0."""
        rows = self.outcome.rows
        ids = rows if self.id_column is None else self.data.frame[self.id_column].array[rows]
        return pd.Index(ids, copy=True)

    @property
    def edges(self) -> pd.DataFrame:
        """Each link once: `source`, `target` and `weight`."""
        edges = self.outcome.links.edges
        ends = {"source": self.names[edges.sources], "target": self.names[edges.targets]}
        return pd.DataFrame({**ends, "weight": edges.weights})

    @property
    def centralities(self) -> list[str]:
        """The names that `centrality` takes, the method's own first."""
        return [*self.outcome.centralities, *centrality.CENTRALITIES]

    def centrality(self, name: str) -> Array:
        """A value for each of `names`."""
        if name not in self.centralities:
            raise UNKNOWN_CENTRALITY.error(name=name, known=", ".join(self.centralities))
        if name in self.outcome.centralities:
            return self.outcome.node_values[name].copy()
        return centrality.centrality(self.job, self.outcome.links, name).copy()

    @property
    def coordinates(self) -> Matrix:
        """Where each of `names` lies in the picture."""
        return layout(self.job, self.outcome).copy()

    @property
    def notices(self) -> list[str]:
        # What is said of the coordinates that stand in for a graph does not hold for its links.
        as_given = self.params.get("graph") == "given" or self._declared.compares_series
        as_given |= self.params.get("metric") == "precomputed" and self.input.edges is None
        aside = self.input.notices if as_given else ()
        said = [notice for notice in super().notices if notice not in aside]
        return [*centrality.estimate_notices(self.outcome.links), *said]

    def to_frame(self) -> pd.DataFrame:
        """The user's own rows, each with its `node`, community, component and centralities."""
        network = self.outcome
        of_nodes = {
            "node": self.names.array,
            "community": network.communities.labels,
            "component": network.links.parts.labels,
            **{name: self.centrality(name) for name in centrality.CENTRALITIES},
            **network.node_values,
        }
        node_of = network.per_row(np.arange(len(network.links)))
        added = {name: values[node_of] for name, values in of_nodes.items()}
        own = self.data.own_frame
        if "node" in own and own["node"].array.equals(added["node"]):
            del added["node"]
        return beside(own, added)

    def _scores(self) -> dict[str, Score]:
        links, labels = self.outcome.links, self.outcome.communities.labels
        resolution = self.outcome.resolution
        reading = "higher is better" + f", at resolution {resolution:g}" * (resolution != 1)
        scores = {
            "communities": Score(lambda: self.count),
            "modularity": Score(
                lambda: modularity(links, labels, resolution), "Modularity", reading
            ),
            **super()._scores(),
            "components": Score(lambda: len(links.parts.sizes), "Components", "unlinked parts"),
            "nodes": Score(lambda: len(links), "Nodes"),
            "edges": Score(lambda: len(links.edges.weights), "Edges"),
        }
        if column := known_classes(self.data):
            known = Comparison.of(self.job, self.data, column, self.outcome.per_row(labels))
            scores["adjusted_rand"] = Score(
                lambda: known.agreement.adjusted_rand(),
                "Adjusted Rand",
                f"higher is better; with {column}",
            )
        return scores

    def _tables(self) -> Tables:
        return {"edges": lambda: self.edges, "layout": self._layout, **super()._tables()}

    def _layout(self) -> pd.DataFrame:
        x, y = self.coordinates.T
        return pd.DataFrame({"node": self.names, "x": x, "y": y})


def importance(found: NetworkResult, name: str) -> Vector:
    """From 0 for the least central node to 1 for the most."""
    values = found.centrality(name).astype(float)
    if name == "eccentricity":
        # A node of a small component is near all that it can reach, yet far from central.
        main = found.outcome.links.parts.labels == 0
        values = np.where(main, -values, -values[main].max())
    return np.asarray((values - values.min()) / (np.ptp(values) or 1))
