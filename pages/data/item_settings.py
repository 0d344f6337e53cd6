"""The part of the recipe's form that says which items the baskets hold."""

from collections.abc import Iterable

from markupsafe import Markup

from clusterdeck.components import forms
from clusterdeck.components.forms import tag
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features.hierarchy import ALL, ITEMS
from clusterdeck.engine.reading.table import Guess
from clusterdeck.engine.recipe.itemizing import cuts_text
from clusterdeck.pages.data.column_use import SETTINGS

_SAVED = "A saved recipe gives the ranges and groups, as it learned them from its first data."
_MOST_COLUMNS = 200


def plain_settings(data: Dataset) -> list[Guess]:
    """Those that apply here and need no control of their own."""
    fields = data.origins.fields
    names = ["bins", "bin_by"] * any(each.type == "numeric" for each in fields)
    guesses = [Guess(name, None) for name in (*names, *["rare_below"] * bool(fields), "drop_above")]
    if data.recipe.hierarchy or data.recipe.hierarchy_columns:
        baskets = data.take("baskets")
        assert isinstance(baskets, Baskets)
        guesses.append(Guess("item_level", ALL, (*baskets.levels, ITEMS)))
    return guesses


def own_rows(data: Dataset) -> list[Markup]:
    recipe, rows = data.recipe, []
    if any(each.type == "numeric" for each in data.origins.fields):
        box = forms.box(data_adds="cuts", placeholder="such as Age=18 65", **_marks("cuts"))
        chips = _chips("cuts", ((cuts_text(pair), pair[0]) for pair in recipe.cuts))
        rows.append(forms.setting_row(SETTINGS["cuts"], box + chips))
    if not recipe.hierarchy_columns:
        rows.append(_file_row(bool(recipe.hierarchy)))
    free = [each.name for each in data.columns if each.role == "ignored"][:_MOST_COLUMNS]
    if free and (recipe.item or recipe.event) and not (recipe.hierarchy or recipe.view):
        name, given = "hierarchy_columns", recipe.hierarchy_columns
        options = {"": "Add a column…"} | {each: each for each in free if each not in given}
        choice = forms.select(options, "", data_adds=name, **_marks(name))
        rows.append(
            forms.setting_row(SETTINGS[name], choice + _chips(name, zip(given, given, strict=True)))
        )
    # With features, the recipe's own button does this too.
    if recipe.saved_items and data.item_columns and not recipe.fitted:
        anew = {"set": {"saved_items": None}}
        button = forms.step_button("Learn them from this data", anew, class_="quiet")
        rows.append(tag("div", [tag("p", _SAVED), button], class_="fitted"))
    return rows


def _file_row(is_given: bool) -> Markup:
    text = "Choose another file…" if is_given else "Choose a file…"
    marks = _marks("hierarchy") | {"aria_label": f"Item hierarchy: {text}"}
    control = tag("button", text, class_="quiet", data_action="open-hierarchy", **marks)
    if is_given:
        step = {"set": {"hierarchy": None}}
        drop = forms.step_button("Remove the hierarchy ×", step, class_="quiet given")
        control += tag("div", drop, class_="chips")
    return forms.setting_row(SETTINGS["hierarchy"], control)


def _marks(name: str) -> dict[str, str]:
    return {"id": f"set-{name}", "aria_describedby": f"help-{name}"}


def _chips(name: str, entries: Iterable[tuple[str, str]]) -> Markup:
    chips = [
        forms.step_button(
            f"{text} ×", {"drop": {name: value}}, class_="quiet given", aria_label=f"Remove {text}"
        )
        for text, value in entries
    ]
    return tag("div", chips, class_="chips") if chips else Markup()
