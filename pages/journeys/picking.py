"""The pattern that was clicked. The URL names it by its events, so it outlasts a slider step."""

import json
from collections.abc import Mapping
from typing import Any

from clusterdeck.engine.patterns.journeys.funnel import Steps
from clusterdeck.pages.journeys import methods
from clusterdeck.pages.pictures import declared_by
from clusterdeck.pages.view import View

PATTERN = "pattern"


def steps_of(method: str, parts: Mapping[str, Any]) -> Steps | None:
    """A spelled pattern's parts one after the other, unless the method's file says otherwise."""
    if own := declared_by(methods.__name__, method, "steps_of"):
        found: Steps | None = own(parts)
        return found
    steps = [step for part in parts.values() for step in part]
    return tuple((step,) if isinstance(step, str) else tuple(step) for step in steps) or None


def picked_steps(view: View, method: str) -> Steps | None:
    return steps_of(method, {"items": json.loads(view.long(PATTERN) or "[]")})


def text_of(steps: Steps) -> str:
    return " → ".join(map(" + ".join, steps))
