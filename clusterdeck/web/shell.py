"""The Dash app: its frame, its pages, its cache and its routes."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, html
from flask import Flask

from clusterdeck.components.app_frame import DOCUMENT, app_frame
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.remote import connect
from clusterdeck.engine.running.batches import Executor
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store
from clusterdeck.engine.store.held import HeldStore
from clusterdeck.pages.catalog import IN_HEADER, PAGES
from clusterdeck.pages.data import next_steps
from clusterdeck.pages.view import Page
from clusterdeck.web.api.links import links
from clusterdeck.web.api.routes import Site, routes
from clusterdeck.web.api.stored_data import own_data, serving
from clusterdeck.web.door.access import door_of, guard, redirected
from clusterdeck.web.door.headers import add_headers
from clusterdeck.web.door.rates import rates_of
from clusterdeck.web.door.visitors import LOCAL_USER
from clusterdeck.web.drawings.cache_backend import cache_of
from clusterdeck.web.drawings.tabs import Tabs
from clusterdeck.web.running.tuning import tune_process
from clusterdeck.web.settings import Settings
from clusterdeck.web.team.joining import join


def create_site(
    file: Path | None = None,
    recipe: Recipe | None = None,
    settings: Settings | None = None,
    held: HeldStore | None = None,
    on_painted: Callable[[Page, Mapping[str, str]], None] = lambda *_: None,
    executor: Executor | None = None,
) -> tuple[Flask, Site]:
    """The WSGI app, and what it serves. `file` or `held` is shown where a URL names no data.

    Without `settings`, they are read from the environment.
    """
    settings = settings or Settings.read()
    if held is None:  # A notebook's process is its user's.
        tune_process()
    executor = executor or connect(settings.scheduler or None)
    store, default_data = held or Store.default(), held.data_id if held else None
    server = Flask(__name__, static_folder=None)
    guard(server, settings, store.home)
    member = join(settings.redis, store.home) if settings.redis else None
    cache = cache_of(server, member.results if member else None)

    store = serving(store, settings)
    if file is not None:
        default_data = store.add_file(Job(cache), file, recipe or Recipe())
    tabs = Tabs(cache)
    site = Site(settings, store, cache, tabs, default_data, on_painted, member, executor)
    if member:
        member.start(cache, tabs, rates_of(server))
    server.register_blueprint(routes(site))
    server.register_blueprint(own_data(site.store_of, site.forget_deleted))
    server.register_blueprint(links(settings, site.store_of))
    door_of(server).check_room = lambda visitor, size: site.store_of(visitor).check_room(size)

    @server.get("/")
    def home() -> Any:
        return redirected(settings, home_page(site))

    with _without_dash_variables():
        script_hashes = _add_dash(server, settings.prefix).csp_hashes()
    add_headers(server, script_hashes, is_framed=held is not None)
    return server, site


def home_page(site: Site) -> str:
    """The name of the page that suits the file given on the command line."""
    try:
        steps = next_steps(site.view(PAGES["data"], {}, LOCAL_USER).data)
    except InputError:
        return "data"  # It has been deleted since, which that page says.
    return steps[0][0] if steps else "data"


@contextlib.contextmanager
def _without_dash_variables() -> Iterator[None]:
    """They are meant for other apps, and would turn on debug tools or move the routes."""
    names = [name for name in os.environ if name.upper().startswith("DASH_")]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _add_dash(server: Flask, prefix: str) -> Any:
    # Dash's annotations leave out the Flask server that its documentation allows.
    app: Any = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(Path(__file__).parents[1] / "assets"),
        requests_pathname_prefix=prefix,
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
    return app
