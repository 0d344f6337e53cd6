"""What the Rules page mines: which method, with which settings, on which of the baskets."""

from dataclasses import replace
from functools import cache
from typing import cast

from clusterdeck.components import controls
from clusterdeck.components.controls import Control
from clusterdeck.engine import registry, results
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.params import declared
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.patterns.sifting import parting
from clusterdeck.engine.patterns.sifting.sieve import Sieve
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.levels import level_sizes
from clusterdeck.engine.results import PatternResult, second_look
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.pages.rules import itemizing
from clusterdeck.pages.shared import grouping
from clusterdeck.pages.view import Settings, View, method_choice

DEMO = "retail-baskets"
REDUNDANT = "redundant"

_OF_ONE_METHOD = ("zoom", "sort", "pattern", "region", "filter", "columns", "x", "y", "only")
_OUTCOME, _UNSET = ("by", "group", "versus"), ("(nothing)", "(any)")
_NOT_CHECKED, _RANDOM, _LATER = "no", "random", "later:"


@cache
def methods() -> list[str]:
    return [name for name in registry.names("patterns") if registry.find(name).takes == "baskets"]


class Mining:
    def __init__(self, view: View) -> None:
        self.view = view
        # Some methods fold minconf away, where another's value would filter unseen.
        self.method, self._chooser = method_choice(view, methods(), (*_OF_ONE_METHOD, "minconf"))
        view.take("baskets", DEMO)
        self._trait, self._by = grouping.choose(view, "baskets")
        # A method's own parameters may name the clusters or the selection too.
        named = (view.query.get(name) for name in ("by", *self.method.params))
        self._data = grouping.with_groups(view, *named).data
        self._items = itemizing.settings(view)
        try:
            self._data = itemizing.applied(view, self._items, self._data)
        except InputError:
            # So that the setting which fails can be taken back.
            view.show_controls([self._chooser, *itemizing.shown(view, self._items)])
            view.show_values(self._items)
            raise
        self._baskets = cast("Baskets", self._data.take("baskets"))
        self._holding = view.settings(declared(parting.Holding), self._baskets, "check_")

    @cached_property
    def others(self) -> parting.Parts | None:
        if self._level is None or self._trait is None:
            return None
        return parting.by_level(self.view.job, self._baskets, self._trait, self._level)

    @cached_property
    def held(self) -> parting.Parts | None:
        check, given = self.view.option("check", list(self._checks)), self._holding.given
        if check == _NOT_CHECKED:
            return None
        baskets = self.others.mined if self.others else self._baskets
        later = check != _RANDOM and check.removeprefix(_LATER)
        share, seed = given.get("held_out"), given.get("seed")
        return second_look.held_out(self.view.job, baskets, share, later, seed)

    @cached_property
    def data(self) -> Dataset:
        """With just the baskets to mine."""
        parts = self.held or self.others
        return second_look.narrowed(self._data, parts.mined) if parts else self._data

    @cached_property
    def settings(self) -> Settings:
        return self._settings_on(self.data.take("baskets"))

    def run(self, **changes: object) -> Shortlist:
        """Unless the URL says to keep them, without the redundant rules."""
        given = {**self.settings.given, **changes}
        found = cast(
            "PatternResult", results.run(self.view.job, self.data, self.method.name, given)
        )
        # A method that cannot drop them itself has them hidden.
        hides = REDUNDANT not in self.method.params and found.outcome.contingency is not None
        sieve = Sieve(hide_redundant=hides and self.view.query.get(REDUNDANT) != "keep")
        return Shortlist(found, sieve, others=self.others, held=self.held)

    def show_controls(self) -> None:
        settings = self._settings_on(self._baskets)
        own = [each for each in settings.controls() if each.name not in (REDUNDANT, *_OUTCOME)]
        check = self.view.option("check", list(self._checks))
        if "by" in self.method.params:
            shown = [self._chooser, *self._outcome_controls(settings), *own]
        else:
            shown = [self._chooser, *own, self._by, *self._level_control()]
        shown.append(controls.choice("check", "Check on", self._checks, check))
        if check != _NOT_CHECKED:
            shown += self._holding.controls()[: 2 if check == _RANDOM else 1]
        self.view.show_controls([*shown, *itemizing.shown(self.view, self._items)])

    def show_values(self) -> None:
        self.view.show_values(self._holding)
        self.view.show_values(self._items)
        own = {name: spec for name, spec in self.method.params.items() if name not in _OUTCOME}
        self.view.show_values(replace(self.settings, params=own))

    def _settings_on(self, baskets: object) -> Settings:
        query = {REDUNDANT: "drop", **self.view.query}
        # Outcome items take the place of a column, and a list cannot hold an empty choice.
        idle = _OUTCOME if "right" in query else [n for n in _OUTCOME if query.get(n) in _UNSET]
        query = {name: text for name, text in query.items() if name not in idle}
        return replace(self.view, query=query).settings(self.method.params, baskets)

    def _outcome_controls(self, settings: Settings) -> list[Control]:
        """For a method that compares groups itself: their column, and which of its levels."""
        by, specs = settings.context["by"], self.method.params
        columns = grouping.offered(self.view, "baskets")
        columns |= {by: columns.get(by, by)} if by else {_UNSET[0]: "Outcome items"}
        clears = "group", "versus", "right", "minsup", "pattern"
        shown = [controls.choice("by", "Outcome", columns, by or _UNSET[0], clears=clears)]
        if by in self._baskets.traits.names:
            levels = _sized(self._baskets.traits[by])
            first = "The first other level" if settings.context["versus"] else "Each level"
            for name, unset in ("group", first), ("versus", "Everyone else"):
                spec, level = specs[name], settings.context[name] or _UNSET[1]
                options = {_UNSET[1]: unset, **levels}
                options.setdefault(level, level)
                if name == "group" or len(options) > 3 or settings.context[name]:
                    control = controls.choice(name, spec.label, options, level, folded=spec.folded)
                    shown.append(control)
        return shown

    @cached_property
    def _levels(self) -> dict[str, str]:
        """The groups to choose from, unless the method compares groups itself."""
        if self._trait is None or "by" in self.method.params:
            return {}
        return _sized(self._trait)

    @property
    def _level(self) -> str | None:
        return self.view.option("group", list(self._levels)) if self._levels else None

    def _level_control(self) -> list[Control]:
        about = "Mined alone, and counted in everyone else's baskets too."
        control = controls.choice("group", "Group", self._levels, self._level, about)
        return [control] if self._levels else []

    @cached_property
    def _checks(self) -> dict[str, str]:
        traits = self._baskets.traits
        dates = [traits.time, *(c.name for c in self._data.columns if c.type == "date")]
        later = {_LATER + n: f"The latest, by {n}" for n in dates if n and n in traits.names}
        return {_NOT_CHECKED: "Nothing", _RANDOM: "A random share", **later}


def _sized(trait: Trait) -> dict[str, str]:
    sizes = level_sizes(trait.codes, len(trait.levels))
    sized = zip(trait.levels, sizes.tolist(), strict=True)
    return {level: f"{level} ({size:,})" for level, size in sized if size}
