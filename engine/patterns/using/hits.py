"""How often a hidden item is recommended, and whether that beats recommending the popular."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices, Mask, Vector
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.reading.wording import counted

SEGMENT_RULES, RULES = "segment's rules", "rules"
SEGMENT_POPULAR, POPULAR = "segment's most popular", "most popular"

# The normal quantile of a two-sided interval at 95%.
_Z = 1.959964
_VERBS = {"better": "beat", "unclear": "do not clearly beat", "worse": "do worse than"}


@dataclass(frozen=True, slots=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "unclear"

    @property
    def in_points(self) -> str:
        value, low, high = (100 * each for each in (self.value, self.low, self.high))
        return f"{value:+.1f} points (95% interval {low:+.1f} to {high:+.1f})"


@dataclass(frozen=True, slots=True)
class HitRate:
    """The share of held-out baskets whose hidden item was among `count` additions."""

    count: int
    baskets: int
    # By way of recommending, the one on trial first.
    rates: Mapping[str, Estimate]
    # The strongest of the ways that use no rules, and the lead over it on the same baskets.
    baseline: str
    gain: Estimate
    # The share of the baskets for which some rule gave an addition.
    coverage: float
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<{self.text}>"

    @property
    def rate(self) -> float:
        return next(iter(self.rates.values())).value

    @property
    def baseline_rate(self) -> float:
        return self.rates[self.baseline].value

    @property
    def verdict(self) -> str:
        return self.gain.verdict

    @property
    def headline(self) -> str:
        return f"The rules {_VERBS[self.verdict]} popularity"

    @property
    def text(self) -> str:
        return (
            f"{self.headline}. In {counted(self.baskets, 'held-out basket')}, a hidden item was "
            f"among {counted(self.count, 'addition')} {self.rate:.1%} of the time, against "
            f"{self.baseline_rate:.1%} for the {self.baseline}: {self.gain.in_points}. A rule "
            f"fired for {self.coverage:.0%} of them."
        )

    def to_frame(self) -> pd.DataFrame:
        rows = [(name, each.value, each.low, each.high) for name, each in self.rates.items()]
        return pd.DataFrame(rows, columns=["recommender", "hit_rate", "low", "high"])

    def describe(self) -> dict[str, Any]:
        """As for JSON."""
        names = "count", "baskets", "rate", "baseline", "baseline_rate", "coverage", "verdict"
        return {name: getattr(self, name) for name in (*names, "text")} | {
            "gain": self.gain.value,
            "gain_interval": [self.gain.low, self.gain.high],
            "rates": self.to_frame().to_dict("records"),
            "notices": list(self.notices),
        }


def judged(
    found: Mapping[str, Mask], fired: Mask, buyers: Indices, count: int, notices: tuple[str, ...]
) -> HitRate:
    """`found` says for each way of recommending, the one on trial first, which baskets it hit."""
    own = next(iter(found.values()))
    baseline = max(found.keys() & {POPULAR, SEGMENT_POPULAR}, key=lambda n: (found[n].sum(), n))
    if SEGMENT_RULES in found:
        lead = gain_of(own, found[RULES], buyers)
        said = f"A segment's own rules {_VERBS[lead.verdict]} everyone's: {lead.in_points}."
        notices = said, *notices
    rates = {name: share_of(each, buyers) for name, each in found.items()}
    gain = gain_of(own, found[baseline], buyers)
    return HitRate(count, len(own), rates, baseline, gain, float(fired.mean()), notices)


def hide_one(baskets: Coded, seed: int) -> tuple[Coded, Codes]:
    """Each basket without one item, drawn at random, and those items. None may be empty."""
    places = baskets.starts[:-1] + np.random.default_rng([seed, 1]).integers(baskets.lengths)
    starts = baskets.starts - np.arange(len(baskets.starts))
    return Coded(starts, np.delete(baskets.items, places)), baskets.items[places]


def share_of(hits: Mask, buyers: Indices) -> Estimate:
    """Wilson's interval, for as many baskets as these are worth, since a buyer's are alike."""
    share = float(hits.mean())
    alone, together = share * (1 - share) * len(hits), _spread(hits.astype(float) - share, buyers)
    prior = _Z**2 / len(hits) * (together / alone if together > alone else 1)
    middle, half = share + prior / 2, math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return Estimate(
        share, max((middle - half) / (1 + prior), 0), min((middle + half) / (1 + prior), 1)
    )


def gain_of(hits: Mask, others: Mask, buyers: Indices) -> Estimate:
    """Paired. One more win and one more loss keep a few baskets from looking certain."""
    leads = hits.astype(float) - others
    count, middle = len(leads) + 2, float(leads.sum()) / (len(leads) + 2)
    spread = max(float(((leads - middle) ** 2).sum()), _spread(leads - middle, buyers))
    half = _Z * math.sqrt(spread + 2 + 2 * middle**2) / count
    return Estimate(float(leads.mean()), max(middle - half, -1), min(middle + half, 1))


def _spread(residuals: Vector, buyers: Indices) -> float:
    return float((np.bincount(buyers, residuals) ** 2).sum())
