"""What a user picks among patterns, kept by their items so that no slider loses it.

A click arrives in the URL parameter `pick` as lines of [action, URL parameter, value]. Carrying
them out twice changes nothing, since the browser sends them until it has seen the outcome.
"""

import json
from collections.abc import Mapping
from typing import Any, Literal

from markupsafe import Markup

from clusterdeck.engine.patterns.sifting.listing import Spelling
from clusterdeck.engine.patterns.sifting.sieve import ITEM_LISTS
from clusterdeck.engine.problems import Problem
from clusterdeck.pages.view import View

DAMAGED = Problem("The link's {name} is damaged. Take it out of the address.")

PATTERN, STARRED, KNOWN, BASKET = "pattern", "starred", "known", "basket"
_OPPOSITES = {STARRED: KNOWN, KNOWN: STARRED}
_LISTS = (STARRED, KNOWN, BASKET, *ITEM_LISTS)


def pick(action: Literal["add", "remove", "set"], name: str, value: object = None) -> str:
    return identity([action, name, value])


def identity(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def button(
    text: object, picks: str, name: str = "", label: str = "", look: str = "quiet"
) -> Markup:
    """One with a `name` keeps the focus when it is drawn again."""
    optional = (("id", name), ("aria-label", label), ("title", label))
    more = Markup().join(Markup(' {}="{}"').format(*pair) for pair in optional if pair[1])
    return Markup('<button class="{}" data-pick="{}"{}>{}</button>').format(look, picks, more, text)


def after_pick(view: View) -> View:
    """The view with a fresh click, if there is one, carried out."""
    if "pick" not in view.query:
        return view
    lists: dict[str, list[Any]] = {}
    changes: dict[str, str | None] = {}
    for line in view.query["pick"].split("\n"):
        match _parsed(line, "pick"):
            case ("set", str(name), value):
                changes[name] = value if isinstance(value, str | None) else identity(value)
            case ("add" | "remove" as action, name, value) if name in _LISTS:
                for each in (name, *[_OPPOSITES.get(name)] * (action == "add")):
                    if each:
                        before = lists[each] if each in lists else entries(view, each)
                        lists[each] = [entry for entry in before if entry != value]
                lists[name] += [value] * (action == "add")
    view = view.changed(pick=None)
    changes |= {name: view.short(identity(each)) if each else None for name, each in lists.items()}
    return view.changed(**{**changes, "pick": None, "data": view.data_id})


def entries(view: View, name: str) -> tuple[Any, ...]:
    """A list that the URL holds or names: of items, or of patterns."""
    listed = _parsed(view.long(name) or "[]", name)
    is_entry = _is_spelling if name in _OPPOSITES else lambda entry: isinstance(entry, str)
    if not isinstance(listed, tuple) or not all(map(is_entry, listed)):
        raise DAMAGED.error(name=name)
    return listed


def picked(view: View) -> Spelling | None:
    if PATTERN not in view.query:
        return None
    spelling: Spelling = _parsed(view.query[PATTERN], PATTERN)
    if not _is_spelling(spelling):
        raise DAMAGED.error(name=PATTERN)
    return spelling


def respelled(view: View, items: Mapping[str, str]) -> dict[str, str]:
    """The URL parameters that hold patterns, with some items under other names."""

    def anew(part: Any) -> Any:
        return tuple(map(anew, part)) if isinstance(part, tuple) else items.get(part, part)

    lists = {name: entries(view, name) for name in _OPPOSITES}
    changes = {name: view.short(identity(anew(its))) for name, its in lists.items() if its}
    return changes | ({PATTERN: identity(anew(one))} if (one := picked(view)) else {})


def _is_spelling(value: object) -> bool:
    def is_step(step: object) -> bool:
        return all(isinstance(item, str) for item in (step if isinstance(step, tuple) else [step]))

    return isinstance(value, tuple) and all(
        isinstance(side, tuple) and all(map(is_step, side)) for side in value
    )


def _parsed(text: str, name: str) -> Any:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    try:
        return frozen(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise DAMAGED.error(name=name) from error
