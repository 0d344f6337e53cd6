"""The top of a merge tree, in the colours of the map."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, axis, click_sets, figure, level_line
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.clusters.hierarchical import Dendrogram


def dendrogram_plot(tree: Dendrogram, slots: Array, leaf_names: Sequence[str]) -> Figure:
    """`slots` is the palette position of each cluster."""
    colors = np.array([*(palette.GROUPS[slot] for slot in slots), palette.GREY])
    strokes: dict[str, list[tuple[float | None, float | None]]] = {}

    def stroke(cluster: int, *corners: tuple[float, float]) -> None:
        strokes.setdefault(colors[cluster], []).extend([*corners, (None, None)])

    cut = tree.cut_height
    for link, (height, cluster) in enumerate(zip(tree.height, tree.link_cluster, strict=True)):
        left, right = tree.left_x[link], tree.right_x[link]
        stroke(cluster, (left, height), (right, height))
        for x, foot in (left, tree.left_height[link]), (right, tree.right_height[link]):
            # A stem that crosses the cut has its cluster's colour up to the line.
            turn = float(np.clip(cut, foot, height))
            if turn > foot:
                stroke(tree.leaf_cluster[round(x)], (x, foot), (x, turn))
            if turn < height:
                stroke(-1, (x, turn), (x, height))

    top = 1.04 * max(tree.height.max(initial=0), cut) or 1
    leaves = {
        "type": "scatter",
        "name": "leaves",
        "mode": "markers",
        "x": tree.leaf_x.tolist(),
        "y": [0] * len(tree.leaf_x),
        "text": list(leaf_names),
        "hoverinfo": "text",
        "marker": {
            "color": colors[tree.leaf_cluster].tolist(),
            "size": (3 + 7 * np.sqrt(tree.leaf_size / tree.leaf_size.max())).round(1).tolist(),
            "opacity": 1,
            "line": {"width": 0},
        },
    }
    whole = tree.leaf_size.max() == 1
    about = "Rows" if whole else f"Top {len(tree.leaf_x)} branches, sized by rows"
    return figure(
        [*(_lines(color, corners) for color, corners in strokes.items()), leaves],
        xaxis=axis(
            about,
            range=[-1, len(tree.leaf_x)],
            showgrid=False,
            showticklabels=False,
            fixedrange=True,
        ),
        yaxis=axis("Height", range=[-0.04 * top, top], fixedrange=True),
        shapes=[level_line(cut, palette.MARK)],
        meta=click_sets("height", "y"),
    )


def _lines(color: str, corners: list[tuple[float | None, float | None]]) -> Trace:
    x, y = zip(*corners, strict=True)
    line = {"color": color, "width": 1.6}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}
