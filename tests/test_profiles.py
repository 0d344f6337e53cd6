"""The segments' heat map in small and large windows."""

import numpy as np

from clusterdeck.components.profiles import Group, heat_map


def test_a_large_window_gives_its_room_to_long_titles_and_not_to_tall_rows():
    groups = [Group(str(number), str(number), "A group", "#0072b2") for number in range(4)]
    titles = ["tenure", "PaymentMethod: Bank transfer (automatic)"]
    small, large = (
        heat_map(groups, titles, np.zeros((2, 4)), [["1"] * 4] * 2, size)["layout"]
        for size in ((500, 200), (1050, 850))
    )
    assert small["yaxis"]["ticktext"][1].endswith("…")
    assert large["yaxis"]["ticktext"] == titles
    assert small["margin"]["b"] < 10
    assert 850 - large["margin"]["t"] - large["margin"]["b"] < 250
