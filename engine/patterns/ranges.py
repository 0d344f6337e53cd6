"""Optimised ranges: for each number column, the range that best predicts an outcome."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.measures import Contingency, RuleMeasures
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.contract.params import Context, Range, param, significant
from clusterdeck.engine.features.names import says_id
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.variants import targets
from clusterdeck.engine.patterns.variants.derived import DerivedSpeller, Within, singles
from clusterdeck.engine.patterns.variants.intervals import Column, Span, Tally
from clusterdeck.engine.patterns.variants.targets import Targets
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.numbers import number_names
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import CORES, blocks, in_waves, spread

_MOST_CELLS = 2 * 10**8
_NO_NUMBERS = "No number column has a value for each basket. Load a table with numbers."

TOO_MUCH = Problem(
    "{columns:,} number columns by {outcomes:,} outcomes are too many for {rows:,} baskets. Name "
    "one outcome with group, or load fewer columns."
)


@dataclass(frozen=True, slots=True, eq=False)
class _Pair:
    name: str
    values: Vector
    outcome: int
    tally: Tally


def _shares(context: Context[Baskets]) -> list[float]:
    asked = targets.targets_in(context)
    return [float(each.inside.sum() / asked.compared.sum()) for each in asked.outcomes] or [0.5]


def _usual_minsup(context: Context[Baskets]) -> float:
    """A range then holds a good part of the rarest outcome, and not a lucky few."""
    return significant(min(_shares(context)) / 4, 1)


def _minsup_range(context: Context[Baskets]) -> Range:
    low = min(_usual_minsup(context), significant(max(1 / max(len(context.data), 1), 1e-3), 1))
    return low, min(significant(max(_shares(context)), 2), 1.0)


@dataclass(frozen=True, slots=True)
class Params:
    by: str | None = targets.by_param()
    group: str | None = targets.level_param("Group", "Only this level is an outcome.")
    goal: str = param(
        "confidence",
        label="Best in",
        help="What a range is chosen for, among those that reach the thresholds.",
        choices={
            "confidence": "Confidence: the surest",
            "support": "Support: the widest",
            "leverage": "Leverage: the most beyond chance",
        },
    )
    minsup: float = support.minsup_param(_usual_minsup, _minsup_range, "baskets")
    minconf: float | None = param(
        lambda context: significant((1 + 2 * min(_shares(context))) / 3, 2),
        label="Min confidence",
        help="Of the baskets in a range, the share that must have the outcome.",
        legal=(0, 1),
        slider=(0, 1),
        only_if=("goal", ("support",)),
    )
    right: str | None = targets.right_param()
    versus: str | None = targets.level_param(
        "Versus", "Set the group against this level alone, in both directions.", folded=True
    )


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    asked = targets.targets(job, baskets, params.by, params.group, params.versus, params.right)
    pairs, rows = _pairs(job, baskets, asked), int(asked.compared.sum())
    sizes = [int(each.inside.sum()) for each in asked.outcomes]
    least = support.least_count(params.minsup, rows)

    def best(pair: _Pair) -> Span | None:
        if params.goal == "leverage":
            return pair.tally.most_gain(least, sizes[pair.outcome], rows)
        hits = least if params.minconf is None else pair.tally.most_hits(params.minconf)
        return pair.tally.most_confident(hits) if hits >= least else None

    found = []
    for first, stop in blocks(len(pairs), 4 * CORES):
        job.report("Finding the best ranges", first / len(pairs))
        for pair, span in zip(pairs[first:stop], spread(best, pairs[first:stop]), strict=True):
            both, left = pair.tally.counts(span) if span else (0, 0)
            if span and both * rows > left * sizes[pair.outcome]:
                found.append((both, left, pair.outcome, *_range(pair, span)))
    found.sort(key=lambda rule: -rule[0])
    within = {name: condition for *_, name, condition in found}
    names = asked.names(tuple(dict.fromkeys([*within, *baskets.names])))
    rights, derived = asked.coded(names)
    code_of = {name: code for code, name in enumerate(within)}
    table = np.array([(*rule[:3], code_of[rule[3]]) for rule in found], np.int64).reshape(-1, 4)
    hits, holders, outcome, codes = np.ascontiguousarray(table.T)
    sides = {"antecedent": singles(codes), "consequent": rights.take(outcome)}
    counts = Contingency(hits, holders, np.array(sizes, np.int64)[outcome], rows)
    # Every range between two values of a column was a candidate.
    tried = sum(len(pair.values) * (len(pair.values) + 1) / 2 for pair in pairs)
    hint = "No range beats the outcome's usual rate at these thresholds. Lower them."
    notices = [] if found else [hint if pairs else _NO_NUMBERS]
    return Patterns(
        RuleMeasures(counts, 1 + sides["consequent"].lengths, tried),
        DerivedSpeller(names, sides, derived | dict(enumerate(within.values())), asked.among),
        notices=(*notices, *asked.notices),
    )


@stage
def _pairs(job: Job, baskets: Baskets, asked: Targets) -> list[_Pair]:
    traits = baskets.traits
    # A table's own columns have their roles; the traits of till lines have none.
    named = baskets.columns or [n for n in traits.names if n != traits.id and not says_id(n)]
    columns = [traits[name] for name in named if name in traits.names]
    columns = [each for each in columns if each.numbers is not None and not each.dated]
    hits = sum(int(each.inside.sum()) for each in asked.outcomes)
    if len(columns) * hits > _MOST_CELLS:
        raise TOO_MUCH.error(columns=len(columns), outcomes=len(asked.outcomes), rows=len(baskets))
    pairs: list[list[_Pair]] = [[] for _ in columns]

    def sort(at: int) -> None:
        name, numbers = columns[at].name, columns[at].numbers
        assert numbers is not None
        column = Column.of(np.where(asked.compared, numbers, np.nan))
        pairs[at] = [
            _Pair(name, column.values, number, Tally.of(column, outcome.inside))
            for number, outcome in enumerate(asked.outcomes)
            if name not in outcome.columns and len(column.values) > 1
        ]

    in_waves(job, "Sorting the number columns", sort, range(len(columns)))
    return [pair for own in pairs for pair in own]


def _range(pair: _Pair, span: Span) -> tuple[str, Within]:
    """One that reaches an end of the column stays open there, for values that come later."""
    first, last = pair.tally.places[list(span)]
    ends = pair.values[[first, last]]
    low, high = number_names(ends).to_pylist()
    if first == last:
        return f"{pair.name} = {low}", Within(pair.name, *ends.tolist())
    if first == 0:
        return f"{pair.name} ≤ {high}", Within(pair.name, -np.inf, float(ends[1]))
    if last == len(pair.values) - 1:
        return f"{pair.name} ≥ {low}", Within(pair.name, float(ends[0]), np.inf)
    return f"{pair.name} from {low} to {high}", Within(pair.name, *ends.tolist())


METHOD = Method(
    "ranges", "Best ranges", "Which numbers best predict an outcome.", "baskets", Params, answer
)
