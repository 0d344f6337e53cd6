"""Build a basket, and see what the listed rules add to it and how often they would be right."""

import contextlib
from dataclasses import dataclass
from functools import partial
from typing import cast

import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts, recommendations
from clusterdeck.engine import registry, results
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.patterns.sifting.parting import level_called
from clusterdeck.engine.patterns.using.hits import RULES, SEGMENT_RULES, HitRate
from clusterdeck.engine.patterns.using.segments import position
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import PatternResult
from clusterdeck.engine.results.recommender import Recommender, as_text
from clusterdeck.engine.results.uses import uses_of
from clusterdeck.engine.results.wide import wide_thresholds
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.pages.rules import itemizing
from clusterdeck.pages.rules.mining import Mining
from clusterdeck.pages.rules.scene import Drawn, RulesView, Scene
from clusterdeck.pages.shared import grouping, pattern_picks, pattern_table, pattern_tools
from clusterdeck.pages.shared.pattern_picks import BASKET, PATTERN, button, pick
from clusterdeck.pages.shared.pattern_uses import Downloads
from clusterdeck.pages.view import View

NAME = "recommender"

# A customer who was just typed, and the one whose segment is shown.
_TYPED, _CUSTOMER = "for_customer", "customer"
_COUNTS = "5", "3", "10", "20"
# These change no hit rate.
_ASIDE = BASKET, _CUSTOMER, PATTERN, "sort", "columns", "baskets", "large"
_ITEM_BOX = Markup(
    '<input id="basket-item" list="items" data-basket aria-label="Add an item to the basket" '
    'placeholder="add an item">'
)
_CUSTOMER_BOX = Markup(
    '<input id="basket-customer" data-customer aria-label="Serve the segment of this {0}" '
    'placeholder="or enter a {0}">'
)
_TO_SEGMENTS = "From all baskets. For a segment's own rules, choose Compare by."


def prepared(view: View) -> View:
    """Thresholds that were not set open wide, and a customer chooses their segment as the group."""
    if view.query.get("plot") != NAME or view.query.get("method", "rules") != "rules":
        return view
    # What is wrong with a setting is said once its control is shown.
    with contextlib.suppress(InputError):
        baskets = _whole(view).take("baskets")
        wide = wide_thresholds(view.settings(registry.find("rules").params, baskets).context)
        view = view.changed(**{name: str(wide[name]) for name in wide if name not in view.query})
    if (customer := view.query.get(_TYPED)) is None:
        return view
    level = view.query.get("group")
    with contextlib.suppress(InputError):
        level = _Counter(Mining(view)).recommender.segment_of(customer=customer) or level
    return view.changed(**{_TYPED: None, _CUSTOMER: customer, "group": level})


def _whole(view: View) -> Dataset:
    """With every basket, whichever group the table shows or holds out."""
    data = grouping.with_groups(view, view.query.get("by")).data
    return itemizing.applied(view, itemizing.settings(view), data)


@dataclass(frozen=True)
class _Counter:
    """Who is served, from which rules, and what is in their basket."""

    mining: Mining

    @property
    def view(self) -> View:
        return self.mining.view

    @cached_property
    def recommender(self) -> Recommender:
        view, (trait, _) = self.view, grouping.choose(self.view, "baskets")
        by = view.query["by"] if trait else None
        found = results.run(view.job, _whole(view), "rules", self.mining.settings.given)
        return Recommender(cast("PatternResult", found), partial(pattern_table.listed, view), by)

    @cached_property
    def group(self) -> str | None:
        """The one whose rules the table lists."""
        if (by := self.recommender.by) is None:
            return None
        trait = self.recommender.result.input.traits[by]
        asked = self.view.query.get("group")
        return level_called(trait, asked if asked in trait.levels else None)

    @cached_property
    def served(self) -> tuple[str | None, str]:
        """The segment, and a sentence about it."""
        if self.group is None:
            return None, _TO_SEGMENTS
        said = f"From the segment {self.group}."
        if (customer := self.view.query.get(_CUSTOMER)) is not None:
            try:
                level = self.recommender.segment_of(customer=customer)
            except InputError as error:
                return self.group, f"{error} {said}"
            if level is None:
                return None, f"{customer} is in no segment, so these are from all baskets."
            said = f"From {customer}'s segment, {level}." if level == self.group else said
        return self.group, said

    @property
    def count(self) -> str:
        return self.view.option("additions", _COUNTS)

    @cached_property
    def basket(self) -> dict[str, bool]:
        """For each item, whether the data has it."""
        names, picked = (
            self.recommender.result.input.names,
            pattern_picks.entries(self.view, BASKET),
        )
        return {name: position(names, name) is not None for name in picked}

    def additions(self) -> pd.DataFrame:
        basket = [name for name, is_known in self.basket.items() if is_known]
        return self.recommender.recommend(basket, self.count, segment=self.served[0])

    @property
    def trial_key(self) -> str:
        options = sorted(pair for pair in self.view.query.items() if pair[0] not in _ASIDE)
        return content_key("hit rate", self.recommender.result, options, self.served[0])

    def trial(self) -> HitRate | str:
        """On the baskets that Check on holds out, or else on a random share. Or why not."""
        query = self.view.query if self.mining.held else {}
        check = query.get("check", "")
        try:
            return self.recommender.hit_rate(
                self.count,
                segment=self.served[0],
                held_out=query.get("check_held_out"),
                later=check.startswith("later:") and check.removeprefix("later:"),
                seed=query.get("check_seed"),
            )
        except InputError as error:
            return str(error)


def draw(scene: Scene) -> Drawn:
    counter = _Counter(scene.mining)
    options = {count: f"{count} additions" for count in sorted(_COUNTS, key=int)}
    tools = readouts.chooser("additions", "Additions", options, counter.count)
    return Drawn(_text(counter, scene.view.job.cache.get(counter.trial_key)), tools=tools)


def show_trial(scene: Scene) -> None:
    """It mines again, so it waits until the hand rests."""
    counter, view = _Counter(scene.mining), scene.view
    if view.job.cache.get(counter.trial_key) is None:
        view.screen.pause()
    trial = view.job.cached(counter.trial_key, counter.trial)
    view.write("main-text", _text(counter, trial), kind="live")


def downloads(scene: Scene) -> Downloads:
    if scene.view.query.get("plot") != NAME or not VIEW.suits(scene):
        return {}
    return {"additions": lambda: as_text(_Counter(scene.mining).additions())}


def _text(counter: _Counter, trial: HitRate | str | None) -> Markup:
    chips = [
        pattern_tools.chip(name + " (unknown)" * (not is_known), pick("remove", BASKET, name))
        for name, is_known in counter.basket.items()
    ]
    chips += [button("Empty", pick("set", BASKET), "basket-empty")] * (len(chips) > 1)
    served = Markup("{}").format(counter.served[1])
    if counter.group is not None and (column := counter.recommender.customers):
        served += _CUSTOMER_BOX.format(column)
    # Only a rule of the table below can be opened.
    listed = None if counter.mining.held else RULES if counter.group is None else SEGMENT_RULES
    additions = recommendations.additions(
        counter.additions(),
        bool(counter.basket),
        lambda row: button(
            row.item, pick("add", BASKET, row.item), label=f"Add {row.item}", look="link"
        ),
        lambda row, text: (
            button(text, pick("set", PATTERN, [row.antecedent, row.consequent]), look="link")
            if row.source == listed
            else Markup("{}").format(text)
        ),
    )
    return Markup(
        '<div id="recommender"><p class="basket"><b>Basket</b>{}{}</p><p class="served">{}</p>{}{}'
        "</div>"
    ).format(_ITEM_BOX, Markup().join(chips), served, additions, recommendations.trial(trial))


VIEW = RulesView(
    NAME,
    "Recommender",
    draw,
    lambda scene: NAME in uses_of(scene.shortlist.result),
    needs_patterns=False,
    afterwards=show_trial,
)
