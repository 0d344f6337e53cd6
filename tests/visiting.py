"""A visitor of a server, in this process or in another, as the browser's script behaves."""

import itertools
import json
import time
from urllib.parse import urlencode

import numpy as np

from clusterdeck.engine.reading.origin import home
from clusterdeck.web.door.access import door_of
from clusterdeck.web.drawings.tabs import FAULT
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site

TOKEN = "open-sesame-42"
LEFT = "-99_-99_0_-99_0_99_-99_99"

_SERIALS = itertools.count(1)


def points(rows=200, seed=0):
    """Two groups in no order, so that a selection of one is too long for a URL."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 2)) + 9 * random.integers(2, size=(rows, 1))
    return ("x,y\n" + "".join(f"{x:.6f},{y:.6f}\n" for x, y in values)).encode()


def on_disk(folder=None):
    return {path: path.read_bytes() for path in (folder or home()).rglob("*") if path.is_file()}


def shared_server(stack, file=None, **flags):
    """The owner of a new server that ends with `stack`, and two visitors."""
    server, site = create_site(file, settings=Settings.read(token=TOKEN, **flags))
    stack.callback(site.tabs.close)
    owner = Visitor(server.test_client(), {"owner": door_of(server).keys.owner_key})
    return owner, Visitor(server.test_client()), Visitor(server.test_client())


class Visitor:
    def __init__(self, client, key=None):
        self.client = client
        assert client.get("/", query_string=key or {"token": TOKEN}).status_code == 302

    def draw(self, page, **query):
        """Why it failed, or "", and the parts."""
        self.ticket = {"tab": "test", "serial": next(_SERIALS)}
        news = self.client.post(f"/api/{page}/draw", json={"query": query, **self.ticket}).json
        while news["state"] == "working":
            time.sleep(0.02)
            news = self.client.post("/api/collect", json=self.ticket).json
        assert news["state"] != "lost"
        assert news["text"] != FAULT
        parts = {part["name"]: json.loads(part["json"]) for part in news["parts"]}
        return news["text"] * (news["state"] == "failed"), parts

    def address(self, page, **query):
        """The URL's parameters after a drawing that works."""
        refusal, parts = self.draw(page, **query)
        assert not refusal
        return {name: text for name, text in (query | parts.get("url:", {})).items() if text}

    def send(self, content):
        return self.client.put("/api/upload", data=content).json

    def upload(self, content, name="points.csv"):
        return self.address("data", file=self.send(content)["file"], name=name)["data"]

    def save(self, data, **query):
        return self.address("analysis", data=data, saving=urlencode({"data": data, "k": 2} | query))

    def select(self, data):
        """A lasso around the left of the picture."""
        return self.draw("cluster", data=data, k="2", lasso=LEFT)

    def get(self, route, **query):
        return self.client.get(f"/api/{route}", query_string=query)

    def items(self):
        return self.get("stored").json["items"]

    def delete(self, *names):
        return self.client.delete("/".join(["/api/stored", *names]))
