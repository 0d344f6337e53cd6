"""What one user has stored, and removing it."""

import contextlib
import os
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.store import folders, ids
from clusterdeck.engine.store.entries import Entry
from clusterdeck.engine.store.folders import Kind, Use
from clusterdeck.engine.store.shelves import CANNOT_DELETE
from clusterdeck.engine.store.store import Store

NOT_YOURS = Problem("Only whoever stored this can delete it.")

_LONGEST_ABOUT = 120


@dataclass(frozen=True, slots=True)
class Item:
    kind: Kind
    # Empty where it stands for all of its kind.
    id: str
    name: str
    about: str
    size: int
    time: float
    # Of a file, the latest first.
    recipes: tuple["Item", ...] = ()


def items(store: Store) -> list[Item]:
    """Files with their recipes, other recipes, analyses, waiting uploads, and selections."""
    folders.sweep(store.folder)
    recipes, found = _recipes(store), []
    for name, stat in _latest_first(store, "files"):
        own = tuple(recipes.pop(name, ()))
        title, about = (own[0].name, "") if own else ("A file", "No recipe reads it.")
        found.append(Item("files", name, title, about, stat.st_size, stat.st_mtime, own))
    found += sorted((each for own in recipes.values() for each in own), key=lambda it: -it.time)
    for name, stat in _latest_first(store, "analyses"):
        if listing := store.listing(name):
            said = listing["name"], listing["summary"]
            found.append(Item("analyses", name, *said, stat.st_size, listing["saved"]))
    for name, stat in _latest_first(store, "waiting"):
        about = "No recipe reads it, so it goes after a day."
        found.append(Item("waiting", name, "An upload", about, stat.st_size, stat.st_mtime))
    if texts := [stat for _, stat in _latest_first(store, "selections")]:
        size, about = sum(each.st_size for each in texts), "Rows, names and lists that links use."
        found.append(
            Item("selections", "", counted(len(texts), "selection"), about, size, texts[0].st_mtime)
        )
    return found


def delete(store: Store, kind: Kind, name: str) -> None:
    """A file takes its owner's recipes along."""
    if not store.owns(name):
        raise NOT_YOURS.error()
    store.remove(kind, name)
    if kind == "files":
        for recipe in _recipes(store)[store.sealed(ids.unsealed(name))]:
            store.remove("datasets", recipe.id)


def empty(store: Store, kinds: tuple[Kind, ...] = folders.KINDS) -> None:
    """One by one, since CLUSTERDECK_HOME may name a folder that holds other things too."""
    for kind in kinds:
        for name in folders.lying(store.folder, kind):
            store.remove(kind, name)


def use_of(folder: Path) -> tuple[Use, float]:
    """And when something was last stored there."""
    times = (each.st_mtime for k in folders.KINDS for each in folders.stats(folder, k).values())
    return folders.stored(folder), max(times, default=0.0)


def remove_tree(folder: Path) -> None:
    def unless_gone(
        _call: object, _path: str, raised: tuple[object, BaseException, object]
    ) -> None:
        if not isinstance(error := raised[1], FileNotFoundError):
            raise CANNOT_DELETE.error(reason=str(getattr(error, "strerror", "")).lower()) from error

    shutil.rmtree(folder, onerror=unless_gone)


def _latest_first(store: Store, kind: Kind) -> list[tuple[str, os.stat_result]]:
    found = ((store.sealed(name), it) for name, it in folders.stats(store.folder, kind).items())
    return sorted(found, key=lambda pair: -pair[1].st_mtime)


def _recipes(store: Store) -> defaultdict[str | None, list[Item]]:
    """By their file."""
    found = defaultdict(list)
    for name, stat in _latest_first(store, "datasets"):
        file, title, about = None, "A recipe", "It cannot be read."
        with contextlib.suppress(InputError):
            entry = store.entry(name)
            file, title, about = entry.file, entry.name, _settings(entry)
        found[file].append(Item("datasets", name, title, about, stat.st_size, stat.st_mtime))
    return found


def _settings(entry: Entry) -> str:
    def spelled(value: object) -> str:
        return " ".join(map(str, value)) if isinstance(value, list | dict) else str(value)

    settings = entry.recipe.settings.items()
    text = ", ".join(f"{name} {spelled(value):.40}" for name, value in settings) or "as it was read"
    return text if len(text) <= _LONGEST_ABOUT else text[:_LONGEST_ABOUT] + "…"
