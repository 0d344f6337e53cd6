"""The Sensitivity page: does it survive other settings?"""

from dataclasses import replace
from typing import Any, cast

from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, controls, readouts
from clusterdeck.components.controls import Control
from clusterdeck.engine import registry
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.params import declared
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import Result
from clusterdeck.engine.sensitivity.comparison import Grouped, grouped
from clusterdeck.engine.sweep import is_list, lengths_in
from clusterdeck.pages.sensitivity import beside
from clusterdeck.pages.sensitivity.flows import FLOW
from clusterdeck.pages.sensitivity.grids import GRID
from clusterdeck.pages.sensitivity.pinned import COMPARE, PIN, pin_of
from clusterdeck.pages.sensitivity.results import method_of, result
from clusterdeck.pages.sensitivity.scene import RANGE_PREFIX, Mode, Range, Scene
from clusterdeck.pages.sensitivity.sweeps import SWEEP
from clusterdeck.pages.shared import notices, pictures, strips
from clusterdeck.pages.shared.cluster_map import ClusterMap
from clusterdeck.pages.shared.color_matching import group_slots
from clusterdeck.pages.view import Facts, Page, Settings, View

_MODES = SWEEP, GRID, FLOW, COMPARE
_FAMILIES = {
    "clusters": "Clusterings",
    "maps": "Maps",
    "networks": "Networks",
    "patterns": "Patterns",
}
_RANGE = tuple(RANGE_PREFIX + name for name in declared(Range))
# These mean nothing to another method, or something else.
_OF_ONE_METHOD = ("vary", "against", "score", "plot", "cell", "epsilon", *_RANGE)

# The lists above the picture are not in the panel, but a change of one outdates these.
_OF_BAR = Control("vary", None, clears=_RANGE), Control("show", None, clears=("zoom", "score"))


def layout() -> list[Any]:
    main = cards.main_card(cards.reset_zoom(), cards.download("Download"), html.Span(id="tables"))
    main.children.insert(1, html.Div([html.Div(id="modes"), html.Div(id="toolbar")], id="bar"))
    return [
        cards.side_panel("Does it survive other settings?", html.Div(id="selection")),
        main,
        html.Section(html.Div(id="details", tabIndex=0), className="card details"),
        html.Section(html.Div(id="verdict", tabIndex=0), className="card judged"),
        pictures.side_card(),
    ]


def draw(view: View) -> None:
    try:
        method = method_of(view)
        view = replace(view, by_series=method.compares_series)
        taken = view.take(method.takes, PAGE.demo)
    except InputError:
        view.show_controls([_method_choice(view, None)])
        raise
    row_map = ClusterMap(view) if registry.FAMILIES[method.name] == "clusters" else None
    own = view.settings(method.params, row_map.stand_in() if row_map else taken).controls()
    # Constraints and lists of items are edited on the method's own page.
    own = [each for each in own if not is_list(method.params[each.name]) or each.name in view.query]
    lengths = lengths_in(method.params)
    of_map = [replace(each, folded=True) for each in row_map.controls(lengths)] if row_map else []
    span = view.settings(declared(Range), None, RANGE_PREFIX)
    view.show_controls([_method_choice(view, method), *span.controls(), *own, *of_map, *_OF_BAR])
    view.show_values(span)
    if row_map:
        row_map.show_values()
    view.show_values(settings := _settings(view))

    scene = _scene(view, settings)
    found = scene.found
    view.show_settled(settings, found)
    if isinstance(found, Grouped):
        scene = replace(scene, slots=group_slots(view, found, lambda v: grouped(result(v))))
    mode = _mode(scene)
    view.write("modes", _mode_buttons(scene, mode))
    notices.show(view, found, [*found.notices, *_redundancy(found)])
    for element in "tables", "selection":
        view.write(element, "")
    finish_side = beside.draw(scene)
    finish_main = mode.draw(scene)

    view.screen.pause()
    finish_side()
    mapped = row_map.mapped() if row_map else []
    strips.finish(view, (found, settings), *mapped, then=finish_main or (lambda _: None))


def table(view: View) -> Table:
    scene = _scene(view, _settings(view))
    return _mode(scene).table(scene)


def hover(view: View, at: tuple[float, float]) -> Facts:
    scene = _scene(view, _settings(view))
    return pointed(scene, at) if (pointed := _mode(scene).hover) else []


def _redundancy(found: Result[Any]) -> list[str]:
    """Why the counts can be higher than on the Rules page."""
    if registry.find(found.method).takes != "baskets" or found.outcome.contingency is None:
        return []
    told = "The counts include redundant rules, which the Rules page hides."
    ways = {"keep": [f"{told} Drop them under More settings."], "drop": [], None: [told]}
    return ways[cast("str | None", found.params.get("redundant"))]


def _settings(view: View) -> Settings:
    method = method_of(view)
    if registry.FAMILIES[method.name] == "clusters":
        return view.settings(method.params, ClusterMap(view).clustered())
    data = replace(view, by_series=method.compares_series).data
    return view.settings(method.params, data.take(method.takes))


def _scene(view: View, settings: Settings) -> Scene:
    asked = {name: view.query.get(RANGE_PREFIX + name) for name in declared(Range)}
    span: Any = {name: text and declared(Range)[name].parse(text) for name, text in asked.items()}
    return Scene(view, result(view), settings, Range(**span))


def _modes(scene: Scene) -> dict[str, Mode]:
    return {m.name: m for m in _MODES if m.suits(scene)}


def _mode(scene: Scene) -> Mode:
    modes = _modes(scene)
    return modes[scene.view.option("show", list(modes))]


def _mode_buttons(scene: Scene, chosen: Mode) -> Markup:
    button = Markup('<button data-sets="show" value="{}" aria-pressed="{}">{}</button>')
    tabs = [
        button.format(m.name, str(m is chosen).lower(), m.title) for m in _modes(scene).values()
    ]
    if isinstance(scene.found, Grouped):
        pin = pin_of(scene.view, scene.found)
        is_pinned = scene.view.query.get(PIN, pin if chosen is COMPARE else "") == pin
        tabs.append(readouts.button("Pinned" if is_pinned else "Pin this result", PIN, pin))
    return Markup().join(tabs)


def _method_choice(view: View, method: Method[Any, Any, Any] | None) -> Control:
    """Every method that can take this data, by family."""
    offers = view.data.offers
    usable = {
        n: m for n in registry.FAMILIES if (m := registry.find(n)).takes in offers or m is method
    }
    groups = {
        title: names
        for family, title in _FAMILIES.items()
        if (names := [name for name in registry.names(family) if name in usable])
    }
    titles = {name: each.title for name, each in usable.items()}
    clears = (*_OF_ONE_METHOD, *(method.held if method else ()))
    return controls.choice(
        "method", "Method", titles, method.name if method else None, "", clears, groups=groups
    )


PAGE = Page("sensitivity", "Sensitivity", "penguins", layout, draw, table=table, hover=hover)
