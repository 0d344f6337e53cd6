"""The stored record of a data set: a file or a demo, and the recipe that prepares it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.store.shelves import damaged

FORMAT = 2

NEWER_FORMAT = Problem("This data was stored by a newer clusterdeck. Upgrade to open it.")


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    # As the user gave it.
    recipe: Recipe
    file: str | None = None
    demo: str | None = None
    # The kind and the roles as they were inferred when it was stored.
    guessed: tuple[tuple[str, Any], ...] = ()

    def record(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode()

    @classmethod
    def read(cls, record: bytes) -> "Entry":
        try:
            stored = json.loads(record)
            if stored.pop("format") <= FORMAT:
                guessed = tuple((name, value) for name, value in stored.get("guessed", ()))
                entry = cls(
                    **stored | {"recipe": Recipe.of(**stored["recipe"]), "guessed": guessed}
                )
                if isinstance(entry.file, str) or entry.demo in DEMOS:
                    return entry
                raise ValueError("it names no data")
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise damaged("datasets") from error
        raise NEWER_FORMAT.error()
