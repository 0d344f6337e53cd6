"""A change of the recipe, as the page's controls put it into the URL.

Steps say what to change rather than what the outcome is, so several can be under way at once.
"""

import io
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, NonNegativeInt, TypeAdapter, ValidationError

from clusterdeck.engine.features import filters
from clusterdeck.engine.features.advice import advice
from clusterdeck.engine.features.names import UNKNOWN_COLUMN
from clusterdeck.engine.features.stored import pinned, read_recipe
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.recipe.setting import column, declared
from clusterdeck.engine.recipe.shaping import Shaping
from clusterdeck.engine.store import Entry
from clusterdeck.pages.data import column_use
from clusterdeck.pages.view import View

BAD_STEP = Problem("The change in this link is damaged. Make it again on this page.")

# These change what the columns are called.
_RENAMING = {"encoding", "separator", "header"}


class Step(BaseModel, extra="forbid"):
    set: dict[str, Any] = {}
    # A value that joins or leaves a list setting.
    add: dict[str, str] = {}
    drop: dict[str, str] = {}
    # Positions in the list of columns, or a search in it, and what to do with those columns.
    columns: list[int] | str = []
    use: dict[str, str | list[str]] = {}
    # The positions in the file of the first and the last step column.
    span: tuple[NonNegativeInt, NonNegativeInt] | None = None
    # The action and the column of a piece of advice to follow.
    advice: tuple[str, str] | None = None
    # A whole recipe: the text of a saved one, or the id of the data that has it.
    recipe: str | None = None
    like: str | None = None
    # The name under which an uploaded file with an item hierarchy was received.
    hierarchy: str | None = None

    @property
    def settles(self) -> bool:
        """It says how to take the file, which may need several steps before any of them works."""
        about_file = self.set.keys() & {*declared(Reading), *declared(Shaping)}
        return bool(about_file or self.span or self.like)


_STEPS: TypeAdapter[list[Step]] = TypeAdapter(Annotated[list[Step], Field(max_length=100)])


def steps_in(view: View) -> list[Step]:
    """Those of `edit`, after the settings that the URL gives by name."""
    named = {name: view.query[name] for name in declared(Recipe) if name in view.query}
    try:
        return [Step(set=named)] * bool(named) + _STEPS.validate_json(view.query.get("edit", "[]"))
    except ValidationError:
        raise BAD_STEP.error() from None


def steps_text(steps: list[Step]) -> str | None:
    return _STEPS.dump_json(steps, exclude_defaults=True).decode() if steps else None


def applied(view: View, entry: Entry, step: Step) -> Entry:
    recipe = entry.recipe
    if step.set.keys() - {"fitted", *declared(Recipe)}:
        raise BAD_STEP.error()
    if step.like is not None:
        recipe = pinned(view.store.open(view.job, step.like))
    if step.recipe is not None:
        # How this file's bytes are read is no part of a saved recipe.
        saved = read_recipe(step.recipe)
        own = {name for name, spec in declared(Reading).items() if spec.shape == "one"}
        own -= saved.settings.keys()
        recipe = saved.changed(**{name: getattr(recipe, name) for name in own})
    if step.hierarchy:
        received = io.BytesIO(view.store.received(step.hierarchy).content())
        recipe = recipe.changed(hierarchy=received, item_level=None)
    if step.span:
        fields = view.store.table(view.job, entry).fields[min(step.span) : max(step.span) + 1]
        recipe = recipe.changed(steps=[field.name for field in fields])
    if step.advice:
        offered = advice(view.store.prepare(view.job, entry))
        for each in (each for each in offered if (each.action, each.column) == step.advice):
            recipe = recipe.changed(**each.changes)
    for name, value in (step.add | step.drop).items():
        if name not in declared(Recipe) or declared(Recipe)[name].shape == "one":
            raise BAD_STEP.error()
        # A value for a column is dropped by that column's name.
        by_column = declared(Recipe)[name].shape == "per_column"
        others = [it for it in getattr(recipe, name) or () if (it[0] if by_column else it) != value]
        recipe = recipe.changed(**{name: others + [value] * (name in step.add)})
    if step.use:
        data = view.store.prepare(view.job, entry)
        listed = column_use.chosen(view.data.columns, step.columns)
        recipe = column_use.changed(recipe, data, {each.name for each in listed}, step.use)
    return replace(entry, recipe=recipe.changed(**_outdated(step) | step.set), guessed=())


def _outdated(step: Step) -> dict[str, None]:
    """The settings that lose their meaning with this step."""
    if "sheet" in step.set:
        return dict.fromkeys(declared(Recipe))
    names = ["types", *declared(Shaping)] if step.set.keys() & _RENAMING else []
    names += declared(Shaping) if "kind" in step.set else ()
    if names or "view" in step.set:
        names += ["cuts", "hierarchy_columns", "item_level"]
    if step.set.keys() & {"missing", *_RENAMING, *declared(Shaping)}:
        names.append("only_rows")  # The rows may now be others.
    if "hierarchy" in step.set or "hierarchy_columns" in step.drop:
        names.append("item_level")
    return dict.fromkeys(names)


def without_lost_columns(view: View, entry: Entry) -> Entry:
    """Another reading or view has other columns, and what was said of the old ones goes."""
    recipe, specs = entry.recipe, declared(Preparing)
    try:
        view.store.prepare(view.job, entry)
        return entry
    except InputError as error:
        if error.problem is not UNKNOWN_COLUMN:
            raise
    plain = replace(entry, recipe=recipe.changed(**dict.fromkeys(specs)))
    names = {each.name for each in view.store.prepare(view.job, plain).columns}
    kept: dict[str, Any] = {
        "where": filters.conditions_on(view.store.table(view.job, entry), recipe)
    }
    for name, spec in specs.items():
        if spec.shape == "per_column":
            kept[name] = [pair for pair in getattr(recipe, name) if pair[0] in names]
        elif spec.read is column:
            kept[name] = [each for each in getattr(recipe, name) or () if each in names] or None
    return replace(entry, recipe=recipe.changed(**kept))
