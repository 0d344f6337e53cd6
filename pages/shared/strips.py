"""The strips above a method's sliders, which show its result over each slider's range."""

import contextlib
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from clusterdeck.components.strip import strip
from clusterdeck.engine import registry
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import Result
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.sensitivity.course import Course, is_indexed
from clusterdeck.engine.sweep import Reading, Trial
from clusterdeck.pages.view import Settings, View

# The URL parameter that names the slider whose costly strip is to be filled.
FILL = "fill"

_REDRAW_SECONDS = 0.3
# How long the quick strips may fill while the user is still stepping.
_EARLY_SECONDS = 0.25
_PREFETCH_STEPS = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6)


@dataclass(frozen=True)
class _Strip:
    # The URL parameter of its slider.
    control: str
    course: Course
    here: Any
    found: dict[int, Reading]
    is_asked: bool


def finish(
    view: View,
    *shown: tuple[Result[Any], Settings],
    then: Callable[[Job], object] = lambda _: None,
    ahead: Callable[[View], object] = lambda _: None,
) -> None:
    """End a drawing. Until the next request, these results' strips fill.

    `then` is the page's own background work, which comes between the quick strips and the slow.
    `ahead` is given the view one step to either side of a slider whose results are prefetched.
    """
    view.screen.pause()
    strips = [each for found, settings in shown for each in _strips(view, found, settings)]
    # A request to fill holds for this drawing only: a link or the next step must not repeat it.
    if FILL in view.query:
        view.remember(**{FILL: None})
    for each in strips:
        _show(view, each)
    view.screen.put("strips", "", "filling")
    view.screen.finish()
    job = replace(view.job, on_progress=lambda _: None, on_frame=lambda _: None)
    try:
        for each in strips:
            # The next request may want to join a step ahead of the hand, so this job lingers.
            _prefetch(replace(view, job=job), each, ahead)
        _fill_early(view, job, strips)
        _linger(view)
        then(job)
        for each in sorted(strips, key=lambda each: each.is_asked):
            _fill(view, replace(job, is_cancelled=view.screen.is_outdated), each, _late(each))
    finally:
        view.screen.put("strips", "", "done")
        view.screen.ready()


def _linger(view: View) -> None:
    """Go on once the user has stopped stepping, or at once if they have asked for a strip."""
    if FILL not in view.query:
        view.screen.linger()


def trial_of(found: Result[Any], settings: Settings) -> Trial:
    """What the sliders vary: the URL's parameters, and those that the dashboard holds."""
    held = {name: found.params[name] for name in registry.find(found.method).held}
    return Trial(found.data, found.method, {**settings.given, **held})


def _course(found: Result[Any], settings: Settings, name: str) -> Course:
    """Along a slider's stops. A typed value between two adds nothing to an index's course."""
    stops, here = settings.context.stops(name), found.params[name]
    if isinstance(here, int | float) and here not in stops:
        is_between = is_indexed(found.method, name) and stops[0] < here < stops[-1]
        stops = stops if is_between else settings.context.stops(name, here)
    return Course(trial_of(found, settings).varying(name), name, stops)


def _strips(view: View, found: Result[Any], settings: Settings) -> list[_Strip]:
    strips = []
    for name, spec in settings.shown.items():
        if spec.slider is not None and view.shows(control := settings.prefix + name):
            course, is_asked = _course(found, settings, name), view.query.get(FILL) == control
            known = course.known(view.job)
            strips.append(_Strip(control, course, found.params[name], known, is_asked))
    return strips


def _prefetch(view: View, each: _Strip, ahead: Callable[[View], object]) -> None:
    """The results beside the hand, where the method asks for that. Scoring them can wait."""
    course = each.course
    if registry.find(course.trial.method).prefetch != course.name or each.here is None:
        return
    for step in _PREFETCH_STEPS:
        if 0 <= (at := bisect_left(course.values, each.here) + step) < len(course.values):
            with contextlib.suppress(InputError):
                course.trial.at(**{course.name: course.values[at]}).run(view.job)
                if abs(step) == 1:
                    ahead(view.aside({**view.query, each.control: str(course.values[at])}))


def _fill_early(view: View, job: Job, strips: Sequence[_Strip]) -> None:
    """What proves slow after all, as on many rows, must not be under way at the next step."""

    def fill(by: Job) -> None:
        for each in strips:
            _fill(view, by, each, _early(job, each))

    until = time.monotonic() + _EARLY_SECONDS
    try:
        fill(replace(job, is_cancelled=lambda: job.is_cancelled() or time.monotonic() > until))
    except CancelledError:
        if view.screen.is_outdated():
            raise
        for each in strips:
            _show(view, each)
        view.screen.ready()
        _linger(view)
        fill(job)


def _early(job: Job, each: _Strip) -> list[int]:
    """The positions that should cost little."""
    course, missing = each.course, each.course.missing(each.found)
    if course.is_indexed and course.name != "k":
        return missing
    return [at for at in missing if course.is_at_hand(job, at)]


def _late(each: _Strip) -> list[int]:
    return each.course.missing(each.found) if each.course.is_indexed or each.is_asked else []


def _fill(view: View, job: Job, each: _Strip, positions: Sequence[int]) -> None:
    shown_at = time.monotonic()
    for _ in each.course.fill(job, each.found, positions):
        if view.screen.is_outdated():
            raise CancelledError
        if time.monotonic() - shown_at > _REDRAW_SECONDS:
            _show(view, each)
            view.screen.ready()
            shown_at = time.monotonic()
    if positions:
        _show(view, each)
        view.screen.ready()


def _show(view: View, each: _Strip) -> None:
    course, found = each.course, each.found
    is_whole = not course.missing(found)
    stretches = course.stretches(view.job, found) if is_whole or not course.is_indexed else []
    offer = "" if is_whole or course.is_indexed else "stop" if each.is_asked else "fill"
    view.screen.put("strip", each.control, strip(course, found, stretches) | {"offer": offer})
