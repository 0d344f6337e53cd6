"""Draws a lesson without a browser."""

import json

from plotly.io.json import to_json_plotly

from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import learn
from clusterdeck.pages.view import Screen, View


class Recorded(Screen, dict):
    """The parts of a drawing under their names, such as `html:caption` and `figure:main-graph`."""

    def put(self, kind, target, value):
        self[f"{kind}:{target}"] = json.loads(to_json_plotly(value, engine="json"))

    def is_outdated(self):
        """Spares the work on the next step."""
        return True


def drawn(home, job=None, **query):
    query = {name: str(value) for name, value in query.items()}
    view = View(query, query.get("data", "penguins"), Store(home), job or Job(), screen=Recorded())
    learn.draw(view)
    return view.screen
