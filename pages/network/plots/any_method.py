"""The plots and layers that every network has."""

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.small_table import small_table, swatch
from clusterdeck.engine.results import NetworkResult
from clusterdeck.engine.results.networks import importance
from clusterdeck.pages.network.plots.scene import NetworkScene
from clusterdeck.pages.shared import selection
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot, is_enlarged
from clusterdeck.pages.shared.row_map import cell_text

_LISTED = 50


def node_name(found: NetworkResult, node: int) -> str:
    name = found.names[node]
    return f"row {name + 1:,}" if found.id_column is None else cell_text(name)


def _ranking(scene: NetworkScene) -> Markup:
    view, found, network = scene.view, scene.found, scene.found.outcome
    chosen = network.nodes_of(selection.selected(view))
    among = chosen if len(chosen) > 1 else np.arange(len(network.links))
    ranked = among[np.argsort(-importance(found, scene.centrality)[among], kind="stable")]
    others = found.centralities if is_enlarged(view) else []
    columns = {name: found.centrality(name) for name in [scene.centrality, *others]}

    def line(node: int) -> list[object]:
        name = readouts.button(node_name(found, node), "node", str(network.rows[node]))
        return [
            swatch(scene.colors[scene.slots[node]], name),
            network.communities.labels[node],
            *(readouts.number_text(values[node].item()) for values in columns.values()),
        ]

    heads = ["Node", "Community", *(name.replace("_", " ").capitalize() for name in columns)]
    scope = f"{len(among):,} {'selected ' * (len(chosen) > 1)}nodes"
    caption = f"The first {_LISTED} of {scope}." if len(among) > _LISTED else f"All {scope}."
    return small_table(heads, map(line, ranked[:_LISTED].tolist()), caption=caption)


def _components(scene: NetworkScene) -> Markup:
    network = scene.found.outcome
    parts, edges = network.links.parts, network.links.edges
    links = np.bincount(parts.labels[edges.sources], minlength=len(parts.sizes))
    members = np.unique(network.communities.labels, return_index=True)[1]
    groups = np.bincount(parts.labels[members])
    columns = (counts[:_LISTED].tolist() for counts in (parts.sizes, links, groups))
    lines = [
        [part, *map(readouts.number_text, counts)]
        for part, counts in enumerate(zip(*columns, strict=True))
    ]
    caption = f"Nodes without any link: {np.count_nonzero(parts.sizes == 1):,}."
    return small_table(["Component", "Nodes", "Edges", "Communities"], lines, caption=caption)


PLOTS = (
    Plot("ranking", "Most central nodes", "click a name to see its links", _ranking),
    Plot("components", "Components", "the parts that no link joins, largest first", _components),
)
LAYERS: tuple[Layer[NetworkScene], ...] = (Layer("nodes", "Nodes", lambda _: Paint()),)
