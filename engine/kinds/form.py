"""A form is one way to take a table: the settings it has, how to infer them, and how to build."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.features.columns import Column, Role
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

NOT_NUMBERS = Problem("{setting} needs a number column, and {name} is not one. Choose another.")

Fields = dict[str, Field]

TO_JOURNEYS: Mapping[Takes, str] = {"sequences": "Set view to journeys."}


@dataclass(frozen=True, slots=True)
class Form:
    # What `len(data)` counts.
    unit: str
    # The shaping settings that apply. The first `needed` of them must have a value.
    settings: tuple[str, ...]
    build: Callable[[str, Table, Recipe], Dataset]
    # Fills in what it can of those settings, and never raises.
    infer: Callable[[Table, Recipe], Recipe] = lambda _, recipe: recipe
    needed: int = 0
    # For what it does not give, the way to get that.
    ways_out: Mapping[Takes, str] | None = None


def fields_of(table: Table, ignore: Iterable[str] = ()) -> Fields:
    ignored = set(ignore)
    return {field.name: field for field in table.fields if field.name not in ignored}


def filled(recipe: Recipe, **inferred: Any) -> Recipe:
    """What the user has set stays."""
    return recipe.having(**{k: v for k, v in inferred.items() if getattr(recipe, k) is None})


def numbers_in(fields: Fields, recipe: Recipe, setting: str) -> Any:
    """The numbers of the column that a setting names, or None if it names none."""
    if (name := getattr(recipe, setting)) is None:
        return None
    if fields[name].type != "numeric":
        raise NOT_NUMBERS.error(setting=setting, name=name)
    return fields[name].numbers


def columns_in_roles(table: Table, recipe: Recipe, roles: Iterable[Role]) -> tuple[Column, ...]:
    """Each role is a setting too. The columns that none of them names are ignored."""
    role_of = {getattr(recipe, role): role for role in reversed(list(roles))}

    def column(field: Field) -> Column:
        role = role_of.get(field.name, "ignored")
        note = "picks the top event of each step" if field.name == recipe.top_by else "not needed"
        note = note if role == "ignored" else ""
        # Among ids, "C536379" is one more id and not a missing number.
        if field.strays and role in ("basket", "item", "case", "event", "customer"):
            return Column(field.name, "text", role, field.missing - field.strays, note)
        return Column(field.name, field.type, role, field.missing, note)

    return tuple(map(column, table.fields))
