"""The Dash app: its frame, its pages, its cache and its routes."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import flask_caching
from dash import ALL, ClientsideFunction, Dash, Input, Output, html
from flask import Flask, Response, redirect

from clusterdeck.components.app_frame import DOCUMENT, app_frame
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.store import Store
from clusterdeck.pages.catalog import IN_HEADER, PAGES
from clusterdeck.pages.data import next_steps
from clusterdeck.web.routes import Site, routes
from clusterdeck.web.tabs import Tabs

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")

_DRAWING_THREADS = 32
_LARGEST_JSON_BYTES = 4 * 2**20


def create_site(
    file: Path | None = None, recipe: Recipe | None = None, local_only: bool = True
) -> tuple[Flask, Site]:
    """The WSGI app, and what it serves. `file` is shown wherever a URL names no data."""
    server = Flask(__name__, static_folder=None)
    server.config["MAX_CONTENT_LENGTH"] = _LARGEST_JSON_BYTES
    if local_only:
        # Or a web page could reach the data through a name of its own for 127.0.0.1.
        server.config["TRUSTED_HOSTS"] = list(LOOPBACK)
    backend = "clusterdeck.web.cache_backend.BoundedMemory"
    # The back end itself, because drawings run outside Flask's application context.
    with server.app_context():
        cache = flask_caching.Cache(server, config={"CACHE_TYPE": backend}).cache

    store, default_data = Store.default(), None
    if file is not None:
        default_data = store.add_file(Job(cache), file, recipe or Recipe())
    tabs = Tabs(cache, ThreadPoolExecutor(_DRAWING_THREADS, thread_name_prefix="drawing"))
    site = Site(store, cache, tabs, default_data)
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
