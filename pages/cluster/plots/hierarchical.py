"""The pictures that explain a merge tree. All three show the branch that the URL names."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.dendrogram import Node, dendrogram_plot, outlier_marks
from clusterdeck.components.figure import Figure
from clusterdeck.components.heat_map import Header, distance_map_plot, heat_map_plot
from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.clusters.hierarchical import tree_of
from clusterdeck.engine.clusters.trees.heat_map import BRANCHES, distance_map, heat_map
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree
from clusterdeck.engine.clusters.trees.outline import Outline, outline
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.cluster.plots.row_names import GroupNames, RowNames
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot


@dataclass(frozen=True, slots=True)
class _Room:
    """How much fits: leaves, bins of rows, named lines, and characters in a name."""

    leaves: int
    bins: int
    lines: int
    letters: int


_CARD, _ENLARGED = _Room(30, 100, 18, 12), _Room(56, 150, 42, 20)
_MOST_STRIPES = 400


@dataclass(frozen=True)
class _Branch:
    scene: Scene
    tree: MergeTree
    node: int

    @classmethod
    def of(cls, scene: Scene) -> "_Branch":
        """The whole tree, unless `branch` names a node of this very tree."""
        found = scene.found
        tree = tree_of(found.job, found.input, found.settings)
        whole, asked = cls(scene, tree, tree.root), scene.view.query.get("branch", "")
        number = asked.partition("-")[0][:12]
        node = int(number) if number.isdecimal() else tree.root
        return cls(scene, tree, node) if whole.link(node) == asked else whole

    def link(self, node: int) -> str | None:
        """The `branch` that opens a node, if there is anything in it to open."""
        merge, settings = node - len(self.tree.rows), self.scene.found.settings
        if node == self.tree.root:
            return ""
        opens = 0 <= merge < len(self.tree.levels) and self.tree.levels[merge] > 0
        return f"{node}-{settings.linkage}-{settings.metric}" if opens else None

    @property
    def way_up(self) -> str | None:
        return None if self.node == self.tree.root else self.link(self.tree.parent(self.node))

    @property
    def room(self) -> _Room:
        return _ENLARGED if self.scene.enlarged else _CARD

    @property
    def cut(self) -> float:
        found = self.scene.found
        return float(found.outcome.implied.get("height", found.settings.height))

    @property
    def late(self) -> Mask:
        return self.scene.found.outcome.row_values["late_outlier"]

    def colors(self, top: Outline) -> list[str]:
        return list(map(self.scene.color, top.clusters(self.tree, self.scene.found.outcome.labels)))


def _dendrogram(scene: Scene) -> Figure:
    branch = _Branch.of(scene)
    names = GroupNames(scene.found, branch.tree)
    tree, top = branch.tree, outline(branch.tree, branch.node, branch.room.leaves)
    late_places, nodes = np.sort(tree.places[branch.late]), []
    outliers = np.diff(np.searchsorted(late_places, [top.starts, top.starts + top.sizes]), axis=0)[
        0
    ]
    for at, (node, color) in enumerate(zip(top.nodes.tolist(), branch.colors(top), strict=True)):
        rows, is_leaf = tree.rows_of(node), at < top.leaves
        opens = None if node == branch.node else branch.link(node)
        facts = names.facts(rows)
        if not is_leaf:
            facts.append(f"joined at {readouts.number_text(tree.heights[node - len(tree.rows)])}")
        if outliers[at]:
            facts.append(counted(outliers[at], "late-joining outlier"))
        facts += ["Click to open"] * (opens is not None)
        name = names.of_group(rows, branch.room.letters) if is_leaf else ""
        nodes.append(Node(color, facts, opens, name, bool(outliers[at])))
    return dendrogram_plot(top, nodes, branch.cut, branch.way_up, branch.room.letters)


def _heat_map(scene: Scene) -> Figure:
    branch, found = _Branch.of(scene), scene.found
    names = GroupNames(found, branch.tree)
    tree, room, features = branch.tree, branch.room, found.input
    # Such rows have no columns of their own: their features only mimic the distances.
    if features.distances is not None or found.settings.metric == "levenshtein":
        measure = ruler(found.job, features, found.settings.metric)
        edges, distances = distance_map(found.job, measure, tree, branch.node, room.bins // 2)
        shown = [names.of_row(row) for row in tree.rows[edges[:-1]]]
        letters = room.letters * (len(shown) <= room.lines)
        return distance_map_plot(_header(branch), edges, distances, shown, letters)
    heat = heat_map(found.job, features, tree, branch.node, room.bins, room.lines)
    bins = [names.of_group(tree.rows[start:stop]) for start, stop in pairwise(heat.edges)]
    bins = [
        f"mean of {name}" if size > 1 else name
        for name, size in zip(bins, np.diff(heat.edges), strict=True)
    ]
    levels = {at for s in features.sources if s.type == "category" for at in range(s.start, s.stop)}
    cells = [
        [f"{value:.0%}" if column in levels else f"{value:,.6g}" for value in line]
        for column, line in zip(heat.columns, heat.means.tolist(), strict=True)
    ]
    columns = [features.names[column] for column in heat.columns]
    width = len(features.names)
    remark = f"{len(columns)} of {width:,} columns" * (len(columns) < width)
    header = replace(_header(branch), remark=remark)
    return heat_map_plot(header, heat, bins, columns, cells, room.letters + 4)


def _header(branch: _Branch) -> Header:
    tree, found = branch.tree, branch.scene.found
    top = outline(tree, branch.node, BRANCHES)
    start, stop = top.starts[-1], top.starts[-1] + top.sizes[-1]
    bounds: Indices = np.unique(tree.bounds(found.count).clip(start, stop))
    bounds = np.union1d(bounds[:: 1 + len(bounds) // _MOST_STRIPES], [stop])
    labels = found.outcome.labels[tree.rows[bounds[:-1]]].tolist()
    colors, titles = map(branch.scene.color, labels), (f"Cluster {label}" for label in labels)
    fits = branch.scene.enlarged and stop - start <= branch.room.leaves
    rows = list(map(RowNames(found).of_row, tree.rows[start:stop])) if fits else []
    return Header(top, branch.colors(top), branch.cut, bounds, list(colors), list(titles), rows)


def _on_map(scene: Scene) -> Paint:
    branch = _Branch.of(scene)
    rows = branch.tree.rows_of(branch.node)
    late = rows[branch.late[rows]]
    marks = [outlier_marks(scene.points.x[late], scene.points.y[late])] if len(late) else []
    key = f"◇ {counted(len(late), 'late-joining outlier')}" * len(marks)
    if branch.node == branch.tree.root:
        return Paint(marks, key=key)
    strength = np.zeros(len(branch.late))
    strength[rows] = 1
    line = Markup("{}<span>solid: a branch of {:,} rows</span><span>{}</span>")
    whole = readouts.button("Whole tree", "branch", "")
    return Paint(marks, strength, key=line.format(whole, len(rows), key))


PLOTS = (
    Plot("dendrogram", "Dendrogram", "click to cut; dots open", _dendrogram),
    Plot("heat_map", "Heat map", "rows in tree order", _heat_map),
)
LAYERS = (Layer("tree", "Branch and outliers", _on_map),)
