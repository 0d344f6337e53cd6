"""The panel's fold that says which items the baskets hold: ranges, groups and the level."""

from dataclasses import dataclass, replace
from typing import Any

from clusterdeck.components import controls
from clusterdeck.components.controls import Control
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.params import declared, param
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features.hierarchy import ALL, ITEMS
from clusterdeck.engine.recipe import RESHAPED_BY
from clusterdeck.engine.recipe.itemizing import cuts_text
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.view import Settings, View

_FOLD = "Items: ranges, rare and common"
_LEVEL = "item_level"
_FOR_NUMBERS = "bins", "bin_by", "cuts"


def _like(name: str, **look: Any) -> Any:
    """The control of a setting, which starts where the data was loaded."""
    spec = RESHAPED_BY[name]

    def loaded(context: Any) -> Any:
        value = getattr(context.data.recipe, name)
        return "; ".join(map(cuts_text, value)) or None if name == "cuts" else value

    return param(loaded, label=spec.label, help=spec.help, choices=spec.choices, **look)


@dataclass(frozen=True, slots=True)
class _Controls:
    bins: int = _like("bins", legal=(2, 100), slider=(2, 12))
    bin_by: str = _like("bin_by")
    cuts: str | None = _like("cuts", read=str)
    rare_below: float = _like("rare_below", legal=(0, 1), slider=(0, 0.25))
    drop_above: float = _like("drop_above", legal=(0, 1), slider=(0.05, 1))


def settings(view: View) -> Settings:
    """Those that apply to this data."""
    fields = view.data.origins.fields
    idle: tuple[str, ...] = () if any(each.type == "numeric" for each in fields) else _FOR_NUMBERS
    idle += () if fields else ("rare_below",)
    params = {name: spec for name, spec in declared(_Controls).items() if name not in idle}
    return view.settings(params, view.data)


def shown(view: View, own: Settings) -> list[Control]:
    folded = [replace(control, fold=_FOLD) for control in own.controls()]
    if not (levels := _levels(view)):
        return folded
    return [controls.choice(_LEVEL, "Items at level", levels, _level(view)), *folded]


def applied(view: View, own: Settings, data: Dataset) -> Dataset:
    given: dict[str, Any] = {name: own.params[name].parse(text) for name, text in own.given.items()}
    if "cuts" in given:
        given["cuts"] = [
            entry.strip() for entry in (given["cuts"] or "").split(";") if entry.strip()
        ]
    if view.query.get(_LEVEL) in _levels(view):
        given[_LEVEL] = view.query[_LEVEL]
    return _itemized(view.job, data, tuple(given.items())) if given else data


def _levels(view: View) -> dict[str, str]:
    baskets = view.data.take("baskets")
    assert isinstance(baskets, Baskets)
    each = {title: title for title in baskets.levels}
    return {ALL: "All levels at once", **each, ITEMS: "The items alone"} if each else {}


def _level(view: View) -> str:
    levels, loaded = list(_levels(view)), (view.data.recipe.item_level or ALL).strip().casefold()
    return view.option(_LEVEL, sorted(levels, key=lambda level: level.casefold() != loaded))


@stage
def _itemized(job: Job, data: Dataset, given: tuple[tuple[str, Any], ...]) -> Dataset:
    job.report("Making the items")
    changed = data.reshaped(**dict(given))
    changed.take("baskets")
    return changed
