"""All listed rules, grouped by an item of their left side and by their right side."""

import numpy as np

from clusterdeck.components.figure import blank
from clusterdeck.components.rule_plots import marks, matrix
from clusterdeck.engine.patterns.sifting import tallies
from clusterdeck.engine.patterns.sifting.wording import percent
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.rules.scene import Drawn, RulesView, Scene
from clusterdeck.pages.shared import pattern_picks
from clusterdeck.pages.shared.pattern_picks import pick

_NO_PAIRS = "None of these has two items, so there are no pairs to show."


def draw(scene: Scene) -> Drawn:
    listing, kept, sieve = scene.listing, scene.shortlist.kept, scene.shortlist.sieve
    uses, (width, height) = tallies.item_uses(listing, kept), matrix.room(scene.view.size)
    places = ("with_left", "with_right") if scene.has_sides else ("with_items",) * 2
    # An item that a click has required is in every rule, so the others split the group further.
    free = uses[0] * ~np.isin(listing.names, getattr(sieve, places[0]))
    left = tallies.most(free if free.any() else uses[0], width)
    right = tallies.most(uses[-1], height)
    pairs = tallies.pairs(listing, kept, left, right)
    if not pairs.rules.any():
        return Drawn(blank(_NO_PAIRS))
    # Groups that mostly lead to the same right side stand together.
    order = [
        at for at in np.argsort(pairs.rules.argmax(0), kind="stable") if pairs.rules[:, at].any()
    ]
    columns, rows = scene.items(left[order]), scene.items(right)
    down, across = np.nonzero(pairs.rules[:, order])
    at = down, np.array(order)[across]
    lift = pairs.lift[at] / pairs.rules[at] if "lift" in listing.measures else None
    slots = marks.color_slots(len(down), lift, pairs.sure[at] > 0)
    picked = pattern_picks.picked(scene.view) or ((),)
    cells = []
    for cell, (row, column) in enumerate(zip(down.tolist(), across.tolist(), strict=True)):
        first, second = columns[column].name, rows[row].name
        support = float(pairs.support[at][cell])
        lines = [
            f"{first}, … {'⇒' if scene.has_sides else 'with'} {second}",
            f"{counted(int(pairs.rules[at][cell]), scene.noun)}, support up to {percent(support)}",
            *([] if lift is None else [f"Mean lift {lift[cell]:.2f}"]),
        ]
        picks = "\n".join([pick("add", places[0], first), pick("add", places[1], second)])
        is_marked = first in picked[0] and second in picked[-1]
        color = marks.COLORS[slots[cell]]
        cells.append(matrix.Cell(column, row, color, support, lines, picks, is_marked))
    reading = "Left items below, right items beside." if scene.has_sides else "Pairs of items."
    key = marks.color_key(slots, "Mean lift")
    return Drawn(matrix.grouped_matrix(columns, rows, cells), key, marks.hint(reading))


VIEW = RulesView("matrix", "Grouped matrix", draw)
