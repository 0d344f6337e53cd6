"""What explains a result: plots for the side card, and layers for the main map.

A method's file under a page's folder declares them as `PLOTS` and `LAYERS`. Each is drawn from
that page's scene. The first that suits the view is the default, and `name` goes into the URL.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, controls, readouts
from clusterdeck.components.controls import Control
from clusterdeck.components.figure import Figure, Trace, blank, graph
from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.pages.view import View

S = TypeVar("S")


@dataclass(frozen=True)
class Plot(Generic[S]):
    name: str
    title: str
    hint: str
    draw: Callable[[S], Figure | Markup]
    suits: Callable[[View], bool] = lambda _: True


@dataclass(frozen=True, eq=False)
class Paint:
    marks: Sequence[Trace] = ()
    # Per row, from 0 for faint to 1 for solid.
    strength: Vector | None = None
    # A position per row in at most 30 colours, to use instead of the page's own.
    colors: tuple[Array, Sequence[str]] | None = None
    # One line above the map that says how to read it.
    key: str = field(default_factory=Markup)


@dataclass(frozen=True)
class Layer(Generic[S]):
    name: str
    title: str
    paint: Callable[[S], Paint]
    suits: Callable[[View], bool] = lambda _: True


def declared_by(package: str, method: str, name: str) -> Any:
    """A method's `PLOTS` or `LAYERS`. It need not have any."""
    module = f"{package}.{method}"
    return getattr(import_module(module), name, ()) if find_spec(module) else ()


def is_enlarged(view: View) -> bool:
    """The side plot has changed places with the map, as it does at first for an image."""
    return view.query.get("large", "1" if view.data.kind == "image" else "0") == "1"


def side_card() -> html.Section:
    body = html.Div([graph("side-graph"), html.Div(id="side-text", tabIndex=0)], id="side-view")
    return cards.card([html.Div(id="plot-choice")], body, "side")


def choose_plot(view: View, every: Iterable[Plot[S]]) -> Plot[S]:
    """Fills the head of the side card."""
    plots = {plot.name: plot for plot in every if plot.suits(view)}
    chosen = plots[view.option("plot", list(plots))]
    titles = {name: plot.title for name, plot in plots.items()}
    resize = ("Shrink", "large", "0") if is_enlarged(view) else ("Enlarge", "large", "1")
    head = [
        readouts.chooser("plot", "Plot", titles, chosen.name),
        readouts.button(*resize),
        Markup("<small>{}</small>").format(chosen.hint),
    ]
    view.write("plot-choice", Markup().join(head))
    return chosen


def show_plot(view: View, drawn: Figure | Markup) -> None:
    view.plot("side-graph", blank() if isinstance(drawn, Markup) else drawn)
    view.write("side-text", drawn if isinstance(drawn, Markup) else "")


def choose_layer(view: View, every: Iterable[Layer[S]]) -> tuple[Layer[S], list[Control]]:
    """The layer that the URL names, and its control if there is a choice."""
    layers = {layer.name: layer for layer in every if layer.suits(view)}
    chosen = layers[view.option("layer", list(layers))]
    titles = {name: layer.title for name, layer in layers.items()}
    return chosen, [controls.choice("layer", "On the map", titles, chosen.name)] * (len(layers) > 1)
