"""What the listed patterns add up to: the headline, and the side card while none is picked."""

import numpy as np
from markupsafe import Markup

from clusterdeck.engine.export.tables import pattern_text
from clusterdeck.engine.patterns.sifting import tallies
from clusterdeck.engine.patterns.sifting.wording import hidden_text
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.rules.mining import REDUNDANT
from clusterdeck.pages.rules.scene import Scene
from clusterdeck.pages.shared import pattern_picks, pattern_table, pattern_tools
from clusterdeck.pages.shared.pattern_picks import PATTERN, STARRED, button, pick

_LISTED_ITEMS = 8
_LISTED_STARS = 200


def headline(scene: Scene) -> Markup:
    text = pattern_table.headline(scene.shortlist, scene.noun)
    return text + Markup(" <mark>none beats chance</mark>") * _all_chance(scene)


def why_none(scene: Scene) -> str:
    if not len(scene.listing):
        return " ".join(scene.shortlist.result.outcome.notices) or "Nothing was found."
    hidden = hidden_text(scene.shortlist.hidden)
    return f"No {scene.noun} is left: {hidden}. Lift a filter, or lower minsup."


def redundancy(scene: Scene) -> list[Markup]:
    """The switch that hides redundant rules, with their number."""
    if scene.listing.patterns.contingency is None:
        return []
    is_on = scene.view.query.get(REDUNDANT) != "keep"
    text = f"{scene.shortlist.hidden.get('redundant', 0):,} redundant hidden"
    hint = "A rule is redundant if a shorter one with the same right side is as confident"
    shown = text if is_on else "Hide redundant"
    return [pattern_tools.switch(shown, REDUNDANT, "drop", is_on, hint, off="keep")]


def show_summary(scene: Scene) -> None:
    paragraph = Markup('<p class="{}">{}</p>')
    said = [paragraph.format("warning" * _all_chance(scene), " ".join(_sentences(scene)))]
    hint = f"Click any {scene.noun} for its sentence, its two-by-two table and its baskets."
    parts = [*said, *_starred(scene), *_items(scene), paragraph.format("help", hint)]
    scene.view.write("rule-head", Markup("<h2>In short</h2>"), kind="live")
    scene.view.write("rule", Markup().join(parts), kind="live")


def _all_chance(scene: Scene) -> bool:
    sure = scene.listing.sure()
    return sure is not None and len(sure) > 0 and not sure.any()


def _sentences(scene: Scene) -> list[str]:
    listing, shortlist = scene.listing, scene.shortlist
    said, sure = [f"{counted(len(shortlist), scene.noun)} listed."], listing.sure()
    if _all_chance(scene):
        said = [
            f"Nothing here is a finding: items that are unrelated would give {scene.noun}s like "
            "these. Try other thresholds, or more baskets."
        ]
    elif sure is not None and len(shortlist):
        beating = np.count_nonzero(sure & shortlist.kept)
        said.append(f"{beating:,} beat chance, given how many were tried.")
    if shortlist.held and len(shortlist):
        tally = ", ".join(f"{word} {count:,}" for word, count in shortlist.held_up.items())
        said.append(f"Held up in {counted(len(shortlist.held.rest), 'other basket')}: {tally}.")
    return said + [f"Hidden: {hidden_text(scene.shortlist.hidden)}."] * bool(shortlist.hidden)


def _starred(scene: Scene) -> list[Markup]:
    starred = pattern_picks.entries(scene.view, STARRED)[-_LISTED_STARS:]
    here = scene.listing.find(starred)
    line = Markup("<li>{}{}</li>")
    lines = [
        line.format(
            button(" ⇒ ".join(map(pattern_text, each)), pick("set", PATTERN, each), look="link"),
            "" if each in here else Markup(" <small>not at these settings</small>"),
        )
        for each in starred
    ]
    listed = Markup('<h3>★ Starred</h3><ul class="starred">{}</ul>').format(Markup().join(lines))
    return [listed] * bool(lines)


def _items(scene: Scene) -> list[Markup]:
    """Buttons that do by keyboard what a click on an item does in a picture."""
    uses = tallies.item_uses(scene.listing, scene.shortlist.kept)
    sides = [("Most often on the right", "with_right"), ("Most often on the left", "with_left")]
    row = Markup('<li>{}<b style="width:{:.0f}%"></b><span>{:,}</span></li>')
    lists = []
    for counts, (title, place) in zip(
        uses[::-1], sides if scene.has_sides else [("Most used items", "with_items")], strict=True
    ):
        rows = []
        for code in tallies.most(counts, _LISTED_ITEMS // len(uses)):
            name = scene.listing.names[code]
            link = button(name, scene.filtering(name, place), f"{place}-{code}", look="link")
            rows.append(row.format(link, 100 * counts[code] / counts.max(), counts[code]))
        listed = Markup('<h3>{}</h3><ul class="uses">{}</ul>').format(title, Markup().join(rows))
        lists += [listed] * bool(rows)
    return lists
