"""Whose baskets a recommender serves: a segment, or the segment of a customer."""

from collections.abc import Iterator

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.patterns.sifting.names import called
from clusterdeck.engine.patterns.sifting.parting import level_called
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import listed, quoted

NO_SEGMENTS = Problem("To choose a segment or a customer, name the column of segments with by.")
EITHER = Problem("Choose a segment or a customer, not both.")
NO_CUSTOMERS = Problem("The baskets have no customer column. Name one, or choose a segment.")
NO_SUCH_CUSTOMER = Problem("{column} is never {name}. It has {known}.")
TOO_MANY_SEGMENTS = Problem(
    "{name} has {count:,} segments, and at most {most} are mined for a hit rate. Choose one "
    "segment, or cluster the customers."
)

_MOST_SEGMENTS = 50


def position(names: tuple[str, ...], name: str) -> int | None:
    """Letter case and outer spaces need not match, as long as only one name fits."""
    alike = called(names, name)
    return names.index(alike[0]) if len(alike) == 1 else None


def chosen(
    baskets: Baskets, trait: Trait | None, column: str | None, segment: object, customer: object
) -> str | None:
    """A customer's segment is the one that most of their baskets are in."""
    if segment is None and customer is None:
        return None
    if trait is None:
        raise NO_SEGMENTS.error()
    if customer is None:
        return level_called(trait, segment)
    if segment is not None:
        raise EITHER.error()
    if column is None:
        raise NO_CUSTOMERS.error()
    ids, name = baskets.traits[column], str(customer)
    # A column of whole numbers with gaps is read as floats.
    spellings = name, name.removesuffix(".0"), f"{name}.0"
    found = (code for each in spellings if (code := position(ids.levels, each)) is not None)
    if (code := next(found, None)) is None:
        raise NO_SUCH_CUSTOMER.error(column=column, name=quoted(name), known=listed(ids.levels))
    theirs = trait.codes[(ids.codes == code) & (trait.codes >= 0)]
    return trait.levels[np.bincount(theirs).argmax()] if len(theirs) else None


def members(trait: Trait | None, count: int) -> Iterator[tuple[str | None, Indices]]:
    """Each segment with its baskets. None has those that are in no segment."""
    if trait is None:
        yield None, np.arange(count)
        return
    codes = np.unique(trait.codes)
    if (present := np.count_nonzero(codes >= 0)) > _MOST_SEGMENTS:
        raise TOO_MANY_SEGMENTS.error(name=trait.name, count=present, most=_MOST_SEGMENTS)
    for code in codes:
        yield trait.levels[code] if code >= 0 else None, np.flatnonzero(trait.codes == code)


def buyers(baskets: Baskets, column: str | None) -> Indices:
    """A number for each basket's customer. An unknown one is taken to have bought once."""
    own = np.arange(len(baskets))
    if column is None:
        return own
    codes = baskets.traits[column].codes
    return np.where(codes < 0, own, len(baskets) + codes.astype(np.int64))
