"""The controls of the left panel.

A control's component carries no value. The browser fills that in from `state`, so that a new
value or range never rebuilds a slider under the user's hand.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dash_mantine_components as dmc
from dash import html

from clusterdeck.engine.contract.params import Param

_MORE = "More settings"


@dataclass(frozen=True)
class Control:
    # The URL parameter that it sets.
    name: str
    component: Any
    state: Mapping[str, Any] = field(default_factory=dict)
    # URL parameters that lose their meaning when this one changes.
    clears: tuple[str, ...] = ()
    folded: bool = False
    # The title of a fold of its own, which it shares with others of that title.
    fold: str = ""


def choice(
    name: str,
    label: str,
    options: Mapping[str, str],
    value: str | None,
    help: str = "",
    clears: tuple[str, ...] = (),
    folded: bool = False,
    groups: Mapping[str, Sequence[str]] | None = None,
) -> Control:
    def entries(values: Iterable[str]) -> list[Any]:
        return [{"value": value, "label": options[value]} for value in values]

    grouped = [{"group": title, "items": entries(each)} for title, each in (groups or {}).items()]
    select = dmc.Select(
        id={"control": "choice", "name": name},
        label=label,
        description=help or None,
        data=grouped or entries(options),
        allowDeselect=False,
        inputWrapperOrder=["label", "input", "description"],
        searchable=len(options) > 15,
        # A choice can rebuild the panel, which then gives the focus back to this list.
        openOnFocus=False,
        maxDropdownHeight=440,
        size="xs",
        className="control",
    )
    return Control(name, select, {"choice": value}, clears, folded)


def for_param(name: str, spec: Param, clears: tuple[str, ...]) -> Control:
    """A list to choose from, a slider with a box for an exact value, or only the box."""
    if spec.choices:
        return choice(name, spec.label, spec.choices, None, spec.help, clears, spec.folded)
    has_slider = spec.slider is not None
    is_wide = bool(spec.read) and not has_slider
    number = _number(name, spec.name, spec.label, spec.help, spec.optional, has_slider, is_wide)
    return Control(name, number, {}, clears, spec.folded)


# Dash takes longer to build these than the engine takes to answer a step.
@functools.lru_cache(maxsize=512)
def _number(
    name: str, known_as: str, label: str, help: str, optional: bool, has_slider: bool, is_wide: bool
) -> Any:
    box = dmc.TextInput(
        id={"control": "box", "name": name},
        debounce=True,
        placeholder="none" if optional else "",
        size="xs",
        className="box wide" if is_wide else "box",
        **{"aria-label": f"Exact {known_as}"},
    )
    in_label = label.lower().startswith(known_as.replace("_", " "))
    code = [] if in_label else [html.Code(known_as)]
    parts: list[Any] = [html.Div([html.Span([label, *code]), box], className="control-head")]
    if has_slider:
        marked: dict[str, Any] = {"data-strip": name}
        parts += [html.Div(className="strip", **marked), _slider(name, f"{known_as}: {label}")]
    parts.append(html.P(help, className="help"))
    return html.Div(parts, className="control")


def param_state(spec: Param, value: object, span: Sequence[float], stops: list[float]) -> Any:
    """What `for_param`'s control shows. `span` is the slider's own range, before any widening."""
    if spec.choices:
        return {"choice": value}
    text = "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
    return {"box": text, "value": value, "span": span, "stops": stops}


def panel(controls: Sequence[Control]) -> list[Any]:
    folds: dict[str, list[Any]] = {}
    for control in controls:
        folds.setdefault(control.fold or _MORE * control.folded, []).append(control.component)
    shown = folds.pop("", [])
    return shown + [html.Details([html.Summary(title), *held]) for title, held in folds.items()]


def _slider(name: str, label: str) -> Any:
    # The slider's own value is a position in its list of stops, which `scale` looks up.
    return dmc.Slider(
        id={"control": "slider", "name": name},
        min=0,
        max=1,
        step=1,
        scale={"function": "stopAt", "options": {"name": name}},
        label=None,
        updatemode="drag",
        thumbLabel=label,
        thumbSize=18,
        size="sm",
        disabled=True,
        **{"data-slider": name},
    )
