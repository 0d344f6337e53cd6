"""How a source is read, shaped and prepared. Imports nothing heavy: flags derive from it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.itemizing import Itemizing
from clusterdeck.engine.recipe.preparing import ROLE_SETTINGS, Preparing
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.recipe.reshaping import Reshaping
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.recipe.shaping import Shaping

UNKNOWN_ARGUMENT = Problem("There is no setting called {name!r}. Use {known}.")

# The settings that `Dataset.reshaped` takes, since they need nothing to be read again.
RESHAPED_BY = declared(Reshaping) | declared(Itemizing)


@dataclass(frozen=True)
class Recipe(Preparing, Itemizing, Reshaping, Shaping, Reading):
    # What a saved recipe learned from its first data, as JSON: see `features.fitted`.
    fitted: str = ""

    @classmethod
    def of(cls, **loose: object) -> "Recipe":
        """A valid recipe from values as people give them. None stands for the default."""
        return _DEFAULTS.changed(**loose)

    def changed(self, **loose: object) -> "Recipe":
        """This recipe with some settings given anew, as for `of`."""
        known = declared(Recipe)
        changes: dict[str, Any] = {"fitted": str(loose.pop("fitted", self.fitted) or "")}
        for name, value in loose.items():
            if name not in known:
                raise UNKNOWN_ARGUMENT.error(name=name, known=", ".join(known))
            changes[name] = known[name].default if value is None else known[name].parse(value)
        return self.having(**changes)

    def having(self, **exact: Any) -> "Recipe":
        """As `dataclasses.replace`, which takes ten times as long over so many fields."""
        recipe = object.__new__(Recipe)
        vars(recipe).update(vars(self), **exact)
        return recipe

    def role_changes(self, columns: str | Collection[str], role: str) -> dict[str, Any]:
        """The settings that give these columns a role, and leave the others as they are."""
        moved = dict.fromkeys([columns] if isinstance(columns, str) else columns)
        lists = {name: getattr(self, name) for name in ("text", *ROLE_SETTINGS.values())}
        wanted = {name: tuple(c for c in held if c not in moved) for name, held in lists.items()}
        wanted[ROLE_SETTINGS[role]] += tuple(moved)
        if role == "feature":
            wanted["text"] = self.text
        return {name: held for name, held in wanted.items() if held != lists[name]}

    @property
    def values(self) -> tuple[object, ...]:
        """Of every setting in turn, for a cache key. Spelling out their names is slow."""
        return tuple(vars(self).values())

    @property
    def settings(self) -> dict[str, Any]:
        """Those that differ from their defaults, ready for JSON and for `of`."""
        found = {}
        for name, spec in declared(Recipe).items():
            if (value := getattr(self, name)) != spec.default:
                found[name] = spec.plain(value)
        return found

    @property
    def about_content(self) -> Reading:
        """The other settings for reading describe one file's bytes, and need not suit the next."""
        return Reading(missing=self.missing, types=self.types, date_order=self.date_order)

    @property
    def reading(self) -> Reading:
        """The part that a file must be read again for."""
        return Reading(**{name: getattr(self, name) for name in declared(Reading)})

    @property
    def reshaping(self) -> Reshaping:
        return Reshaping(**{name: getattr(self, name) for name in declared(Reshaping)})

    @property
    def itemizing(self) -> Itemizing:
        return Itemizing(**{name: getattr(self, name) for name in declared(Itemizing)})


_DEFAULTS = Recipe()
