"""The baskets in which mined patterns get a second look: a held-out part, or other data."""

from dataclasses import asdict, replace
from typing import Any

from clusterdeck.engine import dataset
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.params import Context, declared
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features import stored
from clusterdeck.engine.features.itemizing import cut_by_rows
from clusterdeck.engine.patterns.sets.holders import recoded
from clusterdeck.engine.patterns.sifting import parting
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job

NOTHING_SHARED = Problem(
    "{name} has none of the mined items: it has {theirs}. Check that it is written like the mined "
    "data."
)


def narrowed(data: Dataset, baskets: Baskets) -> Dataset:
    """The data set that offers only these of its baskets."""
    notices = data.notices_on("baskets")
    offering = data.offering({"baskets": lambda: baskets}, {"baskets": notices})
    return replace(offering, key=content_key(data, baskets))


def held_out(job: Job, baskets: Baskets, share: Any, later: bool | str, seed: Any) -> parting.Parts:
    given = Context(job, baskets, declared(parting.Holding), {"held_out": share, "seed": seed})
    if later:
        name = later if isinstance(later, str) else None
        return parting.by_time(job, baskets, given["held_out"], name)
    return parting.at_random(job, baskets, given["held_out"], given["seed"])


def cut_by_mined(data: Dataset, parts: parting.Parts) -> parting.Parts:
    """With a table's ranges learned from the mined part alone.

    If all rows fill the ranges equally, the fullest in one part is the emptiest in the other.
    """
    rows = parts.mined.traits.rows
    if rows is None or (every := cut_by_rows(rows, data.origins, data.recipe)) is None:
        return parts

    def cut(part: Baskets) -> Baskets:
        assert part.traits.rows is not None
        own = recoded(every.subset(part.traits.rows), part.names)
        key = content_key(part, own.starts, own.items)
        return replace(part, key=key, starts=own.starts, items=own.items)

    return replace(parts, mined=cut(parts.mined), rest=cut(parts.rest))


def in_other_data(data: Dataset, mined: Baskets, source: Any) -> parting.Parts:
    """`source` is anything that `load` takes, and is read as `data` was; or it is loaded data."""
    recipe = stored.pinned(data)
    if loaded := getattr(source, "_dataset", None):
        other = loaded.reshaped(**asdict(recipe.itemizing))
    else:
        other = dataset.load(source, recipe)
    baskets = other.take("baskets")
    assert isinstance(baskets, Baskets)
    matched = recoded(baskets, mined.names)
    if not len(matched.items):
        raise NOTHING_SHARED.error(name=other.name, theirs=listed(baskets.names) or "no items")
    notice = f"Checked on the {counted(len(baskets), 'basket')} of {other.name}."
    return parting.Parts(mined, matched, notice)
