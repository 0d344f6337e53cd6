"""A short Python script that computes the same results again. Users' text stays in literals."""

import contextlib
import math
import os
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from clusterdeck.engine import registry
from clusterdeck.engine.analysis.record import added_groups
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.traits import Trait, labelled
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.export.bundle import Bundle, Listed
from clusterdeck.engine.features.stored import recipe_text
from clusterdeck.engine.patterns.sifting.sieve import Sieve, conditions, meeting
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.origin import home
from clusterdeck.engine.recipe.reshaping import Reshaping
from clusterdeck.engine.recipe.row_numbers import read_rows
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.results import ClusterResult, Result
from clusterdeck.engine.results.shortlist import Shortlist

_WIDTH = 100
_VARIABLES = {"clusters": "result", "maps": "embedding", "networks": "network"}
_LOOKED = {"compare": "compared", "check": "checked", "between": "compared", "weighted": "weighed"}
_SELECTED = "Selected", "Everyone else"


def script(bundle: Bundle) -> str:
    return _Script(bundle).text()


class _Script:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._lines, self._names = bundle, list[str](), list[str]()
        # The variable that holds each data set and result.
        self._known: dict[object, str] = {}

    def text(self) -> str:
        bundle = self._bundle
        self._data(bundle.results[0].data)
        if bundle.segments:
            self._segments(bundle.segments)
        for result in bundle.others:
            self._lines.append(f"print({self._run(result)})")
        for listed in bundle.patterns:
            self._patterns(listed)
        imports = "from pathlib import Path\n\n" * bool(bundle.data.recipe.fitted)
        head = f'"""Computes a clusterdeck view again."""\n\n{imports}import clusterdeck as cd\n'
        return "\n".join([head, *self._lines]).replace("\n\n\n", "\n\n").rstrip() + "\n"

    def _assign(self, name: str, function: str, /, *values: str, **named: object) -> str:
        """`name = function(...)`, under a name that is still free. `values` are code."""
        self._names.append(name)
        name += f"_{count}" if (count := self._names.count(name)) > 1 else ""
        given = [*values, *(f"{key}={_literal(value)}" for key, value in named.items())]
        line = f"{name} = {function}({', '.join(given)})"
        if len(line) > _WIDTH:
            line = "\n".join([f"{name} = {function}(", *(f"    {each}," for each in given), ")"])
        self._lines.append(line)
        return name

    def _data(self, seen: Dataset) -> str:
        """The loaded data, with its events reshaped as they are in `seen`."""
        data, shape = self._bundle.data, seen.recipe.reshaping
        if shape in self._known:
            return self._known[shape]
        recipe = replace(
            data.recipe, **{name: getattr(shape, name) for name in declared(Reshaping)}
        )
        function, settings = "cd.load", recipe.settings
        if demo := data.origin.demo:
            own = DEMOS[demo].recipe.settings
            function, source = "cd.load_demo", _literal(demo)
            settings = {n: settings.get(n) for n in own | settings if settings.get(n) != own.get(n)}
        elif path := data.origin.path:
            # An upload is stored under an id, but its owner knows it by its name.
            is_upload = path.parent.name == "files" and path.is_relative_to(home().absolute())
            self._comment("Run this in the folder of the file, or give its path here." * is_upload)
            source = _literal(data.name if is_upload else path)
        else:
            self._comment("The data came from memory. Set `source` to it, or to a file of it.")
            source = "source"
        if recipe.fitted:
            self._comment("The scales and levels were learned from other data.")
            settings["recipe"] = name = f"recipe-{data.key[:8]}.json"
            self._lines.append(f"Path({_literal(name)}).write_text({_literal(recipe_text(data))})")
        self._known[shape] = self._assign("data", function, source, **settings)
        return self._known[shape]

    def _comment(self, text: str) -> None:
        self._lines += [f"# {text}"] * bool(text)

    def _run(self, result: Result[Any], data: str = "") -> str:
        if result.key not in self._known:
            if isinstance(result, ClusterResult) and result.on:
                function = f"{self._run(result.on)}.cluster"
            else:
                function = f"{data or self._data(result.data)}.run"
            name = _VARIABLES.get(registry.FAMILIES[result.method], "patterns")
            method = _literal(result.method)
            self._known[result.key] = self._assign(name, function, method, **_params(result))
        return self._known[result.key]

    def _segments(self, segments: Segments) -> None:
        result, naming = self._run(segments.result), segments.naming
        said = {"names": dict(naming.names), "merge": naming.merges, "notes": dict(naming.notes)}
        given = {name: value for name, value in said.items() if value}
        self._assign("segments", "data.segments", result, **given)
        self._lines.append("labels = segments.labels")
        self._lines += ['print(segments.table("segments")[["cluster", "name", "rows"]])', ""]

    def _patterns(self, listed: Listed) -> None:
        shortlist, found = listed.shortlist, listed.shortlist.result
        self._lines.append("")
        data = self._data(found.data)
        for trait, labels in _groupings(listed):
            groups = self._groups(trait, labels)
            data = self._assign("grouped", f"{data}.with_groups", groups, _literal(trait.name))
        name = self._run(found, data)
        for look in shortlist.looks:
            given = {k: v for k, v in look.given.items() if v is not None and v is not False}
            values = []
            if not isinstance(given.get("other", ""), str | os.PathLike):
                self._comment("Set `other` to the data that the patterns are checked on.")
                del given["other"]
                values = ["other"]
            name = self._assign(_LOOKED[look.name], f"{name}.{look.name}", *values, **given)
        if shortlist.within is not None and not shortlist.within.all():
            self._comment("The page lists only some of these patterns, as it was narrowed there.")
        name = self._assign("listed", f"{name}.sift", **_sifting(shortlist))
        self._lines.append(f"print({name}.head(20))  # to_frame() has all of them.")
        if registry.find(found.method).takes == "sequences":
            drawing = {"minsup": found.params.get("minsup"), **listed.drawing}
            drawing |= listed.split.given if listed.split else {}
            given = {key: value for key, value in drawing.items() if value is not None}
            self._assign("flows", f"{data}.journeys", '"flows"', **given)

    def _groups(self, trait: Trait, labels: Any) -> str:
        def is_it(codes: Any, levels: tuple[str, ...] = ()) -> bool:
            same_names = labelled(trait.name, codes, levels).levels == trait.levels
            return same_names and np.array_equal(codes[labels >= 0], labels[labels >= 0])

        if (segments := self._bundle.segments) and is_it(*segments.coded()):
            return "segments"
        for result in self._bundle.results:
            if isinstance(result, ClusterResult) and is_it(result.labels):
                return self._run(result)
        if trait.levels == _SELECTED and len(labels) == self._bundle.data.shown.rows:
            return f"data.explain({_literal(read_rows('rows', labels == 0))})"
        if trait.levels == _SELECTED:
            # These are cases or baskets, and `explain` would count the lines of their log.
            rows, (inside, outside) = np.flatnonzero(labels == 0).tolist(), map(_literal, _SELECTED)
            chosen = self._assign("selected", "set", _literal(rows))
            return f"[{inside} if n in {chosen} else {outside} for n in range(len(data))]"
        return _literal(np.array([*trait.levels, None], object)[labels].tolist())


def _params(result: Result[Any]) -> dict[str, object]:
    """Without the rare ones that stand at a fixed default."""
    method, given = registry.find(result.method), dict[str, object]()
    for name, value in result.params.items():
        spec = method.params[name]
        if value is not None and not (spec.folded and value == spec.default):
            given[name] = value
    context = method.context(result.job, result.input, given)
    unset = (name for name, value in result.params.items() if value is None)
    return given | {name: "none" for name in unset if context[name] is not None}


def _groupings(listed: Listed) -> list[tuple[Trait, Array]]:
    found = listed.shortlist.result
    looks = (listed.split,) if listed.split else listed.shortlist.looks
    data = looks[0].data if looks else found.data
    lists = data.take(registry.find(found.method).takes)
    named = *found.params.values(), *(look.given.get("by") for look in looks)
    return added_groups(lists, named, len(data))


def _sifting(shortlist: Shortlist) -> dict[str, object]:
    """Without what refers to a column that only a page has."""
    listing = (shortlist if shortlist.looks else replace(shortlist, extra={})).listing
    sieve, kept = shortlist.sieve, []
    for text in conditions(sieve.filter):
        with contextlib.suppress(InputError):
            meeting(listing, text)
            kept.append(text)
    options = {each.name: getattr(sieve, each.name) for each in fields(Sieve)}
    options |= {"search": ", ".join(filter(None, sieve.search)), "filter": ", ".join(kept)}
    if len(listing.parts) == 1:
        options["known"] = [items for (items,) in sieve.known]
    options["sort"] = shortlist.sort * (shortlist.sort.removeprefix("-") in listing.measures)
    return {name: value for name, value in options.items() if value}


def _literal(value: object) -> str:
    if isinstance(value, np.generic):
        return _literal(value.item())
    if isinstance(value, str | os.PathLike):
        text = repr(str(value))
        return text if '"' in text or "\\'" in text else f'"{text[1:-1]}"'
    if isinstance(value, Mapping):
        pairs = (f"{_literal(key)}: {_literal(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return (
        f'float("{value}")'
        if isinstance(value, float) and not math.isfinite(value)
        else repr(value)
    )
