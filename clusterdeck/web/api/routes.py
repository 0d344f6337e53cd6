"""The requests that the browser's script makes: draw, collect, hover, rows, downloads, upload."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from flask import Blueprint, Response, abort, jsonify, request
from pydantic import BaseModel, Field, FiniteFloat

from clusterdeck.engine.export.bundle import Bundle
from clusterdeck.engine.export.tables import Text
from clusterdeck.engine.features.stored import recipe_text
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running import compile_notice, turns
from clusterdeck.engine.running.batches import Executor
from clusterdeck.engine.running.cache import Cache
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.store import Store, links
from clusterdeck.pages import analysis
from clusterdeck.pages.catalog import PAGES
from clusterdeck.pages.handing import bundling
from clusterdeck.pages.shared.carried import SHARING_PAGES, sharing
from clusterdeck.pages.view import Page, Screen, View
from clusterdeck.web.api.downloads import attachment, download_of, slug
from clusterdeck.web.api.queued import in_turn
from clusterdeck.web.api.stored_data import draw_stored, unless_deleted
from clusterdeck.web.door.visitors import visitor
from clusterdeck.web.drawings.far_work import Reported
from clusterdeck.web.drawings.tabs import Board, Tabs
from clusterdeck.web.settings import Settings

if TYPE_CHECKING:
    from clusterdeck.web.team.member import Member

# A drawing that takes less than this is painted even in the middle of a drag.
_PATIENCE_SECONDS = 0.5
_RECALL_SECONDS = 1.0
_MOST_ROWS = 500
COMPILING = "compiling, the first time only"

Pixels = Annotated[int, Field(ge=0, le=8192)]


class Ask(BaseModel):
    """What the browser says about its view. Each route reads the fields that it needs."""

    query: dict[str, str] = {}
    previous: dict[str, str] | None = None
    size: tuple[Pixels, Pixels] = View.size
    side_size: tuple[Pixels, Pixels] = View.side_size
    tab: str = Field(default="", max_length=64)
    serial: int = 0
    # The digest of each part that it already shows.
    has: dict[str, str] = {}
    at: tuple[FiniteFloat, FiniteFloat] = (0, 0)
    start: int = Field(default=0, ge=0)
    stop: int = Field(default=0, ge=0)

    def tab_of(self, visitor: str) -> str:
        """With the visitor in its name, nobody can collect or cancel another's drawing."""
        return f"{visitor}/{self.tab}"


@dataclass(frozen=True)
class Site:
    settings: Settings
    store: Store
    cache: Cache
    tabs: Tabs
    # The file that was given on the command line.
    default_data: str | None
    on_painted: Callable[[Page, Mapping[str, str]], None]
    # Where other server processes share the work.
    member: "Member | None" = None
    # Where a Dask cluster does the slow, independent work.
    executor: Executor | None = None

    def store_of(self, visitor: str) -> Store:
        return replace(self.store, visitor=visitor)

    def view(self, page: Page, query: Mapping[str, str], visitor: str) -> View:
        data_id = query.get("data") or self.default_data or page.demo
        job = Job(self.cache, is_cancelled=turns.abandonment(), executor=self.executor)
        recall = _RECALL_SECONDS if self.member else 0
        return View(query, data_id, self.store_of(visitor), job, recall_seconds=recall)

    def draw(self, page: Page, ask: Ask, visitor: str, patience: float) -> Board:
        view = self.view(page, ask.query, visitor)
        view = replace(view, size=ask.size, side_size=ask.side_size, previous=ask.previous)
        view.on_painted = partial(self.on_painted, page)

        def work(job: Job, screen: Screen) -> None:
            if page.name in SHARING_PAGES:
                screen.put("sharing", "", sharing())
            executor = self.executor and Reported(self.executor, screen)
            shown = replace(view, job=replace(job, executor=executor), screen=screen)
            # Pages hand on their clusters and patterns only for data that the URL names. On the
            # Data page, a new id in the URL would be taken for a change of the recipe.
            if self.default_data and not ask.query.get("data") and page.name != "data":
                shown = shown.changed(data=self.default_data)
            if sealed := links.seals(shown.store, shown.query):
                shown = replace(shown.changed(**sealed), data_id=sealed.get("data", shown.data_id))
            draw_stored(page, shown)

        self.cancel_before(ask.tab_of(visitor), ask.serial)
        return self.tabs.draw(ask.tab_of(visitor), ask.serial, work, patience, visitor)

    def board(self, tab: str, serial: int, has: Mapping[str, str]) -> Board:
        board = self.tabs.board(tab, serial)
        if self.member and board.state == "lost":
            return self.member.board(tab, serial, has)
        return board

    def cancel_before(self, tab: str, serial: int) -> None:
        self.tabs.cancel_before(tab, serial)
        if self.member:
            self.member.cancel_before(tab, serial)

    def forget_deleted(self) -> None:
        if self.member:
            self.member.results.purge()


def routes(site: Site) -> Blueprint:
    api = Blueprint("api", __name__, url_prefix="/api")
    queued = partial(in_turn, site.tabs)
    compile_notice.watch()

    @api.post("/<name>/draw")
    def draw(name: str) -> Response:
        ask = _ask()
        return _news(site.draw(_page(name), ask, visitor(), _PATIENCE_SECONDS), ask.has)

    @api.post("/collect")
    def collect() -> Response:
        ask = _ask()
        fetch = partial(site.board, ask.tab_of(visitor()), ask.serial)
        return _news(unless_deleted(site.store_of(visitor()), fetch, ask.has), ask.has)

    @api.post("/cancel")
    def cancel() -> Response:
        ask = _ask()
        site.cancel_before(ask.tab_of(visitor()), ask.serial)
        return jsonify(None)

    @api.post("/<name>/hover")
    @queued
    def hover(name: str) -> Response:
        page, ask = _page(name), _ask()
        view = replace(site.view(page, ask.query, visitor()), size=ask.size)
        view = view.from_cache(ask.query, view.recall_seconds)
        try:
            return jsonify((page.hover or abort(404))(view, ask.at))
        except (CancelledError, InputError):
            return jsonify([])  # A passing pointer must not start slow work.

    @api.post("/<name>/rows")
    @queued
    def rows(name: str) -> Response:
        page, ask = _page(name), _ask()
        stop = min(ask.stop, ask.start + _MOST_ROWS)
        frame = (page.rows or abort(404))(site.view(page, ask.query, visitor()), ask.start, stop)
        return jsonify(frame.to_numpy().tolist())

    @api.get("/<name>/download")
    @queued
    def download(name: str) -> Response:
        page = _page(name)
        view = site.view(page, request.args, visitor())
        table = (page.table or abort(404))(view)
        return download_of(table, view.entry.name, slug(request.args.get("table", "")) or page.name)

    def bundle(name: str) -> Bundle:
        view = site.view(_page(name), request.args, visitor())
        return analysis.bundle(view) if name == "analysis" else bundling.bundle_of(view, name)

    @api.get("/<name>/script")
    @queued
    def download_script(name: str) -> Response:
        from clusterdeck.engine.export.script import script  # Deferred to keep start-up fast.

        found = bundle(name)
        return download_of(Text([script(found)], "py"), found.data.name, name)

    @api.get("/<name>/report")
    @queued
    def download_report(name: str) -> Response:
        from clusterdeck.pages.handing.report import report  # Deferred likewise.

        found, rows = bundle(name), request.args.get("single_rows") == "1"
        what = "report" + "-with-rows" * rows
        return download_of(Text([report(found, rows)], "html"), found.data.name, what)

    @api.get("/data/download")
    @queued
    def download_recipe() -> Response:
        view = site.view(PAGES["data"], request.args, visitor())
        response = Response(recipe_text(view.data), mimetype="application/json")
        return attachment(response, view.entry.name, "recipe.json")

    @api.get("/analysis/download")
    @queued
    def download_analysis() -> Response:
        name, ending, content = analysis.download(site.view(analysis.PAGE, request.args, visitor()))
        if isinstance(content, bytes):
            return attachment(Response(content, mimetype="application/zip"), name, ending)
        return download_of(content, name, ending)

    return api


def _ask() -> Ask:
    return Ask.model_validate(request.get_json())


def _page(name: str) -> Page:
    if name not in PAGES:
        abort(404)
    return PAGES[name]


def _news(board: Board, has: Mapping[str, str]) -> Response:
    """The board's state and parts. A part that the browser already shows is only named."""
    parts = [
        {
            "name": name,
            "digest": part.digest,
            "json": None if has.get(name) == part.digest else part.json,
        }
        for name, part in board.parts.items()
    ]
    text = board.text
    if board.state == "working" and compile_notice.watch().is_compiling():
        text = f"{text or 'Working'} ({COMPILING})"
    return jsonify(state=board.state, text=text, share=board.share, quiet=board.quiet, parts=parts)
