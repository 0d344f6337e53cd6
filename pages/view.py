"""A view is one page at one URL. Pages draw by handing it the parts of the picture."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from markupsafe import Markup, escape

from clusterdeck.components import controls
from clusterdeck.components.controls import Control
from clusterdeck.components.figure import Figure
from clusterdeck.engine import registry, results
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.contract.params import Context, Param, Value
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.export.tables import Table, Text
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.store import Entry, Store, ids
from clusterdeck.engine.sweep import lengths_in
from clusterdeck.pages.shared import other_views

Facts = list[tuple[str, str]]

_LONGEST_INLINE = 120
_STORED = re.compile(rf"\*{ids.ANY}")


class Screen:
    """Where a view's parts go. This one drops them, for requests that only read a result."""

    def put(self, kind: str, target: str, value: object) -> None:
        """Send one part. The browser's script knows how to apply each `kind`."""

    def ready(self) -> None:
        """There is a picture worth showing."""

    def pause(self) -> None:
        """What follows is slow and can wait: go on only if the user's hand has come to rest."""

    def linger(self) -> None:
        """What follows takes every core: go on only if the user has stopped stepping as well."""

    def finish(self) -> None:
        """The picture is whole. What follows only fills the cache and the strips."""

    def is_outdated(self) -> bool:
        """A newer request has come, which background work must not hold up."""
        return False


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    demo: str
    layout: Callable[[], list[Any]]
    draw: Callable[["View"], None]
    # The table that downloads, the one that the row grid pages through, and what is
    # under the pointer, which is given as shares of the plot's width and height.
    table: Callable[["View"], Table | Text] | None = None
    rows: Callable[["View", int, int], pd.DataFrame] | None = None
    hover: Callable[["View", tuple[float, float]], Facts] | None = None


@dataclass(frozen=True)
class Settings:
    """Declared parameters as they appear in a URL, each under `prefix` + its name."""

    params: Mapping[str, Param]
    prefix: str
    # The URL's values, without those that the data or another choice rules out.
    given: Mapping[str, str]
    # Of the given values that are legal, so that controls can be shown beside an error.
    context: Context[Any]

    @classmethod
    def of(
        cls,
        job: Job,
        data: object,
        params: Mapping[str, Param],
        query: Mapping[str, str],
        prefix: str = "",
    ) -> "Settings":
        given = {name: query[prefix + name] for name in params if prefix + name in query}
        legal = {}
        for name, text in given.items():
            with contextlib.suppress(InputError):
                legal[name] = params[name].parse(text)
        while misfit := (context := Context(job, data, params, legal)).misfit():
            del given[misfit[0]], legal[misfit[0]]
        return cls(params, prefix, given, context)

    @property
    def shown(self) -> dict[str, Param]:
        return {name: spec for name, spec in self.params.items() if self.context.applies(name)}

    def controls(self, clears: tuple[str, ...] = ()) -> list[Control]:
        rivals = {name: spec.instead_of for name, spec in self.params.items() if spec.instead_of}
        rivals |= {other: name for name, other in rivals.items()}
        measured = lengths_in(self.params)

        def control(name: str, spec: Param) -> Control:
            outdated = measured if spec.choices else (rivals[name],) if name in rivals else ()
            keys = (*clears, *(self.prefix + other for other in outdated))
            offered = replace(spec, choices=self.context.offered(name))
            return controls.for_param(self.prefix + name, offered, keys)

        return [control(name, spec) for name, spec in self.shown.items()]


@dataclass
class View:
    query: Mapping[str, str]
    data_id: str
    store: Store
    job: Job
    # The main view in pixels, and the query of the picture that is on screen now.
    size: tuple[int, int] = (700, 600)
    previous: Mapping[str, str] | None = None
    screen: Screen = field(default_factory=Screen)
    # `data` has a row for each series of the file, where it can.
    by_series: bool = False
    # In pixels, on a page whose side card has a map.
    side_size: tuple[int, int] = (368, 380)
    # Is told the query of each finished picture.
    on_painted: Callable[[Mapping[str, str]], None] = lambda _: None
    # To get a picture on screen again: the process that drew it keeps its quick stages to itself.
    recall_seconds: float = 0
    _controls: set[str] = field(default_factory=set)
    _remembered: dict[str, str | None] = field(default_factory=dict)

    @cached_property
    def entry(self) -> Entry:
        return self.store.entry(self.data_id)

    @cached_property
    def data(self) -> Dataset:
        data = self.store.prepare(self.job, self.entry)
        if self.by_series and data.by_series:
            data = data.by_series()
        link = Markup('<a href="data?data={0}" data-page="data" data-data="{0}">{1}</a> {2}')
        size = counted(len(data), data.unit)
        self.write("data-name", link.format(self.data_id, self.entry.name, size))
        return data

    def take(self, what: Takes, demo: str) -> Any:
        """The data as a page's methods take it. Other data leads to its views, or to `demo`."""
        if what not in self.data.offers:
            table = self.store.table(self.job, self.entry)
            offers = other_views.offered(self.job, table, self.entry.recipe)
            fitting = (offer for offer in offers if offer.takes == what and not offer.current)
            self.write("way-out", other_views.ways_on(fitting, self.data_id, demo))
        return self.data.take(what)

    def option(self, name: str, options: Sequence[str]) -> str:
        """A choice from the URL. The first of `options` is the default."""
        return self.query[name] if self.query.get(name) in options else options[0]

    def result(self, method: str, prefix: str = "") -> Any:
        declared = registry.find(method)
        settings = self.settings(declared.params, self.data.take(declared.takes), prefix)
        return results.run(self.job, self.data, method, settings.given)

    def settings(self, params: Mapping[str, Param], data: object, prefix: str = "") -> Settings:
        lists = {prefix + name for name, spec in params.items() if spec.read} & set(self.query)
        query = {**self.query, **{name: self.long(name) for name in lists}}
        return Settings.of(self.job, data, params, query, prefix)

    def short(self, text: str) -> str:
        """`text` for the URL: itself, or else the id under which it is now stored."""
        fits = len(text) <= _LONGEST_INLINE and not _STORED.fullmatch(text)
        return text if fits else "*" + self.store.save_text(text)

    def long(self, name: str) -> str:
        """A URL parameter that may have been through `short`."""
        text = self.query.get(name, "")
        with self.unless_dropped(name):
            return self.store.text(text[1:]) if _STORED.fullmatch(text) else text

    @contextlib.contextmanager
    def unless_dropped(self, name: str) -> Iterator[None]:
        """If what this URL parameter names is refused, offer the view without it."""
        try:
            yield
        except InputError:
            button = Markup('<button class="quiet" data-sets="{}">Go on without it</button>')
            self.write("way-out", button.format(name))
            raise

    def aside(self, query: Mapping[str, str]) -> "View":
        """Another view of this data, which draws nothing."""
        return replace(self, query=query, screen=Screen(), previous=None, _remembered={})

    def from_cache(self, query: Mapping[str, str], seconds: float = 0) -> "View":
        """An `aside` that raises `CancelledError` rather than compute for more than `seconds`."""
        until = time.monotonic() + seconds
        job = Job(self.job.cache, is_cancelled=lambda: time.monotonic() >= until)
        return replace(self.aside(query), job=job)

    def show_controls(self, shown: Sequence[Control]) -> None:
        self.screen.put("controls", "controls", controls.panel(shown))
        self.screen.put("clears", "", {control.name: control.clears for control in shown})
        self._controls.update(control.name for control in shown)
        for control in shown:
            if control.state:
                self.screen.put("state", control.name, control.state)

    def shows(self, control: str) -> bool:
        return control in self._controls

    def show_values(self, settings: Settings, implied: Mapping[str, Value] | None = None) -> None:
        """Set the controls to their values and ranges, even when a given value is illegal."""
        context = settings.context
        for name, spec in settings.shown.items():
            if settings.prefix + name not in self._controls:
                continue
            value = context[name]
            if value is None and spec.slider and not spec.folded:
                if implied is None:
                    continue  # The result will say where this slider stands.
                value = implied.get(name)
            own = context.stops(name)
            stops = own if value in own else context.stops(name, value)
            state = controls.param_state(spec, value, own[:1] + own[-1:], stops)
            if not spec.choices and not context.is_given(name):
                state["box"] = settings.given.get(name, state["box"])
            self.screen.put("state", settings.prefix + name, state)

    def show_settled(self, settings: Settings, found: results.Result[Any]) -> None:
        """Set the sliders that the result implies, and hold in the URL what its method asks."""
        if implied := getattr(found.outcome, "implied", None):
            self.show_values(settings, implied)
        self.remember(**{n: str(found.params[n]) for n in registry.find(found.method).held})

    def plot(self, graph: str, figure: Figure) -> None:
        self.screen.put("figure", graph, figure)

    def write(self, element: str, content: str, kind: str = "html") -> None:
        """Fill an element. Anything but `Markup` is shown as plain text.

        Another `kind` names a script that keeps more of what the user was doing in it.
        """
        self.screen.put(kind, element, escape(content))

    def remember(self, **changes: str | None) -> None:
        """Put view options into the URL, or take them out, without drawing again."""
        self._remembered.update(changes)
        self.screen.put("url", "", self._remembered)

    def changed(self, **changes: str | None) -> "View":
        """The view to go on drawing, with these changes made in the URL as well."""
        self.remember(**changes)
        query = {name: value for name, value in {**self.query, **changes}.items() if value}
        return replace(self, query=query)

    def painted(self, params: Mapping[str, object] | None) -> None:
        """The main picture now shows the result of `params`, or with None a passing frame."""
        shown = params and {name: value for name, value in params.items() if value is not None}
        self.screen.put("painted", "", shown and urlencode(shown))
        if params and not self.screen.is_outdated():
            self.on_painted({n: v for n, v in {**self.query, **self._remembered}.items() if v})
        self.screen.ready()

    def painted_result(self, found: results.Result[Any], **more: object) -> None:
        """`painted`, with long values as the URL has them."""
        params = registry.find(found.method).params.items()
        lists = {name: self.query.get(name) for name, spec in params if spec.read}
        self.painted({"method": found.method, **found.params, **lists, **more})

    @contextlib.contextmanager
    def frames(self, draw: Callable[[Any], None]) -> Iterator[None]:
        """Within this block, `draw` gets the coordinates of a map that is still converging."""

        def show(coordinates: Any) -> None:
            draw(coordinates)
            self.painted(None)

        before, self.job.on_frame = self.job.on_frame, show
        try:
            yield
        finally:
            self.job.on_frame = before


def method_choice(
    view: View, names: Sequence[str], clears: tuple[str, ...] = (), suited: Sequence[str] = ()
) -> tuple[Any, Control]:
    """The method that the URL names, or else the first, and the control that chooses it."""
    name = view.query.get("method", names[0])
    methods = {option: registry.find(option) for option in names}
    titles = {option: method.title for option, method in methods.items()}
    if name not in methods:
        view.show_controls([controls.choice("method", "Method", titles, None)])
        raise registry.UNKNOWN_METHOD.error(name=name, known=", ".join(names))
    summary = methods[name].summary
    groups = {"Suited to this data": suited, "Others": [n for n in names if n not in suited]}
    control = controls.choice(
        "method", "Method", titles, name, summary, clears, groups=groups if suited else None
    )
    return methods[name], control
