"""The panel's two folds in which events are picked: to reshape cases, and to narrow patterns."""

from dataclasses import replace
from typing import Any

from dash import html
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.journeys import pickers
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.patterns.journeys.anchors import common_events
from clusterdeck.engine.patterns.sequential.anchors import entries_of
from clusterdeck.engine.recipe.reshaping import Binning, Reshaping
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.journeys import methods
from clusterdeck.pages.shared.pictures import declared_by
from clusterdeck.pages.view import Settings, View

_SETTINGS = declared(Reshaping)
_OF_EVENTS = {name: spec for name, spec in _SETTINGS.items() if name not in declared(Binning)}
_LISTS = ("hide", "merge", "contains", "giveaways")
_OF_PATTERNS = ("contains", "starts_with", "ends_with")
_AS_READ, _AS_SHAPED = "events-as-read", "events-as-shaped"
# An empty list, where an empty value would bring back the one that the data was loaded with.
_NONE = '""'
# Rarer events than these can still be typed.
_OFFERED = 5000
_LEVEL_COUNTS = 2, 3, 4, 5, 6, 8, 10
_AVERAGES = 1, 2, 3, 4, 6, 12, 24, 48, 100, 1000


def layout() -> list[Any]:
    return [html.Div(id=name) for name in ("reshaping", "narrowing", "as-read", "as-shaped")]


def shortened(view: View) -> View:
    """With long lists of events stored, and only their ids in the URL."""
    spelled_out = (name for name in _LISTS if view.query.get(name) == view.long(name))
    texts = {name: view.short(view.query[name]) for name in spelled_out}
    changes = {name: text for name, text in texts.items() if text != view.query[name]}
    return view.changed(**changes) if changes else view


def reshaped(view: View) -> View:
    """The view whose data is reshaped as its URL says."""
    given = tuple(_given(view).items())
    if not given:
        return view
    shaped = replace(view)
    shaped.data = _reshaped(view.job, view.data, given)
    return shaped


def picked(method: Method[Any, Any, Any]) -> list[str]:
    """The parameters that have a field here, in place of a control."""
    names = *declared_by(methods.__name__, method.name, "EVENTS"), *_OF_PATTERNS
    return [name for name in names if name in method.params]


def show_reshaping(view: View) -> None:
    """Before the data is reshaped, so that a setting which fails can be taken back."""
    recipe, fields = view.data.recipe, []
    sequences: Any = view.data.unshaped.take("sequences")
    loaded = {name: getattr(recipe, name) for name in _SETTINGS}
    loaded["merge"] = tuple(map("=".join, recipe.merge))
    values = loaded | _given(view)
    for name, spec in _OF_EVENTS.items():
        value, texts = values[name], (name, spec.label, spec.help)
        if spec.choices:
            fields.append(_choice(name, value))
        elif spec.shape != "one":
            none = _NONE * bool(loaded[name])
            fields.append(pickers.several(*texts, _AS_READ, value, none, spec.shape != "list"))
        elif value or (sequences.times is not None and sequences.binned is None):
            fields.append(pickers.single(*texts, "", value or ""))
    in_use = sum(values[name] != spec.default for name, spec in _OF_EVENTS.items())
    folds = pickers.fold("Reshape events", fields, in_use) * (sequences.graphs is None)
    view.write("reshaping", _level_fold(view, sequences) + folds)
    view.write("as-read", _listed(view.job, sequences, _AS_READ))


def level_choosers(view: View) -> Markup:
    """The settings that are changed most while looking at a curve."""
    recipe = view.data.recipe
    counts = {str(n): f"{n} levels" for n in sorted({*_LEVEL_COUNTS, recipe.levels})}
    sizes = {str(n): f"Means of {n:,}" for n in sorted({*_AVERAGES, recipe.average})}
    lists = {"level_by": _SETTINGS["level_by"].choices, "levels": counts}
    lists["average"] = sizes | {"1": "Each value"}
    return Markup().join(
        readouts.chooser(name, _SETTINGS[name].label, options, str(getattr(recipe, name)))
        for name, options in lists.items()
        if name != "levels" or recipe.level_by != "direction"
    )


def _level_fold(view: View, sequences: Sequences) -> Markup:
    if sequences.binned is None:
        return Markup()
    fields, usual = [], "one" if sequences.binned.series is None else "cases"
    for name, spec in declared(Binning).items():
        value = str(view.query.get(name) or getattr(view.data.recipe, name) or usual)
        if spec.choices:
            fields.append(_choice(name, value))
        else:
            fields.append(pickers.single(name, spec.label, spec.help, "", value))
    return pickers.fold("Levels", fields, sum(name in view.query for name in declared(Binning)))


def _choice(name: str, value: str) -> Markup:
    label = _SETTINGS[name].label
    chooser = readouts.chooser(name, label, _SETTINGS[name].choices, value)
    return Markup('<p class="picker"><b>{}</b>{}</p>').format(label, chooser)


def show_narrowing(view: View, method: Method[Any, Any, Any], mining: Settings) -> None:
    names, fields = [name for name in picked(method) if name in mining.shown], []
    for name in names:
        spec, text = method.params[name], view.long(name)
        reason = text and spec.objection and spec.objection(mining.context, text)
        help = Markup("<mark>Not applied</mark> as {}").format(reason) if reason else spec.help
        if name in _LISTS:
            chosen = entries_of(text)
            fields.append(pickers.several(name, spec.label, help, _AS_SHAPED, chosen))
        else:
            fields.append(pickers.single(name, spec.label, help, _AS_SHAPED, text))
    in_use = sum(name in view.query for name in names)
    view.write("narrowing", pickers.fold("Patterns by event", fields, in_use) * bool(names))
    view.write("as-shaped", _listed(view.job, mining.context.data, _AS_SHAPED) * bool(names))


def _given(view: View) -> dict[str, Any]:
    texts = {name: view.long(name) for name in _SETTINGS if view.query.get(name)}
    return {
        name: tuple(entries_of(text)) if name in _LISTS else text for name, text in texts.items()
    }


@stage
def _reshaped(job: Job, data: Dataset, given: tuple[tuple[str, Any], ...]) -> Dataset:
    job.report("Reshaping the events")
    shaped = data.reshaped(**dict(given))
    shaped.take("sequences")
    return shaped


@stage
def _listed(job: Job, sequences: Sequences, name: str) -> Markup:
    return pickers.event_list(name, common_events(job, sequences)[:_OFFERED])
