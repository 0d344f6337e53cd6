"""What Redis costs a slider step, and what it saves a second server process."""

import itertools
import statistics
import tempfile
import time
from collections.abc import Iterator

from benchmarks.timing import Row
from tests.redis_server import redis_server
from tests.team import Server, Visitor, parts_of, servers

ALONE = "one process, no Redis"
ROWS, MAPPED_ROWS, STEPS = 20_000, 10_000, 40


def painted(visitor: Visitor, server: Server, page: str, **query: object) -> tuple[float, object]:
    """The time until the finished main picture has arrived, and that picture."""
    start = time.perf_counter()
    answers = visitor.follow(server, server, page, {name: str(it) for name, it in query.items()})
    news = next(news for news in answers if parts_of(news).get("painted:"))
    seconds = time.perf_counter() - start
    visitor.post(server, "cancel", **visitor.ticket())
    return seconds, parts_of(news)["figure:main-graph"]


def measure() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as home,
        redis_server() as redis,
        servers(1, home) as (alone,),
        servers(2, home, redis=redis.url) as (first, second),
    ):
        visitor, each = Visitor(alone), (alone, first, second)
        # Loads the kernels. The sizes differ, so that no process is spared the work.
        for rows, server in enumerate(each, 6000):
            data = visitor.store_blobs(server, server, rows)
            painted(visitor, server, "map", data=data, method="tsne")
            painted(visitor, server, "cluster", data=data, method="hdbscan")

        for page, method, rows in ("map", "tsne", MAPPED_ROWS), ("cluster", "hdbscan", ROWS):
            data = visitor.store_blobs(alone, alone, rows)
            # `alone` has read the file by now, so this one must not be timed on it either.
            list(visitor.follow(first, first, "data", {"data": data}))
            plain, *shared = (painted(visitor, it, page, data=data, method=method) for it in each)
            ways = "with Redis", "from the other process's results"
            for way, (seconds, picture) in zip(ways, shared, strict=True):
                quality = "same picture" if picture == plain[1] else "ANOTHER PICTURE"
                yield Row(f"{method}, {rows:,} rows, {way}", seconds, ALONE, plain[0], "", quality)

        sizes = itertools.count(20)
        for way, turns in ("with Redis", [first]), ("processes in turn", [first, second]):
            steps = []
            for server, size in zip(turns * (STEPS // len(turns)), sizes, strict=False):
                query = {"data": data, "method": "hdbscan", "min_samples": 10}
                query["min_cluster_size"] = size
                # The second of a pair runs beside what the first leaves to do.
                pair = (alone, server) if size // 2 % 2 else (server, alone)
                step = {it: painted(visitor, it, "cluster", **query) for it in pair}
                steps.append((step[alone], step[server]))
            plain, shared = (statistics.median(step[at][0] for step in steps) for at in (0, 1))
            alike = f"{sum(one[1] == other[1] for one, other in steps)} of {STEPS} pictures alike"
            yield Row(f"median hdbscan step, {ROWS:,} rows, {way}", shared, ALONE, plain, "", alike)
