"""Uploaded files, recipes, selections and analyses, on disk and never in the evicting cache.

docs/deployment/stored-data.md has the folders, the rules for removal and what a link gives.
"""

from clusterdeck.engine.store.entries import Entry
from clusterdeck.engine.store.room import Quota
from clusterdeck.engine.store.shelves import NO_SUCH_DATA, NO_SUCH_TEXT
from clusterdeck.engine.store.store import Store

__all__ = ["NO_SUCH_DATA", "NO_SUCH_TEXT", "Entry", "Quota", "Store"]
