import numpy as np
import pandas as pd

from clusterdeck.pages.data.preview import Sheet


def test_single_precision_shows_the_digits_that_it_has():
    frame = pd.DataFrame({"single": np.float32([0.1, np.nan, 3]), "double": [0.1, 2.5, np.nan]})
    texts = Sheet.of("", frame).texts(0, 3).to_dict("list")
    assert texts == {"single": ["0.1", "", "3"], "double": ["0.1", "2.5", ""]}
