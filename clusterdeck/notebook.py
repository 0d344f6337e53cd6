"""The dashboard inside a notebook: it runs beside the caller, and hands results back."""

import html
import sys
import threading
from collections.abc import Mapping
from importlib import import_module
from typing import Any, Self

import pandas as pd

from clusterdeck.api import Data, load
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.origin import home
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.batches import Executor
from clusterdeck.engine.store.held import HeldStore
from clusterdeck.pages.catalog import PAGES
from clusterdeck.pages.handing import bundling
from clusterdeck.pages.segments import names
from clusterdeck.pages.view import Page, Screen, View
from clusterdeck.web.door.visitors import LOCAL_USER
from clusterdeck.web.running.listening import BackgroundServer
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site, home_page

ALREADY_LOADED = Problem("This data is loaded already. Give {names} to load, or show its source.")
NOT_CLUSTERS = Problem("The dashboard shows {method}, not a clustering. Go to its Cluster page.")
NO_SUCH_PAGE = Problem("There is no page called {name!r}. Use one of {known}.")
NO_SUCH_GRAPH = Problem("The page {page} has no graph called {name!r}. It has {known}.")

# As high as fits under a notebook's toolbars.
_FRAME = (
    '<p><a href="{0}" target="_blank" rel="noopener">Open in a tab of its own</a></p>'
    '<iframe src="{0}" title="clusterdeck" width="100%" '
    'style="border:0;height:clamp(570px,78vh,860px)"></iframe>'
)
_WITHOUT_RESULT = "data", "analysis", "learn"
_open: set["Dashboard"] = set()


class _Figures(Screen):
    def __init__(self) -> None:
        self.figures: dict[str, object] = {}

    def put(self, kind: str, target: str, value: object) -> None:
        if kind == "figure":
            self.figures[target.removesuffix("-graph")] = value


class Dashboard:
    """Serves on this computer alone, at `url`, until it is closed or Python ends."""

    def __init__(self, store: HeldStore, executor: Executor | None = None) -> None:
        app, self._site = create_site(
            settings=Settings(), held=store, on_painted=self._note, executor=executor
        )
        self._on_screen: tuple[str, Mapping[str, str]] = home_page(self._site), {}
        self._server = BackgroundServer(app)
        self.url = f"http://127.0.0.1:{self._server.port}/"
        self._shown_in_cell: int | None = None
        self._cell_output: Any = None
        _open.add(self)

    @property
    def result(self) -> Any:
        """The result that was painted last, as `Data.run` gives it. It outlasts `close`."""
        return bundling.result_of(*self._view)

    @property
    def segments(self) -> Segments:
        """The clustering on screen, with the names and merges that it was given there."""
        view, page = self._view
        if not isinstance(found := bundling.result_of(view, page), ClusterResult):
            raise NOT_CLUSTERS.error(method=found.method)
        return names.named(view, found)

    def figure(self, page: str | None = None, graph: str = "main", **params: object) -> Any:
        """The "main" or "side" graph on screen, or that of `page` with these URL parameters."""
        from plotly.graph_objects import Figure

        name, query = (page, {}) if page else self._on_screen
        if name not in PAGES:
            raise NO_SUCH_PAGE.error(name=name, known=", ".join(PAGES))
        query = {**query, **{n: str(v) for n, v in params.items()}}
        view = self._site.view(PAGES[name], query, LOCAL_USER)
        view.screen = drawn = _Figures()
        PAGES[name].draw(view)
        if graph not in drawn.figures:
            raise NO_SUCH_GRAPH.error(
                page=name, name=graph, known=", ".join(drawn.figures) or "none"
            )
        return Figure(drawn.figures[graph]).update_layout(
            template="none", width=view.size[0], height=view.size[1], paper_bgcolor="white"
        )

    def close(self) -> None:
        self._stop()
        if self._cell_output:
            # Or the cell would keep a page that can no longer be updated.
            self._cell_output.update(self)

    def _stop(self) -> None:
        if self not in _open:
            return
        _open.remove(self)
        self._site.tabs.close()
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Dashboard {f'at {self.url}' if self in _open else 'closed'}>"

    def _repr_html_(self) -> str | None:
        """None where `show` has already put it under this cell."""
        shell = _notebook()
        is_shown = shell and shell.execution_count == self._shown_in_cell
        return None if is_shown or self not in _open else _FRAME.format(html.escape(self.url))

    def _announce(self) -> None:
        if shell := _notebook():
            self._cell_output = import_module("IPython.display").display(self, display_id=True)
            self._shown_in_cell = shell.execution_count
        else:
            print(f"clusterdeck is running at {self.url}", file=sys.stderr)

    @property
    def _view(self) -> tuple[View, str]:
        page, query = self._on_screen
        return self._site.view(PAGES[page], query, LOCAL_USER), page

    def _note(self, page: Page, query: Mapping[str, str]) -> None:
        if page.name not in _WITHOUT_RESULT:
            self._on_screen = page.name, query


def show(source: Any, **settings: Any) -> Dashboard:
    """Open a `Data`, or anything that `load` takes with its settings, without blocking."""
    if isinstance(source, Data) and settings:
        raise ALREADY_LOADED.error(names=", ".join(settings))
    if isinstance(source, pd.DataFrame):
        source = source.copy(deep=False)  # Later cells may change the original.
    data = (source if isinstance(source, Data) else load(source, **settings))._dataset
    is_inferred = not isinstance(source, Data) and not settings.get("recipe")
    given = {name: value for name, value in settings.items() if name != "recipe"}
    dashboard = Dashboard(
        HeldStore(home(), data, Recipe.of(**given) if is_inferred else data.recipe),
        source._executor if isinstance(source, Data) else None,
    )
    dashboard._announce()
    return dashboard


def _notebook() -> Any:
    """IPython's shell, if it draws cells."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return shell if hasattr(shell, "kernel") else None


def _close_all() -> None:
    for dashboard in list(_open):
        dashboard._stop()


# `atexit` comes too late: Python first waits for the threads that are still drawing.
threading._register_atexit(_close_all)  # type: ignore[attr-defined]
