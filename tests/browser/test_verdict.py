import numpy as np
import pandas as pd

from tests.browser.driver import PATIENCE_MS


def line(tab, level):
    link = tab.page.locator(f'#verdict-line a[data-level="{level}"]')
    link.wait_for(timeout=PATIENCE_MS)
    return link


def test_the_verdict_follows_the_slider_and_leads_to_its_evidence(tab):
    tab.open("cluster?method=kmeans&k=3")
    assert "3 real clusters" in line(tab, "strong").inner_text()
    tab.step("k")
    line(tab, "weak").press("Enter")
    tab.page.locator(".page.sensitivity").wait_for()
    tab.settled(k=4)
    assert "Try k = 3" in tab.text("verdict")

    def drawn(plot):
        tab.open(f"sensitivity?method=kmeans&k=4&plot={plot}")
        return tab.figure("side-graph")

    assert drawn("separation")["layout"]["annotations"][0]["text"] == "no clear gap"
    assert len(drawn("jaccard")["data"][0]["y"]) == 4
    assert np.shape(drawn("consensus")["data"][0]["z"]) == (200, 200)
    assert sum(len(trace["x"]) for trace in drawn("confidence")["data"]) == 344
    assert drawn("columns")["layout"]["yaxis"]["ticktext"][0] == "bill_length_mm"


def test_one_cloud_gets_none_and_a_gap_statistic_of_one(tab, tmp_path):
    cloud = np.random.default_rng(0).normal(size=(300, 2))
    pd.DataFrame(cloud, columns=["east", "north"]).to_csv(tmp_path / "cloud.csv", index=False)
    tab.open("data")
    tab.upload(tmp_path / "cloud.csv")
    tab.go("Cluster")
    assert "no evidence" in line(tab, "none").inner_text()
    assert "the gap statistic suggests 1" in tab.page.locator("#side-graph").text_content()
