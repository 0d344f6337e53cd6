"""A pattern and its measures in plain words."""

import math
from collections.abc import Mapping, Sequence

from clusterdeck.engine.patterns.sifting.listing import Listing
from clusterdeck.engine.reading.wording import counted

# Lifts this close to 1 read as no difference.
_SAME = 0.05
_REASONS = {
    "redundant": "redundant",
    "known": "dismissed as known",
    "chance": "not significant",
    "filtered": "left out by the search and filters",
}


def percent(share: float) -> str:
    """Never rounded to nothing or to all."""
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.1%}" if abs(share) >= 0.001 or not share else f"{100 * share:.2g}%"


def measure_text(listing: Listing, name: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        words = listing.words(name)
        return words[value] if words else f"{value:,}"
    if math.isnan(value):
        return "–"
    if is_share(listing, name):
        return f"{value:.2%}" if abs(value) >= 0.001 or not value else f"{100 * value:.2g}%"
    if name.startswith("p_"):
        return f"{value:.2g}" if value > 1e-300 else "<1e-300"
    return f"{value:.2g}" if 0 < abs(value) < 0.1 else f"{value:,.2f}".replace("inf", "∞")


def is_share(listing: Listing, name: str) -> bool:
    if name in listing.extra:
        return listing.extra[name].is_share
    return not {"support", "confidence", "share", "difference"}.isdisjoint(name.split("_"))


def hidden_text(hidden: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {_REASONS[reason]}" for reason, count in hidden.items())


def together(items: Sequence[str]) -> str:
    names = [item.strip() for item in items]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def set_sentence(items: Sequence[str], count: int, rows: int) -> str:
    verb = "has" if count == 1 else "have"
    share = percent(count / max(rows, 1))
    return f"{count:,} of {counted(rows, 'basket')} ({share}) {verb} {together(items)}."


def rule_sentence(left: Sequence[str], right: Sequence[str], cells: Sequence[int]) -> str:
    """`cells` are the baskets with both sides, only the left, only the right, and neither."""
    both, holders, rows = cells[0], cells[0] + cells[1], sum(cells)
    if not left or not holders:
        return set_sentence([*left, *right], both, rows)
    usual = (cells[0] + cells[2]) / rows
    lift = both / holders / usual if usual else 1
    times = f"{lift:,.0f}" if lift >= 100 else f"{lift:.1f}" if lift >= 2 else f"{lift:.2f}"
    against = "about the same as" if abs(lift - 1) < _SAME else f"{times} times"
    return (
        f"Of the {counted(holders, 'basket')} with {together(left)}, {both:,} "
        f"({percent(both / holders)}) also {'has' if both == 1 else 'have'} {together(right)}. "
        f"That is {against} the {percent(usual)} among all {rows:,}."
    )


def contrast_sentence(outcome: Sequence[str], cells: Sequence[int]) -> str:
    here, there = (percent(cells[at] / (cells[at] + cells[at + 2])) for at in (0, 1))
    return f"The pattern is in {here} of those with {together(outcome)}, and {there} of the rest."


def shunning_sentence(met: int, expected: float, sides: int) -> str:
    chance = f"{expected:,.0f}" if expected >= 10 else f"{expected:.1f}"
    if sides == 1:
        return f"If the two were unrelated, about {chance} would."
    return (
        f"The absent item joins the others in {counted(met, 'basket')}, where chance would give "
        f"about {chance}."
    )


def chance_sentence(is_sure: bool) -> str:
    if is_sure:
        return "Chance is an unlikely cause, even given how many patterns were tried."
    return "Among so many patterns tried, this could be chance."
