"""The most frequent items, and how many of the listed patterns have them."""

import numpy as np

from clusterdeck.components import readouts
from clusterdeck.components.rule_plots import frequencies, marks
from clusterdeck.engine.patterns.sifting import tallies
from clusterdeck.engine.patterns.sifting.recount import as_spelled
from clusterdeck.pages.rules.scene import Drawn, RulesView, Scene

_SIDES = {"on the left": "with_left", "on the right": "with_right"}


def draw(scene: Scene) -> Drawn:
    listing, shortlist = scene.listing, scene.shortlist
    baskets = as_spelled(listing, shortlist.result.input)
    counts = np.bincount(baskets.items, minlength=len(baskets.names))
    uses = tallies.item_uses(listing, shortlist.kept)
    is_narrowed = "filtered" in shortlist.hidden and len(shortlist) > 0
    shown = counts * (sum(uses) > 0) if is_narrowed else counts
    codes = tallies.most(shown, frequencies.room(scene.view.size))
    items = scene.items(codes)
    places = _SIDES if scene.has_sides else {"itemsets": "with_items"}
    by_side = {
        side: (used[codes], [scene.filtering(item.name, place) for item in items])
        for (side, place), used in zip(places.items(), uses, strict=True)
    }
    title = f"Listed {scene.noun}s with the item"
    figure = frequencies.item_frequencies(items, counts[codes] / len(baskets), by_side, title)
    key = readouts.key("", zip(_SIDES, frequencies.SIDE_COLORS, strict=True))
    reading = "The most frequent items" + f" of the listed {scene.noun}s" * is_narrowed + "."
    return Drawn(figure, key if scene.has_sides else "", marks.hint(reading))


VIEW = RulesView("items", "Item frequencies", draw, needs_patterns=False)
