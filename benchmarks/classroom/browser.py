"""A visitor's requests, as `assets/js/{gate,strips,tables}.js` make them, without the painting."""

import json
import math
import re
import time
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from benchmarks.classroom.scenes import Scene

TOKEN = "a-class-of-thirty"

_COLLECT_SECONDS, _STRIP_COLLECT_SECONDS = 0.05, 0.2
_SIZE, _GRID_ROWS = (700, 600), 100
_TAGS = re.compile(r"<[^>]*>")
_COMPARED = "figure:main-graph", "html:headline", "html:legend", "html:key"


class FailedError(Exception):
    pass


@dataclass(frozen=True)
class Picture:
    params: dict[str, str]
    # They depend on the way to this picture, and decide which points share a trace.
    colors: str
    # Without its link, whose id is the visitor's own.
    data_name: str
    digests: dict[str, str | None]


class Connection:
    """With a visitor's own cookies."""

    def __init__(self, base: str, timeout: float = 120) -> None:
        self._http, self._cookies = HTTPConnection(urlsplit(base).netloc, timeout=timeout), {}
        self.requests = 0

    def send(self, verb: str, path: str, body: bytes | None = None) -> bytes:
        headers = {"Content-Type": "application/json", "Cookie": "; ".join(self._cookies.values())}
        self.requests += 1
        try:
            self._http.request(verb, path, body, headers)
            response = self._http.getresponse()
            content = response.read()
        except OSError:
            self._http.close()
            raise
        for cookie in response.headers.get_all("Set-Cookie", ()):
            self._cookies[cookie.partition("=")[0]] = cookie.partition(";")[0]
        if response.status >= 400:
            raise FailedError(f"{response.status} for {path}: {content[:200]!r}")
        return content

    def post(self, path: str, body: object) -> Any:
        return json.loads(self.send("POST", path, json.dumps(body).encode()))


class Browser(Connection):
    def __init__(self, base: str, scene: Scene) -> None:
        """Joins, and uploads any file."""
        super().__init__(base)
        self.scene, self._serial, self._page, self._news = scene, 0, scene.page, {}
        self._has: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._shown: dict[str, str] | None = None
        self._is_painted = self._is_filling = self._needs_rows = False
        self.send("GET", f"/?token={TOKEN}")
        data = self._upload(scene.data) if isinstance(scene.data, Path) else scene.data
        self._page, self._query = scene.page, {"data": data, "method": scene.method}
        self._shown, self._needs_rows = None, False

    def open(self) -> tuple[list[float], float]:
        """The slider's stops, and where it stands."""
        self._draw()
        self._collect_whole()
        state = json.loads(self._texts[f"state:{self.scene.slider}"])
        return state["stops"], state["value"]

    def step(self, value: float, until: float = math.inf) -> bool:
        """Whether there is a picture for `value` before the hand moves on at `until`."""
        self._query[self.scene.slider] = str(value)
        self._draw()
        while not self._is_painted:
            if self._news["state"] != "working":
                raise FailedError(f"No picture of {self._query}")
            if not self._collect(_COLLECT_SECONDS, until):
                return False
        return True

    def look(self, until: float) -> None:
        """Collect what follows the picture."""
        if self._needs_rows:
            self._needs_rows = False
            self.post(f"/api/{self._page}/rows", {"query": self._shown, "stop": _GRID_ROWS})
        while self._news["state"] == "working" and self._collect(_COLLECT_SECONDS, until):
            pass
        while self._is_filling and self._collect(_STRIP_COLLECT_SECONDS, until):
            pass

    def picture(self) -> Picture:
        params = dict(parse_qsl(json.loads(self._texts["painted:"])))
        name = _TAGS.sub("", json.loads(self._texts["html:data-name"]))
        digests = {part: self._has.get(part) for part in _COMPARED}
        return Picture(params, self._query.get("colors", ""), name, digests)

    def linked(self, value: float, colors: str) -> Picture:
        """What a link with this value and these colours shows."""
        self._query["colors"], self._shown = colors, None
        self.step(value)
        return self.picture()

    def _upload(self, file: Path) -> str:
        received = json.loads(self.send("PUT", "/api/upload", file.read_bytes()))["file"]
        self._page, self._query = "data", {"file": received, "name": file.name}
        self._draw()
        self._collect_whole()
        self._has.clear()
        self._texts.clear()
        return self._query["data"]

    def _ticket(self) -> dict[str, Any]:
        # All tabs have one name and like serials, so only the cookie tells the visitors apart.
        return {"tab": "tab", "serial": self._serial, "has": self._has}

    def _draw(self) -> None:
        self._serial += 1
        view = {"query": self._query, "size": _SIZE, "previous": self._shown}
        self._apply(self.post(f"/api/{self._page}/draw", self._ticket() | view))

    def _collect_whole(self) -> None:
        while self._news["state"] == "working":
            self._collect(_COLLECT_SECONDS, math.inf)

    def _collect(self, delay: float, until: float) -> bool:
        delay += self._news["quiet"]
        if time.monotonic() + delay >= until:
            return False
        time.sleep(delay)
        self._apply(self.post("/api/collect", self._ticket()))
        return True

    def _apply(self, news: dict[str, Any]) -> None:
        if news["state"] in ("failed", "lost"):
            raise FailedError(f"{news['state']} at {self._query}: {news['text']}")
        self._news, named, fresh = news, set(), set()
        for part in news["parts"]:
            named.add(name := part["name"])
            if part["json"] is not None:
                self._has[name], self._texts[name] = part["digest"], part["json"]
                fresh.add(name)
        if "url:" in named:
            query = self._query | json.loads(self._texts["url:"])
            self._query = {name: value for name, value in query.items() if value}
        # A passing frame is painted with no parameters.
        self._is_painted = "painted:" in named and self._texts["painted:"] != "null"
        self._is_filling = "strips:" in named and self._texts["strips:"] != '"done"'
        self._needs_rows |= "table:rows" in fresh
        if self._is_painted:
            self._shown = dict(self._query)
