"""The recipe's form: how the file is read, what it holds, and how its rows are prepared."""

from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup

from clusterdeck.components import forms
from clusterdeck.components.forms import tag
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.kinds.choices import choices
from clusterdeck.engine.reading.table import Guess
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.reading import DECIMAL_MARKS, SEPARATORS, Reading
from clusterdeck.engine.recipe.setting import Setting, column, declared
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.data import column_use, item_settings
from clusterdeck.pages.data.column_use import SETTINGS
from clusterdeck.pages.view import View

# Of more, a name is typed rather than chosen.
_MOST_OPTIONS = 1000
# A doubt with so few answers has a button for each.
_MOST_BUTTONS = 2
_STEPPED = ("sequences", "series")
_OPEN_ENDED = ("encoding", "separator", "item_separator")
_UNSEEN = Guess("separator", None, tuple(SEPARATORS)), Guess("decimal", None, tuple(DECIMAL_MARKS))
_EXAMPLES = {"missing": "such as -999", "where": "such as price > 0"}
_FITTED = "A saved recipe gives the scales and levels, as it learned them from its first data."


def show_settings(
    view: View,
    recipe: Recipe,
    table: Table | None,
    data: Dataset | None = None,
    known: Sequence[Guess] = (),
) -> None:
    """`recipe` is as the user gave it. Without a table, `known` is what reading found out."""
    if table is None:
        reading = {each.setting: each for each in (*_unguessed(Reading), *_UNSEEN, *known)}
        sections = {"Reading": list(reading.values()), "What it holds": [Guess("kind", None)]}
    else:
        sections = {
            "Reading": list(table.guesses),
            "What it holds": list(_choices(view.job, table, recipe)),
            "Preparing": _preparing(table, data),
        }
    parts = []
    for title, guesses in sections.items():
        rows = [_row(SETTINGS[each.setting], recipe, each) for each in guesses]
        if table and any(g.setting == "kind" and g.value in _STEPPED for g in guesses):
            rows += [_span_row(table, (data.recipe if data else recipe).steps)] * bool(table.fields)
        parts += [tag("h3", title), *rows] * bool(rows)
    if data and "baskets" in data.offers:
        rows = [_row(SETTINGS[g.setting], recipe, g) for g in item_settings.plain_settings(data)]
        rows = [tag("summary", "Items of baskets"), *rows, *item_settings.own_rows(data)]
        parts.append(tag("details", rows, id="item-settings", open=data.kind == "baskets"))
    if recipe.fitted:
        step = {"set": {"fitted": "", "saved_items": None}}
        anew = forms.step_button("Learn them from this data", step, class_="quiet", id="refit")
        parts.append(tag("div", [tag("p", _FITTED), anew], class_="fitted"))
    view.write("settings", forms.joined(parts), kind="form")


@stage
def _choices(job: Job, table: Table, recipe: Recipe) -> tuple[Guess, ...]:
    return choices(table, recipe)


def _unguessed(part: type) -> Iterator[Guess]:
    """The settings of a part of the recipe that are not about single columns."""
    for name, spec in declared(part).items():
        if spec.shape != "per_column" and spec.read is not column:
            yield Guess(name, None)


def _preparing(table: Table, data: Dataset | None) -> list[Guess]:
    if data is None or not column_use.has_features(data):
        return [Guess("where", None)] * bool(table.fields)
    scale = Guess("scale", data.recipe.scale or "standard")
    return [scale if each.setting == "scale" else each for each in _unguessed(Preparing)]


def _row(spec: Setting, recipe: Recipe, guess: Guess) -> Markup:
    given = getattr(recipe, spec.name)
    marks = {"id": f"set-{spec.name}", "aria_describedby": f"help-{spec.name}"}
    options = {each: _title(spec, each) for each in guess.options or spec.choices}
    if spec.shape == "list":
        box = forms.box(data_adds=spec.name, placeholder=_EXAMPLES.get(spec.name), **marks)
        return forms.setting_row(spec, box + _chips(spec, given, guess.options), guess.doubt)
    marks["data_setting"] = spec.name
    text = "" if given is None else str(given)
    if given is not None:
        unset = "Automatic" if options else "automatic"
    elif guess.value is None:
        unset = "Choose…" if guess.doubt else "–"
    else:
        unset = _title(spec, guess.value)
    if 0 < len(options) <= _MOST_OPTIONS:
        listed = ({"": unset} if spec.default is None else {}) | options
        listed |= {text: _title(spec, text)} if text else {}
        listed |= {"…": "Other…"} if spec.name in _OPEN_ENDED else {}
        heading = "Automatic" if given is None and guess.value is not None else ""
        control = forms.select(listed, text, heading, **marks)
    else:
        control = forms.box(text, placeholder=unset, **marks)
    if guess.doubt and len(options) <= _MOST_BUTTONS:
        answers = (
            forms.step_button(title, {"set": {spec.name: value}}, class_="quiet")
            for value, title in options.items()
        )
        control += tag("div", answers, class_="chips")
    look = "inferred" if given == spec.default else "given"
    return forms.setting_row(spec, control, guess.doubt, look)


def _span_row(table: Table, steps: Sequence[str] | None) -> Markup:
    """The step columns, as the first and the last of them."""
    places = {field.name: str(at) for at, field in enumerate(table.fields)}
    options = {"": "–"} | {at: name for name, at in places.items()}
    first, last = (places.get(steps[end], "") if steps else "" for end in (0, -1))
    ends = [
        forms.select(options, first, id="set-steps", aria_label="First step column"),
        forms.select(options, last, id="set-last-step", aria_label="Last step column"),
    ]
    return forms.setting_row(SETTINGS["steps"], tag("span", ends, class_="span"))


def _title(spec: Setting, value: str) -> str:
    return spec.choices.get(value) or (value if value.strip() else repr(value))


def _chips(spec: Setting, given: Sequence[str], suspected: Iterable[str]) -> Markup:
    def chip(text: str, verb: str, value: str, **more: str) -> Markup:
        return forms.step_button(text, {verb: {spec.name: value}}, **more)

    chips = [
        chip(f"{each} ×", "drop", each, class_="quiet given", aria_label=f"Remove {each}")
        for each in given
    ]
    chips += [
        chip(f"Add {each}", "add", each, class_="quiet") for each in suspected if each not in given
    ]
    return tag("div", chips, class_="chips") if chips else Markup()
