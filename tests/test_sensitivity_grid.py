"""The Sensitivity page's heat map, drawn without a browser."""

import numpy as np
import pytest

from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import sensitivity
from clusterdeck.pages.sensitivity import passes
from clusterdeck.pages.view import Screen, View


class Frames(Screen, list):
    """The cells of each heat map that is shown. It stops before the verdict."""

    def put(self, kind, target, value):
        if (kind, target) == ("figure", "main-graph"):
            self.append(np.array(value["data"][0]["z"], float))

    def pause(self):
        raise CancelledError


def test_a_slider_step_fills_one_line_while_the_others_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "_REDRAW_SECONDS", -1)
    job = Job()
    for min_samples in "30", "31":
        query = {"method": "dbscan", "show": "grid", "epsilon": "0.5", "min_samples": min_samples}
        frames = Frames()
        with pytest.raises(CancelledError):
            sensitivity.draw(View(query, "penguins", Store(tmp_path), job, screen=frames))
    assert np.isnan(frames[0]).any(axis=1).sum() == 1
    assert not np.isnan(frames[-1]).any()
