import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_a_table_of_prices_gets_a_node_per_column_portfolios_and_its_split(tab, tmp_path):
    moves = np.random.default_rng(0).normal(0, 0.01, (120, 12))
    prices = pd.DataFrame(50 * np.exp(moves.cumsum(axis=0))).add_prefix("<b>share ")
    prices.iloc[60:, 3] /= 2
    prices.to_csv(tmp_path / "prices.csv", index=False)
    tab.open("network")
    tab.upload(tmp_path / "prices.csv")
    tab.go("Network")
    tab.choose("Method", "Correlated series")
    expect(tab.page.locator("#side-graph")).to_contain_text("peripheral")
    circles = [trace for trace in tab.figure()["data"] if trace["name"] == "points"]
    assert sum(len(circle["x"]) for circle in circles) == 12
    tab.page.get_by_label("Plot", exact=True).select_option("differences")
    expect(tab.page.locator("#side-text")).to_contain_text("peripheral − central")
    tab.page.get_by_label("Plot", exact=True).select_option("splits")
    expect(tab.page.locator("#side-text")).to_contain_text("<b>share 3612:1")
