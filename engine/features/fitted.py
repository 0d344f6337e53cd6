"""What a recipe learned from its first data, as the JSON text in `Recipe.fitted`."""

import functools
import json
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from clusterdeck.engine.features.columns import Role
from clusterdeck.engine.features.handling import TRANSFORMS
from clusterdeck.engine.features.lasting import lasting_key
from clusterdeck.engine.features.names import squeezed
from clusterdeck.engine.features.numbers import NumberStep
from clusterdeck.engine.features.preparation import Preparation
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Type
from clusterdeck.engine.recipe import Recipe

DAMAGED_RECIPE = Problem("The recipe is damaged: {reason}. Save it again from the first data.")

_OVERALL = "impute", "scale", "clip_share", "max_levels", "text_dimensions", "pca"


@dataclass(frozen=True, slots=True)
class Pinned:
    name: str
    type: Type
    role: Role
    # Why it is left out.
    reason: str
    # A view made it, as it does the count of an event.
    measure: bool


@dataclass(frozen=True)
class Fitted:
    __pydantic_config__: ClassVar[Any] = {"allow_inf_nan": False, "extra": "forbid"}

    columns: tuple[Pinned, ...]
    preparation: Preparation
    # Tells whether the settings are still those that all this was learned under.
    fingerprint: str

    def __post_init__(self) -> None:
        steps = self.preparation.steps
        if not steps or [step.name for step in steps] != [each.name for each in self.features]:
            raise ValueError("its steps do not match its columns")
        for step, column in zip(steps, self.features, strict=True):
            if isinstance(step, NumberStep):
                words = column.type in ("category", "text")
                if step.fill is None or (words and not step.levels):
                    raise ValueError(f"the step of {step.name} is incomplete")

    @property
    def features(self) -> list[Pinned]:
        return [column for column in self.columns if column.role == "feature"]

    def text(self) -> str:
        return str(_adapter().dump_json(self).decode())


@functools.lru_cache(maxsize=4)
def read_fitted(text: str) -> Fitted:
    from pydantic import ValidationError  # Deferred to keep start-up fast.

    try:
        fitted: Fitted = _adapter().validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, ("fitted", *first["loc"])))
        raise DAMAGED_RECIPE.error(reason=f"at {place}, {first['msg']}") from error
    # A default must not stand in for an entry that was lost.
    if json.loads(fitted.text()) != json.loads(text):
        raise DAMAGED_RECIPE.error(reason="an entry under fitted is missing")
    return fitted


def saved_measures(recipe: Recipe) -> list[str]:
    """The columns that a view made for the first data, and must make again for new rows."""
    columns = read_fitted(recipe.fitted).columns if recipe.fitted else ()
    return [column.name for column in columns if column.measure]


def fingerprint(recipe: Recipe, features: list[str]) -> str:
    """Of the settings that shape these features, however the columns' names are spelled."""
    settings: dict[str, dict[str, Any]] = {
        "text": dict.fromkeys(recipe.text, True),
        "types": dict(recipe.types),
        "ordered": dict(recipe.ordered),
        "weights": dict(recipe.weights),
        **{name: dict.fromkeys(getattr(recipe, name) or (), True) for name in TRANSFORMS},
    }
    used = set(map(squeezed, features))
    by_column = {
        setting: {short: its for name, its in held.items() if (short := squeezed(name)) in used}
        for setting, held in settings.items()
    }
    overall = replace(recipe, scale=None if recipe.scale == "standard" else recipe.scale).settings
    shaping = by_column | {name: overall.get(name) for name in _OVERALL}
    # Without what is unset, so that a setting that is added later changes nothing.
    return lasting_key({name: value for name, value in shaping.items() if value not in ({}, None)})


@functools.cache
def _adapter() -> Any:
    from pydantic import TypeAdapter  # Deferred to keep start-up fast.

    return TypeAdapter(Fitted)
