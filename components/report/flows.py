"""The dashboard's Sankey diagram, drawn without Plotly."""

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import Figure
from clusterdeck.components.forms import joined, tag
from clusterdeck.components.sankey import KEY
from clusterdeck.components.small_table import swatch

_LINE_PIXELS = 13


def sankey_svg(figure: Figure, size: tuple[int, int], least: int) -> Markup:
    """A box or a band with fewer than `least` cases leaves its place empty, and is not named."""
    (trace,), margin = figure["data"], figure["layout"]["margin"]
    node, link = trace["node"], trace["link"]
    width, height = size[0] - margin["l"] - margin["r"], size[1] - margin["t"] - margin["b"]
    tall, thickness = height * (1 - trace["domain"]["y"][0]), node["thickness"]
    ends = (np.bincount(link[end], link["value"], len(node["x"])) for end in ("source", "target"))
    cases = np.maximum(*ends)
    left = margin["l"] + np.array(node["x"]) * width - thickness / 2
    scale = min(
        (tall - (np.count_nonzero(left == x) - 1) * node["pad"]) / cases[left == x].sum()
        for x in np.unique(left)
    )
    top = margin["t"] + np.array(node["y"]) * tall - cases * scale / 2

    drawn, leaving, entering = [], top.copy(), top.copy()
    bands = zip(link["source"], link["target"], link["value"], link["color"], strict=True)
    for source, target, value, color in sorted(bands):
        x0, x1, y0, y1 = left[source] + thickness, left[target], leaving[source], entering[target]
        half, y2, y3 = (x0 + x1) / 2, y0 + value * scale, y1 + value * scale
        leaving[source], entering[target] = y2, y3
        path = (
            f"M{x0:.1f} {y0:.1f}C{half:.1f} {y0:.1f} {half:.1f} {y1:.1f} {x1:.1f} {y1:.1f}"
            f"V{y3:.1f}C{half:.1f} {y3:.1f} {half:.1f} {y2:.1f} {x0:.1f} {y2:.1f}z"
        )
        drawn += [tag("path", d=path, fill=color)] * (value >= least)
    for at in (shown := np.flatnonzero(cases >= least)):
        x, y, thick = (round(float(v), 1) for v in (left[at], top[at], cases[at] * scale))
        drawn.append(tag("rect", x=x, y=y, width=thickness, height=thick, fill=node["color"][at]))
        is_last, lines = left[at] == left.max(), node["label"][at].split("<br>")
        beside = {"x": x - 4, "text_anchor": "end"} if is_last else {"x": x + thickness + 4}
        first = y + thick / 2 + 4 - (len(lines) - 1) * _LINE_PIXELS / 2
        # Plotly's labels are escaped already.
        drawn += [
            tag("text", Markup(line), y=round(first + n * _LINE_PIXELS, 1), **beside)
            for n, line in enumerate(lines)
        ]
    for note in (note for note in figure["layout"]["annotations"] if note.get("name") != KEY):
        side = {"left": "start", "center": "middle", "right": "end"}[note["xanchor"]]
        x = round(margin["l"] + note["x"] * width, 1)
        drawn.append(tag("text", Markup(note["text"]), x=x, y=16, text_anchor=side, class_="step"))
    box, about = f"0 0 {size[0]} {margin['t'] + height + 10}", "Sankey diagram of the journeys"
    cut = {trace["meta"][at]: node["color"][at] for at in shown if trace["meta"][at]}
    key = tag("p", [tag("span", swatch(color, name)) for name, color in cut.items()], class_="key")
    picture = tag("svg", drawn, viewBox=box, role="img", aria_label=about, class_="sankey")
    return joined([picture, *[key] * bool(cut)])
