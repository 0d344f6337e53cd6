"""How good a rule is. Every measure follows from the rule's two-by-two table, and is never NaN."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

_BLOCK = 2**14


@dataclass(frozen=True, slots=True, eq=False)
class Contingency:
    """For each rule, how many of the `rows` hold both its sides, its left and its right."""

    both: Array
    left: Array
    right: Array
    rows: int

    def __len__(self) -> int:
        return len(self.both)

    def take(self, rules: Array | slice) -> "Contingency":
        return Contingency(self.both[rules], self.left[rules], self.right[rules], self.rows)

    def cells(self) -> tuple[Indices, Indices, Indices, Indices]:
        """The rows with both sides, with only the left, with only the right, and with neither."""
        both = self.both.astype(np.int64)
        left_only, right_only = self.left - both, self.right - both
        return both, left_only, right_only, self.rows - both - left_only - right_only


def support(counts: Contingency) -> Vector:
    return counts.both / max(counts.rows, 1)


def confidence(counts: Contingency) -> Vector:
    return _ratio(counts.both, counts.left, 0)


def lift(counts: Contingency) -> Vector:
    return _ratio(counts.both, _expected(counts), 1)


def leverage(counts: Contingency) -> Vector:
    return (counts.both - _expected(counts)) / max(counts.rows, 1)


def conviction(counts: Contingency) -> Vector:
    """Infinite for a rule that never fails."""
    return _ratio(counts.left - _expected(counts), counts.left - counts.both, math.inf)


def kulczynski(counts: Contingency) -> Vector:
    return (confidence(counts) + _ratio(counts.both, counts.right, 0)) / 2


def imbalance(counts: Contingency) -> Vector:
    return _ratio(np.abs(counts.left - counts.right), counts.left - counts.both + counts.right, 0)


def odds_ratio(counts: Contingency) -> Vector:
    """1 where a side is in every row or in none, which tells nothing about the other."""
    both, left_only, right_only, neither = counts.cells()
    agreeing = both * neither
    return _ratio(agreeing, left_only * right_only, np.where(agreeing, math.inf, 1))


def fisher(counts: Contingency) -> Vector:
    """Fisher's exact test, one-sided: the chance that independent sides meet this often or more."""
    return fisher_of_cells(counts.cells(), counts.rows)


def fisher_of_cells(cells: tuple[Indices, Indices, Indices, Indices], most_rows: int) -> Vector:
    """The same for tables of any sizes up to `most_rows`."""
    chances, logs = np.empty(len(cells[0])), _log_factorials(most_rows)
    spread(lambda task: _upper_tails(*cells, logs, *task, chances), blocks(len(chances), _BLOCK))
    return chances


FORMULAS: Mapping[str, Callable[[Contingency], Array]] = {
    "count": lambda counts: counts.both.astype(np.int64),
    "support": support,
    "confidence": confidence,
    "lift": lift,
    "leverage": leverage,
    "conviction": conviction,
    "kulczynski": kulczynski,
    "imbalance": imbalance,
    "odds_ratio": odds_ratio,
    "p_value": fisher,
}
# Each column's title, and how to read it.
TITLES = {
    "count": ("Count", "How many hold the whole pattern."),
    "support": ("Support", "The share that hold the whole pattern."),
    "confidence": ("Confidence", "Of those with the left side, the share with the right side."),
    "lift": ("Lift", "How many times more often the sides meet than by chance. 1 is no link."),
    "leverage": ("Leverage", "Support beyond what chance would give. 0 is no link."),
    "conviction": ("Conviction", "How many times more often chance would fail than the rule."),
    "kulczynski": ("Kulczynski", "The mean confidence of the rule and its reverse."),
    "imbalance": ("Imbalance", "0 for equally common sides, near 1 if one dwarfs the other."),
    "odds_ratio": ("Odds ratio", "Odds of the right side with the left, over those without it."),
    "p_value": ("p-value", "The chance of so strong a link between independent sides."),
    "p_adjusted": ("Corrected p", "The p-value, corrected for all the rules that were tried."),
    "group_support": ("In the group", "The share of the group that holds the left side."),
    "rest_support": ("In the rest", "The share of those it is compared with that hold it."),
    "growth": ("Growth", "How many times more common it is in the group."),
    "others_support": ("In the others", "The share of the cases without the outcome that hold it."),
    "z_score": ("z-score", "By how many standard deviations it is more common than by chance."),
    "difference": ("Difference", "The share in the group minus the share in the rest."),
    "together": ("Together", "How many hold the present items and the absent one as well."),
    "expected": ("By chance", "How many would hold them together if they were unrelated."),
    "part_support": ("Rarer item", "The share that hold the rarer of the two items."),
    "length": ("Items", "How many items the pattern has."),
}


@dataclass(frozen=True, slots=True, eq=False)
class RuleMeasures(Mapping[str, Array]):
    """The columns of a table of rules. Each is worked out when it is looked up, and not kept."""

    counts: Contingency
    length: Array
    # What a p-value is multiplied by: one number, or one for each length from 0 up.
    tried: float | Vector
    # Further columns, or some in place of the usual ones, with a value for each rule.
    extra: Mapping[str, Array] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Array:
        if name in self.extra:
            return self.extra[name]
        if name == "length":
            return self.length
        if name == "p_adjusted":
            tried = self.tried[self.length] if isinstance(self.tried, np.ndarray) else self.tried
            return np.minimum(fisher(self.counts) * tried, 1)
        return FORMULAS[name](self.counts)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*FORMULAS, "p_adjusted", "length", *self.extra]))

    def __contains__(self, name: object) -> bool:
        return name in list(iter(self))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def take(self, rules: Array | slice) -> "RuleMeasures":
        extra = {name: values[rules] for name, values in self.extra.items()}
        return RuleMeasures(self.counts.take(rules), self.length[rules], self.tried, extra)


def rules_tried(
    items: int, longest: int, max_consequent: int = 1, targets: int | None = None
) -> Vector:
    """By length, Bonferroni's factor for a search of all rules over so many items.

    A threshold on support or confidence picks out the rules that chance has favoured, so every
    possible rule counts as tried. Each length gets an equal share of the risk, or the countless
    long rules would drown the short. A right side holds one of `targets` items, if that is given.
    """
    others = 0 if targets is None else items - targets
    factors = np.ones(longest + 1)
    for length in range(2, (reach := min(longest, items)) + 1):
        possible = 0
        for right in range(1, min(max_consequent, length - 1) + 1):
            sides = math.comb(items, right) - math.comb(others, right)
            possible += sides * math.comb(items - right, length - right)
        factors[length] = max(possible * (reach - 1), 1)
    return factors


def _expected(counts: Contingency) -> Vector:
    expected: Vector = np.multiply(counts.left, counts.right, dtype=float) / max(counts.rows, 1)
    return expected


def _ratio(above: Array, below: Array, otherwise: float | Array) -> Vector:
    ratio: Vector = np.divide(
        above, below, out=np.full(len(above), otherwise, float), where=below > 0
    )
    return ratio


@functools.lru_cache(maxsize=4)
def _log_factorials(largest: int) -> Vector:
    logs = np.empty(largest + 1)
    _fill_log_factorials(logs)
    return logs


@kernel()
def _fill_log_factorials(logs: Vector) -> None:
    for number in range(len(logs)):
        logs[number] = math.lgamma(number + 1.0)


@kernel()
def _upper_tails(
    both: Indices,
    left_only: Indices,
    right_only: Indices,
    neither: Indices,
    logs: Vector,
    first: int,
    stop: int,
    chances: Vector,
) -> None:
    """Sum the hypergeometric terms on the side where they fall, so that few are needed."""
    for rule in range(first, stop):
        a, b, c, d = both[rule], left_only[rule], right_only[rule], neither[rule]
        if min(a, b + 1, c + 1, d) <= 0:
            chances[rule] = 1.0
            continue
        mirrored = a * d < b * c
        if mirrored:
            a, b, c, d = b + 1, a - 1, d - 1, c + 1
        log_first = logs[a + b] - logs[a] - logs[b] + logs[c + d] - logs[c] - logs[d]
        log_first -= logs[a + b + c + d] - logs[a + c] - logs[b + d]
        total = term = 1.0
        while term > 1e-13 * total:
            a, d = a + 1, d + 1
            term *= (b * c) / (a * d)
            b, c = b - 1, c - 1
            total += term
        tail = min(math.exp(log_first + math.log(total)), 1.0)
        chances[rule] = 1 - tail if mirrored else tail
