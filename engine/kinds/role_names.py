"""What a column's name says about the part that it plays in a log, a series or a graph."""

import functools
import re
from collections.abc import Iterable

from clusterdeck.engine.features.names import CUSTOMERS, ITEMS, ORDERS, PEOPLE, numbered, squeezed
from clusterdeck.engine.reading.limits import MAX_COLUMNS


def _named(things: str) -> str:
    return f"(?:{things})(?:num)?|{numbered(things)}"


_COUNTERS = "position|seq|order|eid|t"
_CUSTOMERS = [
    _named(CUSTOMERS),
    f"{_named(PEOPLE)}|uid",
    f"(?:{CUSTOMERS}|{PEOPLE})(?:name|email|uniqueid)",
]
_EVENTS = (
    "activity|event|action|page|screen|task|aktivit(?:ä|ae)t|ereignis|activit[eé]|actividad|evento"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_STRENGTHS = "(?:edge|link)?(?:weight|strength|similarity|count)|w|n|value|score|freq(?:uency)?"
_LABELS = "label|type|kind|atom|element"
_LENGTHS = "(?:distance|dist|dissimilarity|length|cost)(?:km|m|miles)?|km|miles"

# For each role, patterns over the squeezed name, the most telling first.
_ROLE_NAMES = {
    "basket": [f"{_named(ORDERS)}|tid"],
    "item": [
        f"(?:{ITEMS})s?(?:name|description|title|bezeichnung)?",
        "description|bezeichnung|d[eé]signation|descripci[oó]n",
        f"(?:{ITEMS}|stock)num|{numbered(f'{ITEMS}|stock')}|sku",
    ],
    # The heading of a column that holds one item of many.
    "slot": [rf"(?:{ITEMS}|column|v)?\d+"],
    "list": ["(?:items?|products?|basket|cart)(?:list)?", ".*(?:keywords|tags|genres|ingredients)"],
    "path": ["(?:event|page|step|state|action)s|activities|path|journey|sequence|trace|variant"],
    "case": [
        f"{_named('case|trace|sequence|journey|fall|vorgangs?|caso')}|caseconceptname|sid",
        _named("session|visit"),
        *_CUSTOMERS,
    ],
    "event": [f"(?:{_EVENTS})(?:name|type|path)?|conceptname|url", "activity(?:id|code)"],
    "state": ["status|state|stage"],
    # A step number orders the events of one day, so it comes before a bare date.
    "time": [
        "(?:event|activity|start)?(?:timestamp|datetime|time)|at|ts|when",
        ".*(?:timestamp|datetime|time)",
        "step",
        ".*date",
        _COUNTERS,
    ],
    "period": ["(?:year|quarter|month|week|day|hour|period)(?:no|number)?"],
    "customer": _CUSTOMERS,
    "quantity": [
        "(?:order|item|line)?(?:quantity|qty|units)(?:sold|ordered|purchased)?",
        "menge|anzahl|quantit[eéà]|cantidad|quantidade|aantal",
    ],
    "price": [
        "(?:unit|item)price|price(?:each|perunit|peritem)",
        "(?:product|sale|selling)?price(?:usd|eur|gbp)?",
        "(?:einzel|stück)?preis|prijs|(?:prix|precio|prezzo|preço)(?:unit[aá](?:ire|rio))?",
    ],
    "amount": [
        "(?:line|net)(?:total|amount|value)|total(?:price|amount|sales|spend|spent|value)?",
        f"(?:{ORDERS}|purchase|sales?|payment)?(?:amount|total)(?:spent|paid|usd|eur|gbp)?",
        f"spend|spent|revenue|sales|turnover|(?:{ORDERS}|purchase|sales?|payment)value",
        "umsatz|(?:gesamt)?betrag|gesamtpreis|montant|import[eo]|bedrag",
    ],
    "series": ["series(?:id|name)?|ticker|symbol|uniqueid|variable|name|stock|currency|country"],
    "value": ["adj(?:usted)?close", "close|closing|price|value|rate|y"],
    "source_node": ["(?:source|src|from)(?:node)?(?:id|name)?|origin|sender|node(?:1|a)|u"],
    "target_node": [
        "(?:target|tgt|dst|to)(?:node)?(?:id|name)?|dest(?:ination)?|receiver|node(?:2|b)|v"
    ],
    "link_weight": [_STRENGTHS, _LENGTHS],
    "graph_id": [_named("graph|molecule|mol|compound") + "|(?:graph|molecule|compound)name|gid"],
    "source_label": [
        f"(?:source|src|from|u|node(?:1|a))(?:node)?(?:{_LABELS})|(?:{_LABELS})(?:1|a|u)"
    ],
    "target_label": [
        f"(?:target|tgt|dst|dest|to|v|node(?:2|b))(?:node)?(?:{_LABELS})|(?:{_LABELS})(?:2|b|v)"
    ],
    "link_label": ["(?:edge|link|bond|relation)(?:label|type|kind|order)|bond|relation"],
    "any_label": ["label|type|kind"],
    # What a log says about an event, and never whose it is.
    "detail": ["severity|level|priority|status|category|message|text|details?|comment|note|value"],
    "length": [_LENGTHS],
    "counter": [_COUNTERS],
    # Numbers under such a name, as in dwell_time or items, measure something: no clock, no code.
    "measure": [
        r"(?!(?:event|activity|start|date|unix|epoch)?time$).+time"
        "|.*(?:duration|amount|value|price|quantity|qty|count)|items|products|articles"
    ],
    # The heading of a column that holds one time of many.
    "moment": [
        r"(?:step|t|time|year|y|quarter|month|m|week|w|day|hour|h|wave|period|age"
        r"|state|status|event|page|visit|activity|action)\d+",
        rf"\d*{_MONTH}(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\d*",
        r"x?(?:19|20)\d\d(?:[qmw]?\d+)?|\d{2,4}(?:19|20)\d\d",
    ],
}


def says(role: str, name: str) -> bool:
    return role in _suggested(name)


def named_like(role: str, names: Iterable[str]) -> list[str]:
    """The names that suggest this role, the likeliest first."""
    return sorted([n for n in names if role in _suggested(n)], key=lambda n: _suggested(n)[role])


@functools.lru_cache(maxsize=MAX_COLUMNS)
def _suggested(name: str) -> dict[str, int]:
    """The roles that a name suggests, each with the position of the pattern that it fits."""
    short = squeezed(name)
    fits = ((role, pattern.fullmatch(short)) for role, pattern in _patterns().items())
    return {role: found.lastindex or 0 for role, found in fits if found}


@functools.cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {role: re.compile(f"({')|('.join(each)})") for role, each in _ROLE_NAMES.items()}
