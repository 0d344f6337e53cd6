"""The ids in a view's URL."""

import re
from collections.abc import Callable, Mapping

from clusterdeck.engine.store import ids
from clusterdeck.engine.store.shelves import Shelves

# The parameters whose value is an id.
NAMING = "data", "place", "analysis", "file", "new_file", "source", "received"

_TEXTS = re.compile(f"({ids.TEXT_SIGN})({ids.ANY})")


def with_texts_renamed(query: Mapping[str, str], rename: Callable[[str], str]) -> dict[str, str]:
    """With another id for each stored text that it names."""
    return {name: _TEXTS.sub(lambda m: m[1] + rename(m[2]), text) for name, text in query.items()}


def seals(shelves: Shelves, query: Mapping[str, str]) -> dict[str, str]:
    """The changes that let others open an old link of the local user's."""
    if shelves.visitor or not shelves.secret:
        return {}
    named = {name: shelves.sealed(query[name]) for name in NAMING if name in query}
    sealed = with_texts_renamed(query, shelves.sealed) | named
    return {name: text for name, text in sealed.items() if text != query[name]}
