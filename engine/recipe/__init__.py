"""How a source is read, shaped and prepared. Imports nothing heavy: flags derive from it."""

from dataclasses import dataclass

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.recipe.shaping import Shaping

UNKNOWN_ARGUMENT = Problem("There is no setting called {name!r}. Use {known}.")


@dataclass(frozen=True)
class Recipe(Preparing, Shaping, Reading):
    @classmethod
    def of(cls, **loose: object) -> "Recipe":
        """A valid recipe from values as people give them. None stands for the default."""
        known = declared(Recipe)
        for name in loose:
            if name not in known:
                raise UNKNOWN_ARGUMENT.error(name=name, known=", ".join(known))
        return cls(**{name: known[name].parse(v) for name, v in loose.items() if v is not None})

    @property
    def reading(self) -> Reading:
        """The part that a file must be read again for."""
        return Reading(**{name: getattr(self, name) for name in declared(Reading)})
