"""Real server processes on one data folder, and a visitor who may go to any of them."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pandas as pd
from sklearn.datasets import make_blobs

TOKEN = "a-token-for-the-team"


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    address: str


@contextlib.contextmanager
def servers(count, home, **settings):
    variables = {f"CLUSTERDECK_{name.upper()}": value for name, value in settings.items()}
    environment = os.environ | variables | {"CLUSTERDECK_HOME": str(home)}
    # `serve` would add a compiling process, which outlives a server that is killed.
    script = (
        "from app import server; from clusterdeck.web.running.listening import listen;"
        "it = listen(server, '127.0.0.1', 0); print(it.effective_port, flush=True); it.run()"
    )
    started = [
        subprocess.Popen(
            [sys.executable, "-c", script],
            env=environment | {"CLUSTERDECK_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[1],
        )
        for _ in range(count)
    ]
    try:
        yield [Server(it, f"http://127.0.0.1:{int(it.stdout.readline())}/") for it in started]
    finally:
        for process in started:
            process.kill()
            process.wait()
            process.stdout.close()


class Visitor:
    def __init__(self, server):
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self._opener.open(f"{server.address}?token={TOKEN}").close()
        self._serials = itertools.count(1)

    def post(self, server, route, **body):
        return self._send(server, route, json.dumps(body).encode(), "POST")

    def upload(self, server, content):
        return self._send(server, "upload", content, "PUT")["file"]

    def delete_everything(self, server):
        self._send(server, "stored", None, "DELETE")

    def store_blobs(self, receiver, reader, rows):
        """Upload a table to one server, have the other read it, and give its id."""
        values, _ = make_blobs(rows, 5, centers=4, random_state=rows)
        content = pd.DataFrame(values, columns=list("abcde")).to_csv(index=False).encode()
        query = {"file": self.upload(receiver, content), "name": "blobs.csv"}
        *_, news = self.follow(reader, receiver, "data", query)
        return parts_of(news)["url:"]["data"]

    def ticket(self):
        return {"tab": "tab", "serial": next(self._serials)}

    def follow(self, drawer, collector, page, query, **view):
        """Every answer to one drawing, as the browser would get them."""
        ticket = self.ticket()
        yield (news := self.post(drawer, f"{page}/draw", query=query, **ticket, **view))
        while news["state"] == "working":
            time.sleep(0.02)
            yield (news := self.post(collector, "collect", **ticket))

    def _send(self, server, route, body, method):
        headers = {"Content-Type": "application/json"}
        request = Request(f"{server.address}api/{route}", body, headers, method=method)
        with self._opener.open(request, timeout=180) as response:
            return json.load(response)


def parts_of(news):
    return {part["name"]: json.loads(part["json"]) for part in news["parts"] if part["json"]}
