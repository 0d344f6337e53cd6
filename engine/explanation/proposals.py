"""Names for groups, from what sets them apart."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.explanation.bins import tally
from clusterdeck.engine.explanation.findings import Finding, findings
from clusterdeck.engine.explanation.groups import Groups
from clusterdeck.engine.explanation.spelling import exact_text, round_values

# Further groups go by their numbers.
_NAMED = 100
_PHRASES, _LONGEST, _LONGEST_PHRASE = 3, 52, 34
_RIVALS = 5_000
# A name is whole once the other rows that it fits are this few beside the group.
_FEW = 0.2
# A phrase must hold for most of the group, and tell it from the rows that the name still fits.
_MOST, _TELLING = 0.5, 0.25


def proposed_names(groups: Groups, strays: str, taken: Mapping[int, str]) -> dict[int, str]:
    """No two are alike. `taken` has the names that the user gave."""
    numbers = [number for number in list(groups.sizes)[:_NAMED] if number != NOISE]
    parts = groups.job.cached(
        f"{groups.key}:names", lambda: {n: list(_telling(groups, n)) for n in numbers}
    )
    # "High x, low y" and "Low y, high x" are the same name.
    said = {
        n: frozenset(_name(groups, n, its, False).lower().split(", ")) for n, its in parts.items()
    }
    uses = Counter(said.values())
    names = {n: _name(groups, n, its, uses[said[n]] > 1) for n, its in parts.items() if its}
    found, used = {}, set(taken.values())
    for number in groups.sizes:
        name = names.get(number, strays.capitalize() if number == NOISE else f"Cluster {number}")
        while name in used and number not in taken:
            name += f" ({number})"
        found[number] = taken.get(number, name)
        used.add(found[number])
    return found


def _telling(groups: Groups, number: int) -> Iterator[Finding]:
    """Each finding is the best against the rows that the earlier ones also fit."""
    attributes, inside, rows = groups.attributes, groups.counts(number), groups.rows(number)
    others = np.ones(len(attributes.codes), bool)
    others[rows] = False
    rivals = np.flatnonzero(others)
    share = min(_RIVALS / max(len(rivals), 1), 1)
    if share < 1:
        rivals = np.random.default_rng(0).choice(rivals, _RIVALS, replace=False)
    # A phrase says how the group stands among all rows, whichever rows it was chosen against.
    ranked: Iterable[Finding] = groups.findings(number)
    overall = {each.at: each for each in ranked if each.way != "same"}
    every_bin, length = np.arange(inside.shape[1]), 0
    for _ in range(_PHRASES):
        fitting = (
            found
            for each in ranked
            if attributes.usable[each.at]
            and each.way != "same"
            and (each.strength > _TELLING or not length)
            and (found := overall.get(each.at))
            and inside[each.at] @ found.holds(every_bin) >= _share_needed(groups, found) * len(rows)
        )
        if (best := next(fitting, None)) is None:
            return
        length += len(_clipped(best.phrase(attributes.each[best.at]))) + 2
        if length > _LONGEST:
            return
        yield overall.pop(best.at)
        rivals = rivals[best.holds(attributes.codes[rivals, best.at])]
        if len(rivals) <= _FEW * len(rows) * share:
            return
        ranked = findings(groups.gaps(number, tally(attributes.codes, rivals)))


def _share_needed(groups: Groups, finding: Finding) -> float:
    """A topic is known by words that only some of its texts have, and not by those it lacks."""
    if groups.attributes.each[finding.at].kind != "word":
        return _MOST
    return 0 if finding.way == "has" else 2


def _name(groups: Groups, number: int, parts: list[Finding], measured: bool) -> str:
    """With `measured`, a range is given by a round value between the group's quartiles."""
    phrases = []
    for each in parts:
        attribute = groups.attributes.each[each.at]
        if measured and groups.level_of(each) is None:
            spread = groups.spread(number, each.at)
            near = round_values(attribute, spread.lower_quartile, spread.upper_quartile)
            value = exact_text(attribute, next(near, spread.median))
            phrases.append(f"{_clipped(attribute.column)} ≈ {value}")
        else:
            phrase = _clipped(each.phrase(attribute))
            ours = not phrases and not phrase.startswith(attribute.column[: _LONGEST_PHRASE - 1])
            phrases.append(phrase[0].upper() + phrase[1:] if ours else phrase)
    return ", ".join(phrases)


def _clipped(phrase: str) -> str:
    phrase = " ".join(phrase.split())
    half = _LONGEST_PHRASE // 2
    return phrase if len(phrase) <= _LONGEST_PHRASE else f"{phrase[:half]}…{phrase[1 - half :]}"
