"""Baskets in two parts: those to mine, and those to count the patterns in afterwards."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.patterns.sets.holders import recoded
from clusterdeck.engine.patterns.sifting.names import called, present_levels
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted, listed, quoted
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

NO_TIME = Problem(
    "The baskets have no time, so there is no later period. Name a date column, or hold out a "
    "random share."
)
NOT_ORDERED = Problem("{name} holds neither dates nor numbers, so no basket is later. {way_out}")
ONE_PART = Problem("{what} leaves no baskets on one side. {way_out}")
NO_SUCH_LEVEL = Problem("{name} is never {level}. Use {known}.")


@dataclass(frozen=True, slots=True)
class Holding:
    held_out: float = param(
        0.3,
        label="Held-out share",
        help="The share of baskets that is not mined, but kept to check the rules.",
        legal=(0.01, 0.99),
        slider=(0.05, 0.95),
    )
    seed: int = param(
        0, label="Seed", help="Draws the held-out baskets.", legal=(0, None), folded=True
    )


@dataclass(frozen=True, slots=True, eq=False)
class Parts:
    mined: Baskets
    rest: Baskets
    notice: str


@stage
def at_random(job: Job, baskets: Baskets, share: float, seed: int) -> Parts:
    held = np.random.default_rng(seed).permutation(len(baskets)) < round(share * len(baskets))
    mined, rest = _parted(baskets, ~held, f"Holding out {share:.0%}", "Load more baskets.")
    notice = f"Mined on {_size(mined)}, and checked on {len(rest):,} others, drawn at random."
    return Parts(mined, rest, notice)


@stage
def by_time(job: Job, baskets: Baskets, share: float, name: str | None) -> Parts:
    """The latest `share` is held out. Baskets of one moment stay together."""
    if not (name := name or baskets.traits.time):
        raise NO_TIME.error()
    trait = baskets.traits[name]
    if trait.numbers is None:
        raise NOT_ORDERED.error(name=trait.name, way_out="Choose a date column.")
    timed = np.flatnonzero(~np.isnan(trait.numbers))
    moments, firsts, sizes = np.unique(trait.numbers[timed], return_index=True, return_counts=True)
    if len(moments) < 2:
        raise ONE_PART.error(what=f"A cut in {trait.name}", way_out="Hold out a random share.")
    cut = 1 + int(np.abs(np.cumsum(sizes[:-1]) - (1 - share) * len(timed)).argmin())
    early = trait.numbers[timed] < moments[cut]
    mined, rest = baskets.subset(timed[early]), baskets.subset(timed[~early])
    start = trait.levels[trait.codes[timed[firsts[cut]]]]
    notice = (
        f"Mined on {_size(mined)}, and checked on the {len(rest):,} from {trait.name} {start} on."
    )
    if untimed := len(baskets) - len(timed):
        notice += f" Left out {untimed:,} without a time."
    return Parts(mined, rest, notice)


@stage
def by_level(job: Job, baskets: Baskets, trait: Trait, level: str) -> Parts:
    what = f"{trait.name} = {level}"
    # Such an item would be in every basket of the one part, and in none of the other.
    if any(own := [name.startswith(f"{trait.name}=") for name in baskets.names]):
        others = [name for name, is_own in zip(baskets.names, own, strict=True) if not is_own]
        baskets = recoded(baskets, others)
    baskets = replace(baskets, key=content_key(baskets, trait))
    inside = trait.codes == trait.levels.index(level)
    mined, rest = _parted(baskets, inside, what, "Compare by another column.")
    return Parts(mined, rest, f"Mined on {_size(mined)} with {what}, beside {len(rest):,} others.")


def level_called(trait: Trait, level: object) -> str:
    """As the trait spells it. Without one, the first level that has baskets."""
    present = list(present_levels(trait))
    if not (alike := present if level is None else called(present, str(level))):
        raise NO_SUCH_LEVEL.error(name=trait.name, level=quoted(str(level)), known=listed(present))
    return alike[0]


def _parted(baskets: Baskets, mined: Mask, what: str, way_out: str) -> tuple[Baskets, Baskets]:
    if mined.all() or not mined.any():
        raise ONE_PART.error(what=what, way_out=way_out)
    return baskets.subset(np.flatnonzero(mined)), baskets.subset(np.flatnonzero(~mined))


def _size(baskets: Baskets) -> str:
    return counted(len(baskets), "basket")
