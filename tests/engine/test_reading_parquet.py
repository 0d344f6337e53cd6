"""What pandas keeps in a Parquet file's metadata, and not in its columns."""

import pandas as pd
import pytest

from tests.engine.loading import from_file, loaded, roles

FRAME = pd.DataFrame({"size": [1.5, 4.0, 2.5, 9.0], "shop": pd.Categorical([30, 10, None, 10])})


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(4), pd.RangeIndex(101, 105, name="who"), pd.RangeIndex(9, 1, -2, name="who")],
)
def test_a_saved_frame_reads_as_the_frame_itself(index):
    frame = FRAME.set_axis(index)
    saved, given = from_file(frame.to_parquet()), loaded(frame)
    assert roles(saved) == roles(given)
    assert saved.take("features").names == given.take("features").names
    if index.name:
        assert saved.frame["who"].tolist() == list(index)
