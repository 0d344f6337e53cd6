"""The reader of large files, against Python's own numbers and the reader of small ones."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading import cells as splitting
from clusterdeck.engine.reading import scan
from tests.engine.files import cells, table_of, types


def scanned(words):
    (column,) = scan.scanned_cells("\n".join(words).encode(), 0, ",", '"', ".", [True])
    return column.to_pylist()


@pytest.mark.parametrize("form", ["{!r}", "{:.6f}", "{:.17e}", "{:.3E}", "{:.12g}"])
def test_numbers_are_the_nearest_floats(form):
    random = np.random.default_rng(0)
    reach = 200 if "e" in form else 8
    values = random.normal(size=100_000) * 10.0 ** random.integers(-reach, reach, 100_000)
    # Exact ties, which the reader leaves to another, occur only among large whole numbers.
    words = [form.format(value) for value in values.tolist() if not 1e15 < abs(value) < 1e40]
    assert scanned(words) == list(map(float, words))


@pytest.mark.parametrize(
    "word",
    ["007", "+1", "2E5", "9007199254740993", "9007199254740993.0", "1e999", "1e", "-", "1.2.3"],
)
def test_a_column_with_more_than_plain_numbers_stays_text(word):
    assert scanned(["1", word, "", "2"]) == ["1", word, None, "2"]


WORDS = ("1", "20", "-3", "0", "1.5", "2,25", "1e3", "007", "NA", "a", "é", "", '"b"', '"c,d"', " ")
POOLS = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3), min_size=2, max_size=4)


@settings(max_examples=150)
@given(st.data(), POOLS, st.sampled_from(",;"), st.sampled_from(["", "\n", "\n\n", '\n1,"x\ny"']))
def test_large_and_small_files_read_alike(data, pools, separator, end):
    rows = data.draw(st.lists(st.tuples(*map(st.sampled_from, pools)), min_size=1, max_size=9))
    content = "\n".join(map(separator.join, ["wxyz"[: len(pools)], *rows])) + end

    def outcome():
        try:
            table = table_of(content, "table", header=1, separator=separator)
        except InputError as error:
            return str(error)
        return cells(table), types(table)

    small = outcome()
    with patch.object(splitting, "_SCANNED_FROM", 0), patch.object(scan, "_BLOCK_BYTES", 9):
        assert outcome() == small
