"""Under two compared maps: the cross table, and a list of the rows that moved."""

import numpy as np
from markupsafe import Markup

from clusterdeck.components import palette, readouts
from clusterdeck.components.small_table import small_table, swatch
from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.sensitivity.comparison import Comparison
from clusterdeck.pages.shared.color_matching import COLORS
from clusterdeck.pages.shared.row_map import row_facts

_CROSSED_GROUPS = 12
_LISTED_ROWS = 50
_LISTED_COLUMNS = 4


def details(found: Comparison, slots: tuple[Array, Array], rows: Indices) -> Markup:
    if not len(rows):
        same = found.before.key == found.after.key
        text = (
            "This result is pinned. Move a slider, or choose another method or scaling, to compare."
        )
        listing = Markup("<p>{}</p>").format(text if same else "Every row stays with its group.")
    else:
        listing = _row_list(found, rows)
    halves = Markup('<div class="halves"><div>{}</div><div>{}</div></div>')
    return halves.format(_cross_table(found, slots), listing)


def _cross_table(found: Comparison, slots: tuple[Array, Array]) -> Markup:
    """The largest pinned groups, with those that continue them along the diagonal."""
    moves = found.moves
    down = list(range(min(found.before.count, _CROSSED_GROUPS)))
    heirs = {before: after for after, before in found.matches.items()}
    across = [
        *(heirs[b] for b in down if b in heirs),
        *range(min(found.after.count, _CROSSED_GROUPS)),
    ]
    across = list(dict.fromkeys(across))[:_CROSSED_GROUPS]
    down[:0] = [NOISE] * bool((moves["before"] == NOISE).any())
    across[:0] = [NOISE] * bool((moves["after"] == NOISE).any())
    moves = moves[moves["before"].isin(down) & moves["after"].isin(across)]
    cells = {
        (before, after): (rows, moved) for before, after, rows, moved in moves.to_numpy().tolist()
    }

    def head(group: int, own: Array) -> Markup:
        return swatch(palette.GREY if group == NOISE else COLORS[own[group]], group_name(group))

    def cell(before: int, after: int) -> Markup | str:
        if (before, after) not in cells:
            return ""
        return readouts.button(f"{cells[before, after][0]:,}", "cell", f"{before}_{after}")

    lines = [[head(b, slots[0]), *(cell(b, a) for a in across)] for b in down]
    stayed = {(down.index(b), across.index(a)) for (b, a), (_, moved) in cells.items() if not moved}
    is_cut = max(found.before.count, found.after.count) > _CROSSED_GROUPS
    caption = "Shaded rows stayed. Click a count to list its rows."
    caption += f" Of more than {_CROSSED_GROUPS} groups, Tables has all." * is_cut
    return small_table(
        ["Pin ↓ Now →", *(head(a, slots[1]) for a in across)], lines, stayed, caption
    )


def _row_list(found: Comparison, rows: Indices) -> Markup:
    before, after, data = found.before.labels, found.after.labels, found.after.data
    is_cell = not np.array_equal(rows, np.flatnonzero(found.moved))
    what = (
        f"from {group_name(before[rows[0]])} to {group_name(after[rows[0]])}"
        if is_cell
        else "moved"
    )
    buttons = [readouts.button("Select them", "action", "select")]
    buttons += [readouts.button("All that moved", "cell", "")] * is_cell
    lead = Markup("<p>{} {} {}</p>").format(
        counted(len(rows), data.unit), what, Markup(" ").join(buttons)
    )
    facts = {row: row_facts(data, row)[:_LISTED_COLUMNS] for row in rows[:_LISTED_ROWS].tolist()}
    lines = [
        [
            f"{row + 1:,}",
            f"{group_name(before[row])} → {group_name(after[row])}",
            *(cell for _, cell in cells),
        ]
        for row, cells in facts.items()
    ]
    heads = ["Row", "Move", *(name for name, _ in facts[rows[0]])]
    caption = f"The first {_LISTED_ROWS}. The download has all." * (len(rows) > _LISTED_ROWS)
    return lead + small_table(heads, lines, caption=caption)


def group_name(group: int) -> str:
    return "noise" if group == NOISE else str(group)
