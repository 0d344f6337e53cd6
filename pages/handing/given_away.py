"""What a link gives to whoever opens it, in words for the one who shares it."""

import contextlib
import re
from collections.abc import Mapping

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.store import Store, ids

_SUMMARIES = "It gives the analysis's groups and summaries, with each column's extremes."
# The parameter that holds an upload's id, and the one that holds its name.
_UPLOADS = {"file": "name", "new_file": "new_name"}
_MOST_IDS = 200


def given_away(store: Store, query: Mapping[str, str]) -> str:
    """Empty where it names nothing of a user's, as for a demo."""
    said, files = [], []
    # A query carries other pages' queries inside it, with their ids.
    for name in set(re.findall(ids.ANY, " ".join(query.values()))[:_MOST_IDS]):
        with contextlib.suppress(InputError):
            if (entry := store.entry(name)).file:
                files.append(entry.name)
    files += [query.get(name, "an upload") for key, name in _UPLOADS.items() if key in query]
    if "analysis" in query:
        from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.

        with contextlib.suppress(InputError):
            analysis = Analysis.read(store.get("analyses", query["analysis"]), "The analysis")
            said.append(_SUMMARIES)
            if analysis.included is not None:
                files.append(analysis.record.source.name)
    if files:
        names = listed(sorted(set(files)))
        said.append(f"It gives every row and column of {names}, whatever this view shows.")
    return " ".join(said)
