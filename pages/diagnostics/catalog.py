"""A method's own plots and layers, and then those that every clustering has."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from clusterdeck.pages.diagnostics import any_method
from clusterdeck.pages.diagnostics.scene import Layer, Plot
from clusterdeck.pages.view import View


def plots(view: View, method: str) -> dict[str, Plot]:
    every = [*any_method.LEADING_PLOTS, *_declared(method, "PLOTS"), *any_method.PLOTS]
    return {plot.name: plot for plot in every if plot.suits(view)}


def layers(view: View, method: str) -> dict[str, Layer]:
    every = [*_declared(method, "LAYERS"), *any_method.LAYERS]
    return {layer.name: layer for layer in every if layer.suits(view)}


def _declared(method: str, name: str) -> Any:
    module = f"{__package__}.{method}"
    return getattr(import_module(module), name, ()) if find_spec(module) else ()
