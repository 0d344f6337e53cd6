"""While the hand rests, the Segments page describes the groups one step to either side."""

import pytest

from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import segments
from clusterdeck.pages.view import View


def test_the_next_steps_rule_needs_no_work_and_is_that_of_a_fresh_page(tmp_path):
    view = View({"k": "4"}, "penguins", Store(tmp_path), Job())
    segments.draw(view)
    for k in "35":
        fresh = segments.segments(View({"k": k}, "penguins", view.store, Job()))
        assert segments.segments(view.from_cache({"k": k})).rule(0) == fresh.rule(0)
    further = segments.segments(view.from_cache({"k": "6"}))
    with pytest.raises(CancelledError):
        further.rule(0)
