"""The rules that a recommender starts from. A list to read wants few, and a recommender many."""

from collections.abc import Mapping

from clusterdeck.engine import registry
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.results.patterns import PatternResult
from clusterdeck.engine.results.recommender import FEWEST_HOLDERS, Recommender
from clusterdeck.engine.running.jobs import Job

_MINCONF = 0.05


def wide_recommender(
    job: Job, data: Dataset, given: Mapping[str, object], by: str | None
) -> Recommender:
    method = registry.find("rules")
    wide = wide_thresholds(method.context(job, data.take("baskets"), given))
    # A redundant rule is never the best reason for an item.
    given = {"redundant": "drop", **given, **wide}
    return PatternResult(job, data, method, given).recommender(by)


def wide_thresholds(context: Context[Baskets]) -> dict[str, float]:
    """For those that were not given. The support is the lowest of its slider, within reason."""
    wide = {} if context.is_given("minconf") else {"minconf": _MINCONF}
    if not (context.is_given("top") or context.is_given("minsup")):
        fewest = min(FEWEST_HOLDERS, len(context.data))
        enough = support.round_support(fewest, fewest, len(context.data))
        wide["minsup"] = min(max(context.stops("minsup")[0], enough), context["minsup"])
    return wide
