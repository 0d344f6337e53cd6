import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from clusterdeck.engine.running.cache import MemoryCache, size_in_bytes


def words():
    return [f"a word with the number {number}" for number in range(5000)]


@pytest.mark.parametrize(
    "build",
    [
        lambda: set(words()),
        lambda: np.array(words(), object),
        lambda: pd.Series(words(), dtype=object),
        lambda: pd.DataFrame({"word": words()}, dtype=object),
        lambda: sparse.eye_array(50_000, format="csr"),
    ],
)
def test_a_size_is_near_what_was_allocated(build):
    build()
    tracemalloc.start()
    value, (allocated, _) = build(), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size_in_bytes(value) == pytest.approx(allocated, rel=0.25)


def test_tiny_entries_are_not_free():
    cache = MemoryCache(40_000)
    for number in range(1000):
        cache.set(str(number), number)
    assert cache.get("999") == 999
    assert cache.get("800") is None
