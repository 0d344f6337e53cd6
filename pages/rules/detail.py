"""The picked rule in the side card: its sentence, its table, its measures and its baskets."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from markupsafe import Markup

from clusterdeck.components.small_table import small_table
from clusterdeck.engine.arrays import sorted_set
from clusterdeck.engine.export.tables import basket_table, pattern_text
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results.rule import Rule
from clusterdeck.engine.running.cache import content_key
from clusterdeck.pages.rules.mining import Mining
from clusterdeck.pages.rules.scene import Scene
from clusterdeck.pages.shared import grouping, pattern_picks, pattern_tools, selection
from clusterdeck.pages.shared.pattern_picks import KNOWN, PATTERN, STARRED, button, pick

NOT_PICKED = Problem("No rule is picked at these settings. Click one in the table first.")

# What downloads as the URL's `table`: the baskets with the whole rule, and with just its left.
TABLES = ("baskets", "exceptions")

_GONE = "These settings do not give it. It may be redundant, or below minsup or minconf."
_SELECT = "select"
_PAGE = 5
_LISTED_ITEMS = 12


def show(scene: Scene) -> None:
    view, spelling = scene.view, pattern_picks.picked(scene.view) or ()
    is_starred, is_known = (spelling in pattern_picks.entries(view, n) for n in (STARRED, KNOWN))
    starring = pick("remove" if is_starred else "add", STARRED, spelling)
    dismissing = pick("remove" if is_known else "add", KNOWN, spelling)
    head = [
        Markup("<h2>{}</h2>").format(scene.noun.capitalize()),
        button("★ Unstar" if is_starred else "☆ Star", starring, "star"),
        button("Bring back" if is_known else "Dismiss as known", dismissing, "dismiss"),
        button("✕", pick("set", PATTERN), "close-rule", "Close"),
    ]
    view.write("rule-head", Markup().join(head), kind="live")
    if scene.picked is None:
        parts = [_said(" ⇒ ".join(map(pattern_text, spelling))), _said(_GONE, "help")]
    else:
        rule = scene.shortlist.at(scene.picked)
        parts = [_said(rule.sentence), _two_by_two(rule), _beside(scene, rule)]
        parts += [_baskets(scene, rule), _measures(rule)]
    view.write("rule", Markup().join(parts), kind="live")


def after_select(scene: Scene) -> Scene:
    """With the baskets that were just asked for as the selection that all pages share."""
    if _SELECT not in scene.view.query:
        return scene
    is_exceptions = scene.view.query[_SELECT] == "exceptions"
    view, rows = scene.view.changed(**{_SELECT: None}), scene.shortlist.result.input.traits.rows
    if scene.picked is not None and rows is not None:
        own = scene.shortlist.at(scene.picked).basket_rows(is_exceptions)
        view = selection.selecting(view, sorted_set(rows[own]))
        # The panel now has the selection to offer.
        Mining(view).show_controls()
    return replace(scene, view=view)


def chips(scene: Scene) -> list[Markup]:
    if "selection" not in scene.view.query:
        return []
    size = counted(len(selection.selected(scene.view)), scene.view.data.unit)
    is_compared = scene.view.query.get("by") == grouping.SELECTION
    cleared = "selection", *("by", "group", "versus") * is_compared
    return [pattern_tools.chip(f"{size} selected", "\n".join(pick("set", n) for n in cleared))]


def baskets_table(scene: Scene, name: str) -> pd.DataFrame:
    if scene.picked is None:
        raise NOT_PICKED.error()
    return basket_table(scene.shortlist.at(scene.picked), exceptions=name == "exceptions")


def _said(text: str, look: str = "sentence") -> Markup:
    return Markup('<p class="{}">{}</p>').format(look, text)


def _two_by_two(rule: Rule) -> Markup:
    table = rule.table
    rows = [
        [name, *cells, sum(cells)]
        for name, cells in zip(table.index, table.to_numpy().tolist(), strict=True)
    ]
    rows.append(["all", *table.sum().tolist(), int(table.to_numpy().sum())])
    cells = [[name, *(f"{count:,}" for count in counts)] for name, *counts in rows]
    counts = small_table(["Baskets", *table.columns, "all"], cells, strong={(0, 0)})
    return Markup('<div class="two-by-two">{}</div>').format(counts)


def _beside(scene: Scene, rule: Rule) -> Markup:
    """The rule where it was mined, and in the baskets that it was counted in again."""
    texts = rule.readings["value"]
    names = [name for name in ("count", "support", "confidence", "lift") if name in texts]
    parts = {"": "Mined", "held_": "Held out", "others_": "Everyone else"}
    rows = [
        [title, *(texts.get(prefix + name, "") for name in names)]
        for prefix, title in parts.items()
        if f"{prefix}count" in texts
    ]
    if len(rows) < 2:
        return Markup()
    verdict = f"Held up: {texts['held_up']}." if "held_up" in texts else ""
    return small_table(["In", *map(scene.listing.title, names)], rows, caption=verdict)


def _measures(rule: Rule) -> Markup:
    row = Markup('<tr><th scope="row">{0} <small>{2}</small></th><td>{1}</td></tr>')
    rows = Markup().join(row.format(*each) for each in rule.readings.to_numpy().tolist())
    return Markup('<h3>Measures</h3><table class="scores">{}</table>').format(rows)


def _baskets(scene: Scene, rule: Rule) -> Markup:
    """A page of them. The URL's `baskets` names the rule too, so that another starts afresh."""
    view, own = scene.view, content_key(rule.sides)[:6]
    of, _, place = view.query.get("baskets", "").partition("-")
    name, _, offset = place.partition("-") if of == own else ("", "", "")
    is_exceptions = name == "exceptions"
    name, rows = TABLES[is_exceptions], rule.basket_rows(is_exceptions)
    start = int(offset) if offset.isdecimal() and len(offset) < 12 else 0
    start = start if start < len(rows) else 0
    stop = min(start + _PAGE, len(rows))

    def turning(text: str, label: str, to: int) -> Markup:
        picks = pick("set", "baskets", f"{own}-{name}-{to}")
        return button(text, picks, label.replace(" ", "-").lower(), label)

    query = urlencode({**view.query, "data": view.data_id, "table": name})
    tools = [Markup("<span>{:,}–{:,} of {:,}</span>").format(min(start + 1, stop), stop, len(rows))]
    tools += [turning("←", "Earlier baskets", start - _PAGE)] * (start > 0)
    tools += [turning("→", "Later baskets", stop)] * (stop < len(rows))
    if scene.has_sides:
        hint = "Baskets with the left side but not the right"
        value = f"{own}-exceptions-0"
        tools.append(pattern_tools.switch("Exceptions", "baskets", value, is_exceptions, hint))
    # Baskets that the selection chose cannot be taken from under it.
    if rule.mined.traits.rows is not None and view.query.get("by") != grouping.SELECTION:
        hint = f"Select their {view.data.unit}s, on every page"
        tools.append(button("Select", pick("set", _SELECT, name), "select-baskets", hint))
    link = Markup('<a class="quiet" href="api/rules/download?{}" download>CSV</a>').format(query)
    wanted = {item for side in rule.sides for item in side}
    lines = (_basket(each, wanted) for each in rule.listed(rows[start:stop]).to_numpy().tolist())
    markup = Markup('<div class="pager"><h3>Baskets</h3>{}{}</div><ul class="baskets">{}</ul>')
    return markup.format(Markup().join(tools), link, Markup().join(lines))


def _basket(cells: list[Any], wanted: set[str]) -> Markup:
    """The rule's own items first."""
    *known, items = cells
    shown = sorted(items, key=lambda item: item not in wanted)[: max(_LISTED_ITEMS, len(wanted))]
    names = [Markup("<b>{}</b>").format(item) if item in wanted else item for item in shown]
    names += [f"and {len(items) - len(shown):,} more"] * (len(items) > len(shown))
    heading = " · ".join(map(str, known))
    return Markup("<li><small>{}</small> {}</li>").format(heading, Markup(", ").join(names))
