"""The pictures that every map has."""

from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from clusterdeck.components import map_marks, readouts
from clusterdeck.components.figure import Figure
from clusterdeck.components.map_marks import SmallMap
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.problems import InputError
from clusterdeck.pages.map.plots.scene import MapScene
from clusterdeck.pages.shared import pictures
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

_SMALL_MAPS = 6
_VARIED = {"perplexity": "Perplexities", "neighbors": "Neighbour counts", "seed": "Seeds"}

LAYERS: tuple[Layer[MapScene], ...] = (Layer("rows", "Rows only", lambda _: Paint()),)


def plots(names: list[str]) -> list[Plot[MapScene]]:
    """For a method with these parameters. All are slow, and wait for the hand to rest."""
    hint = "aligned to this map; click one to open it"
    multiples = (
        Plot(name, title, hint, partial(_multiples, name))
        for name, title in _VARIED.items()
        if name in names
    )
    about = "a dot per pair of rows; a faithful map gives a rising line"
    return [Plot("shepard", "Shepard plot", about, _shepard), *multiples]


def _shepard(scene: MapScene) -> Figure:
    pairs, size = (
        scene.found.shepard,
        (680, 660) if pictures.is_enlarged(scene.view) else (520, 400),
    )
    return map_marks.shepard_plot(pairs.in_data, pairs.on_map, size)


def _multiples(name: str, scene: MapScene) -> Markup:
    current = scene.context[name]
    maps = [SmallMap(f"{value:.12g}") for value in _values(scene.context, name)]
    shown = partial(map_marks.small_maps, name, maps, f"{current:.12g}")
    for at, each in enumerate(maps):
        pictures.show_plot(scene.view, shown())
        scene.view.screen.ready()
        maps[at] = _small_map(scene, name, each.value)
    return shown()


def _values(context: Context[Any], name: str) -> list[float]:
    """Spread over the slider, or the first seeds, with the current one in place of its nearest."""
    stops = context.stops(name) or list(range(_SMALL_MAPS))
    values = [stops[at] for at in np.linspace(0, len(stops) - 1, _SMALL_MAPS).round().astype(int)]
    values = sorted(set(values))
    values[np.abs(np.log1p(values) - np.log1p(context[name])).argmin()] = context[name]
    return values


def _small_map(scene: MapScene, name: str, value: str) -> SmallMap:
    try:
        other = scene.found.varied(**{name: value})
        points = scene.angle.points(other.aligned_to(scene.found), other.outcome.axes)
    except InputError:
        return SmallMap(value, "no map: click for why")
    side = 400 if pictures.is_enlarged(scene.view) or other.count > 1000 else 200
    image = map_marks.small_image(points, scene.coloring.slots, scene.coloring.colors, side)
    return SmallMap(value, f"kept {readouts.number_text(other.scores['neighbor_recall'])}", image)
