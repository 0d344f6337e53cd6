"""What a column's name says about it, and finding the column that a recipe names."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import column, declared

UNKNOWN_COLUMN = Problem("There is no column called {name!r} for {setting}. {hint}")

_PEOPLE = "customer|cust|client|user|member|visitor|patient|account|person|student|employee"
_ORDERS = "basket|invoice|transaction|trans|txn|order|receipt|bill|ticket|cart"
_COUNTERS = "position|seq|order|eid|t"
_NUMBER = "id|no|nr|num|number|key|code"

# For each role, patterns over the squeezed name, the most telling first.
_ROLE_NAMES = {
    "basket": [f"(?:{_ORDERS})(?:{_NUMBER})?|tid"],
    "item": [
        "(?:item|product|article)s?(?:name|description|title)?",
        "description",
        f"(?:item|product|article|stock)(?:{_NUMBER})|sku",
    ],
    "case": [
        f"(?:case|trace|sequence|journey)(?:{_NUMBER}|conceptname)?|sid",
        f"(?:session|visit)(?:{_NUMBER})?",
        f"(?:{_PEOPLE})(?:{_NUMBER}|name)?|uid",
    ],
    "event": ["(?:activity|event|action|page|screen|task)(?:name|type|path)?|conceptname|url"],
    # A step number orders the events of one day, so it comes before a bare date.
    "time": [
        "(?:event|activity|start)?(?:timestamp|datetime|time)|at|ts|when",
        ".*(?:timestamp|datetime|time)",
        "step",
        ".*date",
        _COUNTERS,
    ],
}
_AMOUNT = re.compile(
    r"(?!(?:event|activity|start|date|unix|epoch)?time$).+time"
    "|.*(?:duration|amount|value|price|quantity|qty|count)|items|products|articles"
).fullmatch
_LABEL = re.compile(
    "(?:true|known|actual)?(?:label|class|target|cluster|species)(?:id|name|label)?"
    "|labels|groundtruth|variety|digit"
).fullmatch
_ID = re.compile(
    f"(?:{_PEOPLE}|{_ORDERS}|case|session|row|record|passenger|product|item|stock|serial|phone)"
    "(?:id|no|nr|number|key|code)|rownames?|unnamed0|indexlevel0|zip(?:code)?|postcode"
).fullmatch


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def says_label(name: str) -> bool:
    return bool(_LABEL(_squeezed(name)))


def says_counter(name: str) -> bool:
    return bool(re.fullmatch(_COUNTERS, _squeezed(name)))


def says_amount(name: str) -> bool:
    """Numbers under this name, as in dwell_time or items, measure something: no clock, no code."""
    return bool(_AMOUNT(_squeezed(name)))


def says_id(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()) or [""]
    return bool(_ID(_squeezed(name))) or words[0] == "id" or words[-1] in ("id", "uuid", "guid")


def named_like(role: str, names: Iterable[str]) -> list[str]:
    """The names that suggest this role, the likeliest first."""
    squeezed = {name: _squeezed(name) for name in names}
    return [
        name
        for pattern in map(re.compile, _ROLE_NAMES[role])
        for name, short in squeezed.items()
        if pattern.fullmatch(short)
    ]


def with_exact_names(recipe: Recipe, names: list[str], part: type = Recipe) -> Recipe:
    """The recipe with the columns in `part` spelled as in `names`. Case and spacing may differ."""
    known = set(names)

    def exact(name: str, setting: str) -> str:
        if name in known:
            return name
        alike = [each for each in names if _squeezed(each) == _squeezed(name)]
        if len(alike) == 1:
            return alike[0]
        close = alike or difflib.get_close_matches(name, names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed(names)}."
        raise UNKNOWN_COLUMN.error(name=name, setting=setting, hint=hint)

    changes: dict[str, Any] = {}
    for name, spec in declared(part).items():
        value = getattr(recipe, name)
        if value and spec.shape == "per_column":
            changes[name] = tuple({exact(each, name): its for each, its in value}.items())
        elif value is not None and spec.read is column:
            if spec.shape == "list":
                changes[name] = tuple(dict.fromkeys(exact(each, name) for each in value))
            else:
                changes[name] = exact(value, name)
    return replace(recipe, **changes)
