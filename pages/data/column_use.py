"""What the controls of a column offer, and the settings that each choice stands for."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from clusterdeck.engine.dataset import Column, Dataset
from clusterdeck.engine.features.handling import TRANSFORMS
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import ROLE_SETTINGS
from clusterdeck.engine.recipe.setting import declared

NOT_FOR_THESE = Problem("{choice!r} is no {what} for the chosen columns. Choose other columns.")

SETTINGS = declared(Recipe)
TYPES = SETTINGS["types"].choices
# As a role: these columns, and no others.
ONLY = "only"

_NUMBER_TRANSFORMS = ("none", "log", "quantile", "clip", "clip log")
# Their columns are one whole, such as the rows of a matrix.
_FIXED_KINDS = ("distances", "graph", "graphs")


def chosen(columns: Sequence[Column], which: list[int] | str) -> list[Column]:
    """By position, or those that have `which` in their name, or as their type or role."""
    if isinstance(which, list):
        return [columns[at] for at in which if 0 <= at < len(columns)]
    word = which.strip().casefold()
    return [
        each
        for each in columns
        if word in each.name.casefold() or word in (each.role, TYPES[each.type].casefold())
    ]


def has_features(data: Dataset) -> bool:
    """Or would have, if some column were one."""
    rows = data.kind == "table" or data.preparer is not None
    return rows and data.kind not in _FIXED_KINDS


def roles(data: Dataset) -> dict[str, str]:
    """The roles that can be given here. The others come from the settings of the kind."""
    return {role: role_title(role) for role in ROLE_SETTINGS if has_features(data)}


def role_title(role: str) -> str:
    return role.replace("_", " ").capitalize()


def transforms(type_: str | None) -> dict[str, str]:
    """For a type of column, or with None for any. A value names the settings that it joins."""
    offered = {
        "category": ("none", "ordered", "text"),
        "text": ("text",),
        None: (*_NUMBER_TRANSFORMS, "text"),
    }.get(type_, _NUMBER_TRANSFORMS)
    return {value: transform_title(value) for value in offered}


def transform_title(value: str) -> str:
    if value == "none":
        return "As it is"
    return " + ".join(SETTINGS[name].label for name in value.split()) + "…" * (value == "ordered")


def changed(
    recipe: Recipe, data: Dataset, names: Collection[str], use: Mapping[str, Any]
) -> Recipe:
    """`data` is what `recipe` gives now, which may have more transforms than it names."""
    columns = [each for each in data.columns if each.name in names]
    names = dict.fromkeys(each.name for each in columns)
    for what, choice in use.items():
        if what == "type":
            others = [pair for pair in recipe.types if pair[0] not in names]
            given = [(name, choice) for name in names if choice]
            recipe = _transformed(recipe, data, names, ()).changed(types=others + given)
        elif what == "role" and choice in (ONLY, *roles(data)):
            recipe = _in_role(recipe, names, choice)
        elif what == "weight":
            weights = {name: each for name, each in recipe.weights if name not in names}
            given = [(name, choice) for name in names if choice not in ("", "1")]
            recipe = recipe.changed(weights=weights | dict(given))
        elif what == "ordered":
            recipe = _transformed(recipe, data, names, ())
            recipe = recipe.changed(ordered=[*recipe.ordered, *((name, choice) for name in names)])
        elif fit := [c.name for c in columns if choice in list(transforms(c.type))]:
            recipe = _transformed(recipe, data, dict.fromkeys(fit), choice.split())
            if choice == "text":
                recipe = recipe.changed(**recipe.role_changes(fit, "feature"))
        else:
            raise NOT_FOR_THESE.error(choice=choice, what=what)
    return recipe


def _in_role(recipe: Recipe, names: Collection[str], role: str) -> Recipe:
    if role == ONLY:
        recipe = recipe.changed(columns=list(names), include=None)
        recipe = recipe.changed(text=[name for name in recipe.text if name in names])
    return recipe.changed(
        **recipe.role_changes(names, role if role in ROLE_SETTINGS else "feature")
    )


def _transformed(
    recipe: Recipe, data: Dataset, names: Collection[str], wanted: Collection[str]
) -> Recipe:
    """The columns join the lists that are `wanted`, and leave the others."""
    changes: dict[str, Any] = {"ordered": [pair for pair in recipe.ordered if pair[0] not in names]}
    for setting in (*TRANSFORMS, "text"):
        held = list(getattr(data.recipe, setting) or ())
        listed = [name for name in held if name not in names] + list(names) * (setting in wanted)
        if listed != held:
            changes[setting] = listed
    return recipe.changed(**changes)
