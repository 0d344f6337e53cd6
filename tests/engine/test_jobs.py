import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from clusterdeck.engine.running.cache import MemoryCache, content_key
from clusterdeck.engine.running.jobs import CancelledError, Job, stage
from clusterdeck.engine.running.parallel import spread
from tests import builders, waiting

wait_until = partial(waiting.wait_until, seconds=30)


class SlowWork:
    """Reports progress until it is released."""

    def __init__(self):
        self.starts = 0
        self.release = threading.Event()

    def __call__(self, job):
        def compute():
            self.starts += 1
            while not self.release.wait(0.005):
                job.report("building")
            return "index"

        return job.cached("key", compute)


def test_a_stage_is_keyed_by_content_and_arguments():
    calls = []

    @stage
    def total(job, features, power):
        calls.append(power)
        return (features.values**power).sum()

    job, zeros = Job(), np.zeros(5000)
    changed = zeros.copy()
    changed[2500] = 3  # Where `repr` has only "...".
    assert total(job, builders.features(zeros), 1) == 0
    assert total(job, builders.features(changed), 1) == 3
    assert total(job, builders.features(changed), 2) == 9
    assert total(job, builders.features(changed.copy()), 2) == 9
    assert calls == [1, 1, 2]


def test_keys_tell_shapes_types_and_boundaries_apart():
    flat = np.zeros(4, np.int64)
    parts = [
        [flat],
        [flat.reshape(2, 2)],
        [flat.astype(float)],
        ["ab", "c"],
        ["a", "bc"],
        [1],
        ["1"],
    ]
    assert len({content_key(*each) for each in parts}) == len(parts)


def test_the_cache_drops_the_least_recently_used_bytes():
    cache = MemoryCache(max_bytes=100_000)
    for name in "abcd":
        cache.set(name, {"wrapped": [np.zeros(22_000, np.uint8)]})
    cache.get("a")
    cache.set("e", np.zeros(22_000, np.uint8))
    assert [name for name in "abcde" if cache.get(name) is not None] == ["a", "c", "d", "e"]


def test_huge_features_and_their_index_stay_cached_beside_the_answers():
    cache = MemoryCache(max_bytes=100_000)
    sizes = {"features": 200_000, "index": 200_000, **dict.fromkeys("abcd", 10_000)}
    for name, size in sizes.items():
        cache.set(name, np.zeros(size, np.uint8))
    assert [name for name in sizes if cache.get(name) is None] == []


def test_a_cancelled_job_finishes_the_stage_that_its_successor_waits_for():
    work, cache, seen, cancelled = SlowWork(), MemoryCache(), [], threading.Event()
    with ThreadPoolExecutor() as pool:
        pool.submit(work, Job(cache, is_cancelled=cancelled.is_set))
        wait_until(lambda: work.starts)
        second = pool.submit(work, Job(cache, on_progress=seen.append))
        wait_until(lambda: seen)
        cancelled.set()
        relayed = len(seen)
        wait_until(lambda: len(seen) > relayed + 3)
        work.release.set()
        assert second.result() == "index"
    assert work.starts == 1
    assert seen[0].text == "building"


def test_a_stage_that_nobody_wants_stops_and_leaves_nothing_behind():
    work, cache, cancelled = SlowWork(), MemoryCache(), threading.Event()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(work, Job(cache, is_cancelled=cancelled.is_set))
        wait_until(lambda: work.starts)
        cancelled.set()
        with pytest.raises(CancelledError):
            first.result(timeout=30)
    work.release.set()
    assert work(Job(cache)) == "index"
    assert work.starts == 2


def test_spread_keeps_order_when_nested_and_passes_errors_on():
    table = spread(lambda row: spread(lambda column: row * column, range(9)), range(9))
    assert table == np.outer(range(9), range(9)).tolist()
    with pytest.raises(ZeroDivisionError):
        spread(lambda number: 1 / (number - 5), range(9))


@pytest.mark.parametrize(
    ("line", "callee"),
    [
        ("from kernels.inner import inner", "inner"),
        ("from kernels import inner as other", "other.inner"),
        ("from kernels import (\n    inner,\n)", "inner.inner"),
    ],
)
def test_compiled_code_is_kept_until_a_callee_in_another_file_changes(tmp_path, line, callee):
    folder = tmp_path / "kernels"
    folder.mkdir()
    (folder / "__init__.py").touch()
    header = "from clusterdeck.engine.running.compiling import kernel\n"
    (folder / "outer.py").write_text(
        f"{header}{line}\n@kernel()\ndef outer(): return {callee}()\n"
        "print(outer(), len(outer.stats.cache_hits))"
    )
    printed = []
    for value in 1, 1, 22:
        (folder / "inner.py").write_text(f"{header}@kernel()\ndef inner(): return {value}")
        command = sys.executable, "-c", "import kernels.outer"
        printed.append(subprocess.check_output(command, text=True, cwd=tmp_path))
    assert [line.strip() for line in printed] == ["1 0", "1 1", "22 0"]
