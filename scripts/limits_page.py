"""Write docs/limits.md from the constants in the code: `python -m scripts.limits_page`."""
# ruff: noqa: E501 (a row of a table cannot be wrapped)

import pkgutil
from pathlib import Path
from typing import Any

from clusterdeck.engine.store.room import size_text
from clusterdeck.web.door.rates import LIMITS
from clusterdeck.web.settings import Settings

PAGE = Path(__file__).parents[1] / "docs/limits.md"


def value(name: str) -> Any:
    package = "clusterdeck" if name.startswith("web.") else "clusterdeck.engine"
    return pkgutil.resolve_name(f"{package}.{name}")


def n(name: str) -> str:
    return f"{value(name):,}"


def size(name: str) -> str:
    mebibytes = value(name) / 2**20
    return f"{mebibytes:g} MiB" if mebibytes < 1024 else f"{mebibytes / 1024:g} GiB"


def limits() -> str:
    quota, jobs = Settings(), value("web.drawings.tabs:MOST")
    rates = "\n".join(
        f"| {it.what.replace('this', 'one')} | {it.most:,} in {it.seconds} s |"
        for it in LIMITS.values()
    )
    return f"""# Limits

Input past a limit is refused with a message that names it, unless a table says otherwise. Size alone
seldom stops a method: above the size at which it is exact it approximates, assigns every row and
says so. Those sizes are on [each method's page](methods/README.md), and the range of each
parameter is in the [reference](methods/parameters.md).
This page is written from the code by `uv run python -m scripts.limits_page`.

## Files

| What | At most |
|---|---|
| a data file or a saved analysis, packed and unpacked | {size("reading.limits:MAX_BYTES")} |
| rows | {n("reading.limits:MAX_ROWS")} |
| columns | {n("reading.limits:MAX_COLUMNS")} |
| cells of a table or of its features, or items of a basket file | {n("reading.limits:MAX_CELLS")} |
| values in a JSON file | {n("reading.limits:MAX_JSON_VALUES")} |
| levels of nesting in a JSON file | {n("reading.limits:MAX_NESTING")} |
| pixels of an image | {n("reading.limits:MAX_PIXELS")} |
| pixels that become rows; more are sampled | {n("reading.images:KEPT_PIXELS")} |
| members of a zip archive | {n("reading.limits:MAX_MEMBERS")} |
| archives within one another | {n("reading.limits:MAX_PACKINGS")} |
| rows of an item hierarchy | {n("reading.hierarchy:_MOST_ROWS")} |
| levels of an item hierarchy | {n("reading.hierarchy:MOST_LEVELS")} |
| `analysis.json` in a saved analysis | {size("analysis.archive:MOST_MANIFEST_BYTES")} |

A sheet may span 100,000,000 cells, which is calamine's limit. A workbook is opened in a process of
its own, which on Linux gets 1 GiB of memory plus 16 times the unpacked size.

## Clusters, maps and networks

| What | At most |
|---|---|
| settings in a sweep | {n("sweep:MAX_SETTINGS")} |
| rows × neighbours, for t-SNE and UMAP | {n("maps.nearby.search:MOST_LINKS")} |
| linked rows × `neighbors`, in a spectral `knn` graph | {n("graphs.similarity:_MOST_NEIGHBOR_LINKS")} |
| nodes × `neighbors`, for communities | {n("networks.communities:_MOST_NEIGHBOR_LINKS")} |
| distinct rows × `min_samples`, under a metric without a spatial index; a `min_samples` of {n("clusters.density.scan:_ALWAYS_ALLOWED")} is always allowed | {n("clusters.density.scan:MOST_LISTED")} |
| rows × the square of their mean length, for edit distances of texts or journeys | {n("distances.metrics:_MOST_EDIT_WORK")} |
| series under the filter `pmfg` | {n("networks.pmfg:MOST_PLANAR")} |
| series under the filters `tmfg` and `mst` | {n("networks.pmfg:MOST_SERIES")} |

## Patterns

| What | At most |
|---|---|
| itemsets that a list of items stands for | {n("patterns.sets.naming:MOST_SETS")} |
| distinct values × `bins`, for `bin_by="kmeans"` | {n("features.line:MOST_CELLS")} |
| outcomes of `contrasts` and `ranges` | {n("patterns.variants.targets:MOST_OUTCOMES")} |
| number columns × baskets with an outcome, for `ranges` | {n("patterns.ranges:_MOST_CELLS")} |
| transitions, for `subgraphs` | {n("patterns.linked.arcs:_MOST_LINKS")} |
| different links, for `subgraphs` | {2 ** (value("patterns.linked.arcs:KIND_BITS") - 1):,} |
| groups in a table of journeys | {n("patterns.journeys.tables:_MOST_GROUPS")} |
| segments of a recommender | {n("patterns.using.segments:_MOST_SEGMENTS")} |
| rows × patterns, as features | {n("results.uses:_MOST_CELLS")} |

A search is cut short instead of refused. At `limit` patterns ({n("patterns.mining.support:DEFAULT_LIMIT")} by default), or at a
bound on its work, it keeps the most frequent. Then `complete` is false, and `complete_from` is the
support from which nothing is missing. The page of each miner has its bounds.

## A server

| What | At most |
|---|---|
| results in the memory of a server process, or of a data set in Python; the least recently used go, and none counts as more than a quarter of this | {size("running.cache:DEFAULT_BYTES")} |
| a request other than an upload | {size("web.door.access:_LARGEST_JSON_BYTES")} |
| connections | {n("web.running.listening:MOST_CONNECTIONS")} |
| those of them that have not joined; the oldest makes way | {n("web.running.listening:_MOST_STRANGERS")} |
| drawings under way | {jobs["drawings"][0]} for each visitor, {jobs["drawings"][1]} in all |
| downloads and requests for rows under way | {jobs["requests"][0]} for each visitor, {jobs["requests"][1]} in all |
| jobs that go on after {value("running.queueing:LARGE_SECONDS"):g} s of computing; others wait. Their memory is not measured | {n("running.queueing:MOST_LARGE_EACH")} for each visitor, {n("running.queueing:MOST_LARGE")} in all |
| a result in Redis; a larger one stays in its process | {size("web.team.results:MOST_BYTES")} |
| unused data on a Dask cluster; more is released | {size("remote.shelf:MOST_BYTES")} |

The visitors of a [shared server](deployment/sharing.md) have [quotas](deployment/stored-data.md#quotas).

| Flag of `serve` | Sets | Default |
|---|---|---|
| `--visitor-room` | one visitor's bytes, with each item counted as {n("store.folders:_BLOCK")} at least | {size_text(quota.visitor_room)} |
| `--visitor-items` | one visitor's files, recipes, selections and analyses | {quota.visitor_items:,} |
| `--total-room` | all visitors' bytes, since whoever drops their cookies is a new visitor | {size_text(quota.total_room)} |
| `--keep-free` | how much of the disk they must leave free | {size_text(quota.keep_free)} |

They have [rate limits](deployment/sharing.md#rate-limits) too. Scripts and reports count as downloads.

| What | At most |
|---|---|
{rates}
"""


if __name__ == "__main__":
    PAGE.write_text(limits(), encoding="utf-8")
