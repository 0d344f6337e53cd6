"""What a map is used for: placing the rows of a second file, clustering, and new features."""

from dataclasses import asdict, replace
from urllib.parse import urlencode

import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.engine import registry
from clusterdeck.engine.features import stored
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.results import MapResult
from clusterdeck.engine.store import Entry
from clusterdeck.pages.map.pointing import download_link
from clusterdeck.pages.view import View


def after_upload(view: View) -> tuple[View, str]:
    """The view with a freshly sent file stored as `place`, or else why it was not."""
    if "new_file" not in view.query:
        return view, ""
    file, name = view.query["new_file"], view.query.get("new_name", "The file")
    try:
        place = view.store.save(view.job, Entry(name, stored.pinned(view.data), file))
    except InputError as error:
        view.store.discard(file)
        return view.changed(new_file=None, new_name=None), f"{name} was not placed. {error}"
    return view.changed(new_file=None, new_name=None, place=place), ""


def placed(view: View, found: MapResult) -> pd.DataFrame | None:
    """The rows of the second file with their coordinates, if there is one and the map can."""
    if "place" not in view.query or registry.find(found.method).place is None:
        return None
    with view.unless_dropped("place"):
        entry = replace(view.store.entry(view.query["place"]), recipe=stored.pinned(view.data))
        return found.place_prepared(view.store.prepare(view.job, entry))


def open_as_data(view: View, found: MapResult) -> None:
    """Store the user's rows with the coordinates as their features, and go to the Data page."""
    frame, axes = found.to_frame(), found.features.names
    roles = {
        setting: [c.name for c in view.data.columns if c.role == role and c.name not in axes]
        for setting, role in (("labels", "label"), ("ids", "id"))
    }
    content = asdict(view.data.recipe.about_content) | {"types": None}
    recipe = Recipe.of(**content, **roles, kind="table", columns=axes, scale="none", log=())
    file = view.store.receive_bytes(frame.to_parquet(index=False))
    name = f"{view.entry.name.partition('.')[0]} on {registry.find(found.method).title}"
    view.screen.put("open", "data", view.store.save(view.job, Entry(name, recipe, file)))


def panel(view: View, found: MapResult, new: pd.DataFrame | None, problem: str) -> Markup:
    method = registry.find(found.method)
    own = {f"map_{name}": view.query[name] for name in method.params if name in view.query}
    shared = {name: view.query[name] for name in ("selection",) if name in view.query}
    query = urlencode({"data": view.data_id, "map": method.name, "on": "map", **own, **shared})
    parts = [
        Markup('<h2>Use this map</h2><a class="quiet" href="cluster?{}">Cluster on it</a>').format(
            query
        ),
        readouts.button("Open as data", "action", "store"),
    ]
    if method.place and found.input.distances is None and found.input.edges is None:
        parts.append(Markup('<button class="quiet" data-action="place">Place new rows</button>'))
    if problem:
        parts.append(Markup("<p><mark>{}</mark></p>").format(problem))
    if new is not None:
        name = view.store.entry(view.query["place"]).name
        parts.append(Markup("<p>{} placed from {}.</p>").format(counted(len(new), "row"), name))
        parts.append(download_link(view, "placed", "Download placed rows"))
    if "place" in view.query:
        parts.append(readouts.button("Remove placed rows", "place", ""))
    return Markup(" ").join(parts)
