"""A recipe as a file: its settings, and what it learned from the data that it was made on."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path

from clusterdeck.engine.features.fitted import (
    DAMAGED_RECIPE,
    Fitted,
    Pinned,
    fingerprint,
    read_fitted,
)
from clusterdeck.engine.features.itemizing import saved_items
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.unpack import file_bytes
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.itemizing import Itemizing
from clusterdeck.engine.writing import written

FORMAT, VERSION = "clusterdeck recipe", 1

NOT_A_RECIPE = Problem(
    "This is not a recipe, or it was cut short. Use a file that save_recipe or the Data page wrote."
)
NEWER_RECIPE = Problem("This recipe was saved by a newer clusterdeck. Upgrade to use it.")


def pinned(data: Dataset, items: bool = True) -> Recipe:
    """The recipe that prepares new rows just as those of `data`; with `items`, as baskets too."""
    recipe = replace(data.recipe, **asdict(data.recipe.about_content), fitted="", only_rows=None)
    for guess in data.guesses:
        if guess.setting == "date_order" and not guess.doubt:
            recipe = replace(recipe, date_order=recipe.date_order or guess.value)
    recipe = replace(recipe, saved_items=pinned_items(data) if items else None)
    if not (preparer := data.preparer):
        return recipe
    recipe = replace(recipe, scale=recipe.scale or preparer.recipe.scale or "standard")
    if preparer.saved:
        return replace(recipe, fitted=data.recipe.fitted)
    if preparer.rows == 1:
        data.take("features")  # Refuses, since one row has no spread to learn.
    columns = tuple(
        Pinned(
            c.name,
            c.type,
            c.role,
            "" if c.role == "feature" else c.note,
            c.name in preparer.measures,
        )
        for c in preparer.columns
    )
    settings = fingerprint(preparer.recipe, [field.name for field in preparer.fields])
    return replace(recipe, fitted=Fitted(columns, preparer.preparation, settings).text())


def pinned_items(data: Dataset) -> str | None:
    if "baskets" not in data.offers:
        return None

    def as_read() -> object:
        return data.reshaped(**asdict(Itemizing())).take("baskets")

    return saved_items(as_read, data.origins, data.recipe)


def recipe_text(data: Dataset, items: bool = True) -> str:
    recipe = pinned(data, items)
    head = {"format": FORMAT, "version": VERSION, "settings": recipe.settings}
    # The settings are for people to read; what was learned takes one line.
    lines = json.dumps(head, indent=1).removesuffix("\n}")
    return f'{lines},\n "fitted": {recipe.fitted or "null"}\n}}\n'


def read_recipe(text: str | bytes) -> Recipe:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise NOT_A_RECIPE.error() from error
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise NOT_A_RECIPE.error()
    if not isinstance(stored.get("version"), int):
        raise DAMAGED_RECIPE.error(reason="it has no version")
    if stored["version"] > VERSION:
        raise NEWER_RECIPE.error()
    if not isinstance(stored.get("settings"), dict) or "fitted" not in stored:
        raise DAMAGED_RECIPE.error(reason="its settings, or what was fitted, are missing")
    try:
        recipe = Recipe.of(**stored["settings"])
    except (InputError, TypeError) as error:
        raise DAMAGED_RECIPE.error(reason=str(error).rstrip(".")) from error
    fitted = "" if stored["fitted"] is None else read_fitted(json.dumps(stored["fitted"])).text()
    return replace(recipe, fitted=fitted)


def load_recipe(path: str | os.PathLike[str]) -> Recipe:
    return read_recipe(file_bytes(Path(path).expanduser()))


def save_recipe(data: Dataset, path: str | os.PathLike[str]) -> None:
    text = recipe_text(data)
    with written(path, "recipe") as out:
        out.write(text.encode())
