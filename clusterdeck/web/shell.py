"""The Dash app: its frame, its pages, its cache and its routes."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import flask_caching
from dash import ALL, ClientsideFunction, Dash, Input, Output, html
from flask import Flask, Response, redirect
from waitress.server import create_server

from clusterdeck.components.app_frame import DOCUMENT, app_frame
from clusterdeck.engine.held_store import HeldStore
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.reading.limits import MAX_BYTES
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.store import Store
from clusterdeck.pages.catalog import IN_HEADER, PAGES
from clusterdeck.pages.data import next_steps
from clusterdeck.pages.view import Page
from clusterdeck.web.routes import Site, routes
from clusterdeck.web.tabs import Tabs

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")

_DRAWING_THREADS, _REQUEST_THREADS = 32, 16
# At the default of 8 kB, a large upload is mostly turns of the server's loop.
_RECEIVED_AT_ONCE = 2**18
_LARGEST_JSON_BYTES = 4 * 2**20


def create_site(
    file: Path | None = None,
    recipe: Recipe | None = None,
    local_only: bool = True,
    held: HeldStore | None = None,
    on_painted: Callable[[Page, Mapping[str, str]], None] = lambda *_: None,
) -> tuple[Flask, Site]:
    """The WSGI app, and what it serves. `file` or `held` is shown where a URL names no data."""
    server = Flask(__name__, static_folder=None)
    server.config["MAX_CONTENT_LENGTH"] = _LARGEST_JSON_BYTES
    if local_only:
        # Or a web page could reach the data through a name of its own for 127.0.0.1.
        server.config["TRUSTED_HOSTS"] = list(LOOPBACK)
    backend = "clusterdeck.web.cache_backend.BoundedMemory"
    # The back end itself, because drawings run outside Flask's application context.
    with server.app_context():
        cache = flask_caching.Cache(server, config={"CACHE_TYPE": backend}).cache

    store, default_data = held or Store.default(), held.data_id if held else None
    if file is not None:
        default_data = store.add_file(Job(cache), file, recipe or Recipe())
    tabs = Tabs(cache, ThreadPoolExecutor(_DRAWING_THREADS, thread_name_prefix="drawing"))
    site = Site(store, cache, tabs, default_data, on_painted)
    server.register_blueprint(routes(site))

    @server.get("/")
    def home() -> Any:
        return redirect(home_page(site))

    @server.after_request
    def declare_types(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    _add_dash(server)
    return server, site


def listen(app: Flask, host: str, port: int, sockets: dict[int, Any] | None = None) -> Any:
    """A production server that is ready to `run`. It keeps its open sockets in `sockets`."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    return create_server(
        app,
        sockets,
        host=host,
        port=port,
        threads=_REQUEST_THREADS,
        # waitress spools a large body to disk, and refuses one that is as long as its limit.
        max_request_body_size=MAX_BYTES + 1,
        recv_bytes=_RECEIVED_AT_ONCE,
    )


def home_page(site: Site) -> str:
    """The name of the page that suits the file given on the command line."""
    steps = next_steps(site.view(PAGES["data"], {}).data)
    return steps[0][0] if steps else "data"


def _add_dash(server: Flask) -> None:
    # Dash's annotations leave out the Flask server that its documentation allows.
    app: Any = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(Path(__file__).parents[1] / "assets"),
        index_string=DOCUMENT,
        title="clusterdeck",
        update_title=None,
        suppress_callback_exceptions=True,
        health_endpoint="healthz",
        enable_mcp=False,
        meta_tags=[{"name": "viewport", "content": "width=device-width, initial-scale=1"}],
    )
    app.layout = app_frame({name: page.title for name, page in PAGES.items() if name in IN_HEADER})

    def show_page(route: dict[str, Any]) -> Any:
        page = PAGES.get(route["page"])
        if page is None:
            return html.P("There is no such page. Choose one above.", className="missing")
        visit = f"visit-{route['visit']}"
        return html.Div(page.layout(), id=visit, key=visit, className=f"page {page.name}")

    app.callback(Output("page", "children"), Input("route", "data"), prevent_initial_call=True)(
        show_page
    )
    app.clientside_callback(ClientsideFunction("deck", "start"), Input("top", "id"))
    for kind in ("slider", "box", "choice"):
        app.clientside_callback(
            ClientsideFunction("deck", "controlChanged"),
            Input({"control": kind, "name": ALL}, "value"),
            prevent_initial_call=True,
        )
