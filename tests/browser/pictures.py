"""What a tab has really drawn, read from its SVG and its raster image."""

import base64
import io
from collections import Counter

import numpy as np
from PIL import Image


def marker_colors(tab):
    """How many dots of each colour the main graph shows."""
    dots = tab.page.locator("#main-graph .trace:not(:has(.textpoint)) .point")
    colors = Counter(dots.evaluate_all("dots => dots.map(dot => dot.style.fill)"))
    # Many dots are drawn as one path for each colour, with a move to each dot.
    paths = tab.page.locator('#main-graph .shapelayer path[d$="Z"]:not([d*="L"], [d*="H"])')
    for color, path in paths.evaluate_all(
        "all => all.map(p => [p.style.stroke, p.getAttribute('d')])"
    ):
        colors[color] += path.count("M")
    return colors


def marker_sizes(tab):
    return sorted(marker_colors(tab).values(), reverse=True)


def color_at(tab):
    """The colour of each marker, by its coordinates."""
    traces = [trace for trace in tab.figure()["data"] if trace["name"] == "points"]
    return {
        point: trace["marker"]["color"]
        for trace in traces
        for point in zip(trace["x"], trace["y"], strict=True)
    }


def raster_pixels(tab):
    source = tab.page.locator("#main-graph image").evaluate("image => image.href.baseVal")
    image = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
    return np.asarray(image.convert("RGBA"))


def raster_colors(tab):
    pixels = raster_pixels(tab)
    return np.unique(pixels[pixels[..., 3] > 0][:, :3], axis=0)


def screen_position(tab, x, y, graph="main-graph"):
    layout, box = tab.figure(graph)["layout"], tab.plot_area(graph)
    (left, right), (bottom, top) = layout["xaxis"]["range"], layout["yaxis"]["range"]
    return (
        box["x"] + box["width"] * (x - left) / (right - left),
        box["y"] + box["height"] * (top - y) / (top - bottom),
    )
