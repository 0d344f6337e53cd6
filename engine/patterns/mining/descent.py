"""Chooses the passes that fill an index, so that no threshold can make the work explode."""

import math

from clusterdeck.engine.patterns.mining.index import Index, build
from clusterdeck.engine.patterns.mining.search import Budget, Miner, Search
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

# A pass may overshoot the patterns it is after by this factor before it is given up.
_SLACK = 1.5
_SPARE_PATTERNS = 1000
# Each pass of a descent aims at up to this many times the steps of the one before.
_GROWTH = 4
# Setting a pass up takes about as long as so many steps.
_SETUP_STEPS = 2e5
# Of a descent's steps, the share that its last pass aims at, and the share that is near enough.
_AIMED, _ENOUGH = 0.6, 0.4
# A descent multiplies the count by these: while it has to guess, and at the least.
_STRIDE, _LEAST_RATIO = 0.75, 1 / 8
# The last pass of a descent may take this many times the steps meant for all those before.
OVERRUN = 3
# A trial on one thread gets this many times fewer steps than a pass.
_TRIAL = 6
_SHORT_DESCENT = 2e9


def covering(job: Job, miner: Miner, least: int, limit: int) -> Index:
    """An index with all patterns of count `least` or more, or else with more than `limit`."""
    known = deepest(job, miner)
    if known is not None and known.answers(least, limit):
        return known
    return remember(job, miner, _mine(job, miner, least, limit))


def covering_within(job: Job, miner: Miner, least: int, limit: int, steps: float) -> Index:
    """As `covering`, unless that takes passes of over `steps`: then whatever is in reach."""
    index = in_reach(job, miner, least, limit, steps)
    return index if index.answers(least, limit) else _cheap_ties(job, miner, index, limit, steps)


def in_reach(job: Job, miner: Miner, least: int, limit: int, steps: float) -> Index:
    """All patterns of count `least` or more, or else all of a higher count that is affordable."""
    index = attempt(job, miner, least, limit, steps)
    if index.complete_from <= least:
        return index
    # Each pass that is given up costs all its steps, so dear patterns get only a short descent.
    index = affordable(job, miner, limit, min(steps / OVERRUN, _SHORT_DESCENT))
    is_promising = limit / _GROWTH**2 < len(index) <= limit
    return affordable(job, miner, limit, steps / OVERRUN) if is_promising else index


def attempt(job: Job, miner: Miner, least: int, limit: int, steps: float) -> Index:
    """All patterns of count `least` or more; or none, if they are too many or take over `steps`.

    No other pass of this miner may have had more steps.
    """
    index = at_hand(job, miner, least, limit) or one_pass(job, miner, least, _budget(limit, steps))
    return remember(job, miner, index[0]) if index else _empty(miner)


def at_hand(job: Job, miner: Miner, least: int, size: int) -> tuple[Index, ...]:
    index = deepest(job, miner)
    fits = index is not None and least >= index.complete_from and index.frequent(least) <= size
    return (index,) if index is not None and fits else ()


def one_pass(job: Job, miner: Miner, least: int, budget: Budget) -> tuple[Index, ...]:
    """Its index, unless this pass is given up, or one at a higher count was before."""
    given_up = content_key("given up", miner, budget)
    if least <= (job.cache.get(given_up) or 0):
        return ()
    if not (index := _pass(job, miner, least, budget)):
        job.cache.set(given_up, least)
    return index


@stage
def _pass(job: Job, miner: Miner, least: int, budget: Budget) -> tuple[Index, ...]:
    index = Search(miner, least).run(job, budget)
    return () if index is None else (index,)


def _empty(miner: Miner) -> Index:
    return build(miner.key, [], miner.top_count, miner.top_count + 1)


def deepest(job: Job, miner: Miner) -> Index | None:
    """The largest index that is at hand without mining."""
    known: Index | None = job.cache.get(_slot(miner))
    return known


@stage
def affordable(job: Job, miner: Miner, patterns: int, steps: float) -> Index:
    """A complete index of about so many patterns, or of fewer once `steps` have been spent."""
    return remember(job, miner, _descend(job, miner, 0, patterns, steps))


def _slot(miner: Miner) -> str:
    """The cache key of this miner's deepest index, which is the same in every process."""
    return content_key("deepest index", miner)


def remember(job: Job, miner: Miner, index: Index) -> Index:
    known = deepest(job, miner)
    if known is None or (len(index), known.complete_from) > (len(known), index.complete_from):
        job.cache.set(_slot(miner), index)
    return index


@stage
def _mine(job: Job, miner: Miner, least: int, limit: int) -> Index:
    index = Search(miner, least).run(job, _budget(limit))
    if index is None:
        index = _descend(job, miner, least, limit)
    return index if index.answers(least, limit) else _add_ties(job, miner, index, limit)


def _budget(patterns: int, steps: float = math.inf) -> Budget:
    return Budget(_SLACK * patterns + _SPARE_PATTERNS, steps)


def _descend(job: Job, miner: Miner, too_low: int, wanted: int, steps: float = math.inf) -> Index:
    """Lower the count until over `wanted` patterns are found, or the next count is too much.

    Passes grow geometrically, so all of them cost little more than the last. A depth-first
    search that raised its threshold as it went would drown in rare patterns first.
    """
    index, budget = _empty(miner), _budget(wanted, OVERRUN * steps)
    spent, last, power, stride = 0.0, 0.0, 1.0, _STRIDE
    while len(index) <= wanted and (reached := index.complete_from) - too_low > 1:
        is_dear = spent > steps or last > _ENOUGH * steps
        if is_dear and index.length.max(initial=0) > 1:
            break
        ratio = _ratio(index, wanted, math.inf if is_dear else _AIMED * steps / (last + 1), power)
        is_guess = ratio is None or len(index) < _GROWTH**2
        if ratio is None or is_guess:
            ratio = min(max(ratio or stride, stride**2), stride) if len(index) else 1
        least = max(1, min(round(reached * ratio), reached - 1))
        if least <= too_low:
            least = _between(too_low, reached)
        # In long cases, a count a little lower can take a thousand times the steps.
        is_guess &= least < reached - 1
        allowed = min(2 * _GROWTH * last + steps / 20, budget.steps) if is_guess else budget.steps
        search = Search(miner, least)
        if (deeper := search.run(job, _budget(wanted, allowed))) is not None:
            if len(deeper) > len(index) > 0:
                dearer = (search.steps + _SETUP_STEPS) / (last + _SETUP_STEPS)
                power = min(max(math.log(dearer, len(deeper) / len(index)), 0.4), 1)
            index, last, spent = deeper, search.steps, spent + search.steps
        elif is_guess:
            stride **= 1 / _GROWTH
        else:
            # An estimate, because the steps of a pass that was given up depend on thread timing.
            # Its patterns were rarer, and so cheaper, than those of the pass before.
            spent += last / max(len(index), 1) * budget.patterns / _GROWTH
            too_low = least
    return index


def _ratio(index: Index, wanted: int, room: float, power: float) -> float | None:
    """By how much to lower the count, on the way to `wanted` patterns or `room` times the steps.

    The number of patterns is taken to be a power of the count, and their steps to be this `power`
    of their number. In large data it is well below 1, as rare patterns are cheap.
    """
    if len(index) < _GROWTH or index.count[len(index) // _GROWTH] <= index.complete_from:
        return None
    # Growth is counted in powers of `_GROWTH`. A short list says little about a far longer one.
    patterns = math.log(math.sqrt(_SLACK) * wanted / len(index), _GROWTH)
    growth = min(patterns, math.log(room, _GROWTH) / power)
    passes = math.ceil(growth / min(1 / power, math.log(len(index), _GROWTH)))
    latest = index.complete_from / int(index.count[len(index) // _GROWTH])
    return max(math.pow(latest, growth / passes), _LEAST_RATIO)


@stage
def _cheap_ties(job: Job, miner: Miner, index: Index, limit: int, steps: float) -> Index:
    """With ties, if a trial shows that their number stopped the descent, and not their cost."""
    trial, budget = Search(miner, index.complete_from - 1), _budget(limit, steps / _TRIAL)
    is_many = trial.run(job, budget, in_order=True) is None and trial.steps <= budget.steps
    return _add_ties(job, miner, index, limit) if is_many else index


def _add_ties(job: Job, miner: Miner, index: Index, limit: int) -> Index:
    """Fill up with patterns of the next count, of which there are too many: short ones first."""
    least = index.complete_from - 1
    fits, too_long = 0, miner.longest
    while too_long - fits > 1:
        length = _between(fits, too_long)
        deeper = Search(miner, least, length).run(job, _budget(limit))
        if deeper is None:
            too_long = length
        elif len(deeper) > limit:
            return deeper
        else:
            fits, index = length, deeper
    return Search(miner, least, too_long).run_to_quota(job, limit + 1 - len(index))


def _between(low: int, high: int) -> int:
    """The geometric middle, strictly between the two."""
    return max(math.isqrt(low * high), low + 1)
