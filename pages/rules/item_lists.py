"""Filling a method's lists of items, such as the required or the blocked ones, by picking."""

import json
from typing import Any

from markupsafe import Markup

from clusterdeck.engine.contract.params import Param
from clusterdeck.engine.patterns.sets import naming
from clusterdeck.engine.problems import InputError
from clusterdeck.pages.rules.mining import DEMO, Mining, methods
from clusterdeck.pages.shared import pattern_picks, pattern_tools
from clusterdeck.pages.shared.pattern_picks import pick
from clusterdeck.pages.view import View, method_choice

# The URL parameter with a freshly picked item: [list, item, joins the last entry, its support].
# A list of items in place of the item takes that entry out.
_NAMED = "named"
_LISTED = 30

_PICKER = Markup(
    '<details id="item-picker" class="item-list"><summary>Require, bar or block items</summary>'
    '<select id="list-name" aria-label="The list to add an item to">{}</select>'
    '<label class="for-sets"><input type="checkbox" id="list-join"> together with the last</label>'
    '<label class="for-groups">at support <input id="list-support" value="0.001"></label>'
    '<input id="list-item" list="items" data-names aria-label="Add an item" '
    'placeholder="pick an item"></details>'
)


def after_naming(view: View) -> View:
    """The view with a freshly picked item, if there is one, added to its list."""
    if _NAMED not in view.query:
        return view
    lists = _lists(method_choice(view, methods())[0].params)
    try:
        name, item, joins, share = json.loads(view.query[_NAMED])
        spec = lists[name]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise pattern_picks.DAMAGED.error(name=_NAMED) from error
    names = view.take("baskets", DEMO).names
    entries = _entries(spec, view.long(name), names)
    if not isinstance(item, str):
        entries = [entry for entry in entries if entry[0] != item]
    elif spec.read is naming.read_groups:
        entries = [entry for entry in entries if entry[0] != [item]] + [([item], str(share))]
    elif joins and entries:
        entries[-1] = list(dict.fromkeys([*entries[-1][0], item])), ""
    elif ([item], "") not in entries:
        entries.append(([item], ""))
    view = view.changed(**{_NAMED: None})
    text = view.short(_text(spec, entries, names)) or None
    return view.changed(**{name: text, "data": view.data_id})


def show(mining: Mining) -> None:
    view, lists = mining.view, _lists(mining.method.params)
    option = Markup('<option value="{}" title="{}" class="{}">{}</option>')
    options = Markup().join(
        option.format(name, spec.help, "groups" * (spec.read is naming.read_groups), spec.label)
        for name, spec in lists.items()
    )
    view.write("item-picking", _PICKER.format(options) if lists else "", kind="live")
    chips = []
    for name, spec in lists.items():
        names = mining.settings.context.data.names
        entries = _entries(spec, view.long(name), names)
        for items, share in entries[:_LISTED]:
            text = f"{spec.label}: {' & '.join(items)}" + f" at {share}" * bool(share)
            chips.append(pattern_tools.chip(text, pick("set", _NAMED, [name, items, False, ""])))
    view.write("item-lists", Markup().join(chips), kind="live")


def _lists(params: dict[str, Param]) -> dict[str, Param]:
    readers = naming.read_sets, naming.read_groups
    return {name: spec for name, spec in params.items() if spec.read in readers}


def _entries(spec: Param, text: str, names: tuple[str, ...]) -> list[tuple[list[str], str]]:
    """Each entry's items, and its support if it has one. Mining says what is wrong with a list."""
    try:
        if spec.read is naming.read_sets:
            return [(items, "") for items in naming.entries(text, names)]
        groups = naming.groups_in(text)
        return [
            (items, f"{share:g}") for each, share in groups for items in naming.entries(each, names)
        ]
    except InputError:
        return []


def _text(spec: Param, entries: list[tuple[list[str], str]], names: tuple[str, ...]) -> str:
    """As a user would type it, unless a name would then be misread."""
    exact: list[Any] = [items for items, _ in entries]
    typed = ", ".join(" & ".join(items) for items, _ in entries)
    if spec.read is naming.read_groups:
        exact = [[[items], share] for items, share in entries]
        typed = "; ".join(f"{' & '.join(items)}: {share}" for items, share in entries)
    is_clear = _entries(spec, typed, names) == entries
    return typed if is_clear else json.dumps(exact, ensure_ascii=False)
