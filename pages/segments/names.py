"""The user's names, merges and notes, which the URL's `naming` holds for each clustering.

Edits arrive as the URL parameter `edits`, each with the fingerprint of the labels that were on
screen. So a name that is typed while a slider moves still goes to the group that it was meant for.
"""

import json
from typing import Any

from clusterdeck.engine.explanation.naming import BAD_NAMING, Naming, fingerprint
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import ClusterResult
from clusterdeck.pages.view import View


def named(view: View, result: ClusterResult) -> Segments:
    return Segments(result, _namings(view).get(fingerprint(result.outcome.labels)))


def after_edits(view: View) -> tuple[View, str]:
    """The view with its edits carried out, and why the last of them was refused, if it was."""
    if "edits" not in view.query:
        return view, ""
    namings, refusal = _namings(view), ""
    for edit in _listed(view.query["edits"]):
        try:
            naming = namings.get(edit["made_for"], Naming(made_for=str(edit["made_for"])))
            namings[naming.made_for] = _edited(naming, edit).distinct()
            refusal = ""
        except InputError as error:
            refusal = str(error)
        except (KeyError, TypeError, ValueError) as error:
            raise BAD_NAMING.error() from error
    kept = [naming.to_data() for naming in namings.values() if naming]
    view = view.changed(edits=None)
    return view.changed(naming=view.short(json.dumps(kept)) if kept else None), refusal


def elsewhere(view: View, found: Segments) -> list[str]:
    """The notice that names exist, but not for these groups."""
    notice = (
        "Your names, merges and notes belong to a clustering with other rows in its groups. They "
        "come back with its settings."
    )
    return [notice] * bool(_namings(view) and not found.naming)


def _edited(naming: Naming, edit: dict[str, Any]) -> Naming:
    group, value = int(edit["group"]), str(edit["value"])
    if edit["does"] == "merge":
        return naming.merging(group, int(value))
    if edit["does"] == "unmerge":
        return naming.unmerging(group)
    return {"name": naming.renamed, "note": naming.annotated}[edit["does"]](group, value)


def _namings(view: View) -> dict[str, Naming]:
    every = map(Naming.from_data, _listed(view.long("naming") or "[]"))
    return {naming.made_for: naming for naming in every}


def _listed(text: str) -> list[Any]:
    """A lone entry is a list of one."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BAD_NAMING.error() from error
    return found if isinstance(found, list) else [found]
